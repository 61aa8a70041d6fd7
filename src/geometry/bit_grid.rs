use std::ops::Range;

use bevy::prelude::*;

use super::Bounds;

/// A set of tiles, one word for each 8×8 block.
///
/// Blocks are aligned to tile (0, 0) in every grid, so two grids combine a word at a time with no
/// shifting, wherever each of them lies.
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

    /// Empties the grid and moves it to cover `tiles`, keeping its buffer.
    #[inline]
    pub fn reset(&mut self, tiles: Bounds) {
        let blocks = tiles.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        self.words.clear();
        self.words.resize(self.block_count.element_product() as usize, 0);
    }

    /// Makes room for a rectangle of `size` tiles at any alignment, so that moving never allocates.
    pub fn reserve(&mut self, size: IVec2) {
        let words = ((size + 14) / 8).element_product() as usize;
        self.words.reserve_exact(words.saturating_sub(self.words.len()));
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

    /// Adds the tiles of one row, where bit 0 of `bits` is `start`.
    pub fn insert_row(&mut self, start: IVec2, bits: u64) {
        let mut bits = u128::from(bits) << (start.x & 7);
        let mut block = start >> 3;
        while bits != 0 {
            if let Some(index) = self.index_of(block) {
                self.words[index] |= (bits as u64 & 0xff) << (8 * (start.y & 7));
            }
            bits >>= 8;
            block.x += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        self.blocks().iter().zip(&self.words).flat_map(|(block, &word)| block_tiles(block, word))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(IVec2) -> bool) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            for tile in block_tiles(block, *word).filter(|&tile| !keep(tile)) {
                *word &= !bit_of(tile);
            }
        }
    }

    /// Whether any block that holds a part of `tiles` has a tile in it.
    pub fn any_near(&self, tiles: Bounds) -> bool {
        tiles.blocks().intersect(self.blocks()).iter().any(|block| self.word(block) != 0)
    }

    /// Adds the tiles of `other` that this grid has room for.
    #[inline]
    pub fn union_with(&mut self, other: &Self) {
        for (ours, theirs) in self.shared_rows(other) {
            for (word, added) in self.words[ours].iter_mut().zip(&other.words[theirs..]) {
                *word |= added;
            }
        }
    }

    /// Calls `visit` with the index and the common tiles of each block that has some in both grids.
    #[inline]
    pub fn for_each_common(&self, other: &Self, mut visit: impl FnMut(usize, u64)) {
        for (ours, theirs) in self.shared_rows(other) {
            let pairs = self.words[ours.clone()].iter().zip(&other.words[theirs..]);
            for (index, (word, mask)) in ours.zip(pairs) {
                if word & mask != 0 {
                    visit(index, word & mask);
                }
            }
        }
    }

    /// For each row of blocks that both grids have: its indices here, and its first one in `other`.
    #[inline]
    fn shared_rows(&self, other: &Self) -> impl Iterator<Item = (Range<usize>, usize)> + use<> {
        let shared = self.blocks().intersect(other.blocks());
        let (ours, theirs) = (shared.min - self.first_block, shared.min - other.first_block);
        let (size, strides) = (shared.size(), (self.block_count.x, other.block_count.x));
        (0..size.y).map(move |y| {
            let first = ((ours.y + y) * strides.0 + ours.x) as usize;
            (first..first + size.x as usize, ((theirs.y + y) * strides.1 + theirs.x) as usize)
        })
    }

    /// Adds the tiles of `other`, with x and y swapped.
    pub fn union_with_transposed(&mut self, other: &Self) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            *word |= transpose_bits(other.word(block.yx()));
        }
    }

    /// Keeps the tiles set in `row(start)`, which gives 64 tiles rightwards from `start`.
    #[inline]
    pub fn intersect_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.merge_rows(row, |word, mask| *word &= mask);
    }

    /// Adds the tiles set in `row(start)`.
    #[inline]
    pub fn union_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.merge_rows(row, |word, mask| *word |= mask);
    }

    /// Adds the tiles set in `column(start)`, which gives 64 tiles upwards from `start`.
    #[inline]
    pub fn union_columns(&mut self, column: impl Fn(IVec2) -> u64) {
        let IVec2 { x: width, y: height } = self.block_count;
        for x in 0..width {
            for y in (0..height).step_by(8) {
                let start = (self.first_block + IVec2::new(x, y)) * 8;
                let blocks = lines_to_blocks(|line| column(start + IVec2::X * line));
                for (y, block) in (y..height).zip(blocks) {
                    self.words[(y * width + x) as usize] |= transpose_bits(block);
                }
            }
        }
    }

    /// Drops every tile outside `tiles`.
    pub fn clip(&mut self, tiles: Bounds) {
        if tiles.intersect(self.bounds()) != self.bounds() {
            self.intersect_rows(|start| tiles.row_bits(start));
        }
    }

    #[inline]
    fn merge_rows(&mut self, row: impl Fn(IVec2) -> u64, merge: impl Fn(&mut u64, u64)) {
        let width = self.block_count.x.max(1) as usize;
        for (y, words) in (0..).zip(self.words.chunks_mut(width)) {
            for (strip, words) in (0..).zip(words.chunks_mut(8)) {
                let start = (self.first_block + IVec2::new(strip * 8, y)) * 8;
                let blocks = lines_to_blocks(|line| row(start + IVec2::Y * line));
                for (word, block) in words.iter_mut().zip(blocks) {
                    merge(word, block);
                }
            }
        }
    }
}

impl Bounds {
    /// Which of the 64 tiles rightwards from `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        if (self.min.y..=self.max.y).contains(&start.y) {
            span_bits(self.min.x - start.x, self.max.x - start.x)
        } else {
            0
        }
    }
}

/// A tile's bit in the word of its block.
#[inline]
pub(crate) fn bit_of(tile: IVec2) -> u64 {
    1 << ((tile.y & 7) * 8 + (tile.x & 7))
}

/// The tiles that are set in a block's word.
#[inline]
pub(crate) fn block_tiles(block: IVec2, word: u64) -> impl Iterator<Item = IVec2> {
    set_bits(word).map(move |bit| block * 8 + IVec2::new(bit & 7, bit >> 3))
}

#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = i32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as i32);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Bits `first..=last`. Either end may lie outside the word.
#[inline]
pub(crate) fn span_bits(first: i32, last: i32) -> u64 {
    bits_from(first) & !bits_from(last + 1)
}

#[inline]
pub(super) fn bits_from(first: i32) -> u64 {
    u64::MAX.unbounded_shl(first.max(0) as u32)
}

/// Regroups eight lines of 64 tiles as eight blocks, which transposes a matrix of bytes.
#[inline]
fn lines_to_blocks(line: impl Fn(i32) -> u64) -> [u64; 8] {
    let mut words = [0; 8];
    for (index, word) in (0..).zip(&mut words) {
        *word = line(index);
    }
    for (step, mask) in [(4, 0xffff_ffff), (2, 0xffff_0000_ffff), (1, 0x00ff_00ff_00ff_00ff)] {
        for low in 0..8 {
            if low & step == 0 {
                let swapped = (words[low] >> (8 * step) ^ words[low + step]) & mask;
                words[low] ^= swapped << (8 * step);
                words[low + step] ^= swapped;
            }
        }
    }
    words
}

#[inline]
fn transpose_bits(mut block: u64) -> u64 {
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0xcccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let swapped = (block ^ block >> shift) & mask;
        block ^= swapped ^ swapped << shift;
    }
    block
}
