//! A headless server and two clients with bevy_replicon. Each client gets only what its team sees.
//!
//! A scout walks past the enemy's keep, which is then damaged in the fog. The three apps run in one process, and are
//! joined by replicon's test harness. A real game adds a transport in its place, such as `bevy_replicon_renet`.
//!
//! Run it with `--features replicon`. It has no window and no keys, and prints what each client knows.
//!
//! The plugin's lines are in `new_app`, `connect` and `spawn_units`. `report` reads the result.

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use bevy_sightline::{Observer, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Unit {
    name: String,
    position: Vec2,
    health: u8,
}

#[derive(Component)]
struct Velocity(Vec2);

fn main() {
    let mut server = new_app();
    server.add_systems(Startup, spawn_units).add_systems(FixedUpdate, march);
    let mut clients = [connect(&mut server, Team(0)), connect(&mut server, Team(1))];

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

/// Returns an app with all that the server and the clients have in common.
fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins))
        // With the second plugin, the server sends a target only to the clients whose team sees it.
        .add_plugins((SightlinePlugin::default(), RepliconSightPlugin))
        .replicate::<Unit>()
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, spawn_arena)
        .finish();
    app
}

/// Returns a new client that plays for `team`.
fn connect(server: &mut App, team: Team) -> App {
    let mut client = new_app();
    server.connect_client(&mut client);

    // The server puts a `Team` on its entity for the client. That is all that it must do.
    let entity = **client.world().resource::<TestClientEntity>();
    server.world_mut().entity_mut(entity).insert(team);
    client
}

fn spawn_units(mut commands: Commands) {
    let scout = unit("scout", Team(0), vec2(0.0, 1.0));
    commands.spawn((scout, Observer::new(6.5), Velocity(Vec2::X)));

    let knight = unit("knight", Team(1), vec2(26.0, 3.0));
    commands.spawn((knight, Observer::new(4.5), Velocity(Vec2::NEG_X)));

    // Out of sight, a client keeps a `Remembered` target as it last saw it.
    let keep = unit("keep", Team(1), vec2(13.0, 4.0));
    commands.spawn((keep, Remembered::default()));
}

fn unit(name: &str, team: Team, position: Vec2) -> impl Bundle {
    (
        // A replicated target goes to its own team, and to any other team while that sees it.
        Replicated,
        Target,
        team,
        Unit { name: name.into(), position, health: 100 },
        Transform::from_translation(position.extend(0.0)),
    )
}

/// The server and each client build the same map, with no tilemap.
fn spawn_arena(mut commands: Commands) {
    let size = uvec2(ARENA[0].len() as u32, ARENA.len() as u32);
    let is_wall = |tile: UVec2| ARENA[tile.y as usize].as_bytes()[tile.x as usize] == b'#';
    commands.spawn((SightMap::default(), MapGrid::new(size), MapWalls::from_fn(size, is_wall)));
}

/// The first row is y = 0.
const ARENA: [&str; 5] = [
    "..............................",
    "..............................",
    "...#######.......#########....",
    "..............................",
    "..............................",
];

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

/// Units that have a velocity walk, and the keep crumbles.
fn march(mut units: Query<(&mut Unit, &mut Transform, Option<&Velocity>)>) {
    for (mut unit, mut transform, velocity) in &mut units {
        match velocity {
            Some(velocity) => unit.position += velocity.0,
            None => unit.health -= 1,
        }
        transform.translation = unit.position.extend(0.0);
    }
}
