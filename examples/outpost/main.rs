//! Lead a squad over hills and past sentries to the gem behind the fence. `terrain.rs` has the
//! heights and shapes, and `house.rs` the storeys and windows. `route.rs` plans a safe way.

#[path = "../common/mod.rs"]
mod common;
mod house;
mod hud;
mod route;
mod sentries;
mod squad;
mod terrain;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("outpost"), TilemapPlugin, SightlinePlugin::default()))
        .add_plugins((terrain::plugin, house::plugin, squad::plugin, sentries::plugin))
        .add_plugins((route::plugin, hud::plugin))
        .run()
}
