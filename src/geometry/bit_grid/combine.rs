//! Laying one grid over another.

use bevy::prelude::*;

use super::BitGrid;
use crate::geometry::set_bits;

impl BitGrid {
    /// Adds the tiles of `other` that this grid has room for.
    pub fn union_with(&mut self, other: &Self) {
        let shared = self.blocks().intersect(other.blocks());
        let (Some(ours), Some(theirs)) = (self.index_of(shared.min), other.index_of(shared.min))
        else {
            return;
        };
        let size = shared.size().as_usizevec2();
        let ours = self.words[ours..].chunks_mut(self.block_count.x as usize);
        let theirs = other.words[theirs..].chunks(other.block_count.x as usize);
        for (ours, theirs) in ours.zip(theirs).take(size.y) {
            ours.iter_mut().zip(&theirs[..size.x]).for_each(|(word, added)| *word |= added);
        }
    }

    /// Visits its words that lie on a page, each with the index of its block there.
    #[inline(always)]
    pub fn for_each_word_on(&self, page: IVec2, mut visit: impl FnMut(usize, u64)) {
        let corner = self.first_block - page * 8;
        let (first, end) =
            (corner.max(IVec2::ZERO), (corner + self.block_count).min(IVec2::splat(8)));
        for y in first.y..end.y {
            let start = ((y - corner.y) * self.block_count.x + first.x - corner.x) as usize;
            let row = &self.words[start..][..(end.x - first.x).max(0) as usize];
            for (index, &word) in ((y * 8 + first.x) as usize..).zip(row) {
                visit(index & 63, word);
            }
        }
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
        let (width, stride) = (inner.block_count.x as usize, self.block_count.x as usize);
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
        let (mut overlaps, mut shift) = (0, 0);
        inner.for_each_row(first, stride, |start, row| {
            let common = self.words[start..][..row.len()].iter().zip(row).rev();
            overlaps |= common
                .fold(0, |mask, (ours, theirs)| mask << 1 | u64::from(ours & theirs != 0))
                << shift;
            shift += 8;
        });
        for bit in set_bits(overlaps) {
            let (x, y) = (bit as usize % 8, bit as usize / 8);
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
