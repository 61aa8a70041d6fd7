//! Glue to other crates. Each is behind a Cargo feature, and has one plugin.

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

/// An app that went on without one of these plugins would show what is hidden, so it must not start.
fn check_has_sight<P: Plugin>(app: &App) {
    assert!(
        app.is_plugin_added::<crate::SightlinePlugin>(),
        "{} needs `SightlinePlugin`. Add that first.",
        ShortName::of::<P>()
    );
}
