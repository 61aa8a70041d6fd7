//! What lies outside the panels of an overlay.

use bevy::prelude::*;

use crate::{grid::Bounds, render::shade::Area};

/// Rectangles that hold every cell outside some squares of one grid, each cell once.
///
/// ```text
/// 6 6 6 6 6
/// 4 4 # 5 5
/// 1 # 2 # 3
/// 0 0 0 0 0
/// ```
pub(super) fn around(mut squares: Vec<Bounds>) -> Vec<Bounds> {
    let Bounds { min, max } = Area::EVERYWHERE;
    squares.sort_unstable_by_key(|square| (square.min.y, square.min.x));
    let mut rest = Vec::new();
    let mut y = min.y;
    for row in squares.chunk_by(|a, b| a.min.y == b.min.y) {
        let bottom = row[0].min.y;
        let top = row[0].max.y;
        let mut x = min.x;
        rest.push(Bounds::new(min.with_y(y), max.with_y(bottom - 1)));
        for square in row {
            rest.push(Bounds::new(ivec2(x, bottom), ivec2(square.min.x - 1, top)));
            x = square.max.x + 1;
        }
        rest.push(Bounds::new(ivec2(x, bottom), max.with_y(top)));
        y = top + 1;
    }
    rest.push(Bounds::new(min.with_y(y), max));
    rest.retain(|cells| !cells.is_empty());
    rest
}
