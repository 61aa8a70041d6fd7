//! Draws a [`FogOverlay`]: fog that lies over the scene, with soft edges.
//!
//! Each panel of a sheet gets one shade. If the fog also fills what is off the map, `outside` covers the
//! rest of the plane with a few more. `style` has the settings, `custom_shader` takes in a game's own
//! shader, and `desaturate` is a pass that greys explored ground afterwards.
//!
//! A map that is only tinted gets a *backdrop*: a plain overlay that lies under its tiles, and blackens only what
//! is unexplored. Without it, black tiles would stand out against the background and give the level's shape away.

mod custom_shader;
mod desaturate;
mod outside;
mod style;

use std::sync::LazyLock;

use bevy::{camera::visibility::RenderLayers, ecs::entity_disabling::Disabled, prelude::*};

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

static BUILT_IN_PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    const FOG: &str = "fn fog(pixel: FogPixel) -> Shade { return styled(pixel); }";
    Program::new("bevy_sightline/overlay.wgsl", &[TILES_WGSL, OVERLAY_WGSL, FOG])
});

/// One rectangle of an overlay.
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

/// Names one shade. A part has two while the game's own shader is being compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ShadeKey {
    part: Part,
    is_custom: bool,
}

/// What all shades of one sheet have in common.
struct SheetLook<'a> {
    material: ShadeMaterial,
    passes: &'static [Pass],
    /// The program with the game's own shader, if it has one.
    custom_program: Option<Program>,
    is_custom_compiled: bool,
    layers: &'a RenderLayers,
    space: SpaceId,
}

/// Where one part is, and who is shown it.
struct PlacedPart {
    part: Part,
    area: Area,
    tiles: Option<Handle<Image>>,
    onlooker: Onlooker,
    /// The camera must show nothing until this part can be drawn.
    is_needed: bool,
}

impl SheetLook<'_> {
    /// Adds the shades of one part. A game's shader may never compile, so ours is drawn until it has.
    fn add_shades(&self, placed: &PlacedPart, drawn: &mut Vec<(ShadeKey, Shade)>) {
        let PlacedPart { part, area, ref tiles, onlooker, is_needed } = *placed;
        let shade = |program: &Program, is_needed: bool| Shade {
            material: ShadeMaterial { area, tiles: tiles.clone(), ..self.material.clone() },
            program: program.clone(),
            passes: self.passes,
            is_needed,
            layers: self.layers.clone(),
            audience: Audience::Onlooker(onlooker),
            space: Some(self.space),
        };
        if !self.is_custom_compiled {
            drawn.push((ShadeKey { part, is_custom: false }, shade(&BUILT_IN_PROGRAM, is_needed)));
        }
        if let Some(program) = &self.custom_program {
            let is_needed = is_needed && self.is_custom_compiled;
            drawn.push((ShadeKey { part, is_custom: true }, shade(program, is_needed)));
        }
    }
}

/// Returns the style of a sheet that has none.
///
/// In 3D the ground goes on past the map, and the outer faces of its walls lie there. So the fog fills
/// the outside, unless it would cover another map.
fn default_style(sheet: &Sheet, panels: &Panels, spaces: &Spaces) -> FogOverlay {
    let is_apart = |other: &Sheet| spaces.offset_between(sheet.space, other.space).is_none();
    let fills_outside = spaces.plane == SightPlane::XZ && !panels.sheets.iter().any(is_apart);
    FogOverlay::default().with_fills_outside(fills_outside)
}

/// Calls `draw` for each panel of a sheet, and then for each rectangle outside the panels.
fn for_each_part(
    sheet: &Sheet,
    z: f32,
    fills_outside: bool,
    panels: &Panels,
    maps: &DrawnMaps,
    onlookers: &Onlookers,
    mut draw: impl FnMut(PlacedPart),
) {
    let &Sheet { holder, space, .. } = sheet;
    let panels_of =
        |onlooker| sheet.panels.iter().filter(move |key| key.onlooker == Some(onlooker));
    // A lone panel draws all that is outside it too.
    let has_lone_panel = |onlooker| panels_of(onlooker).count() == 1;

    for (key, panel) in panels.materials_of(sheet, maps, z) {
        let draws_outside = fills_outside && key.onlooker.is_some_and(has_lone_panel);
        draw(PlacedPart {
            part: Part::Panel(key),
            area: if draws_outside { panel.area.everywhere() } else { panel.area },
            tiles: panel.tiles,
            onlooker: key.onlooker.unwrap_or_default(),
            is_needed: panels.is_in_view(key),
        });
    }

    for &(onlooker, _) in &onlookers.all {
        if !fills_outside || has_lone_panel(onlooker) {
            continue;
        }
        let inside = panels_of(onlooker).map(|key| key.cells()).collect();
        for (index, cells) in outside::around(inside).into_iter().enumerate() {
            draw(PlacedPart {
                part: Part::Outside { holder, space, onlooker, index },
                area: Area::new(&maps.spaces[space].layout, maps.floor_of(space), cells, z),
                tiles: None,
                onlooker,
                is_needed: index == 0,
            });
        }
    }
}

/// Returns the look of a sheet's backdrop.
fn backdrop_look<'a>(
    sheet: &'a Sheet,
    maps: &DrawnMaps,
    shades: &Shades<ShadeKey>,
) -> SheetLook<'a> {
    let style = FogOverlay::default().with_softness(0.0);
    let material = ShadeMaterial {
        colors: [LinearRgba::BLACK.to_vec4(), Vec4::ONE, Vec4::ONE, Vec4::ZERO, Vec4::ZERO],
        ..style.material(Some(&maps.spaces[sheet.space].layout), 0.0, &shades.images)
    };
    SheetLook {
        material,
        passes: shades.passes(false),
        custom_program: None,
        is_custom_compiled: false,
        layers: &sheet.layers,
        space: sheet.space,
    }
}

/// Draws the fog of each sheet that has an overlay or a backdrop.
pub(super) fn draw_overlays(
    fogs: Query<(Option<&FogOfWar>, Option<&FogOverlay>), Allow<Disabled>>,
    panels: Res<Panels>,
    maps: DrawnMaps,
    onlookers: Res<Onlookers>,
    viewer: Res<Viewer>,
    time: Option<Res<Time>>,
    mut shades: Shades<ShadeKey>,
    mut custom_shaders: Local<CustomShaders>,
    mut warnings: Warnings,
) {
    let mut drawn = Vec::new();
    let seconds = time.map_or(0.0, |time| time.elapsed_secs_f64());
    for sheet in &panels.sheets {
        let &Sheet { holder, space, .. } = sheet;
        if let Some(z) = sheet.backdrop_z {
            let look = backdrop_look(sheet, &maps, &shades);
            for_each_part(sheet, z, false, &panels, &maps, &onlookers, |part| {
                look.add_shades(&part, &mut drawn);
            });
        }
        let Some(z) = sheet.overlay_z else { continue };
        let Ok((fog, own_style)) = fogs.get(holder) else { continue };

        // While a world has no chunk there is no tile to measure an edge by, and no edge.
        let layout = (space != SpaceId::OPEN_GROUND).then_some(&maps.spaces[space].layout);
        let own_style = own_style.and_then(|style| {
            warnings.accept(holder, style.check(layout), "its fog has the default style")
        });
        let mut style =
            own_style.cloned().unwrap_or_else(|| default_style(sheet, &panels, &maps.spaces));
        // Outside an upper storey is open air.
        style.fills_outside &= maps.spaces[space].stack.own == 0;

        let custom_program = match (&style.shader, &shades.programs.shaders) {
            (Some(shader), Some(assets)) => {
                custom_shaders.get(shader, assets, holder, &mut warnings)
            }
            _ => None,
        };
        let is_custom_compiled =
            custom_program.as_ref().is_some_and(|program| shades.programs.is_compiled(program));

        let Palette { unexplored, explored, visible } =
            fog.cloned().unwrap_or_default().palette(&viewer);
        let material = ShadeMaterial {
            colors: [unexplored, explored, visible, Vec4::ZERO, Vec4::ZERO],
            ..style.material(layout, seconds, &shades.images)
        };
        let passes = if style.saturation < 1.0 {
            &[Pass::Multiply, Pass::AddAndDesaturate]
        } else {
            shades.passes(style.adds_color())
        };

        let layers = &sheet.layers;
        let look =
            SheetLook { material, passes, custom_program, is_custom_compiled, layers, space };
        for_each_part(sheet, z, style.fills_outside, &panels, &maps, &onlookers, |part| {
            look.add_shades(&part, &mut drawn);
        });
    }
    custom_shaders.forget_unused();
    shades.draw(drawn);
}
