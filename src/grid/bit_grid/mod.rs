//! A set of cells within a rectangle, stored as one word for each block.
//!
//! This file reads and writes single cells and whole blocks. `lines` converts from and to rows and
//! columns of bits, which is the form that the scans work in.

mod lines;

pub(crate) use lines::{rows_to_blocks, transpose_bits};

use bevy::prelude::*;

use super::{Bounds, set_bits, words::EACH_ROW};

/// A set of cells, with one word for each block of a rectangle.
///
/// Blocks are aligned to cell (0, 0) in every grid, so two grids combine a word at a time with no
/// shifting, wherever each of them lies. A saved `MapWalls` holds these fields, so they must not
/// change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
pub(crate) struct BitGrid {
    first_block: IVec2,
    block_count: IVec2,
    /// The words of the blocks, row by row.
    words: Vec<u64>,
}

impl BitGrid {
    /// An empty set with room for all the blocks that `cells` touch.
    pub fn new(cells: Bounds) -> Self {
        let blocks = cells.blocks();
        Self {
            first_block: blocks.min,
            block_count: blocks.size(),
            words: vec![0; blocks.size().element_product() as usize],
        }
    }

    /// A set over the blocks that `cells` touch, in which each block has the word `word_of(block)`.
    pub fn from_words(cells: Bounds, word_of: impl FnMut(IVec2) -> u64) -> Self {
        let blocks = cells.blocks();
        Self {
            first_block: blocks.min,
            block_count: blocks.size(),
            words: blocks.iter().map(word_of).collect(),
        }
    }

    /// Empties the grid and moves it to cover `cells`, keeping its buffer.
    #[inline]
    pub fn reset(&mut self, cells: Bounds) {
        let blocks = cells.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        self.words.clear();
        self.words.resize(self.block_count.element_product() as usize, 0);
    }

    /// The blocks that the grid has room for.
    #[inline]
    pub fn blocks(&self) -> Bounds {
        Bounds::new(self.first_block, self.first_block + self.block_count - 1)
    }

    /// The cells that the grid has room for.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds::new(self.first_block * 8, (self.first_block + self.block_count) * 8 - 1)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Moves the words into `words`, which must be of the same length, and leaves the grid empty.
    pub fn take_words(&mut self, words: &mut Vec<u64>) {
        debug_assert_eq!(self.words.len(), words.len());
        std::mem::swap(&mut self.words, words);
        self.words.fill(0);
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    /// The index of a block in [`Self::words`], or `None` outside the grid.
    #[inline]
    pub fn index_of(&self, block: IVec2) -> Option<usize> {
        // A block before the first wraps round to a large number, so each axis needs only one test.
        let local = block.wrapping_sub(self.first_block).as_uvec2();
        let count = self.block_count.as_uvec2();
        if local.x < count.x && local.y < count.y {
            Some((local.y * count.x + local.x) as usize)
        } else {
            None
        }
    }

    /// The block at an index of [`Self::words`].
    pub fn block_at(&self, index: usize) -> IVec2 {
        let width = self.block_count.x.max(1);
        self.first_block + IVec2::new(index as i32 % width, index as i32 / width)
    }

    /// The word of a block, or 0 outside the grid.
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        let Some(index) = self.index_of(block) else { return 0 };
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    /// Adds or removes a cell. Does nothing outside the grid.
    #[inline]
    pub fn set(&mut self, cell: IVec2, value: bool) {
        let Some(index) = self.index_of(cell >> 3) else { return };
        let Some(word) = self.words.get_mut(index) else { return };
        let others = *word & !bit_of(cell);
        *word = if value { others | bit_of(cell) } else { others };
    }

    /// Replaces the cells of a block. Does nothing outside the grid.
    #[inline]
    pub fn set_word(&mut self, block: IVec2, word: u64) {
        if let Some(index) = self.index_of(block) {
            self.words[index] = word;
        }
    }

    /// Adds some cells of a block. Does nothing outside the grid.
    #[inline]
    pub fn add_word(&mut self, block: IVec2, word: u64) {
        if let Some(index) = self.index_of(block) {
            self.words[index] |= word;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[cfg(feature = "render")]
    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        self.blocks().iter().zip(&self.words).flat_map(|(block, &word)| block_cells(block, word))
    }

    /// Each cell of the set, block by block.
    pub fn into_cells(self) -> impl Iterator<Item = IVec2> {
        let blocks = self.blocks();
        let mut next = self.first_block;
        self.words.into_iter().flat_map(move |word| {
            let block = next;
            next = if block.x < blocks.max.x {
                block + IVec2::X
            } else {
                ivec2(blocks.min.x, block.y + 1)
            };
            block_cells(block, word)
        })
    }

    /// The blocks that have cells, with their words.
    #[inline]
    pub fn occupied(&self) -> impl Iterator<Item = (IVec2, u64)> + '_ {
        self.blocks().iter().zip(self.words.iter().copied()).filter(|&(_, word)| word != 0)
    }

    /// The cells of the smallest rectangle of blocks that holds the whole set.
    pub fn occupied_bounds(&self) -> Bounds {
        Bounds::enclosing(self.occupied().map(|(block, _)| block)).cells_of_blocks()
    }

    /// Keeps only the cells that are set in `word_of(block)`. It is not called for an empty block.
    #[inline]
    pub fn intersect_words(&mut self, mut word_of: impl FnMut(IVec2) -> u64) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            if *word != 0 {
                *word &= word_of(block);
            }
        }
    }

    /// Whether the set has a cell in any block that `cells` touch.
    pub fn any_near(&self, cells: Bounds) -> bool {
        cells.blocks().intersect(self.blocks()).iter().any(|block| self.word(block) != 0)
    }
}

/// A cell's bit in the word of its block.
#[inline]
pub(crate) fn bit_of(cell: IVec2) -> u64 {
    1 << ((cell.y & 7) * 8 + (cell.x & 7))
}

/// The word of the 8 × 8 cells from `first` on, which need not be the corner of a block.
///
/// It is put together from up to four blocks, whose words `word_of` returns.
#[inline]
pub(crate) fn word_from(first: IVec2, mut word_of: impl FnMut(IVec2) -> u64) -> u64 {
    let block = first >> 3_i32;
    let shift = first & 7;

    // Joins the right columns of a block to the left columns of the next one.
    let mut join_sideways = |left: IVec2| {
        if shift.x == 0 {
            return word_of(left);
        }
        let left_part = (0xff >> shift.x) * EACH_ROW;
        let from_left = (word_of(left) >> shift.x) & left_part;
        let from_right = (word_of(left + IVec2::X) << (8 - shift.x)) & !left_part;
        from_left | from_right
    };

    if shift.y == 0 {
        return join_sideways(block);
    }
    let from_below = join_sideways(block) >> (8 * shift.y);
    let from_above = join_sideways(block + IVec2::Y) << (64 - 8 * shift.y);
    from_below | from_above
}

/// The cells that are set in a block's word.
#[inline]
pub(crate) fn block_cells(block: IVec2, word: u64) -> impl Iterator<Item = IVec2> {
    set_bits(word).map(move |bit| block * 8 + IVec2::new(bit & 7, bit >> 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_one_bit_of_its_block() {
        assert_eq!(bit_of(ivec2(2, 1)), 1 << 10);
        assert_eq!(bit_of(ivec2(-1, -1)), 1 << 63);
        assert_eq!(block_cells(ivec2(-1, 2), 1 << 10).collect::<Vec<_>>(), [ivec2(-6, 17)]);
    }

    #[test]
    fn a_cell_outside_the_grid_is_ignored() {
        let mut grid = BitGrid::new(Bounds::of_size(uvec2(9, 9)));
        for cell in [ivec2(15, 0), ivec2(16, 0), ivec2(-1, 0), ivec2(0, 8)] {
            grid.set(cell, true);
        }
        assert_eq!(grid.into_cells().collect::<Vec<_>>(), [ivec2(15, 0), ivec2(0, 8)]);
    }

    #[test]
    fn a_word_can_start_in_the_middle_of_a_block() {
        let mut grid = BitGrid::new(Bounds::of_size(uvec2(16, 16)));
        // These are the corners of the 8 × 8 cells from (3, 5) on, and one cell just outside.
        for cell in [ivec2(3, 5), ivec2(10, 5), ivec2(3, 12), ivec2(10, 12), ivec2(2, 6)] {
            grid.set(cell, true);
        }
        assert_eq!(word_from(ivec2(3, 5), |block| grid.word(block)), 0x8100_0000_0000_0081);
    }
}
