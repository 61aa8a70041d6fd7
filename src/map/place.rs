//! Where each entity stands, and which way it faces.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{MapId, Maps, OnMap};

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
pub(crate) struct Pinned {
    pub tile: UVec2,
    /// The layer that the tile is counted on. Without one, it is the map's own grid.
    pub layer: Option<Entity>,
}

/// Where an entity is, if anywhere.
///
/// It counts as changed whenever an input of the entity was removed, so that one filter catches
/// moves and removals alike.
#[derive(Component, Default)]
pub(crate) struct Place {
    stance: Option<Stance>,
    /// All that its last change did was to move it on its map, without a turn.
    pub only_slid: bool,
}

impl Place {
    /// An entity that a disabling component of the game's hid from us may still name a lost map.
    #[inline]
    pub fn stance(&self, maps: &Maps) -> Option<Stance> {
        self.stance.filter(|stance| (stance.map as usize) < maps.all.len())
    }

    /// Has everything about the entity read again.
    pub fn reread(mut place: Mut<Self>) {
        place.only_slid = false;
    }

    #[inline]
    pub(super) fn update(place: &mut Mut<Self>, stance: Option<Stance>) {
        if place.stance != stance {
            let pose = |stance: Option<Stance>| stance.map(|stance| (stance.map, stance.facing));
            let only_slid = !place.is_changed() && pose(place.stance) == pose(stance);
            **place = Self { stance, only_slid };
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stance {
    pub map: MapId,
    /// In lattice coordinates, and in reach. [`Layout::snap`](super::Layout::snap) makes it a spot.
    pub body: Vec2,
    pub eye: Vec2,
    /// On the ground, of any length, and not yet checked.
    pub facing: Vec2,
}

pub(super) fn plugin(app: &mut App) {
    reread_on_removal::<(Transform, GlobalTransform, ChildOf, Disabled)>(app);
    reread_on_removal::<(Pinned, OnMap, Facing, SightOffset)>(app);
    // `remove_with_requires` of one of our components takes `Place` from the others too.
    app.add_observer(|removed: On<Remove, Place>, mut commands: Commands| {
        commands.entity(removed.entity).try_insert(Place::default());
    });
}

/// Has an entity read again when it loses any component of `B`.
pub(crate) fn reread_on_removal<B: Bundle>(app: &mut App) {
    app.add_observer(|removed: On<Remove, B>, mut places: Query<&mut Place, Allow<Disabled>>| {
        if let Ok(place) = places.get_mut(removed.entity) {
            Place::reread(place);
        }
    });
}
