//! Joins the upright triangles of a mesh into rectangles, however they were cut, and into
//! trapezoids where an edge slants.
//!
//! The triangles of one plane are sliced at the height of each of their corners. Within such a
//! *band*, a window or a doorway is open from bottom to top, so each piece of a triangle lies to
//! one side of it. The pieces that touch are joined, and so are equal ones in bands above each
//! other.
//!
//! ```text
//!   +---------+       +---------+
//!   |\  ___  /|       +--+---+--+
//!   | \|   |/ |  ->   |  |   |  |
//!   |_/|   |\_|       +--+   +--+
//! ```

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::solid::{Triangle, heights_of};
use crate::obstacles::shapes::{Fill, Span};

/// Points that are this near to a plane or to each other, in tiles, count as on it.
pub(super) const FLATNESS: f32 = 1e-3;

/// The most bands of one plane. With more heights than that, some openings come out smaller than
/// they are.
const MOST_BANDS: usize = 64;

/// Planes are sorted into buckets, so that a triangle is compared with few. There are this many for
/// each radian of their direction, and for each tile of their distance from the origin.
const BUCKETS_PER_RADIAN: f32 = 100.0;
const BUCKETS_PER_TILE: f32 = 20.0;

/// The two ends of a line on the ground, and what stands on it.
pub(super) type Wall = ([Vec2; 2], Span);

/// How far along its plane a part of a band starts and ends. In both fields, x is at the band's
/// bottom and y at its top.
#[derive(Clone, Copy)]
struct Stretch {
    start: Vec2,
    end: Vec2,
}

impl Stretch {
    /// The least and the greatest distance along the plane that it covers.
    fn extent(self) -> [f32; 2] {
        [self.start.min_element(), self.end.max_element()]
    }

    fn is_rectangle(self) -> bool {
        [self.start, self.end].iter().all(|side| (side.x - side.y).abs() <= FLATNESS)
    }
}

/// Triangles that stand on one line of the ground.
struct Plane {
    point: Vec2,
    direction: Vec2,
    triangles: Vec<Triangle>,
}

/// A rectangle of one band, which an equal one in the next band makes higher.
#[derive(Clone, Copy)]
struct OpenRectangle {
    extent: [f32; 2],
    /// The index of its wall.
    wall: usize,
}

pub(super) fn join_walls(mut triangles: Vec<Triangle>) -> Vec<Wall> {
    // A long triangle gives a plane its direction most exactly.
    triangles.sort_by(|a, b| base_of(b).length_squared().total_cmp(&base_of(a).length_squared()));
    let mut planes_by_place = BTreeMap::<[i32; 2], Vec<Plane>>::new();
    for triangle in triangles {
        let Some(direction) = base_of(&triangle).try_normalize() else { continue };
        let point = triangle[0].xy();
        let bucket = [
            (direction.to_angle() * BUCKETS_PER_RADIAN).round() as i32,
            (direction.perp_dot(point) * BUCKETS_PER_TILE).round() as i32,
        ];
        let planes = planes_by_place.entry(bucket).or_default();
        match planes.iter_mut().find(|plane| plane.holds(&triangle)) {
            Some(plane) => plane.triangles.push(triangle),
            None => planes.push(Plane { point, direction, triangles: vec![triangle] }),
        }
    }
    planes_by_place.values().flatten().flat_map(Plane::walls).collect()
}

/// The longest side of a triangle's footprint. Of its two directions, all parallel sides get the
/// same.
fn base_of(&[a, b, c]: &Triangle) -> Vec2 {
    let sides = [b - a, c - b, a - c].map(Vec3::truncate);
    let longest =
        sides.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let longest = longest.unwrap_or_default();
    // Few walls are square to this direction, at which the choice flips.
    longest * longest.dot(vec2(0.8, 0.61)).signum()
}

impl Plane {
    fn holds(&self, triangle: &Triangle) -> bool {
        triangle
            .iter()
            .all(|corner| self.direction.perp_dot(corner.xy() - self.point).abs() <= FLATNESS)
    }

    /// The heights at which the plane is sliced, from its bottom to its top.
    fn band_borders(&self) -> Vec<f32> {
        let mut heights: Vec<_> = self.triangles.iter().flatten().map(|corner| corner.z).collect();
        heights.sort_unstable_by(f32::total_cmp);
        let top = heights[heights.len() - 1];
        heights.dedup_by(|higher, lower| *higher - *lower <= FLATNESS);
        heights.pop();
        let stride = heights.len().div_ceil(MOST_BANDS).max(1);
        heights.into_iter().step_by(stride).chain([top]).collect()
    }

    /// The part of a triangle that is within a band.
    fn stretch_of(
        &self,
        triangle @ &[a, b, c]: &Triangle,
        [low, high]: [f32; 2],
    ) -> Option<Stretch> {
        let [bottom, top] = heights_of(triangle);
        // What only reaches into the band by rounding belongs to the next, unless it is too thin
        // for any.
        let margin = FLATNESS.min((top - bottom) / 4.0);
        if top <= low + margin || bottom >= high - margin {
            return None;
        }
        let along = |point: Vec3| self.direction.dot(point.xy() - self.point);
        let extent_at = |height: f32| {
            let height = height.clamp(bottom, top);
            let mut extent = [f32::MAX, f32::MIN];
            for [from, to] in [[a, b], [b, c], [c, a]] {
                let is_corner = (from.z - height).abs() <= FLATNESS;
                let share = if is_corner { 0.0 } else { (height - from.z) / (to.z - from.z) };
                if (0.0..=1.0).contains(&share) {
                    let place = along(from.lerp(to, share));
                    extent = [extent[0].min(place), extent[1].max(place)];
                }
            }
            extent
        };
        let lower = extent_at(low);
        let upper = extent_at(high);
        let mut stretch =
            Stretch { start: vec2(lower[0], upper[0]), end: vec2(lower[1], upper[1]) };
        // A corner is within a band only where the plane has too many heights.
        for corner in
            triangle.iter().filter(|corner| low + FLATNESS < corner.z && corner.z < high - FLATNESS)
        {
            let [start, end] = stretch.extent();
            stretch.start = Vec2::splat(start.min(along(*corner)));
            stretch.end = Vec2::splat(end.max(along(*corner)));
        }
        Some(stretch)
    }

    /// The parts of a band that are wall, in order.
    fn stretches_in(&self, band: [f32; 2]) -> Vec<Stretch> {
        let pieces = self.triangles.iter().filter_map(|triangle| self.stretch_of(triangle, band));
        let mut stretches: Vec<_> = pieces.collect();
        stretches.sort_unstable_by(|a, b| a.start.element_sum().total_cmp(&b.start.element_sum()));
        stretches.dedup_by(|next, joined| {
            let touches = next.start.cmple(joined.end + FLATNESS).all();
            if touches {
                *joined =
                    Stretch { start: joined.start.min(next.start), end: joined.end.max(next.end) };
            }
            touches
        });
        stretches
    }

    /// The rectangles and trapezoids that the triangles of the plane fill.
    fn walls(&self) -> Vec<Wall> {
        let point_at = |along: f32| self.point + self.direction * along;
        let mut walls = Vec::<Wall>::new();
        // The rectangles of the band below, in order.
        let mut below = Vec::<OpenRectangle>::new();
        for band in self.band_borders().windows(2) {
            let bottom = band[0];
            let top = band[1];
            let mut rectangles = Vec::new();
            for stretch in self.stretches_in([bottom, top]) {
                let extent = stretch.extent();
                if !stretch.is_rectangle() {
                    let lower = [point_at(stretch.start.x), point_at(stretch.end.x)];
                    let upper = [point_at(stretch.start.y), point_at(stretch.end.y)];
                    let fill = Fill::Trapezoid { lower, upper };
                    walls.push((extent.map(point_at), Span { bottom, top, fill }));
                    continue;
                }

                let nearest = below.partition_point(|other| other.extent[0] < extent[0] - FLATNESS);
                if let Some(&rectangle) = below.get(nearest)
                    && Vec2::from(rectangle.extent).abs_diff_eq(extent.into(), FLATNESS)
                {
                    let (_, span) = &mut walls[rectangle.wall];
                    span.top = top;
                    rectangles.push(rectangle);
                } else {
                    rectangles.push(OpenRectangle { extent, wall: walls.len() });
                    walls.push((extent.map(point_at), Span { bottom, top, fill: Fill::Solid }));
                }
            }
            below = rectangles;
        }
        walls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The x of the ends of each, and its heights.
    fn rectangles_of(triangles: Vec<Triangle>) -> Vec<([f32; 2], [f32; 2])> {
        let walls = join_walls(triangles);
        assert!(walls.iter().all(|(_, span)| span.fill == Fill::Solid));
        walls
            .iter()
            .map(|(ends, span)| (ends.map(|end| end.x.round()), [span.bottom, span.top]))
            .collect()
    }

    #[test]
    fn a_window_stays_open_though_the_triangles_around_it_are_slanted() {
        let outer = [(0.0, 0.0), (5.0, 0.0), (5.0, 3.0), (0.0, 3.0)].map(|(x, z)| vec3(x, 0.0, z));
        let inner = [(2.0, 1.0), (3.0, 1.0), (3.0, 2.0), (2.0, 2.0)].map(|(x, z)| vec3(x, 0.0, z));
        let frame = (0..4).flat_map(|side| {
            let next = (side + 1) % 4;
            [[outer[side], outer[next], inner[side]], [inner[side], outer[next], inner[next]]]
        });
        assert_eq!(
            rectangles_of(frame.collect()),
            [
                ([0.0, 5.0], [0.0, 1.0]),
                ([0.0, 2.0], [1.0, 2.0]),
                ([3.0, 5.0], [1.0, 2.0]),
                ([0.0, 5.0], [2.0, 3.0])
            ]
        );
    }

    #[test]
    fn a_plain_wall_of_many_triangles_is_one_rectangle() {
        let bricks = (0..12_u8).flat_map(|index| {
            let corner = vec3(f32::from(index % 4), 0.0, f32::from(index / 4));
            let [a, b, c, d] =
                [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Z, Vec3::Z].map(|offset| corner + offset);
            [[a, b, c], [a, c, d]]
        });
        assert_eq!(rectangles_of(bricks.collect()), [([0.0, 4.0], [0.0, 3.0])]);
    }
}
