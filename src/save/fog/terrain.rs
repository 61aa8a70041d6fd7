//! The kinds of terrain that teams remember, and those that waiting edits will chart.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    LoadError,
    pages::{pack_pages, unpack_pages},
};
use crate::{
    grid::{SparseSet, bit_of, block_tiles},
    knowledge::{Charted, Explored},
    obstacles::Terrain,
    save::values::{SavedSpace, TeamNumber},
    space::SpaceKey,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedTerrain {
    known: Vec<SavedKind>,
    /// For each waiting edit that goes by a plan, its index, whether it charts walls, and its kind.
    charts: Vec<(u32, bool, u8)>,
}

/// Where one team remembers one kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedKind {
    space: SavedSpace,
    team: TeamNumber,
    kind: u8,
    /// The tiles of a map, or the cells of a world.
    pages: String,
}

impl SavedTerrain {
    pub fn new(explored: &Explored) -> Self {
        let mut saved = Self::default();
        for space in explored.sorted_spaces() {
            // The save does not say what shape a map has, so there it counts in tiles.
            let home = space.size().and_then(|size| explored.home_of(space.name(), size));
            let shape = home.map(|home| home.place.footprint.shape).unwrap_or_default();
            let teams = explored.record(space).into_iter().flat_map(|record| record.teams.sorted());
            // A record that is still packed has no terrain, since loading any unpacks it.
            for (team, known) in teams.filter(|(_, known)| !known.is_packed()) {
                for (Terrain(kind), cells) in
                    known.cells().terrain.kinds().filter(|(_, cells)| !cells.is_empty())
                {
                    let mut tiles = SparseSet::default();
                    for cell in cells.blocks().flat_map(|(block, word)| block_tiles(block, word)) {
                        let tile = shape.tile_at(cell);
                        tiles.insert(tile >> 3, bit_of(tile));
                    }
                    let pages = pack_pages(&tiles, &SparseSet::default());
                    saved.known.push(SavedKind {
                        space: space.into(),
                        team: TeamNumber(team),
                        kind,
                        pages,
                    });
                }
            }
        }
        for (index, edit) in (0..).zip(explored.waiting_edits()) {
            saved
                .charts
                .extend(edit.charted.map(|charted| (index, charted.is_wall, charted.terrain.0)));
        }
        saved
    }

    pub fn chart_of(&self, edit_index: u32) -> Option<Charted> {
        let (_, is_wall, kind) =
            self.charts[self.charts.binary_search_by_key(&edit_index, |chart| chart.0).ok()?];
        Some(Charted { is_wall, terrain: Terrain(kind) })
    }

    /// Adds it to the explored cells of a save.
    pub fn add_to(&self, explored: &mut Explored) -> Result<(), LoadError> {
        for SavedKind { space, team: TeamNumber(team), kind, pages } in &self.known {
            let space = SpaceKey::from(space);
            let map = space.name().to_string();
            if explored.record(&space).is_none_or(|record| record.teams.get(*team).is_none()) {
                return Err(LoadError::BadTeam { map, team: *team });
            }
            let known = explored.record_mut(&space, None).team_mut(*team).cells_mut();
            let add = |block, [cells, _]: [u64; 2]| {
                known.terrain.set(block, cells & known.explored.word(block), Terrain(*kind));
            };
            unpack_pages(pages, add).map_err(|cause| LoadError::DamagedTiles {
                map,
                team: *team,
                cause,
            })?;
        }
        Ok(())
    }
}
