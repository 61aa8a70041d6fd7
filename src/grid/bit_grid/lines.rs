//! Turning rows and columns of bits into blocks.

use bevy::prelude::*;
use wide::{bytemuck::cast, u8x16};

use super::BitGrid;
use crate::grid::Bounds;

impl BitGrid {
    /// Becomes the blocks of `tiles`, which are at most 8 wide. `rows` start at the first block's corner.
    #[inline]
    pub fn reset_to_rows(&mut self, tiles: Bounds, rows: &[u64]) {
        let blocks = tiles.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        let [width, height] = self.block_count.to_array().map(|side| side as usize);
        // Each row of blocks is written whole, and the next one covers what is too much.
        self.words.resize(width * height + 8, 0);
        for (y, &rows) in rows.as_chunks().0[..height].iter().enumerate() {
            self.words[y * width..][..8].copy_from_slice(&transpose_bytes(rows));
        }
        self.words.truncate(width * height);
    }

    /// Makes `rows` those of up to 8 columns of blocks, from the column `first` on.
    #[inline]
    pub fn copy_rows(&self, first: usize, rows: &mut Vec<u64>) {
        rows.clear();
        for words in self.words.chunks_exact(self.block_count.x.max(1) as usize) {
            let blocks = std::array::from_fn(|x| words.get(first + x).copied().unwrap_or(0));
            rows.extend(transpose_bytes(blocks));
        }
    }

    /// Puts back what [`Self::copy_rows`] gave.
    #[inline]
    pub fn paste_rows(&mut self, first: usize, rows: &[u64]) {
        let width = self.block_count.x.max(1) as usize;
        for (words, &rows) in self.words.chunks_exact_mut(width).zip(rows.as_chunks().0) {
            for (word, block) in words[first..].iter_mut().zip(transpose_bytes(rows)) {
                *word = block;
            }
        }
    }

    /// Adds the tiles set in `row(start)`, which gives at least 32 tiles rightwards from `start`.
    #[inline]
    pub fn union_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.union_row_groups(|start| std::array::from_fn(|y| row(start + IVec2::Y * y as i32)));
    }

    /// The same, where `rows` gives eight rows upwards from `start`.
    #[inline]
    pub fn union_row_groups(&mut self, rows: impl Fn(IVec2) -> [u64; 8]) {
        self.for_each_strip(|start, words| {
            let blocks = rows_to_blocks(rows(start).map(|row| row as u32));
            words.iter_mut().zip(blocks).for_each(|(word, added)| *word |= added);
        });
    }

    /// Adds the tiles set in `columns(start)`, which gives eight columns rightwards from `start`, of
    /// at least 32 tiles upwards.
    #[inline]
    pub fn union_column_groups(&mut self, columns: impl Fn(IVec2) -> [u64; 8]) {
        let IVec2 { x: width, y: height } = self.block_count;
        for y in (0..height).step_by(4) {
            for x in 0..width {
                let columns = columns((self.first_block + IVec2::new(x, y)) * 8);
                let blocks = rows_to_blocks(columns.map(|column| column as u32));
                for (y, block) in (y..height).zip(blocks.map(transpose_bits)) {
                    self.words[(y * width + x) as usize] |= block;
                }
            }
        }
    }

    /// Drops every tile outside `tiles`.
    pub fn clip(&mut self, tiles: Bounds) {
        if tiles.intersect(self.bounds()) != self.bounds() {
            self.intersect_words(|block| tiles.block_bits(block));
        }
    }

    /// Visits up to four blocks in a row at a time, with their first tile.
    #[inline]
    fn for_each_strip(&mut self, mut visit: impl FnMut(IVec2, &mut [u64])) {
        let width = self.block_count.x as usize;
        for x in (0..width).step_by(4) {
            for y in 0..self.block_count.y {
                let start = (self.first_block + IVec2::new(x as i32, y)) * 8;
                visit(start, &mut self.words[y as usize * width + x..][..(width - x).min(4)]);
            }
        }
    }
}

/// Regroups eight lines of 64 tiles as eight blocks, or the other way round.
#[inline(always)]
fn transpose_bytes(words: [u64; 8]) -> [u64; 8] {
    let blocks: [u64; 8] = cast(gather_columns::<4>(cast(words.map(u64::to_le))));
    blocks.map(u64::from_le)
}

/// Regroups eight rows of 32 tiles as four blocks.
#[inline(always)]
pub(crate) fn rows_to_blocks(rows: [u32; 8]) -> [u64; 4] {
    let blocks: [u64; 4] = cast(gather_columns::<2>(cast(rows.map(u32::to_le))));
    blocks.map(u64::from_le)
}

/// Transposes a matrix of bytes with eight rows. Each round interleaves its two halves, as a riffle
/// does a pack of cards, and three rounds bring the eight bytes of a column together.
#[inline(always)]
fn gather_columns<const N: usize>(mut bytes: [u8x16; N]) -> [u8x16; N] {
    for _ in 0..3 {
        // If it could see through the rounds, the compiler would make one slow shuffle of them.
        let before = std::hint::black_box(bytes);
        for pair in 0..N / 2 {
            bytes[2 * pair] = before[pair].interleave_low(before[pair + N / 2]);
            bytes[2 * pair + 1] = before[pair].interleave_high(before[pair + N / 2]);
        }
    }
    bytes
}

#[inline]
pub(crate) fn transpose_bits(mut block: u64) -> u64 {
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0xcccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let swapped = (block ^ block >> shift) & mask;
        block ^= swapped ^ swapped << shift;
    }
    block
}
