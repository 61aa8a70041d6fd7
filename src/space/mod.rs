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
//!
//! The result of this stage is the resource [`Spaces`].
//!
//! | Where | Job |
//! |---|---|
//! | `components.rs`, `hierarchy.rs` | What a game says about its maps, and what entities inherit of that. |
//! | `tilemaps/` | Gives each tilemap a `MapGrid`. |
//! | `layers/` | Groups the entities with a `MapGrid` into maps. |
//! | `membership.rs`, `world.rs` | Adds and removes maps and spaces, and fits chunks into their world. |
//! | `storeys/` | Stacks the spaces that are storeys of one place. |
//! | `spaces.rs`, `parts.rs` | Stores the spaces and maps, and finds them by id, name or entity. |
//! | `positions.rs` | Finds the space of a world position. |
//! | `coordinates/` | Converts between world positions, cells and tiles. |
//! | `key.rs`, `per_space.rs` | How later stages keep their data by space. |

mod components;
mod coordinates;
mod hierarchy;
mod key;
mod layers;
mod membership;
mod parts;
mod per_space;
mod positions;
mod spaces;
mod storeys;
mod tilemaps;
mod world;

use bevy::prelude::*;

pub use components::{GroundLayer, GroundOffset, MapLoading, OnMap, SightMap, SightWorld};
pub use coordinates::{GridShape, Length, MapGrid, MapTile, MapWrap, SightPlane};
pub use storeys::Storey;

pub(crate) use components::{JustLoaded, TilePosition};
pub(crate) use coordinates::{Footprint, Layout, MapPoint, TileNamer, is_in_reach};
pub(crate) use hierarchy::Hierarchy;
pub(crate) use key::{SpaceKey, Spot};
pub(crate) use layers::checks::LOADING_TIME;
#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use layers::checks::NO_TILEMAP;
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
    app.add_plugins((tilemaps::loaders::plugin, tilemaps::ecs_tilemap::plugin));
    #[cfg(feature = "render")]
    tilemaps::bevy_chunk::plugin(app);
    watch_removal::<layers::watch::Inputs>(app);
    app.insert_resource(Spaces::new(plane)).init_resource::<JustLoaded>().add_systems(
        SightStep,
        (
            layers::resolve::resolve_maps.pipe(layers::holders::resolve_holders),
            layers::holders::wait_for_expected_maps,
            storeys::stack_storeys.run_if(is_in_use::<Storey>),
            layers::checks::check_holders,
        )
            .chain_ignore_deferred()
            .in_set(Stage::Map),
    );
}
