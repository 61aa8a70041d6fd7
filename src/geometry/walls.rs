//! The walls of a grid, stored for the scans that read them.
//!
//! The walls are kept twice, as rows and as columns, so that a scan reads a whole word in any
//! direction. A bounded grid has one page. The pages of an endless grid overlap, so that a short
//! cast never needs two of them:
//!
//! ```text
//! x        -32   0         224  256  288        512  544
//! page 0    |....|---------------|....|                       ---  its own cells
//! page 1                    |....|---------------|....|       ...  copies of its neighbours' cells
//! ```

use bevy::prelude::*;

use super::{
    Lattice, MAX_MAP_SIDE,
    strips::{Rows, Strips},
};
use crate::grid::{Bounds, Grid, set_bits, span_bits};

/// The spare cells around a page, which let the near scan read past its edge with no check.
const MARGIN: i32 = 32;

/// A page of endless walls repeats this many cells of its neighbours. So a word, or a view of up to
/// this range, always lies on one page.
const OVERLAP: i32 = 32;

/// The tiles of a grid that block sight. Everything outside the grid is open floor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walls {
    lattice: Lattice,
    bounds: Bounds,
    pages: Grid<Page>,
    /// Whether the cells that lie on no page are walls.
    is_solid_elsewhere: bool,
    /// Whether a line is stopped where it steps diagonally between two walls. Only squares have
    /// such steps.
    pub(super) has_sealed_corners: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Page {
    /// The cells that it holds, with those that it repeats of its neighbours.
    cells: Bounds,
    rows: Strips,
    /// The transpose, so that a column is read as cheaply as a row.
    columns: Strips,
    /// How many of its cells differ from `is_solid_elsewhere`. At 0, a page of endless walls is
    /// dropped.
    edited_count: isize,
}

impl Page {
    fn filled(cells: Bounds, is_solid: bool) -> Self {
        let mut page = Self::default();
        page.reset(cells);
        if is_solid {
            page.rows.words.fill(u64::MAX);
            page.columns.words.fill(u64::MAX);
        }
        page
    }

    fn reset(&mut self, cells: Bounds) {
        self.cells = cells;
        self.rows.reset(cells, MARGIN);
        self.columns.reset(cells.transposed(), MARGIN);
    }
}

/// The error for a grid with a side that is longer than [`MAX_MAP_SIDE`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the size {0} is past the limit of {MAX_MAP_SIDE} tiles a side")]
pub struct TooLarge(UVec2);

/// Walls that lie on one page, which is what a cast needs.
#[derive(Clone, Copy)]
pub(crate) struct DenseWalls<'a> {
    pub(super) lattice: Lattice,
    pub bounds: Bounds,
    pub(super) rows: &'a Strips,
    pub(super) columns: &'a Strips,
    pub(super) has_sealed_corners: bool,
}

impl Walls {
    /// An open grid with tiles from (0, 0) up to, but not including, `size`.
    pub fn new(lattice: Lattice, size: UVec2) -> Result<Self, TooLarge> {
        if size.max_element() > MAX_MAP_SIDE {
            return Err(TooLarge(size));
        }
        Ok(Self::covering(lattice, Bounds::of_size(size)))
    }

    /// An open grid with the cells in `bounds`.
    pub(crate) fn covering(lattice: Lattice, bounds: Bounds) -> Self {
        let mut pages = Grid::new(Some(bounds));
        pages.at_or_make(bounds.min, |cells| Page::filled(cells, false));
        Self { lattice, bounds, pages, is_solid_elsewhere: false, has_sealed_corners: false }
    }

    /// An endless grid in which every cell starts as a wall, or every cell as a floor. Lines are
    /// tested only within its [bounds](Self::set_bounds).
    pub(crate) fn endless(lattice: Lattice, is_solid: bool) -> Self {
        Self {
            lattice,
            bounds: Bounds::EMPTY,
            pages: Grid::default(),
            is_solid_elsewhere: is_solid,
            has_sealed_corners: false,
        }
    }

    /// Sets the area in which the lines over endless walls are tested.
    pub(crate) fn set_bounds(&mut self, bounds: Bounds) {
        debug_assert!(self.pages.extent().is_none());
        self.bounds = bounds;
    }

    /// A rectangle around all the cells that differ from how [`Self::endless`] made them.
    pub(crate) fn edited_area(&self) -> Bounds {
        self.pages.covered()
    }

    /// The walls in `area`, if they lie on one page. Those of a bounded grid always do.
    #[inline]
    pub(crate) fn dense(&self, area: Bounds) -> Option<DenseWalls<'_>> {
        let middle = area.min + (area.max - area.min) / 2;
        let page = self.pages.at(middle)?;
        if self.pages.extent().is_none() && !page.cells.encloses(area) {
            return None;
        }
        Some(DenseWalls {
            lattice: self.lattice,
            bounds: page.cells.intersect(self.bounds),
            rows: &page.rows,
            columns: &page.columns,
            has_sealed_corners: self.has_sealed_corners,
        })
    }

    /// A copy of the part in `area`, as [`Self::crop_into`] makes it.
    pub(crate) fn cropped(&self, area: Bounds) -> Self {
        let mut part = Self::endless(self.lattice, false);
        self.crop_into(area, &mut part);
        part
    }

    /// Replaces `part` with a bounded copy of the walls in `area`. It reuses the buffers of `part`.
    pub(crate) fn crop_into(&self, area: Bounds, part: &mut Self) {
        let mut copy = part.pages.at_mut(area.min).map(std::mem::take).unwrap_or_default();
        copy.reset(area);
        match self.dense(area) {
            Some(source) => {
                copy.rows.copy_from(source.rows, area);
                copy.columns.copy_from(source.columns, area.transposed());
            }
            None => {
                let [rows, columns] = self.lines();
                copy.rows.copy_from(&rows, area);
                copy.columns.copy_from(&columns, area.transposed());
            }
        }
        let mut pages = Grid::new(Some(area));
        pages.at_or_make(area.min, |_| copy);
        *part = Self { bounds: area, pages, is_solid_elsewhere: false, ..*self };
    }

    /// Whether a tile blocks sight.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        match self.pages.at(tile) {
            Some(page) => page.cells.contains(tile) && page.rows.get(tile),
            None => self.is_solid_elsewhere,
        }
    }

    /// The walls among the 64 cells rightwards from `start`, which must be in or beside the bounds.
    #[inline]
    pub(super) fn word(&self, start: IVec2) -> u64 {
        self.lines()[0].word(start)
    }

    /// The walls in `area`, which must lie in the bounds.
    #[inline]
    pub(crate) fn iter_in(&self, area: Bounds) -> impl Iterator<Item = IVec2> {
        // The area is read in pieces of 64 × 1 cells.
        let last_piece = (area.size() - 1) >> ivec2(6, 0);
        Bounds::new(IVec2::ZERO, last_piece).iter().flat_map(move |piece| {
            let start = area.min + piece * ivec2(64, 1);
            let walls = self.word(start) & area.row_bits(start);
            set_bits(walls).map(move |bit| start + IVec2::X * bit)
        })
    }

    /// Whether there is a wall in `area`, which must lie in the bounds.
    #[inline]
    pub(crate) fn has_any_in(&self, area: Bounds) -> bool {
        if area.max.x - area.min.x >= 64 {
            return self.iter_in(area).next().is_some();
        }
        let mut walls = 0;
        for y in area.min.y..area.min.y + area.size().y {
            walls |= self.word(area.min.with_y(y));
        }
        walls & span_bits(0, area.max.x - area.min.x) != 0
    }

    /// The walls of a block, as its word.
    pub(crate) fn block(&self, block: IVec2) -> u64 {
        let Some(page) = self.pages.at(block * 8) else {
            return if self.is_solid_elsewhere { u64::MAX } else { 0 };
        };
        if !page.cells.overlaps(Bounds::of_block(block)) {
            return 0;
        }
        let mut word = 0;
        for (y, row) in page.rows.words(block * 8, 8).enumerate() {
            word |= (row & 0xff) << (8 * y);
        }
        word
    }

    /// The rows and the columns of the walls, across all pages.
    #[inline]
    pub(super) fn lines(&self) -> [Lines<'_>; 2] {
        [false, true].map(|is_transposed| Lines { walls: self, is_transposed })
    }

    /// Makes a tile a wall or a floor. Does nothing outside the grid.
    #[inline]
    pub fn set(&mut self, tile: IVec2, wall: bool) {
        let Some(extent) = self.pages.extent() else {
            self.set_on_pages(tile, wall);
            return;
        };
        if extent.contains(tile)
            && let Some(page) = self.pages.at_mut(tile)
        {
            page.rows.set(tile, wall);
            page.columns.set(tile.yx(), wall);
        }
    }

    /// [`Self::set`] for endless walls, where a cell may be on several pages.
    fn set_on_pages(&mut self, cell: IVec2, wall: bool) {
        if self.contains(cell) == wall {
            return;
        }

        let is_solid = self.is_solid_elsewhere;
        let near = Bounds::around(cell, OVERLAP);
        let mut has_emptied_page = false;
        let make_page = |cells: Bounds| Page::filled(cells.grown(OVERLAP), is_solid);
        self.pages.cover(near, make_page, |page| {
            page.rows.set(cell, wall);
            page.columns.set(cell.yx(), wall);
            page.edited_count += if wall == is_solid { -1 } else { 1 };
            has_emptied_page |= page.edited_count == 0;
        });

        if has_emptied_page {
            for corner in near.corners() {
                self.pages.release(corner, |page| page.edited_count == 0);
            }
        }
    }

    /// Sets whether lines stop between two walls that touch at a corner. Returns whether that
    /// changed.
    pub(crate) fn seal_corners(&mut self, is_sealed: bool) -> bool {
        let is_sealed = is_sealed && self.lattice == Lattice::Square;
        let has_changed = self.has_sealed_corners != is_sealed;
        self.has_sealed_corners = is_sealed;
        has_changed
    }

    pub(crate) fn has_sealed_corners(&self) -> bool {
        self.has_sealed_corners
    }

    /// If a step between two neighbouring cells goes through a sealed corner, returns one of its
    /// two walls.
    #[inline]
    pub(crate) fn seal_between(&self, from: IVec2, to: IVec2) -> Option<IVec2> {
        let is_diagonal = from.cmpne(to).all();
        if !self.has_sealed_corners || !is_diagonal {
            return None;
        }
        let one_side = from.with_x(to.x);
        let other_side = from.with_y(to.y);
        if self.contains(one_side) && self.contains(other_side) { Some(one_side) } else { None }
    }

    #[inline]
    pub(crate) fn lattice(&self) -> Lattice {
        self.lattice
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }
}

/// The rows of some walls, or their columns with x and y swapped.
pub(super) struct Lines<'a> {
    walls: &'a Walls,
    is_transposed: bool,
}

impl Lines<'_> {
    #[inline]
    fn page_at(&self, cell: IVec2) -> Option<&Strips> {
        if self.is_transposed {
            self.walls.pages.at(cell.yx()).map(|page| &page.columns)
        } else {
            self.walls.pages.at(cell).map(|page| &page.rows)
        }
    }
}

impl Rows for Lines<'_> {
    #[inline]
    fn get(&self, cell: IVec2) -> bool {
        match self.page_at(cell) {
            Some(page) => page.get(cell),
            None => self.walls.is_solid_elsewhere,
        }
    }

    #[inline]
    fn word(&self, start: IVec2) -> u64 {
        // The page of the middle cell has all 64, because pages overlap.
        match self.page_at(start + IVec2::X * OVERLAP) {
            Some(page) => page.word(start),
            None if self.walls.is_solid_elsewhere => u64::MAX,
            None => 0,
        }
    }
}

/// The floors of a row that sealed corners keep light out of. They cast shadows as walls do.
///
/// Light only moves away from column 0. So it comes to a cell from the same column of the nearer
/// row, from the *inner* neighbour towards column 0, or diagonally between those two. If both are
/// walls, no way is open:
///
/// ```text
/// row       . # s .     s is sealed off from @.
/// nearer    . . # .
///           @
/// ```
///
/// `inner_walls` has, at each cell's bit, whether its inner neighbour is a wall.
#[inline]
pub(super) fn sealed_floors(walls: u64, nearer_walls: u64, inner_walls: u64) -> u64 {
    !walls & nearer_walls & inner_walls
}

#[cfg(test)]
impl Walls {
    /// A grid of squares with walls on some cells.
    pub(super) fn with_walls_at(size: UVec2, cells: impl IntoIterator<Item = IVec2>) -> Self {
        let mut walls = Self::covering(Lattice::Square, Bounds::of_size(size));
        for cell in cells {
            walls.set(cell, true);
        }
        walls
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::bit_of;

    #[test]
    fn endless_walls_read_the_same_across_the_corners_of_pages() {
        let area = Bounds::around(IVec2::ZERO, 50);
        for is_solid in [false, true] {
            let mut rng = fastrand::Rng::with_seed(3);
            let edited: Vec<_> = area.iter().filter(|_| rng.u8(..) < 40).collect();
            let mut walls = Walls::endless(Lattice::Square, is_solid);
            for &tile in &edited {
                walls.set(tile, !is_solid);
            }
            let copy = walls.cropped(area);
            for tile in area.iter() {
                let is_wall = edited.contains(&tile) != is_solid;
                assert_eq!(walls.contains(tile), is_wall);
                assert_eq!(copy.contains(tile), is_wall);
                assert_eq!(walls.word(tile - IVec2::X * 63) >> 63 == 1, is_wall);
                assert_eq!(walls.lines()[1].word(tile.yx()) & 1 == 1, is_wall);
                assert_eq!(walls.block(tile >> 3) & bit_of(tile) != 0, is_wall);
            }
            for &tile in &edited {
                walls.set(tile, is_solid);
            }
            assert_eq!(walls.pages.page_count(), 0);
        }
    }

    #[test]
    fn a_wall_near_the_edge_of_a_page_is_on_two_pages() {
        let mut walls = Walls::endless(Lattice::Square, false);
        walls.set(ivec2(223, 100), true);
        assert_eq!(walls.pages.page_count(), 1);
        walls.set(ivec2(224, 100), true);
        assert_eq!(walls.pages.page_count(), 2);
    }

    #[test]
    fn only_two_walls_seal_a_corner() {
        let mut walls = Walls::with_walls_at(uvec2(3, 3), [ivec2(1, 0), ivec2(0, 1)]);
        assert_eq!(walls.seal_between(ivec2(0, 0), ivec2(1, 1)), None);

        assert!(walls.seal_corners(true));
        assert_eq!(walls.seal_between(ivec2(0, 0), ivec2(1, 1)), Some(ivec2(1, 0)));
        assert_eq!(walls.seal_between(ivec2(1, 1), ivec2(2, 0)), None);
    }
}
