//! The haze and the foliage that a course runs through. What has a top counts only where the line is below that.

use bevy::prelude::*;

use super::Course;
use crate::{
    geometry::CellLine,
    obstacles::{Obstacles, foliage::first_foliage},
};

impl<'a> Course<'a> {
    /// The obstacles that it is among at a step, the cell there, and its height above that cell's ground.
    fn place_at(&self, line: CellLine, step: i32, cell: IVec2) -> (&'a Obstacles, IVec2, f32) {
        let storey = self.scenery.storey(self.storey_at(step, line.steps));
        let cell = cell + storey.offset;
        let ground = storey.floor_height + storey.obstacles.ground(cell);
        (storey.obstacles, cell, self.height_at(step as f32 / line.steps as f32) - ground)
    }

    pub fn haze(&self) -> f32 {
        let line = self.cell_line();
        if line.steps == 0 {
            return 0.0;
        }
        let mut quarters = 0;
        for (step, pair) in line.pairs_in(self.area()) {
            // Where the line runs between two cells each counts half, and so do the ends.
            let weight = if step == 0 || step == line.steps { 1 } else { 2 };
            for cell in pair {
                let (obstacles, cell, height) = self.place_at(line, step, cell);
                quarters += weight * obstacles.haze.amount_at(cell, height, self.from.sees_through);
            }
        }
        self.scenery.range_used(quarters, self.to.cell - self.from.position.cell)
    }

    pub fn foliage(&self) -> Option<(IVec2, Entity)> {
        let line = self.cell_line();
        let ends = [self.from.position.cell, self.to.cell];
        first_foliage(self.scenery.lattice(), ends, self.area(), |step, cell| {
            let (obstacles, cell, height) = self.place_at(line, step, cell);
            obstacles.haze.foliage.plant_on(cell, height, self.from.sees_through)
        })
    }
}
