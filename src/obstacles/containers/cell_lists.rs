//! What entities have put on the cells of a space, such as plants.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use crate::grid::{Bounds, CellSet};

/// A list for each cell. It takes no room until something is in it.
#[derive(Clone)]
pub(in crate::obstacles) struct CellLists<T> {
    lists: HashMap<IVec2, SmallVec<[T; 1]>>,
    /// The keys of `lists`, so that most cells need no look-up.
    cells: CellSet,
}

impl<T> Default for CellLists<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T> CellLists<T> {
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { lists: default(), cells: CellSet::new(extent) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_empty() && self.cells.any_near(area)
    }

    pub fn covered(&self) -> Bounds {
        self.cells.covered()
    }

    /// The cells of a block whose list has something.
    pub fn word(&self, block: IVec2) -> u64 {
        self.cells.word(block)
    }

    /// All such cells, in no particular order.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> {
        self.lists.keys().copied()
    }

    #[inline]
    pub fn on(&self, cell: IVec2) -> &[T] {
        if self.is_empty() || !self.cells.contains(cell) {
            return &[];
        }
        &self.lists[&cell]
    }
}

impl<T: PartialEq> CellLists<T> {
    /// Adds an item to a cell, or takes one that equals it away.
    pub fn set(&mut self, cell: IVec2, item: T, is_there: bool) {
        let list = self.lists.entry(cell).or_default();
        if is_there {
            list.push(item);
        } else if let Some(index) = list.iter().position(|other| *other == item) {
            list.swap_remove(index);
        }
        self.cells.set(cell, !list.is_empty());
        if list.is_empty() {
            self.lists.remove(&cell);
        }
    }
}
