use bevy::prelude::*;

use super::{BitGrid, Bounds, Grid, bit_of};

/// A set of cells that is fast to read and write.
pub(crate) type CellSet = Grid<BitGrid>;

impl CellSet {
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

    pub fn set_word(&mut self, block: IVec2, word: u64) {
        if self.word(block) == word {
            return;
        }
        self.at_or_make(block * 8, BitGrid::new).set_word(block, word);
        if word == 0 {
            self.release(block * 8, BitGrid::is_empty);
        }
    }

    /// Whether any block that holds a part of `cells` has a cell in it.
    #[inline]
    pub fn any_near(&self, cells: Bounds) -> bool {
        self.any_under(cells, |_, page| page.any_near(cells))
    }
}
