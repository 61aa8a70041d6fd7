use bevy::prelude::*;

use crate::grid::{Bounds, bit_of, block_tiles, word_from};
use crate::space::GridShape;

/// The cells that a map's tiles are. On a map of its own, tile (0, 0) is cell (0, 0).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Footprint {
    pub size: UVec2,
    pub shape: GridShape,
    /// The cell of tile (0, 0).
    pub offset: IVec2,
}

impl Footprint {
    /// That of any rectangle of a space's tiles.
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

    /// A rectangle around those of its tiles that are among some cells.
    #[inline]
    #[cfg(any(feature = "tilemap", feature = "render"))]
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

    /// Its part of a set of cells, by block. It leaves out the blocks that have none.
    pub fn part_of(self, word_of: impl Fn(IVec2) -> u64) -> impl Iterator<Item = (IVec2, u64)> {
        self.cells().blocks().iter().filter_map(move |block| {
            let word = word_of(block);
            let own = if word == 0 { 0 } else { word & self.own_cells(block) };
            (own != 0).then_some((block, own))
        })
    }

    /// The tiles of those cells that are its own.
    pub fn tiles_in(
        self,
        blocks: impl Iterator<Item = (IVec2, u64)>,
    ) -> impl Iterator<Item = UVec2> {
        let near = blocks.filter(move |&(block, _)| self.cells().blocks().contains(block));
        let cells = near.flat_map(|(block, word)| block_tiles(block, word));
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
    fn its_blocks_hold_each_tile_once_on_every_shape() {
        use GridShape::*;
        for shape in [Square, Staggered, HexRow, HexRowEven, HexRowOdd, HexColumnEven, HexColumnOdd]
        {
            let footprint = Footprint { size: uvec2(45, 38), shape, offset: ivec2(-13, 5) };
            let cells = footprint.blocks().flat_map(|(block, word)| block_tiles(block, word));
            let mut tiles: Vec<_> =
                cells.map(|cell| footprint.tile_of(cell).unwrap().as_ivec2()).collect();
            tiles.sort_by_key(|tile| (tile.y, tile.x));
            assert!(tiles.into_iter().eq(footprint.tiles().iter()), "{shape:?}");
        }
    }
}
