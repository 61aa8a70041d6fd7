//! Rectangles of cells, and the blocks that they cover.

use bevy::prelude::*;

use super::{span_bits, words::EACH_ROW};

/// A rectangle of cells that includes both corners. Unlike `IRect`, it can be empty.
///
/// It is also used for rectangles of blocks and of pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub min: IVec2,
    pub max: IVec2,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    pub const EMPTY: Self = Self::new(IVec2::ZERO, IVec2::NEG_ONE);

    pub const fn new(min: IVec2, max: IVec2) -> Self {
        Self { min, max }
    }

    /// The rectangle that starts at (0, 0).
    pub fn of_size(size: UVec2) -> Self {
        Self::new(IVec2::ZERO, size.as_ivec2() - 1)
    }

    /// The square that reaches `radius` cells to each side of `centre`. A radius of 0 is one cell.
    #[inline]
    pub fn around(centre: IVec2, radius: i32) -> Self {
        Self::new(centre - radius, centre + radius)
    }

    /// The smallest rectangle that holds all the cells.
    pub fn enclosing(cells: impl IntoIterator<Item = IVec2>) -> Self {
        cells
            .into_iter()
            .map(|cell| Self::new(cell, cell))
            .reduce(|a, b| Self::new(a.min.min(b.min), a.max.max(b.max)))
            .unwrap_or_default()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    #[inline]
    pub fn size(self) -> IVec2 {
        if self.is_empty() { IVec2::ZERO } else { self.max - self.min + 1 }
    }

    #[inline]
    pub fn area(self) -> u64 {
        self.size().as_u64vec2().element_product()
    }

    #[inline]
    pub fn contains(self, cell: IVec2) -> bool {
        cell.cmpge(self.min).all() && cell.cmple(self.max).all()
    }

    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.intersect(other).is_empty()
    }

    /// The smallest rectangle that holds both rectangles.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.min.min(other.min), self.max.max(other.max)),
        }
    }

    /// Adds a margin on every side. An empty rectangle stays empty.
    #[inline]
    pub fn grown(self, margin: i32) -> Self {
        if self.is_empty() { self } else { Self::new(self.min - margin, self.max + margin) }
    }

    /// Swaps x and y.
    pub fn transposed(self) -> Self {
        Self::new(self.min.yx(), self.max.yx())
    }

    /// The cells of one 8×8 block.
    #[inline]
    pub fn of_block(block: IVec2) -> Self {
        Self::new(block * 8, block * 8 + 7)
    }

    /// The smallest rectangle around the cells in a block's word. The word must not be 0.
    #[inline]
    pub fn of_word(block: IVec2, word: u64) -> Self {
        let columns = word.to_le_bytes().into_iter().fold(0, |columns, row| columns | row);
        let min = uvec2(columns.trailing_zeros(), word.trailing_zeros() / 8);
        let max = uvec2(columns.ilog2(), word.ilog2() / 8);
        Self::new(block * 8 + min.as_ivec2(), block * 8 + max.as_ivec2())
    }

    /// Whether all of `other` lies inside.
    #[inline]
    pub fn encloses(self, other: Self) -> bool {
        self.contains(other.min) && self.contains(other.max)
    }

    /// The blocks that hold any of the cells.
    #[inline]
    pub fn blocks(self) -> Self {
        if self.is_empty() { Self::EMPTY } else { Self::new(self.min >> 3, self.max >> 3) }
    }

    /// Takes `self` as a rectangle of blocks, and returns their cells.
    #[inline]
    pub fn cells_of_blocks(self) -> Self {
        Self::new(self.min * 8, self.max * 8 + 7)
    }

    pub fn shifted(self, offset: IVec2) -> Self {
        Self::new(self.min + offset, self.max + offset)
    }

    /// The rectangle from the centre of the first cell to the centre of the last.
    pub fn to_rect(self) -> Rect {
        Rect { min: self.min.as_vec2(), max: self.max.as_vec2() }
    }

    /// The word of those cells of a block that lie inside the rectangle.
    #[inline]
    pub fn block_bits(self, block: IVec2) -> u64 {
        let within_block = |cell: IVec2| (cell - block * 8).clamp(IVec2::NEG_ONE, IVec2::splat(8));
        let min = within_block(self.min);
        let max = within_block(self.max);

        let columns = (span_bits(min.x, max.x) & 0xff) * EACH_ROW;
        let rows = span_bits(8 * min.y, 8 * max.y + 7);
        columns & rows
    }

    /// The corners, anticlockwise from `min`.
    #[inline]
    pub fn corners(self) -> [IVec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.max.with_x(self.min.x)]
    }

    /// Which of the 64 cells rightwards from `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        if (self.min.y..=self.max.y).contains(&start.y) {
            span_bits(self.min.x - start.x, self.max.x - start.x)
        } else {
            0
        }
    }

    /// Every cell, row by row.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = IVec2> + Clone {
        (self.min.y..self.min.y + self.size().y)
            .flat_map(move |y| (self.min.x..self.max.x + 1).map(move |x| IVec2::new(x, y)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_corners_are_inside() {
        let bounds = Bounds::new(ivec2(-1, 2), ivec2(0, 3));
        let cells: Vec<_> = bounds.iter().collect();
        assert_eq!(cells, [ivec2(-1, 2), ivec2(0, 2), ivec2(-1, 3), ivec2(0, 3)]);
        assert_eq!(bounds.area(), 4);
    }

    #[test]
    fn an_empty_rectangle_adds_nothing() {
        let far_away = Bounds::around(ivec2(50, 50), 1);
        assert_eq!(Bounds::EMPTY.union(far_away), far_away);
        assert!(Bounds::EMPTY.grown(3).is_empty());
    }

    #[test]
    fn negative_cells_lie_in_negative_blocks() {
        let cells = Bounds::new(ivec2(-9, -1), ivec2(7, 8));
        assert_eq!(cells.blocks(), Bounds::new(ivec2(-2, -1), ivec2(0, 1)));
    }

    #[test]
    fn a_rectangle_becomes_a_word_and_back() {
        // These are the columns 1 and 2 of the rows 1 and 2 in the block (1, 0).
        let cells = Bounds::new(ivec2(9, 1), ivec2(10, 2));
        assert_eq!(cells.block_bits(ivec2(1, 0)), 0x06_06_00);
        assert_eq!(cells.block_bits(ivec2(0, 0)), 0);
        assert_eq!(Bounds::of_word(ivec2(1, 0), 0x06_06_00), cells);
    }
}
