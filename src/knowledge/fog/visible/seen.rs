//! The cells that one team sees in one space: the OR of its observers' views.
//!
//! No cell counts its observers, so no count can drift. A block in which a view changed is marked as *dirty*, and is
//! redone from nothing. A cell is *settled* once the team's explored record is known to have it as it is now, so that
//! seeing it again costs no work. One update takes these steps, shown here for four cells of one block:
//!
//! ```text
//!                now    before  settled  news
//! begin_update   ##..           ##..
//! mark           ##..           ##..             the block is dirty
//! redraw         .##.   ##..    ##..             the views are ORed into an empty block
//! settle         .##.   ##..    ###.     ..#.    the news goes to the explored record
//! ```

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
    /// Some block is marked as dirty.
    is_dirty: bool,
    /// Everything is redone in this update, so no view has made the pages that it needs.
    is_all_dirty: bool,
    /// During an update, the ranges of blocks in [`Views`] that may lie on the dirty blocks.
    pub view_ranges: Vec<Range<usize>>,
}

#[derive(Clone)]
struct Page {
    /// The cells in sight.
    now: BitGrid,
    /// The words that `now` had one update earlier. Only the words of dirty blocks are valid.
    before: Vec<u64>,
    /// The cells that the team has explored, with their walls as they are now. It has a word for each word of `now`.
    settled: Vec<u64>,
    /// The blocks that the last update redid.
    dirty: DirtyBlocks,
}

/// The cells of a block that are in sight, and that were in sight one update earlier.
pub(crate) struct BlockChange {
    pub block: IVec2,
    pub now: u64,
    pub before: u64,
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
            self.now.take_words(&mut self.before);
            return;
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
    pub fn extent_of(space: &Space, obstacles: &Obstacles) -> Option<Bounds> {
        if space.is_world() { obstacles.dense_extent() } else { Some(space.layout.cells()) }
    }

    pub fn new(extent: Option<Bounds>) -> Self {
        Self {
            pages: Grid::new(extent),
            is_dirty: false,
            is_all_dirty: false,
            view_ranges: Vec::new(),
        }
    }

    /// Moves the cells onto other pages if the extent of the world has changed, and then marks everything as dirty.
    pub fn fit(&mut self, extent: Option<Bounds>) {
        if self.pages.extent() == extent {
            return;
        }
        let old = std::mem::replace(self, Self::new(extent));
        for (block, word) in old.pages.pages().flat_map(|(_, page)| page.now.occupied()) {
            self.pages.at_or_make(block * 8, Page::new).now.add_word(block, word);
        }
        self.mark_all();
    }

    /// Returns a copy for the space `to`, which has replaced `from`. The same tiles are in sight, and all are dirty.
    pub fn carried_over(&self, from: &Space, to: &Space) -> Self {
        if to.is_world() {
            let mut copy = self.clone();
            copy.mark_all();
            copy.unsettle_all();
            return copy;
        }

        let from_map = Footprint::of_tiles(from.layout.tiles(), from.layout.shape());
        let to_map = Footprint::of_tiles(to.layout.tiles(), to.layout.shape());
        let tile_word = |block| from_map.tile_word(block, |block| self.word(block));
        let mut copy = Self::new(Some(to_map.cells()));
        copy.mark(to_map.cells());
        for (_, page) in copy.pages.pages_mut() {
            page.now =
                BitGrid::from_words(to_map.cells(), |block| to_map.cell_word(block, tile_word));
        }
        copy
    }

    /// The cells of a block that are in sight, as one bit each.
    #[inline]
    pub fn word(&self, block: IVec2) -> u64 {
        self.pages.at(block * 8).map_or(0, |page| page.now.word(block))
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.word(cell >> 3) & bit_of(cell) != 0
    }

    #[inline]
    pub fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    #[inline]
    pub fn is_dirty_in(&self, cells: Bounds) -> bool {
        self.is_dirty && self.pages.any_under(cells, |_, page| page.dirty.touches(cells))
    }

    /// Rectangles that hold the blocks which the last update redid.
    pub fn dirty_areas(&self) -> impl Iterator<Item = Bounds> {
        // This skips the pages at once when nothing is dirty.
        let pages = self.pages.pages().take_while(|_| self.is_dirty);
        pages.flat_map(|(_, page)| page.dirty.areas())
    }

    /// Visits the rectangles that the last update redid and that touch `cells`.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub fn for_each_dirty_area(&self, cells: Bounds, mut visit: impl FnMut(Bounds)) {
        if !self.is_dirty_in(cells) {
            return;
        }
        self.pages.for_each_under(cells, |_, page| {
            if page.dirty.is_everywhere() {
                visit(page.now.bounds());
                return;
            }
            for index in page.dirty.iter_near(cells) {
                let area = Bounds::of_block(page.now.block_at(index));
                if area.overlaps(cells) {
                    visit(area);
                }
            }
        });
    }

    /// The blocks near `cells` that the last update redid.
    pub fn changes_near(&self, cells: Bounds) -> impl Iterator<Item = BlockChange> {
        let pages = self.pages.pages().filter(move |(covered, _)| covered.overlaps(cells));
        pages.flat_map(move |(_, page)| {
            page.dirty.iter_near(cells).map(|index| BlockChange {
                block: page.now.block_at(index),
                now: page.now.words()[index],
                before: page.before[index],
            })
        })
    }

    /// Clears the marks of the last update. In an endless grid, it also drops the pages that became empty.
    pub fn begin_update(&mut self) {
        self.is_all_dirty = false;
        if !self.is_dirty {
            return;
        }
        self.is_dirty = false;

        let is_endless = self.pages.extent().is_none();
        self.pages.retain(|page| {
            let has_emptied = is_endless && !page.dirty.is_clean() && page.now.is_empty();
            page.dirty.clear();
            !has_emptied
        });
    }

    /// Marks the blocks under `cells` as dirty.
    #[inline]
    pub fn mark(&mut self, cells: Bounds) {
        self.is_dirty = true;
        self.pages.cover(cells, Page::new, |page| page.dirty.mark(cells));
    }

    /// Marks every block as dirty.
    pub fn mark_all(&mut self) {
        self.is_dirty = true;
        self.is_all_dirty = true;
        for (_, page) in self.pages.pages_mut() {
            page.dirty.mark_all();
        }
    }

    /// Makes the explored record learn every cell again when its block is next redone.
    pub fn unsettle_all(&mut self) {
        for (_, page) in self.pages.pages_mut() {
            page.settled.fill(0);
        }
    }

    /// The number of blocks on all the pages.
    pub fn block_count(&self) -> usize {
        self.pages.pages().map(|(_, page)| page.before.len()).sum()
    }

    /// Makes the explored record learn the blocks under `cells` again: now if they are in sight, or else when
    /// they are next seen.
    pub fn unsettle(&mut self, cells: Bounds) {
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

    /// Empties the dirty blocks, and ORs in the views of `view_ranges`.
    ///
    /// A view may also reach into clean blocks. That does no harm, since those blocks have its cells already.
    pub fn redraw(&mut self, views: &Views, layout: &Layout) {
        for (_, page) in self.pages.pages_mut() {
            page.empty_dirty_blocks();
        }

        // The usual case is one dense page, which takes whole ranges in a flat loop.
        let extent = self.pages.extent();
        if let Some(extent) = extent
            && !layout.wraps()
        {
            let now = &mut self.pages.at_or_make(extent.min, Page::all_dirty).now;
            for range in self.view_ranges.drain(..) {
                views.add_seen(range, now);
            }
            return;
        }

        for index in self.view_ranges.drain(..).flatten() {
            if views.seen[index] == 0 {
                continue;
            }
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

    /// The rectangle of cells that each page covers.
    pub fn pages(&self) -> impl Iterator<Item = Bounds> {
        self.pages.pages().map(|(covered, _)| covered)
    }

    /// Puts all of a map in sight, within the dirty blocks. `built_in` returns the cells of a block that are
    /// not open air.
    pub fn fill(&mut self, map: Footprint, built_in: impl Fn(IVec2) -> u64) {
        self.pages.for_each_under_mut(map.cells(), |_, page| {
            for index in page.dirty.iter_near(map.cells()) {
                let block = page.now.block_at(index);
                page.now.words_mut()[index] |= map.own_cells(block) & built_in(block);
            }
        });
    }

    /// Adds the cells that `cells_of` returns to each dirty block.
    #[cfg(feature = "replicon")]
    pub fn add_to_dirty(&mut self, cells_of: impl Fn(IVec2) -> u64) {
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

    /// Whether the last update changed which cells are in sight.
    pub fn has_changed(&self) -> bool {
        self.pages.pages().any(|(_, page)| {
            page.dirty.runs().any(|run| page.now.words()[run.clone()] != page.before[run])
        })
    }

    /// Settles the cells in sight in the dirty blocks. Adds the cells that were not settled before to `news`.
    pub fn settle(&mut self, news: &mut Vec<(IVec2, u64)>) {
        const GROUP: usize = 8;
        for (_, Page { now, settled, dirty, .. }) in self.pages.pages_mut() {
            for run in dirty.runs() {
                let (seen_groups, seen_rest) = now.words()[run.clone()].as_chunks::<GROUP>();
                let (settled_groups, settled_rest) = settled[run.clone()].as_chunks_mut::<GROUP>();
                let mut settle_words = |first: usize, seen: &[u64], settled: &mut [u64]| {
                    for (index, (&seen, settled)) in (first..).zip(seen.iter().zip(settled)) {
                        let new = seen & !*settled;
                        if new != 0 {
                            news.push((now.block_at(index), new));
                            *settled |= seen;
                        }
                    }
                };

                for (group, (seen, settled)) in seen_groups.iter().zip(settled_groups).enumerate() {
                    // Most groups have nothing new, and one test without branches finds that out.
                    let any_new =
                        (0..GROUP).fold(0, |any, index| any | (seen[index] & !settled[index]));
                    if any_new != 0 {
                        settle_words(run.start + GROUP * group, seen, settled);
                    }
                }
                settle_words(run.end - seen_rest.len(), seen_rest, settled_rest);
            }
        }
    }
}

/// Adds some cells of a block to a map that wraps. Cells on a copy of the map are moved back onto the map itself.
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

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: IVec2 = IVec2::ZERO;

    /// Runs one update in which a team sees `cells` of the first block, and returns the news.
    fn update(seen: &mut Seen, cells: u64) -> Vec<(IVec2, u64)> {
        seen.begin_update();
        seen.mark(Bounds::of_block(BLOCK));
        for (_, page) in seen.pages.pages_mut() {
            page.empty_dirty_blocks();
            page.now.add_word(BLOCK, cells);
        }
        let mut news = Vec::new();
        seen.settle(&mut news);
        news
    }

    fn blank() -> Seen {
        Seen::new(Some(Bounds::of_size(uvec2(32, 32))))
    }

    /// This is the picture at the top of the file. The leftmost cell is the lowest bit.
    #[test]
    fn only_a_cell_that_was_not_settled_is_news() {
        let mut seen = blank();
        assert_eq!(update(&mut seen, 0b0011), [(BLOCK, 0b0011)]);
        assert_eq!(update(&mut seen, 0b0110), [(BLOCK, 0b0100)]);

        let change = seen.changes_near(Bounds::of_block(BLOCK)).next().unwrap();
        assert_eq!((change.now, change.before), (0b0110, 0b0011));
        assert!(seen.has_changed());
    }

    #[test]
    fn an_unsettled_block_is_news_again() {
        let mut seen = blank();
        update(&mut seen, 0b0011);
        assert!(update(&mut seen, 0b0011).is_empty());
        assert!(!seen.has_changed());

        seen.unsettle(Bounds::of_block(BLOCK));
        assert_eq!(update(&mut seen, 0b0011), [(BLOCK, 0b0011)]);
    }
}
