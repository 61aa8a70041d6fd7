//! What-if queries and searches.

use std::hint::black_box;

use bevy::{ecs::system::SystemState, prelude::*};
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{Game, RANGE, Terrain, at, measure, one_thread, print_time, race, time},
};

const SIDE: i32 = 256;
const GUARDS: usize = 300;

/// Returns a game with one guard for each 200 tiles, and its thief, who is off the map.
fn town(extras: impl Bundle + Clone) -> (Game, Entity) {
    let terrain = Terrain::scattered(SIDE, 0.05);
    let guard = |_| (Observer::new(RANGE).with_fov_degrees(75.0), Team(1), extras.clone());
    let mut game = Game::new(&terrain, one_thread()).with_map(()).with_walkers(
        GUARDS,
        terrain.area(),
        true,
        guard,
    );
    let thief = game.app.world_mut().spawn((Target, TargetRadius::new(0.25), at(-50.0, 0.0))).id();
    game.step();
    (game, thief)
}

/// Returns the time of asking tile by tile ÷ that of one danger map, for 64 × 64 tiles.
fn against_asking(name: &str, (mut game, thief): (Game, Entity)) -> f64 {
    let world = game.app.world_mut();
    let mut state = SystemState::<Sight>::new(world);
    let sight = state.get(world).unwrap();

    let tiles = || (96..160).flat_map(|y| (96..160).map(move |x| uvec2(x, y)));
    let by_map = || {
        let area = Area::Rect(uvec2(96, 96).into(), uvec2(159, 159).into());
        sight.danger_map(thief, Team(1), area).unwrap()
    };
    let by_asking = || {
        tiles().filter(|&tile| !sight.who_would_see(tile, Some(thief)).unwrap().is_empty()).count()
    };
    let danger = by_map();
    assert_eq!(tiles().filter(|&tile| danger.is_seen(tile) == Some(true)).count(), by_asking());

    let run_map = || {
        black_box(by_map());
    };
    let run_asking = || {
        black_box(by_asking());
    };
    let mut runners: [&dyn Fn(); 2] = [&run_map, &run_asking];
    let seconds = race(&mut runners, 31, |run| time(run));

    let label = format!("a danger map of {name}, and {:.1} µs tile by tile", seconds[1] * 1e6);
    print_time(seconds[0], &label);
    seconds[1] / seconds[0]
}

pub fn danger() -> Vec<Ratio> {
    vec![
        ("danger", against_asking("plain guards", town(()))),
        ("danger_meters", against_asking("guards with meters", town(Awareness::default()))),
        (
            "danger_exact",
            against_asking("exact guards with meters", town((ExactSight, Awareness::default()))),
        ),
    ]
}

/// One search that never ends, by some guards in rooms.
fn hunt(guard_count: usize) -> Game {
    let terrain = Terrain::rooms(48);
    let guard = |_| (Observer::new(RANGE).with_fov_degrees(75.0), Team(1), Searcher::default());
    let mut game = Game::new(&terrain, one_thread()).with_map(()).with_walkers(
        guard_count,
        terrain.area(),
        true,
        guard,
    );
    let thief = game.app.world_mut().spawn((Target, at(-50.0, 0.0))).id();
    game.with_script(move |world, _| {
        let guard = world.query_filtered::<Entity, With<Searcher>>().iter(world).next().unwrap();
        let mut state = SystemState::<Sight>::new(world);
        let places = state.get(world).unwrap().where_could_be(guard, thief);
        if places.is_ok_and(|places| !places.is_empty()) {
            return;
        }
        // No search is on, so start one.
        for mut guard in world.query::<&mut Awareness>().iter_mut(world) {
            guard.tell(thief, Vec2::splat(18.0));
            guard.raise(thief, 1.0);
        }
    })
}

pub fn searches() -> Vec<Ratio> {
    let [plain, idle] = measure([
        ("300 walking guards with meters", town(Awareness::default()).0),
        ("as searchers, with nobody lost", town(Searcher::default()).0),
    ]);

    // The places spread in few of the updates, so a median would miss them.
    let mut game = hunt(8);
    let seconds: Vec<f64> = (0..1200).map(|_| game.step()).collect();
    let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
    let longest = seconds[10..].iter().copied().fold(0.0, f64::max);
    print_time(mean, &format!("8 guards in one search, and {:.1} µs at most", longest * 1e6));
    vec![("idle_searchers", idle / plain)]
}
