//! What is in the way of sight, light, noise and walking.
//!
//! Components become entries in one store for each space, and the rest of the crate asks questions
//! of that store:
//!
//! ```text
//!   components          stamping/          store.rs          questions/
//!   Opaque, Haze, ...   ----------->       Obstacles   <---  Scenery, Caster, Walker, ...
//! ```
//!
//! To *stamp* an obstacle is to write it into the [`Obstacles`] of its space. When its entity
//! changes or goes, the stamp is *erased*. Both mark the cells that changed, so that only the
//! observers and lights near them do any work.
//!
//! # The kinds of obstacle
//!
//! | Folder | Components | What it does |
//! |---|---|---|
//! | [`walls`] | `Opaque`, `MapWalls`, `OpaqueIndices`, `SealedCorners` | Blocks whole cells. |
//! | [`shapes`] | `Occluder`, `MapEdges` | Blocks with lines, polygons and circles. |
//! | `colliders` | Those of a physics engine | Becomes shapes, floors and ground. |
//! | [`heights`] | `Elevation`, `MapElevation`, `HighGround`, `Height` | Blocks the lines that are too low. |
//! | [`floors`] | `MapFloor`, `OpenAir` | Separates storeys. |
//! | [`haze`] | `Haze` | Uses up range. |
//! | [`foliage`] | `Foliage` | Is seen into, but not through. |
//! | [`brush`] | `Brush` | Hides the targets that stand in it. |
//! | [`ground`] | `Terrain`, `Passage` | Says what is loaded, what teams remember and where units walk. |
//!
//! The kinds share [`material`] and [`opening`], which say what a wall or a shape lets through, and
//! the [`containers`]. [`checks`] warns about obstacles that can have no effect.
//!
//! # Adding a kind of obstacle
//!
//! A kind that only puts walls, shapes or heights into the store needs steps 1, 3, 4, 6, 7 and 8.
//! For a new effect, follow [`foliage`] if it hides what is behind it, or [`brush`] if it hides only
//! the targets on it. By convention a flare ignores an obstacle, `SightLayers` let an observer see
//! through it, and a line between two cells is blocked only if both sides of the tie are.
//!
//! 1. **Write the component**, in a new folder. Give it `#[require(Placement)]`, `Reflect` and
//!    `#[type_path = "bevy_sightline"]`. Export it from this file, and from a module of `topics/`.
//! 2. **Give it a place in the store.** Add a field to [`Obstacles`], which takes no room while it
//!    is empty. [`CellLists`](containers::CellLists) suits most kinds.
//! 3. **Say how it is stamped.** Implement [`TileObstacle`](stamping::TileObstacle) if it fills
//!    tiles, [`Obstacle`](stamping::Obstacle) if it has an outline, or
//!    [`GridSource`](stamping::GridSource) if it is a grid on a map's entity. Erasing must undo
//!    stamping exactly. Both must mark the cells, or views stay as they were: in `changed_walls` if
//!    a cast depends on them, and in `changed_screens` if the obstacle only takes cells out of a
//!    finished cast.
//! 4. **Register it** in [`plugin`]. Add `stamp_obstacles::<T>` with the condition `is_in_use::<T>`
//!    to `entities`, and call `track::<T, Stamps<T>>`. A grid goes into `grids` with
//!    `stamp_grids::<T>`, and needs `watch_removal`.
//! 5. **Let it block.**
//!    - Add a question to [`Scenery`]. Its answer for lines with heights or across storeys goes into
//!      `questions/course/screens.rs`.
//!    - Add a flag to [`NearbyObstacles`] and to `Modifiers` in `sight/rule/vision.rs`, and include it
//!      in `is_plain` and `is_screened` there. Without that, the shortcuts never ask the question.
//!    - Ask it wherever `foliage_before` or `foliage_between` is called: in the rule, in views, in
//!      `line_of_sight`, in explanations, and in the outlines of cones and masks.
//!    - Give it a `Reason`. `Obstruction::find` in `sight/query/explanation/build.rs` finds that,
//!      `story.rs` beside it has the words, and `debug/verdicts.rs` the colour.
//!    - If lines must find it beyond the loaded ground of a world, add it to `fit_own_bounds`.
//! 6. **Let it move in queries.** Add its roster to [`MovingObstacles`], and name that in
//!    `is_obstacle` and `after_move`.
//! 7. **Warn if it lies on no map.** If it fills tiles, add it to the queries and the messages of
//!    `checks::check_new_obstacles`, and to the run condition of that system.
//! 8. **Test it**, in `tests/app`. A search there for "foliage" finds each place.
//!    - `oracle/scene.rs` reads it, and `oracle/screens.rs` has its slow rule.
//!    - `model/senses.rs` spawns it at random, `model/from_scratch.rs` copies it to a new app, and
//!      `model/warnings.rs` says which warnings it may cause.
//!    - `scenes.rs` names it in `bsn!`.
//!    - Write a world with it to a new file in `tests/fixtures` with `Game::save`, and list that in
//!      `saved_worlds.rs`.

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
#[cfg(test)]
mod test_maps;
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
    Aim, Blocker, BlockerKind, Border, Cast, Caster, Face, Foothold, Move, MovingObstacles, Optics,
    OpticsInputs, Positions, Scenery, Viewpoint, Walker, WallTest,
};
#[cfg(feature = "render")]
pub(crate) use questions::{OutlineOf, ViewArc, ViewOutline};
pub(crate) use shapes::ShadowBuffers;
pub(crate) use store::{NearbyObstacles, Obstacles};
pub(crate) use walls::Passing;

/// With no physics feature there are no colliders. This alias lets queries name them all the same.
#[cfg(not(any(feature = "avian2d", feature = "avian3d")))]
type ColliderObstacle = Occluder;

/// The room that a list of entities keeps between updates. A level's first update lists every wall,
/// which is far more.
const KEPT_CAPACITY: usize = 1024;

pub(crate) fn plugin(app: &mut App) {
    let floors = (
        (floors::follow_stacks, floors::read_floors)
            .chain_ignore_deferred()
            .run_if(is_in_use::<Storey>),
        stamp_obstacles::<OpenAir>.run_if(is_in_use::<OpenAir>),
    );
    let grids = (
        walls::seal_corners.run_if(is_in_use::<SealedCorners>),
        heights::read_high_ground.run_if(is_in_use::<HighGround>),
        stamp_grids::<MapWalls>.run_if(is_in_use::<MapWalls>),
        #[cfg(feature = "render")]
        (walls::read_indices, stamp_grids::<walls::IndexWalls>)
            .chain_ignore_deferred()
            .run_if(is_in_use::<OpaqueIndices>),
        stamp_grids::<MapEdges>.run_if(is_in_use::<MapEdges>),
        stamp_grids::<MapElevation>.run_if(is_in_use::<MapElevation>),
    );
    let entities = (
        stamp_obstacles::<Elevation>.run_if(is_in_use::<Elevation>),
        stamp_obstacles::<Occluder>.run_if(is_in_use::<Occluder>),
        #[cfg(any(feature = "avian2d", feature = "avian3d"))]
        stamp_obstacles::<ColliderObstacle>.run_if(is_in_use::<ColliderObstacle>),
        stamp_obstacles::<Opaque>.run_if(is_in_use::<Opaque>),
        stamp_obstacles::<Haze>.run_if(is_in_use::<Haze>),
        stamp_obstacles::<Foliage>.run_if(is_in_use::<Foliage>),
        (stamp_obstacles::<Brush>, brush::find_patches)
            .chain_ignore_deferred()
            .run_if(is_in_use::<Brush>),
        stamp_obstacles::<Terrain>.run_if(is_in_use::<Terrain>),
        stamp_obstacles::<Passage>.run_if(is_in_use::<Passage>),
    );
    let checks = (
        checks::check_new_obstacles
            .run_if(is_in_use::<(Opaque, Haze, Foliage, Elevation, Brush, Terrain)>),
        checks::check_new_heights.run_if(is_in_use::<Height>),
        checks::check_new_openings.run_if(is_in_use::<Opening>),
    );
    let steps = (
        begin_update,
        ground::stamp_chunks,
        floors.chain_ignore_deferred(),
        grids.chain_ignore_deferred(),
        entities.chain_ignore_deferred(),
        ground::fit_bounds,
        questions::reread_near_changed_walls,
        checks.chain_ignore_deferred(),
    );
    app.init_resource::<PerSpace<Obstacles>>()
        .init_resource::<questions::WallContacts>()
        .add_systems(SightStep, steps.chain_ignore_deferred().in_set(Stage::Obstacles));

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

/// Gives each new space its store, and forgets what changed in the last update.
fn begin_update(spaces: Res<Spaces>, mut obstacles: ResMut<PerSpace<Obstacles>>) {
    obstacles.follow(&spaces, Obstacles::new);
    for id in spaces.ids() {
        obstacles[id].begin_update();
    }
}
