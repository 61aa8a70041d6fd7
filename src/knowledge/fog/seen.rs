//! The cells that one team sees in one space: the OR of its observers' views.
//!
//! Only the blocks in which a view changed are redone, and they are redone from nothing. So no count
//! can drift.

use std::ops::Range;

use bevy::prelude::*;

use crate::{
    grid::{BitGrid, Bounds, DirtyBlocks, Grid, bit_of, word_from},
    obstacles::Obstacles,
    sight::Views,
    space::{Footprint, Layout, Space},
};

#[derive(Clone)]
pub(crate) struct Seen {
    pages: Grid<Page>,
    is_dirty: bool,
    /// All of it is redone in this update, so no view has marked the pages that it needs.
    is_all_dirty: bool,
    /// During an update, the stretches of views that may lie on the dirty blocks.
    pub(super) sources: Vec<Range<usize>>,
}

#[derive(Clone)]
struct Page {
    now: BitGrid,
    /// The words of the update before. Only those of dirty blocks mean anything.
    before: Vec<u64>,
    /// The cells that the team has explored, with their walls as they are now. To see only those
    /// again needs no look at its record.
    settled: Vec<u64>,
    /// The blocks that the last update redid.
    dirty: DirtyBlocks,
}

impl Page {
    fn new(cells: Bounds) -> Self {
        let now = BitGrid::new(cells);
        let blank = || vec![0; now.words().len()];
        Self { before: blank(), settled: blank(), now, dirty: DirtyBlocks::new(cells) }
    }

    fn all_dirty(cells: Bounds) -> Self {
        let mut page = Self::new(cells);
        page.dirty.mark_all();
        page
    }

    /// Moves the dirty blocks to `before`, and leaves them empty.
    fn empty_dirty_blocks(&mut self) {
        if self.dirty.is_everywhere() {
            return self.now.take_words(&mut self.before);
        }
        for run in self.dirty.runs() {
            let now = &mut self.now.words_mut()[run.clone()];
            for (before, now) in self.before[run].iter_mut().zip(now) {
                *before = std::mem::take(now);
            }
        }
    }
}

impl Seen {
    /// The cells to store densely in a space, if it is worth it. A map that wraps needs no room for its copies.
    pub(super) fn extent_of(space: &Space, obstacles: &Obstacles) -> Option<Bounds> {
        if space.is_world() { obstacles.dense_extent() } else { Some(space.layout.cells()) }
    }

    pub(super) fn new(extent: Option<Bounds>) -> Self {
        Self { pages: Grid::new(extent), is_dirty: false, is_all_dirty: false, sources: Vec::new() }
    }

    /// Moves it onto other pages if the extent of its world has changed. All of it is then to be redone.
    pub(super) fn fit(&mut self, extent: Option<Bounds>) {
        if self.pages.extent() != extent {
            let old = std::mem::replace(self, Self::new(extent));
            for (block, word) in old.pages.pages().flat_map(|(_, page)| page.now.occupied()) {
                self.pages.at_or_make(block * 8, Page::new).now.add_word(block, word);
            }
            self.mark_all();
        }
    }

    /// The same tiles in a space that has taken the place of this one's, all to be redone.
    pub(super) fn carried_over(&self, from: &Space, to: &Space) -> Self {
        if to.is_world() {
            let mut copy = self.clone();
            copy.mark_all();
            copy.unsettle_all();
            return copy;
        }
        let [from_map, to_map] =
            [from, to].map(|space| Footprint::of_tiles(space.layout.tiles(), space.layout.shape()));
        let tile_word = |block| from_map.tile_word(block, |block| self.word(block));
        let mut copy = Self::new(Some(to_map.cells()));
        copy.mark(to_map.cells());
        for (_, page) in copy.pages.pages_mut() {
            page.now =
                BitGrid::from_words(to_map.cells(), |block| to_map.cell_word(block, tile_word));
        }
        copy
    }

    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.pages.at(block * 8).map_or(0, |page| page.now.word(block))
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    #[inline]
    pub(super) fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    #[inline]
    pub(super) fn is_dirty_in(&self, cells: Bounds) -> bool {
        self.is_dirty && self.pages.any_under(cells, |_, page| page.dirty.touches(cells))
    }

    /// Rectangles that hold the blocks which the last update redid.
    pub(super) fn dirty_areas(&self) -> impl Iterator<Item = Bounds> {
        let pages = self.pages.pages().take_while(|_| self.is_dirty);
        pages.flat_map(|(_, page)| page.dirty.areas())
    }

    /// Visits those of them that touch some cells.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn for_each_dirty_area(&self, cells: Bounds, mut visit: impl FnMut(Bounds)) {
        if self.is_dirty_in(cells) {
            self.pages.for_each_under(cells, |_, page| {
                if page.dirty.is_everywhere() {
                    return visit(page.now.bounds());
                }
                let areas = page
                    .dirty
                    .iter_near(cells)
                    .map(|index| Bounds::of_block(page.now.block_at(index)));
                areas.filter(|area| area.overlaps(cells)).for_each(&mut visit);
            });
        }
    }

    /// The redone blocks on the pages under some cells, each with its word now and before.
    pub(super) fn changes_near(&self, cells: Bounds) -> impl Iterator<Item = (IVec2, u64, u64)> {
        let pages = self.pages.pages().filter(move |(covered, _)| covered.overlaps(cells));
        pages.flat_map(move |(_, page)| {
            page.dirty.iter_near(cells).map(|index| {
                (page.now.block_at(index), page.now.words()[index], page.before[index])
            })
        })
    }

    pub(super) fn begin_update(&mut self) {
        self.is_all_dirty = false;
        if std::mem::take(&mut self.is_dirty) {
            let is_endless = self.pages.extent().is_none();
            self.pages.retain(|page| {
                let has_emptied = is_endless && !page.dirty.is_clean() && page.now.is_empty();
                page.dirty.clear();
                !has_emptied
            });
        }
    }

    /// Has some cells redone.
    #[inline]
    pub(super) fn mark(&mut self, cells: Bounds) {
        self.is_dirty = true;
        self.pages.cover(cells, Page::new, |page| page.dirty.mark(cells));
    }

    /// Has everything redone.
    pub(super) fn mark_all(&mut self) {
        self.is_dirty = true;
        self.is_all_dirty = true;
        for (_, page) in self.pages.pages_mut() {
            page.dirty.mark_all();
        }
    }

    /// Has all that is in sight learnt anew.
    pub(super) fn unsettle_all(&mut self) {
        for (_, page) in self.pages.pages_mut() {
            page.settled.fill(0);
        }
    }

    /// How many blocks its pages have.
    pub(super) fn block_count(&self) -> usize {
        self.pages.pages().map(|(_, page)| page.before.len()).sum()
    }

    /// Has some cells learnt anew, now if they are in sight and else when they are next seen.
    pub(super) fn unsettle(&mut self, cells: Bounds) {
        self.pages.for_each_under_mut(cells, |covered, page| {
            for block in cells.intersect(covered).blocks().iter() {
                let Some(index) = page.now.index_of(block) else { continue };
                page.settled[index] = 0;
                if page.now.words()[index] != 0 {
                    page.dirty.mark(Bounds::of_block(block));
                    self.is_dirty = true;
                }
            }
        });
    }

    /// Makes the dirty blocks anew from the views of its sources. The rest have those views already.
    pub(super) fn redraw(&mut self, views: &Views, layout: &Layout) {
        for (_, page) in self.pages.pages_mut() {
            page.empty_dirty_blocks();
        }
        let extent = self.pages.extent();
        if let Some(extent) = extent.filter(|_| !layout.wraps()) {
            let now = &mut self.pages.at_or_make(extent.min, Page::all_dirty).now;
            for source in self.sources.drain(..) {
                views.add_seen(source, now);
            }
            return;
        }

        for index in self.sources.drain(..).flatten().filter(|&index| views.seen[index] != 0) {
            let block = views.block_at(index);
            // Unless all is redone, the views that changed have made the pages that they need.
            if self.is_all_dirty || extent.is_some() {
                self.pages.at_or_make(block * 8, Page::all_dirty);
            }
            match self.pages.at_mut(block * 8) {
                Some(page) if layout.wraps() => {
                    add_folded(block, views.seen[index], layout, &mut page.now)
                }
                Some(page) => page.now.add_word(block, views.seen[index]),
                None => {}
            }
        }
    }

    /// The cells of each of its pages.
    pub(super) fn pages(&self) -> impl Iterator<Item = Bounds> {
        self.pages.pages().map(|(covered, _)| covered)
    }

    /// Adds all the tiles that a map has to the blocks that were redone. `built_in` gives those of a block that are no air.
    pub(super) fn fill(&mut self, map: Footprint, built_in: impl Fn(IVec2) -> u64) {
        self.pages.for_each_under_mut(map.cells(), |_, page| {
            for index in page.dirty.iter_near(map.cells()) {
                let block = page.now.block_at(index);
                page.now.words_mut()[index] |= map.own_cells(block) & built_in(block);
            }
        });
    }

    /// Adds the cells that a function gives to each block that was redone.
    #[cfg(feature = "replicon")]
    pub(super) fn add_to_dirty(&mut self, cells_of: impl Fn(IVec2) -> u64) {
        for (_, page) in self.pages.pages_mut() {
            for index in page.dirty.runs().flatten() {
                let block = page.now.block_at(index);
                page.now.words_mut()[index] |= cells_of(block);
            }
        }
    }

    /// The blocks that have cells in sight, with their words.
    #[cfg(feature = "replicon")]
    pub fn blocks(&self) -> impl Iterator<Item = (IVec2, u64)> {
        self.pages.pages().flat_map(|(_, page)| page.now.occupied())
    }

    /// Whether it differs from the update before.
    pub(super) fn has_moved(&self) -> bool {
        self.pages.pages().any(|(_, page)| {
            page.dirty.runs().any(|run| page.now.words()[run.clone()] != page.before[run])
        })
    }

    /// Lists the cells in sight that may be news to the team's record, by block.
    pub(super) fn settle(&mut self, news: &mut Vec<(IVec2, u64)>) {
        for (_, Page { now, settled, dirty, .. }) in self.pages.pages_mut() {
            for run in dirty.runs() {
                let (seen, last_seen) = now.words()[run.clone()].as_chunks::<8>();
                let (settled, last_settled) = settled[run.clone()].as_chunks_mut::<8>();
                let mut settle_from = |first: usize, seen: &[u64], settled: &mut [u64]| {
                    for (index, (&seen, settled)) in (first..).zip(seen.iter().zip(settled)) {
                        if seen & !*settled != 0 {
                            news.push((now.block_at(index), seen & !*settled));
                            *settled |= seen;
                        }
                    }
                };
                for (part, (seen, settled)) in seen.iter().zip(settled).enumerate() {
                    // Most parts have nothing new, which one test tells for several words.
                    if (0..8).fold(0, |all, index| all | seen[index] & !settled[index]) != 0 {
                        settle_from(run.start + 8 * part, seen, settled);
                    }
                }
                settle_from(run.end - last_seen.len(), last_seen, last_settled);
            }
        }
    }
}

/// Adds some cells of a block to a map that wraps, on whichever of its copies they lie.
fn add_folded(block: IVec2, cells: u64, layout: &Layout, seen: &mut BitGrid) {
    let map = Footprint::of_tiles(layout.tiles(), layout.shape());
    let area = Bounds::of_block(block);
    let word_of = |other| if other == block { cells } else { 0 };
    for lap in layout.laps_onto(area, layout.tiles()) {
        for onto in area.shifted(lap).intersect(map.cells()).blocks().iter() {
            seen.add_word(onto, word_from(onto * 8 - lap, word_of) & map.own_cells(onto));
        }
    }
}
