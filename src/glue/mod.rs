//! Plugins that connect sight to other crates. Each is behind a Cargo feature of the same name.
//!
//! | Part | Job |
//! |---|---|
//! | `avian2d.rs`, `avian3d.rs` | Turn the shape of a collider into the pieces of an obstacle. |
//! | `physics.rs` | Finds the colliders that block, for both of those. |
//! | `replicon/` | Sends each client only what its team sees. |
//! | `ggrs.rs` | Steps sight with each frame of a rollback session, and saves and loads it. |

#[cfg(feature = "avian2d")]
pub mod avian2d;
#[cfg(feature = "avian3d")]
pub mod avian3d;
#[cfg(feature = "ggrs")]
pub mod ggrs;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
mod physics;
#[cfg(feature = "replicon")]
pub mod replicon;

use bevy::prelude::*;

/// Panics if the app lacks `SightlinePlugin`, which the plugin `P` needs.
///
/// An app that went on without it would show what is hidden, so it must not start.
fn check_has_sight<P: Plugin>(app: &App) {
    assert!(
        app.is_plugin_added::<crate::SightlinePlugin>(),
        "{} needs `SightlinePlugin`. Add that first.",
        ShortName::of::<P>()
    );
}
