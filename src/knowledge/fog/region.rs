//! The ground that a map or a world covers, and how its tiles turn into cells.

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    geometry::MAX_COORDINATE,
    space::{Footprint, GridShape, Map, MapTile, SpaceKey, Spaces, TileNamer},
};

/// The cells that a map covers, or covered when it was last present.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    pub space: SpaceKey,
    pub footprint: Footprint,
}

impl Place {
    pub fn of(map: &Map, spaces: &Spaces) -> Self {
        Self { space: spaces[map.space].key.clone(), footprint: map.footprint }
    }

    /// The place of a map that is in no world, and so has a space of its own.
    pub fn of_own(name: Arc<str>, size: UVec2, shape: GridShape) -> Self {
        Self {
            space: SpaceKey::of_map(name, size),
            footprint: Footprint { size, shape, offset: IVec2::ZERO },
        }
    }
}

/// The ground that a name stands for: one map, or a whole world.
pub(super) struct Region {
    pub space: SpaceKey,
    /// The footprint of the map. For a whole world it has only a shape, and its size is zero.
    pub footprint: Footprint,
    /// The chunks of a whole world that are loaded.
    chunks: Vec<Footprint>,
}

impl Region {
    /// A region with no tiles.
    pub fn nowhere() -> Self {
        Self { space: SpaceKey::of_open_ground(), footprint: default(), chunks: Vec::new() }
    }

    pub fn of_map(place: &Place) -> Self {
        Self { space: place.space.clone(), footprint: place.footprint, chunks: Vec::new() }
    }

    /// A whole world, with the chunks that are loaded.
    pub fn of_world(space: SpaceKey, shape: GridShape, chunks: Vec<Footprint>) -> Self {
        Self { space, footprint: Footprint { shape, ..default() }, chunks }
    }

    /// A world with nothing loaded.
    pub fn of_absent_world(space: SpaceKey) -> Self {
        Self { space, footprint: default(), chunks: Vec::new() }
    }

    pub fn is_whole_world(&self) -> bool {
        self.space.is_world() && self.footprint.size == UVec2::ZERO
    }

    /// The maps whose tiles can be listed.
    pub fn maps(&self) -> &[Footprint] {
        if self.is_whole_world() { &self.chunks } else { std::slice::from_ref(&self.footprint) }
    }

    /// The cell of a tile, or `None` if the tile is not in this region.
    #[inline]
    pub fn cell_of(&self, tile: MapTile) -> Option<IVec2> {
        if let Some(name) = tile.space_name() {
            let is_in_a_world = tile.world_cell().is_some();
            if name != &**self.space.name() || is_in_a_world != self.space.is_world() {
                return None;
            }
        }

        if let Some(cell) = tile.world_cell() {
            let is_inside = self.is_whole_world() || self.footprint.tile_of(cell).is_some();
            return is_inside.then_some(cell);
        }
        if !self.is_whole_world() {
            return self.footprint.checked_cell_of(*tile);
        }
        if tile.max_element() > MAX_COORDINATE as u32 / 2 {
            return None;
        }
        Some(self.footprint.cell_of(*tile))
    }

    /// Turns a set of cells into tiles. `blocks_near` returns the blocks of the set that may lie on a map.
    pub fn tiles<Blocks: Iterator<Item = (IVec2, u64)>>(
        &self,
        blocks_near: impl Fn(Footprint) -> Blocks,
    ) -> impl Iterator<Item = MapTile> {
        let namer = TileNamer::of(&self.space);
        self.maps().iter().flat_map(move |&map| {
            map.tiles_in(blocks_near(map)).map(move |tile| namer.tile(tile, map.cell_of(tile)))
        })
    }
}

/// The name of a map or a world.
#[derive(Clone, Copy)]
pub(super) struct RegionName<'a> {
    pub text: &'a str,
    /// The name must be a world's. Otherwise, a map is preferred to a world of the same name.
    pub is_world: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A chunk of 4 × 4 tiles, whose first tile is the cell (10, 20) of the world "vale".
    fn chunk() -> Region {
        let footprint = Footprint { size: uvec2(4, 4), offset: ivec2(10, 20), ..default() };
        Region::of_map(&Place { space: SpaceKey::of_world("vale"), footprint })
    }

    #[test]
    fn a_bare_tile_counts_from_the_first_tile_of_the_map() {
        assert_eq!(chunk().cell_of(uvec2(1, 2).into()), Some(ivec2(11, 22)));
        assert_eq!(chunk().cell_of(uvec2(4, 0).into()), None);
    }

    #[test]
    fn a_tile_of_a_world_must_lie_on_the_chunk_and_in_the_same_world() {
        let tile_in =
            |world: &str, cell| TileNamer::of(&SpaceKey::of_world(world)).tile(UVec2::ZERO, cell);
        assert_eq!(chunk().cell_of(tile_in("vale", ivec2(13, 23))), Some(ivec2(13, 23)));
        assert_eq!(chunk().cell_of(tile_in("vale", ivec2(14, 23))), None);
        assert_eq!(chunk().cell_of(tile_in("moor", ivec2(13, 23))), None);
    }
}
