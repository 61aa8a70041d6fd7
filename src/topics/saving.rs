//! Saved games, quicksave and rollback.
//!
//! Start with [`Explored`] for the fog, and [`SightSnapshot`] for all that the plugin remembers.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/saves.md")]
#![doc = ""]
#![doc = include_str!("../../docs/formats.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    save::{LoadError, SightSnapshot},
    sight::SightKey,
};
