//! A table of a fixed size that tells quickly that a cell was not marked.
//!
//! The table has a bit for each of 1024 × 1024 cells, and repeats along both axes. So a mark on the
//! cell (5, 0) also shows on (1029, 0).

use bevy::prelude::*;

use crate::grid::{Bounds, bit_of};

/// The number of blocks along each side of the table.
const SIDE: i32 = 128;
const BLOCK_COUNT: usize = (SIDE * SIDE) as usize;

/// How many blocks each plane is shifted from the one before. Most maps start at cell (0, 0), so
/// with no shift they would all share the same bits.
const PLANE_SHIFT: IVec2 = ivec2(37, 59);

/// An area of more blocks than this is not searched, and counts as marked if anything is.
const MOST_BLOCKS_SEARCHED: u64 = BLOCK_COUNT as u64 / 16;

/// Marks on the cells of any number of *planes*. A plane is a separate set of cells, such as a
/// space.
///
/// Unlike [`Dirty`](super::Dirty), it cannot list its marks. In return, a test is one load with no
/// branch, which matters because detection tests every target.
pub(crate) struct CellMarks {
    words: Box<[u64; BLOCK_COUNT]>,
    /// The indices of the words that were written, so that only those need to be cleared.
    written: Vec<u16>,
    /// There were too many marks to list in `written`, so every cell counts as marked.
    is_full: bool,
}

/// The position of a cell's bit in the table: 64 times the index of its word, plus its bit there.
#[derive(Clone, Copy, Default)]
pub(crate) struct MarkKey(u32);

impl MarkKey {
    #[inline]
    pub fn new(plane: usize, cell: IVec2) -> Self {
        Self((word_index(plane, cell >> 3) as u32) << 6 | bit_of(cell).trailing_zeros())
    }
}

#[inline]
fn word_index(plane: usize, block: IVec2) -> usize {
    let shifted = block.wrapping_add(PLANE_SHIFT.wrapping_mul(IVec2::splat(plane as i32)));
    let wrapped = shifted & (SIDE - 1);
    (wrapped.y * SIDE + wrapped.x) as usize
}

impl Default for CellMarks {
    fn default() -> Self {
        let words = vec![0; BLOCK_COUNT].try_into().expect("it has that length");
        Self { words, written: Vec::new(), is_full: false }
    }
}

impl CellMarks {
    #[inline]
    pub fn mark(&mut self, plane: usize, cells: Bounds) {
        let blocks = cells.blocks();
        self.check_room_for(blocks.area());
        if !self.is_full {
            blocks.iter().for_each(|block| self.add(plane, block, cells.block_bits(block)));
        }
    }

    /// Marks cells that are given as blocks with their words.
    pub fn mark_blocks(
        &mut self,
        plane: usize,
        blocks: impl ExactSizeIterator<Item = (IVec2, u64)>,
    ) {
        self.check_room_for(blocks.len() as u64);
        if !self.is_full {
            for (block, word) in blocks {
                self.add(plane, block, word);
            }
        }
    }

    /// Sets `is_full` if `written` has no room for this many more blocks.
    #[inline]
    fn check_room_for(&mut self, block_count: u64) {
        self.is_full |= self.written.len() as u64 + block_count > BLOCK_COUNT as u64;
    }

    #[inline]
    fn add(&mut self, plane: usize, block: IVec2, word: u64) {
        let index = word_index(plane, block);
        self.words[index] |= word;
        self.written.push(index as u16);
    }

    /// False only if the cell was not marked.
    #[inline]
    pub fn has(&self, MarkKey(key): MarkKey) -> bool {
        let word = self.words[key as usize / 64 % BLOCK_COUNT];
        self.is_full | (word >> (key % 64) & 1 != 0)
    }

    /// False only if none of the cells was marked.
    #[inline]
    pub fn touches(&self, plane: usize, cells: Bounds) -> bool {
        if self.is_full {
            return true;
        }
        if self.written.is_empty() {
            return false;
        }
        let has_mark = |block| self.words[word_index(plane, block)] & cells.block_bits(block) != 0;
        cells.blocks().area() > MOST_BLOCKS_SEARCHED || cells.blocks().iter().any(has_mark)
    }

    /// The whole table, so that a caller can load it into the cache before many tests.
    pub fn words(&self) -> &[u64] {
        &self.words[..]
    }

    /// Fills `indices` with the index of each key for which [`Self::has`] is true.
    pub fn find_marked(&self, keys: &[MarkKey], indices: &mut Vec<u32>) {
        if self.written.is_empty() && !self.is_full {
            indices.clear();
            return;
        }

        // A branch here could not be predicted, so each index is written and only some are kept.
        indices.resize(keys.len(), 0);
        let mut kept = 0;
        for (index, &key) in (0..).zip(keys) {
            indices[kept] = index;
            kept += usize::from(self.has(key));
        }
        indices.truncate(kept);
    }

    pub fn clear(&mut self) {
        for index in self.written.drain(..) {
            self.words[usize::from(index)] = 0;
        }
        self.is_full = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_shows_on_its_cell_and_where_the_table_repeats() {
        let mut marks = CellMarks::default();
        marks.mark(0, Bounds::around(ivec2(5, 0), 0));
        let keys = [(0, 5), (0, 6), (0, 1029), (1, 5)];
        let keys = keys.map(|(plane, x)| MarkKey::new(plane, ivec2(x, 0)));

        let mut marked = Vec::new();
        marks.find_marked(&keys, &mut marked);
        assert_eq!(marked, [0, 2]);

        marks.clear();
        marks.find_marked(&keys, &mut marked);
        assert!(marked.is_empty());
    }

    #[test]
    fn too_many_marks_count_as_everywhere() {
        let mut marks = CellMarks::default();
        marks.mark(0, Bounds::around(IVec2::ZERO, 600));
        assert!(marks.has(MarkKey::new(3, ivec2(9000, 9000))));
    }
}
