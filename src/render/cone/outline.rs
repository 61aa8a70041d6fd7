//! The line around a drawn cone.

use bevy::{platform::collections::HashSet, prelude::*};

use super::fill::hexes_in_view;
use crate::{
    geometry::Lattice,
    sight::{Rule, view_polygon},
};

/// Triangles in the world, with an alpha at each corner.
pub(super) fn triangles(rule: Rule, width: f32) -> Vec<(Vec2, f32)> {
    // Each stroke is the left and the right side of its start, and then those of its end.
    let mut strokes = Vec::<[Vec2; 4]>::new();
    if rule.vision.lattice == Lattice::Hex {
        let in_order: Vec<_> = hexes_in_view(rule).collect();
        let cells: HashSet<_> = in_order.iter().copied().collect();
        for cell in in_order {
            for (side, _) in (0..)
                .zip(Lattice::Hex.steps())
                .filter(|neighbour| !cells.contains(&(cell + neighbour.1)))
            {
                let [from, to] = Lattice::Hex
                    .side(cell, side)
                    .map(|corner| rule.around.layout.ground_to_world(corner));
                let aside = (to - from).perp().normalize_or_zero() * width / 2.0;
                strokes.push([from + aside, from - aside, to + aside, to - aside]);
            }
        }
    } else {
        let points = view_polygon(rule);
        let point = |index: usize| points[index % points.len()];
        let joint = |index: usize| {
            let [before, after] = [index + points.len() - 1, index]
                .map(|at| (point(at + 1) - point(at)).perp().normalize_or_zero());
            // The mitre of a sharp corner is cut short, or it would be a spike.
            let aside = (before + after) / (1.0 + before.dot(after)).max(0.5) * width / 2.0;
            [point(index) + aside, point(index) - aside]
        };
        strokes.extend((0..points.len()).map(|index| {
            let [[a, b], [c, d]] = [index, index + 1].map(joint);
            [a, b, c, d]
        }));
    }
    strokes
        .into_iter()
        .flat_map(|[a, b, c, d]| [a, b, c, b, d, c])
        .map(|corner| (corner, 1.0))
        .collect()
}
