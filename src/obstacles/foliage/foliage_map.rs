//! The plants on each cell of one space.

use bevy::prelude::*;

use crate::{geometry::lowered, obstacles::containers::CellLists};

/// What one entity of foliage or brush puts on each of its tiles.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::obstacles) struct Plant {
    pub entity: Entity,
    /// How many tiles an observer sees into it. Brush does not use this.
    pub depth: f32,
    pub layers: u32,
    /// Its top above the ground, if it is low.
    pub top: Option<f32>,
}

pub(in crate::obstacles) type FoliageMap = CellLists<Plant>;

impl FoliageMap {
    pub fn has_top_on(&self, cell: IVec2) -> bool {
        self.on(cell).iter().any(|plant| plant.top.is_some())
    }

    /// The densest plant on a cell that reaches above a height, and that a viewer does not see
    /// through.
    #[inline]
    pub fn plant_on(&self, cell: IVec2, height: f32, sees_through: u32) -> Option<&Plant> {
        let plants = self.on(cell).iter().filter(|plant| {
            plant.layers & sees_through == 0 && plant.top.is_none_or(|top| lowered(top) > height)
        });
        plants.min_by(|a, b| a.depth.total_cmp(&b.depth).then(a.entity.cmp(&b.entity)))
    }
}
