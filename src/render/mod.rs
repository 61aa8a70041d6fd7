//! All that is drawn, or kept from being drawn, apart from tile tints.

mod cone;
mod drawings;
mod ghost;
mod gizmos;
mod hide;
mod image;
mod overlay;

use bevy::prelude::*;

pub use cone::DrawCone;
pub use ghost::Ghost;
pub use gizmos::SightGizmos;
pub use hide::{HideWhenUnexplored, HideWhenUnseen};
pub use image::FogImage;
pub use overlay::FogOverlay;

use crate::schedule::Presentation;

pub(crate) fn plugin(app: &mut App) {
    overlay::plugin(app);
    crate::public_resources::init::<SightGizmos>(app);
    app.add_systems(
        PostUpdate,
        (
            hide::hide,
            ghost::draw_ghosts,
            cone::draw_cones.run_if(resource_exists::<Assets<ColorMaterial>>),
            image::draw_fog_images.run_if(resource_exists::<Assets<Image>>),
            overlay::draw_overlays.run_if(overlay::can_draw),
            gizmos::draw_gizmos.run_if(|gizmos: Res<SightGizmos>| gizmos.enabled),
        )
            .chain()
            .in_set(Presentation::Draw),
    );
}
