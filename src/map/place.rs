//! Where each entity stands, and which way it faces.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{MapId, Maps, OnMap};
use crate::listeners;

/// The world direction in which an entity looks. Without it, that is the entity's local +X axis.
///
/// It may have any length but zero.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_sightline"]
pub struct Facing(pub Vec2);

impl Default for Facing {
    fn default() -> Self {
        Self(Vec2::X)
    }
}

/// Moves where an entity sees from, or is seen at, in its local space as a child would be moved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct SightOffset {
    /// Where it sees or shines from.
    pub eye: Vec2,
    /// Where it is seen, and where it blocks sight.
    pub body: Vec2,
}

impl SightOffset {
    /// Moves the eye and the body together, such as to a sprite's feet.
    pub fn new(offset: Vec2) -> Self {
        Self { eye: offset, body: offset }
    }

    /// Sets [`eye`](Self::eye).
    pub fn with_eye(self, eye: Vec2) -> Self {
        Self { eye, ..self }
    }

    /// Sets [`body`](Self::body).
    pub fn with_body(self, body: Vec2) -> Self {
        Self { body, ..self }
    }
}

/// A position given as a tile, which wins over the transform.
#[derive(Component, Clone, Copy, PartialEq)]
pub(crate) struct TilePosition {
    pub tile: UVec2,
    /// The layer that the tile is counted on. Without one, it is the map's own grid.
    pub layer: Option<Entity>,
}

/// Where an entity is, if anywhere.
///
/// It counts as changed whenever an input of the entity was removed, so that one filter catches
/// moves and removals alike.
#[derive(Component, Default)]
pub(crate) struct Placement {
    pose: Option<MapPose>,
    /// All that its last change did was to move it on its map, without a turn.
    pub only_moved: bool,
}

impl Placement {
    /// An entity that a disabling component of the game's hid from us may still name a lost map.
    #[inline]
    pub fn pose(&self, maps: &Maps) -> Option<MapPose> {
        self.pose.filter(|pose| (pose.map as usize) < maps.all.len())
    }

    /// Has everything about the entity read again.
    pub fn reread(mut place: Mut<Self>) {
        place.only_moved = false;
    }

    #[inline]
    pub(super) fn update(place: &mut Mut<Self>, pose: Option<MapPose>) {
        if place.pose != pose {
            let heading = |pose: Option<MapPose>| pose.map(|pose| (pose.map, pose.facing));
            let only_moved = !place.is_changed() && heading(place.pose) == heading(pose);
            **place = Self { pose, only_moved };
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MapPose {
    pub map: MapId,
    /// In lattice coordinates, and in reach. [`Layout::snap`](super::Layout::snap) makes it a spot.
    pub body: Vec2,
    pub eye: Vec2,
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
}

pub(super) fn plugin(app: &mut App) {
    reread_on_removal::<(Transform, GlobalTransform, ChildOf, Disabled)>(app);
    reread_on_removal::<(TilePosition, OnMap, Facing, SightOffset)>(app);
    // `remove_with_requires` of one of our components takes `Placement` from the others too.
    listeners::on_remove::<Placement>(app, |mut world, entity| {
        world.commands().entity(entity).try_insert(Placement::default());
    });
    listeners::on_missed_events(app, |world| {
        world.query::<&mut Placement>().iter_mut(world).for_each(Placement::reread);
    });
}

/// Has an entity read again when it loses any component of `B`.
pub(crate) fn reread_on_removal<B: Bundle>(app: &mut App) {
    listeners::on_remove::<B>(app, |mut world, entity| {
        world.get_mut(entity).map(Placement::reread);
    });
}
