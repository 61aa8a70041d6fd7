//! All that is drawn, or kept from being drawn, apart from tile tints.

mod audience;
mod beams;
mod cone;
mod drawings;
mod ghost;
mod hide;
mod light;
mod mask;
mod overlay;
mod panels;

mod screen;
mod shade;
mod storeys;
mod texture;

use bevy::{camera::visibility::VisibilitySystems, prelude::*};

use crate::{
    display::CameraTeam,
    placement::place_all_with,
    schedule::{PresentStep, Presentation, SightStep, Stage, is_in_use},
};

pub use cone::DrawCone;
pub use drawings::SightDrawing;
pub use hide::{HideWhenUnexplored, HideWhenUnseen};
pub use light::DrawLight;
pub use mask::SightMask;
pub use overlay::{FogFill, FogOverlay};
pub use storeys::CameraStorey;
pub use texture::FogTexture;

#[cfg(feature = "debugger")]
pub(crate) use drawings::Drawing;
pub(crate) use hide::HiddenEntities;
pub(crate) use panels::OverlaidMaps;
pub(crate) use screen::DrawnMaps;

/// What is drawn with shades.
type Shaded = (FogOverlay, DrawLight, SightMask, CameraTeam);

pub(crate) fn plugin(app: &mut App) {
    place_all_with::<HideWhenUnexplored>(app);
    shade::plugin(app);
    overlay::plugin(app);
    light::plugin(app);
    mask::plugin(app);
    let shades = (
        panels::choose_sheets,
        panels::update_panels,
        overlay::draw_overlays,
        overlay::desaturate_cameras,
        light::check_light,
        light::draw_light,
        mask::check_masks,
        mask::draw_masks,
    );
    let drawings = (
        hide::hide.run_if(is_in_use::<(HideWhenUnseen, HideWhenUnexplored)>),
        drawings::despawn_orphans,
        screen::check_plane.run_if(not(screen::is_2d)),
        ghost::draw_ghosts.run_if(ghost::may_have_any),
        (cone::check_styles, cone::draw_cones).chain_ignore_deferred().run_if(
            is_in_use::<DrawCone>
                .and_then(resource_exists::<Assets<ColorMaterial>>)
                .and_then(screen::is_2d),
        ),
        texture::draw_fog_textures
            .run_if(is_in_use::<FogTexture>.and_then(resource_exists::<Assets<Image>>)),
        shades
            .chain_ignore_deferred()
            .run_if(is_in_use::<Shaded>.and_then(can_draw_shades).and_then(screen::is_2d)),
    );
    app.init_resource::<HiddenEntities>()
        .add_plugins(drawings::plugin)
        .init_resource::<OverlaidMaps>()
        .init_resource::<panels::Panels>()
        .add_systems(
            SightStep,
            panels::note_changes.run_if(is_in_use::<Shaded>).in_set(Stage::Display),
        )
        .add_systems(PresentStep, drawings.chain().in_set(Presentation::Draw))
        .add_systems(
            PostUpdate,
            (
                audience::limit_to_audience
                    .run_if(is_in_use::<(audience::Audience, HideWhenUnseen, HideWhenUnexplored)>),
                storeys::limit_to_storey.run_if(is_in_use::<CameraStorey>),
            )
                .after(VisibilitySystems::CheckVisibility)
                .ambiguous_with_all(),
        );
}

fn can_draw_shades(
    materials: Option<Res<Assets<shade::ShadeMaterial>>>,
    renderer: Option<Res<Assets<ColorMaterial>>>,
    users: Query<(), Or<(With<FogOverlay>, With<DrawLight>, With<SightMask>, With<CameraTeam>)>>,
) -> bool {
    if materials.is_none() && renderer.is_some() && !users.is_empty() {
        warn_once!(
            "`FogOverlay`, `DrawLight`, `SightMask` and `CameraTeam` need `SightlinePlugin` added after `DefaultPlugins`, so only tiles are tinted."
        );
    }
    materials.is_some()
}
