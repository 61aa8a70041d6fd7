//! Lists the tiles of a field of view, which takes about as long as finding them.

use std::ops::Range;

use bevy::prelude::*;

use crate::grid::set_bits;

/// Tiles that are given as words along rows, then as words along columns, and then one by one.
///
/// The adaptors of the standard library would do, but what they are folded with then stays in memory
/// and is loaded again for each tile.
pub(super) struct SeenTiles<Row, Column, Rest> {
    /// Each gives the word of a line, by its y or its x.
    pub rows: (Range<i32>, Row),
    pub columns: (Range<i32>, Column),
    /// The x of bit 0 in a row, and its y in a column.
    pub first: IVec2,
    pub rest: Option<Rest>,
    /// What is left of the line that `next` is on, its bit 0, and its direction.
    pub begun: (u64, IVec2, IVec2),
}

impl<Row, Column, Rest> Iterator for SeenTiles<Row, Column, Rest>
where
    Row: Fn(i32) -> u64,
    Column: Fn(i32) -> u64,
    Rest: Iterator<Item = IVec2>,
{
    type Item = IVec2;

    #[inline]
    fn next(&mut self) -> Option<IVec2> {
        while self.begun.0 == 0 {
            self.begun = if let Some(y) = self.rows.0.next() {
                (self.rows.1(y), self.first.with_y(y), IVec2::X)
            } else if let Some(x) = self.columns.0.next() {
                (self.columns.1(x), self.first.with_x(x), IVec2::Y)
            } else {
                return self.rest.as_mut()?.next();
            };
        }
        let (word, start, along) = self.begun;
        self.begun.0 &= word - 1;
        Some(start + along * word.trailing_zeros() as i32)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, IVec2) -> B>(self, mut result: B, mut visit: F) -> B {
        let Self { rows: (ys, row), columns: (xs, column), first, rest, begun } = self;
        for bit in set_bits(begun.0) {
            result = visit(result, begun.1 + begun.2 * bit);
        }
        for y in ys {
            for bit in set_bits(row(y)) {
                result = visit(result, ivec2(first.x + bit, y));
            }
        }
        for x in xs {
            for bit in set_bits(column(x)) {
                result = visit(result, ivec2(x, first.y + bit));
            }
        }
        match rest {
            Some(rest) => rest.fold(result, visit),
            None => result,
        }
    }
}
