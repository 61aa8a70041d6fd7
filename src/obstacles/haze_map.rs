//! The haze on each cell of one map.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::geometry::{BitGrid, Bounds, DirtyBlocks, Metric, Walls, block_tiles, tiles_between};

/// Haze is summed in whole steps, so that taking some away leaves exactly what was there.
pub(super) const STEPS_PER_TILE: f32 = 4096.0;

/// It takes no room until the map has haze.
#[derive(Default)]
pub(super) struct HazeMap {
    steps: HashMap<IVec2, i64>,
    /// The keys of `steps`, which most cells need not be looked up in.
    cells: BitGrid,
    pub changed: DirtyBlocks,
}

impl HazeMap {
    pub fn add(&mut self, cell: IVec2, steps: i64, map: Bounds) {
        if self.cells.words().is_empty() {
            (self.cells, self.changed) = (BitGrid::new(map), DirtyBlocks::new(map));
        }
        let total = self.steps.entry(cell).or_default();
        *total += steps;
        self.cells.set(cell, *total != 0);
        if *total == 0 {
            self.steps.remove(&cell);
        }
        self.changed.mark(Bounds::around(cell, 0));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether there is haze in or just around `area`.
    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_empty() && self.cells.any_near(area)
    }

    /// More than [`Self::between`] gives for any two cells of `area`.
    pub fn ceiling(&self, area: Bounds) -> f32 {
        let blocks = area.blocks().intersect(self.cells.blocks()).iter();
        let cells = blocks.flat_map(|block| block_tiles(block, self.cells.word(block)));
        cells.map(|cell| i128::from(self.steps[&cell])).sum::<i128>() as f32 * 2.0 / STEPS_PER_TILE
    }

    /// The extra range used up between two centres. It is the same in both directions.
    pub fn between(&self, grid: &Walls, from: IVec2, to: IVec2) -> f32 {
        if from == to || self.is_empty() {
            return 0.0;
        }
        // Where the line runs between two cells each counts half, and so do the ends.
        let quarters: i64 = tiles_between(grid, from, to)
            .flatten()
            .filter(|&cell| self.cells.contains(cell))
            .map(|cell| self.steps[&cell] * if cell == from || cell == to { 1 } else { 2 })
            .sum();
        if quarters == 0 {
            return 0.0;
        }
        let length = |metric: Metric| metric.length(grid.lattice(), (to - from).as_vec2());
        let step = length(Metric::Euclidean) / length(Metric::Chebyshev);
        quarters as f32 / (4.0 * STEPS_PER_TILE) * step
    }
}
