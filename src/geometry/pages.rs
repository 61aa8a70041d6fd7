//! Storage for a world, which has no size.
//!
//! A *page* is 64 × 64 cells, so it has a word for each row or each block, and its blocks fit one mask.

use std::ops::{Deref, DerefMut};

use bevy::{platform::collections::HashMap, prelude::*};

use super::{BitGrid, Bounds, bit_of};

#[inline]
pub(crate) fn page_of(cell: IVec2) -> IVec2 {
    cell >> 6
}

#[inline]
pub(crate) fn page_cells(page: IVec2) -> Bounds {
    Bounds::new(page * 64, page * 64 + 63)
}

/// The place of a block among the 64 of its page.
#[inline]
pub(crate) fn index_in_page(block: IVec2) -> usize {
    ((block.y & 7) * 8 + (block.x & 7)) as usize
}

/// A value for some pages, by their coordinates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pages<T>(HashMap<IVec2, T>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self(default())
    }
}

impl<T> Deref for Pages<T> {
    type Target = HashMap<IVec2, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T> Pages<T> {
    /// Tries the pages under some cells, until one passes. A huge area costs no more than there are pages.
    #[inline]
    pub fn any_under(&self, cells: Bounds, mut test: impl FnMut(IVec2, &T) -> bool) -> bool {
        let wanted = cells.pages();
        if wanted.area() > self.len() as u64 + 8 {
            return self.iter().any(|(&page, value)| wanted.contains(page) && test(page, value));
        }
        for y in wanted.min.y..wanted.max.y + 1 {
            for page in (wanted.min.x..wanted.max.x + 1).map(|x| ivec2(x, y)) {
                if self.get(&page).is_some_and(|value| test(page, value)) {
                    return true;
                }
            }
        }
        false
    }

    #[inline]
    pub fn for_each_under(&self, cells: Bounds, mut visit: impl FnMut(IVec2, &T)) {
        self.any_under(cells, |page, value| {
            visit(page, value);
            false
        });
    }

    /// A rectangle around the cells of all pages.
    pub fn cells(&self) -> Bounds {
        let pages = Bounds::enclosing(self.keys().copied());
        Bounds::new(pages.min * 64, pages.max * 64 + 63)
    }
}

/// Grids with a value for each cell: one for a whole map, or one for each page of a world that needs
/// it. A grid takes no room until it is first written.
pub(crate) struct Grids<T> {
    /// The cells of the map, or `None` in a world.
    extent: Option<Bounds>,
    whole: Option<T>,
    pages: Pages<T>,
}

impl<T> Default for Grids<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T> Grids<T> {
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { extent, whole: None, pages: default() }
    }

    /// The grid of a map.
    #[inline]
    pub fn whole(&self) -> Option<&T> {
        self.whole.as_ref()
    }

    /// The grids of a world.
    pub fn pages(&self) -> &Pages<T> {
        &self.pages
    }

    /// The only grid that can hold a cell.
    #[inline]
    pub fn at(&self, cell: IVec2) -> Option<&T> {
        if self.extent.is_some() { self.whole.as_ref() } else { self.pages.get(&page_of(cell)) }
    }

    /// The same, made for its cells if need be.
    #[inline]
    pub fn at_or_make(&mut self, cell: IVec2, make: impl FnOnce(Bounds) -> T) -> &mut T {
        match self.extent {
            Some(cells) => self.whole.get_or_insert_with(|| make(cells)),
            None => {
                self.pages.entry(page_of(cell)).or_insert_with(|| make(page_cells(page_of(cell))))
            }
        }
    }

    /// Drops the page of a cell if it is empty, so that a world's memory follows what is loaded.
    pub fn release(&mut self, cell: IVec2, is_empty: impl FnOnce(&T) -> bool) {
        if self.pages.get(&page_of(cell)).is_some_and(is_empty) {
            self.pages.remove(&page_of(cell));
        }
    }

    /// Visits every grid, and drops the pages for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.whole.as_mut().map(&mut keep);
        self.pages.retain(|_, grid| keep(grid));
    }
}

/// A set of cells on a map or in a world.
pub(crate) type CellSet = Grids<BitGrid>;

impl CellSet {
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.at(block * 8).map_or(0, |grid| grid.word(block))
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    pub fn set(&mut self, cell: IVec2, value: bool) {
        let word = self.word(cell >> 3) & !bit_of(cell);
        self.set_word(cell >> 3, word | (bit_of(cell) * u64::from(value)));
    }

    pub fn set_word(&mut self, block: IVec2, word: u64) {
        let grid = self.at_or_make(block * 8, BitGrid::new);
        if let Some(index) = grid.index_of(block) {
            grid.words_mut()[index] = word;
        }
        if word == 0 {
            self.release(block * 8, BitGrid::is_empty);
        }
    }

    /// Tries the grids that may hold some of `cells`, until one passes.
    #[inline]
    pub fn any_grid(&self, cells: Bounds, mut test: impl FnMut(&BitGrid) -> bool) -> bool {
        match &self.whole {
            Some(grid) => test(grid),
            None => self.pages.any_under(cells, |_, grid| test(grid)),
        }
    }

    /// Whether any block that holds a part of `cells` has a cell in it.
    #[inline]
    pub fn any_near(&self, cells: Bounds) -> bool {
        self.any_grid(cells, |grid| grid.any_near(cells))
    }
}
