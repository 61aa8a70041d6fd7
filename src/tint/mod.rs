//! Writes the fog to sprites and tiles: their colours, and for bevy_ecs_tilemap their textures and visibility.
//!
//! `style` says which tint each tile of a tilemap gets. From there the work depends on what is tinted:
//!
//! - For bevy_ecs_tilemap, `tilemaps` finds the tilemaps under fog. `color`, `texture` and `visible` each
//!   write one component of their tiles, and `writes` keeps those writes from crashing the renderer.
//! - For Bevy's own `TilemapChunk`, `chunks` writes into the chunk's image.
//! - For sprites, `sprites` tints the colour only while they are rendered. On Bevy 0.20 it needs `sprite_materials`.
//!
//! On a split screen, `stand_ins` draws a copy of a tile or a sprite for the players who must see it differently.

#[cfg(feature = "render")]
mod chunks;
#[cfg(feature = "tilemap")]
mod color;
#[cfg(all(feature = "render", bevy_0_20))]
mod sprite_materials;
#[cfg(feature = "render")]
mod sprites;
#[cfg(feature = "render")]
mod stand_ins;
mod style;
#[cfg(feature = "tilemap")]
mod texture;
#[cfg(feature = "tilemap")]
mod tilemaps;
#[cfg(all(feature = "tilemap", feature = "render"))]
mod visible;
#[cfg(feature = "tilemap")]
mod writes;

use bevy::prelude::*;

use crate::schedule::{PresentStep, Presentation, is_in_use};

#[cfg(feature = "render")]
use bevy::sprite_render::{TilemapChunk, TilemapChunkMaterial};
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::map::TilemapSize;

#[cfg(feature = "tilemap")]
pub use color::TileBaseColor;
#[cfg(feature = "render")]
pub use sprites::FogTint;
#[cfg(all(feature = "tilemap", feature = "render"))]
pub use visible::TileBaseVisible;

#[cfg(all(feature = "render", bevy_0_20))]
pub(crate) use sprite_materials::present_before_sprite_materials;

pub(crate) fn plugin(app: &mut App) {
    #[cfg(feature = "tilemap")]
    tint_tile_entities(app);
    #[cfg(feature = "render")]
    {
        tint_tilemap_chunks(app);
        tint_sprites(app);
    }
}

#[cfg(feature = "render")]
fn tint_tilemap_chunks(app: &mut App) {
    let has_chunks =
        is_in_use::<TilemapChunk>.and_then(resource_exists::<Assets<TilemapChunkMaterial>>);
    app.add_systems(
        PresentStep,
        chunks::tint_chunks
            .in_set(Presentation::Tint)
            .ambiguous_with(Presentation::Tint)
            .run_if(has_chunks),
    );
}

#[cfg(feature = "render")]
fn tint_sprites(app: &mut App) {
    let choose_tints = (
        sprites::choose_tints,
        #[cfg(bevy_0_20)]
        (sprites::apply_tints, sprite_materials::mark_new_tints).chain_ignore_deferred(),
    );
    app.init_resource::<sprites::TintedSprites>()
        .add_systems(
            First,
            sprites::restore_sprites.run_if(is_in_use::<FogTint>).ambiguous_with_all(),
        )
        .add_systems(
            crate::schedule::EndOfFrame,
            sprites::apply_tints.run_if(is_in_use::<FogTint>).ambiguous_with_all(),
        )
        .add_systems(
            PresentStep,
            choose_tints
                .chain_ignore_deferred()
                .run_if(is_in_use::<FogTint>)
                .in_set(Presentation::Tint)
                .ambiguous_with(Presentation::Tint),
        );

    // Bevy 0.20 reads sprites in `PostUpdate`, so they have their tints there too.
    #[cfg(bevy_0_20)]
    {
        crate::schedule::run_after(app, PostUpdate, sprite_materials::AfterSpriteMaterials);
        app.add_systems(sprite_materials::AfterSpriteMaterials, sprites::restore_sprites);
    }
}

#[cfg(feature = "tilemap")]
fn tint_tile_entities(app: &mut App) {
    let systems = (
        writes::begin_frame,
        tilemaps::find_tinted_tilemaps,
        color::tint_tiles,
        texture::show_textures,
        #[cfg(feature = "render")]
        visible::hide_tiles,
    );
    app.init_resource::<texture::UnsettledTiles>()
        .init_resource::<tilemaps::TintedTilemaps>()
        .add_systems(
            PresentStep,
            systems
                .chain_ignore_deferred()
                .run_if(is_in_use::<TilemapSize>)
                .in_set(Presentation::Tint),
        );

    writes::plugin(app);
}
