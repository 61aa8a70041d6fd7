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
    display::{Cameras, DrawsFog, FogOfWar, Palette},
    sight::Team,
    space::{SpaceId, Spaces},
    warnings::Warnings,
};
use custom_shader::CustomShaders;

pub use style::{FogFill, FogStyle};

pub(super) use desaturate::desaturate_cameras;

const SHADER: Handle<Shader> = uuid_handle!("5c0b7b0e-8d0a-4b52-9d54-2f6f3f1a7c01");
const OVERLAY_WGSL: &str = include_str!("overlay.wgsl");

/// Draws [`FogOfWar`] with round, soft edges, over tiles and sprites alike, in place of tinting each tile.
///
/// The soft edge lies on explored tiles, so a black tint hides all that is unexplored, and a wall that was seen shows
/// whole. It multiplies what is under it by the tints' colours, and ignores their alpha. A
/// [`FogStyle`] adds mist, textures and more.
///
/// It works on every layout, and across the seams of a [`SightWorld`](crate::SightWorld). It needs
/// [`SightlinePlugin`](crate::SightlinePlugin) to be added after `DefaultPlugins`.
///
/// It is drawn on the `RenderLayers` of the map's tilemaps, or on those of a level entity that has some.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{FogOverlay, prelude::*};
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert((FogOfWar::default(), FogOverlay::default()));
/// # }
/// ```
#[doc(alias = "shroud", alias = "smooth fog")]
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(FogOfWar, DrawsFog)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct FogOverlay {
    /// Its world z. What has a higher z is drawn clear of the fog. The default is 900.
    ///
    /// It sets only the draw order. The overlay is drawn even outside a camera's near and far planes.
    pub z: f32,
}

impl Default for FogOverlay {
    fn default() -> Self {
        Self { z: 900.0 }
    }
}

impl FogOverlay {
    /// Sets [`z`](Self::z).
    pub fn with_z(self, z: f32) -> Self {
        Self { z }
    }
}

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
    fogs: Query<(&FogOfWar, Option<&FogStyle>), Allow<Disabled>>,
    (panels, spaces, cameras): (Res<Panels>, Res<Spaces>, Res<Cameras>),
    (mut shades, mut shaders): (Shades<Part>, CustomShaders),
    time: Option<Res<Time>>,
    mut warnings: Warnings,
) {
    let mut drawn = Vec::new();
    let plain = FogStyle::default();
    let seconds = time.map_or(0.0, |time| time.elapsed_secs_f64());
    for sheet in &panels.sheets {
        let (Some(z), Ok((fog, style))) = (sheet.overlay, fogs.get(sheet.holder)) else { continue };
        let holder = sheet.holder;
        let space = sheet.space;
        let layout = &spaces[sheet.space].layout;
        let style = style
            .and_then(|own| warnings.accept(holder, own.check(), "its fog has the default style"));
        let style = style.unwrap_or(&plain);
        let shader =
            style.shader.as_ref().and_then(|shader| shaders.get(shader, holder, &mut warnings));
        let Palette { unexplored, explored, visible } = fog.palette();
        let look = ShadeMaterial {
            colors: [unexplored, explored, visible],
            shader: shader.unwrap_or(SHADER),
            ..style.material(seconds, &shades.images)
        };
        let shade = |area, tiles, team| Shade {
            material: ShadeMaterial { area, tiles, ..look.clone() },
            needs_second_pass: style.needs_second_pass(),
            layers: sheet.layers.clone(),
            audience: Audience::team(team, &cameras),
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
