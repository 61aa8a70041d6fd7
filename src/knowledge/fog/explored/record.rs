//! What is remembered of one space.
//!
//! A [`SpaceRecord`] has a [`TeamRecord`] for each team. That holds the team's [`KnownCells`], and its
//! *news*: the cells that the last update added. Cells that the game reveals are explored at once, and become
//! news in the next update.

use std::{
    any::Any,
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use bevy::{platform::collections::HashMap, prelude::*};

use super::terrain::KnownTerrain;
use crate::{
    grid::{Bounds, Grid, SparseSet},
    knowledge::{Charted, TextureKey, TextureMemory, fog::by_team::ByTeam},
    obstacles::{Obstacles, Terrain},
    sight::{Team, TeamMask},
    space::Footprint,
    support::cache,
};

/// The most blocks that a record keeps room for in its news. Revealing a whole map must not hold memory for good.
const NEWS_CAPACITY: usize = 4096;

/// What all teams know of one space.
#[derive(Clone, Default)]
pub(crate) struct SpaceRecord {
    /// The cells of its map, or `None` for a world.
    extent: Option<Bounds>,
    /// Copies of the fog share a record until one of them changes it.
    pub teams: ByTeam<Arc<TeamRecord>>,
    pub textures: Arc<HashMap<TextureKey, TextureMemory>>,
    /// The named maps of a world, each on every page that it lies on.
    pub residents: Grid<Vec<Resident>>,
    /// The record came from a save, and no space of its name has been present since.
    pub awaits_space: bool,
}

/// A named map whose fog is stored in a world.
#[derive(Clone, PartialEq)]
pub(crate) struct Resident {
    pub name: Arc<str>,
    pub footprint: Footprint,
}

impl SpaceRecord {
    pub fn new(extent: Option<Bounds>) -> Self {
        Self { extent, ..default() }
    }

    /// The record of a team, which is made if there is none and copied if it is shared. `team` must be valid.
    pub fn team_mut(&mut self, team: Team) -> &mut TeamRecord {
        let blank = || Arc::new(TeamRecord::from(KnownCells::new(self.extent)));
        Arc::make_mut(self.teams.get_or_make(team, blank))
    }

    /// A record of the same space that no team knows anything of.
    pub fn blank(&self) -> Self {
        Self {
            residents: self.residents.clone(),
            awaits_space: self.awaits_space,
            ..Self::new(self.extent)
        }
    }

    /// Whether any team has explored anything.
    pub fn has_fog(&self) -> bool {
        self.teams.iter().any(|(_, known)| !known.is_empty())
    }

    /// The teams that have explored a cell.
    pub fn explorers_of(&self, cell: IVec2) -> TeamMask {
        let explorers =
            self.teams.iter().filter(|(_, record)| record.cells().explored.contains(cell));
        explorers.map(|(team, _)| team).collect()
    }
}

/// What one team knows of the cells of one space.
#[derive(Clone)]
pub(crate) struct KnownCells {
    pub explored: SparseSet,
    /// The explored cells that were walls when they were last seen.
    pub walls: SparseSet,
    /// The explored cells whose walls are still to be learnt, which happens once their map is ready.
    pub unsurveyed: SparseSet,
    /// The terrain that the explored cells had when they were last seen.
    pub terrain: KnownTerrain,
}

impl KnownCells {
    pub fn new(extent: Option<Bounds>) -> Self {
        // Few cells are unsurveyed, and not for long, so that set is sparse even on a map.
        Self {
            explored: SparseSet::new(extent),
            walls: SparseSet::new(extent),
            unsurveyed: SparseSet::new(None),
            terrain: default(),
        }
    }

    /// Adds the `explored` cells of a block, and replaces what was known of them.
    pub fn add(&mut self, block: IVec2, [explored, walls, unsurveyed]: [u64; 3]) {
        self.explored.insert(block, explored);
        self.walls.write(block, explored, walls);
        self.unsurveyed.write(block, explored, unsurveyed);
    }

    /// Forgets some cells of a block, and returns the ones that were explored.
    pub fn remove(&mut self, block: IVec2, cells: u64) -> u64 {
        self.walls.remove(block, cells);
        self.unsurveyed.remove(block, cells);
        self.terrain.set(block, cells, Terrain::PLAIN);
        self.explored.remove(block, cells)
    }
}

/// The cells of a record, in the form in which they were loaded.
pub(crate) trait Packed: Any + Send + Sync {
    fn unpack(&self) -> KnownCells;
}

/// What one team knows of one space, and what of that is news.
#[derive(Clone)]
pub(crate) struct TeamRecord {
    /// A loaded record stays packed until it is first used, so that a large save takes room only for
    /// the spaces in use.
    cells: OnceLock<KnownCells>,
    /// The form that the record was loaded in. It is dropped at the first change.
    packed: Option<Arc<dyn Packed>>,
    /// The cells that the last update added, by block.
    newly: Vec<(IVec2, u64)>,
    /// How many blocks of `newly` were revealed and not seen. They come first, row by row.
    revealed_count: usize,
    /// Each block that was edited since the last update, with the cells that the edit revealed.
    edited: Vec<(IVec2, u64)>,
    /// The explored cells that were forgotten since the last update.
    pub forgotten: SparseSet,
}

impl From<KnownCells> for TeamRecord {
    fn from(cells: KnownCells) -> Self {
        Self {
            cells: cells.into(),
            packed: None,
            newly: Vec::new(),
            revealed_count: 0,
            edited: Vec::new(),
            forgotten: SparseSet::default(),
        }
    }
}

/// A key that sorts blocks row by row.
fn block_order(block: IVec2) -> (i32, i32) {
    (block.y, block.x)
}

impl TeamRecord {
    /// A record that is unpacked when it is first used. `packed` must have at least one explored cell.
    pub fn packed(packed: impl Packed) -> Self {
        Self {
            cells: OnceLock::new(),
            packed: Some(Arc::new(packed)),
            ..KnownCells::new(None).into()
        }
    }

    /// Returns the cells. A packed record is unpacked, and stays unpacked.
    #[inline]
    pub fn cells(&self) -> &KnownCells {
        self.cells.get_or_init(|| self.packed.as_ref().expect("it is unpacked or packed").unpack())
    }

    /// Returns the cells. A packed record stays packed, and returns a copy.
    pub fn peek(&self) -> Cow<'_, KnownCells> {
        match (self.cells.get(), &self.packed) {
            (None, Some(packed)) => Cow::Owned(packed.unpack()),
            _ => Cow::Borrowed(self.cells()),
        }
    }

    #[inline]
    pub fn cells_mut(&mut self) -> &mut KnownCells {
        self.cells();
        // The packed form will no longer match the cells.
        self.packed = None;
        self.cells.get_mut().expect("it was just unpacked")
    }

    /// Whether the record came from a save, and has not changed since.
    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    /// The form that the record was loaded in, if it has not changed since.
    pub fn as_loaded<P: Packed>(&self) -> Option<&P> {
        (self.packed.as_deref()? as &dyn Any).downcast_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_none() && self.cells().explored.is_empty()
    }

    /// The cells that the last update added, by block.
    pub fn newly_explored(&self) -> &[(IVec2, u64)] {
        &self.newly
    }

    /// Whether any of the newly explored cells were revealed and not seen.
    #[cfg(feature = "replicon")]
    pub fn has_revealed(&self) -> bool {
        self.revealed_count > 0
    }

    /// Whether a cell was revealed just before the last update.
    #[cfg(feature = "tilemap")]
    pub fn is_newly_revealed(&self, cell: IVec2) -> bool {
        let revealed = &self.newly[..self.revealed_count];
        let found = revealed
            .binary_search_by_key(&block_order(cell >> 3), |&(block, _)| block_order(block));
        found.is_ok_and(|index| revealed[index].1 & crate::grid::bit_of(cell) != 0)
    }

    /// Adds some cells that are in sight, by block, with their walls and their terrain. Returns whether any
    /// of that was news.
    pub fn see(&mut self, blocks: &[(IVec2, u64)], obstacles: &Obstacles) -> bool {
        const BATCH: usize = 32;
        let mut newly = std::mem::take(&mut self.newly);
        let cells = self.cells_mut();
        let mut has_news = false;
        for batch in blocks.chunks(BATCH) {
            // These loads are scattered in memory. In short loops of their own, the CPU can overlap them.
            let mut walls = [0; BATCH];
            for (walls, &(block, seen)) in walls.iter_mut().zip(batch) {
                *walls = obstacles.walls_in(block) & seen;
            }
            cache::warm_up(batch.iter().map(|&(block, _)| cells.explored.word(block)));

            for (walls, &(block, seen)) in walls.into_iter().zip(batch) {
                let new = cells.explored.insert(block, seen);
                if new != 0 {
                    newly.push((block, new));
                    has_news = true;
                }
                // A cell that was never explored has no remembered wall to clear.
                if new != seen || walls != 0 {
                    has_news |= cells.walls.write(block, seen, walls) != 0;
                }
            }
        }

        if obstacles.has_terrain() || !cells.terrain.is_empty() {
            for &(block, seen) in blocks {
                has_news |= cells.terrain.learn(block, seen, obstacles.terrain_in(block, seen));
            }
        }
        self.newly = newly;
        has_news
    }

    /// Reveals or forgets some cells of a block.
    pub fn edit(&mut self, block: IVec2, mask: u64, reveals: bool) {
        let cells = self.cells_mut();
        let changed =
            if reveals { cells.explored.insert(block, mask) } else { cells.remove(block, mask) };
        if changed == 0 {
            return;
        }

        let revealed = if reveals { changed } else { 0 };
        let forgotten = if reveals { 0 } else { changed };
        cells.unsurveyed.insert(block, revealed);
        self.forgotten.insert(block, forgotten);

        // Edits with no update between them must not pile up.
        if self.edited.len() == self.edited.capacity() {
            self.merge_edits();
            self.edited.reserve(self.edited.len());
        }
        self.edited.push((block, revealed));
    }

    /// Reveals the unexplored cells of `mask` as what a plan says they are, whatever the map really has there.
    pub fn chart(&mut self, block: IVec2, mask: u64, Charted { is_wall, terrain }: Charted) {
        let new = mask & !self.cells().explored.word(block);
        self.edit(block, new, true);
        let cells = self.cells_mut();
        let walls = if is_wall { new } else { 0 };
        cells.add(block, [new, walls, 0]);
        cells.terrain.set(block, new, terrain);
    }

    /// Sorts `edited` row by row, and joins the entries of each block into one.
    fn merge_edits(&mut self) {
        self.edited.sort_by_key(|&(block, _)| block_order(block));
        self.edited.dedup_by(|(block, revealed), (kept_block, kept)| {
            if block == kept_block {
                *kept |= *revealed;
            }
            block == kept_block
        });
    }

    /// The blocks that were edited since the last update.
    pub fn edited_blocks(&self) -> impl Iterator<Item = IVec2> {
        self.edited.iter().map(|&(block, _)| block)
    }

    /// Takes back what was revealed on a map since the last update.
    pub fn undo_reveals(&mut self, footprint: Footprint) {
        for index in 0..self.edited.len() {
            let (block, revealed) = self.edited[index];
            self.cells_mut().remove(block, revealed & footprint.own_cells(block));
        }
    }

    /// Whether [`begin_update`](Self::begin_update) has anything to do.
    pub fn has_news(&self) -> bool {
        !self.newly.is_empty() || !self.edited.is_empty()
    }

    /// Drops the news of the last update, and makes what was revealed since the news of this one.
    pub fn begin_update(&mut self) {
        self.newly.clear();
        self.newly.shrink_to(NEWS_CAPACITY);

        self.merge_edits();
        for (block, revealed) in std::mem::take(&mut self.edited) {
            // A later edit may have forgotten some of the cells again.
            let kept = revealed & self.cells().explored.word(block);
            if kept != 0 {
                self.newly.push((block, kept));
            }
        }
        self.revealed_count = self.newly.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: IVec2 = IVec2::ZERO;

    fn blank() -> TeamRecord {
        KnownCells::new(None).into()
    }

    #[test]
    fn revealed_cells_are_news_for_one_update_unless_they_are_forgotten_first() {
        let mut record = blank();
        record.edit(BLOCK, 0b0011, true);
        record.edit(BLOCK, 0b0100, true);
        record.edit(BLOCK, 0b1001, false);
        assert_eq!(record.forgotten.word(BLOCK), 0b0001);
        assert!(record.newly_explored().is_empty());

        record.begin_update();
        assert_eq!(record.newly_explored(), [(BLOCK, 0b0110)]);
        record.begin_update();
        assert!(!record.has_news());
    }

    #[test]
    fn a_chart_changes_only_unexplored_cells_and_needs_no_survey() {
        let mut record = blank();
        record.edit(BLOCK, 0b01, true);
        record.chart(BLOCK, 0b11, Charted { is_wall: true, terrain: Terrain::PLAIN });

        let cells = record.cells();
        assert_eq!(cells.explored.word(BLOCK), 0b11);
        assert_eq!(cells.walls.word(BLOCK), 0b10);
        assert_eq!(cells.unsurveyed.word(BLOCK), 0b01);
    }
}
