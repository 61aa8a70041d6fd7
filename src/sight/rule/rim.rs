//! The points of a disc that decide whether any of it is seen.
//!
//! The directions in which a disc is seen form intervals. Each interval holds the direction of the nearest
//! point, or it ends at an edge of the cone, at the corner of an obstacle, or where the rim goes into an
//! obstacle. So it is enough to try the rim in those directions, and just to either side of them.
//!
//! ```text
//!                      . x .       The wall hides the centre c and the nearest point n.
//!                 #  .       .     The line just past the wall's upper corner meets the rim at x,
//! O               #  n   c   .     so the disc is seen.
//!                 #  .       .
//!                 #    . . .
//! ```

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{Part, Rule};
use crate::{geometry::Metric, grid::Bounds, sight::targets::cells_within};

/// How many points round the rim are tried beside the exact ones, where heights can hide a part.
const SAMPLES: u8 = 32;

/// The corners and the sides of every range that is a polygon lie in these directions.
const COMPASS_POINTS: u8 = 24;
const DEGREES_PER_COMPASS_POINT: f32 = 15.0;

/// Two directions that are just to the left and the right of one.
fn either_side(direction: Vec2) -> [Vec2; 2] {
    [1e-4, -1e-4].map(|turn| (direction + direction.perp() * turn).normalize_or_zero())
}

/// The directions that pass a point on either side, at some distance from it.
fn past(offset: Vec2, clearance: f32) -> [Vec2; 2] {
    let aside = offset.perp().normalize_or_zero() * clearance;
    [offset + aside, offset - aside].map(Vec2::normalize_or_zero)
}

/// How far a line from the eye goes until it enters a disc, and until it leaves the disc.
///
/// `direction` is a unit vector. Both distances are NaN if the line misses the disc.
fn distances_to_rim(direction: Vec2, centre: Vec2, radius: f32) -> [f32; 2] {
    let along = direction.dot(centre);
    let aside = direction.perp_dot(centre);
    let depth = (radius * radius - aside * aside).sqrt();
    [along - depth, along + depth]
}

/// Says whether a point of the rim is seen.
type PointTest<'a> = &'a mut dyn FnMut(Vec2) -> bool;

/// The rim of one disc, as one observer looks at it.
struct Rim<'a> {
    rule: &'a Rule<'a>,
    disc: &'a Part,
    /// The centre of the disc on the ground, relative to the eye.
    centre: Vec2,
    /// A rectangle around the disc.
    cells: Bounds,
    /// A rectangle around the disc and the eye.
    between: Bounds,
    /// The far side of the disc may be seen while its near side is hidden.
    has_far_side: bool,
}

impl Rule<'_> {
    /// Whether any of the deciding points on the rim of a disc passes a test.
    pub(super) fn any_rim_point(&self, disc: &Part, test: PointTest) -> bool {
        let vision = self.vision;
        let centre = vision.lattice.to_ground(disc.centre - vision.point());
        let cells = cells_within(disc.radius, disc.cell);
        if !vision.window().overlaps(cells) {
            return false;
        }
        let between = cells.union(Bounds::around(vision.cell(), 1));
        let is_exact = vision.viewpoint.is_exact();
        // Only shapes and heights can hide the near side of a disc and not its far side.
        let has_far_side = is_exact && self.around.obstacles.has_more_than_walls_in(between);

        let is_eye_inside = centre.length() <= disc.radius;
        if is_eye_inside {
            let is_seen = test(vision.point());
            if is_seen || !has_far_side {
                return is_seen;
            }
        }

        let rim = Rim { rule: self, disc, centre, cells, between, has_far_side };
        rim.any_towards([centre.normalize()], test)
            || rim.any_towards(vision.edges().into_iter().flat_map(either_side), test)
            || (is_exact && rim.any_past_walls(test))
            || (has_far_side && rim.any_past_shapes(test))
            || (vision.metric != Metric::Euclidean && rim.any_in_polygon_range(test))
    }
}

impl Rim<'_> {
    /// Tries the points at which some directions from the eye meet the rim.
    fn any_towards(&self, directions: impl IntoIterator<Item = Vec2>, test: PointTest) -> bool {
        let vision = self.rule.vision;
        directions.into_iter().any(|direction| {
            // A corner that the eye stands on lies in no direction.
            if direction == Vec2::ZERO {
                return false;
            }
            let [near, far] = distances_to_rim(direction, self.centre, self.disc.radius);
            let mut is_seen_at = |distance: f32| {
                distance > 0.0 && test(vision.point() + vision.lattice.lift(direction * distance))
            };
            is_seen_at(near) || (self.has_far_side && is_seen_at(far))
        })
    }

    /// Tries the directions just past each corner of a wall, and past each point where the rim enters one.
    fn any_past_walls(&self, test: PointTest) -> bool {
        let &Self { rule, disc, centre, cells, between, .. } = self;
        let obstacles = rule.around.obstacles;
        let eye = rule.vision.point();

        // A corner matters only if the line through it comes this near to the centre.
        let width = disc.radius + 1e-3 * (centre.length() + 1.0);
        let is_in_line = |corner: Vec2| {
            (corner - eye).perp_dot(centre).powi(2) <= width * width * corner.distance_squared(eye)
        };
        let own_cells =
            disc.covered.cells_in(between, rule.around.layout.shape()).chain([disc.cell]);
        let corners =
            obstacles.wall_corners(&rule.vision.viewpoint, own_cells, between, is_in_line);
        let crossings = obstacles.wall_crossings(cells, disc.centre, disc.radius);

        let points = corners.into_iter().chain(crossings);
        self.any_towards(points.flat_map(|point| either_side(point - eye)), test)
    }

    /// Tries the directions past each corner of a shape, from the eye and then from the centre.
    fn any_past_shapes(&self, test: PointTest) -> bool {
        let &Self { rule, disc, cells, between, .. } = self;
        let obstacles = rule.around.obstacles;
        let eye = rule.vision.point();

        let corners = obstacles.shape_corners(eye, between).into_iter();
        let from_eye = corners.flat_map(|(point, clearance)| past(point - eye, clearance));
        if self.any_towards(from_eye, test) {
            return true;
        }

        // A piece of the rim counts only if no shape parts it from the centre.
        let mut cuts = obstacles.shape_corners(disc.centre, cells);
        cuts.extend(obstacles.shape_crossings(cells, disc.centre, disc.radius));
        let from_centre =
            cuts.into_iter().flat_map(|(point, clearance)| past(point - disc.centre, clearance));
        let samples =
            (0..SAMPLES).map(|step| Vec2::from_angle(TAU * f32::from(step) / f32::from(SAMPLES)));
        from_centre.chain(samples).any(|direction| test(disc.centre + direction * disc.radius))
    }

    /// Tries the points at which a range that is a polygon first meets the disc, with a corner or a side.
    fn any_in_polygon_range(&self, test: PointTest) -> bool {
        let lattice = self.rule.vision.lattice;
        let mut compass = (0..COMPASS_POINTS)
            .map(|step| Vec2::from_angle(f32::from(step) * DEGREES_PER_COMPASS_POINT.to_radians()));
        self.any_towards(compass.clone(), test)
            || compass
                .any(|normal| test(self.disc.centre + lattice.lift(normal * self.disc.radius)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_enters_and_leaves_a_disc_or_misses_it() {
        // The line passes 3 from the centre, so with a radius of 5 half its chord is 4.
        assert_eq!(distances_to_rim(Vec2::X, vec2(10.0, 3.0), 5.0), [6.0, 14.0]);
        assert!(distances_to_rim(Vec2::X, vec2(10.0, 6.0), 5.0)[0].is_nan());
    }

    #[test]
    fn a_point_is_passed_on_its_left_and_on_its_right() {
        let [left, right] = past(vec2(4.0, 0.0), 3.0);
        assert!(left.abs_diff_eq(vec2(0.8, 0.6), 1e-6));
        assert!(right.abs_diff_eq(vec2(0.8, -0.6), 1e-6));
    }
}
