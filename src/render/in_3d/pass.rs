//! Draws the shades of a 3D camera, after its opaque meshes and before its transparent ones.

#[cfg(bevy_0_20)]
use bevy::render::view::ViewDepthStencilTexture as ViewDepthTexture;
#[cfg(not(bevy_0_20))]
use bevy::render::view::ViewDepthTexture;
use bevy::{
    core_pipeline::{
        Core3dSystems,
        core_3d::{main_opaque_pass_3d, main_transparent_pass_3d},
        schedule::Core3d,
    },
    ecs::system::SystemParam,
    pbr::main_transmissive_pass_3d,
    platform::collections::HashMap,
    prelude::*,
    render::{
        Extract, RenderApp,
        camera::ExtractedCamera,
        render_asset::RenderAssets,
        render_resource::{
            binding_types::{
                texture_2d, texture_2d_multisampled, uniform_buffer, uniform_buffer_sized,
            },
            encase::internal::WriteInto,
            *,
        },
        renderer::{RenderContext, RenderDevice, RenderQueue, ViewQuery},
        sync_world::MainEntity,
        texture::{FallbackImage, GpuImage},
        view::{ExtractedView, ViewTarget, ViewUniform, ViewUniformOffset, ViewUniforms},
    },
};

use super::queue::QueuedShades;
use crate::render::shade::{Pass, ShadeMaterial, blackout::black_out};

const LABEL: &str = "sightline_shades";

type PipelineKey = (AssetId<Shader>, Pass, TextureFormat, u32);

/// Those of the view, the depth and the shade. The last is as that of a [`ShadeMaterial`] in 2D.
fn layouts(samples: u32) -> Vec<BindGroupLayoutDescriptor> {
    let stages = ShaderStages::VERTEX_FRAGMENT;
    let floats = TextureSampleType::Float { filterable: false };
    let uniform = || uniform_buffer_sized(false, None);
    // The second view and the first two uniforms of a shade are the spacers that `ShadeMaterial` explains.
    let view = BindGroupLayoutEntries::sequential(
        stages,
        (uniform_buffer::<ViewUniform>(true), uniform()),
    );
    let depth = if samples > 1 { texture_2d_multisampled(floats) } else { texture_2d(floats) };
    let depth = BindGroupLayoutEntries::single(stages, depth);
    let [numbers, image] = [TextureSampleType::Uint, floats].map(texture_2d);
    let shade = (
        uniform(),
        uniform(),
        uniform(),
        numbers,
        numbers,
        image,
        image,
        image,
        uniform(),
        uniform(),
    );
    let shade = BindGroupLayoutEntries::sequential(stages, shade);
    [&view[..], &depth[..], &shade[..]]
        .map(|entries| BindGroupLayoutDescriptor::new(LABEL, entries))
        .into()
}

#[derive(SystemParam)]
struct Gpu<'w, 's> {
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    cache: Res<'w, PipelineCache>,
    images: Res<'w, RenderAssets<GpuImage>>,
    fallback: Res<'w, FallbackImage>,
    pipelines: Local<'s, HashMap<PipelineKey, CachedRenderPipelineId>>,
}

impl Gpu<'_, '_> {
    fn pipeline(
        &mut self,
        shade: &ShadeMaterial,
        format: TextureFormat,
        samples: u32,
    ) -> CachedRenderPipelineId {
        *self.pipelines.entry((shade.shader.id(), shade.pass, format, samples)).or_insert_with(
            || {
                let target = ColorTargetState {
                    blend: Some(shade.pass.blend_state(false)),
                    ..format.into()
                };
                self.cache.queue_render_pipeline(RenderPipelineDescriptor {
                    label: Some(LABEL.into()),
                    layout: layouts(samples),
                    vertex: VertexState { shader: shade.shader.clone(), ..default() },
                    primitive: PrimitiveState {
                        topology: PrimitiveTopology::TriangleStrip,
                        ..default()
                    },
                    multisample: MultisampleState { count: samples, ..default() },
                    fragment: Some(FragmentState {
                        shader: shade.shader.clone(),
                        entry_point: Some(format!("{}_linear", shade.pass.function()).into()),
                        targets: vec![Some(target)],
                        ..default()
                    }),
                    ..default()
                })
            },
        )
    }

    fn uniform<T: ShaderType + WriteInto>(&self, value: T) -> UniformBuffer<T> {
        let mut buffer = UniformBuffer::from(value);
        buffer.write_buffer(&self.device, &self.queue);
        buffer
    }

    /// `None` until its textures are on the GPU.
    fn bind(
        &self,
        shade: &ShadeMaterial,
        layout: &BindGroupLayout,
        spacer: &UniformBuffer<Vec4>,
    ) -> Option<BindGroup> {
        let view_of =
            |image: &Option<Handle<Image>>| Some(&self.images.get(image.as_ref()?)?.texture_view);
        let [unexplored, explored, visible] =
            [&shade.unexplored_image, &shade.explored_image, &shade.visible_image]
                .map(|image| view_of(image).unwrap_or(&self.fallback.d2.texture_view));
        let fog = self.uniform(shade.fog);
        let area = self.uniform(shade.area);
        let colors = self.uniform(shade.colors);
        let [tiles, beams] = [view_of(&shade.tiles)?, view_of(&shade.beams)?];
        let entries =
            (spacer, spacer, &fog, tiles, beams, unexplored, explored, visible, &area, &colors);
        Some(self.device.create_bind_group(LABEL, layout, &BindGroupEntries::sequential(entries)))
    }
}

fn extract_shades(queued: Extract<Res<QueuedShades>>, mut extracted: ResMut<QueuedShades>) {
    extracted.0.clone_from(&queued.0);
    for camera in extracted.0.values_mut() {
        camera.shades.sort_by(|a, b| a.0.area.z.total_cmp(&b.0.area.z));
    }
}

fn draw_shades(
    view: ViewQuery<(
        &MainEntity,
        &ExtractedCamera,
        &ExtractedView,
        &ViewTarget,
        &ViewDepthTexture,
        &ViewUniformOffset,
        &Msaa,
    )>,
    (queued, view_uniforms): (Res<QueuedShades>, Res<ViewUniforms>),
    mut gpu: Gpu,
    mut context: RenderContext,
) {
    let (entity, camera, view, target, depth, view_offset, msaa) = view.into_inner();
    let Some(queued) = queued.0.get(&entity.id()) else { return };
    if queued.awaits_map {
        return black_out(target, &mut context);
    }
    let (false, Some(views)) = (queued.shades.is_empty(), view_uniforms.uniforms.binding()) else {
        return;
    };
    #[cfg(bevy_0_20)]
    let depth = &depth.attachment.texture.default_view;
    #[cfg(not(bevy_0_20))]
    let depth = depth.view();

    let layouts: Vec<_> = layouts(msaa.samples())
        .iter()
        .map(|layout| gpu.cache.get_bind_group_layout(layout))
        .collect();
    let spacer = gpu.uniform(Vec4::ZERO);
    let views = gpu.device.create_bind_group(
        LABEL,
        &layouts[0],
        &BindGroupEntries::sequential((views, &spacer)),
    );
    let depth = gpu.device.create_bind_group(LABEL, &layouts[1], &BindGroupEntries::single(depth));
    let mut draws = Vec::new();
    let mut lacks_needed = false;
    for (shade, is_needed) in &queued.shades {
        let pipeline = gpu.pipeline(shade, view.target_format, msaa.samples());
        let draw = gpu.cache.get_render_pipeline(pipeline).cloned().zip(gpu.bind(
            shade,
            &layouts[2],
            &spacer,
        ));
        lacks_needed |= *is_needed && draw.is_none();
        draws.extend(draw);
    }
    if lacks_needed {
        return black_out(target, &mut context);
    }

    let color_attachments = &[Some(target.get_color_attachment())];
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some(LABEL),
        color_attachments,
        ..default()
    });
    if let Some(viewport) = &camera.viewport {
        pass.set_camera_viewport(viewport);
    }
    pass.set_bind_group(0, &views, &[view_offset.offset]);
    pass.set_bind_group(1, &depth, &[]);
    for (pipeline, shade) in &draws {
        pass.set_render_pipeline(pipeline);
        pass.set_bind_group(2, shade, &[]);
        // `with_msaa.wgsl` says what the second instance is for.
        pass.draw(0..4, 0..msaa.samples().min(2));
    }
}

pub(super) fn plugin(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let pass = draw_shades
        .in_set(Core3dSystems::MainPass)
        .after(main_opaque_pass_3d)
        .after(main_transmissive_pass_3d)
        .before(main_transparent_pass_3d);
    render_app
        .init_resource::<QueuedShades>()
        .add_systems(ExtractSchedule, extract_shades)
        .add_systems(Core3d, pass);
}
