//! A headless server with a fixed step, which tells each team only what that team sees, and the
//! client of one team, which remembers where it last heard of each enemy.
//!
//! It needs none of the crate's features, and so no renderer. The "network" is a channel.

use std::{
    sync::mpsc::{Receiver, Sender, channel},
    time::Duration,
};

use bevy::{ecs::entity::EntityHashMap, prelude::*, time::TimeUpdateStrategy};
use bevy_sightline::{Observer, prelude::*};

const TICK: Duration = Duration::from_millis(50);
const TICKS: u32 = 24;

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

/// What a team is told. Its entities are the server's.
#[derive(Debug)]
enum Packet {
    Show(Entity, Name),
    Move(Entity, Vec2),
    Hide(Entity),
}

#[derive(Resource)]
struct Network(Sender<(Team, Packet)>);

#[derive(Component)]
struct Velocity(Vec2);

fn main() {
    let (sender, receiver) = channel();
    let mut server = App::new();
    server
        .add_plugins((MinimalPlugins, SightlinePlugin::new(FixedPostUpdate)))
        .insert_resource(Time::<Fixed>::from_duration(TICK))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .insert_resource(Network(sender))
        .add_systems(Startup, (spawn_arena, spawn_units))
        .add_systems(FixedUpdate, march)
        .add_systems(FixedPostUpdate, replicate.after(SightSystems::Simulate));
    let mut client = Client::new(Team(0));

    for tick in 0..=TICKS {
        server.update();
        client.receive(tick, &receiver);
    }
}

fn spawn_arena(mut commands: Commands) {
    let size = uvec2(ARENA[0].len() as u32, ARENA.len() as u32);
    let walls =
        MapWalls::from_fn(size, |at| ARENA[at.y as usize].as_bytes()[at.x as usize] == b'#');
    commands.spawn((SightMap::default(), MapGrid::new(size), walls));
}

fn spawn_units(mut commands: Commands) {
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

/// The server keeps no list of who knows whom. A despawned unit gets its `Hide` too.
fn replicate(
    mut changes: MessageReader<SeenByChanged>,
    names: Query<&Name>,
    moved: Query<(Entity, &Transform, &SeenBy), Or<(Changed<Transform>, Changed<SeenBy>)>>,
    network: Res<Network>,
) -> Result {
    for &SeenByChanged { target, team, is_seen, .. } in changes.read() {
        let packet = if is_seen {
            Packet::Show(target, names.get(target)?.clone())
        } else {
            Packet::Hide(target)
        };
        network.0.send((team, packet))?;
    }
    for (unit, transform, seen_by) in &moved {
        for team in seen_by.iter() {
            network.0.send((team, Packet::Move(unit, transform.translation.xy())))?;
        }
    }
    Ok(())
}

struct Client {
    app: App,
    team: Team,
    /// Its own entity for each of the server's.
    units: EntityHashMap<Entity>,
}

impl Client {
    fn new(team: Team) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, SightlinePlugin::default()))
            .add_systems(Startup, spawn_arena);
        Self { app, team, units: default() }
    }

    fn receive(&mut self, tick: u32, network: &Receiver<(Team, Packet)>) {
        for (team, packet) in network.try_iter() {
            println!("tick {tick:2} to team {}: {packet:?}", team.0);
            if team == self.team {
                self.apply(packet);
            }
        }
        self.app.update();
        for memory in
            self.app.world().resource::<LastSeen>().iter(self.team).filter(|_| tick == TICKS)
        {
            println!("team {} remembers an enemy at {}", self.team.0, memory.position);
        }
    }

    fn apply(&mut self, packet: Packet) {
        let world = self.app.world_mut();
        match packet {
            Packet::Show(unit, name) => {
                // It keeps its entity while it is hidden, and so has one memory at most.
                let own = *self.units.entry(unit).or_insert_with(|| world.spawn(name).id());
                world.resource_mut::<LastSeen>().forget(self.team, own);
            }
            Packet::Move(unit, position) => {
                world
                    .entity_mut(self.units[&unit])
                    .insert(Transform::from_translation(position.extend(0.0)));
            }
            Packet::Hide(unit) => {
                let own = self.units[&unit];
                let position =
                    world.entity_mut(own).take::<Transform>().unwrap_or_default().translation;
                world.resource_mut::<LastSeen>().remember(self.team, own, position.xy());
            }
        }
    }
}
