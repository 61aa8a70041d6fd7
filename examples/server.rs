//! A headless server with a fixed step, which tells each team only what that team sees.
//!
//! It needs none of the crate's features, and so no renderer. The "network" is standard output.

use std::time::Duration;

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_sightline::{MapGrid, MapWalls, Observer, prelude::*};

const TICK: Duration = Duration::from_millis(50);
const LAST_TICK: u32 = 24;

/// The first row is y = 0.
const ARENA: [&str; 7] = [
    "..........................",
    "..........................",
    "..........................",
    "....########...#######....",
    "..........................",
    "..........................",
    "..........................",
];

#[derive(Component)]
struct Velocity(Vec2);

/// A connection, and the enemies that it has been told about.
#[derive(Component)]
struct Client {
    team: Team,
    known: Vec<Entity>,
}

fn main() -> AppExit {
    App::new()
        .add_plugins(MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(TICK)))
        .add_plugins(SightlinePlugin::new(FixedPostUpdate))
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .add_systems(Startup, setup)
        .add_systems(FixedUpdate, march)
        .add_systems(FixedPostUpdate, report.after(SightSystems::Simulate))
        .run()
}

fn setup(mut commands: Commands) {
    let size = uvec2(ARENA[0].len() as u32, ARENA.len() as u32);
    let walls =
        MapWalls::from_fn(size, |at| ARENA[at.y as usize].as_bytes()[at.x as usize] == b'#');
    commands.spawn((SightMap::default(), MapGrid::new(size), walls));

    let units = [
        ("scout", Team(0), Observer::new(9.5), vec2(0.0, 1.0), Vec2::X),
        (
            "knight",
            Team(1),
            Observer::new(6.5).with_fov_degrees(120.0),
            vec2(25.0, 5.0),
            Vec2::NEG_X,
        ),
    ];
    for (name, team, observer, position, direction) in units {
        commands.spawn(Client { team, known: Vec::new() });
        commands.spawn((
            (
                Name::new(name),
                Transform::from_translation(position.extend(0.0)),
                Velocity(direction),
            ),
            (observer, Facing(direction), Target, team),
        ));
    }
}

fn march(mut units: Query<(&mut Transform, &Velocity)>) {
    for (mut transform, velocity) in &mut units {
        transform.translation += velocity.0.extend(0.0);
    }
}

fn report(
    mut clients: Query<&mut Client>,
    units: Query<(Entity, &Name, &Transform, &Team, &SeenBy)>,
    explored: Res<Explored>,
    mut tick: Local<u32>,
    mut exit: MessageWriter<AppExit>,
) {
    *tick += 1;
    if *tick > LAST_TICK {
        exit.write(AppExit::Success);
        return;
    }
    for mut client in &mut clients {
        let team = client.team;
        let send = |message: String| println!("tick {:2} to team {}: {message}", *tick, team.0);

        let new_tiles = explored.of(team).newly_explored().count();
        if new_tiles > 0 {
            send(format!("{new_tiles} new tiles"));
        }
        let knew = std::mem::take(&mut client.known);
        for (unit, name, transform, &owner, seen_by) in &units {
            if owner != team && seen_by.contains(team) {
                send(format!("{name} is at {}", transform.translation.xy()));
                client.known.push(unit);
            } else if knew.contains(&unit) {
                send(format!("{name} is out of sight"));
            }
        }
    }
}
