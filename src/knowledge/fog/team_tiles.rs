//! One team's tiles on one map or in one world, as a window onto the stored fog.

use std::{fmt, marker::PhantomData, sync::Arc};

use bevy::prelude::*;

use super::{
    Explored, KnownCells, TeamRecord, VisibleTiles,
    region::Region,
    visible::{BlockChange, Seen, Store},
};
use crate::{
    grid::bit_of,
    obstacles::Terrain,
    sight::Team,
    space::{Footprint, MapTile, SpaceId},
};

/// The tiles that one team sees, or has explored, on one map or in one world.
///
/// [`VisibleTiles::of`] and [`Explored::of`] return one. Both resources also dereference to the tiles of the
/// local team on the [`CurrentMap`](crate::CurrentMap).
///
/// In a world, [`count`](Self::count) and [`contains`](Self::contains) cover all the ground, loaded or not. The
/// lists have the tiles of the loaded chunks.
pub struct TeamTiles<Of> {
    source: Source,
    region: Region,
    of: PhantomData<fn() -> Of>,
}

/// The stored fog that a window looks at. It covers a whole space.
pub(super) enum Source {
    Nothing,
    Visible { store: Arc<Store>, space: SpaceId, team: Team },
    Explored(Arc<TeamRecord>),
}

impl<Of> Default for TeamTiles<Of> {
    /// The tiles of no map.
    fn default() -> Self {
        Self::new(Source::Nothing, Region::nowhere())
    }
}

impl<Of> TeamTiles<Of> {
    pub(super) fn new(source: Source, region: Region) -> Self {
        Self { source, region, of: PhantomData }
    }

    /// Whether a tile is one of these tiles, or `None` if it is off the map or on another map.
    pub fn contains(&self, tile: impl Into<MapTile>) -> Option<bool> {
        let cell = self.region.cell_of(tile.into())?;
        Some(self.word(cell >> 3) & bit_of(cell) != 0)
    }

    /// The number of tiles.
    pub fn count(&self) -> usize {
        if let Source::Explored(record) = &self.source
            && self.region.is_whole_world()
        {
            return record.cells().explored.count();
        }
        let blocks = self.region.maps().iter().flat_map(|&map| self.blocks_on(map));
        blocks.map(|(_, word)| word.count_ones() as usize).sum()
    }

    /// The size of the map. It is zero if there is none, and for a world.
    pub fn map_size(&self) -> UVec2 {
        self.region.footprint.size
    }

    /// Each tile, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = MapTile> + '_ {
        self.region.tiles(|map| self.blocks_on(map))
    }

    /// The cells of a block that are in the set, as one bit each.
    #[inline]
    fn word(&self, block: IVec2) -> u64 {
        match &self.source {
            Source::Explored(record) => record.cells().explored.word(block),
            _ => self.seen().map_or(0, |seen| seen.word(block)),
        }
    }

    #[inline]
    fn seen(&self) -> Option<&Seen> {
        let Source::Visible { store, space, team } = &self.source else { return None };
        store.get(*space)?.get(*team)
    }

    fn record(&self) -> Option<&TeamRecord> {
        match &self.source {
            Source::Explored(record) => Some(record),
            _ => None,
        }
    }

    fn blocks_on(&self, map: Footprint) -> impl Iterator<Item = (IVec2, u64)> {
        map.part_of(|block| self.word(block))
    }
}

impl TeamTiles<VisibleTiles> {
    /// The tiles that came into sight in the last sight update.
    pub fn entered(&self) -> impl Iterator<Item = MapTile> + '_ {
        self.region.tiles(|map| {
            self.changes(map).map(|BlockChange { block, now, before }| (block, now & !before))
        })
    }

    /// The tiles that went out of sight in the last sight update.
    pub fn left(&self) -> impl Iterator<Item = MapTile> + '_ {
        self.region.tiles(|map| {
            self.changes(map).map(|BlockChange { block, now, before }| (block, before & !now))
        })
    }

    fn changes(&self, map: Footprint) -> impl Iterator<Item = BlockChange> {
        self.seen().into_iter().flat_map(move |seen| seen.changes_near(map.cells()))
    }
}

impl TeamTiles<Explored> {
    /// The tiles first seen in the last sight update, or revealed just before it.
    pub fn newly_explored(&self) -> impl Iterator<Item = MapTile> + '_ {
        let news = self.record().map(TeamRecord::newly_explored).unwrap_or_default();
        self.region.tiles(move |_| news.iter().copied())
    }

    /// Whether a tile was a wall when the team last saw it. It is `None` if the tile is unexplored.
    pub fn is_wall(&self, tile: impl Into<MapTile>) -> Option<bool> {
        let (known, cell) = self.explored_cell(tile.into())?;
        Some(known.walls.contains(cell))
    }

    /// What kind of ground a tile was when the team last saw it. It is `None` if the tile is unexplored.
    pub fn terrain(&self, tile: impl Into<MapTile>) -> Option<Terrain> {
        let (known, cell) = self.explored_cell(tile.into())?;
        Some(known.terrain.on(cell))
    }

    fn explored_cell(&self, tile: MapTile) -> Option<(&KnownCells, IVec2)> {
        let known = self.record()?.cells();
        let cell = self.region.cell_of(tile)?;
        known.explored.contains(cell).then_some((known, cell))
    }

    /// Returns two words for a block of the map's tiles: the explored tiles, and the remembered walls.
    pub(crate) fn tile_words(&self, block: IVec2) -> [u64; 2] {
        let Some(cells) = self.record().map(TeamRecord::cells) else { return [0; 2] };
        let footprint = self.region.footprint;
        let explored = footprint.tile_word(block, |block| cells.explored.word(block));
        let walls = footprint.tile_word(block, |block| cells.walls.word(block));
        [explored, walls]
    }

    pub(super) fn is_empty(&self) -> bool {
        self.blocks_on(self.region.footprint).next().is_none()
    }
}

impl<Of> fmt::Debug for TeamTiles<Of> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tiles of {}", self.count(), self.map_size())
    }
}
