//! The points of a disc that decide whether any of it is seen.

use bevy::prelude::*;

use super::{Part, Rule};
use crate::{
    geometry::{Bounds, Metric},
    sight::targets::cells_within,
};

impl Rule<'_> {
    /// The directions in which the disc can be seen form intervals. Each holds the direction of the
    /// nearest point, or ends at an edge of the cone, at the corner of a wall, or where the rim goes
    /// into a wall. So those are all to try.
    pub(super) fn any_rim_point(&self, disc: &Part, test: &mut dyn FnMut(Vec2) -> bool) -> bool {
        let (vision, obstacles) = (self.vision, self.around.obstacles);
        let (eye, lattice, radius) = (vision.point(), vision.lattice, disc.radius);
        let centre = lattice.to_ground(disc.centre - eye);
        if centre.length() <= radius {
            return test(eye);
        }
        let cells = cells_within(radius, disc.cell);
        if !vision.window().overlaps(cells) {
            return false;
        }
        let entry = |direction: Vec2| {
            let (along, aside) = (direction.dot(centre), direction.perp_dot(centre));
            let depth = (radius * radius - aside * aside).sqrt();
            (along > 0.0 && depth >= 0.0).then(|| eye + lattice.lift(direction * (along - depth)))
        };
        let either_side = |direction: Vec2| {
            [1e-4, -1e-4].map(|turn| (direction + direction.perp() * turn).normalize_or_zero())
        };

        if entry(centre.normalize()).is_some_and(&mut *test)
            || vision.edges().into_iter().flat_map(either_side).filter_map(entry).any(&mut *test)
        {
            return true;
        }
        if vision.viewpoint.is_exact() {
            let between = cells.union(Bounds::around(vision.cell(), 1));
            let corners = obstacles.shadow_corners(&vision.viewpoint, between).into_iter();
            let shadows = corners.chain(obstacles.rim_crossings(cells, disc.centre, radius));
            if shadows.flat_map(|point| either_side(point - eye)).filter_map(entry).any(&mut *test)
            {
                return true;
            }
        }
        // In the other metrics the range is a polygon, which meets a disc with a corner or a side.
        let compass = (0..24_u8)
            .filter(|_| vision.metric != Metric::Euclidean)
            .map(|step| Vec2::from_angle(f32::from(step) * 15_f32.to_radians()));
        let facing_a_side =
            compass.clone().map(|normal| disc.centre + lattice.lift(normal * radius));
        compass.filter_map(entry).chain(facing_a_side).any(test)
    }
}
