//! The foliage on each cell of one map, and what it hides.

use bevy::{math::I64Vec3, prelude::*};

use super::Plant;
use crate::{
    geometry::{CellLine, Lattice},
    grid::{BitGrid, Bounds},
    obstacles::{HazeBuffers, Obstacles, Viewpoint},
};

/// If foliage hides one cell from another, the nearest that is in the way, with its entity. `plant_on` gets a
/// step and a cell, and has nothing outside `area`.
pub(in crate::obstacles) fn first_foliage<'a>(
    lattice: Lattice,
    [from, to]: [IVec2; 2],
    area: Bounds,
    plant_on: impl Fn(i32, IVec2) -> Option<&'a Plant>,
) -> Option<(IVec2, Entity)> {
    let line = CellLine::new(lattice, from, to);
    if line.steps == 0 {
        return None;
    }
    let step_length = lattice.step_length(to - from);
    let starts_inside = plant_on(0, from).is_some();
    let on_side = |side: usize| {
        let mut first = None;
        let mut used = 0.0;
        // Whether it has been in the open, and the foliage that it went into after that.
        let mut was_outside = !starts_inside;
        let mut entered = None;
        for (step, pair) in line.pairs_in(area) {
            let cell = pair[side];
            let Some(plant) = plant_on(step, cell) else {
                was_outside = true;
                if entered.is_some() {
                    return entered;
                }
                continue;
            };
            if cell != from && cell != to {
                let here = Some((cell, plant.entity));
                first = first.or(here);
                entered = entered.or(here.filter(|_| was_outside));
                used += step_length / plant.depth;
                if used > 0.9999 {
                    return first;
                }
            }
        }
        // The line is followed only as far as the map goes.
        entered.filter(|_| plant_on(line.steps, to).is_none())
    };
    // As with walls, ties break all to one side or all to the other.
    on_side(0).filter(|_| on_side(1).is_some())
}

impl Obstacles {
    /// [`first_foliage`], where none has a top.
    pub(in crate::obstacles) fn foliage_on_flat_line(
        &self,
        viewer: &Viewpoint,
        to: IVec2,
    ) -> Option<(IVec2, Entity)> {
        first_foliage(self.lattice(), [viewer.position.cell, to], self.bounds(), |_, cell| {
            self.haze.foliage.plant_on(cell, 0.0, viewer.sees_through)
        })
    }

    /// Drops the cells of a view for which [`Self::foliage_on_flat_line`] finds any. Sums along the lines
    /// settle most of them, and only the rest are walked.
    pub fn drop_cells_behind_foliage(
        &self,
        viewer: &Viewpoint,
        buffers: &mut HazeBuffers,
        cells: &mut BitGrid,
    ) {
        /// The density of a plant that is seen one tile deep.
        const DENSEST: f32 = (1 << 24) as f32;

        let plant_on = |cell| self.haze.foliage.plant_on(cell, 0.0, viewer.sees_through);
        let from = viewer.position.cell;
        let lattice = self.lattice();
        let starts_inside = plant_on(from).is_some();
        let value_of = |cell, row: i32| {
            let density = |plant: &Plant| (DENSEST / plant.depth) as i64;
            plant_on(cell)
                .map_or(I64Vec3::ZERO, |plant| I64Vec3::new(1, row.into(), density(plant)))
        };
        let keep = |cell: IVec2, at_end: I64Vec3, sums: [I64Vec3; 2]| {
            let step = lattice.step_length(cell - from);
            let is_hidden = sums.map(|I64Vec3 { x: count, y: rows, z: density }| {
                // Plants in the first rows, with no gap, are the patch that the viewer stands in.
                let has_entered = count > 0 && !(starts_inside && 2 * rows == count * (count + 1));
                let used = density as f32 / DENSEST * step;
                if used > 1.005 || has_entered && at_end == I64Vec3::ZERO {
                    Some(true)
                } else {
                    (used < 0.995 && !has_entered).then_some(false)
                }
            });
            match is_hidden {
                [Some(false), _] | [_, Some(false)] => true,
                [Some(true), Some(true)] => false,
                _ => self.foliage_on_flat_line(viewer, cell).is_none(),
            }
        };
        buffers.foliage.retain(lattice, from, cells, value_of, keep);
    }
}
