//! The points of a disc that decide whether any of it is seen.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{Part, Rule};
use crate::{geometry::Metric, grid::Bounds, sight::targets::cells_within};

/// How many points round the rim are tried beside the exact ones, where heights can hide a part.
const SAMPLES: u8 = 32;

/// Two directions that are just to the left and the right of one.
fn either_side(direction: Vec2) -> [Vec2; 2] {
    [1e-4, -1e-4].map(|turn| (direction + direction.perp() * turn).normalize_or_zero())
}

/// The directions that pass a point on either side, at some distance from it.
fn past(offset: Vec2, clearance: f32) -> [Vec2; 2] {
    let aside = offset.perp().normalize_or_zero() * clearance;
    [offset + aside, offset - aside].map(Vec2::normalize_or_zero)
}

impl Rule<'_> {
    /// The directions in which the disc can be seen form intervals. Each holds the direction of the
    /// nearest point, or ends at an edge of the cone, at the corner of an obstacle, or where the rim
    /// goes into one. So those are all to try.
    pub(super) fn any_rim_point(&self, disc: &Part, test: &mut dyn FnMut(Vec2) -> bool) -> bool {
        let vision = self.vision;
        let obstacles = self.around.obstacles;
        let eye = vision.point();
        let lattice = vision.lattice;
        let radius = disc.radius;
        let centre = lattice.to_ground(disc.centre - eye);
        let cells = cells_within(radius, disc.cell);
        if !vision.window().overlaps(cells) {
            return false;
        }
        let between = cells.union(Bounds::around(vision.cell(), 1));
        // Only shapes and heights can hide the near side of a disc and not its far side.
        let has_far_side = vision.viewpoint.is_exact() && obstacles.has_more_than_walls_in(between);
        if centre.length() <= radius {
            let is_seen = test(eye);
            if is_seen || !has_far_side {
                return is_seen;
            }
        }
        let on_rim = |direction: Vec2| {
            let along = direction.dot(centre);
            let aside = direction.perp_dot(centre);
            let depth = (radius * radius - aside * aside).sqrt();
            let distances =
                [along - depth, along + depth].into_iter().take(1 + usize::from(has_far_side));
            // A corner that the eye stands on lies in no direction.
            let distances =
                distances.filter(move |&distance| distance > 0.0 && direction != Vec2::ZERO);
            distances.map(move |distance| eye + lattice.lift(direction * distance))
        };

        if on_rim(centre.normalize()).any(&mut *test)
            || vision.edges().into_iter().flat_map(either_side).flat_map(on_rim).any(&mut *test)
        {
            return true;
        }
        if vision.viewpoint.is_exact() {
            let width = radius + 1e-3 * (centre.length() + 1.0);
            let is_in_line = |corner: Vec2| {
                (corner - eye).perp_dot(centre).powi(2)
                    <= width * width * corner.distance_squared(eye)
            };
            let own_cells =
                disc.covered.cells_in(between, self.around.layout.shape()).chain([disc.cell]);
            let corners = obstacles
                .wall_corners(&vision.viewpoint, own_cells, between, is_in_line)
                .into_iter();
            let shadows = corners.chain(obstacles.wall_crossings(cells, disc.centre, radius));
            if shadows.flat_map(|point| either_side(point - eye)).flat_map(on_rim).any(&mut *test) {
                return true;
            }
        }
        if has_far_side {
            let from_eye = obstacles.shape_corners(eye, between).into_iter();
            let mut from_eye = from_eye
                .flat_map(|(point, clearance)| past(point - eye, clearance))
                .flat_map(on_rim);
            // A part of the rim counts only if no shape parts it from the centre.
            let mut cuts = obstacles.shape_corners(disc.centre, cells);
            cuts.extend(obstacles.shape_crossings(cells, disc.centre, radius));
            let cuts = cuts
                .into_iter()
                .flat_map(|(point, clearance)| past(point - disc.centre, clearance));
            let samples = (0..SAMPLES)
                .map(|step| Vec2::from_angle(TAU * f32::from(step) / f32::from(SAMPLES)));
            let mut from_centre =
                cuts.chain(samples).map(|direction| disc.centre + direction * radius);
            if from_eye.any(&mut *test) || from_centre.any(&mut *test) {
                return true;
            }
        }
        // In the other metrics the range is a polygon, which meets a disc with a corner or a side.
        let compass = (0..24_u8)
            .filter(|_| vision.metric != Metric::Euclidean)
            .map(|step| Vec2::from_angle(f32::from(step) * 15_f32.to_radians()));
        let facing_a_side =
            compass.clone().map(|normal| disc.centre + lattice.lift(normal * radius));
        compass.flat_map(on_rim).chain(facing_a_side).any(test)
    }
}
