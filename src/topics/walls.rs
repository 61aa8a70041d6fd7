//! What blocks sight: wall tiles, shapes, low cover and hills.
//!
//! Start with [`Opaque`] for a wall tile, [`Occluder`] for a shape, and [`Height`] for low cover.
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
