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

#[derive(Default)]
pub(super) struct WorldViews {
    /// By team. Only the pages with something in sight are kept.
    teams: Vec<Pages<Box<Page>>>,
    dirty: Vec<(Team, IVec2)>,
}

struct Page {
    is_dirty: bool,
    now: [u64; 64],
    /// It means something only while the page is dirty.
    before: [u64; 64],
}

impl WorldViews {
    /// Empties the pages under some cells, to be redone.
    #[inline]
    pub fn mark(&mut self, team: Team, cells: Bounds) {
        self.teams.resize_with(self.teams.len().max(usize::from(team.0) + 1), default);
        for at in cells.pages().iter() {
            let blank = || Box::new(Page { is_dirty: false, now: [0; 64], before: [0; 64] });
            let page = self.teams[usize::from(team.0)].entry(at).or_insert_with(blank);
            if !std::mem::replace(&mut page.is_dirty, true) {
                page.before = std::mem::replace(&mut page.now, [0; 64]);
                self.dirty.push((team, at));
            }
        }
    }

    pub fn mark_all(&mut self) {
        let all = (0..)
            .zip(&self.teams)
            .flat_map(|(team, pages)| pages.keys().map(move |&at| (Team(team), at)));
        for (team, at) in all.collect::<Vec<_>>() {
            self.mark(team, page_cells(at));
        }
    }

    /// Adds a view to the dirty pages under it.
    #[inline]
    pub fn stamp(&mut self, team: Team, view: &BitGrid) {
        let Some(pages) = self.teams.get_mut(usize::from(team.0)) else { return };
        let under = view.bounds().pages();
        for y in under.min.y..under.max.y + 1 {
            for at in (under.min.x..under.max.x + 1).map(|x| ivec2(x, y)) {
                if let Some(page) = pages.get_mut(&at).filter(|page| page.is_dirty) {
                    view.for_each_word_on(at, |index, word| page.now[index] |= word);
                }
            }
        }
    }

    /// Marks the tiles of the chunks as dirty where the pages have come out different.
    pub fn finish(&mut self, world: MapId, maps: &Maps, records: &mut FogRecords<TeamVisible>) {
        for (team, at) in self.dirty.drain(..) {
            let pages = &mut self.teams[usize::from(team.0)];
            let Some(page) = pages.get_mut(&at) else { continue };
            page.is_dirty = false;
            let changed = page
                .now
                .iter()
                .zip(&page.before)
                .rev()
                .fold(0, |mask, (now, before)| mask << 1 | u64::from(now != before));
            if page.now == [0; 64] {
                pages.remove(&at);
            }
            if changed == 0 {
                continue;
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
    }

    /// The teams that may see some of a chunk.
    pub fn teams_near(&self, footprint: Footprint) -> impl Iterator<Item = Team> {
        let cells = footprint.cells();
        let sees_any = move |at: IVec2, page: &Page| {
            cells
                .intersect(page_cells(at))
                .blocks()
                .iter()
                .any(|block| page.now[index_in_page(block)] != 0)
        };
        (0..)
            .zip(&self.teams)
            .filter(move |(_, pages)| pages.any_under(cells, |at, page| sees_any(at, page)))
            .map(|(team, _)| Team(team))
    }

    /// Redoes the dirty blocks of a team's view of a chunk. `None` is for one that shows nothing.
    #[inline]
    pub fn copy_to(&self, view: &mut TeamVisible, team: Team, footprint: Option<Footprint>) {
        let pages = self.teams.get(usize::from(team.0));
        // Neighbouring blocks are mostly on one page.
        let mut last = (IVec2::MAX, None);
        let mut cell_word = |block: IVec2| {
            if last.0 != page_of(block * 8) {
                last = (page_of(block * 8), pages.and_then(|pages| pages.get(&page_of(block * 8))));
            }
            last.1.map_or(0, |page| page.now[index_in_page(block)])
        };
        let TeamVisible { now, before, dirty } = view;
        let width = now.bits.blocks().size().x;
        for run in dirty.runs() {
            let mut block = now.bits.block_at(run.start);
            for (now, before) in now.bits.words_mut()[run.clone()].iter_mut().zip(&mut before[run])
            {
                let word =
                    footprint.map_or(0, |footprint| footprint.tile_word(block, &mut cell_word));
                *before = std::mem::replace(now, word);
                block = if block.x + 1 == width { ivec2(0, block.y + 1) } else { block + IVec2::X };
            }
        }
    }
}
