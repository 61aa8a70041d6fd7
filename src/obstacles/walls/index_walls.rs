//! The walls of Bevy's own `TilemapChunk`, which has no entity for each tile.

use bevy::{
    ecs::entity_disabling::Disabled,
    prelude::*,
    sprite_render::{TilemapChunk, TilemapChunkTileData},
};

use super::MapWalls;
use crate::{
    grid::BitGrid,
    obstacles::stamping::{GridSite, GridSource},
    space::{Footprint, SightMap},
    support::warnings::{Warnings, describe},
};

/// Makes walls of the tiles of a `TilemapChunk` that have one of these tileset indices.
///
/// It follows each change of the chunk's tile data, so a door opens when you give it another index.
/// A [`Height`](crate::Height) next to it makes all of them low.
///
/// ```
/// # use bevy::{prelude::*, sprite_render::{TilemapChunk, TilemapChunkTileData}};
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, chunk: TilemapChunk, tiles: TilemapChunkTileData) {
/// commands.spawn((chunk, tiles, FogOfWar::default(), OpaqueIndices::new([4, 5, 8])));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap, IndexWalls)]
#[type_path = "bevy_sightline"]
pub struct OpaqueIndices(pub Vec<u16>);

impl OpaqueIndices {
    /// Takes the indices from a list or a range.
    pub fn new(indices: impl IntoIterator<Item = u16>) -> Self {
        Self(indices.into_iter().collect())
    }

    fn walls_of(&self, chunk: &TilemapChunk, tiles: &TilemapChunkTileData) -> MapWalls {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        MapWalls::from_fn(chunk.chunk_size, |tile| {
            let data = tiles.tile_data_from_tile_pos(chunk.chunk_size, tile);
            data.is_some_and(|data| sorted.binary_search(&data.tileset_index).is_ok())
        })
    }
}

/// The walls that [`read_indices`] has found for an `OpaqueIndices`. They are stamped like a
/// `MapWalls`.
#[derive(Component, Default, PartialEq)]
#[component(on_remove = crate::changes::note_removal)]
pub(in crate::obstacles) struct IndexWalls(MapWalls);

impl GridSource for IndexWalls {
    type Stamped = BitGrid;

    const WITH_NO_MAP: &str = "OpaqueIndices but no map";
    const OF_ANOTHER_SIZE: &str = "OpaqueIndices on a TilemapChunk of another size than its map";

    fn size(&self) -> UVec2 {
        self.0.size()
    }

    fn is_in_use(&self) -> bool {
        self.size() != UVec2::ZERO
    }

    fn nothing_stamped(footprint: Footprint) -> BitGrid {
        MapWalls::nothing_stamped(footprint)
    }

    fn restamp(&self, stamped: &mut BitGrid, site: GridSite, warnings: &mut Warnings) {
        self.0.restamp(stamped, site, warnings);
    }
}

/// Keeps each [`IndexWalls`] up to date with the indices and the tiles of its chunk.
pub(in crate::obstacles) fn read_indices(
    mut chunks: Query<
        (
            Entity,
            &mut IndexWalls,
            Option<Ref<OpaqueIndices>>,
            Option<(Ref<TilemapChunk>, Ref<TilemapChunkTileData>)>,
        ),
        Allow<Disabled>,
    >,
    mut warnings: Warnings,
) {
    for (entity, mut walls, indices, chunk) in &mut chunks {
        let Some(indices) = indices else {
            walls.set_if_neq(default());
            continue;
        };
        let Some((chunk, tiles)) = chunk else {
            const CONSEQUENCE: &str =
                "it blocks nothing. On bevy_ecs_tilemap's tiles, use `Opaque`";
            let fault = describe("OpaqueIndices but no TilemapChunk with tile data", &indices.0);
            warnings.report(entity, fault, CONSEQUENCE);
            walls.set_if_neq(default());
            continue;
        };

        if indices.is_changed() || chunk.is_changed() || tiles.is_changed() {
            walls.set_if_neq(IndexWalls(indices.walls_of(&chunk, &tiles)));
        }
    }
}
