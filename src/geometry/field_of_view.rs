//! The field of view from one tile. It chooses the scan that suits each cast.

use std::fmt;

use bevy::prelude::*;

use super::{
    DenseWalls, Disc, Lattice, MAX_COORDINATE, Metric, Walls,
    scans::{FarScan, NearScan},
};
use crate::grid::{BitGrid, Bounds};

/// The tiles that can be seen from one tile, by symmetric shadowcasting. The [module](super) has an
/// example.
///
/// Keep one and [`cast`](Self::cast) with it many times, because it reuses its buffers.
#[doc(alias = "FOV", alias = "shadowcasting", alias = "viewshed")]
#[derive(Clone, Default)]
pub struct FieldOfView {
    /// The bounds of the walls of the last cast.
    grid: Bounds,
    /// Whether the result of the last cast is in `near`. If not, it is in `far`.
    is_near: bool,
    near: NearScan,
    far: FarScan,
}

impl FieldOfView {
    /// Replaces the contents with the tiles of the grid that are in range of `origin` and that no
    /// wall hides.
    ///
    /// The origin may be off the grid, up to [`MAX_COORDINATE`]. Nothing is seen from further out,
    /// or with a negative or NaN range.
    pub fn cast(&mut self, walls: &Walls, origin: IVec2, range: f32, metric: Metric) {
        // A disc with a negative range holds nothing.
        const NO_RANGE: f32 = -1.0;

        let in_reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE).contains(origin);
        let range = if in_reach && range >= 0.0 { range } else { NO_RANGE };
        let origin = if in_reach { origin } else { IVec2::ZERO };

        let disc = Disc::new(walls.lattice(), metric, range);
        let walls = walls.dense(walls.bounds()).expect("`Walls::new` makes a bounded grid");
        self.cast_in(walls, origin, disc);
    }

    /// Casts over one page of walls. `origin` must be within [`MAX_COORDINATE`].
    #[inline]
    pub(crate) fn cast_in(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc) {
        self.grid = walls.bounds;
        let starts_near =
            walls.lattice == Lattice::Square && disc.extent() >= 1 && self.grid.contains(origin);
        if !starts_near {
            self.is_near = false;
            self.far.cast(walls, origin, disc, None);
            return;
        }

        self.near.cast(walls, origin, disc);
        self.is_near = !self.near.has_survivors();
        if !self.is_near {
            self.far.cast(walls, origin, disc, Some(&self.near));
        }
    }

    /// Whether a tile was seen.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        if !self.grid.contains(tile) {
            return false;
        }
        if self.is_near { self.near.contains(tile) } else { self.far.contains(tile) }
    }

    /// Each tile seen, once, in no particular order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        // Both cases must return the same type. So a far result is chained to an empty near one.
        let (near_area, far_cells) = if self.is_near {
            (self.grid, None)
        } else {
            let mut cells = BitGrid::default();
            self.far.copy_to(&mut cells);
            (Bounds::EMPTY, Some(cells.into_cells()))
        };
        self.near.cells(near_area, far_cells)
    }

    /// Replaces the contents of `grid` with the cells that were seen.
    pub(crate) fn copy_to(&self, grid: &mut BitGrid) {
        if !self.is_near {
            self.far.copy_to(grid);
            return;
        }
        grid.reset(self.near.reached().intersect(self.grid));
        self.near.add_to(grid);
        grid.clip(self.grid);
    }
}

impl fmt::Debug for FieldOfView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_is_listed_once_by_every_scan() {
        let walls = Walls::new(Lattice::Square, uvec2(100, 100)).unwrap();
        let mut view = FieldOfView::default();
        // These are a near scan, one that goes onward, and one from off the grid.
        for (origin, range, count) in [
            (ivec2(50, 50), 2.0, 5 * 5),
            (ivec2(50, 50), 40.0, 81 * 81),
            (ivec2(-1, 50), 2.0, 2 * 5),
        ] {
            view.cast(&walls, origin, range, Metric::Chebyshev);
            assert_eq!(view.iter().count(), count);
            assert_eq!(view.iter().collect::<Vec<_>>().len(), count);
        }
    }

    #[test]
    fn nothing_is_seen_with_a_bad_range_or_origin() {
        let walls = Walls::new(Lattice::Square, uvec2(4, 4)).unwrap();
        let mut view = FieldOfView::default();
        for (origin, range) in [(IVec2::ONE, -0.5), (IVec2::ONE, f32::NAN), (IVec2::MAX, 1e12)] {
            view.cast(&walls, origin, range, Metric::Euclidean);
            assert_eq!(view.iter().next(), None);
        }
    }
}
