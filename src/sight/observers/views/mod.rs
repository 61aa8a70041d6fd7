//! The views of all observers, packed into one set of arrays.
//!
//! A view lists only the blocks in which walls leave something open, so a long range costs nothing in a
//! small room. The views of one team lie together:
//!
//! ```text
//! blocks    a a a . b b b b . . c c c | d d d d . e e . | f f f .     . is room to grow, and is empty.
//! stretches team 0                    | team 1          | team 0      f has outgrown its room, and moved.
//! ```
//!
//! So fog is a flat loop over a *stretch*, which never asks whose block is next.
//!
//! [`view`] reads the view of one observer, [`packing`] stores a new one, and [`turn`] changes only its
//! cone. [`watchers`] has the same views by block, for the work that starts from a place, and
//! [`enrolment`] keeps the two in step.

mod enrolment;
mod packing;
mod turn;
mod view;
mod watchers;

use std::ops::Range;

use bevy::prelude::*;

use crate::{
    grid::{BitGrid, Bounds},
    sight::Team,
    space::SpaceId,
    support::cache,
};

pub(crate) use turn::Turn;
use view::ShortBlock;
pub(crate) use view::{View, ViewBlock};
pub(crate) use watchers::{Interest, Watch, Watcher, Watchers, touch};

/// What the views of a stretch have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Group {
    pub space: SpaceId,
    pub team: Team,
}

/// What decides where a view is kept, and how it is entered among the watchers.
#[derive(Clone, Copy, PartialEq, Default)]
pub(crate) struct Profile {
    pub group: Group,
    pub interest: Interest,
    pub has_cone: bool,
    /// The blocks of its window, if its open cells do not say where it may see a target. With
    /// `ExactSight`, for example, a corner of a tile can show while its centre does not.
    pub window: Option<Bounds>,
}

/// Some views of one group that follow each other, as indices of [`Views::blocks`].
#[derive(Clone, Default)]
pub(crate) struct Stretch {
    pub group: Group,
    pub blocks: Range<usize>,
}

/// The slot that an observer had in the last update, if it was there.
#[derive(Clone, Copy, Default)]
pub(crate) struct ViewId(Option<u32>);

/// Where one view lies in the arrays of [`Views`].
#[derive(Clone, Copy, Default)]
struct Place {
    profile: Profile,
    /// Its first block.
    first: IVec2,
    /// The index of its first block.
    start: u32,
    /// How many blocks it has.
    length: u32,
    /// How many blocks it can have before it must move.
    room: u32,
}

/// The views of all observers.
///
/// Each field of a [`ViewBlock`] has an array of its own, since a pass over them all waits on
/// memory.
#[derive(Resource, Default)]
pub(crate) struct Views {
    blocks: Vec<ShortBlock>,
    open: Vec<u64>,
    reached: Vec<u64>,
    pub seen: Vec<u64>,
    /// For each block, the slot of its observer. For an empty block it means nothing.
    owners: Vec<u32>,
    /// The place of each view, by the slot of its observer.
    places: Vec<Place>,
    /// Together the stretches hold all the blocks, in order.
    stretches: Vec<Stretch>,
    /// How many blocks have been left behind or added since they were last packed.
    stray_count: usize,
    /// The watchers of each space, by its index.
    watchers: Vec<Watchers>,
    /// A buffer for [`Watchers::apply_edits`].
    last_entries: Vec<u32>,
}

impl Place {
    /// The indices of its blocks.
    fn used(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

impl Views {
    const EMPTY: Self = Self {
        blocks: Vec::new(),
        open: Vec::new(),
        reached: Vec::new(),
        seen: Vec::new(),
        owners: Vec::new(),
        places: Vec::new(),
        stretches: Vec::new(),
        stray_count: 0,
        watchers: Vec::new(),
        last_entries: Vec::new(),
    };

    #[inline]
    pub fn get(&self, id: ViewId) -> View<'_> {
        id.0.map_or(View::default(), |slot| self.of_slot(slot))
    }

    /// The space that a view was last made in.
    #[inline]
    pub fn space_of(&self, id: ViewId) -> Option<SpaceId> {
        Some(self.places[id.0? as usize].profile.group.space)
    }

    #[inline]
    pub fn of_slot(&self, slot: u32) -> View<'_> {
        View::new(self, slot)
    }

    /// The full coordinates of the block at an index. The block must not be empty.
    #[inline]
    pub fn block_at(&self, index: usize) -> IVec2 {
        self.blocks[index].near(self.places[self.owners[index] as usize].first)
    }

    /// Adds the seen cells at some indices to a grid, which must have room for them all.
    pub fn add_seen(&self, indices: Range<usize>, grid: &mut BitGrid) {
        let page = grid.blocks();
        // Blocks go four at a time, unless the grid is too long for the lanes of that.
        let is_short = page.size().max_element() <= i16::MAX.into();
        let rest = if is_short { indices.end - indices.len() % 4 } else { indices.start };
        let (blocks, _) = self.blocks[indices.start..rest].as_chunks();
        let (seen, _) = self.seen[indices.start..rest].as_chunks::<4>();
        let words = grid.words_mut();
        for (blocks, seen) in blocks.iter().zip(seen) {
            let word_indices = ShortBlock::indices_on(blocks, page.min, page.size().x as i16);
            for (word_index, seen) in word_indices.into_iter().zip(seen) {
                // Only an empty block can be off the page.
                if let Some(word) = words.get_mut(word_index as usize) {
                    *word |= seen;
                }
            }
        }

        for index in rest..indices.end {
            if self.seen[index] != 0 {
                grid.add_word(self.block_at(index), self.seen[index]);
            }
        }
    }

    /// Stretches that hold every view. Their spaces may have gone, and they then have only empty blocks.
    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    /// Lists stretches that hold just the views in some slots.
    pub fn find_stretches(&self, slots: &[u32], stretches: &mut Vec<Stretch>) {
        stretches.clear();
        if slots.len() == self.places.len() {
            stretches.extend_from_slice(&self.stretches);
            return;
        }
        let places = slots.iter().map(|&slot| self.places[slot as usize]);
        stretches.extend(
            places.map(|place| Stretch { group: place.profile.group, blocks: place.used() }),
        );

        cache::warm_up(stretches.iter().filter(|stretch| !stretch.blocks.is_empty()).map(
            |Stretch { blocks, .. }| {
                self.seen[blocks.start]
                    ^ self.seen[blocks.end - 1]
                    ^ self.blocks[blocks.start].touch()
            },
        ));
    }

    /// Brings the views in some slots into the cache.
    #[inline]
    pub fn warm_up(&self, slots: impl Iterator<Item = u32>) {
        cache::warm_up(slots.map(|slot| self.touch(self.places[slot as usize].used())));
    }

    /// Reads from each cache line of a usual view.
    #[inline(always)]
    fn touch(&self, blocks: Range<usize>) -> u64 {
        if blocks.is_empty() {
            return 0;
        }
        let first = blocks.start;
        let last = blocks.end - 1;
        let words = self.open[first]
            ^ self.open[last]
            ^ self.reached[first]
            ^ self.reached[last]
            ^ self.seen[first]
            ^ self.seen[last];
        words ^ self.blocks[first].touch() ^ self.blocks[last].touch()
    }
}
