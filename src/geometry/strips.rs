use bevy::prelude::*;

use crate::grid::Bounds;

/// What a scan reads walls from.
pub(super) trait Rows {
    fn get(&self, tile: IVec2) -> bool;

    /// The 64 tiles rightwards from `start`.
    fn word(&self, start: IVec2) -> u64;
}

/// Rows of bits, stored in strips 64 tiles wide so that the rows around a tile are contiguous.
///
/// A tile that is read or written must lie in the bounds or their margin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Strips {
    corner: IVec2,
    height: usize,
    pub words: Vec<u64>,
}

impl Strips {
    /// Empties the rows and moves them to cover `tiles`, keeping their buffer.
    pub fn reset(&mut self, tiles: Bounds, margin: i32) {
        let [width, height] = (tiles.size() + 2 * margin).to_array().map(|side| side as usize);
        (self.corner, self.height) = (tiles.min - margin, height);
        self.words.clear();
        self.words.resize((width / 64 + 2) * height, 0);
    }

    /// [`Self::reset`] for rows that have tiles only in `used`. It costs no more if they are large.
    pub fn reuse(&mut self, used: Bounds, tiles: Bounds, margin: i32) {
        if !used.is_empty() {
            let [first, last] =
                [used.min, used.min.with_x(used.max.x)].map(|corner| self.locate(corner).0);
            for start in (first..=last).step_by(self.height) {
                self.words[start..][..used.size().y as usize].fill(0);
            }
        }
        let [width, height] = (tiles.size() + 2 * margin).to_array().map(|side| side as usize);
        (self.corner, self.height) = (tiles.min - margin, height);
        self.words.resize(self.words.len().max((width / 64 + 2) * height), 0);
    }

    #[inline]
    fn locate(&self, tile: IVec2) -> (usize, u32) {
        let local = (tile - self.corner).as_uvec2();
        (local.x as usize / 64 * self.height + local.y as usize, local.x % 64)
    }

    pub fn set(&mut self, tile: IVec2, value: bool) {
        let (index, bit) = self.locate(tile);
        self.words[index] = self.words[index] & !(1 << bit) | u64::from(value) << bit;
    }

    /// [`Rows::word`] for `count` rows upwards from `start`.
    #[inline]
    pub fn words(&self, start: IVec2, count: usize) -> impl Iterator<Item = u64> + '_ {
        let (index, shift) = self.locate(start);
        let left = &self.words[index..];
        let right = &self.words[index + self.height..];
        left[..count].iter().zip(&right[..count]).map(move |(&l, &r)| join(l, r, shift))
    }

    /// Adds to the 64 tiles rightwards from `start`.
    #[inline]
    pub fn insert(&mut self, start: IVec2, bits: u64) {
        let (index, shift) = self.locate(start);
        self.words[index] |= bits << shift;
        self.words[index + self.height] |= bits >> 1 >> (63 - shift);
    }

    /// The two words that hold the 64 tiles rightwards from `start`, and how far they are shifted.
    /// The indices of those in the next row are one higher.
    #[inline]
    pub fn window(&self, start: IVec2) -> ([usize; 2], u32) {
        let (index, shift) = self.locate(start);
        ([index, index + self.height], shift)
    }

    /// The same for those of them that lie in `area`.
    #[inline]
    pub fn insert_within(&mut self, area: Bounds, (start, bits): (IVec2, u64)) {
        let bits = bits & area.row_bits(start);
        let skipped = (area.min.x - start.x).max(0);
        if bits != 0 {
            self.insert(start + IVec2::X * skipped, bits >> skipped);
        }
    }

    /// Adds what `source` has in `tiles`.
    pub fn copy_from(&mut self, source: &impl Rows, tiles: Bounds) {
        for y in (tiles.min.y..).take(tiles.size().y as usize) {
            for start in (tiles.min.x..=tiles.max.x).step_by(64).map(|x| ivec2(x, y)) {
                self.insert(start, source.word(start) & tiles.row_bits(start));
            }
        }
    }
}

impl Rows for Strips {
    #[inline]
    fn get(&self, tile: IVec2) -> bool {
        let (index, bit) = self.locate(tile);
        self.words[index] >> bit & 1 != 0
    }

    #[inline]
    fn word(&self, start: IVec2) -> u64 {
        let (index, shift) = self.locate(start);
        join(self.words[index], self.words[index + self.height], shift)
    }
}

#[inline]
pub(super) fn join(left: u64, right: u64, shift: u32) -> u64 {
    left >> shift | right << 1 << (63 - shift)
}
