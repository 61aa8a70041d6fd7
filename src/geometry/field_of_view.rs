use std::fmt;

use bevy::prelude::*;

use super::{
    DenseWalls, Disc, Lattice, MAX_COORDINATE, Metric, Walls, far_scan::FarScan,
    near_scan::NearScan,
};
use crate::grid::{BitGrid, Bounds};

/// The tiles that can be seen from one tile, by symmetric shadowcasting. The [module](super) has an example.
///
/// Keep one and [`cast`](Self::cast) with it again and again: it reuses its buffers.
#[doc(alias = "FOV", alias = "shadowcasting", alias = "viewshed")]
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
        let origin = if in_reach { origin } else { IVec2::ZERO };
        let walls = walls.dense(walls.bounds()).expect("`Walls::new` makes a bounded grid");
        self.cast_in(walls, origin, disc);
    }

    /// `origin` must be within [`MAX_COORDINATE`].
    #[inline]
    pub(crate) fn cast_in(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc) {
        self.grid = walls.bounds;
        let starts_near =
            walls.lattice == Lattice::Square && disc.extent() >= 1 && self.grid.contains(origin);
        if starts_near {
            self.near.cast(walls, origin, disc);
        }
        self.is_near = starts_near && !self.near.has_survivors();
        if !self.is_near {
            self.far.cast(walls, origin, disc, starts_near.then_some(&self.near));
        }
    }

    /// Whether a tile was seen.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.grid.contains(tile)
            && if self.is_near { self.near.contains(tile) } else { self.far.contains(tile) }
    }

    /// Each tile seen, once, in no particular order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        let far = (!self.is_near).then(|| {
            let mut tiles = BitGrid::default();
            self.far.copy_to(&mut tiles);
            tiles.into_cells()
        });
        self.near.tiles(if self.is_near { self.grid } else { Bounds::EMPTY }, far)
    }

    pub(crate) fn copy_to(&self, grid: &mut BitGrid) {
        if !self.is_near {
            return self.far.copy_to(grid);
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
