//! Adds up the haze between the centres of two cells.
//!
//! ```text
//!   cell      @     h     h     t      With `Haze(1.0)` on all four cells,
//!   counts   1/2    1     1    1/2     the line uses up 3 extra tiles.
//! ```
//!
//! Each step of a line has a pair of cells, which are the same cell unless the line runs exactly
//! between two. Each of the pair counts half, and at an end a quarter. So the sums are kept in
//! *quarters*, which are whole numbers.

use bevy::{math::I64Vec3, prelude::*};

use super::haze_map::UNITS_PER_TILE;
use crate::{
    geometry::{LineSums, cell_pairs_between},
    grid::{BitGrid, Bounds},
    obstacles::{Obstacles, Viewpoint},
};

/// If a rectangle of up to this many cells holds a line, a look at its blocks is faster than a walk
/// along the line.
const SMALL_AREA: u64 = 1024;

/// One thread's buffers for the haze and the foliage in a whole view.
#[derive(Default)]
pub(crate) struct HazeBuffers {
    haze: LineSums<i64>,
    pub(in crate::obstacles) foliage: LineSums<I64Vec3>,
}

impl Obstacles {
    /// The extra range that haze with no top uses up between two centres.
    pub(in crate::obstacles) fn haze_on_flat_line(&self, viewer: &Viewpoint, to: IVec2) -> f32 {
        let from = viewer.position.cell;
        if from == to {
            return 0.0;
        }
        let around = Bounds::new(from.min(to), from.max(to));
        if around.area() <= SMALL_AREA && !self.haze.is_near(around) {
            return 0.0;
        }

        let mut amount_on = self.haze.reader(viewer.sees_through);
        let quarters = cell_pairs_between(&self.walls, from, to).flatten().map(|cell| {
            let weight = if cell == from || cell == to { 1 } else { 2 };
            amount_on(cell) * weight
        });
        self.range_used(quarters.sum(), to - from)
    }

    /// Drops the cells of a view that fail `keep`, which gets a cell and its
    /// [`Self::haze_on_flat_line`]. A cell with no haze on its line may stay without a test.
    pub fn retain_through_haze(
        &self,
        viewer: &Viewpoint,
        buffers: &mut HazeBuffers,
        cells: &mut BitGrid,
        keep: impl Fn(IVec2, f32) -> bool,
    ) {
        let from = viewer.position.cell;
        let mut amount_on = self.haze.reader(viewer.sees_through);
        let at_start = amount_on(from);
        let keep_by_sums = |cell, at_end, [one_side, other_side]: [i64; 2]| {
            let quarters = 2 * (at_start + one_side + other_side + at_end);
            keep(cell, self.range_used(quarters, cell - from))
        };
        buffers.haze.retain(self.lattice(), from, cells, |cell, _| amount_on(cell), keep_by_sums);
    }

    /// Turns a sum of quarters into tiles of range. A slanted line goes further in each step, so it
    /// uses more.
    #[inline]
    pub(in crate::obstacles) fn range_used(&self, quarters: i64, offset: IVec2) -> f32 {
        if quarters == 0 {
            return 0.0;
        }
        quarters as f32 / (4.0 * UNITS_PER_TILE) * self.lattice().step_length(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    fn hazy_map() -> Obstacles {
        let mut map = map_of(&["...."; 4]);
        map.haze.add([(IVec2::ZERO, u64::MAX)].into_iter(), UNITS_PER_TILE as i64, 0);
        map
    }

    #[test]
    fn even_haze_costs_the_length_of_the_line() {
        let range_to = |cell| hazy_map().haze_on_flat_line(&eye_at(0.0, 0.0), cell);
        assert_eq!(range_to(ivec2(0, 0)), 0.0);
        assert_eq!(range_to(ivec2(3, 0)), 3.0);
        assert_near(range_to(ivec2(2, 1)), 5_f32.sqrt());
    }
}
