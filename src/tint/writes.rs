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

/// How many entries of the list of writes are kept. A level's first frame writes every tile.
const SPARE_WRITES: usize = 4096;

/// The tiles that we have changed.
#[derive(Resource, Default)]
pub(super) struct TileWrites {
    this_frame: Vec<TileWrite>,
    /// The writes that were hidden from the renderer. It must see them if their tilemap is enabled again.
    hidden: Vec<TileWrite>,
}

#[derive(Clone, Copy)]
struct TileWrite {
    tile: Entity,
    tilemap: Entity,
}

impl TileWrites {
    pub fn note(&mut self, tile: Entity, tilemap: &TilemapId) {
        self.this_frame.push(TileWrite { tile, tilemap: tilemap.0 });
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<TileWrites>();
    app.add_systems(EndOfFrame, hide_writes.run_if(is_in_use::<TilemapSize>).ambiguous_with_all());
}

/// Makes this frame's writes look old, on each tile whose tilemap has gone since.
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
    for write in this_frame.extract_if(.., |write| has_gone(write.tilemap)) {
        hidden.push(write);
        let Ok((color, texture, visible)) = tiles.get_mut(write.tile) else { continue };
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

/// Forgets the last frame's writes, and shows the renderer the hidden ones whose tilemap is back.
pub(super) fn begin_frame(
    mut writes: ResMut<TileWrites>,
    tilemaps: Query<Has<Disabled>, With<TilemapSize>>,
    mut colors: Query<&mut TileColor, Allow<Disabled>>,
) {
    let TileWrites { this_frame, hidden } = writes.bypass_change_detection();
    this_frame.clear();
    this_frame.shrink_to(SPARE_WRITES);

    hidden.retain(|&write| {
        let Ok(is_disabled) = tilemaps.get(write.tilemap) else { return false };
        if is_disabled {
            return true;
        }
        // A change to any part of a tile makes the renderer read all of it.
        if let Ok(mut color) = colors.get_mut(write.tile) {
            color.set_changed();
            this_frame.push(write);
        }
        false
    });
}
