//! The fog as it is drawn, which follows the simulation once a frame.

use std::sync::Arc;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::{FogLevels, FogOfWar, Viewer, fades::Fades, roofs::Roofs};
use crate::{
    grid::{BitGrid, Bounds, DirtyBlocks, bit_of, block_tiles},
    knowledge::{Explored, FogChanges, TeamTiles, VisibleTiles},
    obstacles::Obstacles,
    sight::{Team, TeamMask},
    space::{Hierarchy, Map, MapId, PerSpace, Spaces},
};

/// The teams that cameras show beside the local one.
#[derive(Resource, Default)]
pub(crate) struct OtherTeams(pub TeamMask);

/// The fog on the map of this entity, or on each chunk under it. It dereferences to the local team's.
#[derive(Component, Default, Deref)]
#[component(clone_behavior = Ignore)]
pub(crate) struct DisplayedFog {
    #[deref]
    local: HashMap<MapId, DisplayedMap>,
    others: HashMap<(MapId, Team), DisplayedMap>,
}

impl DisplayedFog {
    /// That of the local team, or of one that a camera shows.
    pub fn of(&self, map: MapId, team: Team) -> Option<&DisplayedMap> {
        self.others.get(&(map, team)).or(self.local.get(&map))
    }

    /// Each with its map, and the team that it must show.
    fn iter_mut(&mut self, local: Team) -> impl Iterator<Item = (MapId, Team, &mut DisplayedMap)> {
        let others = self.others.iter_mut().map(|(&(map, team), fog)| (map, team, fog));
        self.local.iter_mut().map(move |(&map, fog)| (map, local, fog)).chain(others)
    }
}

#[derive(Default)]
pub(crate) struct DisplayedMap {
    /// Many updates can pass between two frames, so the id alone may stand for another map.
    map: Option<(Arc<str>, UVec2)>,
    team: Team,
    visible: BitGrid,
    explored: BitGrid,
    /// The explored tiles that the team remembers as walls.
    walls: BitGrid,
    /// The blocks that the simulation has touched since the last frame.
    stale: DirtyBlocks,
    fades: Fades,
    /// The tiles of an upper storey that have no floor, and so no fog.
    air: BitGrid,
    /// The tiles of each part that is faded over the player, with its opacity.
    roofs: Vec<(BitGrid, f32)>,
    /// Those of the floor and of the roofs that these two were made from.
    storey_versions: Option<[u32; 2]>,
    /// The tiles whose look changed in this frame, by block.
    changed: Vec<(IVec2, u64)>,
    /// The map or the team is another one in this frame, so any tile may have changed.
    pub is_renewed: bool,
}

impl DisplayedMap {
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

    /// Whether the storey below shows through a tile, so that no fog may be drawn over it.
    #[cfg(feature = "render")]
    #[inline]
    pub fn is_see_through(&self, tile: UVec2) -> bool {
        self.air.contains(tile.as_ivec2()) || self.opacity(tile) < 0.5
    }

    fn follow_storey(&mut self, map: &Map, spaces: &Spaces, obstacles: &Obstacles, roofs: &Roofs) {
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

    fn shows(&self, map: &Map) -> bool {
        self.map
            .as_ref()
            .is_some_and(|(name, size)| *name == map.name && *size == map.footprint.size)
    }

    fn bind(&mut self, map: &Map) {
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
    fn catch_up(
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

    fn fade(&mut self, step: f32) {
        self.fades.advance(step, |index, tiles| {
            self.changed.push((self.visible.block_at(index), tiles));
            [self.explored.words()[index], self.visible.words()[index]]
        });
    }
}

/// Runs in every sight update, so that a frame with many misses none.
pub(super) fn note_changes(
    spaces: Res<Spaces>,
    viewer: Res<Viewer>,
    visible: Res<VisibleTiles>,
    changes: Res<FogChanges>,
    mut all: Query<&mut DisplayedFog, Allow<Disabled>>,
) {
    for mut fog in &mut all {
        for (id, wanted, shown) in fog.bypass_change_detection().iter_mut(viewer.team) {
            let map = &spaces[id];
            if changes.was_redone
                || shown.team != wanted
                || !shown.shows(map)
                || spaces.added_maps.contains(&id)
            {
                shown.stale.mark_all();
            } else if let Some(seen) = visible.in_space(map.space, wanted) {
                let footprint = map.footprint;
                seen.for_each_dirty_area(footprint.cells(), |cells| {
                    shown.stale.mark(footprint.tiles_among(cells))
                });
            }
        }
    }
}

/// Gives each `DisplayedFog` the maps that it shows.
pub(super) fn find_maps(
    mut all: Query<(Entity, &mut DisplayedFog), Allow<Disabled>>,
    (spaces, hierarchy, teams): (Res<Spaces>, Hierarchy, Res<OtherTeams>),
    mut shown: Local<Vec<(Entity, MapId)>>,
) {
    if all.is_empty() {
        return;
    }
    shown.clear();
    shown.extend(all.iter().filter_map(|(holder, _)| Some((holder, spaces.map_held_by(holder)?))));
    let is_under_world =
        |&(_, map): &(MapId, &Map)| spaces[map.space].is_world() || spaces.is_left_out(map.space);
    for (id, map) in spaces.maps().filter(is_under_world) {
        let above = map.layers.iter().flat_map(|&layer| hierarchy.upwards(layer));
        shown.extend(above.filter(|&holder| all.contains(holder)).map(|holder| (holder, id)));
    }
    shown.sort_unstable();
    shown.dedup();

    for (holder, mut fog) in &mut all {
        let DisplayedFog { local, others } = fog.bypass_change_detection();
        local.retain(|&map, _| shown.binary_search(&(holder, map)).is_ok());
        others.retain(|(map, team), _| local.contains_key(map) && teams.0.contains(*team));
        let own = shown[shown.partition_point(|pair| pair.0 < holder)..].iter();
        for &(_, map) in own.take_while(|pair| pair.0 == holder) {
            local.entry(map).or_default().bind(&spaces[map]);
            for team in teams.0.iter() {
                others.entry((map, team)).or_default().bind(&spaces[map]);
            }
        }
    }
}

pub(super) fn catch_up(
    mut all: Query<(&mut DisplayedFog, Option<&FogOfWar>), Allow<Disabled>>,
    (viewer, visible, explored): (Res<Viewer>, Res<VisibleTiles>, Res<Explored>),
    (spaces, obstacles, roofs): (Res<Spaces>, Res<PerSpace<Obstacles>>, Res<Roofs>),
    time: Option<Res<Time<Real>>>,
) {
    for (mut fogs, look) in &mut all {
        for (id, team, fog) in fogs.bypass_change_detection().iter_mut(viewer.team) {
            fog.changed.clear();
            fog.follow_storey(&spaces[id], &spaces, &obstacles[spaces[id].space], &roofs);

            let last_team = std::mem::replace(&mut fog.team, team);
            // A fade from one team's view to the next would give the first away.
            if last_team != team {
                fog.is_renewed = true;
                fog.stale.mark_all();
            }

            let fade = look.map(|look| look.fade).filter(|fade| !fade.is_zero() && !fog.is_renewed);
            let step =
                fade.zip(time.as_ref()).map(|(fade, time)| time.delta().div_duration_f32(fade));
            if !fog.stale.is_clean() {
                let map = &spaces[id];
                let seen = visible.in_space(map.space, team);
                let visible_in = |block| {
                    seen.map_or(0, |seen| map.footprint.tile_word(block, |block| seen.word(block)))
                };
                fog.catch_up(visible_in, &explored.on_map(map, team, &spaces), step.is_some());
            }
            fog.fade(step.unwrap_or(1.0));
        }
    }
}
