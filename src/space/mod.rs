//! Which spaces there are, which maps they have, and where their grids lie in the world.
//!
//! Sight runs in a [`Space`]: one lattice of signed cells. A [`Map`] is a named rectangle of a space.
//!
//! | What the game has | Its space |
//! |---|---|
//! | A map of its own | Is bounded, and has that one map. |
//! | A `SightWorld` | Is endless, and has a map for each chunk. |
//! | No map | The *open ground*, which is endless and has no maps. |
//!
//! Entities, obstacles, light and knowledge all belong to a space. Maps only give names and tiles to
//! parts of it, and say which of its ground is loaded.

mod checks;
mod chunk_names;
mod components;
mod footprint;
mod grid;
mod grid_choice;
mod hierarchy;
mod holders;
mod key;
mod layer_watch;
mod layers;
mod layout;
mod length;
#[cfg(feature = "tilemap")]
mod loaders;
mod map_tile;
mod membership;
mod parts;
mod per_space;
mod plane;
mod positions;
mod resolve;
mod spaces;
mod storeys;
#[cfg(feature = "tilemap")]
mod tilemap;
#[cfg(feature = "render")]
mod tilemap_chunk;
mod world;
mod wrap;

use bevy::prelude::*;

pub use components::{GroundLayer, GroundOffset, MapLoading, OnMap, SightMap, SightWorld};
pub use grid::{GridShape, MapGrid};
pub use length::Length;
pub use map_tile::MapTile;
pub use plane::SightPlane;
pub use storeys::Storey;
pub use wrap::MapWrap;

pub(crate) use checks::LOADING_TIME;
#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use checks::NO_TILEMAP;
pub(crate) use components::{JustLoaded, TilePosition};
pub(crate) use footprint::Footprint;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use key::{SpaceKey, Spot};
pub(crate) use layout::{Layout, MapPoint, is_in_reach};
pub(crate) use map_tile::TileNamer;
pub(crate) use parts::{Map, MapId, MapOrWorld, Space, SpaceId};
pub(crate) use per_space::PerSpace;
pub(crate) use positions::Rivals;
pub(crate) use spaces::Spaces;
pub(crate) use storeys::{Stack, StackedSpace};

use crate::{
    changes::watch_removal,
    schedule::{SightStep, Stage, is_in_use},
};

pub(crate) fn plugin(app: &mut App, plane: SightPlane) {
    #[cfg(feature = "tilemap")]
    app.add_plugins((loaders::plugin, tilemap::plugin));
    #[cfg(feature = "render")]
    tilemap_chunk::plugin(app);
    watch_removal::<layer_watch::Inputs>(app);
    app.insert_resource(Spaces::new(plane)).init_resource::<JustLoaded>().add_systems(
        SightStep,
        (
            resolve::resolve_maps.pipe(holders::resolve_holders),
            holders::wait_for_expected_maps,
            storeys::stack_storeys.run_if(is_in_use::<Storey>),
            checks::check_holders,
        )
            .chain_ignore_deferred()
            .in_set(Stage::Map),
    );
}
