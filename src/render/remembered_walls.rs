//! The walls of a map as each team last saw them, for a `FogImage`.

use std::sync::Arc;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::FogImage;
use crate::{
    fog::{Explored, VisibleTiles},
    geometry::{BitGrid, Bounds, block_tiles},
    map::{Footprint, Maps, PerMap},
    obstacles::Obstacles,
    sight::{Team, Teams},
};

/// All its grids are of tiles, in the blocks that the fog has.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct RememberedWalls {
    map: Option<(Arc<str>, UVec2)>,
    actual: BitGrid,
    /// The walls when the map or a save was loaded. Each team's memory starts from these.
    initial: BitGrid,
    by_team: HashMap<Team, BitGrid>,
    /// The local team's tiles that changed since this was last drawn, by block.
    changed: Vec<(IVec2, u64)>,
    /// Any tile may have changed.
    is_renewed: bool,
}

impl RememberedWalls {
    pub fn of(&self, team: Team) -> &BitGrid {
        self.by_team.get(&team).unwrap_or(&self.initial)
    }

    /// The name and the size of its map, while it follows one.
    pub fn map(&self) -> Option<&(Arc<str>, UVec2)> {
        self.map.as_ref().filter(|_| !self.actual.words().is_empty())
    }

    /// For each team, the tiles that it remembers wrongly, and whether as walls.
    pub fn outdated(&self) -> impl Iterator<Item = (Team, impl Iterator<Item = (UVec2, bool)>)> {
        self.by_team.iter().map(|(&team, known)| {
            let blocks = known.blocks().iter();
            let tiles = blocks
                .flat_map(|block| block_tiles(block, known.word(block) ^ self.actual.word(block)));
            (team, tiles.map(|tile| (tile.as_uvec2(), known.contains(tile))))
        })
    }

    /// Makes every team know the walls as they are, but for some tiles of the map.
    pub fn restore(&mut self, outdated: impl Iterator<Item = (Team, UVec2, bool)>) {
        (self.initial, self.by_team, self.is_renewed) = (self.actual.clone(), default(), true);
        for (team, tile, is_wall) in outdated {
            self.by_team
                .entry(team)
                .or_insert_with(|| self.initial.clone())
                .set(tile.as_ivec2(), is_wall);
        }
    }

    /// The tiles to draw again, or `None` for all.
    pub fn take_changes(&mut self) -> Option<impl Iterator<Item = UVec2> + use<>> {
        let changed = std::mem::take(&mut self.changed).into_iter();
        let tiles = changed.flat_map(|(block, word)| block_tiles(block, word));
        (!std::mem::take(&mut self.is_renewed)).then(|| tiles.map(|tile| tile.as_uvec2()))
    }

    fn read(&mut self, cells: Bounds, footprint: Footprint, obstacles: &Obstacles) {
        for tile in footprint.tiles_among(cells).iter() {
            self.actual.set(tile, obstacles.is_wall(footprint.cell_of(tile.as_uvec2())));
        }
    }

    /// Brings a team's memory of some tiles up to date. They are given by block index.
    fn show(&mut self, team: Team, is_local: bool, tiles: impl Iterator<Item = (usize, u64)>) {
        let known = self.by_team.entry(team).or_insert_with(|| self.initial.clone());
        for (index, shown) in tiles {
            let differences = (known.words()[index] ^ self.actual.words()[index]) & shown;
            known.words_mut()[index] ^= differences;
            if is_local && differences != 0 {
                self.changed.push((known.block_at(index), differences));
            }
        }
    }
}

pub(super) fn remember_walls(
    mut all: Query<(Entity, &mut RememberedWalls, Option<&FogImage>), Allow<Disabled>>,
    (maps, obstacles, teams): (Res<Maps>, Res<PerMap<Obstacles>>, Res<Teams>),
    (visible, explored): (Res<VisibleTiles>, Res<Explored>),
) {
    for (holder, mut walls, image) in &mut all {
        let walls = walls.bypass_change_detection();
        if image.is_none() || visible.follows_load {
            *walls = default();
        }
        let Some(id) = maps
            .held_by(holder)
            .filter(|&id| image.is_some() && !maps[id].is_loading && maps[id].world.is_none())
        else {
            // Changes go unnoticed meanwhile, so all walls are read again afterwards.
            walls.actual = default();
            continue;
        };
        let (footprint, obstacles) = (maps[id].footprint(), &obstacles[maps[id].space]);
        let map = maps[id].name.clone().map(|name| (name, footprint.size));
        if walls.actual.words().is_empty() || maps.added.contains(&id) || walls.map != map {
            walls.actual = BitGrid::new(footprint.tiles());
            walls.read(footprint.cells(), footprint, obstacles);
        } else {
            obstacles
                .changed_walls()
                .areas()
                .for_each(|cells| walls.read(cells, footprint, obstacles));
        }
        if walls.map != map {
            let actual = std::mem::take(&mut walls.actual);
            *walls = RememberedWalls {
                map,
                initial: actual.clone(),
                actual,
                is_renewed: true,
                ..default()
            };
        }

        walls.is_renewed |= teams.has_local_changed;
        for (team, view) in visible.on(id) {
            walls.show(
                team,
                team == teams.local,
                view.dirty.iter().map(|index| (index, view.now.word(index))),
            );
        }
        for (team, record) in explored.on(id) {
            walls.show(team, team == teams.local, record.newly_revealed().iter().copied());
        }
    }
}
