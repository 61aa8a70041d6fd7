//! Rows of bits, in the layout that the scans read and write.
//!
//! The cells are cut into upright *strips* that are one word wide. The words of a strip follow each
//! other in memory, so the rows around a cell lie close together however wide the map is:
//!
//! ```text
//!          x = 0..63   64..127   128..191
//! y = 2        2          5          8         These are the indices of the words.
//! y = 1        1          4          7         The 64 cells from (10, 1) on are the
//! y = 0        0          3          6         high bits of word 1 and the low bits of word 4.
//! ```

use bevy::prelude::*;

use crate::grid::Bounds;

/// What a scan reads walls from.
pub(super) trait Rows {
    /// Whether a cell is set.
    fn get(&self, cell: IVec2) -> bool;

    /// The 64 cells rightwards from `start`.
    fn word(&self, start: IVec2) -> u64;
}

/// A set of cells within a rectangle, which is read and written 64 cells of a row at a time.
///
/// A cell that is read or written must lie in the rectangle or its margin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Strips {
    /// The cell of bit 0 of the first word.
    corner: IVec2,
    /// The number of words in a strip.
    height: usize,
    pub words: Vec<u64>,
}

impl Strips {
    /// Empties the rows and moves them to cover `cells`, keeping their buffer.
    pub fn reset(&mut self, cells: Bounds, margin: i32) {
        let word_count = self.move_to(cells, margin);
        self.words.clear();
        self.words.resize(word_count, 0);
    }

    /// Like [`Self::reset`], for rows that have cells only in `used`. It clears only those, so a large
    /// buffer costs no more than a small one.
    pub fn reuse(&mut self, used: Bounds, cells: Bounds, margin: i32) {
        if !used.is_empty() {
            let (in_first_strip, _) = self.locate(used.min);
            let (in_last_strip, _) = self.locate(used.min.with_x(used.max.x));
            for start in (in_first_strip..=in_last_strip).step_by(self.height) {
                self.words[start..][..used.size().y as usize].fill(0);
            }
        }

        let word_count = self.move_to(cells, margin);
        self.words.resize(self.words.len().max(word_count), 0);
    }

    /// Sets the corner and the height. Returns how many words are then needed.
    fn move_to(&mut self, cells: Bounds, margin: i32) -> usize {
        let size = cells.size() + 2 * margin;
        self.corner = cells.min - margin;
        self.height = size.y as usize;

        // One strip rounds the width up. Another is spare, since a word is always read from two.
        let strip_count = size.x as usize / 64 + 2;
        strip_count * self.height
    }

    /// The index of a cell's word, and its bit there.
    #[inline]
    fn locate(&self, cell: IVec2) -> (usize, u32) {
        let local = (cell - self.corner).as_uvec2();
        (local.x as usize / 64 * self.height + local.y as usize, local.x % 64)
    }

    pub fn set(&mut self, cell: IVec2, value: bool) {
        let (index, bit) = self.locate(cell);
        let others = self.words[index] & !(1 << bit);
        self.words[index] = others | (u64::from(value) << bit);
    }

    /// [`Rows::word`] for `count` rows upwards from `start`.
    #[inline]
    pub fn words(&self, start: IVec2, count: usize) -> impl Iterator<Item = u64> + '_ {
        let (index, shift) = self.locate(start);
        let left = &self.words[index..];
        let right = &self.words[index + self.height..];
        left[..count]
            .iter()
            .zip(&right[..count])
            .map(move |(&left, &right)| join(left, right, shift))
    }

    /// Adds to the 64 cells rightwards from `start`.
    #[inline]
    pub fn insert(&mut self, start: IVec2, bits: u64) {
        let (index, shift) = self.locate(start);
        self.words[index] |= bits << shift;
        // The shift is in two steps, because one of 64 would overflow.
        self.words[index + self.height] |= bits >> 1 >> (63 - shift);
    }

    /// The indices of the two words that hold the 64 cells rightwards from `start`, and the shift
    /// with which to [`join`] them. The indices for the next row up are one higher.
    #[inline]
    pub fn window(&self, start: IVec2) -> ([usize; 2], u32) {
        let (index, shift) = self.locate(start);
        ([index, index + self.height], shift)
    }

    /// Like [`Self::insert`], but leaves out the cells that lie outside `area`.
    #[inline]
    pub fn insert_within(&mut self, area: Bounds, start: IVec2, bits: u64) {
        let bits = bits & area.row_bits(start);
        let skipped = (area.min.x - start.x).max(0);
        if bits != 0 {
            self.insert(start + IVec2::X * skipped, bits >> skipped);
        }
    }

    /// Adds what `source` has in `cells`.
    pub fn copy_from(&mut self, source: &impl Rows, cells: Bounds) {
        for y in cells.min.y..cells.min.y + cells.size().y {
            for x in (cells.min.x..=cells.max.x).step_by(64) {
                let start = ivec2(x, y);
                self.insert(start, source.word(start) & cells.row_bits(start));
            }
        }
    }
}

impl Rows for Strips {
    #[inline]
    fn get(&self, cell: IVec2) -> bool {
        let (index, bit) = self.locate(cell);
        self.words[index] >> bit & 1 != 0
    }

    #[inline]
    fn word(&self, start: IVec2) -> u64 {
        let (index, shift) = self.locate(start);
        join(self.words[index], self.words[index + self.height], shift)
    }
}

/// The 64 bits that start at bit `shift` of `left` and go on in `right`.
#[inline]
pub(super) fn join(left: u64, right: u64, shift: u32) -> u64 {
    // The second shift is in two steps, because one of 64 would overflow.
    (left >> shift) | (right << 1 << (63 - shift))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_can_lie_across_two_strips() {
        let mut strips = Strips::default();
        strips.reset(Bounds::of_size(uvec2(100, 3)), 0);
        strips.insert(ivec2(10, 1), 1 << 63 | 1);

        assert_eq!(strips.words, [0, 1 << 10, 0, 0, 1 << 9, 0, 0, 0, 0]);
        assert_eq!(strips.word(ivec2(10, 1)), 1 << 63 | 1);
        assert!(strips.get(ivec2(73, 1)));
    }

    #[test]
    fn reuse_clears_what_was_used() {
        let area = Bounds::of_size(uvec2(200, 4));
        let mut strips = Strips::default();
        strips.reset(area, 0);
        strips.insert(ivec2(60, 2), 0xff);

        strips.reuse(Bounds::new(ivec2(60, 2), ivec2(67, 2)), area, 0);
        assert!(strips.words.iter().all(|&word| word == 0));
    }
}
