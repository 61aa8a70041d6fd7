use bevy::prelude::*;

use crate::map::{MapId, Maps};

/// Where an entity is, if anywhere.
///
/// It counts as changed whenever an input of the entity was removed, so that one filter catches
/// moves and removals alike.
#[derive(Component, Default)]
pub(crate) struct Placement {
    pose: Option<MapPose>,
    /// Its last change was a move on the same map with no turn, so nothing else need be read.
    pub only_moved: bool,
}

/// An entity's position and direction on a map. Points are in lattice coordinates, and in reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MapPose {
    pub map: MapId,
    /// The entity's own position, before any `SightOffset`.
    pub origin: Vec2,
    pub body: Vec2,
    pub eye: Vec2,
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
}

impl Placement {
    /// An entity that the game hid with a disabling component of its own may name a map that has
    /// gone since. It then has no pose.
    #[inline]
    pub fn pose(&self, maps: &Maps) -> Option<MapPose> {
        self.pose.filter(|pose| maps.contains(pose.map))
    }

    pub(super) fn is_on_changed_map(&self, maps: &Maps) -> bool {
        self.pose.is_some_and(|pose| maps[pose.map].has_changed)
    }

    /// Has everything about the entity read again.
    pub fn reread(mut placement: Mut<Self>) {
        placement.only_moved = false;
    }

    #[inline]
    pub(super) fn update(placement: &mut Mut<Self>, pose: Option<MapPose>) {
        if placement.pose != pose {
            let heading = |pose: Option<MapPose>| pose.map(|pose| (pose.map, pose.facing));
            let only_moved = !placement.is_changed() && heading(placement.pose) == heading(pose);
            **placement = Self { pose, only_moved };
        }
    }
}
