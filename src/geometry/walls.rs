use bevy::prelude::*;

use super::{
    Bounds, Lattice, MAX_MAP_SIDE,
    paged_rows::PagedRows,
    strips::{Rows, Strips},
};

/// Lets the near scan read past the edge without checking where it is.
const MARGIN: i32 = 32;

/// The tiles of a grid that block sight. Everything outside the grid is open floor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walls {
    lattice: Lattice,
    bounds: Bounds,
    pub(super) rows: Strips,
    /// The transpose, so that a column is read as cheaply as a row.
    pub(super) columns: Strips,
    /// In a world the rows and the columns are here instead. A cast needs a copy of a part.
    pub(super) pages: Option<Box<[PagedRows; 2]>>,
    /// No line steps diagonally between two walls. Only squares have such steps.
    pub(super) has_sealed_corners: bool,
}

/// A side of a grid is longer than [`MAX_MAP_SIDE`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the size {0} is past the limit of {MAX_MAP_SIDE} tiles a side")]
pub struct TooLarge(UVec2);

impl Walls {
    /// An open grid with tiles from (0, 0) up to, but not including, `size`.
    pub fn new(lattice: Lattice, size: UVec2) -> Result<Self, TooLarge> {
        let fits = size.max_element() <= MAX_MAP_SIDE;
        fits.then(|| Self::covering(lattice, Bounds::of_size(size))).ok_or(TooLarge(size))
    }

    pub(crate) fn covering(lattice: Lattice, bounds: Bounds) -> Self {
        let [rows, columns] = [bounds, bounds.transposed()].map(|tiles| Strips::new(tiles, MARGIN));
        Self { lattice, bounds, rows, columns, pages: None, has_sealed_corners: false }
    }

    /// The walls of a world, all there or all missing to begin with. Lines are tested only within
    /// its [bounds](Self::set_bounds).
    pub(crate) fn endless(lattice: Lattice, is_solid: bool) -> Self {
        let (bounds, rows, columns) = default();
        let pages = Some(Box::new([is_solid; 2].map(PagedRows::filled_with)));
        Self { lattice, bounds, rows, columns, pages, has_sealed_corners: false }
    }

    pub(crate) fn set_bounds(&mut self, bounds: Bounds) {
        debug_assert!(self.pages.is_some());
        self.bounds = bounds;
    }

    /// A rectangle around all that is no longer as [`Self::endless`] made it.
    pub(crate) fn edited_area(&self) -> Bounds {
        self.pages.as_ref().map_or(self.bounds, |pages| pages[0].pages.cells())
    }

    /// A copy of the part in `area`, as [`Self::crop_into`] makes it.
    pub(crate) fn cropped(&self, area: Bounds) -> Self {
        let mut part = Self::endless(self.lattice, false);
        self.crop_into(area, &mut part);
        part
    }

    /// Makes `part` a grid that covers just `area`. On a map, that must lie within the bounds.
    pub(crate) fn crop_into(&self, area: Bounds, part: &mut Self) {
        (part.lattice, part.bounds, part.pages) = (self.lattice, area, None);
        part.has_sealed_corners = self.has_sealed_corners;
        let lines = [
            (&mut part.rows, &self.rows, area),
            (&mut part.columns, &self.columns, area.transposed()),
        ];
        for (axis, (copy, source, area)) in lines.into_iter().enumerate() {
            copy.reset(area, MARGIN);
            match &self.pages {
                None => copy.copy_from(source, area),
                Some(pages) => pages[axis].copy_to(copy, area),
            }
        }
    }

    /// Whether a tile blocks sight.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        match &self.pages {
            None => self.bounds.contains(tile) && self.rows.get(tile),
            Some(pages) => pages[0].get(tile),
        }
    }

    /// The 64 tiles rightwards from one that is in or beside the bounds.
    #[inline]
    pub(super) fn word(&self, start: IVec2) -> u64 {
        match &self.pages {
            None => self.rows.word(start),
            Some(pages) => pages[0].word(start),
        }
    }

    /// Makes a tile a wall or a floor. Does nothing outside the grid.
    pub fn set(&mut self, tile: IVec2, wall: bool) {
        if let Some([rows, columns]) = self.pages.as_deref_mut() {
            rows.set(tile, wall);
            columns.set(tile.yx(), wall);
        } else if self.bounds.contains(tile) {
            self.rows.set(tile, wall);
            self.columns.set(tile.yx(), wall);
        }
    }

    /// Says whether that changed anything.
    pub(crate) fn seal_corners(&mut self, is_sealed: bool) -> bool {
        let is_sealed = is_sealed && self.lattice == Lattice::Square;
        std::mem::replace(&mut self.has_sealed_corners, is_sealed) != is_sealed
    }

    /// The wall that keeps a line from stepping between two neighbouring tiles, if any.
    #[inline]
    pub(super) fn seal_between(&self, from: IVec2, to: IVec2) -> Option<IVec2> {
        let sides = [from.with_x(to.x), from.with_y(to.y)];
        let is_diagonal = self.has_sealed_corners && from.cmpne(to).all();
        (is_diagonal && sides.iter().all(|&side| self.contains(side))).then_some(sides[0])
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
