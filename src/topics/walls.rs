//! What blocks sight: wall tiles, shapes, low cover and hills.
//!
//! | To get | Add | For a whole map at once |
//! |---|---|---|
//! | A wall that fills a tile | [`Opaque`] | [`MapWalls`], [`OpaqueIndices`] |
//! | A thin wall on a side of a tile | [`Occluder::edge`] | [`MapEdges`] |
//! | A door or a rock | [`Occluder`] | |
//! | Low cover | [`Height`], on the same entity as any of those | [`Height`] on the map's entity |
//! | A window or an arch | [`Opening`], likewise | [`Opening`] on the map's entity |
//! | Hills, cliffs and towers | [`Elevation`] | [`MapElevation`] |
//!
//! You can add, move or remove any of them at any time. On a unit, [`Height`] makes it crouch or fly.
//! On a map, [`HighGround`] hides the tops of cliffs, and [`SealedCorners`] closes diagonal gaps.
//!
//! ```
//! use bevy::{math::CompassQuadrant, prelude::*};
//! use bevy_sightline::prelude::*;
//!
//! fn build(mut commands: Commands, [wall, fence, barrel, hill]: [Entity; 4]) {
//!     commands.entity(wall).insert(Opaque);
//!     commands.entity(fence).insert(Occluder::edge(CompassQuadrant::East));
//!     commands.entity(barrel).insert((Opaque, Height(0.75)));
//!     commands.entity(hill).insert(Elevation(2.0));
//!     commands.spawn((Occluder::rectangle(vec2(48.0, 6.0)), Transform::from_xyz(80.0, 32.0, 0.0)));
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/obstacles.md")]

#[cfg(feature = "render")]
pub use crate::obstacles::OpaqueIndices;
pub use crate::obstacles::{
    Elevation, EyeHeight, Height, HighGround, MapEdges, MapElevation, MapWalls, Occluder, Opaque,
    Opening, Passage, SealedCorners,
};
#[cfg(doc)]
use crate::*;
