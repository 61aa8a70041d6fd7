//! The shape of what an observer sees, as triangles or as one polygon.

use bevy::prelude::*;

use super::wedge::{Polygon, wedges};
use crate::{
    geometry::{Lattice, USUAL_HEIGHT},
    sight::{Environment, ObserverState, rule::Rule},
    space::SightPlane,
};

/// The area in which an observer sees a plain target, as triangles in the world.
pub(super) fn triangles(observer: &ObserverState, environment: &Environment) -> Vec<Triangle2d> {
    let rule @ Rule { vision, around, .. } = observer.rule(environment);
    let mut triangles = Vec::new();
    // Bevy shows the side from which corners go anticlockwise, and from above, (x, z) is a mirror image.
    let is_reversed = around.layout.is_mirrored() != (environment.spaces.plane == SightPlane::XZ);
    let mut add_convex = |origin: Vec2, corners: &[Vec2]| {
        let world = |index: usize| around.layout.to_world(origin + corners[index]);
        for last in 2..corners.len() {
            triangles.push(if is_reversed {
                Triangle2d::new(world(0), world(last), world(last - 1))
            } else {
                Triangle2d::new(world(0), world(last - 1), world(last))
            });
        }
    };

    if vision.lattice == Lattice::Hex {
        // A corner of a hex is the middle of three centres: its own, and those of two neighbours.
        let steps = Lattice::Hex.steps();
        let hexagon: Vec<_> =
            (0..6).map(|i| (steps[i] + steps[(i + 1) % 6]).as_vec2() / 3.0).collect();
        for cell in rule.view.seen_cells() {
            add_convex(cell.as_vec2(), &hexagon);
        }
        return triangles;
    }

    let mut part = Polygon::default();
    for piece in wedges(rule).flatten().flat_map(|wedge| wedge.pieces(rule, USUAL_HEIGHT)) {
        if !rule.modifiers.varies_range() {
            add_convex(vision.point(), &piece.shape.corners);
            continue;
        }
        for cell in piece.cells(rule) {
            piece.part_on(cell, rule, &mut part);
            add_convex(vision.point(), &part.corners);
        }
    }
    triangles
}

/// The outline of what an observer sees, as world points in anticlockwise order.
pub(super) fn polygon(rule: Rule) -> Vec<Vec2> {
    let vision = rule.vision;
    let layout = rule.around.layout;
    // The points are on the ground, and relative to the eye.
    let mut points = Vec::new();
    for wedge in wedges(rule) {
        match wedge.and_then(|wedge| wedge.pieces(rule, USUAL_HEIGHT).into_iter().next()) {
            Some(nearest) => points.extend(nearest.shape.corners.iter().skip(1)),
            None => points.push(Vec2::ZERO),
        }
    }

    let start = points.iter().position(|&point| point == Vec2::ZERO);
    let mut points = without_needless_points(points, start.unwrap_or(0));
    if layout.is_mirrored() && !points.is_empty() {
        points[1..].reverse();
    }
    let eye = vision.lattice.to_ground(vision.point());
    points.into_iter().map(|point| layout.ground_to_world(eye + point)).collect()
}

/// Drops the points of a closed outline that repeat a neighbour or lie between their neighbours, and
/// makes it begin at `start`.
fn without_needless_points(mut points: Vec<Vec2>, start: usize) -> Vec<Vec2> {
    let is_needless = |before: Vec2, point: Vec2, after: Vec2| {
        let run = after - before;
        let offset = point - before;
        let nearest = run * (offset.dot(run) / run.length_squared().max(1e-20)).clamp(0.0, 1.0);
        nearest.distance(offset) <= 2e-5 * (point.length() + 1.0)
    };

    points.rotate_left(start);
    let mut kept = Vec::<Vec2>::new();
    for point in points {
        while let [.., before, last] = kept[..]
            && is_needless(before, last, point)
        {
            kept.pop();
        }
        kept.push(point);
    }

    // The outline is closed, so its last points and its first one are neighbours too.
    while let [first, .., before, last] = kept[..]
        && is_needless(before, last, first)
    {
        kept.pop();
    }
    if let [first, second, .., last] = kept[..]
        && first != Vec2::ZERO
        && is_needless(last, first, second)
    {
        kept.remove(0);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_keeps_only_its_corners() {
        let points = [(2, 0), (2, 0), (2, 2), (0, 2), (0, 1), (0, 0), (1, 0)];
        let points = points.map(|point| IVec2::from(point).as_vec2()).to_vec();
        let corners = [Vec2::ZERO, vec2(2.0, 0.0), vec2(2.0, 2.0), vec2(0.0, 2.0)];
        assert_eq!(without_needless_points(points, 5), corners);
    }
}
