//! Steal the gem and get back out. The plugin does the seeing, the hearing, the meters and the
//! memories. `guards.rs` is the behaviour that a game adds, and `saves.rs` is a whole quicksave.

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

const GUARDS: Team = Team(1);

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

/// All that needs no window.
fn game(app: &mut App) {
    let rules = (Play::Thief, Play::Tricks, Play::Guards, Play::Manor).chain();
    app.add_plugins(SightlinePlugin::default())
        .add_plugins((manor::plugin, doors::plugin, camera::plugin, guards::plugin))
        .add_plugins((thief::plugin, tricks::plugin, saves::plugin))
        .init_resource::<Heist>()
        .configure_sets(Update, rules.run_if(resource_equals(Heist::On)))
        .configure_sets(PostUpdate, SightSystems::Simulate.run_if(resource_equals(Heist::On)));
}
