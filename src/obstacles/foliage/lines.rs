//! What foliage hides.
//!
//! Each plant between the ends of a line uses up `1 / depth` of its sight for each tile of the way.
//! The line is blocked when all is used up, or when it comes out of foliage that it went into from
//! the open.
//!
//! ```text
//!   @ . F F F .      With `Foliage(2.0)`, the first two F are seen. They use up all sight.
//!   @ . F . . .      The F is seen, and nothing behind it.
//!   @ F . . . .      If @ stands in foliage too, it sees out, since its line never went into any.
//! ```

use bevy::{math::I64Vec3, prelude::*};

use super::Plant;
use crate::{
    geometry::{CellLine, Lattice},
    grid::{BitGrid, Bounds},
    obstacles::{HazeBuffers, Obstacles, Viewpoint},
};

/// A line is blocked when it has used more than this share of its sight. It is 1, less some room
/// for rounding.
const ALL_SIGHT: f32 = 0.9999;

/// The density of a plant that is seen one tile deep. Densities are whole numbers, so that their
/// sums are exact.
const DENSEST: f32 = (1 << 24) as f32;

/// A sum of densities is rounded otherwise than a walk along the line. So it settles only the
/// shares outside these two.
const SURELY_HIDDEN: f32 = 1.005;
const SURELY_SEEN: f32 = 0.995;

/// If foliage hides one cell from another, returns the nearest cell that is in the way, with its
/// entity.
///
/// `plant_on` gets a step of the line and a cell. It must find no plant outside `area`.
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

    let blocker_on_side = |side: usize| {
        let mut first = None;
        let mut used = 0.0;
        let mut was_outside = !starts_inside;
        // The first plant that the line went into from the open.
        let mut entered = None;
        for (step, pair) in line.pairs_in(area) {
            let cell = pair[side];
            let Some(plant) = plant_on(step, cell) else {
                if entered.is_some() {
                    return entered;
                }
                was_outside = true;
                continue;
            };
            if cell == from || cell == to {
                continue;
            }

            let here = Some((cell, plant.entity));
            first = first.or(here);
            if was_outside {
                entered = entered.or(here);
            }
            used += step_length / plant.depth;
            if used > ALL_SIGHT {
                return first;
            }
        }
        // The loop stops where the map does, so the line may come out of the foliage beyond that.
        if entered.is_some() && plant_on(line.steps, to).is_none() { entered } else { None }
    };

    // As with walls, ties break all to one side or all to the other, and both sides must be
    // blocked.
    let blocker = blocker_on_side(0)?;
    blocker_on_side(1)?;
    Some(blocker)
}

impl Obstacles {
    /// Runs [`first_foliage`] where no plant has a top.
    pub(in crate::obstacles) fn foliage_on_flat_line(
        &self,
        viewer: &Viewpoint,
        to: IVec2,
    ) -> Option<(IVec2, Entity)> {
        first_foliage(self.lattice(), [viewer.position.cell, to], self.bounds(), |_, cell| {
            self.haze.foliage.plant_on(cell, 0.0, viewer.sees_through)
        })
    }

    /// Drops the cells of a view that [`Self::foliage_on_flat_line`] finds hidden. Sums along the
    /// lines settle most cells, and only the lines to the others are walked.
    pub fn drop_cells_behind_foliage(
        &self,
        viewer: &Viewpoint,
        buffers: &mut HazeBuffers,
        cells: &mut BitGrid,
    ) {
        let plant_on = |cell| self.haze.foliage.plant_on(cell, 0.0, viewer.sees_through);
        let from = viewer.position.cell;
        let lattice = self.lattice();
        let starts_inside = plant_on(from).is_some();

        // Three sums are made at once: of the number of plants, of their rows, and of their
        // densities.
        let value_of = |cell, row: i32| match plant_on(cell) {
            Some(plant) => I64Vec3::new(1, row.into(), (DENSEST / plant.depth) as i64),
            None => I64Vec3::ZERO,
        };
        let keep = |cell: IVec2, at_end: I64Vec3, sides: [I64Vec3; 2]| {
            let step_length = lattice.step_length(cell - from);
            let ends_inside = at_end != I64Vec3::ZERO;
            match sides.map(|sums| judge_sums(sums, step_length, starts_inside, ends_inside)) {
                [Verdict::Seen, _] | [_, Verdict::Seen] => true,
                [Verdict::Hidden, Verdict::Hidden] => false,
                _ => self.foliage_on_flat_line(viewer, cell).is_none(),
            }
        };
        buffers.foliage.retain(lattice, from, cells, value_of, keep);
    }
}

/// What the sums along one side of a line say about its end.
#[derive(Clone, Copy)]
enum Verdict {
    Seen,
    Hidden,
    Unsure,
}

#[inline]
fn judge_sums(sums: I64Vec3, step_length: f32, starts_inside: bool, ends_inside: bool) -> Verdict {
    let I64Vec3 { x: count, y: rows, z: density } = sums;
    // The rows add up to 1 + 2 + ... + count only if the plants fill the first rows with no gap.
    let is_own_patch = starts_inside && 2 * rows == count * (count + 1);
    let has_entered = count > 0 && !is_own_patch;
    let used = density as f32 / DENSEST * step_length;

    if used > SURELY_HIDDEN || has_entered && !ends_inside {
        Verdict::Hidden
    } else if used < SURELY_SEEN && !has_entered {
        Verdict::Seen
    } else {
        Verdict::Unsure
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    /// Returns `o` for each cell that is seen from the first, and `-` for the rest. Each `F` is
    /// seen 2 tiles deep.
    fn view_along(row: &str) -> String {
        let mut map = map_of(&[row]);
        let plant = Plant { entity: Entity::PLACEHOLDER, depth: 2.0, layers: 0, top: None };
        for cell in cells_with('F', &[row]) {
            map.haze.foliage.set(cell, plant, true);
        }

        let eye = eye_at(0.0, 0.0);
        let mut view = BitGrid::new(map.bounds());
        for cell in map.bounds().iter() {
            view.set(cell, true);
        }
        map.drop_cells_behind_foliage(&eye, &mut default(), &mut view);

        let mut seen = String::new();
        for cell in map.bounds().iter() {
            // The sums and the walk along the line must agree.
            assert_eq!(view.contains(cell), map.foliage_on_flat_line(&eye, cell).is_none());
            seen.push(if view.contains(cell) { 'o' } else { '-' });
        }
        seen
    }

    #[test]
    fn foliage_is_seen_as_deep_as_its_depth() {
        assert_eq!(view_along("..FFF."), "oooo--");
    }

    #[test]
    fn nothing_is_seen_behind_foliage() {
        assert_eq!(view_along("..F..."), "ooo---");
    }

    #[test]
    fn an_eye_near_the_edge_of_foliage_sees_out() {
        assert_eq!(view_along("FF...."), "oooooo");
    }
}
