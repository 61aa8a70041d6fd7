//! Laying one grid over another.

use bevy::prelude::*;

use super::BitGrid;

impl BitGrid {
    /// Adds some tiles of each of some blocks, as far as this grid has room for them.
    #[inline(always)]
    pub fn add_words(&mut self, blocks: impl Iterator<Item = (IVec2, u64)>) {
        let first = self.first_block;
        let width = self.block_count.x as u32;
        let words = &mut self.words[..];
        for (block, added) in blocks {
            let local = block.wrapping_sub(first).as_uvec2();
            let index = local.y as usize * width as usize + local.x as usize;
            if local.x < width
                && let Some(word) = words.get_mut(index)
            {
                *word |= added;
            }
        }
    }

    /// Keeps the tiles set in `word_of(block)`.
    #[inline]
    pub fn intersect_words(&mut self, word_of: impl Fn(IVec2) -> u64) {
        for (block, word) in self.blocks().iter().zip(&mut self.words) {
            if *word != 0 {
                *word &= word_of(block);
            }
        }
    }
}
