//! The test of a course from cell to cell.
//!
//! At each step, the line is tested against what fills that cell at the line's height. Each floor
//! height that it crosses is tested at the nearest step:
//!
//! ```text
//!   step        0   1   2   3   4
//!   share 0.3        x                 It crosses at 1.2, so the cell of step 1 must have no lid.
//!   share 0.375       x                It crosses at 1.5, so one of the cells of steps 1 and 2 must have none.
//! ```

use super::{Course, Stop};
use crate::{
    geometry::CellLine,
    obstacles::{
        Passing,
        questions::{BlockerKind, Viewpoint},
    },
};

/// A crossing that is this near to a step, or to halfway between two, counts as exactly there.
const DOUBT: f64 = 1e-4;

/// Whether a line is at or above a floor height at a step, if it rises or falls through that height
/// at `share`.
#[inline]
fn is_above_crossing(step: i32, steps: i32, share: f64, rises: bool) -> bool {
    let past_crossing = f64::from(step) - share * f64::from(steps);
    if rises { past_crossing > -DOUBT } else { past_crossing < DOUBT }
}

/// Returns the step that is nearest to a crossing, twice, or the two steps that it is halfway
/// between.
#[inline]
pub(super) fn steps_of_crossing(share: f64, steps: i32) -> [i32; 2] {
    [-DOUBT, DOUBT].map(|doubt| (share * f64::from(steps) + 0.5 + doubt) as i32)
}

impl Course<'_> {
    #[inline]
    pub(super) fn cell_line(&self) -> CellLine {
        CellLine::new(self.scenery.lattice(), self.from.position.cell, self.to.cell)
    }

    /// The storey that the line is in at a step. Exactly at a floor height, that is the upper one.
    #[inline]
    pub(super) fn storey_at(&self, step: i32, steps: i32) -> usize {
        let [first, last] = self.storeys;
        let mut storey = first.min(last);
        for upper in self.crossed_floors() {
            let is_above = is_above_crossing(step, steps, self.crossing_of(upper), first < last);
            storey += usize::from(is_above);
        }
        storey
    }

    #[inline]
    pub fn is_open_by_cells(&self) -> bool {
        self.is_line_open_by_cells() || self.is_own_wall_seen()
    }

    /// Whether the line to the centre is open, with its ties broken to one side or to the other.
    #[inline]
    pub(super) fn is_line_open_by_cells(&self) -> bool {
        let line = self.cell_line();
        let is_side_open = |side| {
            self.crossed_floors().all(|storey| self.lid_at_crossing(storey, line, side).is_none())
                && self.first_solid(line, side).is_none()
        };
        self.high_ground().is_none() && (is_side_open(0) || line.has_ties() && is_side_open(1))
    }

    pub(super) fn first_stop_by_cells(&self) -> Option<Stop> {
        if self.is_open_by_cells() {
            return None;
        }
        let line = self.cell_line();
        let mut stops = Vec::from_iter(self.high_ground());
        for side in 0..2 {
            stops.extend(
                self.crossed_floors().filter_map(|storey| self.lid_at_crossing(storey, line, side)),
            );
            stops.extend(self.first_solid(line, side));
        }
        stops.into_iter().min_by(|a, b| a.share.total_cmp(&b.share))
    }

    /// A wall of the eye's own storey is also seen if only a part of it is, as on a flat map.
    #[inline]
    fn is_own_wall_seen(&self) -> bool {
        let scenery = self.scenery;
        if !self.ends_on_own_wall() {
            return false;
        }
        let is_reached = |floor| {
            scenery.walls_towards(self.from, floor).line_of_sight(self.from.position.cell, floor)
        };
        if scenery.openings.contains(self.to.cell)
            && !scenery.shows_face(self.from, self.to.cell, is_reached)
        {
            return false;
        }
        let ground = scenery.stack.floor_height() + scenery.ground(self.from.position.cell);
        let eye =
            Viewpoint { height: self.from.height.min(self.heights[0] - ground), ..*self.from };
        scenery.own.is_open_by_cells(&eye, self.to)
    }

    /// Whether the line ends on a wall of the storey that the eye stands on.
    #[inline]
    pub(super) fn ends_on_own_wall(&self) -> bool {
        self.from.storeys_up == 0 && self.scenery.is_wall_for(self.to.cell, self.from)
    }

    /// A floor is tested at the step that is nearest to the crossing. Halfway between two, both
    /// must block.
    #[inline]
    fn lid_at_crossing(&self, storey: usize, line: CellLine, side: usize) -> Option<Stop> {
        let share = self.crossing_of(storey);
        let [earlier, later] = steps_of_crossing(share, line.steps);
        let lid_at = |step| {
            let cell = line.pair_at(step)[side];
            let passing = if step == 0 { self.from.passing(None) } else { self.passing_by_cells() };
            let (kind, storey) = self.lid_on(storey, cell, passing)?;
            Some(Stop { kind, storey, cell, share: share as f32 })
        };

        let lid = lid_at(earlier)?;
        if later == earlier || lid_at(later).is_some() { Some(lid) } else { None }
    }

    /// What the line passes. A flat line gets a copy of the walls without the viewer's own, but a
    /// course must pass them here.
    #[inline]
    pub(super) fn passing_by_cells(&self) -> Passing {
        if self.from.own_tiles.is_empty() {
            self.from.passing_by_cells()
        } else {
            self.from.passing(None)
        }
    }

    /// The first wall, low wall or ground that the line is in at a step.
    #[inline]
    fn first_solid(&self, line: CellLine, side: usize) -> Option<Stop> {
        let passing = self.passing_by_cells();
        let per_step = (line.steps as f32).recip();
        let mut last_cell = None;
        for (step, pair) in line.pairs_in(self.area()) {
            let cell = pair[side];
            // An eye outside the area has no cell before the first one.
            let before = last_cell.unwrap_or(cell);
            last_cell = Some(cell);
            if step == 0 {
                continue;
            }
            let share = step as f32 * per_step;
            let height = self.height_at(share);
            let index = self.storey_at(step, line.steps);
            let storey = self.scenery.storey(index);
            let wall_on = |cell| Self::wall_on(storey, cell, [height; 2], passing);
            let stop = |kind, storey, cell| {
                Some(Stop { kind, storey, cell, share: share - per_step / 2.0 })
            };

            // With sealed corners, a diagonal step is blocked if the walls on both sides are solid
            // at this height.
            let walls = storey.obstacles.walls();
            if let Some(seal) = walls.seal_between(before + storey.offset, cell + storey.offset)
                && wall_on(before.with_x(cell.x)).is_some()
                && wall_on(before.with_y(cell.y)).is_some()
            {
                return stop(BlockerKind::Wall, index, seal - storey.offset);
            }
            if step == line.steps {
                break;
            }
            if let Some((kind, storey)) = self.solid_on(index, cell, height, passing) {
                return stop(kind, storey, cell);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crossing_is_tested_at_the_nearest_step_or_at_both_neighbours() {
        assert_eq!(steps_of_crossing(0.3, 4), [1, 1]);
        assert_eq!(steps_of_crossing(0.375, 4), [1, 2]);
    }

    #[test]
    fn a_step_exactly_at_a_floor_height_is_above_it_in_both_directions() {
        assert_eq!(
            [1, 2, 3].map(|step| is_above_crossing(step, 4, 0.5, true)),
            [false, true, true]
        );
        assert_eq!(
            [1, 2, 3].map(|step| is_above_crossing(step, 4, 0.5, false)),
            [true, true, false]
        );
    }
}
