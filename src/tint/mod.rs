//! Writes the fog to the tiles of bevy_ecs_tilemap: their colours, textures and visibility.

mod color;
mod texture;
mod tilemaps;
#[cfg(feature = "render")]
mod visible;
mod writes;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

pub use color::TileBaseColor;
pub use texture::LastSeenTexture;
#[cfg(feature = "render")]
pub use visible::TileBaseVisible;

use crate::{
    listeners,
    schedule::{Presentation, SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    let systems = (
        writes::begin_frame,
        tilemaps::find_tinted_tilemaps,
        color::tint_tiles,
        texture::show_textures,
        #[cfg(feature = "render")]
        visible::hide_tiles,
    );
    app.init_resource::<tilemaps::TintedTilemaps>()
        .add_systems(SightStep, texture::remember_textures.in_set(Stage::Display))
        .add_systems(PostUpdate, systems.chain_ignore_deferred().in_set(Presentation::Tint));
    listeners::on_remove::<Disabled>(app, tilemaps::note_enabled);
    listeners::on_remove::<LastSeenTexture>(app, texture::restore_texture);
    writes::plugin(app);
}
