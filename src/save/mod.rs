//! The saved formats, which docs/formats.md describes.
//!
//! | Part | Job |
//! |---|---|
//! | `fog/` | The saved form of `Explored`. |
//! | `snapshot/` | [`SightSnapshot`], which holds the fog and all else that the plugin remembers. |
//! | `retired.rs` | Loads the components that earlier releases saved with a Bevy world. |
//! | `values.rs` | Small saved values that the fog and the snapshot share. |
//! | `versioned.rs` | Reads a struct of any version, in any serde format. |
//!
//! Every struct that is written is a type of this module, so that the live types can change freely. The names of these
//! structs, and the names, order and types of their fields, are fixed for good. A tuple must stay a tuple. A new
//! version only adds fields at the end.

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
