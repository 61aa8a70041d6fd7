//! The views of all observers, packed into one array.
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
//! go through both this array and the map from one end to the other.

use std::ops::Range;

use bevy::{math::U16Vec2, prelude::*};

use crate::{
    cache,
    geometry::Cone,
    grid::{Bounds, bit_of, block_tiles},
    sight::Team,
    space::SpaceId,
    threads::Threads,
};

/// What one observer has of one block of 8 × 8 cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ViewBlock {
    pub block: IVec2,
    /// The cells that walls leave open, whatever the cone, and a little past the range.
    pub open: u64,
    /// Those of them, on the maps that are ready, that its range reaches through darkness, haze and foliage.
    pub reached: u64,
    /// Those of these that are in its cone and behind no shape.
    pub seen: u64,
}

/// The low bits of a block. Any block within thousands of cells of it tells the rest.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ShortBlock(U16Vec2);

impl ShortBlock {
    #[inline(always)]
    fn new(block: IVec2) -> Self {
        Self(block.as_u16vec2())
    }

    #[inline(always)]
    pub fn near(self, other: IVec2) -> IVec2 {
        other + self.0.wrapping_sub(other.as_u16vec2()).as_i16vec2().as_ivec2()
    }

    /// Its index among the blocks of a page. If it is not on the page, the index means nothing.
    #[inline(always)]
    pub fn index_on(self, first: IVec2, width: u32) -> usize {
        let local = self.0.wrapping_sub(first.as_u16vec2());
        usize::from(local.y) * width as usize + usize::from(local.x)
    }
}

/// The blocks of one observer, in the order of y and then x.
#[derive(Clone, Copy, Default)]
pub(crate) struct View<'a> {
    views: Option<&'a Views>,
    slot: u32,
}

impl<'a> View<'a> {
    #[inline]
    pub fn is_open(self, cell: IVec2) -> bool {
        let Some(views) = self.views else { return false };
        let place = views.places[self.slot as usize];
        let order = |block: IVec2| i64::from(block.y) << 32 | i64::from(block.x + (1 << 30));
        let found = views.blocks[place.used()]
            .binary_search_by_key(&order(cell >> 3), |block| order(block.near(place.first)));
        found.is_ok_and(|index| views.open[place.start as usize + index] & bit_of(cell) != 0)
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = ViewBlock> + use<'a> {
        static NONE: Views = Views::EMPTY;
        let views = self.views.unwrap_or(&NONE);
        let place = views.places.get(self.slot as usize).copied().unwrap_or_default();
        place.used().map(move |index| ViewBlock {
            block: views.blocks[index].near(place.first),
            open: views.open[index],
            reached: views.reached[index],
            seen: views.seen[index],
        })
    }

    #[cfg(feature = "render")]
    pub fn open_cells(self) -> impl Iterator<Item = IVec2> + use<'a> {
        self.iter().flat_map(|part| block_tiles(part.block, part.open))
    }

    pub fn seen_cells(self) -> impl Iterator<Item = IVec2> + use<'a> {
        self.iter().flat_map(|part| block_tiles(part.block, part.seen))
    }

    /// A rectangle around the cells of its blocks.
    #[inline]
    pub fn bounds(self) -> Bounds {
        Bounds::enclosing(self.iter().map(|part| part.block)).cells_of_blocks()
    }
}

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

/// The new cone of an observer whose view needs no other change.
pub(crate) struct Turn {
    pub view: ViewId,
    pub origin: IVec2,
    pub cone: Cone,
}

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
        View { views: Some(self), slot }
    }

    /// Makes what each of some observers sees that part of what it reaches which is in its cone.
    pub(super) fn turn(&mut self, turns: &mut [Turn], threads: &Threads) {
        /// About how many nanoseconds one takes.
        const WORK_PER_TURN: usize = 120;

        let Self { blocks, reached, seen, places, .. } = self;
        let place_of = |turn: &Turn| turn.view.0.map_or_else(default, |slot| places[slot as usize]);
        let work = turns.len() * WORK_PER_TURN;
        let share = threads.share_of(turns.len(), work);
        if share < turns.len() {
            turns.sort_by_cached_key(|turn| place_of(turn).start);
        }
        // Each job has the part of the array that its views lie in.
        let mut rest = &mut seen[..];
        let mut first = 0;
        let jobs = turns.chunks(share).map(|turns| {
            let end = turns.iter().map(|turn| place_of(turn).used().end).fold(first, usize::max);
            let seen = rest.split_off_mut(..end - first).expect("the views are in order");
            (turns, seen, std::mem::replace(&mut first, end))
        });
        threads.run(work, jobs, &mut Vec::new(), |(), (turns, seen, first)| {
            for batch in turns.chunks(32) {
                let ends = batch.iter().map(place_of).filter(|place| place.length > 0);
                cache::warm_up(ends.map(|place| {
                    let [start, last] = [place.used().start, place.used().end - 1];
                    reached[start]
                        ^ reached[last]
                        ^ seen[start - first]
                        ^ seen[last - first]
                        ^ u64::from(blocks[start].0.x)
                }));
                for turn in batch {
                    let place = place_of(turn);
                    let cone = turn.cone.words();
                    for index in place.used() {
                        seen[index - first] = reached[index]
                            & cone(blocks[index].near(place.first) * 8 - turn.origin);
                    }
                }
            }
        });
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

    /// Lists stretches that hold just the views in some slots, in the order in which they lie.
    /// `words` are those that will be read, which are brought into the cache.
    pub fn find_stretches(&self, slots: &[u32], words: &[u64], stretches: &mut Vec<Stretch>) {
        stretches.clear();
        if slots.len() == self.places.len() {
            return stretches.extend_from_slice(&self.stretches);
        }
        let places = slots.iter().map(|&slot| self.places[slot as usize]);
        stretches.extend(places.map(|place| Stretch { group: place.group, blocks: place.used() }));

        stretches.sort_unstable_by_key(|stretch| stretch.blocks.start);
        cache::warm_up(stretches.iter().filter(|stretch| !stretch.blocks.is_empty()).map(
            |Stretch { blocks, .. }| {
                words[blocks.start]
                    ^ words[blocks.end - 1]
                    ^ u64::from(self.blocks[blocks.start].0.x)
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
        words ^ u64::from(self.blocks[first].0.x ^ self.blocks[last].0.x)
    }

    /// Takes in the observers that came, went or changed their slots.
    pub(super) fn follow<'a>(&mut self, ids: impl Iterator<Item = &'a mut ViewId>) {
        let mut before = std::mem::take(&mut self.places);
        for (slot, id) in (0..).zip(ids) {
            let place =
                id.0.map(|old| std::mem::take(&mut before[old as usize])).unwrap_or_default();
            if id.0 != Some(slot) {
                self.owners[place.start as usize..][..place.room as usize].fill(slot);
                *id = ViewId(Some(slot));
            }
            self.places.push(place);
        }
        for place in before {
            self.leave(place);
        }
    }

    fn leave(&mut self, place: Place) {
        self.open[place.used()].fill(0);
        self.seen[place.used()].fill(0);
        self.stray_count += place.room as usize;
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, group: Group, view: &[ViewBlock]) {
        let mut place = self.places[slot as usize];
        if view.len() > place.room as usize || group != place.group {
            self.leave(place);
            place = self.add_room(slot, group, view.len() + view.len() / 8 + 1);
            self.stray_count += place.room as usize;
        }
        for index in place.used().skip(view.len()) {
            self.open[index] = 0;
            self.seen[index] = 0;
        }
        place.length = view.len() as u32;
        place.first = view.first().map_or(IVec2::ZERO, |part| part.block);
        for (index, part) in place.used().zip(view) {
            self.blocks[index] = ShortBlock::new(part.block);
            self.open[index] = part.open;
            self.reached[index] = part.reached;
            self.seen[index] = part.seen;
        }
        self.places[slot as usize] = place;
    }

    #[inline(never)]
    fn add_room(&mut self, slot: u32, group: Group, room: usize) -> Place {
        let start = self.blocks.len();
        let end = u32::try_from(start + room).expect("the views fit in memory") as usize;
        // An empty block repeats the one before it, whose part of the map is in the cache.
        self.blocks.resize(end, self.blocks.last().copied().unwrap_or_default());
        self.open.resize(end, 0);
        self.reached.resize(end, 0);
        self.seen.resize(end, 0);
        self.owners.resize(end, slot);
        match self.stretches.last_mut() {
            Some(last) if last.group == group => last.blocks.end = end,
            _ => self.stretches.push(Stretch { group, blocks: start..end }),
        }
        Place { group, first: IVec2::ZERO, start: start as u32, length: 0, room: room as u32 }
    }

    /// Puts the views in order again and closes the gaps, if many have moved or gone.
    pub(super) fn pack_if_scattered(&mut self) {
        if self.stray_count <= self.blocks.len() / 3 + 64 {
            return;
        }
        let mut order: Vec<_> = (0..self.places.len() as u32).collect();
        order.sort_by_cached_key(|&slot| {
            let Place { group, first, .. } = self.places[slot as usize];
            (group.space, first.y >> 3, group, first.x)
        });

        let old = std::mem::take(self);
        self.places = old.places.clone();
        let room = old
            .blocks
            .len()
            .min(4 * old.places.iter().map(|place| place.length as usize).sum::<usize>());
        self.blocks.reserve_exact(room);
        self.open.reserve_exact(room);
        self.reached.reserve_exact(room);
        self.seen.reserve_exact(room);
        self.owners.reserve_exact(room);
        for slot in order {
            let from @ Place { group, first, length, room, .. } = old.places[slot as usize];
            // A view that was larger before is likely to be so again.
            let place = Place {
                first,
                length,
                ..self.add_room(slot, group, room.min(2 * length) as usize)
            };
            self.blocks[place.used()].copy_from_slice(&old.blocks[from.used()]);
            self.open[place.used()].copy_from_slice(&old.open[from.used()]);
            self.reached[place.used()].copy_from_slice(&old.reached[from.used()]);
            self.seen[place.used()].copy_from_slice(&old.seen[from.used()]);
            self.places[slot as usize] = place;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_hold_each_view_once_while_views_grow_and_observers_come_and_go() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut views = Views::default();
        let mut observers = vec![(ViewId::default(), Team(0), Vec::new()); 40];
        for step in 0..3000 {
            if step % 10 == 0 {
                observers.swap_remove(rng.usize(..40));
                observers.push(default());
                views.follow(observers.iter_mut().map(|(id, ..)| id));
            }
            let slot = rng.u32(..40);
            let (_, team, blocks) = &mut observers[slot as usize];
            *team = Team(rng.u8(..20) / 18);
            *blocks = vec![ViewBlock { open: rng.u64(1..), ..default() }; rng.usize(..30)];
            views.set(slot, Group { team: *team, ..default() }, blocks);
            views.pack_if_scattered();

            let mut found = vec![Vec::new(); 40];
            for stretch in views.stretches() {
                for index in stretch.blocks.clone().filter(|&index| views.open[index] != 0) {
                    let owner = views.owners[index] as usize;
                    assert_eq!(stretch.group.team, observers[owner].1);
                    found[owner].push(ViewBlock { open: views.open[index], ..default() });
                }
            }
            for ((id, _, blocks), found) in observers.iter().zip(found) {
                assert!(found == *blocks && views.get(*id).iter().eq(found));
            }
            assert!(views.blocks.len() < 40 * 50);
        }
    }

    #[test]
    fn a_cell_is_found_where_the_low_bits_of_blocks_wrap() {
        for middle in [IVec2::ZERO, ivec2(-1 << 16, 1 << 15)] {
            let blocks = Bounds::around(middle, 1).iter();
            let blocks: Vec<_> =
                blocks.map(|block| ViewBlock { block, open: 1, ..default() }).collect();
            let mut views = Views::default();
            views.follow([&mut ViewId::default()].into_iter());
            views.set(0, default(), &blocks);
            for offset in Bounds::around(IVec2::ZERO, 20).iter() {
                let is_corner = offset % 8 == IVec2::ZERO && offset.abs().max_element() <= 8;
                assert_eq!(views.of_slot(0).is_open(middle * 8 + offset), is_corner);
            }
        }
    }
}
