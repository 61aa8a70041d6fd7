//! The grids that the entities of maps hold, such as those of `MapEdges`, found by holder or by
//! place.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::grid::{Bounds, RectIndex};

/// Up to this many grids are searched one by one, and not through the index.
const FEW: usize = 4;

/// An entity that holds a grid, and the first cell of the map or copy that the grid is on.
pub(in crate::obstacles) type Holder = (Entity, IVec2);

/// A grid for each entity that holds one. A map has one or two, and a world has some for each
/// chunk.
#[derive(Clone)]
pub(in crate::obstacles) struct HeldGrids<T> {
    grids: Vec<HeldGrid<T>>,
    /// The index of each holder in `grids`.
    slots: HashMap<Holder, usize>,
    by_place: RectIndex<Holder>,
}

#[derive(Clone)]
struct HeldGrid<T> {
    holder: Holder,
    cells: Bounds,
    grid: T,
}

impl<T> Default for HeldGrids<T> {
    fn default() -> Self {
        Self { grids: default(), slots: default(), by_place: default() }
    }
}

impl<T> HeldGrids<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.grids.is_empty()
    }

    /// The grid of a holder, which is made for `cells` if it has none.
    pub fn get_or_make(
        &mut self,
        holder: Holder,
        cells: Bounds,
        make: impl FnOnce() -> T,
    ) -> &mut T {
        let slot = *self.slots.entry(holder).or_insert_with(|| {
            self.by_place.insert(cells.to_rect(), holder);
            self.grids.push(HeldGrid { holder, cells, grid: make() });
            self.grids.len() - 1
        });
        &mut self.grids[slot].grid
    }

    pub fn contains(&self, holder: Holder) -> bool {
        self.slots.contains_key(&holder)
    }

    pub fn remove(&mut self, holder: Holder) {
        let Some(slot) = self.slots.remove(&holder) else { return };
        let removed = self.grids.swap_remove(slot);
        self.by_place.remove(removed.cells.to_rect(), holder);
        if let Some(moved) = self.grids.get(slot) {
            self.slots.insert(moved.holder, slot);
        }
    }

    /// Whether `test` holds for any grid that may have some of the cells. `cells` is called only if
    /// there are many grids.
    #[inline]
    pub fn any(&self, cells: impl FnOnce() -> Bounds, mut test: impl FnMut(&T) -> bool) -> bool {
        if self.grids.len() <= FEW {
            return self.grids.iter().any(|held| test(&held.grid));
        }
        self.by_place.any(
            cells().to_rect(),
            |_| true,
            |holder| test(&self.grids[self.slots[&holder]].grid),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_is_still_found_after_it_has_taken_the_slot_of_a_removed_one() {
        let holder = |index: i32| (Entity::PLACEHOLDER, ivec2(100 * index, 0));
        let cells = |index: i32| Bounds::around(ivec2(100 * index, 0), 4);
        let mut grids = HeldGrids::default();
        for index in 0..8 {
            grids.get_or_make(holder(index), cells(index), || index);
        }

        grids.remove(holder(2));
        for index in 0..8 {
            assert_eq!(grids.any(|| cells(index), |&grid| grid == index), index != 2);
        }
    }
}
