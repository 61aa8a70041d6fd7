//! Where each entity stands on its map, and which way it faces.

mod components;
mod covered_tiles;
mod inheritance;
mod locate;
mod plain_movers;
mod pose;
mod roster;

use bevy::{
    ecs::{entity_disabling::Disabled, world::DeferredWorld},
    prelude::*,
};

pub use components::{Covers, Facing, SightOffset};

pub(crate) use covered_tiles::{CoveredTiles, Extent};
#[cfg(feature = "tilemap")]
pub(crate) use locate::remember_last;
pub(crate) use pose::{MapPose, Placement};
pub(crate) use roster::{Member, Reading, Roster, ValueChange, track};

use crate::{
    listeners,
    map::{OnMap, TilePosition},
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(
        SightStep,
        (
            locate::mark_stale,
            inheritance::reread_descendants,
            locate::locate,
            locate::mark_large_entities,
        )
            .chain_ignore_deferred()
            .in_set(Stage::Placement),
    )
    .add_plugins(inheritance::plugin);
    reread_on_removal::<(Transform, GlobalTransform, ChildOf, Disabled)>(app);
    reread_on_removal::<(TilePosition, OnMap, Facing, SightOffset, Covers)>(app);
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
    listeners::on_remove::<B>(app, reread);
}

/// Has an entity read again when it gains any component of `B`.
pub(crate) fn reread_on_add<B: Bundle>(app: &mut App) {
    listeners::on_add::<B>(app, reread);
}

fn reread(mut world: DeferredWorld, entity: Entity) {
    world.get_mut(entity).map(Placement::reread);
}
