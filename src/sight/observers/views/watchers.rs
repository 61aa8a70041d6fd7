//! The views of one space, looked up from the other end: for each block, who has it in view.
//!
//! ```text
//! buckets   | 0 | 1 | 2 | ...           One for each block of a page.
//!             |       |
//! entries   a b . . | b c d a e . . .   Each is an observer, with its open cells in that block.
//! ```
//!
//! An edit searches its bucket for the observer. In a crowd that would take too long, so there it is
//! added at the end, and one sweep then keeps only the last entry of each observer.

use bevy::prelude::*;

use crate::{
    grid::{Bounds, Grid, Sieve},
    sight::{Team, TeamMask},
    support::cache,
};

/// The room of a bucket is this many entries, times a power of two.
const LEAST_ROOM: u32 = 4;

/// A bucket with more entries than this is not searched.
const LONGEST_SEARCHED: u32 = 128;

/// An observer whose window has at most this many blocks is never far-sighted.
const SMALL_WINDOW: u64 = 256;

/// In an endless space, an observer whose window has more blocks than this is far-sighted.
const LARGEST_ENDLESS_WINDOW: u64 = 1 << 14;

/// How many edits have their buckets brought into the cache together.
const BATCH: usize = 64;

/// The targets that an observer must test even if its team is known to see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub(crate) enum Interest {
    #[default]
    None,
    Enemies,
    /// Enemies and suspects. Only the whole rule knows which targets are suspects.
    Suspects,
    All,
}

impl Interest {
    /// The teams whose targets an observer may list. `side` is its own team and the allies of that.
    ///
    /// If the result is all teams, the observer may list neutrals too.
    #[inline(always)]
    pub fn teams(self, side: TeamMask) -> TeamMask {
        match self {
            Self::None => TeamMask::default(),
            Self::Enemies => TeamMask(!side.0),
            Self::Suspects | Self::All => TeamMask::ALL,
        }
    }
}

/// An observer, as a search needs to know it.
#[derive(Clone, Copy, Debug, PartialEq, Default)]
#[repr(C, align(8))]
pub(crate) struct Watcher {
    pub slot: u32,
    pub team: Team,
    pub interest: Interest,
}

/// One observer in one block.
#[derive(Clone, Copy, Debug, PartialEq, Default)]
pub(crate) struct Watch {
    /// The cells on which it may see a target.
    pub cells: u64,
    pub watcher: Watcher,
}

/// The observers that watch each block of one space.
#[derive(Default)]
pub(crate) struct Watchers {
    pages: Grid<Page>,
    /// The observers that watch too many blocks to be entered in each. They count as watching all.
    pub far_sighted: Vec<Watcher>,
    /// The edits that are still to be applied, in order, each with its block. An edit with no cells
    /// takes its observer out of the block.
    pub(super) edits: Sieve<(IVec2, Watch)>,
}

/// The buckets of a rectangle of blocks.
struct Page {
    first_block: IVec2,
    /// Its width and height in blocks.
    size: UVec2,
    buckets: Vec<Bucket>,
    entries: Vec<Watch>,
    /// By size class, the starts of the runs of `entries` that no bucket has.
    spare: Vec<Vec<u32>>,
    /// The indices of the buckets that need a sweep.
    unswept: Vec<u32>,
    /// How many entries are in use.
    count: usize,
}

/// The run of [`Page::entries`] that belongs to one block.
#[derive(Clone, Copy, Default)]
struct Bucket {
    start: u32,
    length: u32,
    /// Its room is [`LEAST_ROOM`] for class 1, and doubles with each class. Class 0 has none.
    class: u8,
    needs_sweep: bool,
}

impl Bucket {
    #[inline(always)]
    fn room(self) -> u32 {
        if self.class == 0 { 0 } else { (LEAST_ROOM / 2) << self.class }
    }

    #[inline(always)]
    fn used(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

impl Watchers {
    /// Watchers that ignore the blocks outside `extent`. With no extent the space is endless.
    pub(super) fn new(extent: Option<Bounds>) -> Self {
        Self { pages: Grid::new(extent), ..default() }
    }

    pub(super) fn extent(&self) -> Option<Bounds> {
        self.pages.extent()
    }

    /// The observers that watch a block, in no particular order. The far-sighted ones are left out.
    #[inline(always)]
    pub fn of_block(&self, block: IVec2) -> &[Watch] {
        let Some(page) = self.pages.at(block * 8) else { return &[] };
        let Some(index) = page.index_of(block) else { return &[] };
        &page.entries[page.buckets[index].used()]
    }

    /// Brings the buckets of some blocks into the cache.
    #[inline(always)]
    pub fn warm_up(&self, blocks: impl Iterator<Item = IVec2>) {
        if self.pages.extent().is_some()
            && let Some(page) = self.pages.at(IVec2::ZERO)
        {
            let indices = blocks.filter_map(|block| page.index_of(block));
            cache::warm_up(indices.map(|index| page.buckets[index].length.into()));
        }
    }

    /// Queues an edit, which takes effect in [`Self::apply_edits`].
    #[inline]
    pub(super) fn set(&mut self, block: IVec2, watch: Watch) {
        self.edits.push((block, watch));
    }

    /// Enters an observer with all the cells of some blocks, or takes it out of them.
    pub(super) fn set_window(&mut self, blocks: Bounds, watcher: Watcher, is_in: bool) {
        // If an observer sees much of the space, little is wasted by pairing it with every target.
        let (blocks, most) = match self.extent().map(Bounds::blocks) {
            Some(all) => (blocks.intersect(all), (all.area() / 4).max(SMALL_WINDOW)),
            None => (blocks, LARGEST_ENDLESS_WINDOW),
        };
        if blocks.area() <= most {
            let cells = if is_in { u64::MAX } else { 0 };
            for block in blocks.iter() {
                self.set(block, Watch { cells, watcher });
            }
        } else if is_in {
            self.far_sighted.push(watcher);
        } else {
            self.far_sighted.retain(|other| other.slot != watcher.slot);
        }
    }

    /// Applies the queued edits, and drops the pages that are left empty. `last_entries` is a
    /// buffer.
    pub(super) fn apply_edits(&mut self, last_entries: &mut Vec<u32>) {
        if self.edits.is_empty() {
            return;
        }
        for batch in self.edits.chunks(BATCH) {
            self.warm_up(batch.iter().map(|&(block, _)| block));
            cache::warm_up(batch.iter().map(|&(block, _)| touch(self.of_block(block))));
            for &(block, watch) in batch {
                let page = self.pages.at_or_make(block * 8, Page::new);
                if let Some(index) = page.index_of(block) {
                    page.edit(index, watch);
                }
            }
        }
        self.edits.clear_and_shrink();
        self.pages.retain(|page| {
            page.sweep(last_entries);
            page.count > 0
        });
    }
}

impl Page {
    #[cold]
    fn new(cells: Bounds) -> Self {
        let blocks = cells.blocks();
        let size = blocks.size().as_uvec2();
        Self {
            first_block: blocks.min,
            size,
            buckets: vec![default(); size.x as usize * size.y as usize],
            entries: Vec::new(),
            spare: Vec::new(),
            unswept: Vec::new(),
            count: 0,
        }
    }

    #[inline(always)]
    fn index_of(&self, block: IVec2) -> Option<usize> {
        let local = block.wrapping_sub(self.first_block).as_uvec2();
        let is_on_page = local.x < self.size.x && local.y < self.size.y;
        is_on_page.then(|| (local.y * self.size.x + local.x) as usize)
    }

    /// Adds, replaces or removes the entry of an observer in the bucket at `index`.
    #[inline(always)]
    fn edit(&mut self, index: usize, watch: Watch) {
        let bucket = &mut self.buckets[index];
        if bucket.length > LONGEST_SEARCHED {
            if !bucket.needs_sweep {
                bucket.needs_sweep = true;
                self.unswept.push(index as u32);
            }
            self.push(index, watch);
            return;
        }

        let watches = &mut self.entries[bucket.used()];
        match watches.iter().position(|other| other.watcher.slot == watch.watcher.slot) {
            Some(place) if watch.cells != 0 => watches[place] = watch,
            Some(place) => {
                watches[place] = watches[watches.len() - 1];
                self.truncate(index, self.buckets[index].length - 1);
            }
            None if watch.cells != 0 => self.push(index, watch),
            None => {}
        }
    }

    #[inline]
    fn push(&mut self, index: usize, watch: Watch) {
        if self.buckets[index].length == self.buckets[index].room() {
            self.resize(index, self.buckets[index].class + 1);
        }
        let bucket = &mut self.buckets[index];
        self.entries[bucket.used().end] = watch;
        bucket.length += 1;
        self.count += 1;
    }

    /// Shortens a bucket, and gives it less room if most of its room is unused.
    #[inline]
    fn truncate(&mut self, index: usize, length: u32) {
        let bucket = &mut self.buckets[index];
        self.count -= (bucket.length - length) as usize;
        bucket.length = length;
        if length * 4 < bucket.room() {
            let class = if length == 0 { 0 } else { bucket.class - 1 };
            self.resize(index, class);
        }
    }

    /// Keeps only the last entry of each observer in the buckets that were too long to search.
    ///
    /// `last_entries` is a buffer. It gets the place of each observer's last entry, by slot.
    fn sweep(&mut self, last_entries: &mut Vec<u32>) {
        while let Some(index) = self.unswept.pop() {
            let bucket = &mut self.buckets[index as usize];
            bucket.needs_sweep = false;
            let watches = &mut self.entries[bucket.used()];
            for (place, watch) in (0..).zip(&*watches) {
                let slot = watch.watcher.slot as usize;
                if slot >= last_entries.len() {
                    last_entries.resize(slot + 1, 0);
                }
                last_entries[slot] = place;
            }
            // Which ones stay cannot be predicted, so each is written and only some are kept.
            let mut kept = 0;
            for place in 0..watches.len() {
                let watch = watches[place];
                let is_last = last_entries[watch.watcher.slot as usize] as usize == place;
                watches[kept] = watch;
                kept += usize::from(is_last & (watch.cells != 0));
            }
            self.truncate(index as usize, kept as u32);
        }
    }

    /// Adds a run of empty entries at the end. Returns the index at which it starts.
    #[inline]
    fn add_run(&mut self, room: usize) -> u32 {
        let start = self.entries.len();
        if start + room > self.entries.capacity() {
            // The array is large, so doubling would waste much.
            self.entries.reserve_exact(room + start / 8);
        }
        self.entries.resize(start + room, default());
        u32::try_from(start).expect("the views fit in memory")
    }

    /// Moves a bucket to a run of entries of another size.
    #[inline(never)]
    fn resize(&mut self, index: usize, class: u8) {
        let old = self.buckets[index];
        let mut new = Bucket { start: 0, class, ..old };
        self.spare.resize_with(self.spare.len().max(usize::from(class) + 1), Vec::new);
        if class > 0 {
            let spare_run = self.spare[usize::from(class)].pop();
            new.start = spare_run.unwrap_or_else(|| self.add_run(new.room() as usize));
        }
        self.entries.copy_within(old.used(), new.start as usize);
        if old.class > 0 {
            self.spare[usize::from(old.class)].push(old.start);
        }
        self.buckets[index] = new;
    }
}

/// Reads from each cache line of a usual bucket.
#[inline(always)]
pub(crate) fn touch(watches: &[Watch]) -> u64 {
    match watches {
        [] => 0,
        _ => watches[0].cells ^ watches[watches.len() / 2].cells ^ watches[watches.len() - 1].cells,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_block_has_the_last_entry_of_each_observer_as_crowds_gather_and_leave() {
        for extent in [None, Some(Bounds::new(ivec2(-8, -8), ivec2(7, 7)))] {
            let mut rng = fastrand::Rng::with_seed(1);
            let mut watchers = Watchers::new(extent);
            let mut expected = BTreeMap::new();
            let blocks = Bounds::new(IVec2::NEG_ONE, IVec2::ZERO);
            let mut longest = 0;
            for step in 0..800 {
                let is_gathering = step % 400 < 100;
                for _ in 0..rng.usize(..160) {
                    let block = ivec2(rng.i32(-1..1), rng.i32(-1..1));
                    let watcher = Watcher { slot: rng.u32(..400), ..default() };
                    let stays = rng.u8(..200) < if is_gathering { 150 } else { 1 };
                    let cells = if stays { rng.u64(1..) } else { 0 };
                    watchers.set(block, Watch { cells, watcher });
                    expected.insert((block.to_array(), watcher.slot), cells);
                }
                watchers.apply_edits(&mut Vec::new());

                let mut found = Vec::new();
                for block in blocks.iter() {
                    let watches = watchers.of_block(block);
                    longest = longest.max(watches.len() as u32);
                    for watch in watches {
                        found.push(((block.to_array(), watch.watcher.slot), watch.cells));
                    }
                }
                found.sort_unstable();
                expected.retain(|_, cells| *cells != 0);
                assert_eq!(found, Vec::from_iter(expected.clone()));
            }
            assert!(longest > 2 * LONGEST_SEARCHED);
            let room: usize = watchers.pages.pages().map(|(_, page)| page.entries.len()).sum();
            assert!(room < 10_000, "the room of a crowd that has left is used again");
        }
    }
}
