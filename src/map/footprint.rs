use bevy::prelude::*;

use super::GridShape;
use crate::geometry::{Bounds, bit_of, block_tiles, word_from};

/// The cells that a map's tiles are. On a map of its own, tile (0, 0) is cell (0, 0).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub size: UVec2,
    pub shape: GridShape,
    /// The cell of tile (0, 0).
    pub offset: IVec2,
}

impl Footprint {
    #[inline]
    pub fn tiles(self) -> Bounds {
        Bounds::of_size(self.size)
    }

    /// A rectangle around its cells.
    #[inline]
    pub fn cells(self) -> Bounds {
        self.shape.cells_of(self.tiles()).shifted(self.offset)
    }

    #[inline]
    pub fn cell_of(self, tile: UVec2) -> IVec2 {
        self.shape.cell_of(tile) + self.offset
    }

    #[inline]
    pub fn tile_of(self, cell: IVec2) -> Option<UVec2> {
        self.shape.tile_of(cell - self.offset, self.size)
    }

    /// A rectangle around those of its tiles that are among some cells.
    #[inline]
    pub fn tiles_among(self, cells: Bounds) -> Bounds {
        self.shape
            .tiles_of(cells.intersect(self.cells()).shifted(-self.offset))
            .intersect(self.tiles())
    }

    pub fn overlaps(self, other: Self) -> bool {
        let mut shared = self.cells().intersect(other.cells()).iter();
        shared.any(|cell| self.tile_of(cell).is_some() && other.tile_of(cell).is_some())
    }

    /// One block of its tiles, from a set of cells that is given block by block.
    #[inline]
    pub fn tile_word(self, block: IVec2, mut cell_word: impl FnMut(IVec2) -> u64) -> u64 {
        let on_map = self.tiles().block_bits(block);
        if !self.shape.is_sheared() {
            return word_from(block * 8 + self.offset, cell_word) & on_map;
        }
        let is_set = |tile: &IVec2| {
            let cell = self.cell_of(tile.as_uvec2());
            cell_word(cell >> 3) & bit_of(cell) != 0
        };
        block_tiles(block, on_map).filter(is_set).map(bit_of).sum()
    }

    /// One block of cells, from a set of its tiles that is given block by block.
    #[inline]
    pub fn cell_word(self, block: IVec2, mut tile_word: impl FnMut(IVec2) -> u64) -> u64 {
        let near = self.cells().block_bits(block);
        if !self.shape.is_sheared() {
            return word_from(block * 8 - self.offset, tile_word) & near;
        }
        let is_set = |&cell: &IVec2| {
            let tile = self.tile_of(cell).map(|tile| tile.as_ivec2());
            tile.is_some_and(|tile| tile_word(tile >> 3) & bit_of(tile) != 0)
        };
        block_tiles(block, near).filter(is_set).map(bit_of).sum()
    }

    /// Those cells of a block that are its own.
    pub fn own_cells(self, block: IVec2) -> u64 {
        self.cell_word(block, |_| u64::MAX)
    }
}
