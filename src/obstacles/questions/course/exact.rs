//! The tests of a course along its exact line.
//!
//! Shapes are always tested so. Walls, floors and heights are tested so only for an exact observer
//! or a ray.

use bevy::prelude::*;

use super::{Course, Stop};
use crate::{
    geometry::{Crossing, Lattice, crossings},
    grid::Bounds,
    obstacles::{
        questions::{Blocker, BlockerKind, SHORTEST_CROSSING, Viewpoint},
        shapes::LinePart,
    },
    placement::CoveredTiles,
};

/// How near to a cell a line must cross a floor height to touch it, in tiles.
const TOUCH: f32 = 2e-3;

/// How many cells from a crossing a shape can be, and leave a gap between the cell line and the
/// exact one.
const SHAPE_REACH: i32 = 2;

impl Course<'_> {
    pub fn is_clear_exactly(&self) -> bool {
        self.first_stop_exactly().is_none() && self.first_shape(false).is_none()
    }

    /// The nearest shape in the way on any storey. With `is_by_cells`, the tiles that a shape
    /// touches are tested exactly too: its jambs, and the floors over and under it.
    pub fn first_shape(&self, is_by_cells: bool) -> Option<Blocker> {
        // A wall that shows only as on a flat map must not be seen over a shape by way of the
        // storey above.
        if is_by_cells && self.ends_on_own_wall() && !self.is_line_open_by_cells() {
            return self.scenery.own.first_shape(self.from, self.to, true);
        }

        let mut first = None;
        for index in 0..self.scenery.storey_count() {
            let Some(part) = self.part_on(index) else { break };
            first = Blocker::nearest([first, self.first_shape_on(index, &part, is_by_cells)]);
        }

        if is_by_cells {
            for storey in self.crossed_floors() {
                if self.crosses_near_shape(storey) {
                    let lid = self.lid_on_line(storey).map(|stop| self.blocker(stop));
                    first = Blocker::nearest([first, lid]);
                }
            }
        }
        first
    }

    /// The nearest shape of one storey that is in the way of the part of the line there.
    #[inline]
    fn first_shape_on(&self, index: usize, part: &LinePart, has_jambs: bool) -> Option<Blocker> {
        let storey = self.scenery.storey(index);
        if storey.obstacles.shapes.is_empty() {
            return None;
        }

        let is_at_home = index == self.home && self.from.storeys_up == 0;
        let from = Viewpoint {
            position: self.from.position.shifted(storey.offset),
            own_tiles: if is_at_home { self.from.own_tiles } else { CoveredTiles::NONE },
            ..*self.from
        };
        let to = self.to.shifted(storey.offset);
        let shape = storey.obstacles.first_shape_along(&from, &to, part, has_jambs)?;
        Some(self.on_storey(shape, index))
    }

    fn point_of_crossing(&self, storey: usize) -> Vec2 {
        self.from.position.point.lerp(self.to.point, self.crossing_of(storey) as f32)
    }

    /// Whether the line crosses the floor height of a storey near a shape of that storey or of the
    /// one below.
    fn crosses_near_shape(&self, storey: usize) -> bool {
        let cell = self.scenery.lattice().cell_at(self.point_of_crossing(storey));
        [storey - 1, storey].into_iter().map(|index| self.scenery.storey(index)).any(|storey| {
            storey.obstacles.shapes.is_near(Bounds::around(cell + storey.offset, SHAPE_REACH))
        })
    }

    /// The lid at the point where the exact line crosses a floor height. A line that only grazes
    /// the edge of a floor passes, unless a thin wall may end at that edge.
    fn lid_on_line(&self, storey: usize) -> Option<Stop> {
        let lattice = self.scenery.lattice();
        let point = self.point_of_crossing(storey);
        let share = self.crossing_of(storey) as f32;
        let passing = self.from.passing(self.to.owner);
        let reach = TOUCH + 2.0 * self.from.position.rounding_error;
        let lids =
            [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, 1.0)].map(|corner| {
                let cell = lattice.cell_at(point + corner * reach);
                let (kind, storey) = self.lid_on(storey, cell, passing)?;
                Some(Stop { kind, storey, cell, share })
            });
        let lid = lids.into_iter().flatten().next()?;
        let is_grazing = lids.iter().any(Option::is_none);
        if is_grazing && !self.crosses_near_shape(storey) { None } else { Some(lid) }
    }

    /// The first floor, wall, low wall or ground on the exact line.
    pub(super) fn first_stop_exactly(&self) -> Option<Stop> {
        let lattice = self.scenery.lattice();
        let length = self.from.position.point.distance(self.to.point);
        let mut crossed = crossings(lattice, self.area(), self.from.position.point, self.to.point);
        let solid = crossed.find_map(|crossing @ Crossing { cell, enter, leave, neighbours }| {
            let stop = self.solid_across(crossing)?;
            let [before, after] = neighbours;
            if (leave - enter) * length > SHORTEST_CROSSING || before == cell || after == cell {
                return Some(stop);
            }
            // Through a corner it grazes two cells, and is blocked only by both.
            let is_corner = lattice == Lattice::Square && before.cmpne(after).all();
            let other = Crossing { cell: before + after - cell, ..crossing };
            (is_corner && self.solid_across(other).is_some()).then_some(stop)
        });
        let lids = self.crossed_floors().filter_map(|storey| self.lid_on_line(storey));
        lids.chain(solid).chain(self.high_ground()).min_by(|a, b| a.share.total_cmp(&b.share))
    }

    /// What stops the line on one cell. A wall is tested all the way across the cell, and ground
    /// and low walls halfway.
    fn solid_across(&self, Crossing { cell, enter, leave, .. }: Crossing) -> Option<Stop> {
        let passing = self.from.passing(self.to.owner);
        let is_start = cell == self.from.position.cell;
        let is_end = cell == self.to.cell && !self.to.is_stopped_by_its_place;
        let [first, last] = self.storeys;
        let middle = if cell == self.to.cell { 1.0 } else { enter.midpoint(leave) };

        let mut nearest = None::<Stop>;
        let mut storey_at_middle = first.min(last);
        for storey in first.min(last)..=first.max(last) {
            let Some([from, to]) = self.part_on(storey).and_then(|part| part.under_next) else {
                continue;
            };
            if from <= middle && middle <= to {
                storey_at_middle = storey;
            }

            // The line is on this cell and in this storey from `share` to `until`.
            let share = enter.max(from);
            let until = leave.min(to);
            let misses_storey = share > until || share == until && enter < leave;
            let is_own_place =
                is_start && storey == self.home || is_end && storey == self.scenery.stack.own;
            if misses_storey || is_own_place {
                continue;
            }

            let heights = [self.height_at(share), self.height_at(until)];
            if let Some(kind) = Self::wall_on(self.scenery.storey(storey), cell, heights, passing)
                && nearest.is_none_or(|nearest| share < nearest.share)
            {
                nearest = Some(Stop { kind, storey, cell, share });
            }
        }
        if nearest.is_some() || is_start || is_end {
            return nearest;
        }

        let (kind, index) =
            self.rise_on(storey_at_middle, cell, self.height_at(middle), passing)?;
        // A falling line may enter above the top, and come down onto it.
        let storey = self.scenery.storey(index);
        let top = storey.floor_height + storey.obstacles.top(cell + storey.offset, passing);
        let [start, end] = self.heights;
        let is_falling = end < start && kind != BlockerKind::Lintel;
        let share = if is_falling { enter.max((start - top) / (start - end)) } else { enter };
        Some(Stop { kind, storey: index, cell, share })
    }
}
