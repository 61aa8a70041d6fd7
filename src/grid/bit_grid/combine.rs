//! Laying one grid over another.

use super::BitGrid;
use crate::grid::set_bits;

impl BitGrid {
    /// Adds the tiles of `other` that this grid has room for.
    pub fn union_with(&mut self, other: &Self) {
        let shared = self.blocks().intersect(other.blocks());
        let (Some(ours), Some(theirs)) = (self.index_of(shared.min), other.index_of(shared.min))
        else {
            return;
        };
        let [width, height] = shared.size().to_array().map(|side| side as usize);
        let ours = self.words[ours..].chunks_mut(self.block_count.x as usize);
        let theirs = other.words[theirs..].chunks(other.block_count.x as usize);
        for (ours, theirs) in ours.zip(theirs).take(height) {
            ours.iter_mut().zip(&theirs[..width]).for_each(|(word, added)| *word |= added);
        }
    }

    /// Drops the tiles that `outer` lacks.
    #[inline]
    pub fn intersect_with(&mut self, outer: &Self) {
        let first = outer.index_of(self.first_block);
        let Some(first) = first.filter(|_| outer.blocks().encloses(self.blocks())) else {
            for (block, word) in self.blocks().iter().zip(&mut self.words) {
                *word &= outer.word(block);
            }
            return;
        };
        let rows = self.words.chunks_exact_mut(self.block_count.x.max(1) as usize);
        let masks = outer.words[first..].chunks(outer.block_count.x as usize);
        for (row, masks) in rows.zip(masks) {
            for (word, mask) in row.iter_mut().zip(masks) {
                *word &= mask;
            }
        }
    }

    /// Visits each word, with the x and y of its block from the first one.
    #[inline(always)]
    pub fn for_each_word(&self, mut visit: impl FnMut(usize, usize, u64)) {
        self.for_each_row(
            0,
            1,
            #[inline(always)]
            |y, row| {
                row.iter().enumerate().for_each(|(x, &word)| visit(x, y, word));
            },
        );
    }

    /// [`Self::union_with`] for a grid that lies wholly inside this one.
    #[inline]
    pub fn stamp(&mut self, inner: &Self) {
        let Some(first) = self.index_of(inner.first_block) else { return };
        debug_assert!(inner.words.is_empty() || self.blocks().contains(inner.blocks().max));
        inner.for_each_row(first, self.block_count.x as usize, |start, row| {
            let ours = &mut self.words[start..][..row.len()];
            ours.iter_mut().zip(row).for_each(|(word, added)| *word |= added);
        });
    }

    /// Visits each block in which a grid that lies wholly inside this one has tiles in common with
    /// it, with the block's index here and those tiles.
    #[inline]
    pub fn for_each_overlap(&self, inner: &Self, mut visit: impl FnMut(usize, u64)) {
        let Some(first) = self.index_of(inner.first_block) else { return };
        debug_assert!(inner.words.is_empty() || self.blocks().contains(inner.blocks().max));
        let width = inner.block_count.x as usize;
        let stride = self.block_count.x as usize;
        if inner.block_count.max_element() > 8 {
            return inner.for_each_row(first, stride, |start, row| {
                let common =
                    self.words[start..].iter().zip(row).map(|(ours, theirs)| ours & theirs);
                (start..)
                    .zip(common)
                    .filter(|block| block.1 != 0)
                    .for_each(|(at, tiles)| visit(at, tiles));
            });
        }
        // Few blocks overlap, and which ones cannot be predicted, so a mask of them comes first.
        // It has a byte for each row of blocks.
        let mut overlaps = 0;
        let mut shift = 0;
        inner.for_each_row(first, stride, |start, row| {
            let common = self.words[start..][..row.len()].iter().zip(row).rev();
            overlaps |= common
                .fold(0, |mask, (ours, theirs)| mask << 1 | u64::from(ours & theirs != 0))
                << shift;
            shift += 8;
        });
        for bit in set_bits(overlaps) {
            let x = bit as usize % 8;
            let y = bit as usize / 8;
            let at = first + y * stride + x;
            visit(at, self.words[at] & inner.words[y * width + x]);
        }
    }

    /// Visits each row of blocks, with an index that starts at `first` and grows by `stride`.
    #[inline(always)]
    fn for_each_row(&self, first: usize, stride: usize, mut visit: impl FnMut(usize, &[u64])) {
        // Rows are so short that they are twice as fast with their length known to the compiler.
        macro_rules! rows {
            ($rows:expr) => {
                for (y, row) in $rows.into_iter().enumerate() {
                    visit(first + y * stride, row);
                }
            };
        }
        match self.block_count.x as usize {
            0 => {}
            3 => rows!(self.words.as_chunks::<3>().0),
            4 => rows!(self.words.as_chunks::<4>().0),
            width => rows!(self.words.chunks_exact(width)),
        }
    }
}
