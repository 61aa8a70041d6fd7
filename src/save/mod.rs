//! The saved formats, which docs/saves.md describes.
//!
//! Every struct that is written is a type of this module, so that the live types can change freely. The
//! names, order and types of their fields are fixed for good. A new version only adds fields at the end.

mod fog;
mod retired;
mod snapshot;
mod values;
mod versioned;

use bevy::prelude::*;

pub use fog::LoadError;
pub use snapshot::SightSnapshot;

pub(crate) fn plugin(app: &mut App) {
    retired::plugin(app);
}
