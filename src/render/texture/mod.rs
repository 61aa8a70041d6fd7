//! Draws fog into an image, with a pixel for each tile.
//!
//! `component` has the settings. In each frame, `frame` finds the part of a space that a texture shows, and
//! reads its fog into bit grids. `canvas` writes the pixels in which those differ from the last frame's,
//! with the colours from `pixels`.

mod canvas;
mod component;
mod frame;
mod pixels;

use bevy::{
    ecs::entity_disabling::Disabled, math::Affine2, prelude::*, render::renderer::RenderDevice,
};

use super::screen::check_texture_size;
use crate::{
    display::{FogBuffers, Viewer},
    knowledge::{Explored, VisibleTiles},
    placement::Locator,
    sight::{ResolvedMap, Team},
    support::warnings::Warnings,
};
use canvas::Canvas;
use frame::{FogGrids, Frame};
use pixels::replacement_for;

pub use component::{FogTexture, TerrainColors};

/// What a [`FogTexture`] was last drawn from.
#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct DrawnTexture {
    canvas: Option<Canvas>,
    grids: FogGrids,
}

pub(super) fn draw_fog_textures(
    mut textures: Query<
        (Entity, &mut FogTexture, &mut DrawnTexture, Option<&Team>, Option<&TerrainColors>),
        Allow<Disabled>,
    >,
    locator: Locator,
    current: Res<ResolvedMap>,
    viewer: Res<Viewer>,
    visible: Res<VisibleTiles>,
    explored: Res<Explored>,
    buffers: Res<FogBuffers>,
    gpu: Option<Res<RenderDevice>>,
    mut images: ResMut<Assets<Image>>,
    mut warnings: Warnings,
) {
    let spaces = &*locator.spaces;
    for (entity, mut texture, mut drawn, team, terrain_colors) in &mut textures {
        if let Some(new) = replacement_for(&texture.image, entity, &images, &mut warnings) {
            texture.image = new;
        }
        let Some(frame) = Frame::of(&texture, entity, &locator, &current, &mut warnings) else {
            continue;
        };
        let fits = check_texture_size(frame.size(), gpu.as_deref());
        if warnings.accept(entity, fits, "its FogTexture draws nothing").is_none() {
            continue;
        }

        let uv_from_world = match frame.space {
            Some(space) => frame.uv_from_world(&spaces[space].layout),
            None => Affine2::ZERO,
        };
        if texture.uv_from_world != uv_from_world {
            texture.uv_from_world = uv_from_world;
        }

        let team = viewer.in_place_of(team.copied());
        let canvas = Canvas::new(&texture, terrain_colors, frame, team, viewer.has_fog);
        let drawn = drawn.bypass_change_detection();
        let is_intact = drawn.canvas.as_ref() == Some(&canvas) && canvas.fits_its_image(&images);
        if !is_intact || visible.is_changed() || explored.is_changed() {
            let grids = frame.read_fog(team, &canvas.kinds, spaces, &visible, &explored);
            if is_intact {
                canvas.draw_differences(&grids, &drawn.grids, &mut images);
            } else {
                canvas.draw_all(&grids, &mut images);
            }
            drawn.grids = grids;
        }
        canvas.draw_fades(&drawn.grids, &buffers, spaces, &mut images);
        drawn.canvas = Some(canvas);
    }
}
