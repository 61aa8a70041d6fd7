//! Builds scenes and times them.
//!
//! A [`Terrain`] is a square of walls. A [`Game`] is an `App` on a terrain, filled with walkers,
//! props and doors that are made of `pieces`. [`Armies`] describes the main scene, and `timing`
//! runs games side by side. Every random number has a fixed seed, so each run has the same scenes.

mod armies;
mod game;
mod pieces;
mod terrain;
mod timing;

pub use armies::*;
pub use game::*;
pub use pieces::*;
pub use terrain::*;
pub use timing::*;
