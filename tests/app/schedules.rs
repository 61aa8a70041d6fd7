//! Fixed steps, updates on demand, system order and diagnostics.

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

#[test]
fn our_systems_have_no_ambiguous_order() {
    let mut app = App::new();
    app.add_plugins(SightlinePlugin::default());
    let strict = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
    let mut schedules = app.world_mut().remove_resource::<Schedules>().unwrap();
    for (label, schedule) in schedules.iter_mut() {
        schedule.set_build_settings(strict.clone());
        if let Err(error) = schedule.initialize(app.world_mut()) {
            panic!("{label:?}: {}", error.to_string(schedule.graph(), app.world()));
        }
    }
}

#[test]
fn the_diagnostics_time_each_stage_and_add_up() {
    use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
    let mut game = Game::with((SightlinePlugin::default(), SightDiagnosticsPlugin::default()));
    game.add_observer(|_: On<Spotted>| std::thread::sleep(seconds(0.02)));
    game.add((Observer::new(1.0), Sees::all(), at(0, 0)));
    game.add((Target, at(0, 0)));
    game.update();
    let time = |path: &DiagnosticPath| {
        game.resource::<DiagnosticsStore>().get_measurement(path).unwrap().value
    };
    assert!(SightDiagnosticsPlugin::stage_times().all(|stage| time(&stage) > 0.0));
    assert!(time(&DiagnosticPath::new("sightline/update_time/events")) >= 20.0);
    for total in [SightDiagnosticsPlugin::UPDATE_TIME, SightDiagnosticsPlugin::PRESENT_TIME] {
        let stages = SightDiagnosticsPlugin::stage_times();
        let stages = stages.filter(|stage| stage.as_str().starts_with(total.as_str()));
        assert!((stages.map(|stage| time(&stage)).sum::<f64>() - time(&total)).abs() < 1e-6);
    }
}
