//! Which tiles are in sight, and which were ever explored.
//!
//! Start with [`Fog`], [`VisibleTiles`] and [`Explored`].
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/fog.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    knowledge::{
        Area, Explored, ExploredMut, Fog, FogScope, TeamFog, TeamTiles, TileState, VisibleTiles,
    },
    obstacles::Terrain,
};
