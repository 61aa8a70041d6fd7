//! What `Explored` knows of a world as a whole.
//!
//! The fog of each cell is in one place: the record of a chunk that is present, that of a named one
//! that is absent, or the world's [`UnloadedFog`].

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;

use super::{
    Explored, FogScope, TeamExplored,
    records::{MapRecords, PlaceInWorld},
    unloaded::UnloadedFog,
};
use crate::{
    geometry::{BitGrid, Bounds},
    map::{Footprint, MapId, Maps},
    sight::Team,
};

/// By the name of the world, and by team.
#[derive(Clone, Default, Deref, DerefMut)]
pub(super) struct UnloadedFogs(BTreeMap<Arc<str>, BTreeMap<Team, UnloadedFog>>);

impl UnloadedFogs {
    pub fn of(&self, world: &str, team: Team) -> Option<&UnloadedFog> {
        self.get(world)?.get(&team)
    }

    pub fn of_mut(&mut self, world: &Arc<str>, team: Team) -> &mut UnloadedFog {
        self.entry(world.clone()).or_default().entry(team).or_default()
    }

    /// Adds the fog of a map if it is an unnamed chunk, and says whether it is.
    pub fn take_in(&mut self, records: &MapRecords<TeamExplored>) -> bool {
        let Some(place) = records.place.as_ref().filter(|place| !place.is_named) else {
            return false;
        };
        records.teams().for_each(|team| {
            self.of_mut(&place.world, team).add(place.footprint, records.get(team))
        });
        true
    }

    /// Each world and team that has explored something, in order.
    pub fn contents(&self) -> impl Iterator<Item = (&Arc<str>, Team, &UnloadedFog)> {
        let all = self
            .iter()
            .flat_map(|(world, teams)| teams.iter().map(move |(&team, fog)| (world, team, fog)));
        all.filter(|(.., fog)| !fog.is_empty())
    }
}

impl Explored {
    /// The names of the maps on which any team has explored something, loaded or not, in order.
    ///
    /// A chunk with no name of its own is listed only while it is loaded, under a name that is made
    /// from its place. After that its fog is part of its [world](Self::worlds).
    pub fn maps(&self) -> impl Iterator<Item = &str> {
        let mut names: Vec<_> = self.sorted().into_iter().map(|(map, _)| &*map.name).collect();
        names.dedup();
        names.into_iter()
    }

    /// The names of the [worlds](crate::SightWorld) in which any team has explored something, in order.
    pub fn worlds(&self) -> impl Iterator<Item = &str> {
        let of_maps =
            self.sorted().into_iter().filter_map(|(map, _)| Some(&map.place.as_ref()?.world));
        let mut names: Vec<_> =
            of_maps.chain(self.unloaded.contents().map(|it| it.0)).map(|it| &**it).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter()
    }

    /// How many tiles a team has explored in a whole world, loaded or not, or on one map.
    ///
    /// For the main map or world, write `explored.total(Team(0))`.
    pub fn total<'a>(&self, scope: impl Into<FogScope<'a>>) -> usize {
        let scope = scope.into();
        let (world, team) = (
            scope.map.unwrap_or(self.records.main_name()),
            scope.team.unwrap_or(self.records.local_team),
        );
        if self.records.world_in(scope.map).is_none() && self.of(scope).map_size() != UVec2::ZERO {
            return self.of(scope).count();
        }
        let of_maps = self.records.placed_in(world).map(|(_, records)| records.get(team).count());
        of_maps.sum::<usize>() + self.unloaded.of(world, team).map_or(0, UnloadedFog::count)
    }

    /// Tells each map's records where they lie, and gives a chunk that has just come the fog under it.
    pub(super) fn place_records(&mut self, maps: &Maps) {
        for (id, map) in maps.iter() {
            let Some(records) = self.records.on_mut(id) else { continue };
            let (world, footprint) =
                (maps[map.space].name.as_ref().filter(|_| map.space != id), map.footprint());
            if records.place.as_ref().map(|it| (&it.world, it.footprint))
                == world.zip(Some(footprint))
            {
                continue;
            }
            let is_named = maps.layers[&map.layers[0]].world.as_ref().is_none_or(|it| it.is_named);
            records.place =
                world.map(|world| PlaceInWorld { world: world.clone(), footprint, is_named });
            for (&team, fog) in
                world.and_then(|world| self.unloaded.get_mut(world)).into_iter().flatten()
            {
                if fog.has_any_near(footprint.cells()) {
                    fog.hand_over(footprint, records.get_mut(team));
                }
            }
        }
    }

    /// The fog of the worlds as it would be if every unnamed chunk were unloaded.
    pub(super) fn all_unloaded(&self) -> UnloadedFogs {
        let mut all = self.unloaded.clone();
        self.records.iter().for_each(|records| _ = all.take_in(records));
        all
    }

    /// Whether a team has explored a cell of a space.
    pub(crate) fn contains_cell(&self, maps: &Maps, space: MapId, team: Team, cell: IVec2) -> bool {
        let name = |map: MapId| maps[map].name.as_deref().unwrap_or_default();
        match maps.tile_at(space, cell) {
            // A save that was just loaded has not given the chunks their fog yet.
            Some((map, tile)) if self.is_bound || map == space => {
                self.of((name(map), team)).contains(tile) == Some(true)
            }
            _ => self.known_cells(maps, space, team, Bounds::around(cell, 0))[0].contains(cell),
        }
    }

    /// The cells of a space that a team has explored in and around `area`, and its remembered walls.
    pub(crate) fn known_cells(
        &self,
        maps: &Maps,
        space: MapId,
        team: Team,
        area: Bounds,
    ) -> [BitGrid; 2] {
        let (space, mut known) = (&maps[space], [BitGrid::new(area), BitGrid::new(area)]);
        let name = space.name.as_deref().unwrap_or_default();
        let mut add = |cells: Bounds, words_of: &dyn Fn(IVec2) -> [u64; 2]| {
            for block in cells.intersect(area).blocks().iter() {
                for (grid, word) in known.iter_mut().zip(words_of(block)) {
                    grid.add_word(block, word);
                }
            }
        };
        let mut add_map = |footprint: Footprint, record: &TeamExplored| {
            add(footprint.cells(), &|block| {
                [0, 1].map(|part| footprint.cell_word(block, |it| record.words(it)[part]))
            });
        };
        if space.world.is_some() {
            self.records
                .placed_in(name)
                .for_each(|(footprint, records)| add_map(footprint, records.get(team)));
            self.unloaded.of(name, team).inspect(|fog| add(area, &|block| fog.words(block)));
        } else if self.of((name, team)).map_size() == space.layout.grid.size {
            add_map(space.footprint(), self.of((name, team)));
        }
        known
    }
}
