//! Exact lines against square walls.

use bevy::{math::DVec2, prelude::*};

/// The share of a segment at which it enters a cell's square, grown by `margin`.
pub fn entry(from: DVec2, to: DVec2, cell: IVec2, margin: f64) -> Option<f64> {
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for axis in 0..2 {
        let (start, run) = (from[axis] - f64::from(cell[axis]), to[axis] - from[axis]);
        if run == 0.0 {
            leaves = if start.abs() < 0.5 + margin { leaves } else { -1.0 };
        } else {
            let [a, b] = [-0.5 - margin, 0.5 + margin].map(|side| (side - start) / run);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
    }
    (enters <= leaves).then_some(enters)
}

/// The cells in the rectangle around two points, and `margin` more on each side.
pub fn cells_around(a: DVec2, b: DVec2, margin: f64) -> impl Iterator<Item = IVec2> {
    let (min, max) =
        ((a.min(b) - margin).round().as_ivec2(), (a.max(b) + margin).round().as_ivec2());
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| ivec2(x, y)))
}
