//! All that is drawn, or kept from being drawn, apart from tile tints.

mod cone;
mod drawings;
mod ghost;
mod gizmos;
mod hide;
mod image;
mod overlay;
mod overlay_material;
mod overlay_texture;
mod remembered_walls;
mod screen;
mod texture;

use bevy::prelude::*;

pub use cone::DrawCone;
pub use ghost::Ghost;
pub use gizmos::SightGizmos;
pub use hide::{HideWhenUnexplored, HideWhenUnseen};
pub use image::FogImage;
pub use overlay::FogOverlay;
pub use texture::FogTexture;

pub(crate) use ghost::{Look, Looks};
#[cfg(feature = "tilemap")]
pub(crate) use hide::HiddenEntities;
pub(crate) use overlay::OverlaidMaps;
pub(crate) use remembered_walls::RememberedWalls;

use crate::{
    public_resources,
    schedule::{Presentation, SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    overlay_material::plugin(app);
    overlay_texture::plugin(app);
    public_resources::init::<SightGizmos>(app);
    app.init_resource::<hide::HiddenEntities>()
        .init_resource::<Looks>()
        .init_resource::<overlay::OverlaidMaps>()
        .add_systems(SightStep, remembered_walls::remember_walls.in_set(Stage::Display))
        .add_systems(
            PostUpdate,
            (
                hide::hide,
                drawings::despawn_orphans,
                screen::check_plane.run_if(not(screen::is_2d)),
                ghost::draw_ghosts.run_if(screen::is_2d),
                cone::draw_cones
                    .run_if(resource_exists::<Assets<ColorMaterial>>)
                    .run_if(screen::is_2d),
                (image::draw_fog_images, texture::draw_fog_textures)
                    .chain()
                    .run_if(resource_exists::<Assets<Image>>),
                (overlay::choose_overlays, overlay::draw_overlays)
                    .chain()
                    .run_if(overlay::can_draw)
                    .run_if(screen::is_2d),
                gizmos::draw_gizmos.run_if(|gizmos: Res<SightGizmos>| gizmos.enabled),
            )
                .chain()
                .in_set(Presentation::Draw),
        );
}
