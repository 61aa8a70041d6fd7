//! The light that a map has where no lamp shines.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::LightMap;
use crate::{
    space::{MapOrWorld, PerSpace, SightMap, SightWorld, Spaces},
    support::warnings::{Warnings, check_fraction, describe},
};

/// Makes a map dark. Its value is the light where no [`LightSource`](crate::LightSource) shines, from
/// 0 (dark) to 1 (the default).
///
/// Put it on the entity of a map or a world. If a space has several, the darkest counts.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::Ambient;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert(Ambient(0.2));
/// # }
/// ```
#[doc(alias = "darkness", alias = "night")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct Ambient(pub f32);

impl Default for Ambient {
    /// Full daylight.
    fn default() -> Self {
        Self(1.0)
    }
}

/// Finds the darkest [`Ambient`] of each space, and starts the update of its light map.
pub(super) fn read_ambient(
    spaces: Res<Spaces>,
    mut lights: ResMut<PerSpace<LightMap>>,
    sources: Query<(Entity, &Ambient), Allow<Disabled>>,
    worlds: Query<(), (With<SightWorld>, Allow<Disabled>)>,
    mut darkest: Local<Vec<f32>>,
    mut warnings: Warnings,
) {
    darkest.clear();
    darkest.resize(spaces.id_limit(), 1.0);
    for (holder, &Ambient(level)) in &sources {
        let Some(MapOrWorld { space, map }) = spaces.held_by(holder) else { continue };
        let is_part_of_world =
            map.is_some() && spaces[space].is_world() && !worlds.contains(holder);
        if is_part_of_world {
            let fault = describe("an Ambient, but is only a part of its world", level);
            const CONSEQUENCE: &str = "it darkens all of that while it is loaded. Put it on the `SightWorld`, and light the rest with a `LightSource`";
            warnings.report_for_group(spaces.entity_of(space), holder, fault, CONSEQUENCE);
        }

        let level = check_fraction("an Ambient outside 0 to 1", level);
        let level = warnings.accept(holder, level, "it darkens nothing").unwrap_or(1.0);
        darkest[space.index()] = darkest[space.index()].min(level);
    }

    let lights = lights.bypass_change_detection();
    lights.follow(&spaces, |_| LightMap::default());
    for (id, space) in spaces.iter() {
        lights[id].begin_update(darkest[id.index()], space);
    }
}
