//! Steal the gem and get back out. The plugin does the seeing, the meters, the cones and the
//! memories; `guards.rs` is the behaviour that a game adds.

mod camera;
#[path = "../common/mod.rs"]
mod common;
mod guards;
mod hud;
mod manor;
mod thief;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{LastSeen, prelude::*};

const GUARDS: Team = Team(1);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Heist {
    #[default]
    Starting,
    On,
    Won,
    Lost,
}

/// Marks what is despawned before the next try.
#[derive(Component)]
struct Prop;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("stealth"), TilemapPlugin, SightlinePlugin::default()))
        .init_state::<Heist>()
        .add_plugins((camera::plugin, guards::plugin, hud::plugin, manor::plugin, thief::plugin))
        .add_systems(OnEnter(Heist::Starting), clear)
        .add_systems(OnEnter(Heist::On), |mut time: ResMut<Time<Virtual>>| time.unpause())
        .add_systems(OnExit(Heist::On), |mut time: ResMut<Time<Virtual>>| time.pause())
        .add_systems(Update, start)
        .run()
}

fn clear(props: Query<Entity, With<Prop>>, mut commands: Commands) {
    props.iter().for_each(|prop| commands.entity(prop).despawn());
}

fn start(
    (keys, heist): (Res<ButtonInput<KeyCode>>, Res<State<Heist>>),
    (mut next, mut last_seen): (ResMut<NextState<Heist>>, ResMut<LastSeen>),
) {
    if *heist == Heist::Starting {
        last_seen.reset();
        next.set(Heist::On);
    } else if keys.just_pressed(KeyCode::KeyR) {
        next.set(Heist::Starting);
    }
}
