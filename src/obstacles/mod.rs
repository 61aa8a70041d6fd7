//! What is in the way. [`Obstacles`] holds it for one map, and answers every question about it.

mod checks;
mod haze;
mod haze_map;
mod map_obstacles;
mod map_walls;
mod opaque;
mod sealed_corners;
mod viewpoint;
mod wall_contact;

use bevy::prelude::*;

pub use haze::Haze;
pub use map_walls::MapWalls;
pub use opaque::Opaque;
pub use sealed_corners::SealedCorners;

pub(crate) use map_obstacles::{NearbyObstacles, Obstacles};
pub(crate) use viewpoint::{Viewpoint, WallTest};
pub(crate) use wall_contact::Positions;

use crate::{
    map::{Maps, PerMap},
    placement::{reread_on_add, track},
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerMap<Obstacles>>()
        .init_resource::<wall_contact::WallContacts>()
        .add_systems(
            SightStep,
            (
                begin_update,
                sealed_corners::seal_corners,
                map_walls::stamp_map_walls,
                opaque::stamp_opaque,
                haze::stamp_haze,
                wall_contact::reread_near_changed_walls,
                checks::check_new_obstacles,
            )
                .chain_ignore_deferred()
                .in_set(Stage::Obstacles),
        );
    track::<Opaque, opaque::OpaqueTiles>(app);
    track::<Haze, haze::HazyTiles>(app);
    reread_on_add::<Opaque>(app);
}

fn begin_update(maps: Res<Maps>, mut obstacles: ResMut<PerMap<Obstacles>>) {
    let obstacles = obstacles.bypass_change_detection();
    obstacles.follow(&maps, |map| Obstacles::new(&map.layout));
    obstacles.values_mut().iter_mut().for_each(Obstacles::begin_update);
}
