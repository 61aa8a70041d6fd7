use bevy::prelude::*;

use super::{span_bits, words::EACH_ROW};

/// A rectangle of tiles that includes both corners. Unlike `IRect` it can be empty.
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

    pub fn of_size(size: UVec2) -> Self {
        Self::new(IVec2::ZERO, size.as_ivec2() - 1)
    }

    #[inline]
    pub fn around(centre: IVec2, radius: i32) -> Self {
        Self::new(centre - radius, centre + radius)
    }

    pub fn enclosing(tiles: impl IntoIterator<Item = IVec2>) -> Self {
        tiles
            .into_iter()
            .map(|tile| Self::new(tile, tile))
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
    pub fn contains(self, tile: IVec2) -> bool {
        tile.cmpge(self.min).all() && tile.cmple(self.max).all()
    }

    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !self.intersect(other).is_empty()
    }

    /// The rectangle around both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.min.min(other.min), self.max.max(other.max)),
        }
    }

    /// With a margin on every side. An empty rectangle stays empty.
    #[inline]
    pub fn grown(self, margin: i32) -> Self {
        if self.is_empty() { self } else { Self::new(self.min - margin, self.max + margin) }
    }

    pub fn transposed(self) -> Self {
        Self::new(self.min.yx(), self.max.yx())
    }

    /// The cells of one 8×8 block.
    #[inline]
    pub fn of_block(block: IVec2) -> Self {
        Self::new(block * 8, block * 8 + 7)
    }

    /// A rectangle around some cells of a block, of which there is at least one.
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

    /// The 8×8 blocks that hold these tiles.
    #[inline]
    pub fn blocks(self) -> Self {
        if self.is_empty() { Self::EMPTY } else { Self::new(self.min >> 3, self.max >> 3) }
    }

    /// The cells of these blocks.
    #[inline]
    pub fn cells_of_blocks(self) -> Self {
        Self::new(self.min * 8, self.max * 8 + 7)
    }

    pub fn shifted(self, offset: IVec2) -> Self {
        Self::new(self.min + offset, self.max + offset)
    }

    pub fn to_rect(self) -> Rect {
        Rect { min: self.min.as_vec2(), max: self.max.as_vec2() }
    }

    /// Which tiles of a block lie inside, as its word.
    #[inline]
    pub fn block_bits(self, block: IVec2) -> u64 {
        let [min, max] = [self.min, self.max]
            .map(|corner| (corner - block * 8).clamp(IVec2::NEG_ONE, IVec2::splat(8)));
        ((span_bits(min.x, max.x) & 0xff) * EACH_ROW) & span_bits(8 * min.y, 8 * max.y + 7)
    }

    #[inline]
    pub fn corners(self) -> [IVec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.max.with_x(self.min.x)]
    }

    /// Which of the 64 tiles rightwards from `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        if (self.min.y..=self.max.y).contains(&start.y) {
            span_bits(self.min.x - start.x, self.max.x - start.x)
        } else {
            0
        }
    }

    /// Every tile, row by row.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = IVec2> + Clone {
        (self.min.y..self.min.y + self.size().y)
            .flat_map(move |y| (self.min.x..self.max.x + 1).map(move |x| IVec2::new(x, y)))
    }
}
