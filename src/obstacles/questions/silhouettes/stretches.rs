//! The edges of what obstacles hide, for drawing it and for finding a part of a disc in view.
//!
//! All points and directions here are on the ground.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Border, corners::GROUND};
use crate::{
    geometry::{Lattice, crossings, lowered},
    grid::Bounds,
    obstacles::{
        Obstacles,
        questions::{Viewpoint, WallTest},
    },
};

/// A longer ray skips the cells that are off the map, which takes more arithmetic for each.
const LONGEST_QUICK_RAY: f32 = 128.0;

/// A border after which the ground or the horizon differs.
struct Change {
    border: Border,
    /// From here on only the lines between these two slopes are clear.
    slopes: [f32; 2],
    ground: Option<f32>,
}

/// The slopes between which a line passes a sill and a lintel that reach from one distance to another.
fn slopes_through(window: [f32; 2], distances: [f32; 2], eye: f32) -> [f32; 2] {
    let [sill, lintel] =
        window.map(|height| distances.map(|distance| (lowered(height) - eye) / distance.max(1e-6)));
    [sill[0].max(sill[1]), lintel[0].min(lintel[1])]
}

impl Obstacles {
    /// The stretches in one direction, up to `reach`, on which ground, low obstacles and openings let
    /// something of this height be seen. Each has its near and its far border.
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
        let mut changes = self.changes_along(from, direction, reach, eye);
        changes.push(Change { border: square(reach), slopes: [f32::MIN, f32::MAX], ground: None });

        let mut stretches = SmallVec::<[[Border; 2]; 4]>::new();
        let mut near = square(0.0);
        let mut horizon = f32::MIN;
        // The slope of the lowest lintel so far.
        let mut steepest = f32::MAX;
        // The shadow of a straight fence ends in a line that runs along it.
        let mut horizon_normal = direction;
        for Change { border: far, slopes: [slope, lintel], ground: next_ground } in changes {
            // Its top is in view where `rise >= horizon * distance`.
            let rise = ground + height - eye;
            let limit = Border { distance: rise / horizon, normal: horizon_normal };
            let stretch = match horizon {
                _ if lowered(ground) > self.highest_ground(eye, Some(height)) => None,
                0.0 => (rise >= 0.0).then_some([near, far]),
                _ if horizon > 0.0 => {
                    Some([near, if limit.distance < far.distance { limit } else { far }])
                }
                _ => {
                    Some([if limit.distance > near.distance.max(1e-9) { limit } else { near }, far])
                }
            };
            // Likewise it is under the lintel where `rise <= steepest * distance`.
            let limit = Border { distance: rise / steepest, normal: direction };
            let stretch = stretch.and_then(|[near, far]| match steepest {
                f32::MAX => Some([near, far]),
                0.0 => (rise < 0.0).then_some([near, far]),
                _ if steepest > 0.0 => {
                    Some([if limit.distance > near.distance { limit } else { near }, far])
                }
                _ => Some([near, if limit.distance < far.distance { limit } else { far }]),
            });
            steepest = steepest.min(lintel);
            match (
                stretch.filter(|[near, far]| near.distance <= far.distance),
                stretches.last_mut(),
            ) {
                (Some([near, far]), Some(last)) if last[1].distance == near.distance => {
                    last[1] = far
                }
                (stretch, _) => stretches.extend(stretch),
            }
            if slope > horizon {
                horizon_normal = if next_ground.is_none() { far.normal } else { direction };
            }
            (near, horizon, ground) = (far, horizon.max(slope), next_ground.unwrap_or(ground));
        }
        stretches
    }

    fn changes_along(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
    ) -> Vec<Change> {
        let lattice = self.lattice();
        let start = from.position.point;
        let mut changes = Vec::with_capacity(2 * reach.min(64.0) as usize + 2);
        if from.wall_test == WallTest::Skipped {
            return changes;
        }
        let is_bare_ground =
            lattice == Lattice::Square && self.opening_count == 0 && reach <= LONGEST_QUICK_RAY;
        if is_bare_ground {
            self.add_changes_of_squares(from, direction, reach, eye, &mut changes);
        }
        let crossed = crossings(
            lattice,
            if is_bare_ground || self.heights.is_flat() && self.opening_count == 0 {
                Bounds::EMPTY
            } else {
                self.bounds()
            },
            start,
            start + lattice.lift(direction * reach),
        );
        for crossing in crossed.filter(|crossing| crossing.neighbours[1] != crossing.cell) {
            let cell = crossing.cell;
            let next = crossing.neighbours[1];
            let top = self
                .top_across(crossing, reach, from, from.passing(None))
                .filter(|_| cell != from.position.cell);
            let distances = [crossing.enter, crossing.leave].map(|share| share * reach);
            let window = self.window_on(cell, from).filter(|_| cell != from.position.cell);
            let [sill, lintel] = window
                .map_or([f32::MIN, f32::MAX], |window| slopes_through(window, distances, eye));
            let horizon =
                top.map_or(f32::MIN, |top| (top - eye) / distances[0].midpoint(distances[1]));
            changes.push(Change {
                border: Border {
                    distance: crossing.leave * reach,
                    normal: lattice.to_ground((next - cell).as_vec2()),
                },
                slopes: [horizon.max(sill), lintel],
                ground: Some(self.ground(next)),
            });
        }
        if !self.shapes.may_have_tops && !self.shapes.may_have_openings {
            return changes;
        }
        let line = self.line_towards(from, direction, reach);
        self.shapes.any(
            line.rect,
            |rect| line.points_at(rect, 0.0),
            |placed| {
                let material = placed.material;
                if placed.is_passed_by(from)
                    || material.height.is_none() && material.opening.is_none()
                {
                    return false;
                }
                for overlap in placed
                    .shape
                    .overlaps(&line)
                    .iter()
                    .filter(|overlap| overlap.enter > 0.0 && overlap.leave < line.length)
                {
                    let distances = [overlap.enter, overlap.leave];
                    let points = distances.map(|distance| line.point_at(distance));
                    let grounds = points.map(|point| self.ground_under_shape(placed, point));
                    let distances = distances.map(|distance| distance as f32);
                    // Of the two ways past a low shape with an opening, it takes the one at the eye's height.
                    let is_eye_over = material.height.is_some_and(|top| grounds[0] + top <= eye);
                    let slopes = match (&placed.span, material.opening, material.height) {
                        (Some(span), ..) => span.slopes_past(points, distances, eye),
                        (_, Some(opening), _) if !is_eye_over => {
                            let window =
                                [opening.bottom, opening.top].map(|height| grounds[0] + height);
                            slopes_through(window, distances, eye)
                        }
                        (.., top) => {
                            let slope_at = |end: usize| {
                                (lowered(grounds[end] + top.unwrap_or(0.0)) - eye) / distances[end]
                            };
                            [slope_at(0).max(slope_at(1)), f32::MAX]
                        }
                    };
                    changes.push(Change {
                        border: Border::along(overlap.exit, direction, overlap.leave),
                        slopes,
                        ground: None,
                    });
                }
                false
            },
        );
        changes.sort_by(|a, b| a.border.distance.total_cmp(&b.border.distance));
        changes
    }

    /// The changes that the heights of square cells make. It leaves out the borders at which nothing changes.
    #[inline]
    fn add_changes_of_squares(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        eye: f32,
        changes: &mut Vec<Change>,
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
            if cell != own_cell && leave - enter > 1e-4 {
                let top =
                    if column == [ground; 2] { ground } else { self.top(cell, from.passing(None)) };
                let top = if top <= overlooked && top == ground { 0.0 } else { top };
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
            (cell, column, enter) = (next, next_column, leave);
        }
    }
}
