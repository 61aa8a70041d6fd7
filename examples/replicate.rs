//! A headless server and two clients with bevy_replicon. Each client gets only what its team sees.
//!
//! A scout walks past the enemy's keep, which is then damaged in the fog. The three apps run in one process, and are
//! joined by replicon's test harness. A real game adds a transport in its place, such as `bevy_replicon_renet`.

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use bevy_sightline::{Observer, prelude::*};
use serde::{Deserialize, Serialize};

/// The first row is y = 0.
const ARENA: [&str; 5] = [
    "..............................",
    "..............................",
    "...#######.......#########....",
    "..............................",
    "..............................",
];

#[derive(Component, Serialize, Deserialize)]
struct Unit {
    name: String,
    position: Vec2,
    health: u8,
}

#[derive(Component)]
struct Velocity(Vec2);

/// What the server and the clients have in common.
fn peer() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins))
        .add_plugins((SightlinePlugin::default(), RepliconSightPlugin))
        .replicate::<Unit>()
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, spawn_arena)
        .finish();
    app
}

fn main() {
    let mut server = peer();
    server.add_systems(Startup, spawn_units).add_systems(FixedUpdate, march);

    let mut clients = [Team(0), Team(1)].map(|team| {
        let mut client = peer();
        server.connect_client(&mut client);
        // This is all that the server must do for a client.
        let entity = **client.world().resource::<TestClientEntity>();
        server.world_mut().entity_mut(entity).insert(team);
        client
    });

    for tick in 1..=24 {
        server.update();
        for client in &mut clients {
            server.exchange_with_client(client);
            client.update();
            if tick % 6 == 0 {
                report(tick, client.world_mut());
            }
        }
    }
}

fn spawn_arena(mut commands: Commands) {
    let size = uvec2(ARENA[0].len() as u32, ARENA.len() as u32);
    let is_wall = |tile: UVec2| ARENA[tile.y as usize].as_bytes()[tile.x as usize] == b'#';
    commands.spawn((SightMap::default(), MapGrid::new(size), MapWalls::from_fn(size, is_wall)));
}

fn spawn_units(mut commands: Commands) {
    let unit = |name: &str, team: Team, position: Vec2| {
        let unit = Unit { name: name.into(), position, health: 100 };
        (Replicated, unit, Target, team, Transform::from_translation(position.extend(0.0)))
    };
    commands.spawn((unit("scout", Team(0), vec2(0.0, 1.0)), Observer::new(6.5), Velocity(Vec2::X)));
    commands.spawn((
        unit("knight", Team(1), vec2(26.0, 3.0)),
        Observer::new(4.5),
        Velocity(Vec2::NEG_X),
    ));
    commands.spawn((unit("keep", Team(1), vec2(13.0, 4.0)), Remembered::default()));
}

/// Those who have a velocity walk, and the rest crumble.
fn march(mut units: Query<(&mut Unit, &mut Transform, Option<&Velocity>)>) {
    for (mut unit, mut transform, velocity) in &mut units {
        match velocity {
            Some(velocity) => unit.position += velocity.0,
            None => unit.health -= 1,
        }
        transform.translation = unit.position.extend(0.0);
    }
}

/// Prints all that one client knows.
fn report(tick: u32, world: &mut World) {
    let LocalTeam(team) = *world.resource::<LocalTeam>();
    let visible_count = world.resource::<VisibleTiles>().count();
    let explored_count = world.resource::<Explored>().count();
    println!(
        "Tick {tick}: team {} sees {visible_count} tiles, and has explored {explored_count}.",
        team.0
    );
    for (entity, Unit { name, position, health }) in world.query::<(Entity, &Unit)>().iter(world) {
        let is_remembered = world.resource::<LastSeen>().get(team, entity).is_some();
        let verb = if is_remembered { "was last seen" } else { "is" };
        println!("    The {name} {verb} at {position}, with {health} health.");
    }
}
