//! The edges of what obstacles hide, for drawing it and for finding a part of a disc in view.
//!
//! All points and directions here are on the ground.

use std::f32::consts::TAU;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{Obstacles, Viewpoint, WallTest, shapes::tangent_points};
use crate::{
    geometry::{Edge, Form, Hit, Lattice, Segment, crossings, lowered},
    grid::{Bounds, block_tiles, rects_touch},
};

/// A longer ray skips the cells that are off the map, which takes more arithmetic for each.
const LONGEST_QUICK_RAY: f32 = 128.0;

/// The two parts of a column of the heights.
pub(super) const GROUND: usize = 0;
pub(super) const LOW_WALL_TOPS: usize = 1;

/// A straight border across a direction of view.
#[derive(Clone, Copy)]
pub(crate) struct Border {
    /// From the eye, along that direction.
    pub distance: f32,
    /// It points away from the eye.
    pub normal: Vec2,
}

/// The side of a solid shape at which a view ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Face {
    #[cfg_attr(not(feature = "render"), expect(dead_code))]
    Near,
    Far,
}

/// A border after which the ground or the horizon differs.
struct Change {
    border: Border,
    /// From here on only the lines between these two slopes are clear.
    slopes: [f32; 2],
    ground: Option<f32>,
}

impl Border {
    fn along([a, b]: Edge, direction: Vec2, distance: f64) -> Self {
        let normal = (b - a).perp().normalize_or(direction);
        Self { distance: distance as f32, normal: normal * normal.dot(direction).signum() }
    }
}

/// The slopes between which a line passes a sill and a lintel that reach from one distance to another.
fn slopes_through(window: [f32; 2], distances: [f32; 2], eye: f32) -> [f32; 2] {
    let [sill, lintel] =
        window.map(|height| distances.map(|distance| (lowered(height) - eye) / distance.max(1e-6)));
    [sill[0].max(sill[1]), lintel[0].min(lintel[1])]
}

impl Obstacles {
    /// The `wanted` corners of the walls in `area`, past which an exact line can turn from clear to blocked.
    /// `ends` are the cells of what it goes to.
    pub fn wall_corners(
        &self,
        from: &Viewpoint,
        ends: impl IntoIterator<Item = IVec2>,
        area: Bounds,
        wanted: impl Fn(Vec2) -> bool,
    ) -> Vec<Vec2> {
        let area = self.cast_area(from.position.cell, area);
        let mut corners = self.walls_seen(from, area).corners(area, &wanted);
        // A line passes the walls at its own ends, so a neighbour's shadow begins at their corners,
        // also where the outline of the two has none.
        let passed = std::iter::once(from.position.cell).chain(ends);
        let passed =
            passed.filter(|&cell| self.shape.lattice() == Lattice::Square && self.is_wall(cell));
        let own = passed.flat_map(|cell| Lattice::Square.sides(cell).map(|side| side[0]));
        corners.extend(own.filter(|&corner| wanted(corner)));
        corners
    }

    /// The points at which a circle goes into a wall. `area` holds the circle, and is of squares.
    pub fn wall_crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> {
        self.walls.rim_crossings(area, centre, radius)
    }

    /// The ends of the shapes' edges in `area`, and the points at which circles end as seen from
    /// `eye`. Each comes with how far a line must pass it to be clear.
    pub fn shape_corners(&self, eye: Vec2, area: Bounds) -> Vec<(Vec2, f32)> {
        let area = self.shape.lattice().ground_rect(area);
        let mut corners = Vec::new();
        self.shapes.visit(area, |placed| {
            let mut add =
                |ends: Edge| corners.extend(ends.map(|end| (end, 3.0 * placed.shape.slack)));
            if let Form::Circle { centre, radius } = placed.shape.form {
                tangent_points(eye, centre, radius).map(&mut add);
            }
            placed.shape.any_edge_in(area, |edge| {
                add(edge);
                false
            });
        });
        corners
    }

    /// The points at which a circle crosses the outlines in `area`, with their clearance likewise.
    pub fn shape_crossings(&self, area: Bounds, centre: Vec2, radius: f32) -> Vec<(Vec2, f32)> {
        let area = self.shape.lattice().ground_rect(area);
        let mut points = Vec::new();
        self.shapes.visit(area, |placed| {
            // It takes the line that is `depth` from the centre, square to `normal`.
            let mut cut_by = |normal: Vec2, depth: f32| {
                let half_chord = normal.perp() * (radius * radius - depth * depth).sqrt();
                let ends = [half_chord, -half_chord].map(|aside| centre + normal * depth + aside);
                points.extend(
                    ends.into_iter()
                        .filter(|end| end.is_finite())
                        .map(|end| (end, 8.0 * placed.shape.slack)),
                );
            };
            if let Form::Circle { centre: other, radius: other_radius } = placed.shape.form {
                let (normal, apart) = (other - centre).normalize_and_length();
                cut_by(
                    normal,
                    (apart * apart + radius * radius - other_radius * other_radius) / (2.0 * apart),
                );
            }
            placed.shape.any_edge_in(area, |[a, b]| {
                let normal = (b - a).perp().normalize();
                cut_by(normal, normal.dot(a - centre));
                false
            });
        });
        points
    }

    /// All the points in `area` between whose directions the outline of a view is close to straight.
    pub fn outline_corners(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let mut corners = self.corners_of_tiles(from, area);
        corners.extend(self.outline_corners_of_shapes(from, area, 0.0));
        for layer in [GROUND, LOW_WALL_TOPS] {
            corners
                .extend(self.corners_of_ledges(from, area, layer, usize::MAX).unwrap_or_default());
        }
        corners
    }

    /// The same for the wall tiles and their openings alone.
    pub(super) fn corners_of_tiles(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let lattice = self.shape.lattice();
        let mut corners = self.wall_corners(from, [], area, |_| true);
        if self.has_openings_in(area) {
            let windows = self
                .cast_area(from.position.cell, area)
                .iter()
                .filter(|&cell| self.openings.contains(cell));
            corners.extend(windows.flat_map(|cell| lattice.sides(cell).map(|side| side[0])));
        }
        // The eye's own cell is no wall to it, which makes corners of its own.
        corners.extend(lattice.sides(from.position.cell).map(|side| side[0]));
        corners
    }

    /// The same for the places where one `layer` of the heights steps down. It is `None` if they are more than `most`.
    pub(super) fn corners_of_ledges(
        &self,
        from: &Viewpoint,
        area: Bounds,
        layer: usize,
        most: usize,
    ) -> Option<Vec<Vec2>> {
        let lattice = self.shape.lattice();
        let heights = &self.heights;
        let area = self.cast_area(from.position.cell, area);
        let mut corners = Vec::new();
        if area.is_empty() || !heights.is_near(area) {
            return Some(corners);
        }
        for block in area.blocks().iter() {
            let cells = match layer {
                GROUND => heights.raised_in(block),
                _ => heights.low_walls_of(block),
            };
            for cell in block_tiles(block, cells & area.block_bits(block)) {
                let height = heights.column(cell)[layer];
                for (side, &step) in lattice.steps().iter().enumerate() {
                    if height > heights.column(cell + step)[layer] {
                        corners.extend(lattice.side(cell, side));
                    }
                }
                if corners.len() > most {
                    return None;
                }
            }
        }
        Some(corners)
    }

    /// The same for shapes alone. A circle has as few corners as keep it within `error`.
    pub(super) fn outline_corners_of_shapes(
        &self,
        from: &Viewpoint,
        area: Bounds,
        error: f32,
    ) -> Vec<Vec2> {
        const MOST_PIECES: f32 = 48.0;
        let lattice = self.shape.lattice();
        let ends = self.shape_corners(lattice.to_ground(from.position.point), area);
        let mut corners: Vec<_> = ends.iter().map(|end| end.0).collect();
        self.shapes.visit(lattice.ground_rect(area), |placed| {
            let Form::Circle { centre, radius } = placed.shape.form else { return };
            // Both halves of a circle lie in the same directions, so those of the near half do for both.
            let to_eye = lattice.to_ground(from.position.point) - centre;
            let pieces =
                (TAU * (radius / (8.0 * error).max(1e-9)).sqrt()).ceil().clamp(4.0, MOST_PIECES);
            let turn = Vec2::from_angle(TAU / pieces);
            let mut spoke = Vec2::X * radius;
            for _ in 0..pieces as u8 {
                if error == 0.0 || spoke.dot(to_eye) > 0.0 || to_eye.length() < radius {
                    corners.push(centre + spoke);
                }
                spoke = turn.rotate(spoke);
            }
        });
        corners
    }

    /// Visits the borders behind which walls and shapes hide everything in one direction. It looks as
    /// far as `reach`, and at the edges that touch `area`.
    pub fn for_each_border(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        area: Bounds,
        face: Face,
        mut visit: impl FnMut(Border),
    ) {
        if from.wall_test == WallTest::Skipped {
            return;
        }
        self.border_of_walls(from, direction, reach).map(&mut visit);
        self.for_each_border_of_shapes(from, direction, reach, area, face, visit);
    }

    /// The same for the wall tiles alone.
    pub(super) fn border_of_walls(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
    ) -> Option<Border> {
        let lattice = self.shape.lattice();
        let eye = from.position.point;
        let hit = self.first_hit_past_windows(from, eye + lattice.lift(direction * reach))?;
        let normal = lattice.to_ground(hit.step.as_vec2());
        let to_face = lattice.to_ground(hit.tile.as_vec2() - eye).dot(normal) - 0.5;
        Some(Border { distance: to_face / direction.dot(normal), normal })
    }

    /// Where the exact line to a point first meets a wall that has no opening.
    fn first_hit_past_windows(&self, from: &Viewpoint, point: Vec2) -> Option<Hit> {
        let hit = self.first_hit(from, point)?;
        if !self.openings.contains(hit.tile) {
            return Some(hit);
        }
        let crossed = crossings(self.lattice(), self.bounds(), from.position.point, point);
        let mut walls = crossed.filter(|crossing| {
            crossing.cell != from.position.cell && self.is_wall_for(crossing.cell, from)
        });
        let solid = walls.find(|crossing| self.window_on(crossing.cell, from).is_none())?;
        Some(Hit { tile: solid.cell, step: solid.cell - solid.neighbours[0] })
    }

    /// The heights between which the walls on a cell are open to a viewer, if there are any and each has an opening.
    fn window_on(&self, cell: IVec2, from: &Viewpoint) -> Option<[f32; 2]> {
        if !self.openings.contains(cell)
            || !self.is_wall_for(cell, from)
            || self.full_walls(cell).count() < self.blocker_count(cell)
        {
            return None;
        }
        let [mut sill, mut lintel] = [0.0, f32::MAX];
        for wall in self.full_walls(cell).filter(|wall| !from.passing(None).passes(wall)) {
            let opening = wall.material.opening?;
            sill = opening.bottom.max(sill);
            lintel = opening.top.min(lintel);
        }
        Some([sill, lintel].map(|height| height + self.ground(cell)))
    }

    /// The same for shapes alone.
    pub(super) fn for_each_border_of_shapes(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        area: Bounds,
        face: Face,
        mut visit: impl FnMut(Border),
    ) {
        if self.shapes.is_empty() {
            return;
        }
        // An edge that is out of reach here may be within it a little to one side.
        let line = self.line_towards(from, direction, 2.0 * reach);
        let area = self.shape.lattice().ground_rect(area);
        self.shapes.any(
            line.rect.intersect(area),
            |rect| line.points_at(rect, 0.0),
            |placed| {
                let is_solid =
                    placed.material.height.is_none() && placed.material.opening.is_none();
                if is_solid && !placed.is_passed_by(from) {
                    let first = placed
                        .shape
                        .overlaps(&line)
                        .into_iter()
                        .find(|overlap| overlap.enter > 0.0);
                    let side = first.map(|overlap| match face {
                        Face::Near => (overlap.entry, overlap.enter),
                        Face::Far => (overlap.exit, overlap.leave),
                    });
                    if let Some((edge @ [a, b], distance)) = side
                        && rects_touch(Rect::from_corners(a, b), area)
                    {
                        visit(Border::along(edge, direction, distance));
                    }
                }
                false
            },
        );
    }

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
        let lattice = self.shape.lattice();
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

    fn line_towards(&self, from: &Viewpoint, direction: Vec2, reach: f32) -> Segment {
        let eye = self.shape.lattice().to_ground(from.position.point);
        Segment::new(eye, eye + direction * reach)
    }

    /// Visits each shape near a rectangle on the ground, with its height if it is low.
    #[cfg(feature = "render")]
    pub fn for_each_shape(
        &self,
        area: Rect,
        mut visit: impl FnMut(&crate::geometry::Shape, Option<f32>),
    ) {
        self.shapes.visit(area, |placed| visit(&placed.shape, placed.material.height));
    }
}
