//! Keeps the memories of ground that is not loaded out of the way, so that a long walk through a world
//! does not slow the updates down.
//!
//! Such a memory is *asleep*. Nothing can end it but its time, or a sight of its target. It wakes when its
//! ground comes back.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    grid::{Bounds, Grid},
    knowledge::Memory,
    sight::Team,
    space::{Space, SpaceKey},
};

/// A memory's team and target.
pub(crate) type MemoryId = (Team, Entity);

/// The memories of all teams. Each is either awake or asleep.
#[derive(Default)]
pub(crate) struct Memories {
    pub awake: BTreeMap<MemoryId, Memory>,
    asleep: BTreeMap<MemoryId, Memory>,
    /// The cell and the id of each sleeping memory, by place. A page has 2⁶ cells on a side.
    by_place: HashMap<SpaceKey, Grid<Vec<(IVec2, MemoryId)>, 6>>,
    /// The sleeping memories that have a time limit, by when they end.
    ends: BTreeSet<(Duration, MemoryId)>,
}

impl Memories {
    pub fn is_empty(&self) -> bool {
        self.awake.is_empty() && self.asleep.is_empty()
    }

    pub fn get(&self, id: MemoryId) -> Option<&Memory> {
        self.awake.get(&id).or_else(|| self.asleep.get(&id))
    }

    /// The place and the time limit of the memory must not be changed through this.
    #[cfg(any(feature = "render", feature = "replicon"))]
    pub fn get_mut(&mut self, id: MemoryId) -> Option<&mut Memory> {
        self.awake.get_mut(&id).or(self.asleep.get_mut(&id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (MemoryId, &Memory)> {
        self.awake.iter().chain(&self.asleep).map(|(&id, memory)| (id, memory))
    }

    /// Adds a memory as awake. It replaces any memory with the same id.
    pub fn insert(&mut self, id: MemoryId, memory: Memory) {
        self.remove(id);
        self.awake.insert(id, memory);
    }

    pub fn remove(&mut self, id: MemoryId) -> Option<Memory> {
        if let Some(memory) = self.awake.remove(&id) {
            return Some(memory);
        }

        // A sleeping memory must also leave both indexes.
        let memory = self.asleep.remove(&id)?;
        if let Some(end) = memory.end() {
            self.ends.remove(&(end, id));
        }
        let cell = memory.body.position.cell;
        let by_place = self.by_place.get_mut(&memory.space)?;
        by_place.at_mut(cell)?.retain(|&(_, sleeper)| sleeper != id);
        by_place.release(cell, Vec::is_empty);
        if by_place.page_count() == 0 {
            self.by_place.remove(&memory.space);
        }
        Some(memory)
    }

    pub(super) fn put_to_sleep(&mut self, id: MemoryId) {
        let Some(memory) = self.awake.remove(&id) else { return };
        let cell = memory.body.position.cell;
        self.by_place
            .entry(memory.space.clone())
            .or_default()
            .at_or_make(cell, |_| Vec::new())
            .push((cell, id));
        if let Some(end) = memory.end() {
            self.ends.insert((end, id));
        }
        self.asleep.insert(id, Memory { is_judged: false, ..memory });
    }

    pub(super) fn has_sleepers_in(&self, space: &SpaceKey) -> bool {
        self.by_place.contains_key(space)
    }

    /// Wakes the memories on some cells of a space, or with `None` all the memories in it.
    pub(super) fn wake(&mut self, space: &SpaceKey, cells: Option<Bounds>) {
        let Some(by_place) = self.by_place.get(space) else { return };
        let cells = cells.unwrap_or_else(|| by_place.covered());
        let mut woken = Vec::new();
        by_place.for_each_under(cells, |_, page| {
            woken.extend(page.iter().filter(|(cell, _)| cells.contains(*cell)).map(|&(_, id)| id));
        });
        for id in woken {
            if let Some(memory) = self.remove(id) {
                self.awake.insert(id, memory);
            }
        }
    }

    pub(super) fn wake_all(&mut self) {
        self.awake.append(&mut self.asleep);
        self.by_place.clear();
        self.ends.clear();
    }

    /// Updates the world positions of the sleeping memories in a space that has moved.
    pub(super) fn move_sleepers_with(&mut self, space: &Space) {
        let Some(by_place) = self.by_place.get(&space.key) else { return };
        for (_, id) in by_place.pages().flat_map(|(_, page)| page) {
            if let Some(memory) = self.asleep.get_mut(id) {
                memory.position = space.layout.to_world(memory.body.position.point);
            }
        }
    }

    /// Ends the sleepers whose time is up, and returns whether there were any.
    pub(super) fn end_expired(&mut self, now: Duration) -> bool {
        let count = self.asleep.len();
        while let Some(&(end, id)) = self.ends.first()
            && end <= now
        {
            self.ends.pop_first();
            self.remove(id);
        }
        self.asleep.len() < count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleeper(memories: &mut Memories, x: i32, seconds: Option<u64>) -> MemoryId {
        let id = (Team(0), Entity::from_raw_u32(x as u32).unwrap());
        let mut memory = Memory::blank(id.1, SpaceKey::of_world("vale"));
        memory.body.position.cell = ivec2(x, 0);
        memory.rules.duration = seconds.map(Duration::from_secs);
        memories.insert(id, memory);
        memories.put_to_sleep(id);
        id
    }

    #[test]
    fn only_those_on_the_ground_that_came_wake() {
        let mut memories = Memories::default();
        let [near, far] = [5, 40].map(|x| sleeper(&mut memories, x, None));
        memories.wake(&SpaceKey::of_world("vale"), Some(Bounds::of_size(uvec2(32, 32))));
        assert!(memories.awake.keys().eq([&near]));
        assert!(memories.get(far).is_some());
    }

    #[test]
    fn a_sleeper_ends_on_time_and_leaves_nothing_behind() {
        let mut memories = Memories::default();
        sleeper(&mut memories, 5, Some(3));
        assert!(!memories.end_expired(Duration::from_secs(2)));
        assert!(memories.end_expired(Duration::from_secs(3)));
        assert!(memories.is_empty() && memories.by_place.is_empty());
    }
}
