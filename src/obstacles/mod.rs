//! What is in the way. [`Obstacles`] holds it for one map or world, and [`Scenery`] answers questions about it.

mod brush;
mod cargo;
mod casts;
mod cell_lists;
mod checks;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
mod colliders;
mod course;
#[cfg(feature = "render")]
mod fan;
mod floors;
mod foliage;
mod foliage_map;
mod grid_sources;
mod ground;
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
mod opening;
mod passage;
mod scenery;
mod sealed_corners;
mod shapes;
mod silhouettes;
mod solids;
mod stamping;
mod terrain;
mod tile_values;
mod walking;
mod wall_contact;

use bevy::prelude::*;

use crate::{
    changes::watch_removal,
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
    space::{PerSpace, Spaces, Storey},
};
use map_obstacles::Wall;
use material::{Material, MaterialInputs};
use stamping::{Stamps, stamp_obstacles};

pub use brush::Brush;
pub use floors::{MapFloor, OpenAir};
pub use foliage::Foliage;
pub use haze::Haze;
pub use heights::{Elevation, EyeHeight, Height, HighGround, MapElevation};
#[cfg(feature = "render")]
pub use index_walls::OpaqueIndices;
pub use map_walls::MapWalls;
pub use material::Muffles;
pub use opaque::Opaque;
pub use opening::Opening;
pub use passage::Passage;
pub use sealed_corners::SealedCorners;
pub use shapes::{MapEdges, Occluder};
pub use terrain::Terrain;

pub(crate) use cargo::{Cargo, Load};
pub(crate) use casts::{Cast, Caster};
#[cfg(feature = "avian2d")]
pub(crate) use colliders::FlatPiece;
#[cfg(feature = "avian3d")]
pub(crate) use colliders::SolidPiece;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub(crate) use colliders::{ColliderObstacle, Geometry};
#[cfg(feature = "render")]
pub(crate) use fan::{Fan, FanArc, FanOf};
pub(crate) use haze_map::HazeBuffers;
pub(crate) use heights::{Stature, check_height};
pub(crate) use line_ends::{Aim, Blocker, BlockerKind, Viewpoint, WallTest};
pub(crate) use map_obstacles::{NearbyObstacles, Obstacles, Passing};
pub(crate) use scenery::Scenery;
pub(crate) use shapes::ShadowBuffers;
pub(crate) use silhouettes::{Border, Face};
pub(crate) use walking::{Foothold, Walker};

pub(crate) use wall_contact::{Optics, OpticsInputs, Positions};

/// With no physics feature, no entity has one.
#[cfg(not(any(feature = "avian2d", feature = "avian3d")))]
type ColliderObstacle = Occluder;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerSpace<Obstacles>>()
        .init_resource::<wall_contact::WallContacts>()
        .add_systems(
            SightStep,
            (
                begin_update,
                ground::stamp_chunks,
                (floors::follow_stacks, floors::read_floors)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<Storey>),
                stamp_obstacles::<OpenAir>.run_if(is_in_use::<OpenAir>),
                sealed_corners::seal_corners.run_if(is_in_use::<SealedCorners>),
                heights::read_high_ground.run_if(is_in_use::<HighGround>),
                grid_sources::stamp_grids::<MapWalls>.run_if(is_in_use::<MapWalls>),
                #[cfg(feature = "render")]
                (index_walls::read_indices, grid_sources::stamp_grids::<index_walls::IndexWalls>)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<OpaqueIndices>),
                grid_sources::stamp_grids::<MapEdges>.run_if(is_in_use::<MapEdges>),
                grid_sources::stamp_grids::<MapElevation>.run_if(is_in_use::<MapElevation>),
                stamp_obstacles::<Elevation>.run_if(is_in_use::<Elevation>),
                (
                    stamp_obstacles::<Occluder>.run_if(is_in_use::<Occluder>),
                    #[cfg(any(feature = "avian2d", feature = "avian3d"))]
                    stamp_obstacles::<ColliderObstacle>.run_if(is_in_use::<ColliderObstacle>),
                )
                    .chain_ignore_deferred(),
                stamp_obstacles::<Opaque>.run_if(is_in_use::<Opaque>),
                stamp_obstacles::<Haze>.run_if(is_in_use::<Haze>),
                stamp_obstacles::<Foliage>.run_if(is_in_use::<Foliage>),
                (stamp_obstacles::<Brush>, brush::find_patches)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<Brush>),
                (
                    stamp_obstacles::<Terrain>.run_if(is_in_use::<Terrain>),
                    stamp_obstacles::<Passage>.run_if(is_in_use::<Passage>),
                )
                    .chain_ignore_deferred(),
                ground::fit_bounds,
                wall_contact::reread_near_changed_walls,
                (
                    checks::check_new_obstacles
                        .run_if(is_in_use::<(Opaque, Haze, Foliage, Elevation, Brush, Terrain)>),
                    checks::check_new_heights.run_if(is_in_use::<Height>),
                    checks::check_new_openings.run_if(is_in_use::<Opening>),
                )
                    .chain_ignore_deferred(),
            )
                .chain_ignore_deferred()
                .in_set(Stage::Obstacles),
        );
    track::<Opaque, Stamps<Opaque>>(app);
    track::<OpenAir, Stamps<OpenAir>>(app);
    track::<Haze, Stamps<Haze>>(app);
    track::<Foliage, Stamps<Foliage>>(app);
    track::<Brush, Stamps<Brush>>(app);
    track::<Terrain, Stamps<Terrain>>(app);
    track::<Passage, Stamps<Passage>>(app);
    track::<Elevation, Stamps<Elevation>>(app);
    track::<Occluder, Stamps<Occluder>>(app);
    #[cfg(any(feature = "avian2d", feature = "avian3d"))]
    track::<ColliderObstacle, Stamps<ColliderObstacle>>(app);

    watch_removal::<(Height, EyeHeight, Muffles, Opening, MapWalls, MapEdges, MapElevation)>(app);
}

fn begin_update(spaces: Res<Spaces>, mut obstacles: ResMut<PerSpace<Obstacles>>) {
    obstacles.follow(&spaces, Obstacles::new);
    for id in spaces.ids() {
        obstacles[id].begin_update();
    }
}
