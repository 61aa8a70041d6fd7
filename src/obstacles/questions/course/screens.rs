//! The *screens* that a course runs through, which are haze and foliage. One with a top counts only
//! where the line is below that.

use bevy::prelude::*;

use super::Course;
use crate::{
    geometry::CellLine,
    obstacles::{Obstacles, foliage::first_foliage},
};

impl<'a> Course<'a> {
    /// Returns the obstacles of the storey that the line is in at a step, the cell there, and the
    /// line's height above its ground.
    fn place_at(&self, line: CellLine, step: i32, cell: IVec2) -> (&'a Obstacles, IVec2, f32) {
        let storey = self.scenery.storey(self.storey_at(step, line.steps));
        let cell = cell + storey.offset;
        let ground = storey.floor_height + storey.obstacles.ground(cell);
        (storey.obstacles, cell, self.height_at(step as f32 / line.steps as f32) - ground)
    }

    /// The extra range that haze uses up on the way.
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

    /// If foliage hides the end of the line, the nearest cell that is in the way, with its entity.
    pub fn foliage(&self) -> Option<(IVec2, Entity)> {
        let line = self.cell_line();
        let ends = [self.from.position.cell, self.to.cell];
        first_foliage(self.scenery.lattice(), ends, self.area(), |step, cell| {
            let (obstacles, cell, height) = self.place_at(line, step, cell);
            obstacles.haze.foliage.plant_on(cell, height, self.from.sees_through)
        })
    }
}
