//! Which tiles each team sees now, and which it has ever seen.

mod area;
mod explored;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod look;
mod query;
mod records;
#[cfg(feature = "serialize")]
mod save;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod shown;
mod update;
mod visible;

use bevy::prelude::*;

pub use area::Area;
pub use explored::{Explored, ExploredMut, SizeMismatch, TeamExplored};
#[cfg(any(feature = "tilemap", feature = "render"))]
pub use look::FogOfWar;
pub use query::{Fog, TeamFog, TileState};
pub use records::FogScope;
#[cfg(feature = "serialize")]
pub use save::{LoadError, SavedFog};
pub use visible::{TeamVisible, VisibleTiles};

#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use {
    look::Palette,
    shown::{DisplayedFog, FogLevels},
};

use crate::schedule::{SightStep, Stage};

pub(crate) fn plugin(app: &mut App) {
    crate::public_resources::init::<VisibleTiles>(app);
    crate::public_resources::init::<Explored>(app);
    // Saving a world must find it, also where Bevy registers nothing by itself.
    app.register_type::<Explored>().add_systems(SightStep, update::update_fog.in_set(Stage::Fog));
    #[cfg(any(feature = "tilemap", feature = "render"))]
    shown::plugin(app);
}
