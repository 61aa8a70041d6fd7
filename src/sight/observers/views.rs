//! The views of all observers, packed into one array.
//!
//! A view lists only the blocks in which walls leave something open, so a long range costs nothing in a
//! small room. The views of one team lie together, in the order of their places:
//!
//! ```text
//! blocks    a a a . b b b b . . c c c | d d d d . e e . | f f f .     . is room to grow, and is empty.
//! stretches team 0                    | team 1          | team 0      f has outgrown its room, and moved.
//! ```
//!
//! So fog and detection are flat loops over a *stretch*, which never ask whose block is next, and which
//! go through both this array and the map from one end to the other.

use std::ops::Range;

use bevy::prelude::*;

use crate::{
    cache,
    grid::{Bounds, bit_of, block_tiles},
    sight::Team,
    space::SpaceId,
};

/// What one observer has of one block of 8 × 8 cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ViewBlock {
    pub block: IVec2,
    /// The cells that walls leave open, whatever the cone, and a little past the range.
    pub open: u64,
    /// Those of them that it sees, of the maps that are ready.
    pub seen: u64,
}

/// The blocks of one observer, in the order of y and then x.
#[derive(Clone, Copy, Default, Deref)]
pub(crate) struct View<'a>(pub &'a [ViewBlock]);

impl<'a> View<'a> {
    #[inline]
    pub fn is_open(self, cell: IVec2) -> bool {
        let order = |block: IVec2| i64::from(block.y) << 32 | i64::from(block.x + (1 << 30));
        let found = self.0.binary_search_by_key(&order(cell >> 3), |part| order(part.block));
        found.is_ok_and(|index| self.0[index].open & bit_of(cell) != 0)
    }

    #[cfg(feature = "render")]
    pub fn open_cells(self) -> impl Iterator<Item = IVec2> + use<'a> {
        self.0.iter().flat_map(|part| block_tiles(part.block, part.open))
    }

    pub fn seen_cells(self) -> impl Iterator<Item = IVec2> + use<'a> {
        self.0.iter().flat_map(|part| block_tiles(part.block, part.seen))
    }

    /// A rectangle around the cells of its blocks.
    #[inline]
    pub fn bounds(self) -> Bounds {
        let blocks = Bounds::enclosing(self.0.iter().map(|part| part.block));
        Bounds::new(blocks.min * 8, blocks.max * 8 + 7)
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

/// Where one view lies.
#[derive(Clone, Copy, Default)]
struct Place {
    group: Group,
    start: u32,
    length: u32,
    room: u32,
}

#[derive(Resource, Default)]
pub(crate) struct Views {
    blocks: Vec<ViewBlock>,
    /// By block, the slot of its observer.
    owners: Vec<u32>,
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
    #[inline]
    pub fn get(&self, id: ViewId) -> View<'_> {
        id.0.map_or(View::default(), |slot| self.of_slot(slot))
    }

    #[inline]
    pub fn of_slot(&self, slot: u32) -> View<'_> {
        View(&self.blocks[self.places[slot as usize].used()])
    }

    #[inline]
    pub(super) fn of_slot_mut(&mut self, slot: u32) -> &mut [ViewBlock] {
        &mut self.blocks[self.places[slot as usize].used()]
    }

    #[inline]
    pub fn group_of(&self, slot: u32) -> Group {
        self.places[slot as usize].group
    }

    pub fn blocks(&self) -> &[ViewBlock] {
        &self.blocks
    }

    /// By block, the slot of its observer. That of an empty block means nothing.
    pub fn owners(&self) -> &[u32] {
        &self.owners
    }

    /// Stretches that hold every view. Their spaces may have gone, and they then have only empty blocks.
    pub fn stretches(&self) -> &[Stretch] {
        &self.stretches
    }

    /// Lists stretches that hold just the views in some slots, in the order in which they lie.
    pub fn find_stretches(&self, slots: &[u32], stretches: &mut Vec<Stretch>) {
        stretches.clear();
        if slots.len() == self.places.len() {
            return stretches.extend_from_slice(&self.stretches);
        }
        let places = slots.iter().map(|&slot| self.places[slot as usize]);
        stretches.extend(places.map(|place| Stretch { group: place.group, blocks: place.used() }));
        stretches.sort_unstable_by_key(|stretch| stretch.blocks.start);
        cache::warm_up(stretches.iter().map(|stretch| self.touch(stretch.blocks.clone())));
    }

    /// Brings the views in some slots into the cache.
    #[inline]
    pub fn warm_up(&self, slots: &[u32]) {
        cache::warm_up(slots.iter().map(|&slot| self.touch(self.places[slot as usize].used())));
    }

    /// Reads from each cache line of a usual view.
    #[inline(always)]
    fn touch(&self, blocks: Range<usize>) -> u64 {
        let word = |step: usize| {
            let index = (blocks.start + step).min(blocks.end.saturating_sub(1));
            self.blocks.get(index).map_or(0, |part| part.open)
        };
        word(0) ^ word(2) ^ word(5) ^ word(8) ^ word(10)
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
        self.blocks[place.used()].fill(default());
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
        for part in self.blocks[place.used()].iter_mut().skip(view.len()) {
            part.open = 0;
            part.seen = 0;
        }
        place.length = view.len() as u32;
        self.blocks[place.used()].copy_from_slice(view);
        self.places[slot as usize] = place;
    }

    #[inline(never)]
    fn add_room(&mut self, slot: u32, group: Group, room: usize) -> Place {
        let start = self.blocks.len();
        let end = u32::try_from(start + room).expect("the views fit in memory") as usize;
        self.blocks.resize(end, default());
        self.owners.resize(end, slot);
        match self.stretches.last_mut() {
            Some(last) if last.group == group => last.blocks.end = end,
            _ => self.stretches.push(Stretch { group, blocks: start..end }),
        }
        Place { group, start: start as u32, length: 0, room: room as u32 }
    }

    /// Puts the views in order again and closes the gaps, if many have moved or gone.
    pub(super) fn pack_if_scattered(&mut self) {
        if self.stray_count <= self.blocks.len() / 3 + 64 {
            return;
        }
        let mut order = Vec::with_capacity(self.places.len());
        for (slot, place) in (0..).zip(&self.places) {
            let first = self.of_slot(slot).first().map_or(IVec2::ZERO, |part| part.block);
            order.push((place.group, first.y >> 2, first.x, slot));
        }
        order.sort_unstable();

        let old = std::mem::take(self);
        self.places = old.places.clone();
        self.blocks.reserve_exact(old.blocks.len());
        for (group, _, _, slot) in order {
            let Place { length, room, .. } = old.places[slot as usize];
            // A view that was larger before is likely to be so again.
            let room = room.min(2 * length) as usize;
            let place = Place { length, ..self.add_room(slot, group, room) };
            self.blocks[place.used()].copy_from_slice(&old.of_slot(slot));
            self.places[slot as usize] = place;
        }
        self.blocks.shrink_to(self.blocks.len() + self.blocks.len() / 4);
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
                for index in stretch.blocks.clone().filter(|&index| views.blocks[index].open != 0) {
                    let owner = views.owners()[index] as usize;
                    assert_eq!(stretch.group.team, observers[owner].1);
                    found[owner].push(views.blocks[index]);
                }
            }
            for ((id, _, blocks), found) in observers.iter().zip(found) {
                assert!(found == *blocks && views.get(*id).0 == found);
            }
            assert!(views.blocks.len() < 40 * 50);
        }
    }

    #[test]
    fn a_cell_is_found_on_both_sides_of_zero() {
        let blocks = Bounds::around(IVec2::ZERO, 1).iter();
        let blocks: Vec<_> = blocks.map(|block| ViewBlock { block, open: 1, seen: 0 }).collect();
        for cell in Bounds::around(IVec2::ZERO, 20).iter() {
            let is_corner = cell % 8 == IVec2::ZERO && cell.abs().max_element() <= 8;
            assert_eq!(View(&blocks).is_open(cell), is_corner);
        }
    }
}
