//! Finds out which teams see the place of each memory, and which memories can sleep.
//!
//! The remembered body stands in for its target, and goes through the same search as a real target does. So a team
//! sees that a place is empty only if it would have seen the target there.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Memory, MemoryId, store::Memories};
use crate::{
    placement::Roster,
    sight::{
        Environment, ObserverIndex, ObserverState, SearchInputs, SightChanges, TargetSearch,
        TargetState, TeamMask, Teams,
    },
    support::threads::Threads,
};

/// Finds out which teams see the places of memories.
#[derive(SystemParam)]
pub(crate) struct Judge<'w, 's> {
    pub environment: Environment<'w>,
    pub changes: Res<'w, SightChanges>,
    observers: Res<'w, Roster<ObserverState>>,
    targets: Res<'w, Roster<TargetState>>,
    teams: Res<'w, Teams>,
    threads: Res<'w, Threads>,
    index: ResMut<'w, ObserverIndex>,
    search: Local<'s, TargetSearch>,
}

impl Judge<'_, '_> {
    /// Wakes the memories whose ground is there now, or may be seen.
    pub fn wake(&self, memories: &mut Memories) {
        let spaces = &*self.environment.spaces;
        for &id in spaces.changed_spaces.iter().filter(|&&id| spaces.contains(id)) {
            if spaces[id].is_world() {
                memories.move_sleepers_with(&spaces[id]);
            } else {
                memories.wake(&spaces[id].key, None);
            }
        }
        for map in spaces.changed_maps.iter().map(|&id| &spaces[id]).filter(|map| map.is_present) {
            memories.wake(&spaces[map.space].key, Some(map.footprint.cells()));
        }

        for (id, space) in spaces.iter() {
            // Sight crosses the ground of an open world even where that ground is not loaded.
            if self.changes.has_any
                && !space.is_solid_outside()
                && memories.has_sleepers_in(&space.key)
            {
                for observer in self.observers.members() {
                    if observer.vision.space == id {
                        memories.wake(&space.key, Some(observer.window()));
                    }
                }
            }
        }
    }

    /// Brings the `seen_by` of each awake memory up to date, and puts the memories on ground that is not loaded to
    /// sleep. Returns whether any memory moved.
    pub fn judge(&mut self, memories: &mut Memories) -> bool {
        let spaces = &*self.environment.spaces;
        let mut has_moved = false;
        let mut to_sleep = Vec::new();
        let mut stale = Vec::new();
        let mut stand_ins = Vec::new();
        for (&id, memory) in &mut memories.awake {
            if !memory.is_judged || spaces[memory.body.space].has_changed {
                let Some(space) = spaces.find(&memory.space) else {
                    to_sleep.push(id);
                    continue;
                };
                let position = spaces[space].layout.to_world(memory.body.position.point);
                has_moved |= memory.position != position;
                memory.position = position;
                memory.body.space = space;
            } else if !self.changes.may_affect(&memory.body, &self.environment) {
                continue;
            }
            stand_ins.push(self.stand_in_for(memory));
            stale.push((id, memory));
        }

        let seen_by = self.teams_seeing(&stand_ins);
        for ((id, memory), seen_by) in stale.into_iter().zip(seen_by) {
            let (team, _) = id;
            let obstacles = self.environment.obstacles(memory.body.space);
            let cell = memory.body.position.cell;
            // Ground that is not loaded may be seen as a wall, which says nothing about who is there.
            let is_real_place = obstacles.is_loaded(cell) || !obstacles.is_wall(cell);
            memory.body.seen_by = if is_real_place { seen_by } else { default() };
            memory.is_judged = true;
            if !obstacles.is_loaded(cell) && !memory.body.seen_by.contains(team) {
                to_sleep.push(id);
            }
        }

        for id in to_sleep {
            put_out_of_sight(memories, id);
        }
        has_moved
    }

    /// The body that is searched for in place of a remembered target.
    fn stand_in_for(&self, memory: &Memory) -> TargetState {
        // The index of an entity that has gone may pass to another.
        let has_gone = self.targets.get(memory.target).is_none();
        let owner = if has_gone { None } else { memory.body.owner };
        TargetState { owner, has_override: false, ..memory.body }
    }

    /// The teams that would see each of some bodies.
    fn teams_seeing(&mut self, bodies: &[TargetState]) -> Vec<TeamMask> {
        let mut seen_by = vec![self.teams.sharing.seeing_all; bodies.len()];
        if !bodies.is_empty() {
            let inputs = SearchInputs {
                environment: &self.environment,
                teams: &self.teams,
                observers: &self.observers,
                threads: &self.threads,
                makes_lists: false,
            };
            self.search.run(inputs, &mut self.index, bodies, &mut seen_by);
        }
        seen_by
    }
}

/// Puts a memory to sleep. Nobody sees the place of a sleeping memory.
fn put_out_of_sight(memories: &mut Memories, id: MemoryId) {
    if let Some(memory) = memories.awake.get_mut(&id) {
        memory.body.seen_by = default();
        memory.is_watched = false;
    }
    memories.put_to_sleep(id);
}
