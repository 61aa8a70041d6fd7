//! The only code that knows bevy_ecs_tilemap: grids and tile positions in, tints out.

mod read;
mod texture;
mod tint;
mod tinted;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

pub use texture::LastSeenTexture;
pub use tint::TileBaseColor;

use crate::{
    listeners,
    schedule::{Presentation, SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<tinted::TintedTilemaps>()
        .add_systems(
            SightStep,
            (read::read_grids, read::read_tile_positions)
                .chain_ignore_deferred()
                .in_set(Stage::Tilemap),
        )
        .add_systems(
            PostUpdate,
            (tinted::survey, tint::tint_tiles, texture::keep_textures)
                .chain_ignore_deferred()
                .in_set(Presentation::Tint),
        );
    listeners::on_remove::<Disabled>(app, tinted::note_enabled);
    listeners::on_remove::<LastSeenTexture>(app, texture::restore_texture);
    read::plugin(app);
}
