//! Finds room for views as they come, grow and go, and puts them in order again now and then.

use bevy::prelude::*;

use super::{Group, Place, Profile, ShortBlock, Stretch, ViewBlock, ViewId, Views};

impl Views {
    /// Moves each view to the slot that its observer has now, and drops the views of those that
    /// have gone.
    ///
    /// `ids` has the [`ViewId`] of every observer, in the order of their slots.
    pub fn follow<'a>(&mut self, ids: impl Iterator<Item = &'a mut ViewId>) {
        let mut before = std::mem::take(&mut self.places);
        let mut moved = Vec::new();
        for (slot, id) in (0..).zip(ids) {
            let mut place = Place::default();
            if let Some(old_slot) = id.0 {
                place = std::mem::take(&mut before[old_slot as usize]);
                if old_slot != slot {
                    self.owners[place.start as usize..][..place.room as usize].fill(slot);
                    self.enrol(old_slot, place, false);
                    moved.push((slot, place));
                }
            }
            *id = ViewId(Some(slot));
            self.places.push(place);
        }

        // The places that no observer has taken are those of the observers that have gone.
        for (slot, place) in (0..).zip(before) {
            self.enrol(slot, place, false);
            self.leave(place);
        }

        // A view is enrolled under its new slot only now, when the last view in that slot is out.
        for (slot, place) in moved {
            self.enrol(slot, place, true);
        }
    }

    /// Empties the room of a view, which stays unused until the views are packed.
    fn leave(&mut self, place: Place) {
        self.open[place.used()].fill(0);
        self.seen[place.used()].fill(0);
        self.stray_count += place.room as usize;
    }

    /// Stores the new view of an observer. Unless it `is_recast`, the view must have the same
    /// blocks and open cells as before.
    #[inline]
    pub fn set(&mut self, slot: u32, profile: Profile, is_recast: bool, view: &[ViewBlock]) {
        let mut place = self.places[slot as usize];
        let has_new_profile = profile != place.profile;
        if has_new_profile {
            self.enrol(slot, place, false);
        } else if is_recast && profile.window.is_none() {
            self.enrol_difference(slot, place, view);
        }

        if view.len() > place.room as usize || profile.group != place.profile.group {
            self.leave(place);
            place.room = (view.len() + view.len() / 8 + 1) as u32;
            place.start = self.add_room(slot, profile.group, place.room as usize);
            place.length = 0;
            self.stray_count += place.room as usize;
        }

        place.profile = profile;
        // Fog reads whole stretches, so the blocks that the view no longer has must be empty.
        for index in place.used().skip(view.len()) {
            self.open[index] = 0;
            self.seen[index] = 0;
        }
        place.length = view.len() as u32;
        place.first = view.first().map_or(IVec2::ZERO, |view_block| view_block.block);
        for (index, view_block) in place.used().zip(view) {
            self.blocks[index] = ShortBlock::new(view_block.block);
            self.open[index] = view_block.open;
            self.reached[index] = view_block.reached;
            self.seen[index] = view_block.seen;
        }
        self.places[slot as usize] = place;
        if has_new_profile {
            self.enrol(slot, place, true);
        }
    }

    /// Adds room for a view at the end of the arrays. Returns the index at which the room starts.
    #[inline(never)]
    fn add_room(&mut self, slot: u32, group: Group, room: usize) -> u32 {
        let start = self.blocks.len();
        let end = u32::try_from(start + room).expect("the views fit in memory") as usize;
        if end > self.blocks.capacity() {
            // The arrays are large, so doubling would waste much.
            self.reserve(room + start / 8);
        }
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
        start as u32
    }

    fn reserve(&mut self, count: usize) {
        self.blocks.reserve_exact(count);
        self.open.reserve_exact(count);
        self.reached.reserve_exact(count);
        self.seen.reserve_exact(count);
        self.owners.reserve_exact(count);
    }

    /// Puts the views in order again and closes the gaps, if many have moved or gone.
    pub fn pack_if_scattered(&mut self) {
        let most_strays = self.blocks.len() / 3 + 64;
        if self.stray_count <= most_strays {
            return;
        }
        let mut order: Vec<_> = (0..self.places.len() as u32).collect();
        // Cones turn in the order of their slots, and so go through the arrays from one end to the other.
        order.sort_by_cached_key(|&slot| {
            let Profile { group, has_cone, .. } = self.places[slot as usize].profile;
            (group, has_cone)
        });

        let mut old = std::mem::take(self);
        self.watchers = std::mem::take(&mut old.watchers);
        self.places = old.places.clone();
        // A view that was larger before is likely to be so again.
        let room_of = |place: &Place| place.room.min(2 * place.length) as usize;
        let room: usize = old.places.iter().map(room_of).sum();
        self.reserve(room + room / 6);
        for slot in order {
            let from = old.places[slot as usize];
            let room = room_of(&from);
            let start = self.add_room(slot, from.profile.group, room);
            let place = Place { start, room: room as u32, ..from };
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
    use crate::sight::Team;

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
            let group = Group { team: *team, ..default() };
            views.set(slot, Profile { group, ..default() }, true, blocks);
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
}
