//! The one container for what is stored all over a space.
//!
//! A grid is a set of *pages*. A page is any dense store for a rectangle of cells.
//!
//! ```text
//! bounded                endless
//! +-------------+        +----+----+
//! |             |        |    |    |         +----+
//! |  one page   |        +----+----+----+    |    |
//! |             |             |    |    |    +----+
//! +-------------+             +----+----+
//! ```
//!
//! A bounded grid has one page for its whole extent, so a map pays for no lookup. An endless one has a
//! square page wherever something was written. Pages are large, so that most views lie on one, and
//! run the same code as on a map.

use bevy::{platform::collections::HashMap, prelude::*};

use super::Bounds;

/// A grid with pages of type `P`. A page of an endless grid has a side of `1 << BITS` cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Grid<P, const BITS: i32 = 8> {
    /// The cells of a bounded grid, or `None` for an endless one.
    extent: Option<Bounds>,
    /// The one page of a bounded grid, once it is made.
    whole: Option<P>,
    /// The pages of an endless grid, by *square*. The square of a cell is `cell >> BITS`.
    squares: HashMap<IVec2, P>,
}

impl<P, const BITS: i32> Default for Grid<P, BITS> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<P, const BITS: i32> Grid<P, BITS> {
    /// A grid with no pages yet. With no `extent` it is endless.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { extent, whole: None, squares: HashMap::new() }
    }

    #[inline]
    pub fn extent(&self) -> Option<Bounds> {
        self.extent
    }

    #[inline]
    pub fn page_count(&self) -> usize {
        usize::from(self.whole.is_some()) + self.squares.len()
    }

    /// How many pages it would take to cover some cells.
    #[inline]
    pub fn pages_needed(&self, cells: Bounds) -> u64 {
        if self.extent.is_some() { 1 } else { Self::squares_under(cells).area() }
    }

    #[inline]
    fn squares_under(cells: Bounds) -> Bounds {
        if cells.is_empty() { cells } else { Bounds::new(cells.min >> BITS, cells.max >> BITS) }
    }

    #[inline]
    fn cells_of(square: IVec2) -> Bounds {
        Bounds::new(square << BITS, (square << BITS) + ((1 << BITS) - 1))
    }

    /// Whether going through all pages is faster than looking up each of the `wanted` squares.
    #[inline]
    fn has_few_pages_for(&self, wanted: Bounds) -> bool {
        wanted.area() > self.squares.len() as u64 + 4
    }

    /// The only page that can hold a cell. A bounded grid returns its page even for a cell outside
    /// it.
    #[inline]
    pub fn at(&self, cell: IVec2) -> Option<&P> {
        if self.extent.is_some() { self.whole.as_ref() } else { self.squares.get(&(cell >> BITS)) }
    }

    #[inline]
    pub fn at_mut(&mut self, cell: IVec2) -> Option<&mut P> {
        if self.extent.is_some() {
            self.whole.as_mut()
        } else {
            self.squares.get_mut(&(cell >> BITS))
        }
    }

    /// The page of a cell. If there is none, `make` is called with the cells that the new page must
    /// cover.
    #[inline]
    pub fn at_or_make(&mut self, cell: IVec2, make: impl FnOnce(Bounds) -> P) -> &mut P {
        if let Some(extent) = self.extent {
            return self.whole.get_or_insert_with(|| make(extent));
        }
        let square = cell >> BITS;
        self.squares.entry(square).or_insert_with(|| make(Self::cells_of(square)))
    }

    /// The page under some cells, if no other page can hold any of them.
    #[inline]
    pub fn holding(&self, cells: Bounds) -> Option<&P> {
        if self.pages_needed(cells) == 1 { self.at(cells.min) } else { None }
    }

    /// Whether `test` is true for any page that may hold some of `cells`.
    ///
    /// `test` gets the cells that the page covers, and the page. However large the area is, this
    /// costs no more than a pass over all pages.
    #[inline]
    pub fn any_under(&self, cells: Bounds, mut test: impl FnMut(Bounds, &P) -> bool) -> bool {
        if let Some(extent) = self.extent {
            return self.whole.as_ref().is_some_and(|page| test(extent, page));
        }
        let wanted = Self::squares_under(cells);
        if self.has_few_pages_for(wanted) {
            return self
                .pages()
                .any(|(covered, page)| covered.overlaps(cells) && test(covered, page));
        }
        for y in wanted.min.y..wanted.max.y + 1 {
            for x in wanted.min.x..wanted.max.x + 1 {
                let square = ivec2(x, y);
                if let Some(page) = self.squares.get(&square)
                    && test(Self::cells_of(square), page)
                {
                    return true;
                }
            }
        }
        false
    }

    /// Visits each page that may hold some of `cells`, with the cells that it covers.
    #[inline]
    pub fn for_each_under(&self, cells: Bounds, mut visit: impl FnMut(Bounds, &P)) {
        self.any_under(cells, |covered, page| {
            visit(covered, page);
            false
        });
    }

    #[inline]
    pub fn for_each_under_mut(&mut self, cells: Bounds, mut visit: impl FnMut(Bounds, &mut P)) {
        let wanted = Self::squares_under(cells);
        if self.extent.is_some() || self.has_few_pages_for(wanted) {
            for (covered, page) in self.pages_mut() {
                if covered.overlaps(cells) {
                    visit(covered, page);
                }
            }
            return;
        }
        for square in wanted.iter() {
            if let Some(page) = self.squares.get_mut(&square) {
                visit(Self::cells_of(square), page);
            }
        }
    }

    /// Visits the pages under some cells, and makes those that are missing.
    #[inline]
    pub fn cover(
        &mut self,
        cells: Bounds,
        make: impl Fn(Bounds) -> P,
        mut visit: impl FnMut(&mut P),
    ) {
        if cells.is_empty() {
            return;
        }
        if self.pages_needed(cells) == 1 {
            visit(self.at_or_make(cells.min, make));
            return;
        }
        for square in Self::squares_under(cells).iter() {
            visit(self.at_or_make(square << BITS, &make));
        }
    }

    /// Each page with the cells that it covers, in no particular order.
    pub fn pages(&self) -> impl Iterator<Item = (Bounds, &P)> {
        let squares = self.squares.iter().map(|(&square, page)| (Self::cells_of(square), page));
        self.extent.zip(self.whole.as_ref()).into_iter().chain(squares)
    }

    pub fn pages_mut(&mut self) -> impl Iterator<Item = (Bounds, &mut P)> {
        let squares = self.squares.iter_mut().map(|(&square, page)| (Self::cells_of(square), page));
        self.extent.zip(self.whole.as_mut()).into_iter().chain(squares)
    }

    /// The smallest rectangle around all pages.
    pub fn covered(&self) -> Bounds {
        self.pages().fold(Bounds::EMPTY, |all, (covered, _)| all.union(covered))
    }

    /// Drops the page of a cell if it is empty, so that the memory of an endless grid follows what is
    /// in use. A bounded grid keeps its page.
    pub fn release(&mut self, cell: IVec2, is_empty: impl FnOnce(&P) -> bool) {
        let square = cell >> BITS;
        if self.squares.get(&square).is_some_and(is_empty) {
            self.squares.remove(&square);
        }
    }

    /// Visits every page, and [releases](Self::release) those for which `keep` is false.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut P) -> bool) {
        if let Some(page) = &mut self.whole {
            keep(page);
        }
        self.squares.retain(|_, page| keep(page));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bounded_grid_has_one_page_for_any_cell() {
        let extent = Bounds::of_size(uvec2(1000, 1000));
        let mut grid = Grid::<Bounds>::new(Some(extent));
        grid.cover(extent.grown(5), |cells| cells, |_| {});
        assert_eq!(grid.page_count(), 1);
        assert_eq!(grid.holding(Bounds::around(ivec2(256, 256), 9)), Some(&extent));
    }

    #[test]
    fn an_endless_grid_has_pages_only_where_it_was_written() {
        let mut grid = Grid::<Bounds>::default();
        grid.cover(Bounds::around(IVec2::ZERO, 1), |cells| cells, |_| {});
        assert_eq!(grid.page_count(), 4);
        assert_eq!(grid.at(ivec2(-1, 0)), Some(&Bounds::new(ivec2(-256, 0), ivec2(-1, 255))));
        assert_eq!(grid.holding(Bounds::around(IVec2::ZERO, 1)), None);
        assert_eq!(grid.at(ivec2(256, 0)), None);

        grid.release(IVec2::ZERO, |_| true);
        let mut visited = 0;
        grid.for_each_under(Bounds::around(IVec2::ZERO, 1 << 25), |_, _| visited += 1);
        assert_eq!(visited, 3);
    }
}
