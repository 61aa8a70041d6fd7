//! The paths that only many units or many shapes reach, against plain questions that take none of them.

use crate::harness::*;

fn random_point(rng: &mut Rng, side: f32) -> Vec2 {
    vec2(rng.f32(), rng.f32()) * side
}

fn placed(point: Vec2, turn: f32) -> Transform {
    at(point.x, point.y).with_rotation(Quat::from_rotation_z(turn))
}

#[test]
fn a_walking_army_lists_whom_the_whole_rule_says() {
    for seed in 0..steps(4) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        let map = game.map(&strs(&random_rows(&mut rng, UVec2::splat(40), 0.08)));
        let shape = [GridShape::Square, GridShape::HexRowOdd][seed as usize % 2];
        game.get_mut::<MapGrid>(map).unwrap().shape = shape;
        let mut units = Vec::new();
        for index in 0..260 {
            let fov = rng.choice([20.0, 90.0, 180.0, 300.0, 360.0]).unwrap();
            let metric =
                rng.choice([Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev]).unwrap();
            let observer =
                Observer::new(3.0 + rng.f32() * 15.0).with_fov_degrees(fov).with_metric(metric);
            // Half of them stand in one crowd, several to a tile.
            let place = placed(
                random_point(&mut rng, if index % 2 == 0 { 28.0 } else { 5.0 }),
                rng.f32() * 7.0,
            );
            let unit = game.add((observer, Target, Team(rng.u8(..3)), place));
            game.set_if(index % 3 == 0, unit, Sees::all());
            game.set_if(index % 7 == 0, unit, TargetRadius::new(rng.f32() * 0.5));
            game.set_if(index % 11 == 0, unit, Perception::default().with_near_range(2.0));
            game.set_if(index % 100 == 0, unit, Covers(uvec2(2, 2)));
            units.push(unit);
        }

        for _ in 0..3 {
            for &unit in &units {
                let step = random_point(&mut rng, 1.0) - 0.5;
                let mut transform = game.get_mut::<Transform>(unit).unwrap();
                transform.translation += step.extend(0.0);
                transform.rotate_z(step.x);
            }
            game.update();
            assert_all_is_as_explained(&mut game, &units, seed);
        }
    }
}

/// In some updates only a few units change, and in others most do.
#[test]
fn an_army_that_changes_in_every_way_lists_whom_the_whole_rule_says() {
    fn recruit(game: &mut Game, rng: &mut Rng, place: Transform) -> Entity {
        let is_exact = rng.u8(..6) == 0;
        let range = if is_exact && rng.bool() { 600.0 } else { 2.0 + rng.f32() * 10.0 };
        let observer = Observer::new(range).with_fov_degrees(rng.choice([70.0, 360.0]).unwrap());
        let unit = game.add((observer, Target, Team(rng.u8(..3)), place));
        game.set_if(is_exact, unit, ExactSight);
        game.set_if(rng.u8(..3) == 0, unit, Sees::all());
        unit
    }
    for seed in 0..steps(3) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        let world = game.add(SightWorld::default());
        let add_chunk = |game: &mut Game, rng: &mut Rng, place| {
            game.chunk(world, place, &strs(&random_rows(rng, UVec2::splat(32), 0.1)));
        };
        add_chunk(&mut game, &mut rng, (0, 0));
        // A crowd gathers in one corner, and leaves it again.
        let random_place = |rng: &mut Rng, step: u32| {
            let side = if step % 8 < 4 && rng.bool() { 6.0 } else { 31.0 };
            placed(random_point(rng, side), rng.f32() * 7.0)
        };
        let mut units = Vec::new();
        for step in 0..16 {
            while units.len() < 90 {
                let place = random_place(&mut rng, step);
                units.push(recruit(&mut game, &mut rng, place));
            }
            // The world grows, and then falls apart.
            match step {
                5 => add_chunk(&mut game, &mut rng, (-1, 0)),
                10 => add_chunk(&mut game, &mut rng, (400, 400)),
                _ => {}
            }
            for _ in 0..if step % 4 == 0 { 150 } else { 4 } {
                let index = rng.usize(..units.len());
                let unit = units[index];
                match rng.u8(..12) {
                    0 => _ = game.despawn(units.swap_remove(index)),
                    1 => game.set(unit, Team(rng.u8(..3))),
                    2 => game.set(unit, Sees::all()),
                    3 => game.set(unit, ExactSight),
                    _ => game.set(unit, random_place(&mut rng, step)),
                }
            }
            game.update();
            assert_all_is_as_explained(&mut game, &units, seed);
        }
    }
}

/// `explain` goes pair by pair, with no index, no board and no estimate.
fn assert_all_is_as_explained(game: &mut Game, units: &[Entity], seed: u64) {
    let seen = game.sight(|sight| {
        let sees = |observer, target| {
            observer == target || sight.explain(observer, target).unwrap().is_seen()
        };
        let seen_by =
            |&observer| Vec::from_iter(units.iter().map(|&target| sees(observer, target)));
        Vec::from_iter(units.iter().map(seen_by))
    });
    for (index, &target) in units.iter().enumerate() {
        let mut teams = [false; 3];
        for (&observer, seen) in units.iter().zip(&seen) {
            teams[usize::from(game.the::<Team>(observer).0)] |= seen[index];
            if let Some(sees) = game.get::<Sees>(observer) {
                assert_eq!(sees.contains(target), seen[index] && observer != target, "seed {seed}");
            }
        }
        let seen_by = game.the::<SeenBy>(target);
        assert_eq!([0, 1, 2].map(|team| seen_by.contains(Team(team))), teams, "seed {seed}");
    }
}

fn random_shape(rng: &mut Rng) -> Occluder {
    let count = rng.usize(3..12);
    let points: Vec<_> = (0..count).map(|_| random_point(rng, 9.0)).collect();
    match rng.u8(..8) {
        0 => Occluder::polygon(points),
        1 => Occluder::polyline(points),
        2 => Occluder::segment(Vec2::ZERO, points[0]).one_way(),
        3 => Occluder::segment(Vec2::ZERO, Vec2::X * 2.0),
        4 => Occluder::ground_circle(0.2 + 2.0 * rng.f32()),
        _ => Occluder::rectangle(random_point(rng, 3.0).ceil()),
    }
}

/// A target is tested with a line of its own, and fog with the silhouettes of shapes.
#[test]
fn fog_among_shapes_shows_the_tiles_on_whose_centres_a_target_is_seen() {
    const SIZE: UVec2 = uvec2(90, 24);
    let mut hidden_count = 0;
    for seed in 0..steps(24) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        game.map(&strs(&random_rows(&mut rng, SIZE, [0.0, 0.02][seed as usize % 2])));
        // On a grid of halves, many lines run right along an edge or through a corner.
        let is_aligned = seed % 3 == 0;
        let random_place = |rng: &mut Rng| {
            let point = vec2(rng.f32(), rng.f32()) * (SIZE - 1).as_vec2();
            if is_aligned {
                placed((point * 2.0).round() / 2.0, 0.0)
            } else {
                placed(point, rng.f32() * 7.0)
            }
        };
        for _ in 0..30 {
            let shape = game.add((random_shape(&mut rng), random_place(&mut rng)));
            game.set_if(rng.u8(..5) == 0, shape, Height(rng.f32() * 3.0));
        }
        let tiles = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y)));
        let mut targets: Vec<_> =
            tiles.map(|tile| (tile, game.add((Target, at(tile.x, tile.y))))).collect();
        // A target on an outline is moved to one side of it, while its tile shows from both.
        let surveyor = game.add((Observer::new(0.0), Team(1), at(-20, 0)));
        game.update();
        targets.retain(|&(tile, target)| {
            let why = game.explain(surveyor, target);
            vec2(why.forward - 20.0, why.left).abs_diff_eq(tile.as_vec2(), 5e-5)
        });
        let observer = game.add(Observer::new(200.0));

        for _ in 0..6 {
            game.set(observer, (random_place(&mut rng), EyeHeight(0.5 + rng.f32())));
            game.update();
            for &(tile, target) in &targets {
                let is_shown = game.resource::<VisibleTiles>().contains(tile).unwrap();
                assert_eq!(is_shown, game.is_visible(target), "seed {seed}, tile {tile}");
                hidden_count += usize::from(!is_shown);
            }
        }
    }
    assert!(hidden_count > 10_000);
}

/// The meter of one pair, stepped in every update as the docs describe it.
#[derive(Clone, Copy, Default)]
struct PlainMeter {
    value: f64,
    unseen_for: f64,
    age: Option<f64>,
}

#[test]
fn meters_that_wait_for_their_due_times_go_as_if_they_were_stepped() {
    const TICK: f64 = 0.25;
    for seed in 0..steps(3) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        game.set_frame_time(seconds(TICK));
        let mut drain_time = 4.0;
        let guard = game.add((
            Observer::new(5.0),
            Team(1),
            Awareness::new(seconds(2.0)).with_at_range(1.0),
            at(0, 0),
        ));
        let thieves: Vec<_> = (0..40).map(|_| game.add((Target, at(99, 0)))).collect();
        let mut meters = [PlainMeter::default(); 40];
        let mut is_near = [false; 40];
        game.update();

        for _ in 0..400 {
            let index = rng.usize(..40);
            let mut awareness = game.get_mut::<Awareness>(guard).unwrap();
            match rng.u8(..20) {
                0 => {
                    drain_time = f64::from(1 << rng.u8(..4));
                    awareness.drain_time = seconds(drain_time);
                }
                1..4 => {
                    awareness.raise(thieves[index], 0.5);
                    meters[index].value = (meters[index].value + 0.5).min(1.0);
                    meters[index].unseen_for = 0.0;
                }
                _ => {
                    is_near[index] = rng.u8(..3) == 0;
                    game.set(thieves[index], at(if is_near[index] { 2 } else { 99 }, 0));
                }
            }
            game.update();

            let awareness = game.the::<Awareness>(guard);
            for ((meter, &thief), is_near) in meters.iter_mut().zip(&thieves).zip(is_near) {
                meter.unseen_for = if is_near { 0.0 } else { meter.unseen_for + TICK };
                if is_near {
                    meter.value = (meter.value + TICK / 2.0).min(1.0);
                } else if meter.unseen_for > 2.0 {
                    meter.value = (meter.value - TICK / drain_time).max(0.0);
                }
                meter.age = if is_near { Some(0.0) } else { meter.age.map(|age| age + TICK) };
                meter.age = meter.age.filter(|&age| age < 30.0 || meter.value > 0.0);

                assert_eq!(f64::from(awareness.value(thief)), meter.value);
                assert_eq!(awareness.targets().any(|target| target == thief), meter.value > 0.0);
                assert_eq!(
                    awareness.last_known(thief).map(|known| known.age.as_secs_f64()),
                    meter.age
                );
                let levels = match meter.value {
                    1.0 => Alertness::Alerted..=Alertness::Alerted,
                    0.75.. => Alertness::Suspicious..=Alertness::Alerted,
                    0.3.. => Alertness::Suspicious..=Alertness::Suspicious,
                    0.05.. => Alertness::Unaware..=Alertness::Suspicious,
                    _ => Alertness::Unaware..=Alertness::Unaware,
                };
                assert!(levels.contains(&awareness.alertness(thief)));
            }
        }
    }
}

#[test]
fn a_feature_runs_no_system_until_it_is_used() {
    fn has_run(game: &Game, name: &str) -> bool {
        let schedules = game.resource::<Schedules>().iter();
        let mut systems = schedules.filter_map(|(_, schedule)| schedule.systems().ok()).flatten();
        let (_, system) = systems.find(|(_, system)| system.name().ends_with(name)).expect(name);
        game.read_change_tick().get().wrapping_sub(system.get_last_run().get()) < 100_000
    }
    let mut game = Game::new();
    game.map(&["...", "..."]);
    let guard = game.add((Observer::new(3.0), at(0, 0)));
    game.run(2);
    assert!(has_run(&game, "read_observers"));
    let features =
        ["read_hearers", "update_meters", "list_targets", "relight", "sense_targets", "hide::hide"];
    assert_eq!(features.map(|name| has_run(&game, name)), [false; 6]);

    game.set(
        guard,
        (
            Hearing::default(),
            Awareness::default(),
            LightSource::new(2.0),
            Sense::new(2.0),
            HideWhenUnseen,
        ),
    );
    game.update();
    assert_eq!(features.map(|name| has_run(&game, name)), [true; 6]);
}

#[test]
fn an_eye_far_out_in_unloaded_ground_stops_at_the_edge_of_what_is_loaded() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["....", "....", "....", "...."]);
    game.add((Observer::new(1.2), SightOffset::default().with_eye(vec2(1.6e7, 0.0)), at(0, 1)));
    let [near_edge, near_body] = [at(3, 1), at(1, 1)].map(|place| game.add((Target, place)));
    game.update();
    assert!(game.is_visible(near_edge) && !game.is_visible(near_body));
}

#[test]
fn an_eye_that_is_buried_beside_a_world_sees_nobody_on_it() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &[".".repeat(16).as_str(); 16]);
    for x in 20..90 {
        game.add((Observer::new(200.0), at(x, 4)));
    }
    let targets: Vec<_> =
        (0..256).map(|index| game.add((Target, at(index % 16, index / 16)))).collect();
    game.update();
    assert!(targets.iter().all(|&target| !game.is_visible(target)));
}

#[test]
fn an_endless_range_in_a_scattered_world_marks_only_what_it_saw() {
    let mut game = Game::new();
    let world = game.add((SightWorld::default(), Ambient(0.9)));
    for place in [(0, 0), (3000, 3000)] {
        game.chunk(world, place, &["....", "....", "....", "...."]);
    }
    let scout = game.add((Observer::new(1e6), at(0, 0)));
    game.update();
    // A change of the ambient light has everything redone.
    game.set(world, Ambient(1.0));
    game.set(scout, at(1, 0));
    game.update();
    assert_eq!(game.resource::<Explored>().count(), 16);
}

#[test]
fn a_noise_among_thousands_of_muffling_tiles_stops_with_one_warning() {
    let mut game = Game::new();
    let mut rng = Rng::with_seed(1);
    let map = game.map(&strs(&random_rows(&mut rng, UVec2::splat(200), 0.1)));
    game.set(map, Muffles(0.5));
    game.add((
        Occluder::polyline([(0.0, 0.0), (2.0, 0.0), (1.0, 2.0), (0.0, 0.0)].map(Vec2::from)),
        at(9, 9),
    ));
    let hearers = [at(10, 10), at(104, 100)].map(|place| game.add((Hearing::default(), place)));
    let log = game.record(|heard: &Heard| heard.hearer);
    game.trigger(Noise::new(vec2(100.0, 100.0), 400.0));
    game.update();
    assert_eq!(log.take(), hearers[1..]);
    assert_one_warning(&["past the limit", "lines between corners"]);
}

/// Fog is cast a row of lines at a time, and `line_of_sight` follows one course.
#[test]
fn fog_across_storeys_shows_the_floor_tiles_to_which_there_is_a_line_of_sight() {
    const SIZE: UVec2 = uvec2(44, 40);
    let names = ["0", "1", "2"];
    let mut counts = [0; 2];
    for seed in 0..steps(24) {
        let mut rng = Rng::with_seed(seed);
        let mut game = Game::new();
        let shape = [GridShape::Square, GridShape::HexRow][seed as usize % 2];
        let random_tile = |rng: &mut Rng| TilePos::new(rng.u32(..SIZE.x), rng.u32(..SIZE.y));
        let mut floor_height = 0.0;
        for name in names {
            let walls = MapWalls::from_fn(SIZE, |_| rng.f32() < 0.04);
            let floor = MapFloor::from_fn(SIZE, |_| rng.f32() < 0.35);
            let grid = MapGrid::new(SIZE).with_shape(shape);
            let map =
                game.add((SightMap::named(name), Storey::new(floor_height), grid, walls, floor));
            game.set_if(seed % 8 == 4, map, SealedCorners);
            floor_height += [1.5, 2.0, 3.0, 2.7][rng.usize(..4)];
            for _ in 0..60 {
                let odd = game.add((OnMap::new(name), random_tile(&mut rng)));
                match rng.u8(..4) {
                    0 => game.set(odd, (Opaque, Height(rng.f32() * 3.5))),
                    1 => game.set(odd, Elevation(rng.f32() * 2.5)),
                    _ => game.set(odd, (Opaque, Opening::new(rng.f32(), 1.0 + rng.f32()))),
                }
            }
        }
        let observer = game.add(());
        for _ in 0..4 {
            let range = [9.0, 31.0, 31.0, 45.0][rng.usize(..4)];
            let height = EyeHeight([1.0, 1.0, 0.5, 1.75, 7.0][rng.usize(..5)]);
            let eye = Observer::new(range).with_metric(Metric::Chebyshev);
            game.set(
                observer,
                (eye, height, OnMap::new(names[rng.usize(..3)]), random_tile(&mut rng)),
            );
            let tiles =
                (0..300).map(|_| (names[rng.usize(..3)], UVec2::from(random_tile(&mut rng))));
            let tiles: Vec<_> = tiles.collect();
            let targets: Vec<_> = tiles
                .iter()
                .map(|&(name, tile)| game.add((Target, OnMap::new(name), TilePos::from(tile))))
                .collect();
            game.update();
            for (&(name, tile), &target) in tiles.iter().zip(&targets) {
                let is_floor = game.sight(|sight| {
                    sight.is_wall(target) == Ok(false) && sight.is_open_air(target) == Ok(false)
                });
                let has_cover = game
                    .query_filtered::<(&OnMap, &TilePos), With<Height>>()
                    .iter(&game)
                    .any(|(map, &at)| *map == OnMap::new(name) && UVec2::from(at) == tile);
                if is_floor && !has_cover && game.explain(observer, target).in_range {
                    let is_shown = game.resource::<VisibleTiles>().of(name).contains(tile).unwrap();
                    let is_clear = game.sight(|sight| sight.line_of_sight(observer, target));
                    assert_eq!(Ok(is_shown), is_clear, "seed {seed}, tile {tile} of storey {name}");
                    assert_eq!(
                        game.is_visible(target),
                        is_shown,
                        "seed {seed}, tile {tile} of storey {name}"
                    );
                    counts[usize::from(is_shown)] += 1;
                }
                game.despawn(target);
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 1000), "{counts:?}");
}
