use bevy::{platform::collections::HashMap, prelude::*};

use crate::grid::{Bounds, RectIndex};

/// Up to this many are searched one by one.
const FEW: usize = 4;

/// An entity that holds a grid, and the first cell of the map or copy that the grid is on.
pub(in crate::obstacles) type Holder = (Entity, IVec2);

/// A grid for each entity that holds one. A map has one or two, and a world has some for each chunk.
#[derive(Clone)]
pub(in crate::obstacles) struct HeldGrids<T> {
    grids: Vec<(Holder, Bounds, T)>,
    slots: HashMap<Holder, usize>,
    by_place: RectIndex<Holder>,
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
            self.grids.push((holder, cells, make()));
            self.grids.len() - 1
        });
        &mut self.grids[slot].2
    }

    pub fn contains(&self, holder: Holder) -> bool {
        self.slots.contains_key(&holder)
    }

    pub fn remove(&mut self, holder: Holder) {
        let Some(slot) = self.slots.remove(&holder) else { return };
        self.by_place.remove(self.grids.swap_remove(slot).1.to_rect(), holder);
        self.slots.extend(self.grids.get(slot).map(|moved| (moved.0, slot)));
    }

    /// Tries the grids that may have some of the cells, until one passes.
    #[inline]
    pub fn any(&self, cells: impl FnOnce() -> Bounds, mut test: impl FnMut(&T) -> bool) -> bool {
        if self.grids.len() <= FEW {
            return self.grids.iter().any(|(.., grid)| test(grid));
        }
        self.by_place.any(
            cells().to_rect(),
            |_| true,
            |holder| test(&self.grids[self.slots[&holder]].2),
        )
    }
}
