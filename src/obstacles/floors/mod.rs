//! Where an upper storey has a floor, and where it is open air.
//!
//! A cell has a floor if it has a tile or a collider's *slab*, and no hole. The lowest storey has a
//! floor everywhere.
//!
//! `components.rs` has the components, `read.rs` finds the tiles, and this file stores the result.

mod components;
mod read;

use bevy::{platform::collections::HashMap, prelude::*};

use super::Obstacles;
use crate::grid::{Bounds, CellSet};

pub use components::{MapFloor, OpenAir};

pub(super) use read::{follow_stacks, read_floors};

/// The floor of one space. It takes no room unless the space is an upper storey.
#[derive(Clone, Default)]
pub(super) struct Floor {
    /// The cells that have a tile.
    tiles: CellSet,
    /// How many colliders make a floor on each cell.
    slabs: HashMap<IVec2, u32>,
    /// How many `OpenAir` entities are on each cell.
    holes: HashMap<IVec2, u32>,
    /// The cells with a tile or a slab, and no hole.
    solid: CellSet,
    /// The loudness that it takes off a noise, if any gets through.
    muffling: Option<f32>,
    /// Changes whenever `solid` does.
    version: u32,
}

impl Obstacles {
    /// Whether the space has a storey below it, and so can have open air.
    #[inline]
    pub fn is_upper_storey(&self) -> bool {
        self.stack.own > 0
    }

    pub fn floor_height(&self) -> f32 {
        self.stack.floor_height()
    }

    /// Whether a cell has neither a floor nor a wall.
    #[inline]
    pub fn is_air(&self, cell: IVec2) -> bool {
        !self.has_floor(cell) && !self.is_wall(cell)
    }

    #[inline]
    pub fn has_floor(&self, cell: IVec2) -> bool {
        !self.is_upper_storey() || self.floor.solid.contains(cell)
    }

    /// The cells of a block that have a floor.
    #[inline]
    pub fn floor_in(&self, block: IVec2) -> u64 {
        if self.is_upper_storey() { self.floor.solid.word(block) } else { u64::MAX }
    }

    /// The cells of a block that are not open air.
    #[inline]
    pub fn built_cells_in(&self, block: IVec2) -> u64 {
        match self.floor_in(block) {
            u64::MAX => u64::MAX,
            floor => floor | self.walls_in(block),
        }
    }

    /// The loudness that the floor takes off a noise. It is infinite if none gets through.
    pub fn floor_muffling(&self) -> f32 {
        self.floor.muffling.unwrap_or(f32::INFINITY)
    }

    /// A number that changes whenever the cells with a floor do.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn floor_version(&self) -> u32 {
        self.floor.version
    }

    /// Replaces the cells that have a tile, and updates only the blocks that differ.
    fn set_floor_tiles(&mut self, tiles: CellSet) {
        let old = std::mem::replace(&mut self.floor.tiles, tiles);
        let mut changed_blocks = Vec::new();
        for (_, page) in old.pages().chain(self.floor.tiles.pages()) {
            for (block, _) in page.occupied() {
                if old.word(block) != self.floor.tiles.word(block) {
                    changed_blocks.push(block);
                }
            }
        }

        for block in changed_blocks {
            for cell in Bounds::of_block(block).iter() {
                self.update_floor(cell);
            }
        }
    }

    fn set_hole(&mut self, cell: IVec2, is_there: bool) {
        count_on(&mut self.floor.holes, cell, is_there);
        self.update_floor(cell);
    }

    #[cfg(any(feature = "avian2d", feature = "avian3d"))]
    pub(super) fn set_slab(&mut self, cell: IVec2, is_there: bool) {
        count_on(&mut self.floor.slabs, cell, is_there);
        self.update_floor(cell);
    }

    /// Works out again whether a cell has a floor.
    fn update_floor(&mut self, cell: IVec2) {
        let Floor { tiles, slabs, holes, solid, version, .. } = &mut self.floor;
        let is_solid =
            (tiles.contains(cell) || slabs.contains_key(&cell)) && !holes.contains_key(&cell);
        if solid.contains(cell) != is_solid {
            solid.set(cell, is_solid);
            *version = version.wrapping_add(1);
            self.changed_walls.mark(Bounds::around(cell, 0));
        }
    }
}

/// Counts one more or one less on a cell. No count of zero is kept.
fn count_on(counts: &mut HashMap<IVec2, u32>, cell: IVec2, is_there: bool) {
    let count = counts.entry(cell).or_default();
    *count = if is_there { *count + 1 } else { *count - 1 };
    if *count == 0 {
        counts.remove(&cell);
    }
}

impl Floor {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { solid: CellSet::new(extent), ..default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_is_a_floor_again_when_its_last_hole_goes() {
        let cell = ivec2(1, 2);
        let mut storey = Obstacles::default();
        storey.stack.own = 1;
        assert!(storey.is_air(cell));

        let mut tiles = CellSet::default();
        tiles.set(cell, true);
        storey.set_floor_tiles(tiles);
        assert!(storey.has_floor(cell));

        storey.set_hole(cell, true);
        storey.set_hole(cell, true);
        storey.set_hole(cell, false);
        assert!(storey.is_air(cell));
        storey.set_hole(cell, false);
        assert!(storey.has_floor(cell));
    }
}
