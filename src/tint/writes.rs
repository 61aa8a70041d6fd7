//! Keeps our writes to tiles from the renderer when their tilemap goes.
//!
//! bevy_ecs_tilemap panics on a changed tile whose tilemap is despawned or disabled. A game can do
//! that late in the frame, after the tiles were tinted, so those changes are then hidden again.

use bevy::{
    ecs::{
        change_detection::{MAX_CHANGE_AGE, Tick},
        component::Mutable,
        entity_disabling::Disabled,
        world::DeferredWorld,
    },
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;

use crate::listeners;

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
    listeners::on_remove::<TilemapSize>(app, hide_writes);
    listeners::on_add::<Disabled>(app, hide_writes);
}

fn hide_writes(mut world: DeferredWorld, tilemap: Entity) {
    fn hide_change<C: Component<Mutability = Mutable>>(world: &mut DeferredWorld, tile: Entity) {
        let long_ago = Tick::new(world.change_tick().get().wrapping_sub(MAX_CHANGE_AGE));
        if let Some(mut component) = world.get_mut::<C>(tile) {
            component.set_last_changed(long_ago);
        }
    }
    if !world.entity(tilemap).contains::<TilemapSize>() {
        return;
    }
    let mut writes = world.resource_mut::<TileWrites>();
    let TileWrites { this_frame, hidden } = writes.bypass_change_detection();
    let written: Vec<_> = this_frame.extract_if(.., |write| write.1 == tilemap).collect();
    hidden.extend(&written);
    for (tile, _) in written {
        hide_change::<TileColor>(&mut world, tile);
        hide_change::<TileTextureIndex>(&mut world, tile);
        hide_change::<TileVisible>(&mut world, tile);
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
