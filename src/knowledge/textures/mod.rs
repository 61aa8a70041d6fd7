//! The texture that each team last saw on a tile.
//!
//! The memory is kept by place, in `Explored`, and not on the tile's entity. So it is still there when
//! a level is despawned and built again.

mod memory;
#[cfg(feature = "tilemap")]
mod remember;
#[cfg(feature = "tilemap")]
mod tile;

pub(crate) use memory::{TextureKey, TextureMemory};
#[cfg(feature = "tilemap")]
pub use tile::LastSeenTexture;
#[cfg(feature = "tilemap")]
pub(crate) use {
    remember::{place_of_tile, plugin},
    tile::{EditedTextures, TileTexture},
};
