//! What entities have put on the cells of a space, such as plants.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::{Array, SmallVec};

use crate::grid::{Bounds, CellSet};

/// A list for each cell. It takes no room while all lists are empty.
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

    /// Whether a cell in or just around `area` has an item.
    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_empty() && self.cells.any_near(area)
    }

    /// A rectangle around the cells of a world that have an item.
    pub fn covered(&self) -> Bounds {
        self.cells.covered()
    }

    /// The cells of a block that have an item.
    pub fn word(&self, block: IVec2) -> u64 {
        self.cells.word(block)
    }

    /// All cells that have an item, in no particular order.
    pub fn cells(&self) -> impl Iterator<Item = IVec2> {
        self.lists.keys().copied()
    }

    #[inline(always)]
    pub fn on(&self, cell: IVec2) -> &[T] {
        if self.is_empty() || !self.cells.contains(cell) {
            return &[];
        }
        &self.lists[&cell]
    }
}

impl<T: PartialEq> CellLists<T> {
    /// Adds an item to a cell, or removes one that equals it.
    pub fn set(&mut self, cell: IVec2, item: T, is_there: bool) {
        let has_items = set_on_cell(&mut self.lists, cell, item, is_there);
        self.cells.set(cell, has_items);
    }
}

/// Adds an item to the list of a cell, or removes one that equals it. No empty list is kept.
/// Returns whether the cell has any item afterwards.
pub(in crate::obstacles) fn set_on_cell<A: Array<Item: PartialEq>>(
    lists: &mut HashMap<IVec2, SmallVec<A>>,
    cell: IVec2,
    item: A::Item,
    is_there: bool,
) -> bool {
    let list = lists.entry(cell).or_default();
    if is_there {
        list.push(item);
    } else if let Some(index) = list.iter().position(|other| *other == item) {
        list.swap_remove(index);
    }

    let has_items = !list.is_empty();
    if !has_items {
        lists.remove(&cell);
    }
    has_items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_that_was_added_twice_must_be_removed_twice() {
        let cell = ivec2(2, 1);
        let mut lists = CellLists::default();
        lists.set(cell, 'a', true);
        lists.set(cell, 'a', true);

        lists.set(cell, 'a', false);
        assert_eq!(lists.on(cell), ['a']);
        assert_eq!(lists.word(IVec2::ZERO), 1 << 10);

        lists.set(cell, 'a', false);
        assert!(lists.is_empty());
        assert_eq!(lists.word(IVec2::ZERO), 0);
    }
}
