//! A stealth game under the `SyncTest` of bevy_ggrs, which plays each frame several times and compares the checksums.

use bevy_ggrs::{LocalInputs, RollbackFrameCount, prelude::*};

use crate::harness::*;

type Config = GgrsConfig<u8>;

#[derive(Component, Clone)]
struct Thief;

#[derive(Component, Clone)]
struct Door;

/// What the game has made of sight. It is rolled back, and is in the checksum.
#[derive(Resource, Clone, Debug, Default, Hash, PartialEq)]
struct Tally {
    sightings: u32,
    alarms: u32,
    searching: u32,
    memories: u32,
}

#[derive(Resource)]
struct Dice(Rng);

fn thief(x: u8) -> impl Bundle {
    (Rollback, Thief, Observer::new(5.0), Remembered::default(), at(x, 3))
}

fn play(
    (inputs, frame): (Res<PlayerInputs<Config>>, Res<RollbackFrameCount>),
    mut thieves: Query<(Entity, &mut Transform, &SeenBy), With<Thief>>,
    mut guards: Query<(Entity, &mut Transform, &mut Facing), Without<Thief>>,
    door: Single<(Entity, Has<Opaque>), With<Door>>,
    (sight, last_seen): (Sight, Res<LastSeen>),
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    let input = inputs[0].0;
    tally.memories += last_seen.iter(Team(1)).count() as u32;
    if thieves.is_empty() && input % 4 == 0 {
        commands.spawn(thief(input % 16));
    }
    for (thief, mut transform, seen_by) in &mut thieves {
        tally.sightings += u32::from(seen_by.contains(Team(1)));
        let step = Vec2::from_angle(f32::from(frame.0 as u8 / 16) + f32::from(input % 2)) * 0.4;
        transform.translation =
            (transform.translation.xy() + step).clamp(Vec2::ZERO, vec2(15.0, 6.0)).extend(0.0);
        match input {
            0..4 => commands.entity(thief).despawn(),
            4..8 => commands.entity(thief).despawn_rollback(),
            8..30 => commands.trigger(Noise::new(transform.translation.xy(), 9.0).by(thief)),
            30..36 => {
                _ = commands.spawn((Rollback, Flare::new(3.0, seconds(0.2)), Team(1), *transform))
            }
            _ => {}
        }
        for (guard, mut transform, _) in &mut guards {
            if let Ok(Some(tile)) = sight.where_to_look(guard, thief) {
                tally.searching += 1;
                transform.translation =
                    transform.translation.move_towards(tile.as_vec2().extend(0.0), 0.1);
            }
        }
    }
    for (.., mut facing) in &mut guards {
        facing.0 = Vec2::from_angle(0.05).rotate(facing.0);
    }
    match *door {
        (door, true) if input > 240 => _ = commands.entity(door).remove::<Opaque>(),
        (door, false) if input > 240 => _ = commands.entity(door).insert(Opaque),
        _ => {}
    }
}

/// `check_distance` frames are played again in each update. `spare_ids` makes the ids of its entities differ.
fn peer(seed: u64, check_distance: usize, spare_ids: usize) -> Game {
    let mut game = Game::with((
        GgrsPlugin::<Config>::default(),
        SightlinePlugin::on_demand(),
        GgrsSightPlugin,
    ));
    let session = SessionBuilder::<Config>::new()
        .with_num_players(1)
        .unwrap()
        .with_check_distance(check_distance);
    let session =
        session.add_player(PlayerType::Local, 0).unwrap().start_synctest_session().unwrap();
    let roll_dice = |mut dice: ResMut<Dice>, mut commands: Commands| {
        commands.insert_resource(LocalInputs::<Config>([(0, dice.0.u8(..))].into()));
    };
    game.app
        .insert_resource(Session::SyncTest(session))
        .insert_resource(Dice(Rng::with_seed(seed)))
        .init_resource::<Tally>()
        .rollback_resource_with_clone::<Tally>()
        .checksum_resource_with_hash::<Tally>()
        .rollback_component_with_clone::<Transform>()
        .rollback_component_with_clone::<Thief>()
        .rollback_component_with_clone::<Observer>()
        .rollback_component_with_clone::<Remembered>()
        .rollback_component_with_clone::<Facing>()
        .rollback_component_with_clone::<Opaque>()
        .rollback_component_with_clone::<Flare>()
        .rollback_component_with_clone::<Team>()
        .add_systems(ReadInputs, roll_dice)
        .add_systems(GgrsSchedule, play)
        .add_observer(|_: On<AlertnessChanged>, mut tally: ResMut<Tally>| tally.alarms += 1);
    game.set_frame_time(seconds(1.0 / 60.0 + 1e-6));

    let spare: Vec<_> = (0..spare_ids).map(|_| game.add(())).collect();
    spare.into_iter().for_each(|entity| _ = game.despawn(entity));
    game.map(&strs(&random_rows(&mut Rng::with_seed(seed), uvec2(16, 7), 0.12)));
    game.add((Rollback, Door, Opaque, at(8, 3)));
    game.add(thief(4));
    for x in [3, 12] {
        let eyes =
            (Observer::new(7.0).with_fov_degrees(120.0), Facing(Vec2::X), LoseSight::new(9.0));
        let mind = (Awareness::new(seconds(0.1)), Searcher::default(), Hearing::default());
        game.add((Rollback, eyes, mind, Team(1), at(x, 3)));
    }
    game
}

#[test]
fn each_frame_comes_out_the_same_however_often_it_is_rolled_back() {
    let mut total = Tally::default();
    for seed in first_seed()..first_seed() + steps(6) {
        let mut peers = [peer(seed, 0, 0), peer(seed, 2 + seed as usize % 5, 37)];
        let mismatches =
            peers[1].record(|mismatch: &SyncTestMismatch| mismatch.mismatched_frames.clone());
        for frame in 0..200 {
            let [straight, rolled_back] = peers.each_mut().map(|game| {
                game.update();
                (game.resource::<Tally>().clone(), SightSnapshot::capture(game).checksum())
            });
            if straight != rolled_back {
                let texts = peers
                    .each_mut()
                    .map(|game| serde_json::to_string(&SightSnapshot::capture(game)).unwrap());
                panic!(
                    "seed {seed}, frame {frame}: {straight:?} and {rolled_back:?}\n{}\n{}",
                    texts[0], texts[1]
                );
            }
            assert_eq!(mismatches.take(), [[0; 0]; 0], "seed {seed}, frame {frame}");
        }
        assert_eq!(peers[1].resource::<RollbackFrameCount>().0, 200);
        let tally = peers[1].resource::<Tally>();
        total.sightings += tally.sightings;
        total.alarms += tally.alarms;
        total.searching += tally.searching;
        total.memories += tally.memories;
        assert_eq!(warnings(), [""; 0]);
    }
    assert!(
        [total.sightings, total.alarms, total.searching, total.memories]
            .iter()
            .all(|&count| count > 20),
        "{total:?}"
    );
}

#[test]
fn a_change_to_sight_that_is_not_rolled_back_is_a_mismatch() {
    let mut game = peer(0, 2, 0);
    let mismatches = game.record(|_: &SyncTestMismatch| ());
    game.run(10);
    game.add((Observer::new(20.0), Team(5), at(0, 0)));
    game.run(5);
    assert_ne!(mismatches.take(), []);
}

#[test]
fn a_plugin_that_also_updates_by_itself_gets_a_warning() {
    Game::with((GgrsPlugin::<Config>::default(), SightlinePlugin::default(), GgrsSightPlugin));
    assert_one_warning(&["drift apart", "on_demand"]);
}

#[test]
fn a_peer_that_has_played_before_agrees_with_a_new_one() {
    let mut peers = [peer(1, 2, 0), peer(1, 2, 0)];
    let veteran = &mut peers[1];
    let door = veteran.all_with::<Door>()[0];
    veteran.unset::<Opaque>(door);
    (0..20).for_each(|_| step_sight(veteran, seconds(0.1)));
    veteran.set(door, Opaque);
    veteran.resource_mut::<Explored>().reset();
    for frame in 0..20 {
        let [new, old] = peers.each_mut().map(|game| {
            game.update();
            SightSnapshot::capture(game).checksum()
        });
        assert_eq!(new, old, "frame {frame}");
    }
}
