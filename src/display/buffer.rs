//! The fog of one map for one onlooker, as it is drawn.

use std::sync::Arc;

use bevy::prelude::*;

use super::{FogLevels, fades::Fades, roofs::Roofs};
use crate::{
    grid::{BitGrid, Bounds, DirtyBlocks, bit_of, block_tiles},
    knowledge::{Explored, TeamTiles},
    obstacles::Obstacles,
    space::{Map, Spaces},
};

#[derive(Default)]
pub(crate) struct FogBuffer {
    /// Many updates can pass between two frames, so the id alone may stand for another map.
    map: Option<(Arc<str>, UVec2)>,
    visible: BitGrid,
    explored: BitGrid,
    /// The explored tiles that the team remembers as walls.
    walls: BitGrid,
    /// The blocks that the simulation has touched since the last frame.
    pub(super) stale: DirtyBlocks,
    fades: Fades,
    /// The tiles of an upper storey that have no floor, and so no fog.
    air: BitGrid,
    /// The tiles of each part that is faded over the player, with its opacity.
    roofs: Vec<(BitGrid, f32)>,
    /// Those of the floor and of the roofs that these two were made from.
    storey_versions: Option<[u32; 2]>,
    /// The tiles whose look changed in this frame, by block.
    pub(super) changed: Vec<(IVec2, u64)>,
    /// It is new in this frame, or the map is another one, so any tile may have changed.
    pub is_renewed: bool,
}

impl FogBuffer {
    #[inline]
    pub fn levels(&self, tile: UVec2) -> FogLevels {
        let tile = tile.as_ivec2();
        let Some(index) = self.visible.index_of(tile >> 3) else { return default() };
        let bit = bit_of(tile).trailing_zeros() as usize;
        self.fades.get(index, bit).unwrap_or_else(|| FogLevels::settled(self.words(index), bit))
    }

    /// How much of a tile is left, where a roof fades.
    #[inline]
    pub fn opacity(&self, tile: UVec2) -> f32 {
        self.roofs
            .iter()
            .find(|(tiles, _)| tiles.contains(tile.as_ivec2()))
            .map_or(1.0, |&(_, opacity)| opacity)
    }

    /// Whether a tile is open air, so that no fog may be drawn over it.
    #[cfg(feature = "render")]
    #[inline]
    pub fn is_air(&self, tile: UVec2) -> bool {
        self.air.contains(tile.as_ivec2())
    }

    pub(super) fn follow_storey(
        &mut self,
        map: &Map,
        spaces: &Spaces,
        obstacles: &Obstacles,
        roofs: &Roofs,
    ) {
        let versions = [obstacles.floor_version(), roofs.version];
        let before = self.storey_versions.replace(versions);
        let is_as_before = before == Some(versions) && !spaces[map.space].has_changed;
        if is_as_before || !obstacles.is_upper_storey() && self.air.words().is_empty() {
            return;
        }
        let footprint = map.footprint;
        let tiles_of = |cells: Bounds, cell_word: &dyn Fn(IVec2) -> u64| {
            BitGrid::from_words(footprint.tiles_among(cells), |block| {
                footprint.tile_word(block, cell_word)
            })
        };
        if before.is_none_or(|before| before[0] != versions[0]) || spaces[map.space].has_changed {
            let air = tiles_of(footprint.cells(), &|block| !obstacles.floor_in(block));
            let old = std::mem::replace(&mut self.air, air);
            let differences = self
                .air
                .blocks()
                .iter()
                .map(|block| (block, self.air.word(block) ^ old.word(block)));
            self.changed.extend(differences.filter(|&(_, tiles)| tiles != 0));
        }
        let faded = roofs.of(&spaces[map.space].key);
        let faded = faded.map(|(cells, opacity)| {
            (tiles_of(cells.covered(), &|block| cells.word(block)), opacity)
        });
        let old = std::mem::replace(&mut self.roofs, faded.collect());
        self.changed.extend(old.iter().chain(&self.roofs).flat_map(|(tiles, _)| tiles.occupied()));
    }

    /// Whether the team remembers a tile as a wall.
    #[cfg(feature = "render")]
    #[inline]
    pub fn is_wall(&self, tile: UVec2) -> bool {
        self.walls.contains(tile.as_ivec2())
    }

    #[inline]
    fn words(&self, index: usize) -> [u64; 2] {
        [self.explored.words()[index], self.visible.words()[index]]
    }

    /// How many tiles changed their look in this frame.
    #[cfg(feature = "tilemap")]
    pub fn changed_count(&self) -> usize {
        self.changed.iter().map(|(_, tiles)| tiles.count_ones() as usize).sum()
    }

    pub fn changed(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.changed_near(self.visible.bounds())
    }

    /// Those in the blocks that hold some tiles.
    pub fn changed_near(&self, tiles: Bounds) -> impl Iterator<Item = UVec2> + '_ {
        self.changed
            .iter()
            .filter(move |(block, _)| tiles.blocks().contains(*block))
            .flat_map(|&(block, word)| block_tiles(block, word))
            .map(|tile| tile.as_uvec2())
    }

    pub(super) fn shows(&self, map: &Map) -> bool {
        self.map
            .as_ref()
            .is_some_and(|(name, size)| *name == map.name && *size == map.footprint.size)
    }

    pub(super) fn bind(&mut self, map: &Map) {
        self.is_renewed = !self.shows(map);
        if self.is_renewed {
            let tiles = map.footprint.tiles();
            *self = Self {
                map: Some((map.name.clone(), map.footprint.size)),
                visible: BitGrid::new(tiles),
                explored: BitGrid::new(tiles),
                walls: BitGrid::new(tiles),
                stale: DirtyBlocks::new(tiles),
                is_renewed: true,
                ..default()
            };
            self.stale.mark_all();
        }
    }

    /// `visible_in` gives the tiles in sight of a block.
    pub(super) fn catch_up(
        &mut self,
        visible_in: impl Fn(IVec2) -> u64,
        explored: &TeamTiles<Explored>,
        fades: bool,
    ) {
        let mut stale = std::mem::take(&mut self.stale);
        for index in stale.iter() {
            let block = self.visible.block_at(index);
            let visible = visible_in(block);
            let [explored, walls] = explored.tile_words(block);
            let explored = explored | visible;
            let changed_walls = (std::mem::replace(&mut self.walls.words_mut()[index], walls)
                ^ walls)
                & self.explored.words()[index];
            if changed_walls != 0 {
                self.changed.push((block, changed_walls));
            }
            let differences =
                visible ^ self.visible.words()[index] | explored ^ self.explored.words()[index];
            if differences == 0 {
                continue;
            }
            if fades && self.fades.has_room() {
                self.fades.start(index, differences, self.words(index));
            } else {
                self.changed.push((self.visible.block_at(index), differences));
            }
            self.visible.words_mut()[index] = visible;
            self.explored.words_mut()[index] = explored;
        }
        stale.clear();
        self.stale = stale;
    }

    pub(super) fn fade(&mut self, step: f32) {
        self.fades.advance(step, |index, tiles| {
            self.changed.push((self.visible.block_at(index), tiles));
            [self.explored.words()[index], self.visible.words()[index]]
        });
    }
}
