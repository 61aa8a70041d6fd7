//! Covers all that lies outside the panels of an overlay with a few rectangles.

use bevy::prelude::*;

use crate::{grid::Bounds, render::shade::Area};

/// Returns rectangles that hold every cell outside some squares of one grid, each cell once.
///
/// Here `#` is a square, and a digit is the index of a rectangle. The outer ones go on without end.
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

    let mut rectangles = Vec::new();
    let mut next_y = min.y;
    for row in squares.chunk_by(|a, b| a.min.y == b.min.y) {
        let bottom = row[0].min.y;
        let top = row[0].max.y;
        let below_row = Bounds::new(min.with_y(next_y), max.with_y(bottom - 1));
        rectangles.push(below_row);

        let mut next_x = min.x;
        for square in row {
            let left_of_square = Bounds::new(ivec2(next_x, bottom), ivec2(square.min.x - 1, top));
            rectangles.push(left_of_square);
            next_x = square.max.x + 1;
        }
        let right_of_row = Bounds::new(ivec2(next_x, bottom), max.with_y(top));
        rectangles.push(right_of_row);
        next_y = top + 1;
    }
    let above_all = Bounds::new(min.with_y(next_y), max);
    rectangles.push(above_all);

    rectangles.retain(|cells| !cells.is_empty());
    rectangles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cell_outside_the_squares_is_in_one_rectangle() {
        let squares = [ivec2(2, 2), ivec2(3, 1), ivec2(1, 1)].map(|cell| Bounds::new(cell, cell));
        let rectangles = around(squares.to_vec());
        let label = |cell: IVec2| {
            let holders = (0..rectangles.len()).filter(|&index| rectangles[index].contains(cell));
            let digits: String = holders.map(|index| index.to_string()).collect();
            if digits.is_empty() { "#".into() } else { digits }
        };
        let row = |y| (0..5).map(|x| label(ivec2(x, y))).collect::<String>();

        assert_eq!([3, 2, 1, 0].map(row), ["66666", "44#55", "1#2#3", "00000"]);
    }

    #[test]
    fn with_no_squares_one_rectangle_covers_everything() {
        assert_eq!(around(Vec::new()), [Area::EVERYWHERE]);
    }
}
