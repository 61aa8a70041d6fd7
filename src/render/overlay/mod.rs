//! Fog that is drawn over the scene, with soft edges.

mod custom_shader;
mod desaturate;
mod outside;
mod style;

use std::sync::LazyLock;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{
    audience::Audience,
    panels::{PanelKey, Panels, Sheet, TILES_WGSL},
    screen::DrawnMaps,
    shade::{Area, Pass, Program, Shade, ShadeMaterial, Shades},
};
use crate::{
    display::{FogOfWar, Onlooker, Onlookers, Palette, Viewer},
    space::{SightPlane, SpaceId, Spaces},
    support::warnings::Warnings,
};
use custom_shader::CustomShaders;

pub use style::{FogFill, FogOverlay};

pub(super) use desaturate::{desaturate_cameras, plugin};

const OVERLAY_WGSL: &str = include_str!("overlay.wgsl");

static PLAIN: LazyLock<Program> = LazyLock::new(|| {
    const FOG: &str = "fn fog(pixel: FogPixel) -> Shade { return styled(pixel); }";
    Program::new("bevy_sightline/overlay.wgsl", &[TILES_WGSL, OVERLAY_WGSL, FOG])
});

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Panel(PanelKey),
    /// One of the rectangles that the panels leave out.
    Outside {
        holder: Entity,
        space: SpaceId,
        onlooker: Onlooker,
        index: usize,
    },
}

/// The style of a sheet that has none. In 3D the ground goes on past the map, and the outer faces of its walls lie there.
fn default_style(sheet: &Sheet, panels: &Panels, spaces: &Spaces) -> FogOverlay {
    let is_apart = |other: &Sheet| spaces.offset_between(sheet.space, other.space).is_none();
    FogOverlay::default()
        .with_fills_outside(spaces.plane == SightPlane::XZ && !panels.sheets.iter().any(is_apart))
}

pub(super) fn draw_overlays(
    fogs: Query<(Option<&FogOfWar>, Option<&FogOverlay>), Allow<Disabled>>,
    (panels, maps, onlookers): (Res<Panels>, DrawnMaps, Res<Onlookers>),
    (mut shades, mut custom_shaders): (Shades<(Part, usize)>, Local<CustomShaders>),
    (time, viewer): (Option<Res<Time>>, Res<Viewer>),
    mut warnings: Warnings,
) {
    let mut drawn = Vec::new();
    let seconds = time.map_or(0.0, |time| time.elapsed_secs_f64());
    for sheet in &panels.sheets {
        let &Sheet { holder, space, .. } = sheet;
        let (Some(z), Ok((fog, style))) = (sheet.overlay, fogs.get(holder)) else { continue };
        let layout = &maps.spaces[space].layout;
        // While a world has no chunk there is no tile to measure an edge by, and no edge.
        let tile_layout = (space != SpaceId::OPEN_GROUND).then_some(layout);
        let style = style.and_then(|own| {
            warnings.accept(holder, own.check(tile_layout), "its fog has the default style")
        });
        let mut style =
            style.cloned().unwrap_or_else(|| default_style(sheet, &panels, &maps.spaces));
        // Outside an upper storey is open air.
        style.fills_outside &= maps.spaces[space].stack.own == 0;

        // A game's shader may never compile, so ours is drawn until it has.
        let own_shader = style.shader.as_ref().zip(shades.programs.shaders.as_ref());
        let own_program = own_shader
            .and_then(|(part, shaders)| custom_shaders.get(part, shaders, holder, &mut warnings));
        let is_compiled =
            own_program.as_ref().is_some_and(|program| shades.programs.is_compiled(program));
        let programs = [(!is_compiled).then(|| PLAIN.clone()), own_program];

        let Palette { unexplored, explored, visible } =
            fog.cloned().unwrap_or_default().palette(&viewer);
        let look = ShadeMaterial {
            colors: [unexplored, explored, visible, Vec4::ZERO, Vec4::ZERO],
            ..style.material(tile_layout, seconds, &shades.images)
        };
        let passes = if style.saturation < 1.0 {
            &[Pass::Multiply, Pass::AddAndDesaturate]
        } else {
            shades.passes(style.adds_color())
        };
        let mut draw =
            |part: Part, area, tiles: Option<Handle<Image>>, onlooker, is_in_view: bool| {
                for (index, program) in programs.iter().enumerate() {
                    let Some(program) = program.clone() else { continue };
                    let shade = Shade {
                        material: ShadeMaterial { area, tiles: tiles.clone(), ..look.clone() },
                        program,
                        passes,
                        is_needed: is_in_view && (index == 0 || is_compiled),
                        layers: sheet.layers.clone(),
                        audience: Audience::Onlooker(onlooker),
                        space: Some(space),
                    };
                    drawn.push(((part, index), shade));
                }
            };

        let panels_of =
            |onlooker| sheet.panels.iter().filter(move |key| key.onlooker == Some(onlooker));
        // A lone panel draws all that is outside it too.
        let draws_outside = |onlooker| style.fills_outside && panels_of(onlooker).count() == 1;
        for (key, mut panel) in panels.of(sheet, &maps, z) {
            if key.onlooker.is_some_and(draws_outside) {
                panel.area = panel.area.everywhere();
            }
            draw(
                Part::Panel(key),
                panel.area,
                panel.tiles,
                key.onlooker.unwrap_or_default(),
                panels.is_in_view(key),
            );
        }
        for &(onlooker, _) in onlookers
            .all
            .iter()
            .filter(|(onlooker, _)| style.fills_outside && !draws_outside(*onlooker))
        {
            let inside = panels_of(onlooker);
            for (index, cells) in
                outside::around(inside.map(|key| key.cells()).collect()).into_iter().enumerate()
            {
                let area = Area::new(layout, maps.floor_of(space), cells, z);
                draw(
                    Part::Outside { holder, space, onlooker, index },
                    area,
                    None,
                    onlooker,
                    index == 0,
                );
            }
        }
    }
    custom_shaders.forget_unused();
    shades.draw(drawn);
}
