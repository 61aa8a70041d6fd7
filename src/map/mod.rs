//! Which maps and worlds there are, and where their grids lie in the world.

mod checks;
mod chunk_names;
mod components;
mod footprint;
mod grid;
mod grid_choice;
mod hierarchy;
mod layer_watch;
mod layers;
mod layout;
mod length;
mod maps;
mod membership;
mod per_map;
mod plane;
mod resolve;
mod world;

use bevy::prelude::*;

pub use components::{GroundOffset, MapLoading, OnMap, SightMap, SightWorld};
pub use grid::{GridShape, MapGrid};
pub use length::Length;
pub use plane::SightPlane;

#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use checks::{LOADING_TIME, NO_TILEMAP};
pub(crate) use components::{JustLoaded, TilePosition};
pub(crate) use footprint::Footprint;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use layout::{Layout, MapPoint, is_in_reach};
pub(crate) use maps::{Map, MapId, Maps};
pub(crate) use per_map::PerMap;

use crate::schedule::{SightStep, Stage};

pub(crate) fn plugin(app: &mut App, plane: SightPlane) {
    app.insert_resource(Maps::new(plane)).init_resource::<JustLoaded>().add_systems(
        SightStep,
        (resolve::resolve_maps, resolve::resolve_holders, checks::check_holders)
            .chain_ignore_deferred()
            .in_set(Stage::Map),
    );
}
