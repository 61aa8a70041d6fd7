use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::LightMap;
use crate::{
    map::{Maps, PerMap, SightMap},
    warnings::{Warnings, check_fraction},
};

/// How lit a map is where no [`LightSource`](crate::LightSource) shines, from 0 (dark) to 1 (the default).
///
/// It goes on the map's entity. Of several on one map, the darkest counts.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct Ambient(pub f32);

pub(super) fn read_ambient(
    (maps, mut lights): (Res<Maps>, ResMut<PerMap<LightMap>>),
    sources: Query<(Entity, &Ambient), Allow<Disabled>>,
    mut darkest: Local<Vec<f32>>,
    mut warnings: Warnings,
) {
    darkest.clear();
    darkest.resize(maps.id_limit(), 1.0);
    for (holder, &Ambient(level)) in &sources {
        let Some(map) = maps.held_by(holder) else { continue };
        let level = check_fraction("an Ambient outside 0 to 1", level);
        let level = warnings.accept(holder, level, "it darkens nothing").unwrap_or(1.0);
        darkest[map.index()] = darkest[map.index()].min(level);
    }

    let lights = lights.bypass_change_detection();
    lights.follow(&maps, |_| LightMap::default());
    for (id, map) in maps.iter() {
        lights[id].begin_update(darkest[id.index()], &map.layout);
    }
}
