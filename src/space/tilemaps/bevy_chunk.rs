//! Reads the grid of Bevy's own `TilemapChunk` into a `MapGrid`.

use bevy::{prelude::*, sprite_render::TilemapChunk};

use crate::{
    changes::Rereads,
    schedule::{SightStep, Stage, is_in_use},
    space::MapGrid,
};

/// Marks a chunk whose `MapGrid` was made here, and must be removed when it stops being a chunk.
#[derive(Component, Clone)]
struct GridOfChunk;

fn read_grids(
    chunks: Query<(Entity, &TilemapChunk), Or<(Changed<TilemapChunk>, Without<MapGrid>)>>,
    former_chunks: Query<Entity, (With<GridOfChunk>, Without<TilemapChunk>)>,
    mut rereads: ResMut<Rereads>,
    mut commands: Commands,
) {
    for entity in &former_chunks {
        commands.entity(entity).try_remove::<(MapGrid, GridOfChunk)>();
        rereads.push(entity);
    }
    for (entity, chunk) in &chunks {
        let size = chunk.chunk_size;
        let tile_size = chunk.tile_display_size.as_vec2();
        // A chunk is centred on its entity.
        let origin = (Vec2::ONE - size.as_vec2()) / 2.0 * tile_size;
        let grid = MapGrid::new(size).with_tile_size(tile_size).with_origin(origin);
        commands.entity(entity).try_insert((MapGrid { art_size: tile_size, ..grid }, GridOfChunk));
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(
        SightStep,
        read_grids
            .run_if(is_in_use::<TilemapChunk>)
            .in_set(Stage::Tilemap)
            .ambiguous_with(Stage::Tilemap),
    );
}
