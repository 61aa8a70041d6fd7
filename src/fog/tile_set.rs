use bevy::prelude::*;

use crate::geometry::{BitGrid, Bounds};

/// Some of a map's tiles. It has no words until its team first sees something.
#[derive(Clone, Default)]
pub(crate) struct TileSet {
    pub size: UVec2,
    pub bits: BitGrid,
}

impl TileSet {
    pub fn new(size: UVec2) -> Self {
        Self { size, bits: BitGrid::new(Bounds::of_size(size)) }
    }

    /// It holds nothing and costs nothing.
    pub fn blank(size: UVec2) -> Self {
        Self { size, ..default() }
    }

    /// The tiles of the block at an index.
    pub fn word(&self, index: usize) -> u64 {
        self.bits.words().get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, tile: UVec2) -> Option<bool> {
        tile.cmplt(self.size).all().then(|| self.bits.contains(tile.as_ivec2()))
    }

    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.bits.iter().map(|tile| tile.as_uvec2())
    }
}
