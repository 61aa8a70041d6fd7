//! What each team sees in a world, laid together in the world's own cells.
//!
//! A view can lie on many chunks, each with its own alignment. So the views are first laid on pages,
//! a word at a time as on a single map, and each chunk then copies its part once.

use bevy::prelude::*;

use super::{TeamVisible, records::FogRecords};
use crate::{
    geometry::{BitGrid, Bounds, Pages, block_tiles, index_in_page, page_cells, page_of},
    map::{Footprint, MapId, Maps},
    sight::Team,
};

/// A chunk of up to this many blocks is copied whole when any of it changes.
const SMALL_CHUNK: u64 = 64;

pub(super) struct WorldViews {
    /// By team, the index of each page's first word. Only the pages with something in sight are kept.
    teams: Vec<Pages<u32>>,
    /// The first page stands for all that are missing, and stays empty.
    words: Vec<u64>,
    /// Beside `words`, cells that are known to be explored with their walls as they are now. A chunk
    /// that shows only those need not touch its `Explored`.
    settled: Vec<u64>,
    /// By page, a bit for each block that may have changed.
    marks: Vec<u64>,
    unused: Vec<u32>,
    dirty: Vec<(Team, IVec2)>,
}

impl Default for WorldViews {
    fn default() -> Self {
        let (teams, unused, dirty) = default();
        Self { teams, words: vec![0; 64], settled: vec![0; 64], marks: vec![0], unused, dirty }
    }
}

impl WorldViews {
    #[inline]
    fn start_of(&self, team: Team, page: IVec2) -> usize {
        let start = self.teams.get(usize::from(team.0)).and_then(|pages| pages.get(&page));
        start.map_or(0, |&start| start as usize)
    }

    /// Empties the pages under some cells, to be redone.
    #[inline]
    pub fn mark(&mut self, team: Team, cells: Bounds) {
        self.teams.resize_with(self.teams.len().max(usize::from(team.0) + 1), default);
        for at in cells.pages().iter() {
            let blank = || {
                self.unused.pop().unwrap_or_else(|| {
                    self.words.extend([0; 64]);
                    self.settled.extend([0; 64]);
                    self.marks.push(0);
                    self.words.len() as u32 - 64
                })
            };
            let start = *self.teams[usize::from(team.0)].entry(at).or_insert_with(blank) as usize;
            if self.marks[start / 64] == 0 {
                self.words[start..][..64].fill(0);
                self.dirty.push((team, at));
            }
            self.marks[start / 64] |= cells.blocks().block_bits(at);
        }
    }

    /// The team and the cells of each page that was emptied.
    pub fn dirty_cells(&self) -> impl Iterator<Item = (Team, Bounds)> {
        self.dirty.iter().map(|&(team, page)| (team, page_cells(page)))
    }

    /// Notes that the walls in some cells have changed, or the chunk that has them.
    pub fn unsettle(&mut self, cells: Bounds) {
        for pages in &self.teams {
            pages.for_each_under(cells, |at, &start| {
                for block in cells.intersect(page_cells(at)).blocks().iter() {
                    self.settled[start as usize + index_in_page(block)] = 0;
                }
            });
        }
    }

    pub fn mark_all(&mut self) {
        self.settled.fill(0);
        let all = (0..)
            .zip(&self.teams)
            .flat_map(|(team, pages)| pages.keys().map(move |&at| (Team(team), at)));
        for (team, at) in all.collect::<Vec<_>>() {
            self.mark(team, page_cells(at));
        }
    }

    /// Adds a view to the pages under it. Those that are not dirty have it already.
    #[inline]
    pub fn stamp(&mut self, team: Team, view: &BitGrid) {
        let Some(pages) = self.teams.get(usize::from(team.0)) else { return };
        let (words, is_dirty) = (&mut self.words[..], |start: usize| self.marks[start / 64] != 0);
        match view.page_starts(|page| pages.get(&page).map_or(0, |&start| start as usize)) {
            Some(starts) if !starts.iter().fold(false, |any, &it| any | is_dirty(it)) => {}
            Some(starts) => {
                view.for_each_word(|x, y, word| words[view.paged_index(&starts, x, y)] |= word);
            }
            None => pages.for_each_under(view.bounds(), |at, &start| {
                let blocks = page_cells(at).blocks().intersect(view.blocks());
                for block in blocks.iter().take_while(|_| is_dirty(start as usize)) {
                    words[start as usize + index_in_page(block)] |= view.word(block);
                }
            }),
        }
    }

    /// Marks the tiles of the chunks as dirty where the pages were marked.
    pub fn finish(&mut self, world: MapId, maps: &Maps, records: &mut FogRecords<TeamVisible>) {
        debug_assert_eq!(self.words[..64], [0; 64], "a view has cells on a missing page");
        for &(team, at) in &self.dirty {
            let start = self.start_of(team, at);
            let changed = std::mem::take(&mut self.marks[start / 64]);
            if self.words[start..][..64].iter().all(|&word| word == 0) {
                self.settled[start..][..64].fill(0);
                self.unused.extend(self.teams[usize::from(team.0)].remove(&at));
            }
            maps.for_each_map_in(world, page_cells(at), |chunk| {
                let footprint = maps[chunk].footprint();
                let changed = changed & footprint.cells().blocks().block_bits(at);
                let Some(records) = records.on_mut(chunk).filter(|_| changed != 0) else { return };
                let dirty = &mut records.get_mut(team).dirty;
                if footprint.tiles().blocks().area() <= SMALL_CHUNK {
                    return dirty.mark_all();
                }
                for block in block_tiles(at, changed) {
                    dirty.mark(footprint.tiles_among(Bounds::new(block * 8, block * 8 + 7)));
                }
            });
        }
        self.dirty.clear();
    }

    /// The teams that may see some of a chunk.
    pub fn teams_near(&self, footprint: Footprint) -> impl Iterator<Item = Team> {
        let cells = footprint.cells();
        let sees_any = move |at: IVec2, &start: &u32| {
            let mut blocks = cells.intersect(page_cells(at)).blocks().iter();
            blocks.any(|block| self.words[start as usize + index_in_page(block)] != 0)
        };
        let teams = (0..).map(Team).zip(&self.teams);
        teams.filter(move |(_, pages)| pages.any_under(cells, sees_any)).map(|(team, _)| team)
    }

    /// Redoes the dirty blocks of a team's view of a chunk. `None` is for one that shows nothing.
    /// Says whether any of it may be news to `Explored`.
    pub fn copy_to(
        &mut self,
        view: &mut TeamVisible,
        team: Team,
        footprint: Option<Footprint>,
    ) -> bool {
        let TeamVisible { now, before, dirty, .. } = view;
        let width = now.bits.blocks().size().x as usize;
        if let Some(first) = footprint.and_then(first_block_on_one_page) {
            // Each of its blocks is one of the page's. Those that are not dirty stay the same.
            let start = self.start_of(team, page_of(first * 8)) + index_in_page(first);
            let (words, settled, mut news) = (&self.words[start..], &mut self.settled[start..], 0);
            let rows =
                now.bits.words_mut().chunks_exact_mut(width).zip(before.chunks_exact_mut(width));
            for (y, (now, before)) in rows.enumerate() {
                for (index, (now, before)) in (y * 8..).zip(now.iter_mut().zip(before)) {
                    *before = std::mem::replace(now, words[index]);
                    news |= *now & !settled[index];
                    settled[index] |= *now;
                }
            }
            return news != 0;
        }
        // Neighbouring blocks are mostly on one page.
        let mut last = (IVec2::MAX, 0);
        let mut cell_word = |block: IVec2| {
            if last.0 != page_of(block * 8) {
                last = (page_of(block * 8), self.start_of(team, page_of(block * 8)));
            }
            self.words[last.1 + index_in_page(block)]
        };
        for index in dirty.iter() {
            let block = now.bits.block_at(index);
            let word = footprint.map_or(0, |footprint| footprint.tile_word(block, &mut cell_word));
            before[index] = std::mem::replace(&mut now.bits.words_mut()[index], word);
        }
        true
    }
}

/// The first block of a chunk that is made of whole blocks of one page, as most streamed ones are.
#[inline]
fn first_block_on_one_page(Footprint { size, shape, offset }: Footprint) -> Option<IVec2> {
    let size = size.as_ivec2();
    let is_aligned = (offset | size) & 7 == IVec2::ZERO && !shape.is_sheared();
    (is_aligned && page_of(offset) == page_of(offset + size - 1)).then_some(offset >> 3)
}
