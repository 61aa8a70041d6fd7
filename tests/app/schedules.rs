//! Fixed steps, updates on demand, threads and system order.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};

use crate::harness::*;

#[test]
fn a_fixed_schedule_misses_no_removal_over_frames_with_no_step() {
    let mut game = Game::with(SightlinePlugin::new(FixedPostUpdate));
    game.insert_resource(Time::<Fixed>::from_seconds(1.0));
    let lost = game.record(|lost: &Lost| lost.target);
    let tiles = game.tilemap(&[".#...."], FogOfWar::default());
    game.add((Observer::new(3.0), Sees::all(), at(0, 0)));
    let scout = game.add((Observer::new(0.0), at(5, 0)));
    let rat = game.add((Target, at(0, 0)));
    game.update();
    assert_eq!(game.tints(&tiles), ["......"], "nothing shows before the first step");
    game.run(9);
    assert_eq!(game.tints(&tiles), ["VV...V"]);

    game.unset::<Opaque>(tiles.at(1, 0));
    game.unset::<Observer>(scout);
    game.despawn(rat);
    game.run(10);
    assert_eq!((game.tints(&tiles), lost.take()), (vec!["VVVV.e".into()], vec![rat]));
}

#[test]
fn many_fixed_steps_in_a_frame_each_see_fresh_positions() {
    let mut game = Game::with(SightlinePlugin::new(FixedPostUpdate));
    game.insert_resource(Time::<Fixed>::from_seconds(0.025));
    let tiles = game.tilemap(&["......."], FogOfWar::default());
    let cart = game.add(at(0, 0));
    game.add((Observer::new(0.0), at(1, 0), ChildOf(cart)));
    game.app.add_systems(FixedUpdate, move |mut places: Query<&mut Transform>| {
        places.get_mut(cart).unwrap().translation.x += 1.0;
    });
    game.update();
    assert_eq!(game.tints(&tiles), ["..eeeV."]);
}

#[test]
fn several_updates_on_demand_in_a_frame_lose_no_event_tile_or_tint() {
    let mut game = Game::with(SightlinePlugin::on_demand());
    let (spotted, lost) = (game.record(|e: &Spotted| e.target), game.record(|e: &Lost| e.target));
    let tiles = game.tilemap(&[&".".repeat(40)], FogOfWar::default());
    let player = game.add((Observer::new(0.0), Sees::all(), TilePos::new(0, 0)));
    let rat = game.add((Target, TilePos::new(20, 0)));
    update_sight(&mut game);
    game.update();
    for x in [20, 39] {
        game.set(player, TilePos::new(x, 0));
        update_sight(&mut game);
        assert_eq!(game.is_visible(rat), x == 20);
    }
    update_sight(&mut game);
    game.update();
    assert_eq!((spotted.take(), lost.take()), (vec![rat], vec![rat]));
    assert_eq!(game.tints(&tiles), [format!("e{}e{}V", ".".repeat(19), ".".repeat(18))]);
}

fn state_hash(plugin: SightlinePlugin) -> u64 {
    let (mut game, mut rng, mut hasher) =
        (Game::with(plugin), Rng::with_seed(1), DefaultHasher::new());
    let spotted = game.record(|event: &Spotted| (event.observer, event.target));
    game.map(&strs(&random_rows(&mut rng, UVec2::splat(96), 0.15)));
    let unit = |index: u16| {
        (Observer::new(5.0).with_fov_degrees(200.0), Target, Sees::enemies(), Team(index as u8 % 3))
    };
    let units: Vec<_> = (0..600).map(|index| game.add(unit(index))).collect();
    for _ in 0..4 {
        units.iter().for_each(|&unit| game.set(unit, at(rng.f32() * 96.0, rng.f32() * 96.0)));
        game.update();
        units.iter().for_each(|&unit| game.the::<SeenBy>(unit).hash(&mut hasher));
        (spotted.take(), game.fog_of(Team(2))).hash(&mut hasher);
        serde_json::to_string(game.resource::<Explored>()).unwrap().hash(&mut hasher);
    }
    hasher.finish()
}

#[test]
fn the_state_is_the_same_across_runs_and_threads() {
    let alone = state_hash(SightlinePlugin::default().single_threaded());
    assert_eq!([(); 2].map(|()| state_hash(SightlinePlugin::default())), [alone; 2]);
}

#[test]
fn our_systems_have_no_ambiguous_order() {
    let mut app = App::new();
    app.add_plugins(SightlinePlugin::default());
    let strict = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
    let mut schedules = app.world_mut().remove_resource::<Schedules>().unwrap();
    for (label, schedule) in schedules.iter_mut() {
        schedule.set_build_settings(strict.clone());
        assert!(schedule.initialize(app.world_mut()).is_ok(), "{label:?}");
    }
}

#[test]
fn the_time_taken_is_a_diagnostic() {
    use bevy::diagnostic::DiagnosticsStore;
    let mut game = Game::with((SightlinePlugin::default(), SightDiagnosticsPlugin::default()));
    game.update();
    let time =
        game.resource::<DiagnosticsStore>().get_measurement(&SightDiagnosticsPlugin::UPDATE_TIME);
    assert!(time.unwrap().value > 0.0);
}
