//! Where an entity is, and what kind of change brought it there.
//!
//! Most changes are a move or a turn within one space. A [`Placement`] remembers that, so later stages
//! can skip reading the rest of the entity.

use bevy::prelude::*;

use crate::space::{MapPoint, SpaceId, Spaces, is_in_reach};

/// Where an entity is, if anywhere.
///
/// Only this stage writes it. It also counts as changed when the entity's map or parent did.
#[derive(Component, Default)]
#[component(on_remove = crate::changes::note_removal)]
pub(crate) struct Placement {
    pose: Option<Pose>,
    last_change: Change,
    /// Its map, or the ground under it, is still loading. Until that ends, the entity only blocks sight.
    is_waiting: bool,
}

/// How a placement last changed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Change {
    /// It moved in the same space.
    Move,
    /// It turned, and may have moved in the same space.
    Turn,
    /// Everything about the entity must be read again.
    #[default]
    Other,
}

impl Change {
    #[inline(always)]
    fn between(old: &Pose, new: &Pose) -> Self {
        if old.space != new.space || old.altitude != new.altitude {
            Self::Other
        } else if old.facing == new.facing {
            Self::Move
        } else {
            Self::Turn
        }
    }
}

/// An entity's position and direction in a space. Points are in lattice coordinates, and in reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pose {
    pub space: SpaceId,
    /// No name, tilemap or ancestor chose that space for it.
    pub goes_by_position: bool,
    /// The map that was chosen for it is still loading.
    pub is_map_loading: bool,
    /// The entity's own position, before any `SightOffset`.
    pub origin: Vec2,
    pub body: Vec2,
    pub eye: Vec2,
    /// The direction in which it looks, in ground coordinates. It can have any length, and may be zero or not finite.
    pub facing: Vec2,
    /// How far its feet are above the floor height of its space, unless the ground is higher.
    pub altitude: f32,
}

/// A change that is no more than a move or a turn.
pub(super) struct SimpleMove {
    pub space: SpaceId,
    pub position: MapPoint,
    /// The new facing as a unit vector, if the entity turned.
    pub turn: Option<Vec2>,
}

impl Pose {
    /// The same place on the ground plan, at a y of the world and on the storey that is there.
    /// Returns `None` if that is not finite or not in reach.
    pub fn at_world_height(self, y: f32, spaces: &Spaces) -> Option<Self> {
        /// Feet that are this near to a floor, in tiles, are on it.
        const TOLERANCE: f32 = 0.05;
        /// A greater altitude is cut to this, in tiles.
        const MAX_ALTITUDE: f32 = 1e6;

        let own = &spaces[self.space];
        let height = y / own.layout.tile_length;
        let mut pose = self;
        let mut altitude = height;
        if let Some(storey) = own.stack.at_height(height + TOLERANCE) {
            pose.space = storey.space;
            pose.is_map_loading &= storey.space == self.space;
            for point in [&mut pose.origin, &mut pose.body, &mut pose.eye] {
                *point += storey.offset.as_vec2();
            }
            altitude -= storey.floor_height;
        }
        pose.altitude = if altitude > TOLERANCE { altitude.min(MAX_ALTITUDE) } else { 0.0 };
        (pose.is_in_reach() && y.is_finite()).then_some(pose)
    }

    /// The same place in the world, as a pose in another space.
    pub fn moved_to(&self, space: SpaceId, spaces: &Spaces) -> Option<Self> {
        let from = &spaces[self.space].layout;
        let to = &spaces[space].layout;
        let convert = |point| to.to_lattice(from.to_world(point));
        let forward = from.ground_to_world(self.facing) - from.ground_to_world(Vec2::ZERO);
        let pose = Self {
            space,
            origin: convert(self.origin),
            body: convert(self.body),
            eye: convert(self.eye),
            facing: to.direction_on_ground(forward),
            ..*self
        };
        pose.is_in_reach().then_some(pose)
    }

    fn is_in_reach(&self) -> bool {
        is_in_reach(self.origin) && is_in_reach(self.body) && is_in_reach(self.eye)
    }

    /// The one point at which the entity both sees and is seen.
    ///
    /// Returns `None` if it has an offset or an altitude, or stands on a border. Then the point depends on obstacles.
    #[inline(always)]
    pub fn simple_position(&self, spaces: &Spaces) -> Option<MapPoint> {
        let has_offset =
            (self.eye != self.origin) | (self.body != self.origin) | (self.altitude != 0.0);
        let position = spaces[self.space].layout.snap_inside_cell(self.origin);
        if has_offset { None } else { position }
    }
}

impl Placement {
    /// The entity's pose, unless it waits for its map to load.
    #[inline]
    pub fn pose(&self, spaces: &Spaces) -> Option<Pose> {
        if self.is_waiting { None } else { self.pose_even_if_waiting(spaces) }
    }

    /// The entity's pose, if its space is present.
    ///
    /// An entity that the game hid with a disabling component of its own is not updated, so its space may have gone.
    #[inline]
    pub fn pose_even_if_waiting(&self, spaces: &Spaces) -> Option<Pose> {
        self.pose.filter(|pose| spaces.contains(pose.space))
    }

    /// The last change, if that was no more than a move or a turn. Most changes are of this kind.
    #[inline(always)]
    pub(super) fn simple_move(&self, spaces: &Spaces) -> Option<SimpleMove> {
        let pose = self.pose.as_ref()?;
        let turn = match self.last_change {
            Change::Move => None,
            Change::Turn => Some(pose.facing.try_normalize()?),
            Change::Other => return None,
        };
        Some(SimpleMove { space: pose.space, position: pose.simple_position(spaces)?, turn })
    }

    pub(super) fn is_in_changed_space(&self, spaces: &Spaces) -> bool {
        self.pose.is_some_and(|pose| spaces[pose.space].has_changed)
    }

    /// Whether it stands on a tile of a loaded map, and outside some rectangles of the world.
    #[inline]
    pub(super) fn is_clear_of(&self, places: &[Rect], spaces: &Spaces) -> bool {
        let Some(Pose { space, origin, .. }) = self.pose(spaces) else { return false };
        let layout = &spaces[space].layout;
        let position = layout.to_world(origin);
        !places.iter().any(|place| place.contains(position))
            && spaces.tile_at(space, layout.snap(origin).cell).is_some()
    }

    /// Marks the entity, so that it is placed again and later stages read everything about it again.
    pub(super) fn reread(mut placement: Mut<Self>) {
        placement.last_change = Change::Other;
    }

    /// Sets the pose, and marks the component as changed only if that made a difference.
    #[inline(always)]
    pub(super) fn update(placement: &mut Mut<Self>, pose: Option<Pose>, spaces: &Spaces) {
        let was_changed = placement.is_changed();
        let has_changed = placement.bypass_change_detection().set(pose, was_changed, spaces);
        if has_changed {
            placement.set_changed();
        }
    }

    /// A faster [`Self::set`], for an entity with no offset in a space where nothing is loading.
    ///
    /// Returns whether the pose changed, or `None` if the entity was waiting or in another space.
    #[inline(always)]
    pub(super) fn step(&mut self, space: SpaceId, point: Vec2, facing: Vec2) -> Option<bool> {
        let pose = self.pose.as_mut()?;
        if pose.space != space || self.is_waiting {
            return None;
        }

        let has_turned = pose.facing != facing;
        if !has_turned && pose.origin == point {
            return Some(false);
        }
        *pose = Pose { origin: point, body: point, eye: point, facing, ..*pose };
        self.last_change = if has_turned { Change::Turn } else { Change::Move };
        Some(true)
    }

    /// Sets the pose, and returns whether that made a difference.
    ///
    /// `was_changed` says that the component counts as changed already. Then this is no simple move.
    #[inline(always)]
    pub(super) fn set(&mut self, pose: Option<Pose>, was_changed: bool, spaces: &Spaces) -> bool {
        let is_waiting = pose.is_some_and(|pose| {
            pose.is_map_loading
                || spaces.is_loading_at(pose.space, pose.origin, pose.goes_by_position)
        });
        if self.pose == pose && self.is_waiting == is_waiting {
            return false;
        }

        let is_simple = !(was_changed | self.is_waiting | is_waiting);
        let last_change = match (self.pose, pose) {
            (Some(old), Some(new)) if is_simple => Change::between(&old, &new),
            _ => Change::Other,
        };
        *self = Self { pose, last_change, is_waiting };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pose(point: Vec2, facing: Vec2) -> Option<Pose> {
        Some(Pose {
            space: SpaceId::OPEN_GROUND,
            goes_by_position: true,
            is_map_loading: false,
            origin: point,
            body: point,
            eye: point,
            facing,
            altitude: 0.0,
        })
    }

    #[test]
    fn moves_and_turns_are_simple_once_the_entity_is_placed() {
        let spaces = Spaces::new(default());
        let mut placement = Placement::default();
        assert!(placement.set(pose(Vec2::ZERO, Vec2::X), false, &spaces));
        assert!(placement.simple_move(&spaces).is_none());
        assert!(!placement.set(pose(Vec2::ZERO, Vec2::X), false, &spaces));

        placement.set(pose(vec2(1.2, 0.0), Vec2::X), false, &spaces);
        let moved = placement.simple_move(&spaces).unwrap();
        assert_eq!(moved.position.cell, ivec2(1, 0));
        assert_eq!(moved.turn, None);

        placement.set(pose(vec2(1.2, 0.0), vec2(0.0, 2.0)), false, &spaces);
        assert_eq!(placement.simple_move(&spaces).unwrap().turn, Some(Vec2::Y));
    }

    #[test]
    fn a_move_does_not_hide_an_earlier_change() {
        let spaces = Spaces::new(default());
        let mut placement = Placement::default();
        placement.set(pose(Vec2::ZERO, Vec2::X), false, &spaces);
        placement.set(pose(Vec2::ONE, Vec2::X), true, &spaces);
        assert!(placement.simple_move(&spaces).is_none());
    }
}
