//! The largest things that work, and memory over time.

use bevy_sightline::geometry::{MAX_MAP_SIDE, Walls};

use crate::{counting_allocator::Usage, harness::*};

#[test]
fn the_largest_map_and_the_last_team_work() {
    let mut game = Game::new();
    game.add((SightMap::default(), MapGrid::new(UVec2::splat(MAX_MAP_SIDE))));
    game.add((Observer::new(1.0), Team(Team::COUNT - 1), at(8191, 8191)));
    game.update();
    let explored = game.resource::<Explored>().of(Team(63));
    assert_eq!(sorted(explored.iter()), [[8190, 8191], [8191, 8190], [8191, 8191]]);
}

#[test]
fn a_map_past_the_limit_is_refused_before_anything_is_allocated() {
    for size in [uvec2(MAX_MAP_SIDE + 1, 1), UVec2::splat(100_000), UVec2::MAX] {
        assert!(Walls::new(default(), size).is_err());
        assert_eq!(MapWalls::from_fn(size, |_| true).contains((0, 0)), None);
        let mut game = Game::new();
        game.update();
        let before = Usage::now();
        game.add((FogOfWar::default(), TilemapSize::from(size), TilemapGridSize::new(1.0, 1.0)));
        game.add((Observer::new(1e9), at(0, 0)));
        game.run(2);
        assert!(Usage::now().peak - before.held < 1 << 20);
        assert!(matches!(&warnings()[..], [warning] if warning.contains("limit of 8192")));
    }
}

#[test]
fn a_range_far_past_the_map_costs_no_more_than_the_map() {
    let mut game = Game::new();
    let map = game.map(&["..#.."; 5]);
    game.set(map, Ambient(0.5));
    game.update();
    let before = Usage::now();
    let far_off = game.add((Target, TargetRadius::new(0.5), at(-3e6, 1e6)));
    for place in [at(0, 0), at(-4e6, 0)] {
        let exact = game.add((Observer::new(f32::MAX), ExactSight, place));
        game.add((Observer::new(f32::MAX), LightSource::new(f32::MAX), Haze(1.0), place));
        game.add((Flare::new(f32::MAX, seconds(1.0)), Team(1), place));
        game.update();
        assert!(!game.sight(|sight| sight.cone_triangles(exact)).unwrap().is_empty());
    }
    assert_eq!(game.fog(), ["VVV.."; 5]);
    assert!(game.is_visible(far_off));
    assert!(Usage::now().peak - before.held < 4 << 20);
}

#[test]
fn memory_stays_flat_while_entities_and_maps_come_and_go() {
    let (mut game, mut rng) = (Game::bare(SightlinePlugin::default()), Rng::with_seed(1));
    let (mut units, mut level) = (std::collections::VecDeque::new(), Vec::new());
    let mut churn = |updates: u64| {
        for update in 0..updates {
            if update % 25 == 0 {
                level.drain(..).for_each(|entity| _ = game.despawn(entity));
                let name = SightMap::named(["a", "b", "c"][rng.usize(..3)]);
                let tiles =
                    game.tilemap(&["..#....."; 4], (name, FogOfWar::default(), Ambient(0.5)));
                level.extend(tiles.rows.concat().into_iter().chain([tiles.map]));
            }
            let memory = (
                Remembered::default().with_duration(seconds(1.0)),
                Ghost::default(),
                HideWhenUnseen,
            );
            let senses =
                (Observer::new(rng.f32() * 6.0 - 0.3), Awareness::default(), LightSource::new(2.0));
            let place = at(rng.u8(..8), rng.u8(..4));
            units.push_back(game.add((memory, senses, Haze(0.5), Team(rng.u8(..3)), place)));
            units.drain(..units.len().saturating_sub(6)).for_each(|unit| _ = game.despawn(unit));
            game.update();
            warnings();
        }
        Usage::now().held
    };
    let settled = churn(1000);
    let growth = churn(steps(2000)) - settled;
    println!("{growth} bytes more after the second part");
    assert!(growth < 32 << 10, "{growth} bytes");
}

#[test]
fn a_map_too_large_for_f32_leaves_the_others_working() {
    let mut game = Game::new();
    game.map(&["..."]);
    let grid = MapGrid::new(uvec2(12, 5)).with_tile_size(vec2(1e38, 1.0));
    game.add((SightMap::named("vast"), grid, at(0, 50)));
    game.add((Observer::new(1.0), at(0, 0)));
    game.update();
    assert_eq!(game.fog(), ["VV."]);
}
