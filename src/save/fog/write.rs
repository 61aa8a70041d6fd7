//! Makes a save of `Explored`. Equal fog gives an equal save, whatever its past.

use bevy::prelude::*;

use super::{
    edits::SavedEdit,
    format::{
        Additions, Fields, MapDetails, SavedDetails, SavedMap, SavedPlace, SavedTeam, SavedWorld,
        VERSION,
    },
    loaded::LoadedRecord,
    packing::pack,
    pages::pack_pages,
    terrain::SavedTerrain,
    textures::write_textures,
};
use crate::{
    grid::SparseSet,
    knowledge::{Explored, Place, TeamRecord},
    space::{GridShape, SpaceKey},
};

/// The lists of a save, while they are being filled.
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
    for space in explored.sorted_spaces() {
        if let Some(textures) = write_textures(space, explored) {
            writer.additions.textures.push(textures);
        }
    }
    writer.additions.edits = explored.waiting_edits().iter().map(SavedEdit::from).collect();

    let mut fields = Fields {
        version: VERSION,
        maps: Some(writer.maps),
        details: Some(writer.details),
        additions: Some(writer.additions),
        checksum: None,
        terrain: Some(SavedTerrain::new(explored)),
    };
    fields.checksum = Some(fields.compute_checksum());
    fields
}

/// Returns the shape by which the cells of a space become the coordinates in a save.
///
/// A save does not say what shape a map has, so on a map it counts in tiles. In a world it counts in cells, which the
/// default shape leaves as they are.
pub(super) fn shape_of(space: &SpaceKey, explored: &Explored) -> GridShape {
    let home = space.size().and_then(|size| explored.home_of(space.name(), size));
    home.map(|home| home.place.footprint.shape).unwrap_or_default()
}

impl Writer {
    /// Adds what each team knows of a named map. A map that no team has explored is left out.
    fn add_map(&mut self, name: &str, place: &Place, explored: &Explored) {
        let Some(record) = explored.record(&place.space) else { return };
        let mut teams = Vec::new();
        let mut walls = Vec::new();
        let mut unsurveyed = Vec::new();
        for (team, known) in record.teams.sorted() {
            let [explored_text, walls_text, unsurveyed_text] = texts_on(place, known);
            let for_team = |tiles| SavedTeam { team: team.0, tiles };
            teams.extend(explored_text.map(for_team));
            walls.extend(walls_text.map(for_team));
            unsurveyed.extend(unsurveyed_text.map(for_team));
        }
        if teams.is_empty() {
            return;
        }

        let [width, height] = place.footprint.size.to_array();
        self.maps.push(SavedMap { name: name.into(), width, height, teams });

        let place = place_in_world(place);
        if place.is_some() || !walls.is_empty() {
            self.details.maps.push(MapDetails { name: name.into(), width, height, place, walls });
        }
        if !unsurveyed.is_empty() {
            let map = SavedMap { name: name.into(), width, height, teams: unsurveyed };
            self.additions.unsurveyed_maps.push(map);
        }
    }

    /// Adds what each team knows of the ground of each world that no named map covers.
    fn add_worlds(&mut self, explored: &Explored) {
        for (world, record) in explored.sorted_worlds() {
            for (team, cells) in record.unnamed_ground() {
                let saved_world =
                    |pages| SavedWorld { name: world.name().to_string(), team: team.0, pages };
                self.details.worlds.push(saved_world(pack_pages(&cells.explored, &cells.walls)));

                if !cells.unsurveyed.is_empty() {
                    let pages = pack_pages(&cells.unsurveyed, &SparseSet::default());
                    self.additions.unsurveyed_worlds.push(saved_world(pages));
                }
            }
        }
    }
}

/// Returns `None` for a map that has a space of its own.
fn place_in_world(Place { space, footprint }: &Place) -> Option<SavedPlace> {
    if !space.is_world() {
        return None;
    }
    Some(SavedPlace {
        world: space.name().to_string(),
        x: footprint.offset.x,
        y: footprint.offset.y,
        shape: footprint.shape,
    })
}

/// Returns the texts of a team's explored tiles, walls and unsurveyed tiles on a place. An empty set has no text.
fn texts_on(place: &Place, known: &TeamRecord) -> [Option<String>; 3] {
    // A map that was not visited since it was loaded need not be unpacked.
    if !place.space.is_world()
        && let Some(loaded) = known.as_loaded::<LoadedRecord>()
        && let Some(texts) = loaded.texts_on(place.footprint)
    {
        return texts;
    }

    let sets = known.tiles_on(place).unwrap_or_default();
    sets.map(|tiles| if tiles.is_empty() { None } else { Some(pack(&tiles, place.footprint.size)) })
}
