//! A set of cells that takes room only for the blocks that have any.
//!
//! A page of an endless set is 8 × 8 blocks. It has a mask with a bit for each block that has
//! cells, and stores only the words of those blocks:
//!
//! ```text
//! block   0 1 2 3 4 5 ...
//! mask    0 1 0 0 1 1 ...     One bit of the mask is set before block 4,
//! words     a     b c         so the word of that block is `words[1]`.
//! ```

use bevy::prelude::*;

use super::{BitGrid, Bounds, Grid, bit_of, block_cells};

/// A set for what is remembered after its ground is unloaded, and so grows for as long as a game is
/// played.
#[derive(Clone, Default)]
pub(crate) struct SparseSet(Grid<Page, 6>);

#[derive(Clone)]
enum Page {
    /// The one page of a bounded set.
    Dense(Box<BitGrid>),
    /// A page of an endless set. `mask` has a bit for each block with cells, and `words` has their
    /// words in the same order.
    Packed { mask: u64, words: Vec<u64> },
}

/// The index of a block's word in a packed page, which is the number of stored blocks before it.
fn slot_of(mask: u64, block: IVec2) -> usize {
    (mask & (bit_of(block) - 1)).count_ones() as usize
}

impl Page {
    #[inline]
    fn word(&self, block: IVec2) -> u64 {
        match self {
            Self::Dense(cells) => cells.word(block),
            Self::Packed { mask, .. } if mask & bit_of(block) == 0 => 0,
            Self::Packed { mask, words } => words[slot_of(*mask, block)],
        }
    }

    /// Replaces the word of a block. The new `word` must differ from the present one.
    fn replace_word(&mut self, block: IVec2, word: u64) {
        let (mask, words) = match self {
            Self::Dense(cells) => return cells.set_word(block, word),
            Self::Packed { mask, words } => (mask, words),
        };
        let slot = slot_of(*mask, block);
        if word == 0 {
            words.remove(slot);
            *mask &= !bit_of(block);
        } else if *mask & bit_of(block) != 0 {
            words[slot] = word;
        } else {
            words.reserve_exact(1);
            words.insert(slot, word);
            *mask |= bit_of(block);
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Dense(cells) => cells.is_empty(),
            Self::Packed { mask, .. } => *mask == 0,
        }
    }

    /// The blocks that have cells, with their words. `covered` is the cells of this page.
    fn blocks(&self, covered: Bounds) -> Box<dyn Iterator<Item = (IVec2, u64)> + '_> {
        match self {
            Self::Dense(cells) => Box::new(cells.occupied()),
            Self::Packed { mask, words } => {
                // The mask has a bit for each block of the page, as a word has for each cell of a block.
                let blocks = block_cells(covered.min >> 6, *mask);
                Box::new(blocks.zip(words.iter().copied()))
            }
        }
    }
}

impl SparseSet {
    /// With no `extent`, the set is endless.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self(Grid::new(extent))
    }

    #[inline(always)]
    pub fn word(&self, block: IVec2) -> u64 {
        self.0.at(block * 8).map_or(0, |page| page.word(block))
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    /// Sets the cells in `mask` to their values in `values`. Returns the cells that changed.
    #[inline]
    pub fn write(&mut self, block: IVec2, mask: u64, values: u64) -> u64 {
        if let Some(Page::Dense(cells)) = self.0.at_mut(block * 8) {
            let old = cells.word(block);
            cells.set_word(block, old & !mask | values & mask);
            return (old ^ values) & mask;
        }
        self.write_packed(block, mask, values)
    }

    /// [`Self::write`] for a block that is on a packed page, or on no page yet.
    fn write_packed(&mut self, block: IVec2, mask: u64, values: u64) -> u64 {
        let old = self.word(block);
        let changed = (old ^ values) & mask;
        if changed == 0 {
            return 0;
        }

        let is_bounded = self.0.extent().is_some();
        let make_page = |cells| {
            if is_bounded {
                Page::Dense(Box::new(BitGrid::new(cells)))
            } else {
                Page::Packed { mask: 0, words: Vec::new() }
            }
        };
        let new = old ^ changed;
        self.0.at_or_make(block * 8, make_page).replace_word(block, new);
        if new == 0 {
            self.0.release(block * 8, Page::is_empty);
        }
        changed
    }

    /// Adds some cells of a block. Returns the cells that were not in the set before.
    #[inline]
    pub fn insert(&mut self, block: IVec2, cells: u64) -> u64 {
        self.write(block, cells, u64::MAX)
    }

    /// Removes some cells of a block. Returns the cells that were in the set.
    pub fn remove(&mut self, block: IVec2, cells: u64) -> u64 {
        self.write(block, cells, 0)
    }

    /// Returns the set, and leaves an empty one with the same extent in its place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.0.extent()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.pages().all(|(_, page)| page.is_empty())
    }

    pub fn count(&self) -> usize {
        let blocks = self.0.pages().flat_map(|(covered, page)| page.blocks(covered));
        blocks.map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// The blocks that have cells, with their words. Pages are in the order of y and then x, and so are
    /// the blocks of each.
    pub fn blocks(&self) -> impl Iterator<Item = (IVec2, u64)> {
        let mut pages: Vec<_> = self.0.pages().collect();
        pages.sort_unstable_by_key(|(covered, _)| (covered.min.y, covered.min.x));
        pages.into_iter().flat_map(|(covered, page)| page.blocks(covered))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_holds() {
        let area = Bounds::around(IVec2::ZERO, 70);
        for extent in [None, Some(area)] {
            let mut rng = fastrand::Rng::with_seed(1);
            let mut set = SparseSet::new(extent);
            let mut expected = BTreeSet::new();
            for _ in 0..5000 {
                let cell = ivec2(rng.i32(-10..=10), rng.i32(-10..=10)) * 7;
                if rng.bool() {
                    let is_new = set.insert(cell >> 3, bit_of(cell)) != 0;
                    assert_eq!(is_new, expected.insert(cell.to_array()));
                } else {
                    let was_there = set.remove(cell >> 3, bit_of(cell)) != 0;
                    assert_eq!(was_there, expected.remove(&cell.to_array()));
                }
            }
            let cells = set.blocks().flat_map(|(block, word)| block_cells(block, word));
            assert_eq!(cells.map(|cell| cell.to_array()).collect::<BTreeSet<_>>(), expected);
            assert_eq!(set.count(), expected.len());
        }
    }

    #[test]
    fn an_emptied_page_takes_no_room() {
        let mut set = SparseSet::default();
        set.insert(ivec2(-9, 4), 0b101);
        set.remove(ivec2(-9, 4), u64::MAX);
        assert_eq!(set.0.page_count(), 0);
    }

    #[test]
    fn a_word_comes_after_those_of_the_stored_blocks_before_it() {
        let mask = 0b11_0010;
        assert_eq!([1, 4, 5].map(|x| slot_of(mask, ivec2(x, 0))), [0, 1, 2]);
    }
}
