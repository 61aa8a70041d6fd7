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

use super::Lattice;
use crate::grid::{BitGrid, Bounds};

#[derive(Default)]
pub(crate) struct LineSums<T> {
    edges: Vec<Edge<T>>,
    /// For each cell of a row, how its sums differ from those of the cell before.
    rises: Vec<[T; 2]>,
}

/// Its slope is `column / depth`. Both are in half cells.
struct Edge<T> {
    column: i64,
    depth: i64,
    rise: T,
}

impl<T: Copy + Default + PartialEq + AddAssign + Sub<Output = T>> LineSums<T> {
    /// Drops the `cells` that fail `keep`. Their grid must have room for every cell with a value that
    /// lies between them and `origin`.
    ///
    /// `value_of` gets a cell and its depth. `keep` gets a cell, its value, and the sums over the two
    /// sides of [`tiles_between`](super::tiles_between) without its ends. It is not asked about a line
    /// that has no value on it, ends included.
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
        for sector in lattice.sectors().filter(|_| !area.is_empty()) {
            self.edges.clear();
            let (first_depth, last_depth) = sector.depths_in(area, origin);
            for depth in first_depth..=last_depth {
                let centre = origin + sector.outward * depth;
                let (first, last) = sector.clip(area, centre, (sector.first_slope * depth, depth));
                self.project_edges(depth, first, last);
                let mut sums = [zero; 2];
                let mut before = zero;
                let mut add_edge = |column: i32, rise| {
                    let column = 2 * i64::from(column) - 1;
                    let depth = 2 * i64::from(depth);
                    self.edges.push(Edge { column, depth, rise });
                };
                for (column, rises) in (first..last + 1).zip(&self.rises) {
                    let cell = centre + sector.along * column;
                    let value = value_of(cell, depth);
                    if value != before {
                        add_edge(column, value - std::mem::replace(&mut before, value));
                    }
                    sums[0] += rises[0];
                    sums[1] += rises[1];
                    let is_touched = starts_on_value || value != zero || sums != [zero; 2];
                    if is_touched && cells.contains(cell) && !keep(cell, value, sums) {
                        cells.set(cell, false);
                    }
                }
                if before != zero {
                    add_edge(last + 1, zero - before);
                }
            }
        }
    }

    /// Fills `rises` for the columns from `first` to `last` of the row at `depth`.
    fn project_edges(&mut self, depth: i32, first: i32, last: i32) {
        let length = i64::from(last - first + 1).max(0);
        self.rises.clear();
        self.rises.resize(length as usize + 1, default());
        for edge in &self.edges {
            let crossing = edge.column * i64::from(depth);
            let past = crossing.div_euclid(edge.depth) + 1 - i64::from(first);
            let on_or_past = past - i64::from(crossing.rem_euclid(edge.depth) == 0);
            for (side, start) in [past, on_or_past].into_iter().enumerate() {
                self.rises[start.clamp(0, length) as usize][side] += edge.rise;
            }
        }
    }
}
