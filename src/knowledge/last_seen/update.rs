//! Makes and ends the memories in `LastSeen`, using only what each team can see.

use bevy::prelude::*;

use super::{describe::Describer, judge::Judge};
use crate::{
    grid::Bounds,
    knowledge::{Explored, FogChanges, LastSeen, Memory},
    placement::Roster,
    schedule::clock::Clock,
    sight::{TargetState, TeamMask},
    space::Spaces,
};

impl LastSeen {
    /// Starts the sight update with the given number.
    fn begin_update(&mut self, update: u32, clock: &Clock) {
        self.now = clock.now;
        self.elapsed = clock.elapsed;
        self.lent.as_mut().clear();

        // A value that the game kept aside has missed changes, so every memory must be judged again.
        if self.update != update.wrapping_sub(1) {
            self.memories.wake_all();
            for memory in self.memories.awake.values_mut() {
                memory.is_judged = false;
            }
        }
        self.update = update;
    }

    /// Makes a memory for each team that has lost sight of a target, and drops the glimpses that nobody sees.
    /// Returns whether it made any memory.
    fn remember_the_lost(&mut self, describer: &Describer, clock: &Clock) -> bool {
        let mut has_changed = false;
        self.glimpses.retain(|&target, glimpse| {
            let body = describer.targets.get(target);
            let seen_by = body.map(|body| body.seen_by).unwrap_or_default();
            let mut losers = TeamMask(glimpse.body.seen_by.0 & !seen_by.0);
            // A team knows when one of its own observers is gone, so it needs no memory of that one.
            if body.is_none() || describer.observers.get(target).is_none() {
                losers.0 &= !glimpse.own_side.0;
            }

            for team in losers.iter() {
                let was_added_by_game = self.unplaced.binary_search(&(team, target)).is_ok();
                if was_added_by_game {
                    continue;
                }
                let memory = Memory {
                    time: clock.previous_elapsed,
                    lost_at: clock.now,
                    // A target that is destroyed in plain view has gone nowhere, so its memory does not linger.
                    is_watched: body.is_some(),
                    ..glimpse.clone()
                };
                self.memories.insert((team, target), memory);
                has_changed = true;
            }

            seen_by != TeamMask::default() && describer.remembered.contains(target)
        });
        has_changed
    }

    /// Makes the memories follow a reset, a load, a forgotten area or a named map that has moved. The memories
    /// that the game has just added stay. Returns whether any may have changed.
    fn follow_fog(&mut self, fog: &FogChanges, explored: &Explored, spaces: &Spaces) -> bool {
        if self.memories.is_empty() {
            return false;
        }
        for relocation in &fog.relocations {
            self.memories.wake(&relocation.from.space, Some(relocation.from.footprint.cells()));
            for memory in self.memories.awake.values_mut() {
                memory.relocate(relocation);
            }
        }

        let mut ended = Vec::new();
        if fog.was_replaced {
            for ((team, target), memory) in self.memories.iter() {
                if fog.was_reset || memory.is_on_unexplored_ground(team, explored, spaces) {
                    ended.push((team, target));
                }
            }
        }
        for (space, team, cells) in &fog.forgotten {
            let blocks = Bounds::enclosing(cells.blocks().map(|(block, _)| block));
            self.memories.wake(space, Some(blocks.cells_of_blocks()));
            for (&(owner, target), memory) in &self.memories.awake {
                if owner == *team && memory.space == *space && memory.is_among(cells, spaces) {
                    ended.push((owner, target));
                }
            }
        }

        ended.retain(|id| self.unplaced.binary_search(id).is_err());
        for &id in &ended {
            self.memories.remove(id);
        }
        !ended.is_empty() || !fog.relocations.is_empty() || !fog.forgotten.is_empty()
    }

    /// Ends the memories whose target or place is seen, or whose time is up. Returns whether there were any.
    fn end_memories(&mut self, targets: &Roster<TargetState>, has_sight_changed: bool) -> bool {
        let mut has_changed = self.memories.end_expired(self.now);

        // The glimpses find the sleeping memories of the targets in sight too.
        if has_sight_changed && !self.memories.is_empty() {
            for (&target, glimpse) in &self.glimpses {
                for team in glimpse.body.seen_by.iter() {
                    has_changed |= self.memories.remove((team, target)).is_some();
                }
            }
        }

        self.memories.awake.retain(|&(team, target), memory| {
            let is_place_seen = memory.body.seen_by.contains(team);
            memory.is_watched &= is_place_seen;
            let lingers =
                memory.is_watched && self.now.saturating_sub(memory.lost_at) < memory.rules.linger;
            let is_target_seen =
                targets.get(target).is_some_and(|body| body.seen_by.contains(team));
            let is_expired = memory.end().is_some_and(|end| end <= self.now);

            let ends = is_target_seen || (is_place_seen && !lingers) || is_expired;
            has_changed |= ends;
            !ends
        });
        has_changed
    }
}

pub(crate) fn update_memories(
    mut resource: ResMut<LastSeen>,
    describer: Describer,
    mut judge: Judge,
    fog: Res<FogChanges>,
    explored: Res<Explored>,
    clock: Res<Clock>,
) {
    let is_edited = resource.is_changed();
    let has_sight_changed = judge.changes.has_any;

    // The resource counts as changed only if a memory does.
    let last_seen = resource.bypass_change_detection();
    last_seen.begin_update(judge.changes.update, &clock);

    // Make the new memories. The glimpses still show the last update, so they are taken again only afterwards.
    last_seen.unplaced.sort_unstable();
    describer.place_added(&mut last_seen.memories, &last_seen.unplaced);
    let mut has_changed = !last_seen.unplaced.is_empty();
    has_changed |= last_seen.remember_the_lost(&describer, &clock);
    has_changed |= last_seen.follow_fog(&fog, &explored, &describer.spaces);
    last_seen.unplaced.clear();
    #[cfg(feature = "render")]
    {
        has_changed |= describer.take_looks(last_seen);
    }
    describer.take_glimpses(&mut last_seen.glimpses, has_sight_changed);

    // End the memories that the teams now know to be wrong.
    if !last_seen.memories.is_empty() && (has_sight_changed || has_changed || is_edited) {
        judge.wake(&mut last_seen.memories);
        let awake_count = last_seen.memories.awake.len();
        has_changed |= judge.judge(&mut last_seen.memories);
        has_changed |= last_seen.memories.awake.len() != awake_count;
        has_changed |= judge.environment.spaces.have_maps_changed();
    }
    has_changed |= last_seen.end_memories(&describer.targets, has_sight_changed);
    if has_changed {
        resource.set_changed();
    }
}
