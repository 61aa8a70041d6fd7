//! Fog that is drawn over the scene, with round edges.

mod custom_shader;
mod desaturate;
mod outside;
mod style;

use bevy::{asset::uuid_handle, ecs::entity_disabling::Disabled, prelude::*};

use super::{
    audience::Audience,
    panels::{PanelKey, Panels, TILES_WGSL},
    shade::{Area, Shade, ShadeMaterial, Shades, add_shader},
};
use crate::{
    display::{Cameras, FogOfWar, Palette, Viewer},
    sight::Team,
    space::{SpaceId, Spaces},
    warnings::Warnings,
};
use custom_shader::CustomShaders;

pub use style::{FogFill, FogOverlay};

pub(super) use desaturate::desaturate_cameras;

const SHADER: Handle<Shader> = uuid_handle!("5c0b7b0e-8d0a-4b52-9d54-2f6f3f1a7c01");
const OVERLAY_WGSL: &str = include_str!("overlay.wgsl");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Panel(PanelKey),
    /// One of the rectangles that the panels leave out.
    Outside {
        holder: Entity,
        space: SpaceId,
        team: Team,
        index: usize,
    },
}

pub(super) fn draw_overlays(
    fogs: Query<(&FogOfWar, Option<&FogOverlay>), Allow<Disabled>>,
    (panels, spaces, cameras): (Res<Panels>, Res<Spaces>, Res<Cameras>),
    (mut shades, mut shaders): (Shades<Part>, CustomShaders),
    (time, viewer): (Option<Res<Time>>, Res<Viewer>),
    mut warnings: Warnings,
) {
    let mut drawn = Vec::new();
    let plain = FogOverlay::default();
    let seconds = time.map_or(0.0, |time| time.elapsed_secs_f64());
    for sheet in &panels.sheets {
        let (Some(z), Ok((fog, style))) = (sheet.overlay, fogs.get(sheet.holder)) else { continue };
        let holder = sheet.holder;
        let space = sheet.space;
        let layout = &spaces[sheet.space].layout;
        // While a world has no chunk there is no tile to measure an edge by, and no edge.
        let tile_layout = (space != SpaceId::OPEN_GROUND).then_some(layout);
        let style = style.and_then(|own| {
            warnings.accept(holder, own.check(tile_layout), "its fog has the default style")
        });
        let style = style.unwrap_or(&plain);
        let shader =
            style.shader.as_ref().and_then(|shader| shaders.get(shader, holder, &mut warnings));
        let Palette { unexplored, explored, visible } = fog.palette(&viewer);
        let look = ShadeMaterial {
            colors: [unexplored, explored, visible],
            shader: shader.unwrap_or(SHADER),
            ..style.material(tile_layout, seconds, &shades.images)
        };
        let shade = |area, tiles, team| Shade {
            material: ShadeMaterial { area, tiles, ..look.clone() },
            needs_second_pass: style.needs_second_pass(),
            layers: sheet.layers.clone(),
            audience: Audience::team(team, &cameras),
            space: Some(space),
        };

        for (key, panel) in panels.of(sheet, layout, z) {
            drawn.push((
                Part::Panel(key),
                shade(panel.area, panel.tiles, key.team.unwrap_or_default()),
            ));
        }
        for team in cameras.teams.iter().filter(|_| style.fills_outside) {
            let inside = sheet.panels.iter().filter(|key| key.team == Some(team));
            for (index, cells) in
                outside::around(inside.map(|key| key.cells()).collect()).into_iter().enumerate()
            {
                let part = Part::Outside { holder, space, team, index };
                drawn.push((part, shade(Area::new(layout, cells, z), None, team)));
            }
        }
    }
    shaders.forget_unused();
    shades.draw(drawn);
}

pub(super) fn plugin(app: &mut App) {
    const PLAIN: &str = "fn fog(pixel: FogPixel) -> Shade { return styled(pixel); }";
    add_shader(app, &SHADER, "overlay", &[TILES_WGSL, OVERLAY_WGSL, PLAIN]);
    desaturate::plugin(app);
}
