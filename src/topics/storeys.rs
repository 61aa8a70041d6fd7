//! Floors above one another: roofs, bridges, balconies and stairwells.
//!
//! Each [`Storey`] is a map or a world with a floor height, and where it has no tile it is open air. Sight,
//! light, rays and noise cross between the storeys. Each keeps its own walls and its own fog.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn build(mut commands: Commands, [street, upstairs, window, thief]: [Entity; 4]) {
//!     commands.entity(street).insert(Storey::new(0.0));
//!     commands.entity(upstairs).insert((Storey::new(3.0), SightMap::named("upstairs")));
//!     commands.entity(window).insert((Opaque, Opening::new(0.75, 1.5)));
//!     // Taking the stairs:
//!     commands.entity(thief).insert(OnMap::new("upstairs"));
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/storeys.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    obstacles::{MapFloor, OpenAir},
    placement::AltitudeFromTransform,
    space::Storey,
};
