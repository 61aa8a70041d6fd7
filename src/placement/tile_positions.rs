//! Reads bevy_ecs_tilemap's `TilePos` into the plugin's own `TilePosition`.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_ecs_tilemap::prelude::*;

use super::Placement;
use crate::{
    changes::{Edits, watch_removal},
    schedule::{SightStep, Stage, is_in_use},
    space::TilePosition,
    support::warnings::{Warnings, describe},
};

/// Loading a level lists all its tiles. After that, the list keeps room for only this many.
const KEPT_CAPACITY: usize = 1024;

pub(super) fn plugin(app: &mut App) {
    watch_removal::<(TilePos, TilemapId)>(app);
    app.add_systems(
        SightStep,
        read_tile_positions
            .run_if(is_in_use::<(TilePos, TilePosition)>)
            .in_set(Stage::Tilemap)
            .ambiguous_with_all(),
    );
}

/// Adds, updates or removes the `TilePosition` of each entity that takes part in sight.
fn read_tile_positions(
    edits: Edits<(TilePos, TilemapId), (With<Placement>, With<TilePos>)>,
    new: Query<Entity, (With<Placement>, With<TilePos>, Without<TilePosition>)>,
    mut placed: Query<
        (Option<&TilePos>, Option<&TilemapId>, Option<&mut TilePosition>),
        With<Placement>,
    >,
    unplaced: Query<(), (With<TilePosition>, Without<Placement>)>,
    tilemaps: Query<(), (With<TilemapSize>, Allow<Disabled>)>,
    mut edited: Local<Vec<Entity>>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    edits.list(&mut edited);
    edited.retain(|&entity| !new.contains(entity));
    edited.extend(&new);

    for entity in edited.drain(..) {
        let Ok((tile, tilemap, old)) = placed.get_mut(entity) else {
            // Its `TilePosition` would be out of date by the time that the entity takes part again.
            if unplaced.contains(entity) {
                commands.entity(entity).try_remove::<TilePosition>();
            }
            continue;
        };
        let Some(tile) = tile else {
            if old.is_some() {
                commands.entity(entity).try_remove::<TilePosition>();
            }
            continue;
        };

        let position = TilePosition { tile: tile.into(), layer: tilemap.map(|tilemap| tilemap.0) };
        if let Some(layer) = position.layer
            && old.as_ref().is_none_or(|old| old.layer != position.layer)
            && !tilemaps.contains(layer)
        {
            const CONSEQUENCE: &str = "it takes no part in sight. Set its `tilemap_id` to its tilemap. That is \
                also needed after loading a world, since Bevy does not map it";
            let fault = describe("a TilemapId that is no tilemap", layer);
            warnings.report_for_group(None, entity, fault, CONSEQUENCE);
        }

        if let Some(mut old) = old {
            old.set_if_neq(position);
        } else {
            commands.entity(entity).try_insert(position);
        }
    }
    edited.shrink_to(KEPT_CAPACITY);
}
