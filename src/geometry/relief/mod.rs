//! Ground and low walls, and the cells that they hide.
//!
//! The line of sight climbs evenly from the eye to its end, one step for each cell. It ends above
//! the ground of its last cell:
//!
//! ```text
//! height 2               #       x     At step 3 of 5 the line is at 1.6, and the ground is at 2.
//! height 1   @           #       #     So x is hidden. Ground that only grazes the line hides nothing.
//! step       0   1   2   3   4   5
//! ```
//!
//! Put another way, each cell has a *slope* from the eye: its height above the eye, divided by its
//! steps. The steepest slope on the way to a cell is the *horizon* there, and the cell is hidden if
//! the end of its line has a lower slope. Above, the horizon is 1/3 and the slope of x is 1/5.
//!
//! `near` follows every line and is used for short ranges. `far` carries the horizon from row to
//! row and is used for long ones.

mod far;
mod near;

use std::ops::{Mul, Sub};

use bevy::prelude::*;

use super::{Disc, Lattice, sector::Sector};
use crate::grid::{BitGrid, Bounds};

/// The heights of one cell: that of its ground, and that of its low wall or else its ground again.
pub(crate) type Column = [f32; 2];

/// How far above its ground a cell is looked at. It is also the height of anything that sets none.
pub(crate) const USUAL_HEIGHT: f32 = 1.0;

/// The height that a line must be below to be blocked by `top`. It is a little lower, so that a
/// grazing line still passes after rounding.
#[inline(always)]
pub(crate) fn lowered<T: Mul<f32, Output = T> + Sub<f32, Output = T>>(top: T) -> T {
    top * (1.0 - 1e-6) - 1e-4
}

/// The height at which the line to a cell ends: the usual height above its ground, or the top of a
/// higher wall.
#[inline(always)]
pub(crate) fn cell_top([ground, top]: Column) -> f32 {
    let usual = ground + USUAL_HEIGHT;
    // This is faster than `f32::max`, which has to handle NaN.
    if top > usual { top } else { usual }
}

/// The heights of a grid. Outside it the ground is at 0.
#[derive(Clone, Default)]
pub(crate) struct Relief {
    bounds: Bounds,
    /// The heights of the cells, row by row.
    columns: Vec<Column>,
}

/// Where a cast over a relief starts.
#[derive(Clone, Copy)]
pub(crate) struct Lookout {
    pub cell: IVec2,
    /// The height of the eye, with that of its ground included.
    pub height: f32,
    /// Higher ground than this is not seen.
    pub highest_ground: f32,
    /// Whether any wall is near. If none is, the [ties](ReliefScan::ties) need not be listed.
    pub has_walls_near: bool,
}

/// The buffers for casts over a relief.
#[derive(Default)]
pub(crate) struct ReliefScan {
    near: near::LineTreeScan,
    far: far::HorizonScan,
    /// The cells that the last cut left open on only one side of a tie. A wall may still block that
    /// side, so the caller must test them again.
    pub ties: Vec<IVec2>,
}

impl ReliefScan {
    /// Drops from `open` the cells within a disc that the relief hides.
    #[inline]
    pub fn cut(&mut self, relief: &Relief, from: Lookout, disc: Disc, open: &mut BitGrid) {
        self.ties.clear();
        if disc.extent() <= near::MAX_DEPTH {
            self.near.cut(relief, from, disc, open, &mut self.ties);
        } else {
            self.far.cut(relief, from, disc, open, &mut self.ties);
        }
    }
}

/// The *wedges* around a cell, which are the eighths of a square or the sixths of a hexagon. In
/// each, the columns run from 0 to the depth.
fn wedges(lattice: Lattice) -> impl Iterator<Item = Sector> {
    lattice.sectors().flat_map(|sector| {
        // A quadrant also has negative columns, which are the positive ones of its mirror image.
        let mirrored = Sector { along: -sector.along, ..sector };
        let count = if sector.first_slope < 0 { 2 } else { 1 };
        [sector, mirrored].into_iter().take(count)
    })
}

impl Relief {
    /// Flat ground.
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, columns: vec![[0.0; 2]; bounds.size().element_product() as usize] }
    }

    #[inline]
    fn index_of(&self, cell: IVec2) -> usize {
        let local = cell - self.bounds.min;
        (local.y * (self.bounds.max.x - self.bounds.min.x + 1) + local.x) as usize
    }

    #[inline]
    pub fn get(&self, cell: IVec2) -> Column {
        if self.bounds.contains(cell) { self.columns[self.index_of(cell)] } else { [0.0; 2] }
    }

    /// Sets the heights of a cell, which must be on the grid.
    pub fn set(&mut self, cell: IVec2, column: Column) {
        let index = self.index_of(cell);
        self.columns[index] = column;
    }

    /// Copies the heights of the cells that are on both grids.
    pub fn copy_from(&mut self, source: &Self) {
        let shared = self.bounds.intersect(source.bounds);
        let width = shared.size().x as usize;
        for row in 0..shared.size().y {
            let start = shared.min + IVec2::Y * row;
            let to = self.index_of(start);
            let from = source.index_of(start);
            self.columns[to..][..width].copy_from_slice(&source.columns[from..][..width]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Metric;

    /// One range for the near scan, and one for the far scan.
    const RANGES: [f32; 2] = [10.0, 100.0];

    /// Casts from a height of 1 at (0, 0), over flat ground with some cells raised.
    fn cast(raised: &[(IVec2, f32)], range: f32) -> (BitGrid, Vec<IVec2>) {
        let bounds = Bounds::of_block(IVec2::ZERO);
        let mut relief = Relief::new(bounds);
        for &(cell, ground) in raised {
            relief.set(cell, [ground; 2]);
        }

        let from =
            Lookout { cell: IVec2::ZERO, height: 1.0, highest_ground: 9.0, has_walls_near: true };
        let mut open = BitGrid::from_words(bounds, |_| u64::MAX);
        let mut scan = ReliefScan::default();
        scan.cut(&relief, from, Disc::new(Lattice::Square, Metric::Euclidean, range), &mut open);
        (open, scan.ties)
    }

    #[test]
    fn ground_above_the_line_hides_its_end_and_grazing_does_not() {
        for range in RANGES {
            let sees_past = |ridge: f32| {
                let (open, _) = cast(&[(ivec2(3, 0), ridge), (ivec2(5, 0), 1.0)], range);
                open.contains(ivec2(5, 0))
            };
            assert!(!sees_past(2.0));
            assert!(sees_past(1.6));
        }
    }

    #[test]
    fn a_cell_that_is_open_on_one_side_is_listed_as_a_tie() {
        // The line to (2, 1) runs between (1, 0) and (1, 1).
        for range in RANGES {
            let (open, ties) = cast(&[(ivec2(1, 0), 5.0)], range);
            assert!(open.contains(ivec2(2, 1)) && ties.contains(&ivec2(2, 1)));

            let (open, _) = cast(&[(ivec2(1, 0), 5.0), (ivec2(1, 1), 5.0)], range);
            assert!(!open.contains(ivec2(2, 1)));
        }
    }
}
