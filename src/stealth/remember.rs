//! Makes and ends the memories in `LastSeen`, using only what each team can see.

use std::time::Duration;

use bevy::{math::Affine3A, prelude::*};

use super::{LastSeen, Remembered, Sighting};
use crate::{
    clock::Clock,
    map::{Hierarchy, MapId, Maps, TilePosition},
    placement::Roster,
    sight::{Environment, ObserverState, SightChanges, TargetSearch, TargetState, TeamMask, Teams},
};

impl Sighting {
    /// A target as it is now. The times are set when this turns into a memory.
    fn new(target: Entity, state: TargetState, rules: Remembered, maps: &Maps) -> Self {
        let map = &maps[state.map];
        Self {
            target,
            position: map.layout.to_world(state.position.point),
            tile: maps.tile_at(state.map, state.position.cell).map(|(_, tile)| tile),
            time: Duration::ZERO,
            lost_at: Duration::ZERO,
            map: maps.name_at(state.map, state.position.cell).cloned(),
            world: map.name.clone().filter(|_| map.world.is_some()),
            state,
            rules,
            is_watched: false,
            pose: Transform::IDENTITY,
        }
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
    let LastSeen { memories, glimpses } = last_seen.bypass_change_detection();
    let mut has_changed = false;
    glimpses.retain(|&target, glimpse| {
        let seen_by = targets.get(target).map(|state| state.seen_by).unwrap_or_default();
        for team in glimpse.state.seen_by.iter().filter(|&team| !seen_by.contains(team)) {
            // One that is destroyed in plain view has gone nowhere.
            let is_watched = targets.get(target).is_some();
            let (time, lost_at) = (clock.previous_elapsed, clock.now);
            memories
                .insert((team, target), Sighting { time, lost_at, is_watched, ..glimpse.clone() });
            has_changed = true;
        }
        seen_by != TeamMask::default() && remembered.contains(target)
    });

    for (target, rules, is_on_tile) in &remembered {
        let Some(&state) = targets.get(target).filter(|state| state.seen_by != default()) else {
            continue;
        };
        if changes.has_any || rules.is_changed() || !glimpses.contains_key(&target) {
            let glimpse = Sighting::new(target, state, *rules, &maps);
            let mut pose = flat_transform(hierarchy.transform(target));
            let offset =
                if is_on_tile { Vec2::ZERO } else { pose.translation.xy() - glimpse.position };
            pose.translation = offset.extend(pose.translation.z);
            glimpses.insert(target, Sighting { pose, ..glimpse });
        }
    }
    if has_changed {
        last_seen.set_changed();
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
    environment: Environment,
    (mut search, mut stand_ins): (Local<TargetSearch>, Local<Vec<TargetState>>),
) {
    let (memories, maps) = (&mut last_seen.bypass_change_detection().memories, &*environment.maps);
    let mut has_changed = false;
    if changes.has_any && !memories.is_empty() {
        let stand_in = |memory: &Sighting| {
            // The index of an entity that has gone may pass to another.
            let owner = memory.state.owner.filter(|_| targets.get(memory.target).is_some());
            Some(TargetState { map: memory.map_in(maps)?, owner, ..memory.state })
        };
        stand_ins.clear();
        stand_ins.extend(memories.values().filter_map(stand_in));
        search.probe(&environment, &teams.alliances, observers.members(), &mut stand_ins);

        // Ground that is not loaded may be seen as a wall, which says nothing about who is there.
        let is_real_place = |it: &&TargetState| {
            let (obstacles, cell) = (environment.of(it.map).obstacles, it.position.cell);
            obstacles.is_loaded(cell) || !obstacles.is_wall(cell)
        };
        let mut stand_ins = stand_ins.iter();
        for memory in memories.values_mut() {
            let stand_in = memory.map_in(maps).and_then(|_| stand_ins.next());
            memory.state.seen_by =
                stand_in.filter(is_real_place).map(|it| it.seen_by).unwrap_or_default();
            if let Some(map) = stand_in.map(|it| &maps[it.map]).filter(|map| map.has_changed) {
                memory.position = map.layout.to_world(memory.state.position.point);
                has_changed = true;
            }
        }
    }

    memories.retain(|&(team, target), memory| {
        let (age, is_in_sight) = (clock.now - memory.lost_at, memory.state.seen_by.contains(team));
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
