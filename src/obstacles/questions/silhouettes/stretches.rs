//! The stretches of a ray on which ground, low obstacles and openings leave a target of some height
//! in view.
//!
//! It goes outwards from the eye, and keeps two slopes: the *horizon*, which is the steepest to any
//! top so far, and the slope to the lowest lintel. A target is in view where the slope to its top
//! is between the two.
//!
//! ```text
//!   @ . .                         The eye is at 1, and the wall at 2 is 0.75 high. Behind it the
//!           # . .                 horizon falls by 1/8 for each tile, so a target that is 0.5
//!           #       t             high is hidden from the wall's far side up to 4.
//!   0   1   2   3   4   5   6
//!   ==========      =========     in view
//! ```

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Border, corners::GROUND};
use crate::{
    geometry::{Lattice, Overlap, Segment, crossings, lowered},
    obstacles::{
        Obstacles,
        questions::{SHORTEST_CROSSING, Viewpoint, WallTest},
        shapes::PlacedShape,
    },
};

/// A longer ray skips the cells that are off the map, which takes more arithmetic for each.
const LONGEST_QUICK_RAY: f32 = 128.0;

/// The slopes of a change that blocks no line.
const ANY_SLOPE: [f32; 2] = [f32::MIN, f32::MAX];

/// A border after which the ground or the horizon differs.
struct Change {
    border: Border,
    /// From here on only the lines between these two slopes are clear.
    slopes: [f32; 2],
    /// The height of the ground from here on, at the border of a cell. A shape leaves the ground as
    /// it is.
    ground: Option<f32>,
}

/// The changes along one ray. A cone casts many rays, and most have few enough to need no allocation.
type Changes = SmallVec<[Change; 32]>;

/// The slopes between which a line passes a sill and a lintel that reach from one distance to
/// another.
fn slopes_through(window: [f32; 2], distances: [f32; 2], eye: f32) -> [f32; 2] {
    let slopes_to = |height| distances.map(|distance| (lowered(height) - eye) / distance.max(1e-6));
    let [sill, lintel] = window.map(slopes_to);
    [sill[0].max(sill[1]), lintel[0].min(lintel[1])]
}

/// The part of a stretch on which `rise >= horizon * distance`. `rise` is how far the target's top
/// is above the eye.
#[inline]
fn over_horizon(
    [mut near, mut far]: [Border; 2],
    rise: f32,
    horizon: f32,
    normal: Vec2,
) -> Option<[Border; 2]> {
    if horizon == 0.0 {
        return (rise >= 0.0).then_some([near, far]);
    }
    let limit = Border { distance: rise / horizon, normal };
    if horizon > 0.0 {
        if limit.distance < far.distance {
            far = limit;
        }
    } else if limit.distance > near.distance.max(1e-9) {
        near = limit;
    }
    Some([near, far])
}

/// The part of a stretch on which `rise <= steepest * distance`. With no lintel, `steepest` is
/// `f32::MAX`.
#[inline]
fn under_lintel(
    [mut near, mut far]: [Border; 2],
    rise: f32,
    steepest: f32,
    normal: Vec2,
) -> Option<[Border; 2]> {
    if steepest == f32::MAX {
        return Some([near, far]);
    }
    if steepest == 0.0 {
        return (rise < 0.0).then_some([near, far]);
    }
    let limit = Border { distance: rise / steepest, normal };
    if steepest > 0.0 {
        if limit.distance > near.distance {
            near = limit;
        }
    } else if limit.distance < far.distance {
        far = limit;
    }
    Some([near, far])
}

/// Adds a stretch unless it is empty. It joins the last one if it starts where that ends.
#[inline]
fn push_stretch(stretches: &mut SmallVec<[[Border; 2]; 4]>, [near, far]: [Border; 2]) {
    if near.distance <= far.distance {
        match stretches.last_mut() {
            Some([_, last_far]) if last_far.distance == near.distance => *last_far = far,
            _ => stretches.push([near, far]),
        }
    }
}

impl Obstacles {
    /// The stretches in one direction, up to `reach`, on which ground, low obstacles and openings
    /// let something of this height be seen. Each has its near and its far border.
    pub fn stretches_in_view(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        height: f32,
    ) -> SmallVec<[[Border; 2]; 4]> {
        let square = |distance| Border { distance, normal: direction };
        let mut ground = self.ground(from.position.cell);
        let eye = ground + from.height;
        let mut changes = Changes::new();
        self.add_changes_along(from, direction, reach, eye, &mut changes);
        changes.push(Change { border: square(reach), slopes: ANY_SLOPE, ground: None });

        let mut stretches = SmallVec::<[[Border; 2]; 4]>::new();
        let mut near = square(0.0);
        let mut horizon = f32::MIN;
        // The slope of the lowest lintel so far.
        let mut steepest = f32::MAX;
        // The shadow of a straight fence ends in a line that runs along it.
        let mut horizon_normal = direction;
        for &Change { border: far, slopes: [slope, lintel], ground: next_ground } in &changes {
            let rise = ground + height - eye;
            let is_on_high_ground = lowered(ground) > self.highest_ground(eye, Some(height));
            if !is_on_high_ground
                && let Some(stretch) = over_horizon([near, far], rise, horizon, horizon_normal)
                && let Some(stretch) = under_lintel(stretch, rise, steepest, direction)
            {
                push_stretch(&mut stretches, stretch);
            }

            if slope > horizon {
                let is_shape = next_ground.is_none();
                horizon_normal = if is_shape { far.normal } else { direction };
            }
            horizon = horizon.max(slope);
            steepest = steepest.min(lintel);
            ground = next_ground.unwrap_or(ground);
            near = far;
        }
        stretches
    }

    /// Adds the changes along a ray from an eye at the height `eye`, nearest first.
    #[inline]
    fn add_changes_along(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
        changes: &mut Changes,
    ) {
        if from.wall_test == WallTest::Skipped {
            return;
        }

        let has_openings = self.opening_count > 0;
        if self.lattice() == Lattice::Square && !has_openings && reach <= LONGEST_QUICK_RAY {
            self.add_changes_of_squares(from, direction, reach, eye, changes);
        } else if has_openings || !self.heights.is_flat() {
            self.add_changes_of_cells(from, direction, reach, eye, changes);
        }

        if self.shapes.may_have_tops || self.shapes.may_have_openings {
            self.add_changes_of_shapes(from, direction, reach, eye, changes);
            changes.sort_by(|a, b| a.border.distance.total_cmp(&b.border.distance));
        }
    }

    /// Adds a change for each cell that a ray leaves. It works on any lattice, and knows of
    /// openings.
    #[inline]
    fn add_changes_of_cells(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
        changes: &mut Changes,
    ) {
        let lattice = self.lattice();
        let start = from.position.point;
        let end = start + lattice.lift(direction * reach);
        for crossing in crossings(lattice, self.bounds(), start, end) {
            let cell = crossing.cell;
            let [_, next] = crossing.neighbours;
            if next == cell {
                continue;
            }

            let enter = crossing.enter * reach;
            let leave = crossing.leave * reach;
            let mut horizon = f32::MIN;
            let [mut sill, mut lintel] = ANY_SLOPE;
            if cell != from.position.cell {
                if let Some(top) = self.top_across(crossing, reach, from, from.passing(None)) {
                    horizon = (top - eye) / enter.midpoint(leave);
                }
                if let Some(window) = self.window_on(cell, from) {
                    [sill, lintel] = slopes_through(window, [enter, leave], eye);
                }
            }

            changes.push(Change {
                border: Border {
                    distance: leave,
                    normal: lattice.to_ground((next - cell).as_vec2()),
                },
                slopes: [horizon.max(sill), lintel],
                ground: Some(self.ground(next)),
            });
        }
    }

    /// Adds a change wherever a ray leaves a shape that has a top or an opening.
    #[inline]
    fn add_changes_of_shapes(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
        changes: &mut Changes,
    ) {
        let line = self.line_towards(from, direction, reach);
        self.shapes.visit_along(&line, line.rect, 0.0, |placed| {
            if placed.is_passed_by(from) || placed.material.blocks_at_every_height() {
                return;
            }
            for overlap in &placed.shape.overlaps(&line) {
                if overlap.enter > 0.0 && overlap.leave < line.length {
                    changes.push(Change {
                        border: Border::along(overlap.exit, direction, overlap.leave),
                        slopes: self.slopes_past_shape(placed, overlap, &line, eye),
                        ground: None,
                    });
                }
            }
        });
    }

    /// The slopes between which a line gets past a shape that it crosses on the ground.
    #[inline]
    fn slopes_past_shape(
        &self,
        placed: &PlacedShape,
        overlap: &Overlap,
        line: &Segment,
        eye: f32,
    ) -> [f32; 2] {
        let points = [line.point_at(overlap.enter), line.point_at(overlap.leave)];
        let distances = [overlap.enter as f32, overlap.leave as f32];
        if let Some(span) = &placed.span {
            return span.slopes_past(points, distances, eye);
        }

        let material = placed.material;
        let grounds = points.map(|point| self.ground_under_shape(placed, point));
        // Of the two ways past a low shape with an opening, it takes the one at the eye's height.
        let is_eye_over = material.height.is_some_and(|top| grounds[0] + top <= eye);
        if let Some(opening) = material.opening
            && !is_eye_over
        {
            let window = [grounds[0] + opening.bottom, grounds[0] + opening.top];
            return slopes_through(window, distances, eye);
        }

        let top = material.height.unwrap_or(0.0);
        let slope_at = |end: usize| (lowered(grounds[end] + top) - eye) / distances[end];
        [slope_at(0).max(slope_at(1)), f32::MAX]
    }

    /// The quick form of [`Self::add_changes_of_cells`], for squares with no openings. It leaves
    /// out the borders at which nothing changes.
    #[inline]
    fn add_changes_of_squares(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
        changes: &mut Changes,
    ) {
        if self.heights.is_flat() {
            return;
        }
        let own_cell = from.position.cell;
        let overlooked = self.overlooked_ground(own_cell);
        let step = direction.signum();
        // The distances along the ray from one border to the next, and to the first, for each axis.
        let strides = direction.abs().max(Vec2::splat(1e-9)).recip();
        let mut borders = (0.5 - (from.position.point - own_cell.as_vec2()) * step) * strides;

        let mut cell = own_cell;
        let mut column = self.heights.column(cell);
        let mut enter = 0.0;
        let mut horizon = f32::MIN;
        while borders.min_element() < reach {
            let leave = borders.min_element();
            let normal = if borders.x <= borders.y { step.with_y(0.0) } else { step.with_x(0.0) };
            borders += strides * normal.abs();
            let next = cell + normal.as_ivec2();
            let next_column = self.heights.column(next);

            let [ground, _] = column;
            let mut slope = f32::MIN;
            if cell != own_cell && leave - enter > SHORTEST_CROSSING {
                let top =
                    if column == [ground; 2] { ground } else { self.top(cell, from.passing(None)) };
                let is_overlooked = top <= overlooked && top == ground;
                let top = if is_overlooked { 0.0 } else { top };
                slope = (lowered(top) - eye) / enter.midpoint(leave);
            }
            if slope > horizon || next_column[GROUND] != ground {
                let border = Border { distance: leave, normal };
                changes.push(Change {
                    border,
                    slopes: [slope, f32::MAX],
                    ground: Some(next_column[GROUND]),
                });
            }

            horizon = horizon.max(slope);
            cell = next;
            column = next_column;
            enter = leave;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn a_low_wall_hides_a_low_target_until_the_horizon_has_come_down_to_it() {
        let mut map = map_of(&["......."]);
        map.set_wall(ivec2(2, 0), wall_of(low_material(0.75)), true);

        let stretches = map.stretches_in_view(&eye_at(0.0, 0.0), Vec2::X, 6.0, 0.5);
        assert_eq!(stretches.len(), 2);
        for (border, expected) in stretches.iter().flatten().zip([0.0, 2.5, 4.0, 6.0]) {
            assert_near(border.distance, expected);
        }
    }

    #[test]
    fn the_far_side_of_a_window_is_the_narrower_one() {
        // The eye is 1 above the sill and 2 below the lintel, and the wall reaches from 2 to 4.
        let [sill, lintel] = slopes_through([1.0, 4.0], [2.0, 4.0], 2.0);
        assert_near(sill, -0.25);
        assert_near(lintel, 0.5);
    }
}
