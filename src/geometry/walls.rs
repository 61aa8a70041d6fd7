use bevy::prelude::*;

use super::{Bounds, Lattice, MAX_MAP_SIDE};

/// The tiles of a grid that block sight. Everything outside the grid is open floor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walls {
    lattice: Lattice,
    bounds: Bounds,
    pub(super) rows: Lines,
    /// The transpose, so that a column is read as cheaply as a row.
    pub(super) columns: Lines,
}

/// A side of a grid is longer than [`MAX_MAP_SIDE`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the size {0} is past the limit of {MAX_MAP_SIDE} tiles a side")]
pub struct TooLarge(UVec2);

impl Walls {
    /// An open grid with tiles from (0, 0) up to, but not including, `size`.
    pub fn new(lattice: Lattice, size: UVec2) -> Result<Self, TooLarge> {
        let fits = size.max_element() <= MAX_MAP_SIDE;
        fits.then(|| Self::covering(lattice, Bounds::of_size(size))).ok_or(TooLarge(size))
    }

    pub(crate) fn covering(lattice: Lattice, bounds: Bounds) -> Self {
        Self { lattice, bounds, rows: Lines::new(bounds), columns: Lines::new(bounds.transposed()) }
    }

    /// Whether a tile blocks sight.
    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.bounds.contains(tile) && self.rows.get(tile)
    }

    /// Makes a tile a wall or a floor. Does nothing outside the grid.
    pub fn set(&mut self, tile: IVec2, wall: bool) {
        if self.bounds.contains(tile) {
            self.rows.set(tile, wall);
            self.columns.set(tile.yx(), wall);
        }
    }

    #[inline]
    pub(crate) fn lattice(&self) -> Lattice {
        self.lattice
    }

    #[inline]
    pub(crate) fn bounds(&self) -> Bounds {
        self.bounds
    }
}

/// Rows of bits, stored in strips 64 tiles wide so that the rows around a tile are contiguous.
///
/// An empty margin lets a scan near the edge read without checking where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Lines {
    corner: IVec2,
    height: usize,
    words: Vec<u64>,
}

impl Lines {
    const MARGIN: i32 = 32;

    fn new(bounds: Bounds) -> Self {
        let padded = (bounds.size() + 2 * Self::MARGIN).as_usizevec2();
        Self {
            corner: bounds.min - Self::MARGIN,
            height: padded.y,
            words: vec![0; (padded.x / 64 + 2) * padded.y],
        }
    }

    #[inline]
    fn locate(&self, tile: IVec2) -> (usize, u32) {
        let local = (tile - self.corner).as_uvec2();
        (local.x as usize / 64 * self.height + local.y as usize, local.x % 64)
    }

    #[inline]
    fn get(&self, tile: IVec2) -> bool {
        let (index, bit) = self.locate(tile);
        self.words[index] >> bit & 1 != 0
    }

    fn set(&mut self, tile: IVec2, value: bool) {
        let (index, bit) = self.locate(tile);
        self.words[index] = self.words[index] & !(1 << bit) | u64::from(value) << bit;
    }

    /// The 64 tiles rightwards from `start`.
    #[inline]
    pub fn word(&self, start: IVec2) -> u64 {
        let (index, shift) = self.locate(start);
        join(self.words[index], self.words[index + self.height], shift)
    }

    /// [`Self::word`] for `count` rows upwards from `start`.
    #[inline]
    pub fn words(&self, start: IVec2, count: usize) -> impl Iterator<Item = u64> + '_ {
        let (index, shift) = self.locate(start);
        let (left, right) = (&self.words[index..], &self.words[index + self.height..]);
        left[..count].iter().zip(&right[..count]).map(move |(&l, &r)| join(l, r, shift))
    }
}

#[inline]
fn join(left: u64, right: u64, shift: u32) -> u64 {
    left >> shift | right << 1 << (63 - shift)
}
