//! Which maps there are, and where their grids lie in the world.

mod checks;
mod components;
mod grid;
mod grid_choice;
mod hierarchy;
mod layout;
mod length;
mod maps;
mod per_map;
mod resolve;

use bevy::prelude::*;

pub use components::{GroundOffset, MapLoading, OnMap, SightMap};
pub use grid::{GridShape, MapGrid};
pub use length::Length;

#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use checks::{LOADING_TIME, NO_TILEMAP};
pub(crate) use components::{JustLoaded, TilePosition};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use layout::{Layout, MapPoint, flatten, is_in_reach};
pub(crate) use maps::{Map, MapId, Maps};
pub(crate) use per_map::PerMap;

use crate::schedule::{SightStep, Stage};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Maps>().init_resource::<JustLoaded>().add_systems(
        SightStep,
        (resolve::resolve_maps, resolve::resolve_holders, checks::check_holders)
            .chain_ignore_deferred()
            .in_set(Stage::Map),
    );
}
