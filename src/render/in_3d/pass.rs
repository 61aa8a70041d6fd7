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
                sampler, texture_2d, texture_2d_multisampled, uniform_buffer, uniform_buffer_sized,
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

/// A shader, a pass, the format of the picture, and its number of MSAA samples.
type PipelineKey = (AssetId<Shader>, Pass, TextureFormat, u32);

// The indices of the bind groups, as the shaders declare them.
const VIEW_GROUP: usize = 0;
const DEPTH_GROUP: usize = 1;
const SHADE_GROUP: usize = 2;

/// Returns the layout of each bind group. That of the shade is the same as for a [`ShadeMaterial`] in 2D.
fn layouts(samples: u32) -> Vec<BindGroupLayoutDescriptor> {
    let stages = ShaderStages::VERTEX_FRAGMENT;
    let floats = TextureSampleType::Float { filterable: false };
    let uniform = uniform_buffer_sized(false, None);
    // `ShadeMaterial` explains why there are spacers.
    let spacer = uniform;

    let view =
        BindGroupLayoutEntries::sequential(stages, (uniform_buffer::<ViewUniform>(true), spacer));

    let depth = if samples > 1 { texture_2d_multisampled(floats) } else { texture_2d(floats) };
    let depth = BindGroupLayoutEntries::sequential(
        stages,
        (depth, sampler(SamplerBindingType::NonFiltering)),
    );

    let integers = texture_2d(TextureSampleType::Uint);
    let image = texture_2d(floats);
    let shade = BindGroupLayoutEntries::sequential(
        stages,
        (
            spacer, spacer, uniform,  // fog
            integers, // tiles
            integers, // beams
            image,    // unexplored_image
            image,    // explored_image
            image,    // visible_image
            uniform,  // area
            uniform,  // colors
        ),
    );

    vec![
        BindGroupLayoutDescriptor::new(LABEL, &view),
        BindGroupLayoutDescriptor::new(LABEL, &depth),
        BindGroupLayoutDescriptor::new(LABEL, &shade),
    ]
}

/// Makes the pipelines and the bind groups of shades.
#[derive(SystemParam)]
struct Gpu<'w, 's> {
    device: Res<'w, RenderDevice>,
    queue: Res<'w, RenderQueue>,
    cache: Res<'w, PipelineCache>,
    images: Res<'w, RenderAssets<GpuImage>>,
    fallback: Res<'w, FallbackImage>,
    pipelines: Local<'s, HashMap<PipelineKey, CachedRenderPipelineId>>,
    depth_sampler: Local<'s, Option<Sampler>>,
}

impl Gpu<'_, '_> {
    /// Returns the pipeline of a shade, and has it compiled if it is new.
    fn pipeline(
        &mut self,
        shade: &ShadeMaterial,
        format: TextureFormat,
        samples: u32,
    ) -> CachedRenderPipelineId {
        let key = (shade.shader.id(), shade.pass, format, samples);
        *self.pipelines.entry(key).or_insert_with(|| {
            let target =
                ColorTargetState { blend: Some(shade.pass.blend_state(false)), ..format.into() };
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
        })
    }

    /// Returns the sampler that `without_msaa.wgsl` reads depth with. The default one does not filter.
    fn depth_sampler(&mut self) -> Sampler {
        self.depth_sampler.get_or_insert_with(|| self.device.create_sampler(&default())).clone()
    }

    fn uniform<T: ShaderType + WriteInto>(&self, value: T) -> UniformBuffer<T> {
        let mut buffer = UniformBuffer::from(value);
        buffer.write_buffer(&self.device, &self.queue);
        buffer
    }

    /// Makes the bind group of a shade. Returns `None` until its textures are on the GPU.
    fn bind(
        &self,
        shade: &ShadeMaterial,
        layout: &BindGroupLayout,
        spacer: &UniformBuffer<Vec4>,
    ) -> Option<BindGroup> {
        let view_of =
            |image: &Option<Handle<Image>>| Some(&self.images.get(image.as_ref()?)?.texture_view);
        let tiles = view_of(&shade.tiles)?;
        let beams = view_of(&shade.beams)?;

        let fallback = &self.fallback.d2.texture_view;
        let unexplored = view_of(&shade.unexplored_image).unwrap_or(fallback);
        let explored = view_of(&shade.explored_image).unwrap_or(fallback);
        let visible = view_of(&shade.visible_image).unwrap_or(fallback);

        let fog = self.uniform(shade.fog);
        let area = self.uniform(shade.area);
        let colors = self.uniform(shade.colors);
        let entries =
            (spacer, spacer, &fog, tiles, beams, unexplored, explored, visible, &area, &colors);
        Some(self.device.create_bind_group(LABEL, layout, &BindGroupEntries::sequential(entries)))
    }
}

/// Copies the queue to the render world, with each camera's shades in the order of their z.
fn extract_shades(queued: Extract<Res<QueuedShades>>, mut extracted: ResMut<QueuedShades>) {
    extracted.0.clone_from(&queued.0);
    for camera in extracted.0.values_mut() {
        camera.shades.sort_by(|a, b| a.material.area.z.total_cmp(&b.material.area.z));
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
    queued: Res<QueuedShades>,
    view_uniforms: Res<ViewUniforms>,
    mut gpu: Gpu,
    mut context: RenderContext,
) {
    let (entity, camera, view, target, depth, view_offset, msaa) = view.into_inner();
    let Some(queued) = queued.0.get(&entity.id()) else { return };
    if queued.awaits_map {
        black_out(target, &mut context);
        return;
    }
    if queued.shades.is_empty() {
        return;
    }
    let Some(views) = view_uniforms.uniforms.binding() else { return };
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
        &layouts[VIEW_GROUP],
        &BindGroupEntries::sequential((views, &spacer)),
    );
    let depth_sampler = gpu.depth_sampler();
    let depth = gpu.device.create_bind_group(
        LABEL,
        &layouts[DEPTH_GROUP],
        &BindGroupEntries::sequential((depth, &depth_sampler)),
    );

    // The loop goes on past a shade that is not ready, so that all pipelines start to compile at once.
    let mut draws = Vec::new();
    let mut lacks_needed_shade = false;
    for shade in &queued.shades {
        let id = gpu.pipeline(&shade.material, view.target_format, msaa.samples());
        let pipeline = gpu.cache.get_render_pipeline(id).cloned();
        let bind_group = gpu.bind(&shade.material, &layouts[SHADE_GROUP], &spacer);
        match pipeline.zip(bind_group) {
            Some(draw) => draws.push(draw),
            None => lacks_needed_shade |= shade.is_needed,
        }
    }
    if lacks_needed_shade {
        black_out(target, &mut context);
        return;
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
    pass.set_bind_group(VIEW_GROUP, &views, &[view_offset.offset]);
    pass.set_bind_group(DEPTH_GROUP, &depth, &[]);
    for (pipeline, shade) in &draws {
        pass.set_render_pipeline(pipeline);
        pass.set_bind_group(SHADE_GROUP, shade, &[]);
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
