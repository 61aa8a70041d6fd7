use std::fmt;

use bevy::prelude::*;

use super::{TeamVisible, lazy_tiles::LazyTiles, records::Record, tile_set::TileSet};
use crate::geometry::{BitGrid, Bounds, block_tiles};

/// The tiles that one team has explored on one map.
#[derive(Clone, Default)]
pub struct TeamExplored {
    size: UVec2,
    pub(super) tiles: LazyTiles,
    /// The tiles that were walls when they were last seen, on a map that keeps track of that.
    pub(super) walls: Option<LazyTiles>,
    /// What the last update added, by block index.
    newly: Vec<(usize, u64)>,
    /// How many of those were revealed and not seen. They come first, in order.
    newly_revealed: usize,
    /// Each block that was edited since, by index, with what that revealed. It counts for the next update.
    edits: Vec<(usize, u64)>,
}

impl Record for TeamExplored {
    fn new(size: UVec2) -> Self {
        Self { size, tiles: LazyTiles::new(size), ..default() }
    }

    fn blank(size: UVec2) -> Self {
        Self { size, ..default() }
    }
}

impl TeamExplored {
    /// Whether a tile has been seen, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        self.tiles().contains(tile.into())
    }

    /// How many tiles have been seen, those in sight included.
    pub fn count(&self) -> usize {
        self.tiles().bits.count()
    }

    /// The size of the map, which is zero if there is none.
    pub fn map_size(&self) -> UVec2 {
        self.size
    }

    /// The tiles that have been seen, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.tiles().iter()
    }

    /// The tiles first seen in the last sight update, or revealed just before it.
    pub fn newly_explored(&self) -> impl Iterator<Item = UVec2> + '_ {
        (self.newly.iter())
            .flat_map(|&(index, word)| block_tiles(self.tiles().bits.block_at(index), word))
            .map(|tile| tile.as_uvec2())
    }

    /// The tiles that were revealed just before the last sight update, by block index, in order.
    pub(crate) fn newly_revealed(&self) -> &[(usize, u64)] {
        &self.newly[..self.newly_revealed]
    }

    #[cfg(feature = "tilemap")]
    pub(crate) fn is_newly_revealed(&self, tile: UVec2) -> bool {
        let (tile, revealed) = (tile.as_ivec2(), self.newly_revealed());
        let index = self.tiles().bits.index_of(tile >> 3);
        let found = revealed.binary_search_by_key(&index, |&(index, _)| Some(index));
        found.is_ok_and(|found| revealed[found].1 & crate::geometry::bit_of(tile) != 0)
    }

    #[inline]
    pub(crate) fn tiles(&self) -> &TileSet {
        self.tiles.get(self.size)
    }

    /// The explored tiles of a block, and those of them that are remembered as walls.
    pub(super) fn words(&self, block: IVec2) -> [u64; 2] {
        let tiles = self.tiles().bits.word(block);
        [
            tiles,
            self.walls.as_ref().map_or(0, |walls| walls.get(self.size).bits.word(block) & tiles),
        ]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tiles.is_empty(self.size)
    }

    pub(super) fn has_grown(&self) -> bool {
        !self.newly.is_empty()
    }

    pub(super) fn set(&mut self, area: &BitGrid, reveals: bool) {
        let tiles = self.tiles.get_mut(self.size);
        for (block, mask) in area.occupied() {
            let Some(index) = tiles.index_of(block) else { continue };
            let word = &mut tiles.words_mut()[index];
            let old = std::mem::replace(word, if reveals { *word | mask } else { *word & !mask });
            if old != *word {
                self.edits.push((index, *word & !old));
            }
        }
        // Edits with no update between them must not pile up.
        if self.edits.len() > 2 * tiles.words().len() {
            self.merge_edits();
        }
    }

    fn merge_edits(&mut self) {
        self.edits.sort_by_key(|edit| edit.0);
        self.edits.dedup_by(|later, kept| {
            kept.1 |= later.1 * u64::from(later.0 == kept.0);
            later.0 == kept.0
        });
    }

    /// The tiles of each block that was edited since the last update.
    pub(super) fn edited_areas(&self) -> impl Iterator<Item = Bounds> {
        let blocks = self.edits.iter().map(|edit| self.tiles().bits.block_at(edit.0));
        blocks.map(|block| Bounds::new(block * 8, block * 8 + 7))
    }

    /// Takes back what was revealed since the last update.
    pub(super) fn undo_reveals(&mut self) {
        for (index, revealed) in self.edits.drain(..) {
            self.tiles.get_mut(self.size).words_mut()[index] &= !revealed;
        }
    }

    pub(super) fn begin_update(&mut self) {
        // Revealing a whole map must not hold its room for good.
        if self.newly.len() > self.size.element_product() as usize / 128 + 64 {
            self.newly = Vec::new();
        }
        self.newly.clear();
        self.merge_edits();
        for (index, revealed) in std::mem::take(&mut self.edits) {
            let kept = revealed & self.tiles().word(index);
            self.newly.extend((kept != 0).then_some((index, kept)));
        }
        self.newly_revealed = self.newly.len();
    }

    /// Adds what is in sight, and says whether that differs from the update before.
    pub(super) fn absorb(&mut self, view: &TeamVisible) -> bool {
        let (ever, newly) = (self.tiles.get_mut(self.size), &mut self.newly);
        let (ever, now) = (ever.words_mut(), view.now.bits.words());
        let mut differs = false;
        for run in view.dirty.runs() {
            differs = differs || now[run.clone()] != view.before[run.clone()];
            let parts = now[run.clone()].chunks(8).zip(ever[run.clone()].chunks_mut(8));
            for (first, (now, ever)) in run.step_by(8).zip(parts) {
                // Most parts have nothing new, which one test tells for several words.
                if now.iter().zip(&*ever).fold(0, |new, (now, ever)| new | now & !ever) != 0 {
                    for (index, (now, ever)) in (first..).zip(now.iter().zip(ever)) {
                        newly.extend((now & !*ever != 0).then_some((index, now & !*ever)));
                        *ever |= now;
                    }
                }
            }
        }
        differs
    }
}

impl fmt::Debug for TeamExplored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.size)
    }
}
