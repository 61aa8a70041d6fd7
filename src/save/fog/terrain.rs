//! Saves and loads the kinds of terrain that teams remember, and the kinds that waiting edits will chart.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    LoadError,
    pages::{BlockWords, pack_pages, unpack_pages},
    write::shape_of,
};
use crate::{
    grid::{SparseSet, bit_of, block_cells},
    knowledge::{Charted, Explored},
    obstacles::Terrain,
    save::values::{SavedSpace, TeamNumber},
    space::{GridShape, SpaceKey},
};

/// What version 5 added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SavedTerrain {
    known: Vec<SavedKind>,
    /// For each waiting edit that goes by a plan: its index, whether it charts walls, and its kind. Sorted by index.
    charts: Vec<(u32, bool, u8)>,
}

/// Where one team remembers one kind of terrain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SavedKind {
    space: SavedSpace,
    team: TeamNumber,
    kind: u8,
    /// The tiles of a map, or the cells of a world, as the text from `pages.rs`.
    pages: String,
}

impl SavedTerrain {
    pub fn new(explored: &Explored) -> Self {
        let mut saved = Self::default();
        for space in explored.sorted_spaces() {
            saved.save_space(space, explored);
        }
        for (index, edit) in (0..).zip(explored.waiting_edits()) {
            if let Some(Charted { is_wall, terrain: Terrain(kind) }) = edit.charted {
                saved.charts.push((index, is_wall, kind));
            }
        }
        saved
    }

    fn save_space(&mut self, space: &SpaceKey, explored: &Explored) {
        let Some(record) = explored.record(space) else { return };
        let shape = shape_of(space, explored);
        for (team, known) in record.teams.sorted() {
            // A record that is still packed has no terrain, since loading terrain unpacks its record.
            if known.is_packed() {
                continue;
            }
            for (Terrain(kind), cells) in known.cells().terrain.kinds() {
                if !cells.is_empty() {
                    let pages = pack_pages(&cells_to_tiles(cells, shape), &SparseSet::default());
                    self.known.push(SavedKind {
                        space: space.into(),
                        team: TeamNumber(team),
                        kind,
                        pages,
                    });
                }
            }
        }
    }

    /// Returns what the waiting edit with this index charts, if anything.
    pub fn chart_of(&self, edit_index: u32) -> Option<Charted> {
        let found = self.charts.binary_search_by_key(&edit_index, |&(index, ..)| index).ok()?;
        let (_, is_wall, kind) = self.charts[found];
        Some(Charted { is_wall, terrain: Terrain(kind) })
    }

    /// Adds the remembered terrain to fog that has just been loaded. Only explored cells get any.
    pub fn add_to(&self, explored: &mut Explored) -> Result<(), LoadError> {
        for SavedKind { space, team: TeamNumber(team), kind, pages } in &self.known {
            let space = SpaceKey::from(space);
            let map = space.name().to_string();
            if explored.record(&space).is_none_or(|record| record.teams.get(*team).is_none()) {
                return Err(LoadError::BadTeam { map, team: *team });
            }

            let known = explored.record_mut(&space, None).team_mut(*team).cells_mut();
            let add = |block, BlockWords { cells, .. }| {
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

fn cells_to_tiles(cells: &SparseSet, shape: GridShape) -> SparseSet {
    let mut tiles = SparseSet::default();
    for (block, word) in cells.blocks() {
        for cell in block_cells(block, word) {
            let tile = shape.tile_at(cell);
            tiles.insert(tile >> 3, bit_of(tile));
        }
    }
    tiles
}
