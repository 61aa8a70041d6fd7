//! The saved formats, which docs/saves.md describes.
//!
//! Every struct that is written is a type of this module, so that the live types can change freely. The
//! names, order and types of their fields are fixed for good. A new version only adds fields at the end.

mod fog;
mod snapshot;
mod values;
mod versioned;

pub use fog::{LoadError, SavedFog};
pub use snapshot::SightSnapshot;
