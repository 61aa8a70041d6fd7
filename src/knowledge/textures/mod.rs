//! The texture that each team last saw on a tile.
//!
//! The memory is kept by place, in `Explored`, and not on the tile's entity. So it is still there when
//! a level is despawned and built again.
//!
//! `memory.rs` has what is stored for one tile. `tile.rs` has the components of a tile, and reads the texture that the
//! game assigned. `links.rs` finds the memory of each tile, and `remember.rs` is the system that updates it.

#[cfg(feature = "tilemap")]
mod links;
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
    links::place_of_tile,
    remember::plugin,
    tile::{EditedTextures, TileTexture},
};
