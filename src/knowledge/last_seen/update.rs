//! Makes and ends the memories in `LastSeen`, using only what each team can see.

use bevy::{
    ecs::{
        entity::EntityHashMap, lifecycle::HookContext, system::SystemParam, world::DeferredWorld,
    },
    prelude::*,
};

use super::{memory::flat_transform, store::Memories};
use crate::{
    changes::Edits,
    clock::Clock,
    knowledge::{Explored, FogChanges, LastSeen, Memory, MemoryId, Remembered},
    placement::Roster,
    sight::{
        Environment, Keys, ObserverIndex, ObserverState, SearchInputs, SightChanges, TargetSearch,
        TargetState, TeamMask, Teams,
    },
    space::{Hierarchy, Spaces, TilePosition},
    threads::Threads,
};

#[cfg(feature = "render")]
use {
    super::look::{Ghost, Look, LookInputs},
    bevy::{camera::visibility::RenderLayers, sprite::Anchor},
};

/// Reads targets as they are now.
#[derive(SystemParam)]
pub(crate) struct Describer<'w, 's> {
    spaces: Res<'w, Spaces>,
    targets: Res<'w, Roster<TargetState>>,
    observers: Res<'w, Roster<ObserverState>>,
    teams: Res<'w, Teams>,
    keys: Res<'w, Keys>,
    remembered: Query<'w, 's, (Entity, Ref<'static, Remembered>, Has<TilePosition>)>,
    hierarchy: Hierarchy<'w, 's>,
    #[cfg(feature = "render")]
    looks: Query<
        'w,
        's,
        (Ref<'static, Ghost>, Option<&'static Anchor>, Option<&'static RenderLayers>),
    >,
    #[cfg(feature = "render")]
    look_edits: Edits<'w, 's, LookInputs, With<Ghost>>,
}

impl Describer<'_, '_> {
    /// Gives a memory all that its target has now, apart from its look. False if that is no target.
    fn describe(&self, memory: &mut Memory) -> bool {
        let (Some(&body), Ok((target, rules, is_on_tile))) =
            (self.targets.get(memory.target), self.remembered.get(memory.target))
        else {
            return false;
        };
        memory.set_body(body, &self.spaces);
        memory.rules = *rules;
        memory.pose = flat_transform(self.hierarchy.transform(target));
        let offset =
            if is_on_tile { Vec2::ZERO } else { memory.pose.translation.xy() - memory.position };
        memory.pose.translation = offset.extend(memory.pose.translation.z);
        self.identify(memory);
        true
    }

    fn identify(&self, memory: &mut Memory) {
        let team = self.observers.get(memory.target).map(|observer| observer.vision.team);
        memory.own_side = team.map(|team| self.teams.alliances.side_of(team)).unwrap_or_default();
        memory.key = self.keys.of(memory.target);
    }

    #[cfg_attr(not(feature = "render"), expect(unused_variables))]
    fn take_look(&self, memory: &mut Memory) {
        #[cfg(feature = "render")]
        {
            let inputs = self.looks.get(memory.target).ok();
            memory.look = inputs.map(|(ghost, anchor, layers)| Look::new(&ghost, anchor, layers));
        }
    }

    /// Reads the looks that changed. Says whether a memory got one.
    #[cfg(feature = "render")]
    fn take_looks(&self, last_seen: &mut LastSeen) -> bool {
        let mut edited = Vec::new();
        self.look_edits.list(&mut edited);
        let mut has_changed = false;
        for target in edited {
            if let Some(glimpse) = last_seen.glimpses.get_mut(&target) {
                self.take_look(glimpse);
            }
            // A game may add the `Ghost` only when the target is remembered already.
            if !last_seen.memories.is_empty()
                && self.looks.get(target).is_ok_and(|(ghost, ..)| ghost.is_added())
            {
                for team in TeamMask::ALL.iter() {
                    if let Some(memory) = last_seen
                        .memories
                        .get_mut((team, target))
                        .filter(|memory| memory.look.is_none())
                    {
                        self.take_look(memory);
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    /// Takes a glimpse of each target in sight that may have changed.
    fn take_glimpses(&self, glimpses: &mut EntityHashMap<Memory>, may_have_moved: bool) {
        for (target, rules, _) in &self.remembered {
            let Some(body) = self.targets.get(target).filter(|body| body.seen_by != default())
            else {
                continue;
            };
            if let Some(glimpse) = glimpses.get_mut(&target) {
                if may_have_moved || rules.is_changed() {
                    self.describe(glimpse);
                }
                continue;
            }
            let mut glimpse = Memory::blank(target, self.spaces[body.space].key.clone());
            self.describe(&mut glimpse);
            self.take_look(&mut glimpse);
            glimpses.insert(target, glimpse);
        }
    }

    /// Finds the memories that the game has added on a map.
    fn place_added(&self, memories: &mut Memories, added: &[MemoryId]) {
        for &id in added {
            let Some(mut memory) = memories.remove(id) else { continue };
            let position = memory.position;
            if memory.body.owner.is_none() && self.describe(&mut memory) {
                self.take_look(&mut memory);
                memory.position = position;
            }
            if let Some(memory) = memory.placed(&self.spaces) {
                memories.insert(id, memory);
            }
        }
    }
}

/// A snapshot does not save what can be read again from the targets that are in sight.
pub(crate) fn describe_restored_glimpses(mut last_seen: ResMut<LastSeen>, describer: Describer) {
    for glimpse in last_seen.glimpses.values_mut() {
        if describer.remembered.contains(glimpse.target) {
            describer.identify(glimpse);
            describer.take_look(glimpse);
        }
    }
}

/// Gives the memories that the game has just added what they need of a target that is about to go.
pub(super) fn describe_before_despawn(mut world: DeferredWorld, context: HookContext) {
    let target = context.entity;
    let is_awaited =
        |last_seen: &LastSeen| last_seen.unplaced.iter().any(|&(_, added)| added == target);
    if !world.get_resource::<LastSeen>().is_some_and(is_awaited) {
        return;
    }
    let Some(&body) = world.resource::<Roster<TargetState>>().get(target) else { return };
    let entity = world.entity(target);
    let rules = entity.get().copied().unwrap_or_default();
    let key = entity.get().copied();
    let mut pose =
        flat_transform(entity.get::<GlobalTransform>().copied().unwrap_or_default().affine());
    pose.translation *= Vec3::Z;
    #[cfg(feature = "render")]
    let look = entity.get().map(|ghost| Look::new(ghost, entity.get(), entity.get()));

    let LastSeen { memories, unplaced, .. } = world.resource_mut::<LastSeen>().into_inner();
    for id in unplaced.iter().filter(|&&(_, added)| added == target) {
        if let Some(memory) =
            memories.awake.get_mut(id).filter(|memory| memory.body.owner.is_none())
        {
            memory.body = body;
            memory.rules = rules;
            memory.key = key;
            memory.pose = pose;
            #[cfg(feature = "render")]
            memory.look.clone_from(&look);
        }
    }
}

/// Finds out which teams see the places of memories.
#[derive(SystemParam)]
pub(crate) struct Judge<'w, 's> {
    environment: Environment<'w>,
    changes: Res<'w, SightChanges>,
    observers: Res<'w, Roster<ObserverState>>,
    targets: Res<'w, Roster<TargetState>>,
    teams: Res<'w, Teams>,
    threads: Res<'w, Threads>,
    index: ResMut<'w, ObserverIndex>,
    search: Local<'s, TargetSearch>,
}

impl Judge<'_, '_> {
    /// Wakes the memories whose ground is there now, or may be seen.
    fn wake(&self, memories: &mut Memories) {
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
    fn judge(&mut self, memories: &mut Memories) -> bool {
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
            stand_ins.push(TargetState { owner, ..memory.body });
            stale.push((id, memory));
        }

        let mut seen_by = vec![TeamMask::default(); stand_ins.len()];
        if !stand_ins.is_empty() {
            let places = stand_ins.iter().flat_map(|body| {
                let cells = body.cells(spaces);
                spaces[body.space]
                    .laps_in_extent(cells)
                    .map(move |lap| (body.space, cells.shifted(lap), TeamMask::ALL))
            });
            let mut searchers = Vec::new();
            self.index.find(places, &mut searchers);
            let inputs = SearchInputs {
                environment,
                alliances: &self.teams.alliances,
                observers: &self.observers,
                threads: &self.threads,
            };
            self.search.run(inputs, &searchers, (&stand_ins, &[]), &mut seen_by);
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

impl LastSeen {
    /// Makes a memory for each team that has lost sight of a target. Says whether there was any.
    fn remember_the_lost(&mut self, describer: &Describer, clock: &Clock) -> bool {
        let mut has_changed = false;
        self.glimpses.retain(|&target, glimpse| {
            let body = describer.targets.get(target);
            let seen_by = body.map(|body| body.seen_by).unwrap_or_default();
            // A team knows when one of its own observers is gone.
            let knowing = if body.is_none() { glimpse.own_side } else { seen_by };
            for team in TeamMask(glimpse.body.seen_by.0 & !knowing.0).iter() {
                if self.unplaced.binary_search(&(team, target)).is_err() {
                    let memory = Memory {
                        time: clock.previous_elapsed,
                        lost_at: clock.now,
                        // One that is destroyed in plain view has gone nowhere.
                        is_watched: body.is_some(),
                        ..glimpse.clone()
                    };
                    self.memories.insert((team, target), memory);
                    has_changed = true;
                }
            }
            seen_by != TeamMask::default() && describer.remembered.contains(target)
        });
        has_changed
    }

    /// Makes the memories follow a reset, a load, a forgotten area or a named map that has moved. Those
    /// that the game has just added stay. Says whether any may have changed.
    fn follow_fog(&mut self, fog: &FogChanges, explored: &Explored) -> bool {
        if self.memories.is_empty() || !fog.may_have_shrunk && fog.relocations.is_empty() {
            return false;
        }
        for relocation in &fog.relocations {
            self.memories.wake(&relocation.from.space, Some(relocation.from.footprint.cells()));
            for memory in self.memories.awake.values_mut() {
                memory.relocate(relocation);
            }
        }
        let is_forgotten = |&(id @ (team, _), memory): &(MemoryId, &Memory)| {
            self.unplaced.binary_search(&id).is_err()
                && (fog.was_reset || memory.is_on_unexplored_ground(team, explored))
        };
        let all = self.memories.iter().take_while(|_| fog.may_have_shrunk);
        let forgotten: Vec<_> = all.filter(is_forgotten).map(|(id, _)| id).collect();
        for &id in &forgotten {
            self.memories.remove(id);
        }
        !forgotten.is_empty() || !fog.relocations.is_empty()
    }

    /// Ends the memories whose target or place is seen, or whose time is up. Says whether there were any.
    fn end_memories(&mut self, targets: &Roster<TargetState>, has_sight_changed: bool) -> bool {
        let mut has_changed = self.memories.end_expired(self.now);
        if has_sight_changed && !self.memories.is_empty() {
            for (&target, glimpse) in &self.glimpses {
                for team in glimpse.body.seen_by.iter() {
                    has_changed |= self.memories.remove((team, target)).is_some();
                }
            }
        }
        self.memories.awake.retain(|&(team, target), memory| {
            let is_in_sight = memory.body.seen_by.contains(team);
            memory.is_watched &= is_in_sight;
            let lingers =
                memory.is_watched && self.now.saturating_sub(memory.lost_at) < memory.rules.linger;
            let ends = targets.get(target).is_some_and(|body| body.seen_by.contains(team))
                || is_in_sight && !lingers
                || memory.end().is_some_and(|end| end <= self.now);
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
    // It counts as changed only if a memory does.
    let last_seen = resource.bypass_change_detection();
    last_seen.now = clock.now;
    last_seen.elapsed = clock.elapsed;
    last_seen.lent.as_mut().clear();
    if std::mem::replace(&mut last_seen.update, judge.changes.update)
        != judge.changes.update.wrapping_sub(1)
    {
        last_seen.memories.wake_all();
        last_seen.memories.awake.values_mut().for_each(|memory| memory.is_judged = false);
    }

    last_seen.unplaced.sort_unstable();
    describer.place_added(&mut last_seen.memories, &last_seen.unplaced);
    let mut has_changed = !last_seen.unplaced.is_empty();
    has_changed |= last_seen.remember_the_lost(&describer, &clock);
    has_changed |= last_seen.follow_fog(&fog, &explored);
    last_seen.unplaced.clear();
    #[cfg(feature = "render")]
    {
        has_changed |= describer.take_looks(last_seen);
    }
    describer.take_glimpses(&mut last_seen.glimpses, has_sight_changed);

    if !last_seen.memories.is_empty() && (has_sight_changed || has_changed || is_edited) {
        judge.wake(&mut last_seen.memories);
        let awake_count = last_seen.memories.awake.len();
        has_changed |=
            judge.judge(&mut last_seen.memories) || last_seen.memories.awake.len() != awake_count;
        has_changed |= judge.environment.spaces.have_maps_changed();
    }
    has_changed |= last_seen.end_memories(&describer.targets, has_sight_changed);
    if has_changed {
        resource.set_changed();
    }
}
