//! What a save holds beside the explored tiles of named maps: worlds, and remembered walls.

use bevy::{platform::collections::HashSet, prelude::*};
use serde::{Deserialize, Serialize};

use super::{
    Explored, LoadError,
    lazy_tiles::LazyTiles,
    packing::{PackedTiles, bytes_to_text, text_to_bytes},
    records::PlaceInWorld,
    save::SavedTeam,
    unloaded::UnloadedFog,
};
use crate::{
    geometry::{Bounds, MAX_COORDINATE},
    map::{Footprint, GridShape},
    sight::Team,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedDetails {
    maps: Vec<MapDetails>,
    worlds: Vec<SavedWorld>,
}

/// More about the map of this name and size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct MapDetails {
    name: String,
    width: u32,
    height: u32,
    place: Option<SavedPlace>,
    walls: Vec<SavedTeam>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedPlace {
    world: String,
    x: i32,
    y: i32,
    shape: GridShape,
}

/// One team's fog on the ground of a world that no named map has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedWorld {
    name: String,
    team: u8,
    pages: String,
}

impl SavedDetails {
    /// `None` if there are none.
    pub fn new(explored: &Explored) -> Option<Self> {
        let maps = explored.sorted_named().map(|(map, teams)| {
            let walls = teams.into_iter().filter_map(|team| {
                let tiles = map.get(team).walls.as_ref()?.pack(map.size).into_text();
                Some(SavedTeam { team: team.0, tiles })
            });
            let place = map.place.as_ref().map(|PlaceInWorld { world, footprint, .. }| {
                let (IVec2 { x, y }, shape) = (footprint.offset, footprint.shape);
                SavedPlace { world: world.to_string(), x, y, shape }
            });
            MapDetails {
                name: map.name.to_string(),
                width: map.size.x,
                height: map.size.y,
                place,
                walls: walls.collect(),
            }
        });
        let maps: Vec<_> =
            maps.filter(|map| map.place.is_some() || !map.walls.is_empty()).collect();
        let worlds = explored.all_unloaded();
        let worlds: Vec<_> = (worlds.contents())
            .map(|(name, team, fog)| SavedWorld {
                name: name.to_string(),
                team: team.0,
                pages: bytes_to_text(&fog.to_bytes()),
            })
            .collect();
        (!maps.is_empty() || !worlds.is_empty()).then_some(Self { maps, worlds })
    }

    /// `explored` has the maps of the same save.
    pub fn add_to(self, explored: &mut Explored) -> Result<(), LoadError> {
        let mut listed = HashSet::new();
        for map in self.maps {
            if !listed.insert((map.name.clone(), map.width, map.height)) {
                return Err(LoadError::RepeatedMap(map.name));
            }
            map.add_to(explored)?;
        }
        for SavedWorld { name, team, pages } in self.worlds {
            let team = Team(team);
            if !team.is_valid() || explored.unloaded.of(&name, team).is_some() {
                return Err(LoadError::BadTeam { map: name, team });
            }
            let fog =
                text_to_bytes(&pages, usize::MAX).and_then(|bytes| UnloadedFog::from_bytes(&bytes));
            let fog =
                fog.map_err(|cause| LoadError::DamagedTiles { map: name.clone(), team, cause })?;
            *explored.unloaded.of_mut(&name.into(), team) = fog;
        }
        Ok(())
    }
}

impl MapDetails {
    fn add_to(self, explored: &mut Explored) -> Result<(), LoadError> {
        let Self { name, width, height, place, walls } = self;
        let (size, reach) = (uvec2(width, height), Bounds::around(IVec2::ZERO, MAX_COORDINATE));
        let records = explored.records.absent_mut(&name).iter_mut().find(|it| it.size == size);
        let is_in_reach = place.as_ref().is_none_or(|it| reach.contains(ivec2(it.x, it.y)));
        let Some(records) = records.filter(|_| is_in_reach) else {
            return Err(LoadError::BadDetails(name));
        };
        records.place = place.map(|SavedPlace { world, x, y, shape }| {
            let footprint = Footprint { size, shape, offset: ivec2(x, y) };
            PlaceInWorld { world: world.into(), footprint, is_named: true }
        });
        for SavedTeam { team, tiles } in walls {
            let team = Team(team);
            if records.teams().all(|it| it != team) || records.get(team).walls.is_some() {
                return Err(LoadError::BadTeam { map: name, team });
            }
            let damaged = |cause| LoadError::DamagedTiles { map: name.clone(), team, cause };
            records.get_mut(team).walls =
                Some(LazyTiles::loaded(PackedTiles::check(tiles, size).map_err(damaged)?));
        }
        Ok(())
    }
}
