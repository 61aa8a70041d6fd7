//! The cells that may lie behind an edge, so that only those need the exact test.

use bevy::{math::DVec2, prelude::*};

use super::{Edge, Lattice};
use crate::grid::Bounds;

/// Visits each cell of `area` to whose centre the line from `eye` may come within `slack` of an edge.
///
/// The shadow is what lies inside three half-planes, so each row of it is one span:
///
/// ```text
///    x x x x x x x
///      x x x x x        Its sides run from the eye through a and b,
///       a-----b         and the edge itself cuts off its tip.
///          @
/// ```
#[inline]
pub(crate) fn for_each_cell_behind(
    lattice: Lattice,
    eye: Vec2,
    edge: Edge,
    slack: f32,
    area: Bounds,
    mut visit: impl FnMut(IVec2),
) {
    let eye = eye.as_dvec2();
    let [mut a, mut b] = edge.map(|point| point.as_dvec2() - eye);
    if a.perp_dot(b) < 0.0 {
        std::mem::swap(&mut a, &mut b);
    }
    let [across, up] = Vec2::AXES.map(|axis| lattice.to_ground(axis).as_dvec2());
    let offset_of = |cell: IVec2| across * f64::from(cell.x) + up * f64::from(cell.y) - eye;

    // The slack is magnified on its way from the edge to the furthest cell.
    let share = (-a.dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let furthest =
        area.corners().map(|cell| offset_of(cell).length_squared()).into_iter().fold(0.0, f64::max);
    let magnification = (furthest / a.lerp(b, share).length_squared().max(1e-20)).sqrt();
    let margin = 3.0 * f64::from(slack) * (1.0 + magnification);

    // Each is a normal that points inwards, and a point on its border.
    let half_planes = [(a.perp(), DVec2::ZERO), (-b.perp(), DVec2::ZERO), ((a - b).perp(), a)];
    // A cell is inside one if `per_x * x + per_y * y + at_zero >= 0`.
    let terms = half_planes.map(|(normal, point)| {
        let at_zero = normal.dot(-eye - point) + margin * normal.abs().element_sum();
        (normal.dot(across), normal.dot(across).recip(), normal.dot(up), at_zero)
    });
    for y in area.min.y..=area.max.y {
        let mut first = f64::from(area.min.x);
        let mut last = f64::from(area.max.x);
        for (per_x, inverse, per_y, at_zero) in terms {
            let room = per_y * f64::from(y) + at_zero;
            if per_x > 0.0 {
                first = first.max(-room * inverse);
            } else if per_x < 0.0 {
                last = last.min(-room * inverse);
            } else if room < 0.0 {
                last = f64::MIN;
            }
        }
        if first <= last {
            // Counting from the area's side makes both positive, so that a cast rounds them down.
            let [first, last] =
                [first, last].map(|x| (x - f64::from(area.min.x)) as i32 + area.min.x);
            (first..last + 1).for_each(|x| visit(ivec2(x, y)));
        }
    }
}
