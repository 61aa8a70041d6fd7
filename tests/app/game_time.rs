//! Pauses, throttles and restarted clocks.

use bevy::{ecs::schedule::ScheduleLabel, time::common_conditions::on_timer};

use bevy::camera::RenderTargetInfo;

use crate::harness::*;

#[derive(Resource)]
struct Playing;

/// A guard whose meter gains a tenth each second, and its target.
fn slow_guard(game: &mut Game) -> impl Fn(&Game) -> f32 + use<> {
    let awareness = Awareness::new(seconds(10.0));
    let guard = game.add((Observer::new(5.0), Team(1), awareness, at(0, 0)));
    let thief = game.add((Target, at(0, 0)));
    move |game| (game.the::<Awareness>(guard).value(thief) * 1e3).round() / 1e2
}

fn pause(game: &mut Game, frames: usize) {
    game.remove_resource::<Playing>();
    game.run(frames);
    game.insert_resource(Playing);
}

fn pause_clock(game: &mut Game, frames: usize) {
    game.resource_mut::<Time<SightClock>>().context_mut().pause();
    game.run(frames);
    game.resource_mut::<Time<SightClock>>().context_mut().unpause();
}

#[test]
fn meters_flares_and_memories_go_on_from_where_a_menu_stopped_them() {
    for also_on_demand in [false, true] {
        let mut game = Game::new();
        game.app
            .configure_sets(PostUpdate, SightSystems::Simulate.run_if(resource_exists::<Playing>));
        if also_on_demand {
            game.app.add_systems(Update, update_sight.run_if(resource_exists::<Playing>));
        }
        pause(&mut game, 50);
        let seconds_watched = slow_guard(&mut game);
        let flare = game.add((Flare::new(1.0, seconds(1.0)), at(20, 0)));
        let rat = game.add((Remembered::default().with_duration(seconds(1.0)), at(20, 0)));
        game.update();
        game.set(rat, at(30, 0));
        game.update();
        assert_eq!(seconds_watched(&game), 0.2);

        pause(&mut game, 50);
        game.run(2);
        assert_eq!(seconds_watched(&game), 0.4);
        assert_eq!(game.the::<Flare>(flare).remaining, seconds(0.1) * 7);
        assert_eq!(game.resource::<LastSeen>().get(Team(0), rat).unwrap().time, seconds(0.1) * 51);
    }
}

#[test]
fn a_throttled_update_gets_all_its_time_but_not_that_of_a_pause() {
    for period in [2, 5, 20] {
        let mut game = Game::with(SightlinePlugin::on_demand());
        game.app.add_systems(PostUpdate, update_sight.run_if(on_timer(seconds(0.1) * period)));
        let seconds_watched = slow_guard(&mut game);
        game.run(40);
        assert_eq!(seconds_watched(&game), 4.0);

        pause_clock(&mut game, 200);
        assert_eq!(seconds_watched(&game), 4.0);
        game.run(40);
        assert_eq!(seconds_watched(&game), 8.0, "with a period of {period}");
    }
}

#[test]
fn sight_goes_on_while_its_clock_is_paused() {
    let mut game = Game::new();
    let seconds_watched = slow_guard(&mut game);
    game.add((Observer::new(3.0), at(9, 0)));
    game.run(3);
    let rat = game.add((Target, at(10, 0)));
    pause_clock(&mut game, 20);
    assert!(game.is_visible(rat));
    assert_eq!(seconds_watched(&game), 0.3);
    assert_eq!(game.resource::<Time<SightClock>>().elapsed(), seconds(0.1) * 3);
}

#[test]
fn meters_fill_after_an_update_on_demand_in_a_menu_that_stopped_the_fixed_loop() {
    let mut game = Game::with(SightlinePlugin::new(FixedPostUpdate));
    game.app.configure_sets(
        RunFixedMainLoop,
        RunFixedMainLoopSystems::FixedMainLoop.run_if(resource_exists::<Playing>),
    );
    pause(&mut game, 0);
    game.run(10);
    pause(&mut game, 100);
    update_sight(&mut game);
    let seconds_watched = slow_guard(&mut game);
    game.run(50);
    assert!((seconds_watched(&game) - 5.0).abs() < 0.05, "{}", seconds_watched(&game));
}

#[test]
fn an_app_that_denies_ambiguities_may_have_exclusive_systems_after_sight() {
    use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Rollback;

    let mut game = Game::bare(SightlinePlugin::new(Rollback));
    game.app.add_systems(Rollback, (|_: &mut World| {}).after(SightSystems::Simulate));
    game.app.add_systems(Update, |world: &mut World| world.run_schedule(Rollback));
    let strict = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
    game.app.edit_schedule(Rollback, |schedule| _ = schedule.set_build_settings(strict.clone()));
    let seconds_watched = slow_guard(&mut game);
    game.run(5);
    assert_eq!(seconds_watched(&game), 0.5);
}

#[test]
fn an_update_on_demand_gets_all_the_time_since_the_last() {
    let mut game = Game::with(SightlinePlugin::on_demand());
    let seconds_watched = slow_guard(&mut game);
    for (frames, total) in [(1, 0.1), (50, 5.1), (1, 5.2)] {
        game.run(frames);
        update_sight(&mut game);
        assert_eq!(seconds_watched(&game), total);
    }
}

#[test]
fn stealth_runs_on_when_the_game_restarts_its_clocks() {
    for plugin in [SightlinePlugin::default(), SightlinePlugin::new(FixedPostUpdate)] {
        let mut game = Game::with(plugin);
        game.insert_resource(Time::<Fixed>::from_duration(seconds(0.1)));
        game.run(200);
        let seconds_watched = slow_guard(&mut game);
        game.insert_resource(Time::<Virtual>::default());
        game.run(3);
        game.insert_resource(Time::<Fixed>::from_duration(seconds(0.1)));
        game.run(3);
        assert_eq!(seconds_watched(&game), 0.6);
    }
}

#[test]
fn nothing_stays_drawn_over_a_menu_once_the_map_is_gone() {
    let mut game = Game::with_assets();
    game.app.configure_sets(PostUpdate, SightSystems::Simulate.run_if(resource_exists::<Playing>));
    game.insert_resource(Playing);
    // With no window, nothing else tells the camera what it shows.
    let mut camera = Camera::default();
    let screen = RenderTargetInfo { physical_size: UVec2::splat(100), scale_factor: 1.0 };
    camera.computed.target_info = Some(screen);
    camera.computed.clip_from_view = Mat4::from_scale(vec3(0.1, 0.1, 1e-3));
    game.add((Camera2d, camera));
    let level = game.add((FogOverlay::default(), at(0, 0)));
    let tiles = game.tilemap(&["......"], ChildOf(level));
    let player = game.add((Observer::new(1.0), DrawCone::default(), at(0, 0)));
    let chest = game.add((Ghost::default(), at(0, 0)));
    game.update();
    game.set(player, at(5, 0));
    game.run(2);
    let drawn = |game: &mut Game| {
        let mut drawings =
            game.query_filtered::<&InheritedVisibility, Or<(With<Sprite>, With<Mesh2d>)>>();
        drawings.iter(game).filter(|visibility| visibility.get()).count()
    };
    assert_eq!(drawn(&mut game), 3);

    game.remove_resource::<Playing>();
    [tiles.map, chest].into_iter().for_each(|entity| _ = game.despawn(entity));
    game.update();
    assert_eq!(drawn(&mut game), 0);
}

#[test]
fn two_menus_with_one_frame_between_them_are_no_throttle() {
    let mut game = Game::new();
    game.app.configure_sets(PostUpdate, SightSystems::Simulate.run_if(resource_exists::<Playing>));
    let seconds_watched = slow_guard(&mut game);
    for frames in [0, 50, 30, 50] {
        pause(&mut game, frames);
        game.update();
    }
    assert_eq!(seconds_watched(&game), 0.4);
}

#[test]
fn a_schedule_that_runs_several_times_in_a_frame_counts_it_once() {
    #[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
    struct Turn;

    let mut game = Game::with(SightlinePlugin::new(Turn));
    game.app.add_systems(Update, |world: &mut World| (0..3).for_each(|_| world.run_schedule(Turn)));
    let seconds_watched = slow_guard(&mut game);
    game.run(4);
    assert_eq!(seconds_watched(&game), 0.4);
}

#[test]
fn the_default_schedule_may_deny_ambiguities_too() {
    use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
    let mut game = Game::bare(SightlinePlugin::default());
    game.app.add_systems(PostUpdate, (|_: &mut World| {}).after(SightSystems::Simulate));
    let strict = ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() };
    game.app.edit_schedule(PostUpdate, |schedule| _ = schedule.set_build_settings(strict.clone()));
    let seconds_watched = slow_guard(&mut game);
    game.update();
    assert_eq!(seconds_watched(&game), 0.1);
}
