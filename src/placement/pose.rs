use bevy::prelude::*;

use crate::map::{MapId, MapPoint, Maps};

/// Where an entity is, if anywhere.
///
/// It counts as changed whenever an input of the entity was removed, so that one filter catches
/// moves and removals alike.
#[derive(Component, Default)]
pub(crate) struct Placement {
    pose: Option<MapPose>,
    last_change: Change,
    /// It stands on a chunk that is still loading, and so takes no part in sight.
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
pub(crate) struct MapPose {
    /// The space that it is in: a map of its own, or a world.
    pub map: MapId,
    /// The entity's own position, before any `SightOffset`.
    pub origin: Vec2,
    pub body: Vec2,
    pub eye: Vec2,
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
}

impl MapPose {
    /// Where it sees and is seen, unless an offset or a border means that walls have a say.
    #[inline(always)]
    pub fn simple_position(&self, maps: &Maps) -> Option<MapPoint> {
        let has_offset = (self.eye != self.origin) | (self.body != self.origin);
        maps[self.map].layout.snap_inside_cell(self.origin).filter(|_| !has_offset)
    }
}

impl Placement {
    /// An entity that the game hid with a disabling component of its own may name a map that has
    /// gone since. It then has no pose.
    #[inline]
    pub fn pose(&self, maps: &Maps) -> Option<MapPose> {
        self.pose_even_if_waiting(maps).filter(|_| !self.is_waiting)
    }

    #[inline]
    pub fn pose_even_if_waiting(&self, maps: &Maps) -> Option<MapPose> {
        self.pose.filter(|pose| maps.contains(pose.map))
    }

    /// Its new position, and its new facing if it turned, if that is all there is to read. Most
    /// changes are of this kind.
    #[inline(always)]
    pub(super) fn simple_move(&self, maps: &Maps) -> Option<(MapPoint, Option<Vec2>)> {
        let pose = self.pose.as_ref().filter(|_| self.last_change != Change::Other)?;
        let turn = if self.last_change == Change::Turn {
            Some(pose.facing.try_normalize()?)
        } else {
            None
        };
        Some((pose.simple_position(maps)?, turn))
    }

    pub(super) fn is_on_changed_map(&self, maps: &Maps) -> bool {
        self.pose.is_some_and(|pose| maps[pose.map].has_changed)
    }

    /// Whether it stands on a tile of a loaded map, and outside some rectangles of the world.
    #[inline]
    pub(super) fn is_clear_of(&self, places: &[Rect], maps: &Maps) -> bool {
        self.pose(maps).is_some_and(|MapPose { map, origin, .. }| {
            let layout = &maps[map].layout;
            let world = layout.to_world(origin);
            !places.iter().any(|place| place.contains(world))
                && maps.tile_at(map, layout.snap(origin).cell).is_some()
        })
    }

    /// Has everything about the entity read again.
    pub fn reread(mut placement: Mut<Self>) {
        placement.last_change = Change::Other;
    }

    #[inline(always)]
    pub(super) fn update(placement: &mut Mut<Self>, pose: Option<MapPose>, maps: &Maps) {
        let was_changed = placement.is_changed();
        if placement.bypass_change_detection().set(pose, was_changed, maps) {
            placement.set_changed();
        }
    }

    /// Says whether that made a difference. `was_changed` is whether it counts as changed already.
    #[inline(always)]
    pub(super) fn set(&mut self, pose: Option<MapPose>, was_changed: bool, maps: &Maps) -> bool {
        let is_waiting = pose.is_some_and(|pose| maps.is_loading_at(pose.map, pose.origin));
        let differs = self.pose != pose || self.is_waiting != is_waiting;
        if differs {
            let is_simple = !(was_changed | self.is_waiting | is_waiting);
            let last_change = match self.pose.zip(pose).filter(|_| is_simple) {
                Some((old, new)) if old.map != new.map => Change::Other,
                Some((old, new)) if old.facing == new.facing => Change::Move,
                Some(_) => Change::Turn,
                None => Change::Other,
            };
            *self = Self { pose, last_change, is_waiting };
        }
        differs
    }
}
