//! Keeps in `Explored` which tiles were walls when they were last seen, for an automap.
//!
//! The chunks of a world always do, since their walls cannot be looked up once they are unloaded. A
//! map of its own does so from the time that a `FogTexture` first shows it.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Explored, TeamExplored, TeamVisible, VisibleTiles, lazy_tiles::LazyTiles};
use crate::{
    geometry::{BitGrid, Bounds, bit_of, block_tiles},
    map::{Footprint, MapId, Maps, PerMap},
    obstacles::Obstacles,
    placement::Placement,
};

/// On an entity that shows the remembered walls of the map that it holds or stands on.
#[derive(Component, Default)]
pub(crate) struct ShowsRememberedWalls;

/// The tiles of a map that are walls now, if the map keeps track of them and has finished loading.
#[derive(Default)]
pub(super) struct ActualWalls(pub Option<BitGrid>);

#[derive(SystemParam)]
pub(super) struct WallMemory<'w, 's> {
    pub actual: ResMut<'w, PerMap<ActualWalls>>,
    obstacles: Res<'w, PerMap<Obstacles>>,
    viewers: Query<'w, 's, (Entity, &'static Placement), With<ShowsRememberedWalls>>,
}

impl WallMemory<'_, '_> {
    pub fn changed_in(&self, space: MapId) -> impl Iterator<Item = Bounds> {
        self.obstacles[space].changed_walls().areas()
    }

    /// Reads the walls that changed, and has the views on them redone. `is_edited` is for `explored`.
    /// Says whether any of that needs a look at the maps' records.
    pub fn follow(
        &mut self,
        maps: &Maps,
        visible: &mut VisibleTiles,
        explored: &mut Explored,
        is_edited: bool,
    ) -> bool {
        let (actual, mut has_changed) = (self.actual.bypass_change_detection(), false);
        actual.follow(maps, |_, _| default());
        for (space, _) in maps.spaces() {
            if maps[space].world.is_none() && actual[space].0.is_none() {
                continue;
            }
            for cells in self.obstacles[space].changed_walls().areas() {
                maps.for_each_map_in(space, cells, |map| {
                    let Some(walls) = &mut actual[map].0 else { return };
                    if read_walls(walls, maps[map].footprint(), cells, &self.obstacles[space]) {
                        let views =
                            visible.records.on_mut(map).into_iter().flat_map(|it| it.records_mut());
                        views.for_each(|view| {
                            view.dirty.mark(maps[map].footprint().tiles_among(cells))
                        });
                        has_changed = true;
                    }
                });
            }
        }

        let shown = self.viewers.iter().filter_map(|(viewer, placement)| {
            maps.held_by(viewer).or_else(|| Some(placement.pose(maps)?.map))
        });
        let changed = maps.changed_chunks.iter().chain(&maps.changed).copied();
        let all = maps.iter().map(|(id, _)| id).take_while(|_| is_edited);
        for (id, is_shown) in
            shown.map(|id| (id, true)).chain(changed.chain(all).map(|id| (id, false)))
        {
            let (map, Some(records)) = (&maps[id], explored.records.on_mut(id)) else { continue };
            let has_memory = records.records_mut().iter().any(|record| record.walls.is_some());
            let is_new = actual[id].0.is_none();
            if map.is_loading || !(map.space != id || is_shown || has_memory || !is_new) {
                actual[id].0 = None;
            } else if is_new || is_edited {
                let walls =
                    actual[id].0.get_or_insert_with(|| all_walls(id, maps, &self.obstacles));
                records
                    .records_mut()
                    .iter_mut()
                    .for_each(|record| record.learn_revealed_walls(walls));
                has_changed = true;
            }
        }
        has_changed
    }
}

fn all_walls(map: MapId, maps: &Maps, obstacles: &PerMap<Obstacles>) -> BitGrid {
    let footprint = maps[map].footprint();
    let mut walls = BitGrid::new(footprint.tiles());
    read_walls(&mut walls, footprint, footprint.cells(), &obstacles[maps[map].space]);
    walls
}

/// Reads the blocks of a map that hold some cells, and says whether any differed.
fn read_walls(
    walls: &mut BitGrid,
    footprint: Footprint,
    cells: Bounds,
    obstacles: &Obstacles,
) -> bool {
    let mut has_changed = false;
    for block in footprint.tiles_among(cells).blocks().iter() {
        let tiles = block_tiles(block, footprint.tiles().block_bits(block));
        let word = tiles
            .filter(|tile| obstacles.is_wall(footprint.cell_of(tile.as_uvec2())))
            .map(bit_of)
            .sum();
        let Some(index) = walls.index_of(block) else { continue };
        has_changed |= std::mem::replace(&mut walls.words_mut()[index], word) != word;
    }
    has_changed
}

impl TeamExplored {
    /// Learns the walls on the tiles that were just revealed. With no memory yet, as after loading a
    /// save that has none, it learns those on all that is explored.
    fn learn_revealed_walls(&mut self, actual: &BitGrid) {
        let learned = match self.walls {
            Some(_) => self.newly_revealed().to_vec(),
            None => self.tiles().bits.words().iter().copied().enumerate().collect(),
        };
        let size = self.map_size();
        let walls = self.walls.get_or_insert_with(|| LazyTiles::new(size));
        for (index, tiles) in learned {
            let known = &mut walls.get_mut(size).words_mut()[index];
            *known ^= (*known ^ actual.words()[index]) & tiles;
        }
    }

    /// Learns the walls in the blocks of a view that were redone, and says whether any was news.
    #[inline]
    pub(super) fn learn_walls_in_view(&mut self, actual: &BitGrid, view: &TeamVisible) -> bool {
        let (size, mut news) = (self.map_size(), 0);
        let known =
            self.walls.get_or_insert_with(|| LazyTiles::new(size)).get_mut(size).words_mut();
        for run in view.dirty.runs() {
            let seen = actual.words()[run.clone()].iter().zip(&view.now.bits.words()[run.clone()]);
            for (known, (actual, tiles)) in known[run].iter_mut().zip(seen) {
                news |= (*known ^ actual) & tiles;
                *known ^= (*known ^ actual) & tiles;
            }
        }
        news != 0
    }
}
