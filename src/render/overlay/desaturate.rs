//! Takes the colour out of explored ground.
//!
//! Blending cannot mix one channel into another. So the overlay leaves each pixel's saturation in
//! the alpha channel, and a pass over the camera's picture applies it. What is drawn above the
//! overlay makes alpha 1 again, and so keeps its colours.

use bevy::{
    asset::uuid_handle,
    core_pipeline::{
        Core2dSystems,
        fullscreen_material::{FullscreenMaterial, FullscreenMaterialPlugin},
        schedule::Core2d,
        tonemapping::tonemapping,
    },
    ecs::{
        entity_disabling::Disabled,
        schedule::{ScheduleConfigs, ScheduleLabel},
        system::BoxedSystem,
    },
    prelude::*,
    render::{RenderApp, extract_component::ExtractComponent, render_resource::ShaderType},
    shader::ShaderRef,
};

use super::FogStyle;
use crate::{
    display::Cameras,
    render::{panels::Panels, shade::TextureWrites},
};

const SHADER: Handle<Shader> = uuid_handle!("5c0b7b0e-8d0a-4b52-9d54-2f6f3f1a7c02");

#[derive(Component, ExtractComponent, ShaderType, Clone, Copy, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Desaturate {
    /// In x. WebGL2 wants 16 bytes.
    is_oklab: UVec4,
}

impl FullscreenMaterial for Desaturate {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn schedule() -> impl ScheduleLabel + Clone {
        Core2d
    }

    /// It comes before the game's own effects, which may overwrite alpha.
    fn schedule_configs(system: ScheduleConfigs<BoxedSystem>) -> ScheduleConfigs<BoxedSystem> {
        system.in_set(Core2dSystems::EarlyPostProcess).before(tonemapping)
    }
}

pub(crate) fn desaturate_cameras(
    (panels, cameras, renderer): (Res<Panels>, Res<Cameras>, Option<Res<TextureWrites>>),
    styles: Query<&FogStyle, Allow<Disabled>>,
    settings: Query<(Option<&Desaturate>, Option<&CompositingSpace>), With<Camera2d>>,
    mut commands: Commands,
) {
    for camera in cameras.all.iter().filter(|_| renderer.is_some()) {
        let Ok((old, space)) = settings.get(camera.entity) else { continue };
        let is_needed = panels.sheets.iter().any(|sheet| {
            sheet.overlay.is_some()
                && sheet.layers.intersects(&camera.layers)
                && styles.get(sheet.holder).is_ok_and(|style| style.saturation < 1.0)
        });
        let new =
            Desaturate { is_oklab: UVec4::splat((space == Some(&CompositingSpace::Oklab)).into()) };
        if is_needed && old != Some(&new) {
            commands.entity(camera.entity).try_insert(new);
        } else if !is_needed && old.is_some() {
            commands.entity(camera.entity).try_remove::<Desaturate>();
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    if app.get_sub_app(RenderApp).is_some() {
        let shader =
            Shader::from_wgsl(include_str!("desaturate.wgsl"), "bevy_sightline/desaturate.wgsl");
        _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader);
        app.add_plugins(FullscreenMaterialPlugin::<Desaturate>::default());
    }
}
