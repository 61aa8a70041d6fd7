//! Gives a `MapGrid` to each tilemap, so that the rest of `space` knows only one kind of layer.
//!
//! `ecs_tilemap.rs` reads the tilemaps of bevy_ecs_tilemap, and `bevy_chunk.rs` reads Bevy's own.
//! `loaders.rs` keeps a tilemap from a level loader out of sight until its walls are there.

#[cfg(feature = "render")]
pub(super) mod bevy_chunk;
#[cfg(feature = "tilemap")]
pub(super) mod ecs_tilemap;
#[cfg(feature = "tilemap")]
pub(super) mod loaders;
