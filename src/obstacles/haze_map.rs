//! The haze and the foliage on each cell of one map.

use bevy::{platform::collections::HashMap, prelude::*};

use super::foliage::FoliageMap;
use crate::geometry::{Bounds, CellSet, DirtyCells, Metric, Walls, block_tiles, tiles_between};

/// Haze is summed in whole steps, so that taking some away leaves exactly what was there.
pub(super) const STEPS_PER_TILE: f32 = 4096.0;

/// It takes no room until the map has haze.
#[derive(Default)]
pub(super) struct HazeMap {
    steps: HashMap<IVec2, i64>,
    /// The keys of `steps`, which most cells need not be looked up in.
    cells: CellSet,
    /// The parts of `steps` that have layers, by those.
    layered: HashMap<IVec2, Vec<(u32, i64)>>,
    pub foliage: FoliageMap,
    extent: Option<Bounds>,
    pub changed: DirtyCells,
    is_in_use: bool,
}

impl HazeMap {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { cells: CellSet::new(extent), foliage: FoliageMap::new(extent), extent, ..default() }
    }

    /// A rectangle around the haze of a world.
    pub fn paged_area(&self) -> Bounds {
        self.cells.pages().cells().union(self.foliage.paged_area())
    }

    pub fn mark(&mut self, cell: IVec2) {
        if !std::mem::replace(&mut self.is_in_use, true) {
            self.changed = DirtyCells::new(self.extent);
        }
        self.changed.mark(Bounds::around(cell, 0));
    }

    pub fn add(&mut self, cell: IVec2, steps: i64, layers: u32) {
        self.mark(cell);
        let total = self.steps.entry(cell).or_default();
        *total += steps;
        self.cells.set(cell, *total != 0);
        if *total == 0 {
            self.steps.remove(&cell);
        }
        if layers != 0 {
            let parts = self.layered.entry(cell).or_default();
            match parts.iter().position(|&part| part == (layers, -steps)) {
                Some(index) => _ = parts.swap_remove(index),
                None => parts.push((layers, steps)),
            }
            if parts.is_empty() {
                self.layered.remove(&cell);
            }
        }
    }

    #[inline]
    fn steps_on(&self, cell: IVec2, sees_through: u32) -> i64 {
        let parts =
            (sees_through != 0).then(|| self.layered.get(&cell)).flatten().into_iter().flatten();
        self.steps[&cell] - parts.filter(|it| it.0 & sees_through != 0).map(|it| it.1).sum::<i64>()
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
        let mut sum = 0;
        self.cells.any_grid(area, |grid| {
            let blocks = area.blocks().intersect(grid.blocks()).iter();
            let cells = blocks.flat_map(|block| block_tiles(block, grid.word(block)));
            sum += cells.map(|cell| i128::from(self.steps[&cell])).sum::<i128>();
            false
        });
        sum as f32 * 2.0 / STEPS_PER_TILE
    }

    /// The extra range used up between two centres. It is the same in both directions.
    pub fn between(&self, grid: &Walls, from: IVec2, to: IVec2, sees_through: u32) -> f32 {
        if from == to || self.is_empty() {
            return 0.0;
        }
        // Where the line runs between two cells each counts half, and so do the ends.
        let quarters: i64 = tiles_between(grid, from, to)
            .flatten()
            .filter(|&cell| self.cells.contains(cell))
            .map(|cell| {
                self.steps_on(cell, sees_through) * if cell == from || cell == to { 1 } else { 2 }
            })
            .sum();
        if quarters == 0 {
            return 0.0;
        }
        let length = |metric: Metric| metric.length(grid.lattice(), (to - from).as_vec2());
        let step = length(Metric::Euclidean) / length(Metric::Chebyshev);
        quarters as f32 / (4.0 * STEPS_PER_TILE) * step
    }
}
