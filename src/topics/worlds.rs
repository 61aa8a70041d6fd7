//! Streamed chunks, adjoining levels, and the ground of a 3D game.
//!
//! Sight crosses between the maps under a [`SightWorld`]. Spawn and despawn them at any time: their fog
//! is kept while they are not loaded, and [`FogTexture`] draws an automap of it. For a 3D game, set
//! the [`SightPlane`].
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn join(mut commands: Commands, chunks: [Entity; 2]) {
//!     commands.spawn((SightWorld::default(), FogOfWar::default())).add_children(&chunks);
//! }
//!
//! fn has_been_to_the_tower(fog: Fog) -> bool {
//!     fog.state_at(vec2(-4000.0, 1200.0)).is_some_and(|state| state != TileState::Unexplored)
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/worlds.md")]

pub use crate::space::{SightPlane, SightWorld};
#[cfg(doc)]
use crate::*;
