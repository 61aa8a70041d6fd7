use std::{fmt, sync::Arc};

use bevy::prelude::*;

use crate::{knowledge::TeamRecord, space::Footprint};

/// The tiles that one team has explored on one map.
#[derive(Clone, Default)]
pub struct TeamExplored {
    /// That of the map's whole space.
    pub(super) record: Option<Arc<TeamRecord>>,
    pub(super) footprint: Footprint,
}

impl TeamExplored {
    /// Whether a tile has been seen, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        let cell = self.footprint.checked_cell_of(tile.into())?;
        Some(self.record.as_ref().is_some_and(|record| record.cells().explored.contains(cell)))
    }

    /// How many tiles have been seen, those in sight included.
    pub fn count(&self) -> usize {
        self.blocks().map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// The size of the map, which is zero if there is none.
    pub fn map_size(&self) -> UVec2 {
        self.footprint.size
    }

    /// The tiles that have been seen, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.footprint.tiles_in(self.blocks())
    }

    /// The tiles first seen in the last sight update, or revealed just before it.
    pub fn newly_explored(&self) -> impl Iterator<Item = UVec2> + '_ {
        let news = self.record.iter().flat_map(|record| record.newly_explored());
        self.footprint.tiles_in(news.copied())
    }

    /// Its cells, by block.
    fn blocks(&self) -> impl Iterator<Item = (IVec2, u64)> {
        let explored = self.record.iter().map(|record| &record.cells().explored);
        explored.flat_map(|explored| self.footprint.part_of(|block| explored.word(block)))
    }

    /// For a block of the map's tiles, those that are explored and those that are remembered as walls.
    pub(crate) fn tile_words(&self, block: IVec2) -> [u64; 2] {
        let Some(cells) = self.record.as_ref().map(|record| record.cells()) else { return [0; 2] };
        [&cells.explored, &cells.walls]
            .map(|set| self.footprint.tile_word(block, |block| set.word(block)))
    }
}

impl fmt::Debug for TeamExplored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.map_size())
    }
}
