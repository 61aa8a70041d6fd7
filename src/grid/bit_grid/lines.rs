//! Turning rows and columns of bits into blocks.

use bevy::prelude::*;

use super::BitGrid;
use crate::grid::Bounds;

impl BitGrid {
    /// Keeps the tiles set in `row(start)`, which gives at least 32 tiles rightwards from `start`.
    #[inline]
    pub fn intersect_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.for_each_strip(|start, words| {
            if words.iter().fold(0, |any, word| any | word) != 0 {
                let blocks = lines_to_blocks(|line| row(start + IVec2::Y * line));
                words.iter_mut().zip(blocks).for_each(|(word, mask)| *word &= mask);
            }
        });
    }

    /// Adds the tiles set in `row(start)`.
    #[inline]
    pub fn union_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.union_row_groups(|start| std::array::from_fn(|y| row(start + IVec2::Y * y as i32)));
    }

    /// The same, where `rows` gives eight rows upwards from `start`.
    #[inline]
    pub fn union_row_groups(&mut self, rows: impl Fn(IVec2) -> [u64; 8]) {
        self.for_each_strip(|start, words| {
            let rows = rows(start);
            let blocks = lines_to_blocks(|line| rows[line as usize]);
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
                let blocks = lines_to_blocks(|line| columns[line as usize]);
                for (y, block) in (y..height).zip(blocks.map(transpose_bits)) {
                    self.words[(y * width + x) as usize] |= block;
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

/// Regroups eight lines of 32 tiles as four blocks, which transposes a matrix of bytes.
#[inline(always)]
fn lines_to_blocks(line: impl Fn(i32) -> u64) -> [u64; 4] {
    let swap = |low: u64, high: u64, shift: u32, mask: u64| {
        let swapped = (low >> shift ^ high) & mask;
        (low ^ swapped << shift, high ^ swapped)
    };
    let mut pairs = [0; 4];
    for (index, pair) in (0..).zip(&mut pairs) {
        *pair = line(index) & 0xffff_ffff | line(index + 4) << 32;
    }
    let [a, b, c, d] = pairs;
    let (a, c) = swap(a, c, 16, 0xffff_0000_ffff);
    let (b, d) = swap(b, d, 16, 0xffff_0000_ffff);
    let (a, b) = swap(a, b, 8, 0x00ff_00ff_00ff_00ff);
    let (c, d) = swap(c, d, 8, 0x00ff_00ff_00ff_00ff);
    [a, b, c, d]
}

#[inline]
fn transpose_bits(mut block: u64) -> u64 {
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0xcccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let swapped = (block ^ block >> shift) & mask;
        block ^= swapped ^ swapped << shift;
    }
    block
}
