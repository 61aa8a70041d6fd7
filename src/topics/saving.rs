//! Saved games, quicksave and rollback.
//!
//! To keep the fog, save the [`Explored`] resource with any serde format. To keep what guards know
//! too, save a [`SightSnapshot`]. Every later release opens what this one saves.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn save(explored: Res<Explored>) -> Result {
//!     Ok(std::fs::write("fog.json", serde_json::to_string(&*explored)?)?)
//! }
//!
//! fn load(mut explored: ResMut<Explored>) -> Result {
//!     *explored = serde_json::from_slice(&std::fs::read("fog.json")?)?;
//!     Ok(())
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/saves.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    save::{LoadError, SightSnapshot},
    sight::SightKey,
};
