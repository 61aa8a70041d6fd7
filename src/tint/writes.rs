//! Keeps our writes to tiles from the renderer when their tilemap goes.
//!
//! bevy_ecs_tilemap panics on a changed tile whose tilemap is despawned or disabled. A game can do
//! that late in the frame, after the tiles were tinted, so those changes are then hidden again.

use bevy::{
    ecs::{
        change_detection::{MAX_CHANGE_AGE, Tick},
        entity_disabling::Disabled,
        system::SystemChangeTick,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::{
    placement::remember_last,
    schedule::{EndOfFrame, is_in_use},
};

/// Pairs of a tile and its tilemap.
#[derive(Resource, Default)]
pub(super) struct TileWrites {
    this_frame: Vec<(Entity, Entity)>,
    /// The renderer may not have seen these, and must if their tilemap is enabled again.
    hidden: Vec<(Entity, Entity)>,
}

impl TileWrites {
    pub fn note(&mut self, tile: Entity, tilemap: &TilemapId) {
        self.this_frame.push((tile, tilemap.0));
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<TileWrites>();
    app.add_systems(EndOfFrame, hide_writes.run_if(is_in_use::<TilemapSize>).ambiguous_with_all());
}

fn hide_writes(
    mut writes: ResMut<TileWrites>,
    tilemaps: Query<(), With<TilemapSize>>,
    mut tiles: Query<
        AnyOf<(&mut TileColor, &mut TileTextureIndex, &mut TileVisible)>,
        Allow<Disabled>,
    >,
    ticks: SystemChangeTick,
) {
    let long_ago = Tick::new(ticks.this_run().get().wrapping_sub(MAX_CHANGE_AGE));
    let TileWrites { this_frame, hidden } = &mut *writes;
    let mut has_gone = remember_last(|tilemap| !tilemaps.contains(tilemap));
    for (tile, tilemap) in this_frame.extract_if(.., |&mut (_, tilemap)| has_gone(tilemap)) {
        hidden.push((tile, tilemap));
        let Ok((color, texture, visible)) = tiles.get_mut(tile) else { continue };
        if let Some(mut color) = color {
            color.set_last_changed(long_ago);
        }
        if let Some(mut texture) = texture {
            texture.set_last_changed(long_ago);
        }
        if let Some(mut visible) = visible {
            visible.set_last_changed(long_ago);
        }
    }
}

pub(super) fn begin_frame(
    mut writes: ResMut<TileWrites>,
    tilemaps: Query<Has<Disabled>, With<TilemapSize>>,
    mut colors: Query<&mut TileColor, Allow<Disabled>>,
) {
    let TileWrites { this_frame, hidden } = writes.bypass_change_detection();
    this_frame.clear();
    // A level's first frame writes every tile.
    this_frame.shrink_to(4096);
    hidden.retain(|&(tile, tilemap)| {
        let is_disabled = tilemaps.get(tilemap);
        // A change to any part of a tile has the renderer read all of it.
        if is_disabled == Ok(false)
            && let Ok(mut color) = colors.get_mut(tile)
        {
            color.set_changed();
            this_frame.push((tile, tilemap));
        }
        is_disabled == Ok(true)
    });
}
