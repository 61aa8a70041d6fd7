//! Finds out which teams see the places of memories, and which of those are asleep.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::store::Memories;
use crate::{
    placement::Roster,
    sight::{
        Environment, ObserverIndex, ObserverState, SearchInputs, SightChanges, TargetSearch,
        TargetState, Teams,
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
            // Sight crosses the ground of an open world also where that is not loaded.
            if self.changes.has_any
                && !space.is_solid_outside()
                && memories.has_sleepers_in(&space.key)
            {
                for observer in
                    self.observers.members().iter().filter(|observer| observer.vision.space == id)
                {
                    memories.wake(&space.key, Some(observer.window()));
                }
            }
        }
    }

    /// Brings the `seen_by` of each memory up to date. Says whether any memory moved.
    pub fn judge(&mut self, memories: &mut Memories) -> bool {
        let environment = &self.environment;
        let spaces = &*environment.spaces;
        let mut has_moved = false;
        let mut sleepy = Vec::new();
        let mut stale = Vec::new();
        let mut stand_ins = Vec::new();
        for (&id, memory) in &mut memories.awake {
            if !memory.is_judged || spaces[memory.body.space].has_changed {
                let Some(space) = spaces.find(&memory.space) else {
                    sleepy.push(id);
                    continue;
                };
                let position = spaces[space].layout.to_world(memory.body.position.point);
                has_moved |= std::mem::replace(&mut memory.position, position) != position;
                memory.body.space = space;
            } else if !self.changes.may_affect(&memory.body, environment) {
                continue;
            }
            // The index of an entity that has gone may pass to another.
            let owner = memory.body.owner.filter(|_| self.targets.get(memory.target).is_some());
            stand_ins.push(TargetState { owner, has_override: false, ..memory.body });
            stale.push((id, memory));
        }

        let mut seen_by = vec![self.teams.sharing.seeing_all; stand_ins.len()];
        if !stand_ins.is_empty() {
            let inputs = SearchInputs {
                environment,
                teams: &self.teams,
                observers: &self.observers,
                threads: &self.threads,
                makes_lists: false,
            };
            self.search.run(inputs, &mut self.index, &stand_ins, &mut seen_by);
        }

        for ((id @ (team, _), memory), seen_by) in stale.into_iter().zip(seen_by) {
            let obstacles = environment.obstacles(memory.body.space);
            let cell = memory.body.position.cell;
            // Ground that is not loaded may be seen as a wall, which says nothing about who is there.
            let is_real_place = obstacles.is_loaded(cell) || !obstacles.is_wall(cell);
            memory.body.seen_by = if is_real_place { seen_by } else { default() };
            memory.is_judged = true;
            if !obstacles.is_loaded(cell) && !memory.body.seen_by.contains(team) {
                sleepy.push(id);
            }
        }
        for id in sleepy {
            if let Some(memory) = memories.awake.get_mut(&id) {
                memory.body.seen_by = default();
                memory.is_watched = false;
            }
            memories.put_to_sleep(id);
        }
        has_moved
    }
}
