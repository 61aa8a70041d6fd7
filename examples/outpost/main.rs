//! Lead a squad over hills and past sentries to the gem behind the fence. The screen says what hides
//! each unit from each sentry. `terrain.rs` has all the heights and shapes.

#[path = "../common/mod.rs"]
mod common;
mod hud;
mod sentries;
mod squad;
mod terrain;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("outpost"), TilemapPlugin, SightlinePlugin::default()))
        .add_plugins((terrain::plugin, squad::plugin, sentries::plugin, hud::plugin))
        .run()
}
