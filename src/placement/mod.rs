//! Works out where each entity stands in its space, and which way it faces.
//!
//! The result is the [`Placement`] component, which holds a [`Pose`]. It counts as changed only when
//! later stages must read the entity again.
//!
//! `locate.rs` has the systems, which send each changed entity along one of two paths:
//!
//! - The *general path* in `inputs.rs` can place any entity. `inheritance.rs` supplies what the entity gets
//!   from its ancestors, and `footing.rs` the tile that it stands on, which `tile_positions.rs` has read.
//! - The *fast path* in `plain_movers.rs` places root entities that have only a transform and a facing.
//!
//! `locator.rs` runs the general path for queries between two updates. `covered_tiles.rs` finds the tiles
//! of a large entity, and `roster.rs` is where later stages keep what they have read.

mod components;
mod covered_tiles;
mod footing;
mod inheritance;
mod inputs;
mod locate;
mod locator;
mod plain_movers;
mod pose;
mod roster;
#[cfg(feature = "tilemap")]
mod tile_positions;

use bevy::{
    ecs::{archetype::Archetype, component::ComponentId, entity_disabling::Disabled},
    prelude::*,
};

use crate::{
    changes::{Rereads, watch_removal},
    schedule::{SightStep, Stage, is_in_use},
    space::{OnMap, TilePosition},
};

pub use components::{AltitudeFromTransform, Covers, Facing, SightOffset};

pub(crate) use covered_tiles::{CoveredTiles, Extent, LastCovers};
pub(crate) use locate::AbsentMaps;
#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use locate::remember_last;
pub(crate) use locator::Locator;
pub(crate) use pose::{Placement, Pose};
pub(crate) use roster::{Member, Reading, Roster, track};

/// The components that require a [`Placement`].
#[derive(Resource, Default)]
struct PlacedKinds(Vec<ComponentId>);

pub(crate) fn plugin(app: &mut App) {
    #[cfg(feature = "tilemap")]
    tile_positions::plugin(app);
    watch_removal::<(Transform, GlobalTransform, ChildOf, Children)>(app);
    watch_removal::<(TilePosition, OnMap, Facing, SightOffset, Covers, AltitudeFromTransform)>(app);
    app.init_resource::<inheritance::Parents>()
        .init_resource::<PlacedKinds>()
        .init_resource::<AbsentMaps>()
        .add_systems(SightStep, restore_placements.in_set(Stage::Clock).ambiguous_with_all())
        .add_systems(
            SightStep,
            (
                locate::mark_stale,
                inheritance::reread_descendants.run_if(is_in_use::<ChildOf>),
                locate::locate,
                covered_tiles::copy_covers.run_if(is_in_use::<Covers>),
                locate::mark_large_entities.run_if(is_in_use::<(Covers, TilePosition)>),
            )
                .chain_ignore_deferred()
                .in_set(Stage::Placement),
        );
}

/// Notes that `C` requires a [`Placement`], and makes an entity be read again when it loses `C`.
pub(crate) fn place_all_with<C: Component>(app: &mut App) {
    watch_removal::<C>(app);
    let component = app.world_mut().register_component::<C>();
    app.world_mut().resource_mut::<PlacedKinds>().0.push(component);
}

/// Gives a [`Placement`] back to the entities that still need one.
///
/// When a game calls `remove_with_requires` for one of our components, Bevy removes the `Placement` even if
/// another component requires it too.
fn restore_placements(
    rereads: Res<Rereads>,
    kinds: Res<PlacedKinds>,
    unplaced: Query<&Archetype, (Without<Placement>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    for &entity in rereads.iter() {
        if let Ok(archetype) = unplaced.get(entity)
            && kinds.0.iter().any(|&kind| archetype.contains(kind))
        {
            commands.entity(entity).try_insert(Placement::default());
        }
    }
}
