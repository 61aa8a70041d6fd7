//! All that is drawn, or kept from being drawn, apart from tile tints.
//!
//! Four features are drawn with shaders. Each makes *shades*, which `shade` lays on the ground:
//!
//! | Module | Draws | Reads |
//! |---|---|---|
//! | `overlay` | `FogOverlay` | `panels`, which are textures with the fog of each cell |
//! | `light` | `DrawLight` | `panels`, and `beams`, which are the outlines of lights and views |
//! | `mask` | `SightMask` | `beams` |
//! | `cone` | `DrawCone` | `beams` |
//!
//! `ghost` draws the sprites of what was last seen, and `texture` draws fog into an image. `in_3d` does
//! for a 3D game what the others do with sprites and quads. `drawings` owns the entities that they all
//! spawn, and `screen` tells them which maps are there.
//!
//! Three modules keep things from being drawn: `hide` what is not seen, `audience` what is for another
//! camera, and `storeys` what is above the camera's storey.

mod audience;
mod beams;
mod cone;
mod drawings;
mod ghost;
mod hide;
#[cfg(feature = "3d")]
mod in_3d;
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
    display::{CameraTeam, DrawsFogIn3d, FogOfWar, SightMask},
    placement::place_all_with,
    schedule::{PresentStep, Presentation, SightStep, Stage, is_in_use},
};

pub use cone::DrawCone;
pub use drawings::SightDrawing;
pub use hide::{HideWhenUnexplored, HideWhenUnseen};
#[cfg(feature = "3d")]
pub use in_3d::{DrawFog, FogExtension, FoggedMaterial};
pub use light::DrawLight;
pub use overlay::{FogFill, FogOverlay};
pub use storeys::CameraStorey;
pub use texture::{FogTexture, TerrainColors};

pub(crate) use audience::Audience;
#[cfg(feature = "debugger")]
pub(crate) use drawings::Drawing;
pub(crate) use drawings::{Appearance, Drawings};
pub(crate) use hide::HiddenEntities;
pub(crate) use panels::OverlaidMaps;
pub(crate) use screen::DrawnMaps;
pub(crate) use shade::TextureWrites;

/// The components that can cause a shade to be drawn.
type Shaded = (FogOfWar, DrawLight, SightMask, DrawCone, CameraTeam, DrawsFogIn3d);

/// The systems that take entities off Bevy's lists of what each camera draws.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Withholding;

pub(crate) fn plugin(app: &mut App) {
    place_all_with::<HideWhenUnexplored>(app);
    shade::plugin(app);
    overlay::plugin(app);
    light::plugin(app);
    #[cfg(feature = "3d")]
    in_3d::plugin(app);

    let shades = (
        shade::blackout::begin_frame,
        #[cfg(feature = "3d")]
        in_3d::begin_frame,
        panels::choose_sheets,
        panels::update_panels,
        overlay::draw_overlays,
        overlay::desaturate_cameras,
        (light::check_light, light::draw_light)
            .chain_ignore_deferred()
            .run_if(is_in_use::<DrawLight>.and_then(screen::is_2d)),
        (mask::check_masks, mask::draw_masks)
            .chain_ignore_deferred()
            .run_if(is_in_use::<SightMask>),
        (cone::check_styles, cone::draw_cones)
            .chain_ignore_deferred()
            .run_if(is_in_use::<DrawCone>),
    );
    let drawings = (
        hide::hide.run_if(is_in_use::<(HideWhenUnseen, HideWhenUnexplored)>),
        drawings::despawn_orphans,
        screen::check_plane.run_if(not(screen::is_2d)),
        ghost::draw_ghosts.run_if(ghost::may_have_any),
        #[cfg(feature = "3d")]
        in_3d::draw_ghost_models.run_if(in_3d::has_ghost_models),
        texture::draw_fog_textures
            .run_if(is_in_use::<FogTexture>.and_then(resource_exists::<Assets<Image>>)),
        shades
            .chain_ignore_deferred()
            .run_if(is_in_use::<Shaded>.and_then(can_draw_shades).and_then(screen::has_shades)),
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
                .in_set(Withholding)
                .after(VisibilitySystems::CheckVisibility)
                .ambiguous_with_all(),
        );

    #[cfg(feature = "picking")]
    {
        use bevy::picking::{PickingSystems, backend::PointerHits};
        let limit_picks = audience::limit_picks.run_if(resource_exists::<Messages<PointerHits>>);
        app.add_systems(
            PreUpdate,
            limit_picks.after(PickingSystems::Backend).before(PickingSystems::Hover),
        );
    }
}

/// A run condition. It warns if a game wants shades, but added the plugin before Bevy's renderer.
fn can_draw_shades(
    materials: Option<Res<Assets<shade::ShadeMaterial>>>,
    renderer: Option<Res<Assets<ColorMaterial>>>,
    users: Query<
        (),
        Or<(With<FogOverlay>, With<DrawLight>, With<SightMask>, With<DrawCone>, With<CameraTeam>)>,
    >,
) -> bool {
    if materials.is_none() && renderer.is_some() && !users.is_empty() {
        warn_once!(
            "`FogOverlay`, `DrawLight`, `SightMask`, `DrawCone` and `CameraTeam` need `SightlinePlugin` added after `DefaultPlugins`, so only tiles are tinted."
        );
    }
    materials.is_some()
}
