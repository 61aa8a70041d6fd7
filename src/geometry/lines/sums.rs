//! Adds up a value along the lines from one cell to all others, without walking each line.
//!
//! A sector is swept row by row. Where the value changes along a row there is an *edge*, and every
//! line that passes to the right of that edge gains the difference:
//!
//! ```text
//! depth 4   0 0 0 2 2 5 5 3 0     The sums for the lines to this row, with ties to the left.
//! depth 3     . . . . 3 3 .       Edges at the slopes 1/6 (+3) and 5/6 (-3).
//! depth 2       . . . . .
//! depth 1         . 2 .           Edges at -1/2 (+2) and 1/2 (-2).
//!                   @
//! ```
//!
//! So a row costs its length and one step for each edge before it. An even patch has two edges a row.

use std::ops::{AddAssign, Sub};

use bevy::prelude::*;

use crate::{
    geometry::Lattice,
    grid::{BitGrid, Bounds},
};

/// The buffers for adding up values of type `T`.
#[derive(Default)]
pub(crate) struct LineSums<T> {
    /// The edges in the rows of the sector that were swept so far.
    edges: Vec<Edge<T>>,
    /// For each cell of the present row, how its two sums differ from those of the cell before.
    rises: Vec<[T; 2]>,
}

/// A place where the value changes along a row. Its slope is `column / depth`, and both are in half
/// cells.
struct Edge<T> {
    column: i64,
    depth: i64,
    /// The value after the edge, less the value before it.
    rise: T,
}

impl<T> Edge<T> {
    /// The edge between `column - 1` and `column`.
    #[inline]
    fn before(depth: i32, column: i32, rise: T) -> Self {
        Self { column: 2 * i64::from(column) - 1, depth: 2 * i64::from(depth), rise }
    }
}

impl<T: Copy + Default + PartialEq + AddAssign + Sub<Output = T>> LineSums<T> {
    /// Drops the `cells` that fail `keep`. Their grid must have room for every cell with a value
    /// that lies between them and `origin`.
    ///
    /// `value_of` gets a cell and its depth. `keep` gets a cell, its value, and the sum of the
    /// values between `origin` and the cell, for each side of the [`CellLine`](super::CellLine). It
    /// is not asked about a line that has no value on it or at its ends.
    pub fn retain(
        &mut self,
        lattice: Lattice,
        origin: IVec2,
        cells: &mut BitGrid,
        mut value_of: impl FnMut(IVec2, i32) -> T,
        mut keep: impl FnMut(IVec2, T, [T; 2]) -> bool,
    ) {
        let zero = T::default();
        let area = cells.occupied_bounds().union(Bounds::around(origin, 0));
        let area = area.intersect(cells.bounds());
        let starts_on_value = value_of(origin, 0) != zero;
        if area.is_empty() {
            return;
        }

        for sector in lattice.sectors() {
            self.edges.clear();
            let (first_depth, last_depth) = sector.depths_in(area, origin);
            for depth in first_depth..=last_depth {
                let centre = origin + sector.outward * depth;
                let (first, last) = sector.clip(area, centre, (sector.first_slope * depth, depth));
                self.project_edges(depth, first, last);

                let mut sums = [zero; 2];
                let mut before = zero;
                for (column, rises) in (first..last + 1).zip(&self.rises) {
                    let cell = centre + sector.along * column;
                    let value = value_of(cell, depth);
                    if value != before {
                        self.edges.push(Edge::before(depth, column, value - before));
                        before = value;
                    }

                    sums[0] += rises[0];
                    sums[1] += rises[1];
                    let is_touched = starts_on_value || value != zero || sums != [zero; 2];
                    if is_touched && cells.contains(cell) && !keep(cell, value, sums) {
                        cells.set(cell, false);
                    }
                }
                if before != zero {
                    self.edges.push(Edge::before(depth, last + 1, zero - before));
                }
            }
        }
    }

    /// Fills `rises` for the columns from `first` to `last` of the row at `depth`.
    fn project_edges(&mut self, depth: i32, first: i32, last: i32) {
        let length = i64::from(last - first + 1).max(0);
        self.rises.clear();
        // The extra entry takes the edges that lie past the last column.
        self.rises.resize(length as usize + 1, default());
        for edge in &self.edges {
            // A line that runs exactly along the edge is past it only on side 1.
            let crossing = edge.column * i64::from(depth);
            let past = crossing.div_euclid(edge.depth) + 1 - i64::from(first);
            let on_or_past = past - i64::from(crossing.rem_euclid(edge.depth) == 0);
            for (side, start) in [past, on_or_past].into_iter().enumerate() {
                self.rises[start.clamp(0, length) as usize][side] += edge.rise;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_gets_the_sum_of_the_cells_that_it_crosses() {
        let value_of = |cell: IVec2, _| match (cell.x, cell.y) {
            (0, 1) => 2,
            (1 | 2, 3) => 3,
            _ => 0,
        };
        let mut cells = BitGrid::from_words(Bounds::around(IVec2::ZERO, 4), |_| u64::MAX);
        let mut by_side = [[0; 9]; 2];
        LineSums::default().retain(
            Lattice::Square,
            IVec2::ZERO,
            &mut cells,
            value_of,
            |cell, _, sums| {
                if cell.y == 4 && cell.x.abs() <= 4 {
                    by_side[0][(cell.x + 4) as usize] = sums[0];
                    by_side[1][(cell.x + 4) as usize] = sums[1];
                }
                sums[0] < 5
            },
        );

        assert_eq!(by_side[0], [0, 0, 0, 2, 2, 5, 5, 3, 0]);
        assert_eq!(by_side[1], [0, 0, 2, 2, 2, 5, 3, 3, 0]);
        assert!(cells.contains(ivec2(0, 4)) && !cells.contains(ivec2(1, 4)));
    }
}
