//! Explore two floors of a dungeon: fog, doors, monsters that show only in sight, auto-explore, a minimap and
//! saves. `floor.rs` and `player.rs` have nearly all that concerns sight.

#[path = "../common/mod.rs"]
mod common;
mod doors;
mod explore;
mod floor;
mod hud;
mod monsters;
mod options;
mod player;
mod saves;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("dungeon"), TilemapPlugin, SightlinePlugin::default()))
        .add_plugins((doors::plugin, floor::plugin, monsters::plugin, player::plugin))
        .add_plugins((explore::plugin, hud::plugin, options::plugin, saves::plugin))
        .run()
}
