//! Which tiles each team sees now, and which it has ever seen.

mod area;
mod edits;
mod explored;
mod lazy_tiles;
mod packing;
mod query;
mod records;
mod save;
mod saved_worlds;
mod scope;
mod team_explored;
mod tile_set;
mod unloaded;
mod update;
mod visible;
mod wall_memory;
mod world_views;
mod worlds;

use bevy::prelude::*;

pub use area::Area;
pub use edits::ExploredMut;
pub use explored::{Explored, SizeMismatch};
pub use query::{Fog, TeamFog, TileState};
pub use save::{LoadError, SavedFog};
pub use scope::FogScope;
pub use team_explored::TeamExplored;
pub use visible::{TeamVisible, VisibleTiles};

#[cfg(feature = "render")]
pub(crate) use wall_memory::ShowsRememberedWalls;

use crate::{
    map::PerMap,
    public_resources,
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    public_resources::init::<VisibleTiles>(app);
    public_resources::init::<Explored>(app);
    app.init_resource::<PerMap<wall_memory::ActualWalls>>();
    // Saving a world must find it, also where Bevy registers nothing by itself.
    app.register_type::<Explored>().add_systems(SightStep, update::update_fog.in_set(Stage::Fog));
}
