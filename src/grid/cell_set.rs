//! A set of cells for a whole space, with a [`BitGrid`] as each page.

use bevy::prelude::*;

use super::{BitGrid, Bounds, Grid, bit_of};

/// A set of cells that is fast to read and write.
pub(crate) type CellSet = Grid<BitGrid>;

impl CellSet {
    /// The cells of a block that are in the set.
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.at(block * 8).map_or(0, |page| page.word(block))
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    pub fn set(&mut self, cell: IVec2, value: bool) {
        let others = self.word(cell >> 3) & !bit_of(cell);
        self.set_word(cell >> 3, if value { others | bit_of(cell) } else { others });
    }

    /// Replaces the cells of a block. An endless set drops a page that this leaves empty.
    pub fn set_word(&mut self, block: IVec2, word: u64) {
        if self.word(block) == word {
            return;
        }
        self.at_or_make(block * 8, BitGrid::new).set_word(block, word);
        if word == 0 {
            self.release(block * 8, BitGrid::is_empty);
        }
    }

    /// Whether the set has a cell in any block that `cells` touch.
    #[inline]
    pub fn any_near(&self, cells: Bounds) -> bool {
        self.any_under(cells, |_, page| page.any_near(cells))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_near_all_of_its_block() {
        let mut set = CellSet::default();
        set.set(ivec2(-1, 0), true);
        assert!(set.contains(ivec2(-1, 0)));
        assert!(set.any_near(Bounds::around(ivec2(-8, 7), 0)));
        assert!(!set.any_near(Bounds::around(ivec2(0, 0), 0)));

        set.set(ivec2(-1, 0), false);
        assert_eq!(set.page_count(), 0);
    }
}
