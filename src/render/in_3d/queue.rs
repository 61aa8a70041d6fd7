//! Lists the shades that each 3D camera draws in this frame.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
    render::{render_resource::TextureUsages, renderer::RenderAdapterInfo, settings::Backends},
};

use crate::{
    display::{Cameras, Viewer},
    render::{
        Audience, CameraStorey, HiddenEntities,
        screen::snapped_height,
        shade::{Shade, ShadeMaterial},
    },
    sight::ResolvedMap,
    space::Spaces,
};

/// The shades of each 3D camera. Both the main world and the render world have this resource.
#[derive(Resource, Default, Clone)]
pub(crate) struct QueuedShades(pub(super) EntityHashMap<CameraShades>);

#[derive(Default, Clone)]
pub(super) struct CameraShades {
    pub shades: Vec<QueuedShade>,
    /// A level has been spawned but has no map yet, so the camera must show nothing.
    pub awaits_map: bool,
    /// The y of the lowest floor that the camera's `CameraStorey` leaves out.
    top: f32,
}

/// One pass of one shade.
#[derive(Clone)]
pub(super) struct QueuedShade {
    pub material: ShadeMaterial,
    /// The camera must show nothing while this shade cannot be drawn.
    pub is_needed: bool,
}

/// Gives each 3D camera an empty list of shades.
pub(in crate::render) fn begin_frame(
    cameras: Res<Cameras>,
    spaces: Res<Spaces>,
    current: Res<ResolvedMap>,
    viewer: Res<Viewer>,
    storeys: Query<&CameraStorey>,
    mut queued: ResMut<QueuedShades>,
) {
    let queued = &mut queued.bypass_change_detection().0;
    queued.clear();
    for camera in cameras.iter().filter(|camera| camera.is_3d) {
        let shown =
            storeys.get(camera.entity).ok().and_then(|storey| storey.space(&spaces, &current));
        let top = shown.map_or(f32::MAX, |shown| {
            let stack = &spaces[shown].stack;
            snapped_height(stack.floor_height() + stack.span()) * spaces[shown].layout.tile_length
        });
        let awaits_map = camera.draws_fog
            && viewer.has_fog
            && spaces.is_level_awaited
            && spaces.maps().next().is_none();
        queued.insert(camera.entity, CameraShades { shades: Vec::new(), awaits_map, top });
    }
}

/// Adds shades to the lists of the cameras that show them.
#[derive(SystemParam)]
pub(in crate::render) struct ShadeQueue<'w, 's> {
    queued: ResMut<'w, QueuedShades>,
    cameras: Res<'w, Cameras>,
    hidden: Res<'w, HiddenEntities>,
    settings: Query<'w, 's, (&'static mut Camera3d, &'static mut Msaa)>,
    adapter: Option<Res<'w, RenderAdapterInfo>>,
}

impl ShadeQueue<'_, '_> {
    /// Queues a shade. `shader_for` returns its shader, given whether a camera has MSAA.
    pub fn push(&mut self, shade: &Shade, mut shader_for: impl FnMut(bool) -> Handle<Shader>) {
        let is_fog = matches!(shade.audience, Audience::Onlooker(_));
        let by_camera = &mut self.queued.bypass_change_detection().0;
        for camera in self.cameras.iter() {
            let is_shown = camera.layers.intersects(&shade.layers)
                && shade.audience.includes(camera, &self.hidden)
                && (camera.draws_fog || !is_fog);
            if !is_shown {
                continue;
            }
            let Some(queued) = by_camera.get_mut(&camera.entity) else { continue };
            let Ok((settings, mut msaa)) = self.settings.get_mut(camera.entity) else { continue };

            if *msaa != Msaa::Off && self.adapter.as_deref().is_some_and(is_gl) {
                warn!(
                    "WebGL2 cannot read depth with MSAA, so the camera {} now has none. Give it `Msaa::Off`.",
                    camera.entity
                );
                *msaa = Msaa::Off;
            }
            make_depth_readable(settings);

            let mut material =
                ShadeMaterial { shader: shader_for(*msaa != Msaa::Off), ..shade.material.clone() };
            material.area.end_storeys_at(queued.top);
            for &pass in shade.passes {
                let material = ShadeMaterial { pass, ..material.clone() };
                queued.shades.push(QueuedShade { material, is_needed: shade.is_needed });
            }
        }
    }
}

fn is_gl(adapter: &RenderAdapterInfo) -> bool {
    Backends::from(adapter.backend) == Backends::GL
}

/// Lets shaders read the depth buffer of a camera.
fn make_depth_readable(mut camera: Mut<Camera3d>) {
    let usages = TextureUsages::from(camera.depth_texture_usages);
    if !usages.contains(TextureUsages::TEXTURE_BINDING) {
        camera.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<QueuedShades>();
}
