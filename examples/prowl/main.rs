//! Find the gems in a dark depot. It shows sight with no tilemap: walls are shapes at any angle,
//! the camera shows only the player's line of sight, and the plugin draws the light.
//!
//! Keys: WASD or the arrows walk, the mouse aims, F switches the flashlight, and Tab makes shadows
//! sharp or soft.
//!
//! Where the plugin is used:
//!
//! - `prowler.rs`: an `Observer` with a `LightSource`, and a `SightMask` on the camera.
//! - `depot.rs`: a dark map with `Ambient` and `DrawLight`, and an `Occluder` for each wall and box.
//! - `watchmen.rs`: cones, `Awareness` and `AlertnessChanged`.
//! - `doors.rs`: an `Occluder` that moves.

#[path = "../common/mod.rs"]
mod common;
mod depot;
mod doors;
mod prowler;
mod watchmen;

use bevy::prelude::*;
use bevy_sightline::prelude::*;
use common::hud;

const HELP: &str =
    "WASD or arrows: walk   Mouse: aim   F: flashlight   Tab: sharp or soft shadows   Wheel: zoom";

/// Marks the prowler and the watchmen, for whom doors open.
#[derive(Component)]
struct Person;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("prowl"), SightlinePlugin::default()))
        .add_plugins((depot::plugin, doors::plugin, prowler::plugin, watchmen::plugin))
        .add_systems(Startup, hud::spawn(HELP))
        .run()
}
