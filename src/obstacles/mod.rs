//! What is in the way. [`Obstacles`] holds it for one map or world, and [`Scenery`] answers questions about it.

mod brush;
mod checks;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
mod colliders;
mod containers;
mod floors;
mod foliage;
mod ground;
mod haze;
mod heights;
mod material;
mod opening;
mod questions;
mod shapes;
mod stamping;
mod store;
mod walls;

use bevy::prelude::*;

use crate::{
    changes::watch_removal,
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
    space::{PerSpace, Spaces, Storey},
};
use material::Material;
use stamping::{Stamps, stamp_grids, stamp_obstacles};

pub use brush::Brush;
pub use floors::{MapFloor, OpenAir};
pub use foliage::Foliage;
pub use ground::{Passage, Terrain};
pub use haze::Haze;
pub use heights::{Elevation, EyeHeight, Height, HighGround, MapElevation};
pub use material::Muffles;
pub use opening::Opening;
pub use shapes::{MapEdges, Occluder};
#[cfg(feature = "render")]
pub use walls::OpaqueIndices;
pub use walls::{MapWalls, Opaque, SealedCorners};

#[cfg(feature = "avian2d")]
pub(crate) use colliders::FlatPiece;
#[cfg(feature = "avian3d")]
pub(crate) use colliders::SolidPiece;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub(crate) use colliders::{ColliderObstacle, Geometry};
pub(crate) use haze::HazeBuffers;
pub(crate) use heights::{Stature, check_height};
pub(crate) use questions::{
    Aim, Blocker, BlockerKind, Border, Cargo, Cast, Caster, Face, Foothold, Load, Optics,
    OpticsInputs, Positions, Scenery, Viewpoint, Walker, WallTest,
};
#[cfg(feature = "render")]
pub(crate) use questions::{Fan, FanArc, FanOf};
pub(crate) use shapes::ShadowBuffers;
pub(crate) use store::{NearbyObstacles, Obstacles};
pub(crate) use walls::Passing;

/// With no physics feature, no entity has one.
#[cfg(not(any(feature = "avian2d", feature = "avian3d")))]
type ColliderObstacle = Occluder;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerSpace<Obstacles>>()
        .init_resource::<questions::WallContacts>()
        .add_systems(
            SightStep,
            (
                begin_update,
                ground::stamp_chunks,
                (floors::follow_stacks, floors::read_floors)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<Storey>),
                stamp_obstacles::<OpenAir>.run_if(is_in_use::<OpenAir>),
                walls::seal_corners.run_if(is_in_use::<SealedCorners>),
                heights::read_high_ground.run_if(is_in_use::<HighGround>),
                stamp_grids::<MapWalls>.run_if(is_in_use::<MapWalls>),
                #[cfg(feature = "render")]
                (walls::read_indices, stamp_grids::<walls::IndexWalls>)
                    .chain_ignore_deferred()
                    .run_if(is_in_use::<OpaqueIndices>),
                stamp_grids::<MapEdges>.run_if(is_in_use::<MapEdges>),
                stamp_grids::<MapElevation>.run_if(is_in_use::<MapElevation>),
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
                questions::reread_near_changed_walls,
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
