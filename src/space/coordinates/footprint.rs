//! Places the tiles of a map among the cells of its space.
//!
//! ```text
//! y = 2   . . . # # # #       A map of 4 x 2 tiles with the offset (3, 1).
//! y = 1   . . . O # # #       O is tile (0, 0) and cell (3, 1).
//! y = 0   . . . . . . .
//! ```
//!
//! Sets of tiles and of cells are stored as one `u64` *word* for each block of 8 x 8. The blocks of
//! tiles need not line up with the blocks of cells, so a footprint converts words too.

use bevy::prelude::*;

use super::GridShape;
use crate::grid::{Bounds, bit_of, block_cells, word_from};

/// The cells that a map covers. On a map of its own, tile (0, 0) is cell (0, 0).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Footprint {
    pub size: UVec2,
    pub shape: GridShape,
    /// The cell of tile (0, 0).
    pub offset: IVec2,
}

impl Footprint {
    /// The footprint of any rectangle of a space's tiles.
    pub fn of_tiles(tiles: Bounds, shape: GridShape) -> Self {
        let offset = shape.cell_at(tiles.min);
        Self { size: tiles.size().as_uvec2(), shape: shape.counted_from(offset), offset }
    }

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

    /// A rectangle around the map's tiles that lie among `cells`.
    #[inline]
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn tiles_among(self, cells: Bounds) -> Bounds {
        let from_first_tile = cells.intersect(self.cells()).shifted(-self.offset);
        self.shape.tiles_of(from_first_tile).intersect(self.tiles())
    }

    /// Whether a cell belongs to both maps. Sheared maps can interlock, so the rectangles do not tell.
    pub fn overlaps(self, other: Self) -> bool {
        let mut shared = self.cells().intersect(other.cells()).iter();
        shared.any(|cell| self.tile_of(cell).is_some() && other.tile_of(cell).is_some())
    }

    /// Converts a set of cells to the word of one block of tiles. `cell_word` reads a block of the set.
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
        block_cells(block, on_map).filter(is_set).map(bit_of).sum()
    }

    /// Converts a set of tiles to the word of one block of cells. `tile_word` reads a block of the set.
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
        block_cells(block, near).filter(is_set).map(bit_of).sum()
    }

    /// The word of the cells in a block that belong to the map.
    #[inline]
    pub fn own_cells(self, block: IVec2) -> u64 {
        if !self.shape.is_sheared() {
            return self.cells().block_bits(block);
        }
        let tiles = self.shape.tiles_of(Bounds::of_block(block).shifted(-self.offset));
        if self.tiles().encloses(tiles) {
            u64::MAX
        } else if self.tiles().overlaps(tiles) {
            self.cell_word(block, |_| u64::MAX)
        } else {
            0
        }
    }

    /// The part of a set of cells that lies on the map, as blocks and their words. `word_of` reads a
    /// block of the set. Empty blocks are left out.
    pub fn part_of(self, word_of: impl Fn(IVec2) -> u64) -> impl Iterator<Item = (IVec2, u64)> {
        self.cells().blocks().iter().filter_map(move |block| {
            let word = word_of(block);
            if word == 0 {
                return None;
            }
            let on_map = word & self.own_cells(block);
            (on_map != 0).then_some((block, on_map))
        })
    }

    /// The tiles of a set of cells, which is given as blocks and their words. Cells off the map are left out.
    pub fn tiles_in(
        self,
        blocks: impl Iterator<Item = (IVec2, u64)>,
    ) -> impl Iterator<Item = UVec2> {
        let near = blocks.filter(move |&(block, _)| self.cells().blocks().contains(block));
        let cells = near.flat_map(|(block, word)| block_cells(block, word));
        cells.filter_map(move |cell| self.tile_of(cell))
    }

    /// The cell of a tile, or `None` off the map.
    #[inline]
    pub fn checked_cell_of(self, tile: UVec2) -> Option<IVec2> {
        tile.cmplt(self.size).all().then(|| self.cell_of(tile))
    }

    /// Its cells, as the words of their blocks.
    pub fn blocks(self) -> impl Iterator<Item = (IVec2, u64)> {
        self.part_of(|_| u64::MAX)
    }

    pub fn shifted(self, offset: IVec2) -> Self {
        Self { offset: self.offset + offset, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blocks_hold_each_tile_once_on_every_shape() {
        use GridShape::*;
        for shape in [Square, Staggered, HexRow, HexRowEven, HexRowOdd, HexColumnEven, HexColumnOdd]
        {
            let footprint = Footprint { size: uvec2(45, 38), shape, offset: ivec2(-13, 5) };
            let cells = footprint.blocks().flat_map(|(block, word)| block_cells(block, word));
            let mut tiles: Vec<_> =
                cells.map(|cell| footprint.tile_of(cell).unwrap().as_ivec2()).collect();
            tiles.sort_by_key(|tile| (tile.y, tile.x));
            assert!(tiles.into_iter().eq(footprint.tiles().iter()), "{shape:?}");
        }
    }

    /// The map in the picture at the top of this file.
    const PICTURE: Footprint =
        Footprint { size: uvec2(4, 2), shape: GridShape::Square, offset: ivec2(3, 1) };

    #[test]
    fn tiles_count_from_the_offset() {
        assert_eq!(PICTURE.cell_of(UVec2::ZERO), ivec2(3, 1));
        assert_eq!(PICTURE.tile_of(ivec2(6, 2)), Some(uvec2(3, 1)));
        assert_eq!(PICTURE.tile_of(ivec2(2, 1)), None);
    }

    #[test]
    fn words_move_between_tiles_and_cells() {
        // Each byte is a row, and its lowest bit is the left end.
        assert_eq!(PICTURE.own_cells(IVec2::ZERO), 0x78_78_00);
        assert_eq!(PICTURE.tile_word(IVec2::ZERO, |_| bit_of(ivec2(3, 1))), 1);
        assert_eq!(PICTURE.cell_word(IVec2::ZERO, |_| 1), bit_of(ivec2(3, 1)));
    }

    #[test]
    fn a_part_that_starts_on_an_odd_row_keeps_its_cells() {
        let part = Footprint::of_tiles(Bounds::new(ivec2(2, 1), ivec2(4, 3)), GridShape::HexRowOdd);
        assert_eq!(part.shape, GridShape::HexRowEven);
        assert_eq!(part.cell_of(uvec2(0, 1)), GridShape::HexRowOdd.cell_at(ivec2(2, 2)));
    }
}
