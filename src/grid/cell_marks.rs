use bevy::prelude::*;

use super::{Bounds, bit_of};

/// The blocks along each side of the grid.
const SIDE: i32 = 128;
const BLOCK_COUNT: usize = (SIDE * SIDE) as usize;

/// A bit for each cell of a grid that wraps round, to rule out quickly that a cell was marked.
///
/// Unlike [`Dirty`](super::Dirty) it cannot list its marks. In return a test is one load, with no
/// branch, which detection makes for every unit. Each `plane` has cells of its own, and cells that share
/// a bit only cost each other some needless work.
pub(crate) struct CellMarks {
    words: Box<[u64; BLOCK_COUNT]>,
    /// The words that were written. With more than there are, every cell counts as marked.
    written: Vec<u16>,
    is_full: bool,
}

/// Where the bit of one cell is.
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
    // Every plane starts at cell (0, 0), so each is shifted to a place of its own.
    let at = block.wrapping_add(ivec2(37, 59).wrapping_mul(IVec2::splat(plane as i32)));
    ((at.y & (SIDE - 1)) * SIDE + (at.x & (SIDE - 1))) as usize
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
        if self.has_room_for(cells.blocks().area()) {
            cells.blocks().iter().for_each(|at| self.add(plane, at, cells.block_bits(at)));
        }
    }

    /// Marks some cells of each of some blocks.
    pub fn mark_blocks(
        &mut self,
        plane: usize,
        blocks: impl ExactSizeIterator<Item = (IVec2, u64)>,
    ) {
        if self.has_room_for(blocks.len() as u64) {
            for (block, word) in blocks {
                self.add(plane, block, word);
            }
        }
    }

    #[inline]
    fn has_room_for(&mut self, block_count: u64) -> bool {
        self.is_full |= self.written.len() as u64 + block_count > BLOCK_COUNT as u64;
        !self.is_full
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
        self.is_full | (self.words[key as usize / 64 % BLOCK_COUNT] >> (key % 64) & 1 != 0)
    }

    /// False only if none of the cells was marked.
    #[inline]
    pub fn touches(&self, plane: usize, cells: Bounds) -> bool {
        let has_mark = |block| self.words[word_index(plane, block)] & cells.block_bits(block) != 0;
        if self.is_full || self.written.is_empty() {
            return self.is_full;
        }
        cells.blocks().area() > BLOCK_COUNT as u64 / 16 || cells.blocks().iter().any(has_mark)
    }

    pub fn words(&self) -> &[u64] {
        &self.words[..]
    }

    /// Lists the index of each key that it [has](Self::has).
    pub fn find_marked(&self, keys: &[MarkKey], indices: &mut Vec<u32>) {
        let count = if self.written.is_empty() && !self.is_full { 0 } else { keys.len() };
        // Which ones count cannot be predicted, so each is written and only some are kept.
        indices.resize(count, 0);
        let mut kept = 0;
        for (index, &key) in (0..).zip(&keys[..count]) {
            indices[kept] = index;
            kept += usize::from(self.has(key));
        }
        indices.truncate(kept);
    }

    pub fn clear(&mut self) {
        self.written.drain(..).for_each(|index| self.words[usize::from(index)] = 0);
        self.is_full = false;
    }
}
