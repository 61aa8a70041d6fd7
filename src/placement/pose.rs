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
    /// Its map, or the ground under it, is still loading. It only blocks sight until that ends.
    is_waiting: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Change {
    /// It moved on the same map.
    Move,
    /// It turned, and may have moved on the same map.
    Turn,
    /// Everything about the entity must be read again.
    #[default]
    Other,
}

/// An entity's position and direction on a map. Points are in lattice coordinates, and in reach.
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
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
    /// How far its feet are above the floor height of its space, unless the ground is higher.
    pub altitude: f32,
}

impl Pose {
    /// The same place on the ground plan, at a y of the world and on the storey that is there.
    pub fn at_world_height(self, y: f32, spaces: &Spaces) -> Option<Self> {
        /// Feet that are this near to a floor, in tiles, are on it.
        const TOLERANCE: f32 = 0.05;
        const HIGHEST: f32 = 1e6;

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
        pose.altitude = if altitude > TOLERANCE { altitude.min(HIGHEST) } else { 0.0 };
        let is_sound = [pose.origin, pose.body, pose.eye].into_iter().all(is_in_reach);
        (is_sound && y.is_finite()).then_some(pose)
    }

    /// The same place in the world, as a pose in another space.
    pub fn moved_to(&self, space: SpaceId, spaces: &Spaces) -> Option<Self> {
        let from = &spaces[self.space].layout;
        let to = &spaces[space].layout;
        let [origin, body, eye] =
            [self.origin, self.body, self.eye].map(|point| to.to_lattice(from.to_world(point)));
        let facing = from.ground_to_world(self.facing) - from.ground_to_world(Vec2::ZERO);
        let facing = to.direction_on_ground(facing);
        [origin, body, eye].into_iter().all(is_in_reach).then_some(Self {
            space,
            origin,
            body,
            eye,
            facing,
            ..*self
        })
    }

    /// Where it sees and is seen, unless an offset, an altitude or a border means that obstacles have a say.
    #[inline(always)]
    pub fn simple_position(&self, spaces: &Spaces) -> Option<MapPoint> {
        let has_offset =
            (self.eye != self.origin) | (self.body != self.origin) | (self.altitude != 0.0);
        spaces[self.space].layout.snap_inside_cell(self.origin).filter(|_| !has_offset)
    }
}

impl Placement {
    /// An entity that the game hid with a disabling component of its own may name a map that has
    /// gone since. It then has no pose.
    #[inline]
    pub fn pose(&self, spaces: &Spaces) -> Option<Pose> {
        self.pose_even_if_waiting(spaces).filter(|_| !self.is_waiting)
    }

    #[inline]
    pub fn pose_even_if_waiting(&self, spaces: &Spaces) -> Option<Pose> {
        self.pose.filter(|pose| spaces.contains(pose.space))
    }

    /// Its space, its new position, and its new facing if it turned, if that is all there is to read. Most
    /// changes are of this kind.
    #[inline(always)]
    pub(super) fn simple_move(&self, spaces: &Spaces) -> Option<(SpaceId, MapPoint, Option<Vec2>)> {
        let pose = self.pose.as_ref().filter(|_| self.last_change != Change::Other)?;
        let turn = if self.last_change == Change::Turn {
            Some(pose.facing.try_normalize()?)
        } else {
            None
        };
        Some((pose.space, pose.simple_position(spaces)?, turn))
    }

    pub(super) fn is_on_changed_map(&self, spaces: &Spaces) -> bool {
        self.pose.is_some_and(|pose| spaces[pose.space].has_changed)
    }

    /// Whether it stands on a tile of a loaded map, and outside some rectangles of the world.
    #[inline]
    pub(super) fn is_clear_of(&self, places: &[Rect], spaces: &Spaces) -> bool {
        self.pose(spaces).is_some_and(|Pose { space, origin, .. }| {
            let layout = &spaces[space].layout;
            let world = layout.to_world(origin);
            !places.iter().any(|place| place.contains(world))
                && spaces.tile_at(space, layout.snap(origin).cell).is_some()
        })
    }

    /// Has everything about the entity read again.
    pub(super) fn reread(mut placement: Mut<Self>) {
        placement.last_change = Change::Other;
    }

    #[inline(always)]
    pub(super) fn update(placement: &mut Mut<Self>, pose: Option<Pose>, spaces: &Spaces) {
        let was_changed = placement.is_changed();
        if placement.bypass_change_detection().set(pose, was_changed, spaces) {
            placement.set_changed();
        }
    }

    /// [`Self::set`] for an entity with no offset that stays in a space where nothing is loading. It is
    /// `None` if it was elsewhere.
    #[inline(always)]
    pub(super) fn step(&mut self, space: SpaceId, point: Vec2, facing: Vec2) -> Option<bool> {
        let pose = self.pose.as_mut().filter(|pose| pose.space == space && !self.is_waiting)?;
        let has_turned = pose.facing != facing;
        if !has_turned && pose.origin == point {
            return Some(false);
        }
        *pose = Pose { origin: point, body: point, eye: point, facing, ..*pose };
        self.last_change = if has_turned { Change::Turn } else { Change::Move };
        Some(true)
    }

    /// Says whether that made a difference. `was_changed` is whether it counts as changed already.
    #[inline(always)]
    pub(super) fn set(&mut self, pose: Option<Pose>, was_changed: bool, spaces: &Spaces) -> bool {
        let is_waiting = pose.is_some_and(|pose| {
            pose.is_map_loading
                || spaces.is_loading_at(pose.space, pose.origin, pose.goes_by_position)
        });
        let differs = self.pose != pose || self.is_waiting != is_waiting;
        if differs {
            let is_simple = !(was_changed | self.is_waiting | is_waiting);
            let last_change = match self.pose.zip(pose).filter(|_| is_simple) {
                Some((old, new)) if old.space != new.space || old.altitude != new.altitude => {
                    Change::Other
                }
                Some((old, new)) if old.facing == new.facing => Change::Move,
                Some(_) => Change::Turn,
                None => Change::Other,
            };
            *self = Self { pose, last_change, is_waiting };
        }
        differs
    }
}
