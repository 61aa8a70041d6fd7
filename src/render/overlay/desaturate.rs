//! Takes the colour out of explored ground.
//!
//! Blending cannot mix one channel into another. So the overlay leaves each pixel's saturation in
//! the alpha channel, and a pass over the camera's picture applies it. What is drawn above the
//! overlay makes alpha 1 again, and so keeps its colours.
//!
//! The pass is no `FullscreenMaterial`, since Bevy cannot run two kinds of those, and a game may have its own.

use bevy::{
    asset::uuid_handle,
    core_pipeline::{Core2dSystems, FullscreenShader, schedule::Core2d, tonemapping::tonemapping},
    ecs::entity_disabling::Disabled,
    platform::collections::HashMap,
    prelude::*,
    render::{
        RenderApp,
        extract_component::{ExtractComponent, ExtractComponentPlugin},
        render_resource::{
            BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries,
            CachedRenderPipelineId, FragmentState, PipelineCache, RenderPassColorAttachment,
            RenderPassDescriptor, RenderPipelineDescriptor, ShaderStages, TextureFormat,
            TextureSampleType, binding_types::texture_2d,
        },
        renderer::{RenderContext, RenderDevice, ViewQuery},
        view::{ExtractedView, ViewTarget},
    },
};

use super::FogOverlay;
use crate::{
    display::Cameras,
    render::{panels::Panels, shade::TextureWrites},
};

const SHADER: Handle<Shader> = uuid_handle!("5c0b7b0e-8d0a-4b52-9d54-2f6f3f1a7c02");

const LABEL: &str = "sightline_desaturate";

/// Asks for the pass on a camera.
#[derive(Component, ExtractComponent, Clone, Copy, PartialEq, Eq, Hash)]
#[component(clone_behavior = Ignore)]
#[cfg_attr(bevy_0_20, extract_app(RenderApp))]
pub(crate) struct Desaturate {
    is_oklab: bool,
}

/// Adds [`Desaturate`] to the cameras that show an overlay with a saturation below 1, and removes it from the others.
pub(crate) fn desaturate_cameras(
    panels: Res<Panels>,
    cameras: Res<Cameras>,
    writes: Option<Res<TextureWrites>>,
    styles: Query<&FogOverlay, Allow<Disabled>>,
    settings: Query<(Option<&Desaturate>, Option<&CompositingSpace>)>,
    mut commands: Commands,
) {
    let has_renderer = writes.is_some();
    if !has_renderer {
        return;
    }

    for camera in cameras.iter() {
        let Ok((old, space)) = settings.get(camera.entity) else { continue };
        let is_needed = panels.sheets.iter().any(|sheet| {
            sheet.overlay_z.is_some()
                && camera.draws_fog
                && sheet.layers.intersects(&camera.layers)
                && styles.get(sheet.holder).is_ok_and(|style| style.saturation < 1.0)
        });
        let new = Desaturate { is_oklab: !camera.is_3d && space == Some(&CompositingSpace::Oklab) };
        if is_needed && old != Some(&new) {
            commands.entity(camera.entity).try_insert(new);
        } else if !is_needed && old.is_some() {
            commands.entity(camera.entity).try_remove::<Desaturate>();
        }
    }
}

/// Runs `desaturate.wgsl` over the picture of one camera, in the render world.
fn desaturate(
    camera: ViewQuery<(&ViewTarget, &ExtractedView, &Desaturate)>,
    cache: Res<PipelineCache>,
    device: Res<RenderDevice>,
    fullscreen: Res<FullscreenShader>,
    mut pipelines: Local<HashMap<(TextureFormat, Desaturate), CachedRenderPipelineId>>,
    mut context: RenderContext,
) {
    let (target, view, &settings) = camera.into_inner();
    let picture = texture_2d(TextureSampleType::Float { filterable: false });
    let entries = BindGroupLayoutEntries::single(ShaderStages::FRAGMENT, picture);
    let layout = BindGroupLayoutDescriptor::new(LABEL, &entries);

    let id = pipelines.entry((view.target_format, settings)).or_insert_with(|| {
        cache.queue_render_pipeline(RenderPipelineDescriptor {
            label: Some(LABEL.into()),
            layout: vec![layout.clone()],
            vertex: fullscreen.to_vertex_state(),
            fragment: Some(FragmentState {
                shader: SHADER,
                entry_point: Some(if settings.is_oklab { "in_oklab" } else { "in_rgb" }.into()),
                targets: vec![Some(view.target_format.into())],
                ..default()
            }),
            ..default()
        })
    });
    let Some(pipeline) = cache.get_render_pipeline(*id) else { return };

    let pictures = target.post_process_write();
    let layout = cache.get_bind_group_layout(&layout);
    let source =
        device.create_bind_group(LABEL, &layout, &BindGroupEntries::single(pictures.source));
    let output = RenderPassColorAttachment {
        view: pictures.destination,
        depth_slice: None,
        resolve_target: None,
        ops: default(),
    };
    let color_attachments = &[Some(output)];
    let descriptor = RenderPassDescriptor { label: Some(LABEL), color_attachments, ..default() };

    let mut pass = context.command_encoder().begin_render_pass(&descriptor);
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &source, &[]);
    pass.draw(0..3, 0..1);
}

pub(crate) fn plugin(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    // It comes before the game's own effects, which may overwrite alpha.
    let pass = desaturate.in_set(Core2dSystems::EarlyPostProcess).before(tonemapping);
    render_app.add_systems(Core2d, pass);
    #[cfg(feature = "3d")]
    {
        use bevy::core_pipeline::{Core3dSystems, schedule::Core3d};
        render_app.add_systems(Core3d, desaturate.in_set(Core3dSystems::EarlyPostProcess));
    }
    let shader =
        Shader::from_wgsl(include_str!("desaturate.wgsl"), "bevy_sightline/desaturate.wgsl");
    _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader);
    app.add_plugins(ExtractComponentPlugin::<Desaturate>::default());
}
