//! The only code that knows bevy_ecs_tilemap: grids and tile positions in, tints out.

mod read;
mod texture;
mod tint;
mod tinted;

use bevy::prelude::*;

pub use texture::LastSeenTexture;
pub use tint::TileBaseColor;

use crate::schedule::{Presentation, SightStep, Stage};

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
        )
        .add_observer(tinted::note_enabled)
        .add_observer(read::drop_grid)
        .add_observer(read::drop_tile_position)
        .add_observer(texture::restore_texture);
}
