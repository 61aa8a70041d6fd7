//! The views of all observers, packed into one set of arrays.
//!
//! A view lists only the blocks in which walls leave something open, so a long range costs nothing in a
//! small room. In each band of 64 rows, the views of one team lie together:
//!
//! ```text
//! blocks    a a a . b b b b . . c c c | d d d d . e e . | f f f .     . is room to grow, and is empty.
//! stretches team 0                    | team 1          | team 0      f has outgrown its room, and moved.
//! ```
//!
//! So fog and detection are flat loops over a *stretch*, which never ask whose block is next, and which
//! go through both the arrays and the map from one end to the other.

mod packing;
mod turn;
mod view;

use std::ops::Range;

use bevy::prelude::*;

use crate::{cache, sight::Team, space::SpaceId};

pub(crate) use turn::Turn;
use view::ShortBlock;
pub(crate) use view::{View, ViewBlock};

/// What the views of a stretch have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Group {
    pub space: SpaceId,
    pub team: Team,
    pub interest: Interest,
    /// As in [`Modifiers`](crate::sight::rule::Modifiers).
    pub sees_only_open_cells: bool,
}

/// The targets that an observer must test even if its team is known to see them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Interest {
    #[default]
    None,
    Enemies,
    /// Only the whole rule knows which of them are suspects.
    Suspects,
    All,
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

/// Where one view lies.
#[derive(Clone, Copy, Default)]
struct Place {
    group: Group,
    /// Its first block.
    first: IVec2,
    start: u32,
    length: u32,
    room: u32,
}

/// Each field of a [`ViewBlock`] has an array of its own, since a pass over them all waits on memory.
#[derive(Resource, Default)]
pub(crate) struct Views {
    pub blocks: Vec<ShortBlock>,
    pub open: Vec<u64>,
    reached: Vec<u64>,
    pub seen: Vec<u64>,
    /// By block, the slot of its observer. That of an empty block means nothing.
    pub owners: Vec<u32>,
    /// By slot.
    places: Vec<Place>,
    /// They hold all the blocks, in order.
    stretches: Vec<Stretch>,
    /// How many blocks have been left behind or added since they were last packed.
    stray_count: usize,
}

impl Place {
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
    };

    #[inline]
    pub fn get(&self, id: ViewId) -> View<'_> {
        id.0.map_or(View::default(), |slot| self.of_slot(slot))
    }

    #[inline]
    pub fn of_slot(&self, slot: u32) -> View<'_> {
        View::new(self, slot)
    }

    /// The whole of a block that is not empty, by its index.
    #[inline]
    pub fn block_at(&self, index: usize) -> IVec2 {
        self.blocks[index].near(self.places[self.owners[index] as usize].first)
    }

    #[inline]
    pub fn group_of(&self, slot: u32) -> Group {
        self.places[slot as usize].group
    }

    /// Stretches that hold every view. Their spaces may have gone, and they then have only empty blocks.
    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    /// Lists stretches that hold just the views in some slots.
    /// `words` are those that will be read, which are brought into the cache.
    pub fn find_stretches(&self, slots: &[u32], words: &[u64], stretches: &mut Vec<Stretch>) {
        stretches.clear();
        if slots.len() == self.places.len() {
            return stretches.extend_from_slice(&self.stretches);
        }
        let places = slots.iter().map(|&slot| self.places[slot as usize]);
        stretches.extend(places.map(|place| Stretch { group: place.group, blocks: place.used() }));

        cache::warm_up(stretches.iter().filter(|stretch| !stretch.blocks.is_empty()).map(
            |Stretch { blocks, .. }| {
                words[blocks.start] ^ words[blocks.end - 1] ^ self.blocks[blocks.start].touch()
            },
        ));
    }

    /// Brings the views in some slots into the cache.
    #[inline]
    pub fn warm_up(&self, slots: &[u32]) {
        cache::warm_up(slots.iter().map(|&slot| self.touch(self.places[slot as usize].used())));
    }

    /// Reads from each cache line of a usual view.
    #[inline(always)]
    fn touch(&self, blocks: Range<usize>) -> u64 {
        if blocks.is_empty() {
            return 0;
        }
        let [first, last] = [blocks.start, blocks.end - 1];
        let words = self.open[first]
            ^ self.open[last]
            ^ self.reached[first]
            ^ self.reached[last]
            ^ self.seen[first]
            ^ self.seen[last];
        words ^ self.blocks[first].touch() ^ self.blocks[last].touch()
    }
}
