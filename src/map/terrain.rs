use bevy::{platform::collections::HashMap, prelude::*};

use super::{DirtyBlocks, Layout};
use crate::geometry::{BitGrid, Bounds, Metric, Walls, tiles_between};

/// Haze is summed in whole steps, so that taking some away leaves exactly what was there.
pub(super) const HAZE_STEPS_PER_TILE: f32 = 4096.0;

/// What stands in the way on one map, by cell.
pub(crate) struct Obstacles {
    pub walls: Walls,
    /// For each cell that more than one thing blocks, how many more.
    extra_blockers: HashMap<IVec2, u32>,
    haze: HashMap<IVec2, i64>,
    total_haze: i128,
    /// Empty until the map has haze.
    pub hazy: BitGrid,
    pub changed_walls: DirtyBlocks,
    pub changed_haze: DirtyBlocks,
    /// Counts changes to the walls, for those who may miss an update.
    pub revision: u32,
}

impl Obstacles {
    pub fn new(layout: &Layout) -> Self {
        Self {
            walls: Walls::covering(layout.lattice(), layout.cells()),
            extra_blockers: default(),
            haze: default(),
            total_haze: 0,
            hazy: default(),
            changed_walls: DirtyBlocks::new(layout.cells()),
            changed_haze: default(),
            revision: 0,
        }
    }

    pub(super) fn block(&mut self, cell: IVec2) {
        if self.walls.contains(cell) {
            *self.extra_blockers.entry(cell).or_default() += 1;
        } else {
            self.set_wall(cell, true);
        }
    }

    pub(super) fn unblock(&mut self, cell: IVec2) {
        match self.extra_blockers.get_mut(&cell) {
            None => self.set_wall(cell, false),
            Some(1) => _ = self.extra_blockers.remove(&cell),
            Some(extra) => *extra -= 1,
        }
    }

    fn set_wall(&mut self, cell: IVec2, wall: bool) {
        self.walls.set(cell, wall);
        self.changed_walls.mark(Bounds::around(cell, 0));
        self.revision = self.revision.wrapping_add(1);
    }

    pub(super) fn add_haze(&mut self, cell: IVec2, steps: i64) {
        if self.hazy.words().is_empty() {
            self.hazy = BitGrid::new(self.walls.bounds());
            self.changed_haze = DirtyBlocks::new(self.walls.bounds());
        }
        self.total_haze += i128::from(steps);
        let total = self.haze.entry(cell).or_default();
        *total += steps;
        self.hazy.set(cell, *total != 0);
        if *total == 0 {
            self.haze.remove(&cell);
        }
        self.changed_haze.mark(Bounds::around(cell, 0));
    }

    #[inline]
    pub fn has_haze(&self) -> bool {
        !self.haze.is_empty()
    }

    /// More than [`Self::haze_between`] gives for any two cells.
    pub fn haze_ceiling(&self) -> f32 {
        self.total_haze as f32 * 2.0 / HAZE_STEPS_PER_TILE
    }

    /// The extra range used up between two centres. It is the same in both directions.
    pub fn haze_between(&self, from: IVec2, to: IVec2) -> f32 {
        if from == to || !self.has_haze() {
            return 0.0;
        }
        // Where the line runs between two cells each counts half, and so do the ends.
        let quarters: i64 = tiles_between(&self.walls, from, to)
            .flatten()
            .filter(|&cell| self.hazy.contains(cell))
            .map(|cell| self.haze[&cell] * if cell == from || cell == to { 1 } else { 2 })
            .sum();
        if quarters == 0 {
            return 0.0;
        }
        let length = |metric: Metric| metric.length(self.walls.lattice(), (to - from).as_vec2());
        let step = length(Metric::Euclidean) / length(Metric::Chebyshev);
        quarters as f32 / (4.0 * HAZE_STEPS_PER_TILE) * step
    }
}
