//! Which tiles are in sight, and which were ever explored.
//!
//! [`VisibleTiles`] holds what is in sight now, and [`Explored`] holds all that ever was. [`Fog`] reads
//! both. They are kept for every map and team, whether or not you draw them. To draw them, see
//! [`drawing`]. To save them, see [`saving`].
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn report(fog: Fog, explored: Res<Explored>) {
//!     if fog.state((20, 7)) == Some(TileState::Unexplored) {
//!         info!("{} tiles so far; try {:?} next", explored.count(), fog.frontier().next());
//!     }
//! }
//!
//! fn read_magic_map(sight: Sight, mut explored: ResMut<Explored>) -> Result {
//!     explored.reveal(sight.rooms_in(Area::All)?);
//!     Ok(())
//! }
//! ```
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
