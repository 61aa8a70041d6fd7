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
    sight::Current,
    space::Spaces,
};

/// By camera. Both worlds have it.
#[derive(Resource, Default, Clone)]
pub(crate) struct QueuedShades(pub(super) EntityHashMap<CameraShades>);

#[derive(Default, Clone)]
pub(super) struct CameraShades {
    /// Each with whether the camera must show nothing while it cannot be drawn.
    pub shades: Vec<(ShadeMaterial, bool)>,
    /// Its level is there, and the map of that is not yet.
    pub awaits_map: bool,
    /// The y of the lowest floor that its `CameraStorey` leaves out.
    top: f32,
}

pub(in crate::render) fn begin_frame(
    (cameras, spaces, current, viewer): (Res<Cameras>, Res<Spaces>, Res<Current>, Res<Viewer>),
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

#[derive(SystemParam)]
pub(in crate::render) struct ShadeQueue<'w, 's> {
    queued: ResMut<'w, QueuedShades>,
    cameras: Res<'w, Cameras>,
    hidden: Res<'w, HiddenEntities>,
    settings: Query<'w, 's, (&'static mut Camera3d, &'static mut Msaa)>,
    adapter: Option<Res<'w, RenderAdapterInfo>>,
}

impl ShadeQueue<'_, '_> {
    /// `shader_for` gives its shader for a camera with MSAA, or without.
    pub fn push(&mut self, shade: &Shade, mut shader_for: impl FnMut(bool) -> Handle<Shader>) {
        for camera in self.cameras.iter() {
            let is_fog = matches!(shade.audience, Audience::Onlooker(_));
            let is_shown = camera.layers.intersects(&shade.layers)
                && shade.audience.includes(camera, &self.hidden)
                && (camera.draws_fog || !is_fog);
            let queued = self.queued.bypass_change_detection().0.get_mut(&camera.entity);
            let (true, Some(queued), Ok((mut settings, mut msaa))) =
                (is_shown, queued, self.settings.get_mut(camera.entity))
            else {
                continue;
            };

            if *msaa != Msaa::Off
                && self
                    .adapter
                    .as_ref()
                    .is_some_and(|adapter| Backends::from(adapter.backend) == Backends::GL)
            {
                warn!(
                    "WebGL2 cannot read depth with MSAA, so the camera {} now has none. Give it `Msaa::Off`.",
                    camera.entity
                );
                *msaa = Msaa::Off;
            }
            let usages = TextureUsages::from(settings.depth_texture_usages);
            if !usages.contains(TextureUsages::TEXTURE_BINDING) {
                settings.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
            }
            let mut material =
                ShadeMaterial { shader: shader_for(*msaa != Msaa::Off), ..shade.material.clone() };
            material.area.end_storeys_at(queued.top);
            for &pass in shade.passes {
                queued.shades.push((ShadeMaterial { pass, ..material.clone() }, shade.is_needed));
            }
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<QueuedShades>();
}
