//! Draws the light that decides what is seen.

mod components;
mod shadows;

use std::sync::LazyLock;

use bevy::{ecs::entity_disabling::Disabled, platform::collections::HashMap, prelude::*};

use super::{
    audience::Audience,
    beams::{BEAMS_WGSL, Beam, BeamTexture, world_area},
    panels::{PanelKey, Panels, TILES_WGSL},
    screen::DrawnMaps,
    shade::{Pass, Program, Shade, ShadeMaterial, Shades, TextureWrites},
};
use crate::{
    display::{Cameras, SightMask},
    geometry::Metric,
    grid::rects_touch,
    light::{Ambient, Lamp, LightSource},
    placement::Roster,
    schedule::{SightStep, Stage, is_in_use},
    sight::Environment,
    space::{SpaceId, Spaces},
    support::warnings::{Warnings, check, describe},
};
use shadows::LampShadows;

pub use components::DrawLight;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/light.wgsl", &[TILES_WGSL, BEAMS_WGSL, include_str!("light.wgsl")])
});

/// The least width of an edge of the light, in tiles.
const SOFTNESS: f32 = 0.7;

/// The shader mixes square roots.
fn root_of(color: Color) -> Vec3 {
    color.to_linear().to_vec3().max(Vec3::ZERO).min(Vec3::splat(1e4)).powf(0.5)
}

pub(super) fn draw_light(
    (looks, sources): (Query<&DrawLight, Allow<Disabled>>, Query<&LightSource>),
    (panels, cameras, lamps): (Res<Panels>, Res<Cameras>, Res<Roster<Lamp>>),
    (maps, masks): (DrawnMaps, Query<(), With<SightMask>>),
    (environment, mut shadows): (Environment, ResMut<LampShadows>),
    (mut shades, mut writes): (Shades<PanelKey>, Option<ResMut<TextureWrites>>),
    mut textures: Local<HashMap<(Entity, SpaceId), BeamTexture>>,
    mut warnings: Warnings,
) {
    let shadows = shadows.bypass_change_detection();
    let mut old_textures = std::mem::take(&mut *textures);
    let mut drawn = Vec::new();
    for sheet in &panels.sheets {
        let Ok(look) = looks.get(sheet.holder) else { continue };
        let key = (sheet.holder, sheet.space);
        let around = environment.of(sheet.space);
        let showing = || cameras.iter().filter(|camera| camera.layers.intersects(&sheet.layers));
        let views: Vec<_> =
            showing().filter_map(|camera| maps.view_of(camera, sheet.space)).collect();
        let shining =
            lamps.iter().take_while(|_| around.light.has_darkness()).flat_map(|(entity, lamp)| {
                lamp.on_all_storeys(&environment.spaces).map(move |lamp| (entity, lamp))
            });
        let on_screen = shining.filter(|(_, lamp)| {
            let area = || world_area(around.layout, lamp.viewpoint.position, lamp.range + SOFTNESS);
            lamp.space == sheet.space && views.iter().any(|&view| rects_touch(view, area()))
        });
        let beams = on_screen.map(|(entity, lamp)| {
            let fade = lamp.range * lamp.falloff;
            Beam {
                layout: around.layout,
                source: lamp.viewpoint.position,
                aim: lamp.aim,
                metric: Metric::Euclidean,
                range: lamp.range + (SOFTNESS - fade).max(0.0) / 2.0,
                near_range: 0.0,
                fade: fade.max(SOFTNESS),
                softness: SOFTNESS,
                color: root_of(sources.get(entity).map_or(Color::WHITE, |source| source.color))
                    .extend(lamp.intensity),
                shadows: shadows.get(entity, &lamp, around.layout.lattice(), around.obstacles),
            }
        });
        let texture = textures.entry(key).or_insert(old_textures.remove(&key).unwrap_or_default());
        let (beams, fits) =
            texture.write(&beams.collect::<Vec<_>>(), &mut shades.images, &mut writes);
        warnings.accept(sheet.holder, fits, "some lights are not drawn");

        let dark = root_of(look.dark);
        let ambient = dark.lerp(root_of(look.ambient), around.light.ambient);
        // A mask shows a wall whole, and only fog knows which side of it is seen.
        let lights_walls = sheet.has_fog || !showing().any(|camera| masks.contains(camera.entity));
        let flags = vec3(sheet.has_fog.into(), lights_walls.into(), 0.0);
        let colors = [dark, ambient, flags, Vec3::ZERO, Vec3::ZERO].map(|color| color.extend(0.0));
        for (key, panel) in panels.of(sheet, &maps, look.z) {
            let shade = Shade {
                material: ShadeMaterial { colors, beams: Some(beams.clone()), ..panel },
                program: PROGRAM.clone(),
                passes: &[Pass::Multiply],
                is_needed: false,
                space: Some(sheet.space),
                layers: sheet.layers.clone(),
                audience: key.onlooker.map_or(Audience::All, Audience::Onlooker),
            };
            drawn.push((key, shade));
        }
    }
    shadows.forget_unused();
    shades.draw(drawn);
}

/// Warns about a `DrawLight` that would draw nothing, or twice.
pub(super) fn check_light(
    holders: Query<Entity, With<DrawLight>>,
    ambients: Query<Entity, (With<Ambient>, Allow<Disabled>)>,
    (panels, spaces): (Res<Panels>, Res<Spaces>),
    mut warnings: Warnings,
) {
    let lit = || {
        panels
            .sheets
            .iter()
            .filter(|sheet| holders.contains(sheet.holder) && !sheet.maps.is_empty())
    };
    for sheet in lit() {
        if !ambients.iter().any(|holder| spaces.space_held_by(holder) == Some(sheet.space)) {
            let fault =
                describe("a DrawLight on a map with no Ambient", spaces[sheet.space].key.name());
            warnings.report(
                sheet.holder,
                fault,
                "all is fully lit. Add one such as `Ambient(0.1)`",
            );
        }
        let other = lit().find(|other| other.space == sheet.space && other.holder < sheet.holder);
        let is_only = check(
            other.is_none(),
            "a second DrawLight for one map or world",
            other.map(|other| other.holder),
        );
        if let Err(fault) = is_only {
            const SO: &str =
                "light is drawn more than once. Keep one, on the level or the `SightWorld`";
            warnings.report_for_group(spaces.entity_of(sheet.space), sheet.holder, fault, SO);
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<LampShadows>().add_systems(
        SightStep,
        shadows::forget_stale_shadows.run_if(is_in_use::<super::Shaded>).in_set(Stage::Display),
    );
}
