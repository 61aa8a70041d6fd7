//! Checks a save of any version, and makes an `Explored` of it.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{
    LoadError, MAX_TILES,
    format::{Fields, MapDetails, SavedMap, SavedPlace, SavedTeam, SavedWorld, SpaceTextures},
    packing::PackedTiles,
    pages::unpack_pages,
};
use crate::{
    geometry::{MAX_COORDINATE, MAX_MAP_SIDE},
    grid::Bounds,
    knowledge::{
        Edit, Explored, Home, KnownCells, Packed, Place, TeamRecord, TextureKey, TextureMemory,
    },
    sight::Team,
    space::{Footprint, SpaceKey},
};

/// One team's tiles on one map.
struct TeamTiles {
    explored: PackedTiles,
    walls: Option<PackedTiles>,
    unsurveyed: Option<PackedTiles>,
}

struct LoadedMap {
    place: Option<Place>,
    teams: BTreeMap<Team, TeamTiles>,
}

/// All that a save has for one team in one space.
pub(super) struct LoadedRecord {
    unnamed_ground: KnownCells,
    maps: Vec<(Footprint, TeamTiles)>,
}

#[derive(Default)]
struct Reader {
    maps: BTreeMap<(String, [u32; 2]), LoadedMap>,
    records: BTreeMap<(SpaceKey, Team), LoadedRecord>,
    /// Before version 4, walls were saved only where something drew them.
    has_all_walls: bool,
    /// The checksum is right. If not, the save is only read for a more telling error.
    is_intact: bool,
}

pub(super) fn read(saved: Fields) -> Result<Explored, LoadError> {
    let (has_details, has_additions) = match saved.version {
        1 => (false, false),
        3 => (true, false),
        4 | 5 => (true, true),
        other => return Err(LoadError::UnknownVersion(other)),
    };
    let is_intact = !has_additions || saved.checksum == Some(saved.right_checksum());
    let maps = saved.maps.ok_or(LoadError::NoMaps)?;
    let details = if has_details { saved.details.ok_or(LoadError::NoMaps)? } else { default() };
    let additions =
        if has_additions { saved.additions.ok_or(LoadError::NoMaps)? } else { default() };

    let terrain =
        if saved.version >= 5 { saved.terrain.ok_or(LoadError::NoMaps)? } else { default() };

    check_outline(&maps)?;
    let mut reader = Reader { has_all_walls: has_additions, is_intact, ..default() };
    reader.add_maps(maps)?;
    reader.add_details(details.maps)?;
    reader.add_unsurveyed_tiles(additions.unsurveyed_maps)?;
    reader.add_worlds(details.worlds, additions.unsurveyed_worlds)?;
    let mut explored = reader.finish();
    for textures in additions.textures {
        add_textures(textures, &mut explored)?;
    }
    // It unpacks records, which a damaged save must not be able to ask for.
    if is_intact {
        terrain.add_to(&mut explored)?;
    }
    for (index, edit) in (0..).zip(additions.edits) {
        explored.apply(Edit { charted: terrain.chart_of(index), ..edit.into() });
    }
    // This comes last, since any other error says more about the cause.
    if is_intact { Ok(explored) } else { Err(LoadError::WrongChecksum) }
}

fn check_size(map: &str, size: UVec2) -> Result<(), LoadError> {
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

fn check_tiles(map: &str, size: UVec2, saved: SavedTeam) -> Result<Option<PackedTiles>, LoadError> {
    let team = Team(saved.team);
    PackedTiles::check(saved.tiles, size).map_err(|cause| LoadError::DamagedTiles {
        map: map.into(),
        team,
        cause,
    })
}

impl LoadedMap {
    /// Checks a further set of tiles for each of some teams, and hands it to `set`.
    fn add_sets(
        &mut self,
        name: &str,
        size: UVec2,
        sets: Vec<SavedTeam>,
        set: fn(&mut TeamTiles, Option<PackedTiles>),
    ) -> Result<(), LoadError> {
        let mut listed = HashSet::new();
        for saved in sets {
            let team = Team(saved.team);
            let Some(tiles) = self.teams.get_mut(&team).filter(|_| listed.insert(team)) else {
                return Err(LoadError::BadTeam { map: name.into(), team });
            };
            set(tiles, check_tiles(name, size, saved)?);
        }
        Ok(())
    }
}

impl Reader {
    fn add_maps(&mut self, maps: Vec<SavedMap>) -> Result<(), LoadError> {
        for SavedMap { name, width, height, teams: saved_teams } in maps {
            let mut teams = BTreeMap::new();
            for saved in saved_teams {
                let team = Team(saved.team);
                if let Some(explored) = check_tiles(&name, uvec2(width, height), saved)? {
                    let unsurveyed = (!self.has_all_walls).then(|| explored.clone());
                    teams.insert(team, TeamTiles { explored, walls: None, unsurveyed });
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

    fn record(&mut self, space: SpaceKey, team: Team) -> &mut LoadedRecord {
        let extent = space.size().map(Bounds::of_size);
        let blank = || LoadedRecord { unnamed_ground: KnownCells::new(extent), maps: Vec::new() };
        self.records.entry((space, team)).or_insert_with(blank)
    }

    fn add_worlds(
        &mut self,
        worlds: Vec<SavedWorld>,
        unsurveyed: Vec<SavedWorld>,
    ) -> Result<(), LoadError> {
        for SavedWorld { name, team, pages } in worlds {
            let team = Team(team);
            let world = SpaceKey::of_world(name.as_str());
            if !team.is_valid() || self.records.contains_key(&(world.clone(), team)) {
                return Err(LoadError::BadTeam { map: name, team });
            }
            let is_intact = self.is_intact;
            let ground = &mut self.record(world, team).unnamed_ground;
            let add = |block, [cells, walls]: [u64; 2]| {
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
        for SavedWorld { name, team, pages } in unsurveyed {
            let team = Team(team);
            let Some(record) = self.records.get_mut(&(SpaceKey::of_world(name.as_str()), team))
            else {
                return Err(LoadError::BadTeam { map: name, team });
            };
            let ground = &mut record.unnamed_ground;
            unpack_pages(&pages, |block, [cells, _]| {
                _ = ground.unsurveyed.insert(block, cells & ground.explored.word(block))
            })
            .map_err(|cause| LoadError::DamagedTiles { map: name, team, cause })?;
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

    fn finish(mut self) -> Explored {
        let mut explored = Explored::default();
        for ((name, size), map) in std::mem::take(&mut self.maps) {
            let name = Arc::<str>::from(name);
            // Version 3 can have the fog of two maps on one place. The second waits in a space of its own.
            let in_world = map
                .place
                .filter(|place| explored.is_vacant(place) && !self.has_unnamed_fog_on(place));
            let place =
                in_world.unwrap_or_else(|| Place::of_own(name.clone(), size.into(), default()));
            for (team, tiles) in map.teams {
                self.record(place.space.clone(), team).maps.push((place.footprint, tiles));
            }
            explored.add_home(name, Home { place, is_loaded: true });
        }
        for ((space, team), record) in self.records {
            let known = match record.maps.is_empty() {
                true => TeamRecord::from(record.unnamed_ground),
                false => TeamRecord::packed(record),
            };
            explored.load_record(&space, team, known);
        }
        explored
    }
}

impl LoadedRecord {
    /// The texts of a map's explored tiles, walls and unsurveyed tiles, as they were loaded.
    pub fn texts_on(&self, footprint: Footprint) -> Option<[Option<String>; 3]> {
        let (_, tiles) = self.maps.iter().find(|(own, _)| *own == footprint)?;
        Some(tiles.sets().map(|set| Some(set?.text().to_owned())))
    }
}

impl TeamTiles {
    fn sets(&self) -> [Option<&PackedTiles>; 3] {
        [Some(&self.explored), self.walls.as_ref(), self.unsurveyed.as_ref()]
    }
}

impl Packed for LoadedRecord {
    fn unpack(&self) -> KnownCells {
        let mut cells = self.unnamed_ground.clone();
        for (footprint, tiles) in &self.maps {
            let sets = tiles.sets();
            let tiles =
                sets.map(|set| set.map(|packed| packed.unpack(footprint.size)).unwrap_or_default());
            cells.add_tiles(*footprint, &tiles);
        }
        cells
    }
}

fn add_textures(
    SpaceTextures { space, tiles }: SpaceTextures,
    explored: &mut Explored,
) -> Result<(), LoadError> {
    let space = SpaceKey::from(&space);
    let name = space.name();
    if let Some(size) = space.size() {
        check_size(name, size)?;
        if explored.home_of(name, size).is_none() {
            explored.add_home(
                name.clone(),
                Home { place: Place::of_own(name.clone(), size, default()), is_loaded: true },
            );
        }
    }
    let extent = space.size().map(Bounds::of_size);
    let reach = extent.unwrap_or(Bounds::around(IVec2::ZERO, 2 * MAX_COORDINATE));
    let textures = Arc::make_mut(&mut explored.record_mut(&space, extent).textures);
    for tile in tiles {
        let key = TextureKey {
            cell: tile.at.into(),
            part: tile.part,
            layer: tile.layer,
            twin: tile.twin,
        };
        if !reach.contains(key.cell) {
            return Err(LoadError::BadDetails(name.to_string()));
        }
        let outdated =
            tile.outdated.into_iter().map(|(teams, texture)| (teams.0, texture)).collect();
        textures.insert(key, TextureMemory { actual: tile.actual, outdated });
    }
    Ok(())
}
