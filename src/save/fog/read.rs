//! Checks a save of any version, and makes an `Explored` of it.
//!
//! A [`Reader`] first gathers what the lists of the save say about each map, and then puts each map into its space. The
//! tiles of maps are checked, but stay packed.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{
    LoadError, MAX_TILES,
    format::{Fields, MapDetails, SavedMap, SavedPlace, SavedTeam, SavedWorld},
    loaded::{LoadedRecord, PackedMap},
    packing::PackedTiles,
    pages::{BlockWords, unpack_pages},
    textures::read_textures,
};
use crate::{
    geometry::{MAX_COORDINATE, MAX_MAP_SIDE},
    grid::Bounds,
    knowledge::{Edit, Explored, Home, KnownCells, Place, TeamRecord},
    sight::Team,
    space::{Footprint, SpaceKey},
};

/// All that a save has for one map.
struct LoadedMap {
    /// Where the map lay, if it was a chunk of a world.
    place: Option<Place>,
    teams: BTreeMap<Team, PackedMap>,
}

#[derive(Default)]
struct Reader {
    /// The maps by name and size.
    maps: BTreeMap<(String, [u32; 2]), LoadedMap>,
    records: BTreeMap<(SpaceKey, Team), LoadedRecord>,
    /// Whether the save has the walls of every map. Before version 4, walls were saved only where something drew them.
    has_all_walls: bool,
    /// Whether the checksum is right. If it is not, the save is read only to find a more telling error.
    is_intact: bool,
}

pub(super) fn read(saved: Fields) -> Result<Explored, LoadError> {
    let version = saved.version;
    if !matches!(version, 1 | 3..=5) {
        return Err(LoadError::UnknownVersion(version));
    }
    let is_intact = version < 4 || saved.checksum == Some(saved.compute_checksum());
    let maps = saved.maps.ok_or(LoadError::NoMaps)?;
    let details = part_of_version(saved.details, version >= 3)?;
    let additions = part_of_version(saved.additions, version >= 4)?;
    let terrain = part_of_version(saved.terrain, version >= 5)?;

    check_outline(&maps)?;
    let mut reader = Reader { has_all_walls: version >= 4, is_intact, ..default() };
    reader.add_maps(maps)?;
    reader.add_details(details.maps)?;
    reader.add_unsurveyed_tiles(additions.unsurveyed_maps)?;
    reader.add_worlds(details.worlds)?;
    reader.add_unsurveyed_cells(additions.unsurveyed_worlds)?;
    let mut explored = reader.finish();

    for textures in additions.textures {
        read_textures(textures, &mut explored)?;
    }
    // Adding terrain unpacks records, which a damaged save must not be able to ask for.
    if is_intact {
        terrain.add_to(&mut explored)?;
    }
    for (index, edit) in (0..).zip(additions.edits) {
        explored.apply(Edit { charted: terrain.chart_of(index), ..edit.into() });
    }

    // This comes last, since any other error says more about the cause.
    if is_intact { Ok(explored) } else { Err(LoadError::WrongChecksum) }
}

/// Returns a part that the version of a save must have. For a version that has no such part, returns an empty one.
fn part_of_version<T: Default>(part: Option<T>, version_has_it: bool) -> Result<T, LoadError> {
    if version_has_it { part.ok_or(LoadError::NoMaps) } else { Ok(T::default()) }
}

pub(super) fn check_size(map: &str, size: UVec2) -> Result<(), LoadError> {
    if size.min_element() == 0 || size.max_element() > MAX_MAP_SIDE {
        return Err(LoadError::BadSize { map: map.into(), size });
    }
    Ok(())
}

/// Checks all that can be known without unpacking any tiles.
fn check_outline(maps: &[SavedMap]) -> Result<(), LoadError> {
    let mut listed = HashSet::new();
    let mut tile_count = 0;
    let mut is_too_short = false;
    for map in maps {
        let size = uvec2(map.width, map.height);
        check_size(&map.name, size)?;
        if !listed.insert((&map.name, size)) {
            return Err(LoadError::RepeatedMap(map.name.clone()));
        }

        let mut teams = HashSet::new();
        for saved in &map.teams {
            let team = Team(saved.team);
            if !team.is_valid() || !teams.insert(team) {
                return Err(LoadError::BadTeam { map: map.name.clone(), team });
            }
            tile_count += u64::from(size.map(|side| side.next_multiple_of(8)).element_product());
            is_too_short |= !PackedTiles::could_hold(&saved.tiles, size);
        }
    }

    if is_too_short && tile_count > MAX_TILES {
        return Err(LoadError::TooManyTiles);
    }
    Ok(())
}

/// Checks one team's set of tiles. Returns `Ok(None)` if the set is empty.
fn check_tiles(map: &str, size: UVec2, saved: SavedTeam) -> Result<Option<PackedTiles>, LoadError> {
    let team = Team(saved.team);
    PackedTiles::check(saved.tiles, size).map_err(|cause| LoadError::DamagedTiles {
        map: map.into(),
        team,
        cause,
    })
}

impl LoadedMap {
    /// Checks a further set of tiles for each of some teams, and has `store` keep it.
    ///
    /// Each team must have explored some of the map, and may be listed only once.
    fn add_sets(
        &mut self,
        name: &str,
        size: UVec2,
        sets: Vec<SavedTeam>,
        store: fn(&mut PackedMap, Option<PackedTiles>),
    ) -> Result<(), LoadError> {
        let mut listed = HashSet::new();
        for saved in sets {
            let team = Team(saved.team);
            let is_repeated = !listed.insert(team);
            match self.teams.get_mut(&team) {
                Some(known) if !is_repeated => store(known, check_tiles(name, size, saved)?),
                _ => return Err(LoadError::BadTeam { map: name.into(), team }),
            }
        }
        Ok(())
    }
}

impl Reader {
    /// Adds the explored tiles of each map. A team or a map with no explored tile is dropped.
    fn add_maps(&mut self, maps: Vec<SavedMap>) -> Result<(), LoadError> {
        for SavedMap { name, width, height, teams: saved_teams } in maps {
            let mut teams = BTreeMap::new();
            for saved in saved_teams {
                let team = Team(saved.team);
                if let Some(explored) = check_tiles(&name, uvec2(width, height), saved)? {
                    // An old save may lack the walls. Then every explored tile must be surveyed again.
                    let unsurveyed = if self.has_all_walls { None } else { Some(explored.clone()) };
                    teams.insert(team, PackedMap { explored, walls: None, unsurveyed });
                }
            }
            if !teams.is_empty() {
                self.maps.insert((name, [width, height]), LoadedMap { place: None, teams });
            }
        }
        Ok(())
    }

    fn listed_map(&mut self, name: &str, size: UVec2) -> Result<&mut LoadedMap, LoadError> {
        self.maps
            .get_mut(&(name.into(), size.into()))
            .ok_or_else(|| LoadError::BadDetails(name.into()))
    }

    /// Adds the places and the remembered walls of maps.
    fn add_details(&mut self, details: Vec<MapDetails>) -> Result<(), LoadError> {
        let mut listed = HashSet::new();
        for MapDetails { name, width, height, place, walls } in details {
            let size = uvec2(width, height);
            if !listed.insert((name.clone(), size)) {
                return Err(LoadError::RepeatedMap(name));
            }

            let map = self.listed_map(&name, size)?;
            if let Some(SavedPlace { world, x, y, shape }) = place {
                let offset = ivec2(x, y);
                if !Bounds::around(IVec2::ZERO, MAX_COORDINATE).contains(offset) {
                    return Err(LoadError::BadDetails(name));
                }
                map.place = Some(Place {
                    space: SpaceKey::of_world(world),
                    footprint: Footprint { size, shape, offset },
                });
            }
            map.add_sets(&name, size, walls, |tiles, walls| {
                tiles.walls = walls;
                // An old save that has the walls of a map has all of them.
                tiles.unsurveyed = None;
            })?;
        }
        Ok(())
    }

    fn add_unsurveyed_tiles(&mut self, maps: Vec<SavedMap>) -> Result<(), LoadError> {
        for SavedMap { name, width, height, teams } in maps {
            let size = uvec2(width, height);
            self.listed_map(&name, size)?
                .add_sets(&name, size, teams, |tiles, unsurveyed| tiles.unsurveyed = unsurveyed)?;
        }
        Ok(())
    }

    /// Returns the record of a team in a space, and makes an empty one if there is none.
    fn record(&mut self, space: SpaceKey, team: Team) -> &mut LoadedRecord {
        let extent = space.size().map(Bounds::of_size);
        let blank = || LoadedRecord { unnamed_ground: KnownCells::new(extent), maps: Vec::new() };
        self.records.entry((space, team)).or_insert_with(blank)
    }

    /// Adds the explored cells and the walls on the unnamed ground of worlds.
    fn add_worlds(&mut self, worlds: Vec<SavedWorld>) -> Result<(), LoadError> {
        for SavedWorld { name, team, pages } in worlds {
            let team = Team(team);
            let world = SpaceKey::of_world(name.as_str());
            if !team.is_valid() || self.records.contains_key(&(world.clone(), team)) {
                return Err(LoadError::BadTeam { map: name, team });
            }

            let is_intact = self.is_intact;
            let ground = &mut self.record(world, team).unnamed_ground;
            let add = |block, BlockWords { cells, walls }| {
                // A damaged save is only checked, so that it cannot fill the memory.
                if is_intact {
                    ground.add(block, [cells, walls, 0]);
                }
            };
            unpack_pages(&pages, add).map_err(|cause| LoadError::DamagedTiles {
                map: name,
                team,
                cause,
            })?;
        }
        Ok(())
    }

    fn add_unsurveyed_cells(&mut self, worlds: Vec<SavedWorld>) -> Result<(), LoadError> {
        for SavedWorld { name, team, pages } in worlds {
            let team = Team(team);
            let Some(record) = self.records.get_mut(&(SpaceKey::of_world(name.as_str()), team))
            else {
                return Err(LoadError::BadTeam { map: name, team });
            };

            let ground = &mut record.unnamed_ground;
            let add = |block, BlockWords { cells, .. }| {
                ground.unsurveyed.insert(block, cells & ground.explored.word(block));
            };
            unpack_pages(&pages, add).map_err(|cause| LoadError::DamagedTiles {
                map: name,
                team,
                cause,
            })?;
        }
        Ok(())
    }

    /// Whether any team has explored unnamed ground under a place.
    fn has_unnamed_fog_on(&self, Place { space, footprint }: &Place) -> bool {
        let mut records =
            self.records.range((space.clone(), Team(0))..(space.clone(), Team(Team::COUNT)));
        records.any(|(_, record)| {
            let ground = &record.unnamed_ground.explored;
            footprint.part_of(|block| ground.word(block)).next().is_some()
        })
    }

    /// Gives each map a home, and moves all records into new fog.
    fn finish(mut self) -> Explored {
        let mut explored = Explored::default();
        for ((name, size), map) in std::mem::take(&mut self.maps) {
            let name = Arc::<str>::from(name);
            // Version 3 can have the fog of two maps on one place. The second waits in a space of its own.
            let place = match map.place {
                Some(place) if explored.is_vacant(&place) && !self.has_unnamed_fog_on(&place) => {
                    place
                }
                _ => Place::of_own(name.clone(), size.into(), default()),
            };
            for (team, tiles) in map.teams {
                self.record(place.space.clone(), team).maps.push((place.footprint, tiles));
            }
            explored.add_home(name, Home { place, is_loaded: true });
        }

        for ((space, team), record) in self.records {
            let known = if record.maps.is_empty() {
                TeamRecord::from(record.unnamed_ground)
            } else {
                TeamRecord::packed(record)
            };
            explored.load_record(&space, team, known);
        }
        explored
    }
}
