//! What is known about the ground itself.
//!
//! `loaded.rs` follows the chunks of a world. `terrain.rs` and `passage.rs` are stamped like
//! obstacles, but hide nothing: teams remember the one, and walkers go by the other.

mod loaded;
mod passage;
mod terrain;

pub use passage::Passage;
pub use terrain::Terrain;

pub(super) use loaded::{LoadedGround, fit_bounds, stamp_chunks};
