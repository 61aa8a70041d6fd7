use std::fmt;

use bevy::prelude::*;

use super::{
    BitGrid, Bounds, Disc, Lattice, MAX_COORDINATE, Metric, Walls,
    far_scan::FarScan,
    near_scan::{MAX_DEPTH, NearScan},
};

/// The tiles that can be seen from one tile, by symmetric shadowcasting.
///
/// Keep one and [`cast`](Self::cast) with it again and again: it reuses its buffers.
#[derive(Clone, Default)]
pub struct FieldOfView {
    grid: Bounds,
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
        let in_reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE).contains(origin);
        let range = if in_reach && range >= 0.0 { range } else { -1.0 };
        let disc = Disc::new(walls.lattice(), metric, range);
        self.cast_in(walls, if in_reach { origin } else { IVec2::ZERO }, disc);
    }

    /// `origin` must be within [`MAX_COORDINATE`].
    #[inline]
    pub(crate) fn cast_in(&mut self, walls: &Walls, origin: IVec2, disc: Disc) {
        self.grid = walls.bounds();
        self.is_near = walls.lattice() == Lattice::Square
            && (1..=MAX_DEPTH).contains(&disc.extent())
            && self.grid.contains(origin);
        if self.is_near {
            self.near.cast(walls, origin, disc);
        } else {
            self.far.cast(walls, origin, disc);
        }
    }

    /// Whether a tile was seen.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.grid.contains(tile)
            && if self.is_near { self.near.contains(tile) } else { self.far.contains(tile) }
    }

    /// Each tile seen, once, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        let near = self.is_near.then(|| self.near.iter()).into_iter().flatten();
        let far = (!self.is_near).then(|| self.far.iter()).into_iter().flatten();
        near.filter(|&tile| self.grid.contains(tile)).chain(far)
    }

    /// A small grid is padded to `usual`, since loops over grids of one shape miss no branches.
    pub(crate) fn copy_to(&self, grid: &mut BitGrid, usual: Bounds) {
        if self.is_near {
            self.near.copy_to(grid, usual, self.grid);
        } else {
            self.far.copy_to(grid);
        }
    }
}

impl fmt::Debug for FieldOfView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
