//! Streamed chunks, adjoining levels, and the ground of a 3D game.
//!
//! Start with [`SightWorld`] for chunks, and [`SightPlane`] for a 3D game.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/worlds.md")]

pub use crate::space::{SightPlane, SightWorld};
#[cfg(doc)]
use crate::*;
