//! The haze and the foliage on each cell of one map.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{amounts::Amounts, component::Cloud};
use crate::{
    geometry::lowered,
    grid::{Bounds, CellSet, Dirty},
    obstacles::foliage::FoliageMap,
};

/// Haze is summed in whole steps, so that taking some away leaves exactly what was there.
pub(in crate::obstacles) const UNITS_PER_TILE: f32 = 4096.0;

/// It takes no room until the map has haze.
#[derive(Clone, Default)]
pub(in crate::obstacles) struct HazeMap {
    steps: Amounts,
    /// The cells that have steps, so that most need not be looked up.
    cells: CellSet,
    /// The parts of `steps` that have layers, by those.
    layered: Vec<(u32, Amounts)>,
    /// The parts of `steps` that have a top.
    low_clouds: HashMap<IVec2, SmallVec<[Cloud; 1]>>,
    /// The cells with one of those, or with foliage that has a top.
    low_cells: CellSet,
    pub foliage: FoliageMap,
    pub changed: Dirty,
}

impl HazeMap {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self {
            cells: CellSet::new(extent),
            foliage: FoliageMap::new(extent),
            changed: Dirty::new(extent),
            ..default()
        }
    }

    /// A rectangle around the haze of a world.
    pub fn covered(&self) -> Bounds {
        self.cells.covered().union(self.foliage.covered())
    }

    /// Adds to some cells, which are given by block.
    pub fn add(&mut self, blocks: impl Iterator<Item = (IVec2, u64)>, steps: i64, layers: u32) {
        if layers != 0 && self.layered.iter().all(|part| part.0 != layers) {
            self.layered.push((layers, default()));
        }
        let mut part = self.layered.iter_mut().find(|part| part.0 == layers);
        for (block, cells) in blocks {
            self.cells.set_word(block, self.steps.add(block, cells, steps));
            part.as_mut().map(|(_, part)| part.add(block, cells, steps));
        }
        self.layered.retain(|(_, part)| !part.is_empty());
    }

    /// Notes that some of the haze on a cell has a top, or that this has gone.
    pub fn set_low_cloud(&mut self, cell: IVec2, cloud: Cloud, is_there: bool) {
        let clouds = self.low_clouds.entry(cell).or_default();
        if is_there {
            clouds.push(cloud);
        } else if let Some(index) = clouds.iter().position(|&other| other == cloud) {
            clouds.swap_remove(index);
        }
        if clouds.is_empty() {
            self.low_clouds.remove(&cell);
        }
        self.note_tops(cell);
    }

    /// Must be called when something with a top has come to a cell, or left it.
    pub fn note_tops(&mut self, cell: IVec2) {
        let has_tops = self.low_clouds.contains_key(&cell) || self.foliage.has_top_on(cell);
        self.low_cells.set(cell, has_tops);
    }

    /// Whether any haze or foliage in or just around `area` has a top.
    #[inline]
    pub fn has_tops_in(&self, area: Bounds) -> bool {
        self.low_cells.page_count() > 0 && self.low_cells.any_near(area)
    }

    /// The steps on a cell for a viewer, at a height above its ground.
    pub fn amount_at(&self, cell: IVec2, height: f32, sees_through: u32) -> i64 {
        let mut steps = self.reader(sees_through)(cell);
        if steps != 0 && self.low_cells.contains(cell) {
            for cloud in self.low_clouds.get(&cell).into_iter().flatten() {
                let is_below = cloud.top.is_some_and(|top| lowered(top) <= height);
                if is_below && cloud.layers & sees_through == 0 {
                    steps -= cloud.steps;
                }
            }
        }
        steps
    }

    /// Gives the steps on a cell for a viewer, as if no haze had a top. It is fastest for neighbours in turn.
    #[inline]
    pub(super) fn reader(&self, sees_through: u32) -> impl FnMut(IVec2) -> i64 {
        let mut last = (IVec2::MAX, None);
        move |cell| {
            let block = cell >> 3;
            if block != last.0 {
                last = (
                    block,
                    (self.cells.word(block) != 0).then(|| self.steps.block(block)).flatten(),
                );
            }
            last.1.map_or(0, |block| {
                let passed = self.layered.iter().filter(|part| part.0 & sees_through != 0);
                block.on(cell) - passed.map(|(_, part)| part.on(cell)).sum::<i64>()
            })
        }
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
}
