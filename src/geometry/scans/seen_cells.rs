//! Lists the cells of a field of view, which takes about as long as finding them.

use std::ops::Range;

use bevy::prelude::*;

use crate::grid::set_bits;

/// An iterator over cells that are given as words along rows, then as words along columns, and then
/// one by one.
///
/// `chain` and `flat_map` would give the same cells. But the compiler then keeps the state of a
/// `fold` in memory, and loads it again for each cell.
pub(super) struct SeenCells<Row, Column, Rest> {
    /// The y of each row that is not begun yet.
    pub ys: Range<i32>,
    /// Returns the word of the row at a y.
    pub row_at: Row,
    /// The x of each column that is not begun yet.
    pub xs: Range<i32>,
    /// Returns the word of the column at an x.
    pub column_at: Column,
    /// The x of bit 0 in a row, and the y of bit 0 in a column.
    pub first: IVec2,
    pub rest: Option<Rest>,
    /// What is left of the row or column that `next` is on.
    pub begun: Line,
}

/// Some cells of a row or a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    cells: u64,
    /// The cell of bit 0.
    start: IVec2,
    /// The step from the cell of one bit to that of the next.
    along: IVec2,
}

impl<Row, Column, Rest> Iterator for SeenCells<Row, Column, Rest>
where
    Row: Fn(i32) -> u64,
    Column: Fn(i32) -> u64,
    Rest: Iterator<Item = IVec2>,
{
    type Item = IVec2;

    #[inline]
    fn next(&mut self) -> Option<IVec2> {
        while self.begun.cells == 0 {
            self.begun = if let Some(y) = self.ys.next() {
                Line { cells: (self.row_at)(y), start: self.first.with_y(y), along: IVec2::X }
            } else if let Some(x) = self.xs.next() {
                Line { cells: (self.column_at)(x), start: self.first.with_x(x), along: IVec2::Y }
            } else {
                return self.rest.as_mut()?.next();
            };
        }

        let Line { cells, start, along } = self.begun;
        // This clears the lowest set bit, whose cell is returned.
        self.begun.cells &= cells - 1;
        Some(start + along * cells.trailing_zeros() as i32)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, IVec2) -> B>(self, mut result: B, mut visit: F) -> B {
        let Self { ys, row_at, xs, column_at, first, rest, begun } = self;
        for bit in set_bits(begun.cells) {
            result = visit(result, begun.start + begun.along * bit);
        }
        for y in ys {
            for bit in set_bits(row_at(y)) {
                result = visit(result, ivec2(first.x + bit, y));
            }
        }
        for x in xs {
            for bit in set_bits(column_at(x)) {
                result = visit(result, ivec2(x, first.y + bit));
            }
        }
        match rest {
            Some(rest) => rest.fold(result, visit),
            None => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_goes_on_where_next_stopped() {
        let mut cells = SeenCells {
            ys: 5..6,
            row_at: |_| 0b101,
            xs: 7..8,
            column_at: |_| 0b10,
            first: ivec2(10, 20),
            rest: Some([IVec2::ZERO].into_iter()),
            begun: default(),
        };
        assert_eq!(cells.next(), Some(ivec2(10, 5)));

        let mut others = Vec::new();
        cells.for_each(|cell| others.push(cell));
        assert_eq!(others, [ivec2(12, 5), ivec2(7, 21), IVec2::ZERO]);
    }
}
