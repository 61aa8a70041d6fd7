//! Lead a squad over hills and past sentries to the gem behind the fence. It shows sight with
//! heights: hills, a cliff, towers, low cover, and a house with storeys and windows.
//!
//! Keys: WASD or the arrows move, Tab selects the next unit, C crouches, E swings the gate, and V looks
//! into the house. The mouse plans a route.
//!
//! Where the plugin is used:
//!
//! - `terrain.rs`: `MapElevation` for hills, `MapEdges` for the fence, and `Height` for low walls.
//! - `house.rs`: a `Storey` for each floor, an `Opening` for each window, and `CameraStorey`.
//! - `squad.rs`: observers with a `Height`, who change storeys with `OnMap`.
//! - `sentries.rs`: cones, `Awareness` and `Ghost`.
//! - `route.rs`: `Sight::danger_map` as the cost in a pathfinder.
//!
//! `scenery.rs` draws the land, and `hud.rs` the text.

#[path = "../common/mod.rs"]
mod common;
mod house;
mod hud;
mod route;
mod scenery;
mod sentries;
mod squad;
mod terrain;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("outpost"), TilemapPlugin, SightlinePlugin::default()))
        .add_plugins((
            terrain::plugin,
            scenery::plugin,
            house::plugin,
            squad::plugin,
            sentries::plugin,
        ))
        .add_plugins((route::plugin, hud::plugin))
        .run()
}
