//! Converts between blocks and rows or columns of bits.
//!
//! A byte is 8 cells of a row in both forms. So the conversion only regroups bytes:
//!
//! ```text
//! eight rows                   their blocks
//! row 0   a0 b0 c0 ...         block a   a0 a1 ... a7
//! row 1   a1 b1 c1 ...   ->    block b   b0 b1 ... b7
//!  ...                         block c   c0 c1 ... c7
//! row 7   a7 b7 c7 ...          ...
//! ```
//!
//! Columns are regrouped in the same way, and then each block is transposed.

use bevy::prelude::*;
use wide::{bytemuck::cast, u8x16};

use super::BitGrid;
use crate::grid::Bounds;

impl BitGrid {
    /// Moves the grid to cover `cells`, and fills it from `rows`.
    ///
    /// The cells may touch at most 8 columns of blocks. Bit 0 of the first row is the first cell of
    /// the first block.
    #[inline]
    pub fn reset_to_rows(&mut self, cells: Bounds, rows: &[u64]) {
        let blocks = cells.blocks();
        self.first_block = blocks.min;
        self.block_count = blocks.size();
        let width = self.block_count.x as usize;
        let height = self.block_count.y as usize;

        // A copy of a fixed length is faster. So 8 blocks are always written, and the next row of
        // blocks overwrites those that are too many.
        self.words.resize(width * height + 8, 0);
        for (y, &rows) in rows.as_chunks().0[..height].iter().enumerate() {
            self.words[y * width..][..8].copy_from_slice(&transpose_bytes(rows));
        }
        self.words.truncate(width * height);
    }

    /// Fills `rows` with the rows of up to 8 columns of blocks, from the column `first` on.
    #[inline]
    pub fn copy_rows(&self, first: usize, rows: &mut Vec<u64>) {
        rows.clear();
        for words in self.words.chunks_exact(self.block_count.x.max(1) as usize) {
            let blocks = std::array::from_fn(|x| words.get(first + x).copied().unwrap_or(0));
            rows.extend(transpose_bytes(blocks));
        }
    }

    /// Writes back rows in the form that [`Self::copy_rows`] makes.
    #[inline]
    pub fn paste_rows(&mut self, first: usize, rows: &[u64]) {
        let width = self.block_count.x.max(1) as usize;
        for (words, &rows) in self.words.chunks_exact_mut(width).zip(rows.as_chunks().0) {
            for (word, block) in words[first..].iter_mut().zip(transpose_bytes(rows)) {
                *word = block;
            }
        }
    }

    /// Adds the cells set in `row(start)`, which returns at least 32 cells rightwards from `start`.
    #[inline]
    pub fn union_rows(&mut self, row: impl Fn(IVec2) -> u64) {
        self.union_row_groups(|start| std::array::from_fn(|y| row(start + IVec2::Y * y as i32)));
    }

    /// Like [`Self::union_rows`], but `rows` returns eight rows at once, upwards from `start`.
    #[inline]
    pub fn union_row_groups(&mut self, rows: impl Fn(IVec2) -> [u64; 8]) {
        self.for_each_strip(|start, words| {
            let blocks = rows_to_blocks(rows(start).map(|row| row as u32));
            for (word, added) in words.iter_mut().zip(blocks) {
                *word |= added;
            }
        });
    }

    /// Adds the cells set in `columns(start)`, which returns eight columns rightwards from `start`.
    /// Each column has at least 32 cells, upwards.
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

    /// Drops every cell outside `cells`.
    pub fn clip(&mut self, cells: Bounds) {
        if cells.intersect(self.bounds()) != self.bounds() {
            self.intersect_words(|block| cells.block_bits(block));
        }
    }

    /// Visits up to four neighbouring blocks of a row at a time, with their first cell.
    #[inline]
    fn for_each_strip(&mut self, mut visit: impl FnMut(IVec2, &mut [u64])) {
        let width = self.block_count.x as usize;
        for x in (0..width).step_by(4) {
            for y in 0..self.block_count.y {
                let start = (self.first_block + IVec2::new(x as i32, y)) * 8;
                let first = y as usize * width + x;
                let count = (width - x).min(4);
                visit(start, &mut self.words[first..][..count]);
            }
        }
    }
}

/// Regroups eight lines of 64 cells as eight blocks, or the other way round.
#[inline(always)]
fn transpose_bytes(words: [u64; 8]) -> [u64; 8] {
    let blocks: [u64; 8] = cast(gather_columns::<4>(cast(words.map(u64::to_le))));
    blocks.map(u64::from_le)
}

/// Regroups eight rows of 32 cells as four blocks.
#[inline(always)]
pub(crate) fn rows_to_blocks(rows: [u32; 8]) -> [u64; 4] {
    let blocks: [u64; 4] = cast(gather_columns::<2>(cast(rows.map(u32::to_le))));
    blocks.map(u64::from_le)
}

/// Transposes a matrix of bytes with eight rows.
///
/// Each round interleaves the first half of the bytes with the second half. Three rounds bring the
/// eight bytes of a column together.
#[inline(always)]
fn gather_columns<const N: usize>(mut bytes: [u8x16; N]) -> [u8x16; N] {
    for _ in 0..3 {
        // Without `black_box`, the compiler merges the three rounds into one slower shuffle.
        let before = std::hint::black_box(bytes);
        for pair in 0..N / 2 {
            bytes[2 * pair] = before[pair].interleave_low(before[pair + N / 2]);
            bytes[2 * pair + 1] = before[pair].interleave_high(before[pair + N / 2]);
        }
    }
    bytes
}

/// Swaps x and y in the word of a block.
#[inline]
pub(crate) fn transpose_bits(mut block: u64) -> u64 {
    // Each round swaps the squares on both sides of a diagonal: of 1, then 2, then 4 cells a side.
    // The mask has the lower square of each pair, and the shift is the distance to the upper one.
    for (shift, mask) in [(7, 0x00aa_00aa_00aa_00aa), (14, 0xcccc_0000_cccc), (28, 0xf0f0_f0f0)] {
        let differences = (block ^ (block >> shift)) & mask;
        block ^= differences ^ (differences << shift);
    }
    block
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::bit_of;

    #[test]
    fn each_byte_of_a_row_goes_to_a_block_of_its_own() {
        let rows = [0xd0c0_b0a0, 0xd1c1_b1a1, 0, 0, 0, 0, 0, 0];
        assert_eq!(rows_to_blocks(rows), [0xa1a0, 0xb1b0, 0xc1c0, 0xd1d0]);
    }

    #[test]
    fn transposing_swaps_x_and_y() {
        for cell in Bounds::of_block(IVec2::ZERO).iter() {
            assert_eq!(transpose_bits(bit_of(cell)), bit_of(cell.yx()));
        }
    }
}
