use bevy::{math::I64Vec3, prelude::*};

use super::haze_map::UNITS_PER_TILE;
use crate::{
    geometry::{LineSums, tiles_between},
    grid::{BitGrid, Bounds},
    obstacles::{Obstacles, Viewpoint},
};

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
        // For a short line, a look at the blocks around it is faster than a walk along it.
        let around = Bounds::new(from.min(to), from.max(to));
        if from == to || around.area() <= 1024 && !self.haze.is_near(around) {
            return 0.0;
        }
        // Where the line runs between two cells each counts half, and so do the ends.
        let mut steps_on = self.haze.reader(viewer.sees_through);
        let cells = tiles_between(&self.walls, from, to).flatten();
        let quarters =
            cells.map(|cell| steps_on(cell) * if cell == from || cell == to { 1 } else { 2 });
        self.range_used(quarters.sum(), to - from)
    }

    /// Drops the cells of a view that fail `keep`, which gets their [`Self::haze_on_flat_line`]. The cells
    /// for which that is 0 may stay without a test.
    pub fn retain_through_haze(
        &self,
        viewer: &Viewpoint,
        buffers: &mut HazeBuffers,
        cells: &mut BitGrid,
        keep: impl Fn(IVec2, f32) -> bool,
    ) {
        let from = viewer.position.cell;
        let mut steps_on = self.haze.reader(viewer.sees_through);
        let at_start = steps_on(from);
        let keep = |cell, at_end, [low, high]: [i64; 2]| {
            keep(cell, self.range_used(2 * (at_start + low + high + at_end), cell - from))
        };
        buffers.haze.retain(self.lattice(), from, cells, |cell, _| steps_on(cell), keep);
    }

    #[inline]
    pub(in crate::obstacles) fn range_used(&self, quarter_steps: i64, offset: IVec2) -> f32 {
        if quarter_steps == 0 {
            return 0.0;
        }
        quarter_steps as f32 / (4.0 * UNITS_PER_TILE) * self.lattice().step_length(offset)
    }
}
