//! Explore two floors of a dungeon. It shows fog of war on a tilemap, with doors, monsters that
//! are drawn only in sight, auto-explore, a minimap and saves.
//!
//! Keys: WASD or the arrows walk and open doors, Space shuts doors, X explores, C switches to a cone,
//! O switches to fog by tile, F5 saves and F9 loads.
//!
//! Where the plugin is used. The first two files are all that a game needs for fog:
//!
//! - `floor.rs`: `FogOfWar` on the tilemap, `Opaque` on its walls, and a `FogTexture` for the minimap.
//! - `player.rs`: the `Observer`, and a scroll that calls `Explored::reveal`.
//! - `monsters.rs`: `HideWhenUnseen`.
//! - `doors.rs`: `Opaque` comes and goes.
//! - `options.rs`: a cone, and the soft fog of `FogOverlay`.
//! - `explore.rs`: `Fog::frontier`.
//! - `saves.rs`: `Explored` goes into a file.
//!
//! `plans.rs` has the levels, and `hud.rs` the text and the minimap's frame.

#[path = "../common/mod.rs"]
mod common;
mod doors;
mod explore;
mod floor;
mod hud;
mod monsters;
mod options;
mod plans;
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
