//! Makes and ends the memories in `LastSeen`, using only what each team can see.

use bevy::{ecs::world::DeferredWorld, math::Affine3A, prelude::*};

use super::{LastSeen, Remembered, Sighting};
use crate::{
    clock::Clock,
    map::{Hierarchy, MapId, Maps, TilePosition},
    placement::Roster,
    sight::{
        Environment, ObserverIndex, ObserverState, SearchInputs, SightChanges, TargetSearch,
        TargetState, TeamMask, Teams,
    },
    threads::Threads,
};

impl Sighting {
    /// A target as it is now. The times are set when this turns into a memory.
    fn new(target: Entity, state: TargetState, rules: Remembered, maps: &Maps) -> Self {
        let map = &maps[state.map];
        Self {
            position: map.layout.to_world(state.position.point),
            tile: maps.tile_at(state.map, state.position.cell).map(|(_, tile)| tile),
            map: maps.name_at(state.map, state.position.cell).cloned(),
            world: map.name.clone().filter(|_| map.world.is_some()),
            state,
            rules,
            ..Self::blank(target)
        }
    }

    /// Gives a memory that the game has added its map and its tile, unless it is too far from any.
    fn placed(&self, maps: &Maps) -> Option<Self> {
        let known_map = self.map.as_ref().and_then(|_| self.map_in(maps));
        let has_it = |&map: &MapId| {
            maps[map].world.is_some() || maps[map].layout.tile_under(self.position).is_some()
        };
        let map = known_map.filter(has_it).unwrap_or_else(|| maps.at(self.position).0);
        let position = maps[map].layout.try_snap(maps[map].layout.to_lattice(self.position))?;
        let covered =
            if position.cell == self.state.position.cell { self.state.covered } else { default() };
        let state = TargetState { map, position, covered, seen_by: default(), ..self.state };
        let Self { tile, map, world, .. } = Self::new(self.target, state, self.rules, maps);
        Some(Self { tile, map, world, state, ..self.clone() })
    }

    /// The space that it was in, if that is present.
    pub(crate) fn map_in(&self, maps: &Maps) -> Option<MapId> {
        match (&self.world, &self.map) {
            (Some(name), _) => maps.world_named(name),
            (None, Some(name)) => maps.named(name).filter(|&map| maps.contains(map)),
            (None, None) => Some(MapId::OPEN_GROUND).filter(|&ground| maps.contains(ground)),
        }
    }
}

/// Makes a memory for each team that has lost sight of a target, and notes what is in sight now.
pub(super) fn make_memories(
    mut last_seen: ResMut<LastSeen>,
    (clock, changes, maps): (Res<Clock>, Res<SightChanges>, Res<Maps>),
    targets: Res<Roster<TargetState>>,
    remembered: Query<(Entity, Ref<Remembered>, Has<TilePosition>)>,
    hierarchy: Hierarchy,
) {
    let LastSeen { memories, glimpses, unplaced, times, .. } = last_seen.bypass_change_detection();
    let mut has_changed = !unplaced.is_empty();
    *times = (clock.now, clock.elapsed);
    let glimpse_of = |target, state, rules, is_on_tile: bool| {
        let (glimpse, mut pose) = (
            Sighting::new(target, state, rules, &maps),
            flat_transform(hierarchy.transform(target)),
        );
        let offset = if is_on_tile { Vec2::ZERO } else { pose.translation.xy() - glimpse.position };
        pose.translation = offset.extend(pose.translation.z);
        Sighting { pose, ..glimpse }
    };
    unplaced.sort_unstable();
    for &key @ (_, target) in &*unplaced {
        let Some(mut memory) = memories.remove(&key) else { continue };
        if let Some((&state, (_, rules, is_on_tile))) =
            targets.get(target).zip(remembered.get(target).ok())
            && memory.state.owner.is_none()
        {
            let Sighting { position, time, lost_at, is_watched, .. } = memory;
            memory = Sighting {
                position,
                time,
                lost_at,
                is_watched,
                ..glimpse_of(target, state, *rules, is_on_tile)
            };
        }
        memories.extend(memory.placed(&maps).map(|memory| (key, memory)));
    }

    glimpses.retain(|&target, glimpse| {
        let seen_by = targets.get(target).map(|state| state.seen_by).unwrap_or_default();
        let lost = glimpse.state.seen_by.iter().filter(|&team| !seen_by.contains(team));
        for team in lost.filter(|&team| unplaced.binary_search(&(team, target)).is_err()) {
            // One that is destroyed in plain view has gone nowhere.
            let is_watched = targets.get(target).is_some();
            let (time, lost_at) = (clock.previous_elapsed, clock.now);
            memories
                .insert((team, target), Sighting { time, lost_at, is_watched, ..glimpse.clone() });
            has_changed = true;
        }
        seen_by != TeamMask::default() && remembered.contains(target)
    });
    unplaced.clear();

    for (target, rules, is_on_tile) in &remembered {
        let Some(&state) = targets.get(target).filter(|state| state.seen_by != default()) else {
            continue;
        };
        if changes.has_any || rules.is_changed() || !glimpses.contains_key(&target) {
            glimpses.insert(target, glimpse_of(target, state, *rules, is_on_tile));
        }
    }
    if has_changed {
        last_seen.set_changed();
    }
}

/// Gives the memories that the game has just added what they need of a target that is about to go.
pub(super) fn describe_before_despawn(mut world: DeferredWorld, target: Entity) {
    let Some(&state) = world.resource::<Roster<TargetState>>().get(target) else { return };
    let rules = world.get(target).copied().unwrap_or_default();
    let mut pose =
        flat_transform(world.get::<GlobalTransform>(target).copied().unwrap_or_default().affine());
    pose.translation *= Vec3::Z;
    let Some(mut last_seen) = world.get_resource_mut::<LastSeen>() else { return };
    let LastSeen { memories, unplaced, .. } = last_seen.bypass_change_detection();
    for key in unplaced.iter().filter(|key| key.1 == target) {
        if let Some(memory) = memories.get_mut(key).filter(|it| it.state.owner.is_none()) {
            (memory.state, memory.rules, memory.pose) = (state, rules, pose);
        }
    }
}

/// A transform that draws a sprite as `world` does. Sprites are flat, so their z scale may be 0,
/// and a matrix like that has no rotation to take from it.
fn flat_transform(mut world: Affine3A) -> Transform {
    world.matrix3.z_axis = world.matrix3.x_axis.cross(world.matrix3.y_axis).normalize_or_zero();
    if world.matrix3.z_axis == Vec3A::ZERO {
        return Transform::from_translation(world.translation.into()).with_scale(Vec3::Z);
    }
    GlobalTransform::from(world).compute_transform()
}

/// Ends the memories whose target or place is seen, or whose time is up.
pub(super) fn end_memories(
    mut last_seen: ResMut<LastSeen>,
    (clock, changes, teams): (Res<Clock>, Res<SightChanges>, Res<Teams>),
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (environment, threads, mut index): (Environment, Res<Threads>, ResMut<ObserverIndex>),
    (mut search, mut stand_ins): (Local<TargetSearch>, Local<Vec<TargetState>>),
) {
    let may_have_news = changes.has_any || last_seen.is_changed();
    let (LastSeen { memories, update, .. }, maps) =
        (last_seen.bypass_change_detection(), &*environment.maps);
    if std::mem::replace(update, changes.update) != changes.update.wrapping_sub(1) {
        memories.values_mut().for_each(|memory| memory.is_judged = false);
    }
    let mut has_changed = false;
    let mut stale = Vec::new();
    stand_ins.clear();
    for memory in memories.values_mut().take_while(|_| may_have_news) {
        if !memory.is_judged || !maps.changed.is_empty() {
            let map = memory.map_in(maps);
            memory.is_judged &= map.is_some_and(|map| !maps[map].has_changed);
            let Some(map) = map else {
                memory.state.seen_by = default();
                continue;
            };
            memory.state.map = map;
            if maps[map].has_changed {
                memory.position = maps[map].layout.to_world(memory.state.position.point);
                has_changed = true;
            }
        }
        if !memory.is_judged || changes.may_affect(&memory.state, &environment) {
            // The index of an entity that has gone may pass to another.
            let owner = memory.state.owner.filter(|_| targets.get(memory.target).is_some());
            stand_ins.push(TargetState { owner, ..memory.state });
            stale.push(memory);
        }
    }
    let (mut searchers, mut seen_by) = (Vec::new(), vec![default(); stand_ins.len()]);
    if !stand_ins.is_empty() {
        let (observers, alliances) = (&*observers, &teams.alliances);
        let places = stand_ins.iter().map(|it| (it.map, it.cells(maps), TeamMask::ALL));
        index.bypass_change_detection().find(places, &mut searchers);
        let inputs =
            SearchInputs { environment: &environment, alliances, observers, threads: &threads };
        search.run(inputs, &searchers, (&stand_ins, &[]), &mut seen_by);
    }
    for ((memory, stand_in), seen_by) in stale.into_iter().zip(&*stand_ins).zip(seen_by) {
        // Ground that is not loaded may be seen as a wall, which says nothing about who is there.
        let (obstacles, cell) = (environment.of(stand_in.map).obstacles, stand_in.position.cell);
        let is_real_place = obstacles.is_loaded(cell) || !obstacles.is_wall(cell);
        memory.state.seen_by = if is_real_place { seen_by } else { default() };
        memory.is_judged = true;
    }

    memories.retain(|&(team, target), memory| {
        let (age, is_in_sight) =
            (clock.now.saturating_sub(memory.lost_at), memory.state.seen_by.contains(team));
        memory.age = age;
        memory.is_watched &= is_in_sight;
        let lingers = memory.is_watched && age < memory.rules.linger;
        let ends = targets.get(target).is_some_and(|state| state.seen_by.contains(team))
            || is_in_sight && !lingers
            || memory.rules.duration.is_some_and(|duration| age >= duration);
        has_changed |= ends;
        !ends
    });
    if has_changed {
        last_seen.set_changed();
    }
}
