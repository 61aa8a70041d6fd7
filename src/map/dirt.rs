use bevy::prelude::*;

use crate::geometry::Bounds;

/// The 8×8 blocks of a grid in which something changed, by their index in a `BitGrid` of that size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dirt {
    blocks: Bounds,
    flags: Vec<bool>,
    marked: Vec<u32>,
    everywhere: bool,
}

impl Dirt {
    pub fn new(tiles: Bounds) -> Self {
        let blocks = tiles.blocks();
        let flags = vec![false; blocks.size().element_product() as usize];
        Self { blocks, flags, ..default() }
    }

    #[inline]
    pub fn is_clean(&self) -> bool {
        !self.everywhere && self.marked.is_empty()
    }

    #[inline]
    pub fn mark(&mut self, tiles: Bounds) {
        if self.everywhere {
            return;
        }
        self.mark_blocks(indices(self.blocks, tiles).flatten());
    }

    /// Adds what is marked in `other`, which is for a grid of the same size or is clean.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn merge(&mut self, other: &Self) {
        self.everywhere |= other.everywhere;
        if !self.everywhere {
            self.mark_blocks(other.iter());
        }
    }

    #[inline]
    fn mark_blocks(&mut self, blocks: impl Iterator<Item = usize>) {
        for index in blocks {
            if !std::mem::replace(&mut self.flags[index], true) {
                self.marked.push(index as u32);
            }
        }
        // From here a straight pass over every block beats hopping between the marked ones.
        self.everywhere = self.marked.len() > self.flags.len() / 4;
    }

    pub fn mark_all(&mut self) {
        self.everywhere = true;
    }

    #[inline]
    pub fn touches(&self, tiles: Bounds) -> bool {
        self.everywhere
            || !self.marked.is_empty()
                && indices(self.blocks, tiles)
                    .any(|row| self.flags[row].iter().fold(false, |any, &flag| any | flag))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        let (all, some) =
            if self.everywhere { (self.flags.len(), &[][..]) } else { (0, &self.marked[..]) };
        (0..all).chain(some.iter().map(|&index| index as usize))
    }

    pub fn clear(&mut self) {
        for index in self.marked.drain(..) {
            self.flags[index as usize] = false;
        }
        self.everywhere = false;
    }
}

/// The indices of the blocks under `tiles`, a row at a time.
#[inline]
fn indices(blocks: Bounds, tiles: Bounds) -> impl Iterator<Item = std::ops::Range<usize>> {
    let area = tiles.blocks().intersect(blocks);
    let (corner, size, stride) = (area.min - blocks.min, area.size(), blocks.size().x);
    (corner.y..corner.y + size.y).map(move |y| {
        let first = (y * stride + corner.x) as usize;
        first..first + size.x as usize
    })
}
