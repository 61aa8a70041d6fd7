//! Makes a save of `Explored`. Equal fog gives an equal save, whatever its past.

use bevy::prelude::*;

use super::{
    edits::SavedEdit,
    format::{
        Additions, Fields, MapDetails, SavedDetails, SavedMap, SavedPlace, SavedTeam, SavedWorld,
        SpaceTextures, TileMemory, VERSION,
    },
    packing::pack,
    pages::pack_pages,
    read::LoadedRecord,
    terrain::SavedTerrain,
};
use crate::{
    grid::SparseSet,
    knowledge::{Explored, Place, TeamRecord},
    save::values::TeamList,
    space::SpaceKey,
};

#[derive(Default)]
struct Writer {
    maps: Vec<SavedMap>,
    details: SavedDetails,
    additions: Additions,
}

pub(super) fn write(explored: &Explored) -> Fields {
    let mut writer = Writer::default();
    for (name, home) in explored.sorted_homes() {
        writer.add_map(name, &home.place, explored);
    }
    writer.add_worlds(explored);
    writer.additions.textures = explored
        .sorted_spaces()
        .into_iter()
        .filter_map(|space| textures_of(space, explored))
        .collect();
    writer.additions.edits = explored.waiting_edits().iter().map(SavedEdit::from).collect();

    let mut fields = Fields {
        version: VERSION,
        maps: Some(writer.maps),
        details: Some(writer.details),
        additions: Some(writer.additions),
        checksum: None,
        terrain: Some(SavedTerrain::new(explored)),
    };
    fields.checksum = Some(fields.right_checksum());
    fields
}

impl Writer {
    fn add_map(&mut self, name: &str, place: &Place, explored: &Explored) {
        let footprint = place.footprint;
        let mut lists = [Vec::new(), Vec::new(), Vec::new()];
        for (team, known) in
            explored.record(&place.space).iter().flat_map(|record| record.teams.sorted())
        {
            for (list, text) in lists.iter_mut().zip(texts_on(place, known)) {
                list.extend(text.map(|tiles| SavedTeam { team: team.0, tiles }));
            }
        }
        let [teams, walls, unsurveyed] = lists;
        if teams.is_empty() {
            return;
        }

        let [width, height] = footprint.size.to_array();
        self.maps.push(SavedMap { name: name.into(), width, height, teams });
        let place = place.space.is_world().then(|| SavedPlace {
            world: place.space.name().to_string(),
            x: footprint.offset.x,
            y: footprint.offset.y,
            shape: footprint.shape,
        });
        if place.is_some() || !walls.is_empty() {
            self.details.maps.push(MapDetails { name: name.into(), width, height, place, walls });
        }
        if !unsurveyed.is_empty() {
            self.additions.unsurveyed_maps.push(SavedMap {
                name: name.into(),
                width,
                height,
                teams: unsurveyed,
            });
        }
    }

    fn add_worlds(&mut self, explored: &Explored) {
        for (world, record) in explored.sorted_worlds() {
            for (team, cells) in record.unnamed_ground() {
                let entry =
                    |pages| SavedWorld { name: world.name().to_string(), team: team.0, pages };
                self.details.worlds.push(entry(pack_pages(&cells.explored, &cells.walls)));
                if !cells.unsurveyed.is_empty() {
                    self.additions
                        .unsurveyed_worlds
                        .push(entry(pack_pages(&cells.unsurveyed, &SparseSet::default())));
                }
            }
        }
    }
}

/// A team's explored tiles, walls and unsurveyed tiles on a place. An empty set has no text.
fn texts_on(place: &Place, known: &TeamRecord) -> [Option<String>; 3] {
    // A floor that was not visited since it was loaded need not be unpacked.
    let loaded = known.as_loaded::<LoadedRecord>().filter(|_| !place.space.is_world());
    if let Some(texts) = loaded.and_then(|loaded| loaded.texts_on(place.footprint)) {
        return texts;
    }
    let sets = known.tiles_on(place).unwrap_or_default();
    sets.map(|tiles| (!tiles.is_empty()).then(|| pack(&tiles, place.footprint.size)))
}

/// `None` if no team knows anything of the textures in a space.
fn textures_of(space: &SpaceKey, explored: &Explored) -> Option<SpaceTextures> {
    let record = explored.record(space)?;
    // The save does not say what shape a map has, so there it counts in tiles.
    let home = space.size().and_then(|size| explored.home_of(space.name(), size));
    let shape = home.map(|home| home.place.footprint.shape).unwrap_or_default();
    let mut tiles = Vec::new();
    for (key, memory) in record.textures.iter() {
        if memory.outdated.is_empty() && record.explorers_of(key.cell) == default() {
            continue;
        }
        tiles.push(TileMemory {
            at: shape.tile_at(key.cell).into(),
            part: key.part,
            layer: key.layer,
            twin: key.twin,
            actual: memory.actual,
            outdated: memory
                .outdated
                .iter()
                .map(|&(teams, texture)| (TeamList(teams), texture))
                .collect(),
        });
    }
    tiles.sort_unstable_by_key(|tile| (tile.at, tile.part, tile.layer, tile.twin));
    (!tiles.is_empty()).then(|| SpaceTextures { space: space.into(), tiles })
}
