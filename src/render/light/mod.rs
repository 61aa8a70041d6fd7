//! Draws the light that decides what is seen.
//!
//! Each lamp on screen is a beam, and each panel of a lit map gets a shade that reads all those beams.
//! `components` has the settings, `shadows` keeps the shadows of the lamps, and `light.wgsl` mixes the light.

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
    obstacles::Scenery,
    placement::Roster,
    schedule::{SightStep, Stage, is_in_use},
    sight::Environment,
    space::{Layout, SpaceId, Spaces},
    support::warnings::{Warnings, describe},
};
use shadows::LampShadows;

pub use components::DrawLight;

/// The width of the edge at which light ends under an overlay, in tiles.
const FOG_SOFTNESS: f32 = 0.6;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::new("bevy_sightline/light.wgsl", &[TILES_WGSL, BEAMS_WGSL, include_str!("light.wgsl")])
});

/// The least width of an edge of the light, in tiles.
const SOFTNESS: f32 = 0.7;

/// The brightest that a channel of a colour is drawn.
const MAX_CHANNEL: f32 = 1e4;

/// Returns the square root of each channel. The shader mixes roots, so that fades look even.
fn root_of(color: Color) -> Vec3 {
    color.to_linear().to_vec3().max(Vec3::ZERO).min(Vec3::splat(MAX_CHANNEL)).powf(0.5)
}

fn beam_of<'a>(
    entity: Entity,
    lamp: &Lamp,
    color: Color,
    layout: &'a Layout,
    obstacles: Scenery,
    shadows: &mut LampShadows,
) -> Beam<'a> {
    let fade = lamp.range * lamp.falloff;
    // A rim that is sharper than `SOFTNESS` is widened to both sides.
    let overhang = (SOFTNESS - fade).max(0.0) / 2.0;
    Beam {
        layout,
        source: lamp.viewpoint.position,
        aim: lamp.aim,
        metric: Metric::Euclidean,
        range: lamp.range + overhang,
        near_range: 0.0,
        fade: fade.max(SOFTNESS),
        softness: SOFTNESS,
        color: root_of(color).extend(lamp.intensity),
        shadows: shadows.get(entity, lamp, layout.lattice(), obstacles),
    }
}

/// Returns the `colors` of the shade, which `light.wgsl` describes.
fn colors_of(
    look: &DrawLight,
    ambient: f32,
    has_fog: bool,
    lights_walls: bool,
    fog_softness: f32,
) -> [Vec4; 5] {
    let dark = root_of(look.dark);
    let ambient = dark.lerp(root_of(look.ambient), ambient);
    let flags = vec4(has_fog.into(), lights_walls.into(), fog_softness, 0.0);
    [dark.extend(0.0), ambient.extend(0.0), flags, Vec4::ZERO, Vec4::ZERO]
}

/// Draws the light on each sheet whose holder has a [`DrawLight`].
pub(super) fn draw_light(
    looks: Query<&DrawLight, Allow<Disabled>>,
    sources: Query<&LightSource>,
    masks: Query<(), With<SightMask>>,
    panels: Res<Panels>,
    cameras: Res<Cameras>,
    lamps: Res<Roster<Lamp>>,
    maps: DrawnMaps,
    environment: Environment,
    mut shadows: ResMut<LampShadows>,
    mut shades: Shades<PanelKey>,
    mut writes: Option<ResMut<TextureWrites>>,
    mut textures: Local<HashMap<(Entity, SpaceId), BeamTexture>>,
    mut warnings: Warnings,
) {
    let shadows = shadows.bypass_change_detection();
    let mut old_textures = std::mem::take(&mut *textures);
    let mut drawn = Vec::new();
    for sheet in &panels.sheets {
        let Ok(look) = looks.get(sheet.holder) else { continue };
        let around = environment.of(sheet.space);
        let sheet_cameras =
            || cameras.iter().filter(|camera| camera.layers.intersects(&sheet.layers));
        let views: Vec<_> =
            sheet_cameras().filter_map(|camera| maps.view_of(camera, sheet.space)).collect();
        let is_on_screen = |lamp: &Lamp| {
            let area = world_area(around.layout, lamp.viewpoint.position, lamp.range + SOFTNESS);
            views.iter().any(|&view| rects_touch(view, area))
        };

        let mut beams = Vec::new();
        if around.light.has_darkness() {
            for (entity, lamp) in lamps.iter() {
                for lamp in lamp.on_all_storeys(&environment.spaces) {
                    if lamp.space == sheet.space && is_on_screen(&lamp) {
                        let color = sources.get(entity).map_or(Color::WHITE, |source| source.color);
                        beams.push(beam_of(
                            entity,
                            &lamp,
                            color,
                            around.layout,
                            around.obstacles,
                            shadows,
                        ));
                    }
                }
            }
        }

        let key = (sheet.holder, sheet.space);
        let texture = textures.entry(key).or_insert(old_textures.remove(&key).unwrap_or_default());
        let (image, fits) = texture.write(&beams, &mut shades.images, &mut writes);
        warnings.accept(sheet.holder, fits, "some lights are not drawn");

        // A mask shows a wall whole, and only fog knows which side of the wall is seen.
        let lights_walls =
            sheet.has_fog || !sheet_cameras().any(|camera| masks.contains(camera.entity));
        // Tints have square edges, and smoky light inside them would look like a fault.
        let fog_softness = if panels.has_overlay(sheet.space) { FOG_SOFTNESS } else { 0.0 };
        let colors =
            colors_of(look, around.light.ambient, sheet.has_fog, lights_walls, fog_softness);
        for (key, panel) in panels.materials_of(sheet, &maps, look.z) {
            let shade = Shade {
                material: ShadeMaterial { colors, beams: Some(image.clone()), ..panel },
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

/// Warns about a `DrawLight` that would draw nothing, or would draw the light a second time.
pub(super) fn check_light(
    holders: Query<Entity, With<DrawLight>>,
    ambients: Query<Entity, (With<Ambient>, Allow<Disabled>)>,
    panels: Res<Panels>,
    spaces: Res<Spaces>,
    mut warnings: Warnings,
) {
    let lit_sheets = || {
        panels
            .sheets
            .iter()
            .filter(|sheet| holders.contains(sheet.holder) && !sheet.maps.is_empty())
    };
    for sheet in lit_sheets() {
        let has_ambient =
            ambients.iter().any(|holder| spaces.space_held_by(holder) == Some(sheet.space));
        if !has_ambient {
            const ADVICE: &str = "all is fully lit. Add one such as `Ambient(0.1)`";
            let fault =
                describe("a DrawLight on a map with no Ambient", spaces[sheet.space].key.name());
            warnings.report(sheet.holder, fault, ADVICE);
        }

        let earlier = lit_sheets()
            .find(|other| other.space == sheet.space && other.holder < sheet.holder)
            .map(|other| other.holder);
        if earlier.is_some() {
            const ADVICE: &str =
                "light is drawn more than once. Keep one, on the level or the `SightWorld`";
            let fault = describe("a second DrawLight for one map or world", earlier);
            warnings.report_for_group(spaces.entity_of(sheet.space), sheet.holder, fault, ADVICE);
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<LampShadows>().add_systems(
        SightStep,
        shadows::forget_stale_shadows.run_if(is_in_use::<super::Shaded>).in_set(Stage::Display),
    );
}
