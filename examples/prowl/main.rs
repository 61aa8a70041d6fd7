//! Find the gems in a dark depot. There is no tilemap: the walls are shapes at any angle, the camera
//! has a `SightMask`, and the light is drawn by the plugin.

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

/// Doors open for it.
#[derive(Component)]
struct Person;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("prowl"), SightlinePlugin::default()))
        .add_plugins((depot::plugin, doors::plugin, prowler::plugin, watchmen::plugin))
        .add_systems(Startup, hud::spawn(HELP))
        .run()
}
