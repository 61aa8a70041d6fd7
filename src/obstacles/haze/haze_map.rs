//! The haze and the foliage on each cell of one space. They are stored together, since they share
//! their marks of change.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use super::{amounts::Amounts, component::Cloud};
use crate::{
    geometry::lowered,
    grid::{Bounds, CellSet},
    obstacles::{containers::set_on_cell, foliage::FoliageMap},
};

/// Haze is summed in whole units, so that taking a cloud away leaves exactly what was there before.
pub(in crate::obstacles) const UNITS_PER_TILE: f32 = 4096.0;

/// It takes no room until the map has haze.
#[derive(Clone, Default)]
pub(in crate::obstacles) struct HazeMap {
    /// The sum of all clouds on each cell.
    total: Amounts,
    /// The cells that have haze, so that most need no look-up in `total`.
    cells: CellSet,
    /// The parts of `total` that some viewers see through.
    layered: Vec<LayeredHaze>,
    /// The parts of `total` that have a top.
    low_clouds: HashMap<IVec2, SmallVec<[Cloud; 1]>>,
    /// The cells with a cloud or a plant that has a top.
    low_cells: CellSet,
    pub foliage: FoliageMap,
}

/// The sum of the clouds that have the same layers.
#[derive(Clone)]
struct LayeredHaze {
    layers: u32,
    amounts: Amounts,
}

impl HazeMap {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { cells: CellSet::new(extent), foliage: FoliageMap::new(extent), ..default() }
    }

    /// A rectangle around the haze and the foliage of a world.
    pub fn covered(&self) -> Bounds {
        self.cells.covered().union(self.foliage.covered())
    }

    /// Adds an amount to some cells, which are given by block. A negative amount takes haze away.
    pub fn add(&mut self, blocks: impl Iterator<Item = (IVec2, u64)>, amount: i64, layers: u32) {
        if layers != 0 && self.layered.iter().all(|part| part.layers != layers) {
            self.layered.push(LayeredHaze { layers, amounts: default() });
        }
        let mut part = self.layered.iter_mut().find(|part| part.layers == layers);

        for (block, cells) in blocks {
            let hazy_cells = self.total.add(block, cells, amount);
            self.cells.set_word(block, hazy_cells);
            if let Some(part) = &mut part {
                part.amounts.add(block, cells, amount);
            }
        }
        self.layered.retain(|part| !part.amounts.is_empty());
    }

    /// Lists a cloud with a top on a cell, or removes it. [`Self::add`] deals with its amount.
    pub fn set_low_cloud(&mut self, cell: IVec2, cloud: Cloud, is_there: bool) {
        set_on_cell(&mut self.low_clouds, cell, cloud, is_there);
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

    /// The haze on a cell for a viewer, at a height above its ground.
    pub fn amount_at(&self, cell: IVec2, height: f32, sees_through: u32) -> i64 {
        let mut amount = self.reader(sees_through)(cell);
        if amount != 0 && self.low_cells.contains(cell) {
            for cloud in self.low_clouds.get(&cell).into_iter().flatten() {
                let is_below = cloud.top.is_some_and(|top| lowered(top) <= height);
                // The reader has left out the clouds that the viewer sees through.
                if is_below && cloud.layers & sees_through == 0 {
                    amount -= cloud.amount;
                }
            }
        }
        amount
    }

    /// Returns a function for the haze on a cell for a viewer, as if no haze had a top. The
    /// function remembers the last block, so it is fastest along a line.
    #[inline]
    pub(super) fn reader(&self, sees_through: u32) -> impl FnMut(IVec2) -> i64 {
        let mut last_block = IVec2::MAX;
        let mut last_amounts = None;
        #[inline(always)]
        move |cell| {
            let block = cell >> 3;
            if block != last_block {
                last_block = block;
                last_amounts =
                    if self.cells.word(block) == 0 { None } else { self.total.block(block) };
            }
            let Some(amounts) = last_amounts else { return 0 };

            let passed = self.layered.iter().filter(|part| part.layers & sees_through != 0);
            amounts.on(cell) - passed.map(|part| part.amounts.on(cell)).sum::<i64>()
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.total.is_empty()
    }

    /// Whether there is haze in or just around `area`.
    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_empty() && self.cells.any_near(area)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_above_a_cloud_or_through_its_layer_does_not_meet_it() {
        let mut haze = HazeMap::default();
        let first_cell = [(IVec2::ZERO, 1)];
        haze.add(first_cell.into_iter(), 10, 0b1);
        haze.add(first_cell.into_iter(), 3, 0);
        haze.set_low_cloud(IVec2::ZERO, Cloud { amount: 3, layers: 0, top: Some(0.5) }, true);

        assert_eq!(haze.amount_at(IVec2::ZERO, 0.2, 0), 13);
        assert_eq!(haze.amount_at(IVec2::ZERO, 0.8, 0), 10);
        assert_eq!(haze.amount_at(IVec2::ZERO, 0.2, 0b1), 3);
    }
}
