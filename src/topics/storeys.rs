//! Floors above one another: roofs, bridges, balconies and stairwells.
//!
//! Start with [`Storey`].
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/storeys.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    obstacles::{MapFloor, OpenAir},
    placement::AltitudeFromTransform,
    space::Storey,
};
