//! The fog of one map for one onlooker, as it is drawn.
//!
//! A [`FogBuffer`] is a copy of the simulation's fog, with one bit for each tile. Sight updates mark
//! blocks of it as stale. Once a frame the stale blocks are read again, and each tile that differs
//! starts to fade. Whatever draws the fog then redraws only the tiles in [`FogBuffer::changed`].

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    FogLevels,
    fades::{BlockFog, Fades},
    roofs::Roofs,
};
use crate::{
    grid::{BitGrid, Bounds, DirtyBlocks, bit_of, block_cells},
    knowledge::{Explored, TeamTiles},
    obstacles::Obstacles,
    space::{Map, Spaces},
};

/// The versions of the inputs that a buffer's air and roofs were made from.
#[derive(Clone, Copy, PartialEq)]
struct StoreyVersions {
    floor: u32,
    roofs: u32,
}

/// The fog of one map for one onlooker.
#[derive(Default)]
pub(crate) struct FogBuffer {
    /// The name and size of the map. Many updates can pass between two frames, so a `MapId` may have
    /// been reused for another map.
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
    /// The tiles of each faded roof, with the roof's opacity.
    roofs: Vec<(BitGrid, f32)>,
    storey_versions: Option<StoreyVersions>,
    /// The tiles whose look changed in this frame, as a block and a bit for each tile.
    pub(super) changed: Vec<(IVec2, u64)>,
    /// The buffer was made or given another map in this frame, so any tile may have changed.
    pub is_renewed: bool,
}

impl FogBuffer {
    /// Returns how explored and how visible a tile looks. A tile off the map is unexplored.
    #[inline]
    pub fn levels(&self, tile: UVec2) -> FogLevels {
        let tile = tile.as_ivec2();
        let block = tile >> 3;
        let Some(index) = self.visible.index_of(block) else { return default() };
        let bit = bit_of(tile).trailing_zeros() as usize;
        self.fades.get(index, bit).unwrap_or_else(|| self.block_fog(index).levels(bit))
    }

    /// Returns the opacity of a tile, which is 1 unless the tile is part of a faded roof.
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

    /// Brings the open air and the faded roofs of an upper storey up to date.
    pub(super) fn follow_storey(
        &mut self,
        map: &Map,
        spaces: &Spaces,
        obstacles: &Obstacles,
        roofs: &Roofs,
    ) {
        let space = &spaces[map.space];
        let versions = StoreyVersions { floor: obstacles.floor_version(), roofs: roofs.version };
        let before = self.storey_versions.replace(versions);
        if before == Some(versions) && !space.has_changed {
            return;
        }
        let never_had_air = self.air.words().is_empty();
        if !obstacles.is_upper_storey() && never_had_air {
            return;
        }

        let footprint = map.footprint;
        let tiles_of = |cells: Bounds, cell_word: &dyn Fn(IVec2) -> u64| {
            BitGrid::from_words(footprint.tiles_among(cells), |block| {
                footprint.tile_word(block, cell_word)
            })
        };

        let has_floor_changed = before.is_none_or(|before| before.floor != versions.floor);
        if has_floor_changed || space.has_changed {
            self.set_air(tiles_of(footprint.cells(), &|block| !obstacles.floor_in(block)));
        }

        let faded = roofs.faded_in(&space.key).map(|(cells, opacity)| {
            (tiles_of(cells.covered(), &|block| cells.word(block)), opacity)
        });
        self.set_roofs(faded.collect());
    }

    fn set_air(&mut self, air: BitGrid) {
        for block in air.blocks().iter() {
            let differences = air.word(block) ^ self.air.word(block);
            if differences != 0 {
                self.changed.push((block, differences));
            }
        }
        self.air = air;
    }

    fn set_roofs(&mut self, roofs: Vec<(BitGrid, f32)>) {
        for (tiles, _) in self.roofs.iter().chain(&roofs) {
            self.changed.extend(tiles.occupied());
        }
        self.roofs = roofs;
    }

    /// Whether the team remembers a tile as a wall.
    #[cfg(feature = "render")]
    #[inline]
    pub fn is_wall(&self, tile: UVec2) -> bool {
        self.walls.contains(tile.as_ivec2())
    }

    #[inline]
    fn block_fog(&self, index: usize) -> BlockFog {
        BlockFog { explored: self.explored.words()[index], visible: self.visible.words()[index] }
    }

    /// How many tiles changed their look in this frame.
    #[cfg(feature = "tilemap")]
    pub fn changed_count(&self) -> usize {
        self.changed.iter().map(|(_, tiles)| tiles.count_ones() as usize).sum()
    }

    /// Returns the tiles whose look changed in this frame. A tile may come more than once.
    pub fn changed(&self) -> impl Iterator<Item = UVec2> + '_ {
        self.changed_near(self.visible.bounds())
    }

    /// Like [`Self::changed`], but only for the blocks that overlap `tiles`.
    pub fn changed_near(&self, tiles: Bounds) -> impl Iterator<Item = UVec2> + '_ {
        self.changed
            .iter()
            .filter(move |(block, _)| tiles.blocks().contains(*block))
            .flat_map(|&(block, word)| block_cells(block, word))
            .map(|tile| tile.as_uvec2())
    }

    /// Whether the buffer was made for this map.
    pub(super) fn shows(&self, map: &Map) -> bool {
        self.map
            .as_ref()
            .is_some_and(|(name, size)| *name == map.name && *size == map.footprint.size)
    }

    /// Starts afresh, with every block stale, unless the buffer already shows this map.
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

    /// Reads the stale blocks again. `visible_in` returns the tiles of a block that are in sight.
    pub(super) fn catch_up(
        &mut self,
        visible_in: impl Fn(IVec2) -> u64,
        explored: &TeamTiles<Explored>,
        should_fade: bool,
    ) {
        let mut stale = std::mem::take(&mut self.stale);
        for index in stale.iter() {
            let block = self.visible.block_at(index);
            let visible = visible_in(block);
            let [explored, walls] = explored.tile_words(block);
            let new = BlockFog { explored: explored | visible, visible };
            let old = self.block_fog(index);

            // A remembered wall that comes or goes changes the look at once, with no fade.
            let changed_walls = (self.walls.words()[index] ^ walls) & old.explored;
            self.walls.words_mut()[index] = walls;
            if changed_walls != 0 {
                self.changed.push((block, changed_walls));
            }

            let differences = (new.visible ^ old.visible) | (new.explored ^ old.explored);
            if differences == 0 {
                continue;
            }
            if should_fade && self.fades.has_room() {
                self.fades.start(index, differences, old);
            } else {
                self.changed.push((block, differences));
            }
            self.visible.words_mut()[index] = new.visible;
            self.explored.words_mut()[index] = new.explored;
        }
        stale.clear();
        self.stale = stale;
    }

    /// Advances every fade by `step`, where 1 is a whole fade, and lists its tile as changed.
    pub(super) fn fade(&mut self, step: f32) {
        self.fades.advance(step, |index, tiles| {
            self.changed.push((self.visible.block_at(index), tiles));
            BlockFog {
                explored: self.explored.words()[index],
                visible: self.visible.words()[index],
            }
        });
    }
}
