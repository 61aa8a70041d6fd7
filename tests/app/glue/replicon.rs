//! A real server and its clients, joined by the test harness of bevy_replicon.

use std::collections::BTreeMap;

use bevy::state::app::StatesPlugin;
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use serde::{Deserialize, Serialize};

use crate::harness::*;

/// All that a client can learn of an entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Secret {
    name: u8,
    value: u32,
}

#[derive(Component, Serialize, Deserialize)]
struct OnFire;

const ROWS: [&str; 3] = ["........#...........", "........#...........", "........#..........."];

fn peer(rows: &[&str], sight: SightlinePlugin) -> Game {
    let replicon = RepliconPlugins.set(ServerPlugin::new(PostUpdate));
    let mut game = Game::with((StatesPlugin, replicon, sight, RepliconSightPlugin));
    game.app.replicate::<Secret>().replicate::<OnFire>().replicate::<ChildOf>().finish();
    game.run_on_this_thread();
    game.map(rows);
    game
}

struct Match {
    server: Game,
    clients: Vec<Game>,
    rows: Vec<String>,
}

impl Match {
    fn new(rows: &[&str]) -> Self {
        Self {
            server: peer(rows, default()),
            clients: Vec::new(),
            rows: rows.iter().map(|row| row.to_string()).collect(),
        }
    }

    fn add(&mut self, name: u8, bundle: impl Bundle) -> Entity {
        self.server.add((Replicated, Secret { name, value: 0 }, bundle))
    }

    fn set_value(&mut self, entity: Entity, value: u32) {
        self.server.get_mut::<Secret>(entity).unwrap().value = value;
    }

    fn join(&mut self, team: Option<Team>) {
        self.clients.push(peer(&strs(&self.rows), default()));
        self.connect(self.clients.len() - 1, team);
    }

    fn connect(&mut self, client: usize, team: Option<Team>) {
        self.server.app.connect_client(&mut self.clients[client].app);
        self.seat(client, team);
    }

    fn seat(&mut self, client: usize, team: Option<Team>) {
        let entity = **self.clients[client].resource::<TestClientEntity>();
        match team {
            Some(team) => self.server.set(entity, team),
            None => self.server.unset::<Team>(entity),
        }
    }

    /// The client does what a game would: it drops all that it does not remember.
    fn disconnect(&mut self, client: usize) {
        let client = &mut self.clients[client];
        self.server.app.disconnect_client(&mut client.app);
        for entity in client.all_with::<Remote>() {
            if client.resource::<LastSeen>().get(client.resource::<LocalTeam>().0, entity).is_none()
            {
                client.despawn(entity);
            }
        }
    }

    fn tick(&mut self) {
        self.server.update();
        for client in &mut self.clients {
            self.server.app.exchange_with_client(&mut client.app);
            client.update();
            self.server.app.exchange_with_client(&mut client.app);
        }
    }

    /// Each name that a client has, with its value.
    fn known(&mut self, client: usize) -> Vec<(u8, u32)> {
        let client = &mut self.clients[client];
        let mut known: Vec<_> = client
            .query::<&Secret>()
            .iter(client)
            .map(|secret| (secret.name, secret.value))
            .collect();
        known.sort_unstable();
        known
    }

    fn names(&mut self, client: usize) -> Vec<u8> {
        self.known(client).into_iter().map(|(name, _)| name).collect()
    }

    fn remembered(&self, client: usize) -> Vec<Vec2> {
        let client = &self.clients[client];
        let team = client.resource::<LocalTeam>().0;
        client.resource::<LastSeen>().iter(team).map(|sighting| sighting.position).collect()
    }
}

fn soldier(team: u8, x: i32) -> impl Bundle {
    (Observer::new(3.5), Target, Team(team), at(x, 1))
}

#[test]
fn a_client_gets_what_its_team_sees_or_owns_and_what_is_no_unit() {
    let mut game = Match::new(&ROWS);
    game.add(0, soldier(0, 6));
    let enemy = game.add(1, soldier(1, 10));
    game.add(2, (ChildOf(enemy), Transform::IDENTITY));
    game.add(3, (Target, Concealment::CLOAKED, Team(0), at(11, 1)));
    game.add(4, (Target, at(19, 1)));
    game.add(5, (Observer::new(1.0), Team(1), at(5, 1)));
    game.add(6, ());
    game.add(7, (TrueSight::new(1.0), Team(2), at(6, 1)));
    for team in [Some(Team(0)), Some(Team(1)), None] {
        game.join(team);
        assert_eq!(game.names(game.clients.len() - 1), [6], "before it has a team");
    }
    game.tick();
    assert_eq!(
        [0, 1, 2].map(|client| game.names(client)),
        [vec![0, 3, 6], vec![0, 1, 2, 5, 6], vec![6]]
    );

    game.server.set(enemy, at(4, 1));
    game.tick();
    assert_eq!(game.names(0), [0, 1, 2, 3, 6]);
    // It boards a transport.
    game.server.unset::<(Target, Observer)>(enemy);
    game.tick();
    assert_eq!(game.names(0), [0, 3, 6]);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_remembered_building_stays_as_it_was_until_its_place_is_seen_again() {
    let mut game = Match::new(&ROWS);
    let scout = game.add(0, soldier(0, 12));
    let barracks = game.add(1, (Remembered::default(), Team(1), OnFire, at(14, 1)));
    game.add(2, (ChildOf(barracks), Transform::IDENTITY));
    game.join(Some(Team(0)));
    game.tick();
    let look_from = |game: &mut Match, x| {
        game.server.set(scout, at(x, 1));
        game.tick();
    };

    game.set_value(barracks, 1);
    look_from(&mut game, 0);
    game.server.unset::<OnFire>(barracks);
    game.tick();
    assert_eq!(
        (game.known(0), game.remembered(0)),
        (vec![(0, 0), (1, 0), (2, 0)], vec![vec2(14.0, 1.0)])
    );
    assert_eq!(game.clients[0].all_with::<OnFire>().len(), 1);

    look_from(&mut game, 12);
    game.tick();
    assert_eq!((game.known(0), game.remembered(0)), (vec![(0, 0), (1, 1), (2, 0)], vec![]));
    assert_eq!(game.clients[0].all_with::<OnFire>(), []);

    // It catches fire and is put out, all in the fog.
    look_from(&mut game, 0);
    game.set_value(barracks, 2);
    game.server.set(barracks, OnFire);
    game.server.unset::<OnFire>(barracks);
    game.tick();
    look_from(&mut game, 12);
    game.tick();
    assert_eq!(game.known(0), [(0, 0), (1, 2), (2, 0)]);

    look_from(&mut game, 0);
    game.server.despawn(barracks);
    game.tick();
    assert_eq!(game.names(0), [0, 1, 2], "it was razed in the fog");
    look_from(&mut game, 12);
    assert_eq!((game.names(0), game.remembered(0)), (vec![0], vec![]));
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_unit_that_is_spawned_just_before_a_tick_is_sent_stays_hidden() {
    let mut game = Match::new(&ROWS);
    game.join(Some(Team(0)));
    let spawn = |world: &mut World| {
        world.spawn((Replicated, Secret { name: 1, value: 0 }, soldier(1, 10)));
    };
    // In this set it runs after the verdicts of the tick.
    game.server.app.add_systems(PostUpdate, spawn.run_if(run_once).in_set(ServerSystems::Send));
    for _ in 0..3 {
        game.tick();
        assert_eq!(game.known(0), []);
    }
}

#[test]
fn a_memory_keeps_its_floor() {
    let mut game = Match::new(&ROWS);
    game.join(None);
    for peer in [&mut game.server, &mut game.clients[0]] {
        let cellar = peer.map(&ROWS);
        peer.set(cellar, SightMap::named("cellar"));
    }
    let scout = game.add(0, (soldier(0, 12), OnMap::new("cellar")));
    game.add(1, (Remembered::default(), Team(1), OnMap::new("cellar"), at(14, 1)));
    game.tick();
    game.server.set(scout, OnMap::new(""));
    game.seat(0, Some(Team(0)));
    game.tick();
    let memories = game.clients[0].resource::<LastSeen>().iter(Team(0));
    assert_eq!(Vec::from_iter(memories.map(Sighting::map)), [Some("cellar")]);
}

#[test]
fn after_a_reconnect_a_client_has_its_fog_and_its_memories_and_nothing_newer() {
    let mut game = Match::new(&ROWS);
    let scout = game.add(0, soldier(0, 12));
    let barracks = game.add(1, (Remembered::default(), Team(1), at(14, 1)));
    game.join(Some(Team(0)));
    game.tick();
    game.server.set(scout, at(0, 1));
    game.tick();
    game.disconnect(0);
    game.set_value(barracks, 1);
    game.connect(0, Some(Team(0)));
    game.join(Some(Team(0)));
    game.tick();

    assert_eq!([game.known(0), game.known(1)], [vec![(0, 0), (1, 0)], vec![(0, 0)]]);
    for client in 0..2 {
        assert_eq!(game.remembered(client), [vec2(14.0, 1.0)]);
        assert_eq!(game.clients[client].fog()[1], "VVVV.....eeeeeee....");
    }
    game.server.set(scout, at(12, 1));
    game.tick();
    assert_eq!([game.known(0), game.known(1)], [[(0, 0), (1, 1)]; 2]);
}

#[test]
fn a_target_on_a_client_is_visible_just_while_the_server_sends_it() {
    let mut game = Match::new(&ROWS);
    let scout = game.add(0, soldier(1, 12));
    game.add(1, (Remembered::default(), Team(0), at(14, 1)));
    let rat = game.add(2, (Remembered::default(), Team(0), at(11, 1)));
    game.join(Some(Team(1)));
    game.tick();
    let client = &mut game.clients[0];
    for replica in client.all_with::<Secret>() {
        client.set(replica, (Remembered::default(), at(5, 1)));
    }
    let visible = |game: &mut Match| {
        game.tick();
        let client = &mut game.clients[0];
        let mut names: Vec<_> = client
            .all_with::<Visible>()
            .iter()
            .map(|&unit| client.the::<Secret>(unit).name)
            .collect();
        names.sort_unstable();
        names
    };
    assert_eq!(visible(&mut game), [0, 1, 2]);
    game.server.despawn(rat);
    assert_eq!((visible(&mut game), game.remembered(0)), (vec![0, 1], vec![]));
    game.server.set(scout, at(0, 1));
    assert_eq!((visible(&mut game), game.remembered(0)), (vec![0], vec![vec2(14.0, 1.0)]));
    game.server.run(40);
    game.clients[0].run(40);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn what_was_in_sight_only_between_two_ticks_is_explored_on_the_client_too() {
    let mut game = Match::new(&ROWS);
    let scout = game.add(0, soldier(0, 0));
    game.join(Some(Team(0)));
    game.tick();
    game.server.set(scout, at(19, 1));
    update_sight(&mut game.server);
    game.server.set(scout, at(0, 1));
    game.tick();
    assert_eq!(game.clients[0].fog()[1], "VVVV............eeee");
}

/// Plays at random, and checks all that each client has against what its team knows on the server.
#[test]
fn in_a_random_match_no_client_ever_has_more_or_less_than_its_team_knows() {
    let mut frozen_count = 0;
    for seed in first_seed()..first_seed() + steps(12) {
        let rng = &mut Rng::with_seed(seed);
        let rows = random_rows(rng, uvec2(24, 14), 0.12);
        let mut game = Match::new(&strs(&rows));
        let place = |rng: &mut Rng| at(rng.u32(..24), rng.u32(..14));
        let mut units = BTreeMap::new();
        let mut seats = [Some(Team(0)), Some(Team(1)), None];
        seats.into_iter().for_each(|team| game.join(team));
        // By client, the value that each name had when it was last sent.
        let mut told = [(); 3].map(|()| BTreeMap::new());
        let mut snapshot = None;
        let mut all_units = BTreeMap::new();

        for step in 0..120_u8 {
            let team = Team(rng.u8(..3));
            let client = rng.usize(..3);
            let unit = rng.choice(Vec::from_iter(units.values().copied()));
            match (rng.u8(..16), unit) {
                (0..3, _) | (_, None) => {
                    let unit = game.add(step, (Target, team, place(rng)));
                    game.server.set_if(rng.bool(), unit, Observer::new(5.5));
                    game.server.set_if(rng.bool(), unit, Remembered::default());
                    units.insert(step, unit);
                    all_units.insert(step, unit);
                }
                (3, Some(unit)) => {
                    game.server.despawn(unit);
                    units.retain(|_, other| *other != unit);
                }
                (4, _) => {
                    game.server.resource_mut::<Alliances>().set(team, Team(rng.u8(..3)), rng.bool())
                }
                (5, _) => {
                    let seat = (rng.u8(..5) > 0).then_some(team);
                    if std::mem::replace(&mut seats[client], seat) != seat {
                        told[client].clear();
                    }
                    game.seat(client, seat);
                }
                (6, _) if step % 2 == 0 => {
                    game.server.app.disconnect_client(&mut game.clients[client].app);
                    game.clients[client] = peer(&strs(&rows), default());
                    game.connect(client, seats[client]);
                    told[client].clear();
                }
                (6, _) => {
                    game.server.resource_mut::<SharedSight>().set_sees_all(team, rng.u8(..3) == 0)
                }
                (7, _) => match snapshot.take() {
                    Some(snapshot) => SightSnapshot::restore(&snapshot, &mut game.server),
                    None => snapshot = Some(SightSnapshot::capture(&mut game.server)),
                },
                (8, _) => {
                    let area = Area::Circle(uvec2(rng.u32(..24), rng.u32(..14)).into(), 4.0);
                    let mut explored = game.server.resource_mut::<Explored>();
                    if rng.bool() {
                        explored.of_mut(team).reveal(area)
                    } else {
                        explored.of_mut(team).forget(area)
                    }
                }
                (9, Some(unit)) => game.server.set(unit, team),
                (_, Some(unit)) => game.server.set(unit, place(rng)),
            }
            for &unit in units.values() {
                game.set_value(unit, step.into());
            }
            game.tick();

            for (client, seat) in seats.into_iter().enumerate() {
                let last_seen = game.server.resource::<LastSeen>();
                told[client].retain(|name, _| {
                    seat.is_some_and(|team| last_seen.get(team, all_units[name]).is_some())
                });
                // One that is despawned while it is being sent is seen to go.
                told[client]
                    .retain(|name, value| units.contains_key(name) || *value + 1 < u32::from(step));
                frozen_count += told[client].len();
                for (&name, &unit) in &units {
                    let is_known = |team| {
                        game.server.the::<SeenBy>(unit).contains(team)
                            || *game.server.the::<Team>(unit) == team
                    };
                    if seat.is_some_and(is_known) {
                        told[client].insert(name, u32::from(step));
                    }
                }
                let is_foreign = |target| game.server.get::<Team>(target).copied() != seat;
                let memories = seat.into_iter().flat_map(|team| last_seen.iter(team));
                let memory_count = memories.filter(|memory| is_foreign(memory.target)).count();
                let context = format!("seed {seed}, step {step}, client {client}");
                assert_eq!(game.known(client), Vec::from_iter(told[client].clone()), "{context}");
                assert_eq!(game.remembered(client).len(), memory_count, "{context}");
                let fog = seat.map_or(vec![".".repeat(24); 14], |team| game.server.fog_of(team));
                assert_eq!(game.clients[client].fog(), fog, "{context}");
                for other in (0..3).map(Team).filter(|&other| Some(other) != seat) {
                    let client = &game.clients[client];
                    let counts = [
                        client.resource::<Explored>().of(other).count(),
                        client.resource::<VisibleTiles>().of(other).count(),
                    ];
                    assert_eq!(counts, [0, 0], "{context}");
                }
            }
        }
    }
    assert!(frozen_count > 500, "{frozen_count}");
}
