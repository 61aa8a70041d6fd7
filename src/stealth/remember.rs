//! Makes and ends the memories in `LastSeen`, using only what each team can see.

use std::sync::Arc;

use bevy::prelude::*;

use super::{LastSeen, Remembered, Sighting};
use crate::{
    clock::Clock,
    map::{Hierarchy, MapId, Maps, Roster, TilePosition},
    sight::{Detection, Lights, ObserverState, SightChanges, SightInputs, TargetState},
};

impl Sighting {
    /// The map that it was on, if that is present.
    pub(crate) fn map_in(&self, maps: &Maps) -> Option<MapId> {
        match &self.map {
            Some(name) => maps.named(name),
            None => maps[0].is_void().then_some(0),
        }
    }
}

pub(super) fn remember(
    (mut last_seen, mut detection): (ResMut<LastSeen>, ResMut<Detection>),
    (clock, changes, maps, lights): (Res<Clock>, Res<SightChanges>, Res<Maps>, Res<Lights>),
    (eyes, bodies): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    targets: Query<(Entity, Ref<Remembered>, Has<TilePosition>)>,
    hierarchy: Hierarchy,
    (mut map_names, mut places): (Local<Vec<Option<Arc<str>>>>, Local<Vec<TargetState>>),
) {
    if maps.rebuilt || map_names.is_empty() {
        *map_names =
            maps.all.iter().map(|map| (!map.is_void()).then(|| map.name.as_str().into())).collect();
    }
    let LastSeen { memories, glimpses } = last_seen.bypass_change_detection();
    let mut has_changed = false;

    glimpses.retain(|&target, glimpse| {
        let teams = bodies.get(target).map(|body| body.seen_by).unwrap_or_default();
        for team in glimpse.body.seen_by.iter().filter(|&team| !teams.contains(team)) {
            // One that is destroyed in plain view has gone nowhere.
            let is_watched = bodies.get(target).is_some();
            let (time, lost_at) = (clock.previous_elapsed, clock.now);
            memories
                .insert((team, target), Sighting { time, lost_at, is_watched, ..glimpse.clone() });
            has_changed = true;
        }
        teams != default() && targets.contains(target)
    });
    for (target, rules, has_tile_position) in &targets {
        let Some(&body) = bodies.get(target).filter(|body| body.seen_by != default()) else {
            continue;
        };
        if changes.changed || rules.is_changed() || !glimpses.contains_key(&target) {
            let layout = &maps[body.map].layout;
            let position = layout.to_world(body.position.point);
            let mut pose = GlobalTransform::from(hierarchy.transform(target)).compute_transform();
            let offset =
                if has_tile_position { Vec2::ZERO } else { pose.translation.xy() - position };
            pose.translation = offset.extend(pose.translation.z);
            let (tile, map) =
                (layout.tile_of(body.position.cell), map_names[body.map as usize].clone());
            // The times are set when it turns into a memory.
            let ((time, lost_at, is_watched), rules) = (default(), *rules);
            glimpses.insert(
                target,
                Sighting {
                    target,
                    position,
                    tile,
                    time,
                    lost_at,
                    map,
                    body,
                    rules,
                    is_watched,
                    pose,
                },
            );
        }
    }

    if changes.changed && !memories.is_empty() {
        places.clear();
        places.extend(
            memories.values().filter_map(|memory| {
                Some(TargetState { map: memory.map_in(&maps)?, ..memory.body })
            }),
        );
        let watch = SightInputs {
            maps: &maps,
            lights: &lights,
            alliances: &changes.alliances,
            eyes: &eyes,
        };
        detection.bypass_change_detection().probe(watch, &mut places);
        let mut places = places.iter();
        for memory in memories.values_mut() {
            let place = memory.map_in(&maps).and_then(|_| places.next());
            memory.body.seen_by = place.map(|place| place.seen_by).unwrap_or_default();
            if let Some(place) = place.filter(|_| maps.moved) {
                memory.position = maps[place.map].layout.to_world(place.position.point);
                has_changed = true;
            }
        }
    }

    memories.retain(|&(team, target), memory| {
        let (age, is_in_sight) = (clock.now - memory.lost_at, memory.body.seen_by.contains(team));
        memory.is_watched &= is_in_sight;
        let lingers = memory.is_watched && age < memory.rules.linger;
        let ends = bodies.get(target).is_some_and(|body| body.seen_by.contains(team))
            || is_in_sight && !lingers
            || memory.rules.duration.is_some_and(|duration| age >= duration);
        has_changed |= ends;
        !ends
    });
    if has_changed {
        last_seen.set_changed();
    }
}
