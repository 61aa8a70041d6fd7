mod lines;

pub(crate) use lines::{rows_to_blocks, transpose_bits};

use bevy::prelude::*;

use super::{Bounds, set_bits, words::EACH_ROW};

/// A set of tiles, one word for each 8×8 block.
///
/// Blocks are aligned to tile (0, 0) in every grid, so two grids combine a word at a time with no
/// shifting, wherever each of them lies. A saved `MapWalls` holds these fields, so they must stay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
pub(crate) struct BitGrid {
    first_block: IVec2,
    block_count: IVec2,
    words: Vec<u64>,
}

impl BitGrid {
    pub fn new(tiles: Bounds) -> Self {
        let blocks = tiles.blocks();
        Self {
            first_block: blocks.min,
            block_count: blocks.size(),
            words: vec![0; blocks.size().element_product() as usize],
        }
    }

    /// Makes each block's word with a function.
    pub fn from_words(tiles: Bounds, word_of: impl FnMut(IVec2) -> u64) -> Self {
        let blocks = tiles.blocks();
        Self {
            first_block: blocks.min,
            block_count: blocks.size(),
            words: blocks.iter().map(word_of).collect(),
        }
    }

    /// Empties the grid and moves it to cover `tiles`, keeping its buffer.
    #[inline]
    pub fn reset(&mut self, tiles: Bounds) {
        let blocks = tiles.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        self.words.clear();
        self.words.resize(self.block_count.element_product() as usize, 0);
    }

    #[inline]
    pub fn blocks(&self) -> Bounds {
        Bounds::new(self.first_block, self.first_block + self.block_count - 1)
    }

    /// The tiles that the grid has room for.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds::new(self.first_block * 8, (self.first_block + self.block_count) * 8 - 1)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Empties the grid, and leaves its words in a list of the same length.
    pub fn take_words(&mut self, words: &mut Vec<u64>) {
        debug_assert_eq!(self.words.len(), words.len());
        std::mem::swap(&mut self.words, words);
        self.words.fill(0);
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    #[inline]
    pub fn index_of(&self, block: IVec2) -> Option<usize> {
        let local = block.wrapping_sub(self.first_block).as_uvec2();
        let count = self.block_count.as_uvec2();
        (local.x < count.x && local.y < count.y).then(|| (local.y * count.x + local.x) as usize)
    }

    pub fn block_at(&self, index: usize) -> IVec2 {
        let width = self.block_count.x.max(1);
        self.first_block + IVec2::new(index as i32 % width, index as i32 / width)
    }

    /// The word of a block, or 0 outside the grid.
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.index_of(block).and_then(|index| self.words.get(index)).map_or(0, |&word| word)
    }

    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.word(tile >> 3) & bit_of(tile) != 0
    }

    /// Does nothing outside the grid.
    #[inline]
    pub fn set(&mut self, tile: IVec2, value: bool) {
        if let Some(word) = self.index_of(tile >> 3).and_then(|index| self.words.get_mut(index)) {
            *word = *word & !bit_of(tile) | if value { bit_of(tile) } else { 0 };
        }
    }

    /// Does nothing outside the grid.
    #[inline]
    pub fn set_word(&mut self, block: IVec2, word: u64) {
        if let Some(index) = self.index_of(block) {
            self.words[index] = word;
        }
    }

    /// Adds some tiles of a block. Does nothing outside the grid.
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
        self.blocks().iter().zip(&self.words).flat_map(|(block, &word)| block_tiles(block, word))
    }

    pub fn into_tiles(self) -> impl Iterator<Item = IVec2> {
        let blocks = self.blocks();
        let mut next = self.first_block;
        self.words.into_iter().flat_map(move |word| {
            let block = next;
            next = if block.x < blocks.max.x {
                block + IVec2::X
            } else {
                ivec2(blocks.min.x, block.y + 1)
            };
            block_tiles(block, word)
        })
    }

    /// The blocks that have tiles, with their words.
    #[inline]
    pub fn occupied(&self) -> impl Iterator<Item = (IVec2, u64)> + '_ {
        self.blocks().iter().zip(self.words.iter().copied()).filter(|&(_, word)| word != 0)
    }

    /// A rectangle around those blocks.
    pub fn occupied_bounds(&self) -> Bounds {
        Bounds::enclosing(self.occupied().map(|(block, _)| block)).cells_of_blocks()
    }

    /// Keeps the tiles set in `word_of(block)`.
    #[inline]
    pub fn intersect_words(&mut self, mut word_of: impl FnMut(IVec2) -> u64) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            if *word != 0 {
                *word &= word_of(block);
            }
        }
    }

    /// Whether any block that holds a part of `tiles` has a tile in it.
    pub fn any_near(&self, tiles: Bounds) -> bool {
        tiles.blocks().intersect(self.blocks()).iter().any(|block| self.word(block) != 0)
    }
}

/// A tile's bit in the word of its block.
#[inline]
pub(crate) fn bit_of(tile: IVec2) -> u64 {
    1 << ((tile.y & 7) * 8 + (tile.x & 7))
}

/// The word of the 8 × 8 tiles from `first` on, which need not be the corner of a block.
#[inline]
pub(crate) fn word_from(first: IVec2, mut word_of: impl FnMut(IVec2) -> u64) -> u64 {
    let block = first >> 3_i32;
    let shift = first & 7;
    let mut pair = |left: IVec2| match shift.x {
        0 => word_of(left),
        skipped => {
            let kept = (0xff >> skipped) * EACH_ROW;
            word_of(left) >> skipped & kept | word_of(left + IVec2::X) << (8 - skipped) & !kept
        }
    };
    match 8 * shift.y {
        0 => pair(block),
        skipped => pair(block) >> skipped | pair(block + IVec2::Y) << (64 - skipped),
    }
}

/// The tiles that are set in a block's word.
#[inline]
pub(crate) fn block_tiles(block: IVec2, word: u64) -> impl Iterator<Item = IVec2> {
    set_bits(word).map(move |bit| block * 8 + IVec2::new(bit & 7, bit >> 3))
}
