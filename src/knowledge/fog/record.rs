//! What is remembered of one space.

use std::{
    any::Any,
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Charted, KnownTerrain, by_team::ByTeam};
use crate::{
    grid::{Bounds, Grid, SparseSet},
    knowledge::{TextureKey, TextureMemory},
    obstacles::{Obstacles, Terrain},
    sight::{Team, TeamMask},
    space::Footprint,
    support::cache,
};

#[derive(Clone, Default)]
pub(crate) struct SpaceRecord {
    /// The cells of its map, or `None` for a world.
    extent: Option<Bounds>,
    /// Copies of the fog share a record until one of them changes it.
    pub teams: ByTeam<Arc<TeamRecord>>,
    pub textures: Arc<HashMap<TextureKey, TextureMemory>>,
    /// The named maps of a world, each on every page that it lies on.
    pub(super) residents: Grid<Vec<(Arc<str>, Footprint)>>,
    /// It was loaded, and no space of its name has been present since.
    pub(super) is_unmet: bool,
}

impl SpaceRecord {
    pub(super) fn new(extent: Option<Bounds>) -> Self {
        Self { extent, ..default() }
    }

    /// `team` must be valid.
    pub fn team_mut(&mut self, team: Team) -> &mut TeamRecord {
        let blank = || Arc::new(TeamRecord::from(KnownCells::new(self.extent)));
        Arc::make_mut(self.teams.get_or_make(team, blank))
    }

    /// A record of the same space that no team knows anything of.
    pub(super) fn blank(&self) -> Self {
        Self {
            residents: self.residents.clone(),
            is_unmet: self.is_unmet,
            ..Self::new(self.extent)
        }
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
    /// That of the explored cells, when they were last seen.
    pub terrain: KnownTerrain,
}

impl KnownCells {
    pub fn new(extent: Option<Bounds>) -> Self {
        // Few cells are unsurveyed, and not for long, so those are packed also on a map.
        Self {
            explored: SparseSet::new(extent),
            walls: SparseSet::new(extent),
            unsurveyed: SparseSet::new(None),
            terrain: default(),
        }
    }

    /// Adds some cells of a block, given as words in the order of the fields. It replaces what was known of the same cells.
    pub fn add(&mut self, block: IVec2, [explored, walls, unsurveyed]: [u64; 3]) {
        self.explored.insert(block, explored);
        self.walls.write(block, explored, walls);
        self.unsurveyed.write(block, explored, unsurveyed);
    }

    /// Forgets some cells of a block, and returns those that were explored.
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
    packed: Option<Arc<dyn Packed>>,
    /// What the last update added, by block.
    newly: Vec<(IVec2, u64)>,
    /// How many of those were revealed and not seen. They come first, in order.
    revealed_count: usize,
    /// Each block that was edited since, with what that revealed. It counts for the next update.
    edited: Vec<(IVec2, u64)>,
    /// The explored cells that were forgotten since.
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

fn block_order(block: IVec2) -> (i32, i32) {
    (block.y, block.x)
}

impl TeamRecord {
    /// `packed` must have at least one explored cell.
    pub fn packed(packed: impl Packed) -> Self {
        Self {
            cells: OnceLock::new(),
            packed: Some(Arc::new(packed)),
            ..KnownCells::new(None).into()
        }
    }

    #[inline]
    pub fn cells(&self) -> &KnownCells {
        self.cells.get_or_init(|| self.packed.as_ref().expect("it is unpacked or packed").unpack())
    }

    /// The same, but a record that is packed stays so.
    pub fn peek(&self) -> Cow<'_, KnownCells> {
        match (self.cells.get(), &self.packed) {
            (None, Some(packed)) => Cow::Owned(packed.unpack()),
            _ => Cow::Borrowed(self.cells()),
        }
    }

    #[inline]
    pub fn cells_mut(&mut self) -> &mut KnownCells {
        self.cells();
        self.packed = None;
        self.cells.get_mut().expect("it was just unpacked")
    }

    /// Whether it has not changed since it was loaded.
    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    /// What it was loaded from, if it has not changed since.
    pub fn as_loaded<P: Packed>(&self) -> Option<&P> {
        (self.packed.as_deref()? as &dyn Any).downcast_ref()
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_none() && self.cells().explored.is_empty()
    }

    pub fn newly_explored(&self) -> &[(IVec2, u64)] {
        &self.newly
    }

    /// Whether any of that was revealed and not seen.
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

    /// Adds some cells that are in sight, by block, with their walls and their terrain. Says whether any of that was news.
    pub(super) fn see(&mut self, blocks: &[(IVec2, u64)], obstacles: &Obstacles) -> bool {
        const BATCH: usize = 32;
        let mut newly = std::mem::take(&mut self.newly);
        let cells = self.cells_mut();
        let mut has_news = false;
        for batch in blocks.chunks(BATCH) {
            // In passes of their own, these scattered loads overlap.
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
    pub(super) fn edit(&mut self, block: IVec2, mask: u64, reveals: bool) {
        let cells = self.cells_mut();
        let changed =
            if reveals { cells.explored.insert(block, mask) } else { cells.remove(block, mask) };
        if changed == 0 {
            return;
        }
        let revealed = if reveals { changed } else { 0 };
        cells.unsurveyed.insert(block, revealed);
        self.forgotten.insert(block, changed & !revealed);
        // Edits with no update between them must not pile up.
        if self.edited.len() == self.edited.capacity() {
            self.merge_edits();
            self.edited.reserve(self.edited.len());
        }
        self.edited.push((block, revealed));
    }

    /// Reveals those of some cells of a block that are unexplored, as what a plan says that they are.
    pub(super) fn chart(&mut self, block: IVec2, mask: u64, Charted { is_wall, terrain }: Charted) {
        let new = mask & !self.cells().explored.word(block);
        self.edit(block, new, true);
        let cells = self.cells_mut();
        cells.add(block, [new, if is_wall { new } else { 0 }, 0]);
        cells.terrain.set(block, new, terrain);
    }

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
    pub(super) fn edited_blocks(&self) -> impl Iterator<Item = IVec2> {
        self.edited.iter().map(|&(block, _)| block)
    }

    /// Takes back what was revealed on a map since the last update.
    pub(super) fn undo_reveals(&mut self, footprint: Footprint) {
        for index in 0..self.edited.len() {
            let (block, revealed) = self.edited[index];
            self.cells_mut().remove(block, revealed & footprint.own_cells(block));
        }
    }

    pub(super) fn has_news(&self) -> bool {
        !self.newly.is_empty() || !self.edited.is_empty()
    }

    /// Drops the news of the last update, and makes what was revealed since the news of this one.
    pub(super) fn begin_update(&mut self) {
        self.newly.clear();
        // Revealing a whole map must not hold its room for good.
        self.newly.shrink_to(4096);
        self.merge_edits();
        for (block, revealed) in std::mem::take(&mut self.edited) {
            let kept = revealed & self.cells().explored.word(block);
            if kept != 0 {
                self.newly.push((block, kept));
            }
        }
        self.revealed_count = self.newly.len();
    }
}
