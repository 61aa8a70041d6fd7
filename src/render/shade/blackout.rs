//! Shows nothing on a 2D camera while a shade that hides something cannot be drawn.
//!
//! Bevy compiles shaders and uploads meshes in the background, and leaves out what is not ready. The
//! whole level would then show for a few frames. Clearing the picture needs no shader and no mesh.

use bevy::{
    camera::visibility::VisibleEntities,
    core_pipeline::{
        Core2dSystems,
        core_2d::{Transparent2d, main_transparent_pass_2d},
        schedule::Core2d,
    },
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
    render::{
        Extract, RenderApp,
        render_phase::ViewSortedRenderPhases,
        render_resource::{LoadOp, PipelineCache, RenderPassDescriptor},
        renderer::{RenderContext, ViewQuery},
        sync_world::MainEntity,
        view::{ExtractedView, ViewTarget},
    },
};

/// The drawings of this frame that hide something.
#[derive(Resource, Default)]
pub(in crate::render) struct HidingDrawings(pub EntityHashSet);

/// For each camera, the [`HidingDrawings`] that it must draw. This is in the render world.
#[derive(Resource, Default)]
struct NeededDrawings(EntityHashMap<Vec<Entity>>);

pub(in crate::render) fn begin_frame(mut hiding: ResMut<HidingDrawings>) {
    hiding.bypass_change_detection().0.clear();
}

fn extract_needed(
    hiding: Extract<Res<HidingDrawings>>,
    cameras: Extract<Query<(Entity, &VisibleEntities), With<Camera2d>>>,
    mut needed: ResMut<NeededDrawings>,
) {
    needed.0.clear();
    if hiding.0.is_empty() {
        return;
    }
    for (camera, visible) in &cameras {
        let meshes = visible.iter(std::any::TypeId::of::<Mesh2d>()).copied();
        needed.0.insert(camera, meshes.filter(|mesh| hiding.0.contains(mesh)).collect());
    }
}

fn black_out_if_unready(
    view: ViewQuery<(&MainEntity, &ExtractedView, &ViewTarget)>,
    needed: Res<NeededDrawings>,
    phases: Res<ViewSortedRenderPhases<Transparent2d>>,
    pipelines: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let (camera, view, target) = view.into_inner();
    let Some(needed) = needed.0.get(&camera.id()) else { return };
    if needed.is_empty() {
        return;
    }

    let items =
        phases.get(&view.retained_view_entity).into_iter().flat_map(|phase| phase.items.values());
    let ready = items.filter(|item| {
        let (_, drawing) = item.entity;
        needed.contains(&drawing.id()) && pipelines.get_render_pipeline(item.pipeline).is_some()
    });
    if ready.count() < needed.len() {
        black_out(target, &mut context);
    }
}

/// Clears the picture of a camera to black.
pub(in crate::render) fn black_out(target: &ViewTarget, context: &mut RenderContext) {
    let mut attachment = target.get_color_attachment();
    attachment.ops.load = LoadOp::Clear(LinearRgba::BLACK.into());
    let color_attachments = &[Some(attachment)];
    let descriptor =
        RenderPassDescriptor { label: Some("sightline_blackout"), color_attachments, ..default() };
    context.command_encoder().begin_render_pass(&descriptor);
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<HidingDrawings>();
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    render_app
        .init_resource::<NeededDrawings>()
        .add_systems(ExtractSchedule, extract_needed)
        .add_systems(
            Core2d,
            black_out_if_unready.in_set(Core2dSystems::MainPass).after(main_transparent_pass_2d),
        );
}
