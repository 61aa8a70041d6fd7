//! What is in the way. [`Obstacles`] holds it for one map or world, and answers every question about it.

mod checks;
#[cfg(feature = "render")]
mod fan;
mod foliage;
mod foliage_map;
mod grid_sources;
mod haze;
mod haze_amounts;
mod haze_map;
mod heights;
mod held_grids;
#[cfg(feature = "render")]
mod index_walls;
mod line_ends;
mod lines;
mod map_obstacles;
mod map_walls;
mod material;
mod opaque;
mod sealed_corners;
mod shapes;
mod silhouettes;
mod sound;
mod tile_values;
mod wall_contact;
mod world_ground;

use bevy::prelude::*;

pub use foliage::Foliage;
pub use haze::Haze;
pub use heights::{Elevation, EyeHeight, Height, HighGround, MapElevation};
#[cfg(feature = "render")]
pub use index_walls::OpaqueIndices;
pub use map_walls::MapWalls;
pub use material::Muffles;
pub use opaque::Opaque;
pub use sealed_corners::SealedCorners;
pub use shapes::{MapEdges, Occluder};

#[cfg(feature = "render")]
pub(crate) use fan::{Fan, FanOf};
pub(crate) use haze_map::HazeBuffers;
pub(crate) use heights::{Stature, check_height};
pub(crate) use line_ends::{Aim, Blocker, BlockerKind, Viewpoint, WallTest};
pub(crate) use lines::CastBuffers;
pub(crate) use map_obstacles::{NearbyObstacles, Obstacles};
pub(crate) use silhouettes::Border;
pub(crate) use sound::{Ear, SoundSearch};
pub(crate) use wall_contact::{Optics, Positions};

use map_obstacles::{Passing, Wall};
use material::{Material, MaterialInputs};

use crate::{
    map::{Maps, PerMap},
    placement::{reread_on_add, reread_on_removal, track},
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerMap<Obstacles>>()
        .init_resource::<wall_contact::WallContacts>()
        .add_systems(
            SightStep,
            (
                begin_update,
                world_ground::stamp_chunks,
                sealed_corners::seal_corners,
                heights::read_high_ground,
                (
                    heights::reread_changed_heights,
                    material::reread_changed_muffling,
                    crate::sight_layers::reread_changed_layers,
                )
                    .chain_ignore_deferred(),
                grid_sources::stamp_grids::<MapWalls>,
                #[cfg(feature = "render")]
                (index_walls::read_indices, grid_sources::stamp_grids::<index_walls::IndexWalls>)
                    .chain_ignore_deferred(),
                grid_sources::stamp_grids::<MapEdges>,
                grid_sources::stamp_grids::<MapElevation>,
                heights::stamp_elevation,
                shapes::stamp_occluders,
                opaque::stamp_opaque,
                haze::stamp_haze,
                foliage::stamp_foliage,
                world_ground::fit_bounds,
                wall_contact::reread_near_changed_walls,
                checks::check_new_obstacles,
                checks::check_new_heights,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Obstacles),
        );
    track::<Opaque, opaque::OpaqueTiles>(app);
    track::<Haze, haze::HazyTiles>(app);
    track::<Foliage, foliage::FoliageTiles>(app);
    track::<Elevation, heights::RaisedTiles>(app);
    track::<Occluder, shapes::ShapeSlot>(app);
    reread_on_add::<Opaque>(app);
    reread_on_removal::<(Height, EyeHeight, Muffles)>(app);
}

fn begin_update(maps: Res<Maps>, mut obstacles: ResMut<PerMap<Obstacles>>) {
    let obstacles = obstacles.bypass_change_detection();
    obstacles
        .follow(&maps, |id, map| if map.space == id { Obstacles::new(map) } else { default() });
    maps.space_ids().for_each(|id| obstacles[id].begin_update());
}
