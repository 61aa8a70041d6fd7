//! Steal the gem and get back out. It shows a whole stealth game: the plugin does the seeing, the
//! hearing, the meters and the memories, and the game decides what the guards do about them.
//!
//! Keys: WASD or the arrows run, C crouches, Q throws the coin, Space drops smoke, E presses the light
//! switch, F5 saves, F9 loads and R restarts.
//!
//! Where the plugin is used. Start with the first two files:
//!
//! - `guards.rs`: `Observer`, `Hearing`, `Awareness` and `Searcher`, and the behaviour that a game adds.
//! - `thief.rs`: a `Target` that crouches, hides and makes `Noise`.
//! - `manor.rs`: darkness, lamps, low crates and bushes.
//! - `doors.rs`: doors that block sight and muffle noise.
//! - `camera.rs`: a security camera.
//! - `tricks.rs`: `Haze` for smoke, and a `Noise` that nobody made.
//! - `saves.rs`: a whole quicksave, with `SightSnapshot`.
//! - `hud.rs`: `DrawCone`, and a bar for each meter.
//!
//! `looks.rs` has the rest of the drawing, and `bots.rs` has tests that play the game.

#[cfg(test)]
mod bots;
mod camera;
#[path = "../common/mod.rs"]
mod common;
mod doors;
mod guards;
mod hud;
mod looks;
mod manor;
mod saves;
mod thief;
mod tricks;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

/// The thief has no `Team`, and so is on team 0.
const GUARDS: Team = Team(1);

/// Whether the game is still on, or how it ended.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Heist {
    #[default]
    On,
    Won,
    Lost,
}

/// The rules of the game, in order. They stop when it is over.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Play {
    Thief,
    Tricks,
    Guards,
    Manor,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("stealth"), TilemapPlugin, game, hud::plugin, looks::plugin))
        .run()
}

/// Adds the parts of the game that need no window, so that the bots can play it too.
fn game(app: &mut App) {
    app.add_plugins(SightlinePlugin::default())
        .add_plugins((manor::plugin, doors::plugin, camera::plugin, guards::plugin))
        .add_plugins((thief::plugin, tricks::plugin, saves::plugin))
        .init_resource::<Heist>();

    let rules = (Play::Thief, Play::Tricks, Play::Guards, Play::Manor).chain();
    app.configure_sets(Update, rules.run_if(resource_equals(Heist::On)));

    // When the game is over, sight stops too, so the cones and meters stay as they were.
    app.configure_sets(PostUpdate, SightSystems::Simulate.run_if(resource_equals(Heist::On)));
}
