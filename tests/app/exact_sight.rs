//! Exact sight, target radii, and the drawn shape.

use crate::harness::*;

#[test]
fn leaning_past_a_corner_matters() {
    let mut game = Game::new();
    game.map(&[".....", "..#..", "....."]);
    let guard = game.add((Observer::new(9.0), ExactSight, at(0, 1.45)));
    let thief = game.add((Target, at(4, 1.45)));
    game.update();
    assert_eq!(game.explain(guard, thief).blocking_tile.map(|tile| *tile), Some(uvec2(2, 1)));

    game.set(thief, at(4, 1.65));
    game.update();
    assert!(game.is_visible(thief));

    game.set(thief, (at(4, 1.45), TargetRadius::new(0.1)));
    game.update();
    assert!(!game.is_visible(thief));
    game.set(thief, TargetRadius::new(0.2));
    game.update();
    assert!(game.is_visible(thief) && game.explain(guard, thief).is_seen());
}

#[test]
fn nothing_leaks_through_a_diagonal_seam() {
    let mut game = Game::new();
    game.map(&["...#", "..#.", ".#..", "#..."]);
    let guard = game.add((Observer::new(9.0), at(0, 0)));
    let thief = game.add((Target, TargetRadius::new(0.3), at(3, 3)));
    game.update();
    assert!(game.is_visible(thief), "from tile to tile, sight passes between corners");
    game.set(guard, ExactSight);
    game.update();
    assert_eq!(game.reasons(guard, thief), [Reason::Wall]);
    assert!(!game.is_visible(thief));
}

/// A map, square or isometric, with one exact observer on it. Gives a way to pick floor points.
fn random_scene(seed: u64, is_dimmed: bool) -> (Game, Entity, impl FnMut() -> Vec2) {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(seed));
    let rows = random_rows(&mut rng, UVec2::splat(14), 0.12);
    let map = game.map(&strs(&rows));
    let axes = if seed.is_multiple_of(3) {
        game.set(
            map,
            MapGrid::new(UVec2::splat(14))
                .with_shape(GridShape::Diamond)
                .with_tile_size(vec2(2.0, 1.0)),
        );
        Mat2::from_cols(vec2(1.0, -0.5), vec2(1.0, 0.5))
    } else {
        Mat2::IDENTITY
    };
    let observer = Observer::new(2.0 + rng.f32() * 8.0)
        .with_fov_degrees(rng.choice([50.0, 120.0, 270.0, 360.0]).unwrap())
        .with_metric(rng.choice(crate::oracle::METRICS).unwrap());
    let facing = Facing(Vec2::from_angle(rng.f32() * 7.0));
    let mut floor_point = move || loop {
        let point = vec2(rng.f32(), rng.f32()) * 13.9 - 0.45;
        if rows[point.y.round() as usize].as_bytes()[point.x.round() as usize] == b'.' {
            return axes * point;
        }
    };
    let mut somewhere = || Transform::from_translation(floor_point().extend(0.0));
    let eye = game.add((
        observer,
        facing,
        ExactSight,
        Perception::default().with_near_range(1.5),
        Sees::all(),
        somewhere(),
    ));
    if is_dimmed {
        game.set(map, Ambient(0.3));
        game.add((LightSource::new(5.0).with_falloff(0.5), somewhere()));
        game.add((Haze(0.8), Covers(uvec2(4, 3)), somewhere()));
    }
    (game, eye, floor_point)
}

#[test]
fn a_point_is_detected_exactly_when_it_is_inside_the_drawn_shape() {
    let mut counts = [0; 2];
    for seed in 0..steps(40) {
        let (mut game, eye, mut floor_point) = random_scene(seed, seed % 2 == 0);
        let points = [(); 150].map(|()| floor_point());
        let targets = points.map(|point| game.add((Target, at(point.x, point.y))));
        game.update();
        let triangles = game.sight(|sight| sight.cone_triangles(eye)).unwrap();
        let is_inside = |point: Vec2| {
            triangles.iter().any(|Triangle2d { vertices: [a, b, c] }| {
                let sides =
                    [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(point - from));
                sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0)
            })
        };
        for (point, target) in points.into_iter().zip(targets) {
            let is_seen = game.the::<Sees>(eye).contains(target);
            // The arc is drawn as chords, so a point right on the outline may go either way.
            let nearby = (0..8_u8).map(|step| point + Vec2::from_angle(step.into()) * 0.005);
            assert!(
                nearby.chain([point]).any(|at| is_inside(at) == is_seen),
                "seed {seed}, {point}"
            );
            assert_eq!(
                [game.is_visible(target), game.explain(eye, target).is_seen()],
                [is_seen; 2]
            );
            counts[usize::from(is_seen)] += 1;
        }
    }
    assert!(counts[0] > 300 && counts[1] > 300, "{counts:?}");
}

#[test]
fn a_disc_is_seen_when_any_point_of_it_is() {
    let mut peeks = 0;
    for seed in (0..steps(60)).filter(|seed| seed % 3 != 0) {
        let (mut game, eye, mut floor_point) = random_scene(seed, false);
        let centres = [(); 30].map(|()| floor_point());
        let discs = centres
            .map(|centre| game.add((Target, TargetRadius::new(0.4), at(centre.x, centre.y))));
        game.update();
        for (centre, disc) in centres.into_iter().zip(discs) {
            let is_seen = game.is_visible(disc);
            assert_eq!(game.explain(eye, disc).is_seen(), is_seen);
            game.sight(|sight| {
                let sees = |point: Vec2| sight.who_would_see(point, None) == Ok(vec![eye]);
                let ring = |radius: f32, count: u16| {
                    let step = std::f32::consts::TAU / f32::from(count);
                    (0..count).map(move |index| {
                        centre + Vec2::from_angle(f32::from(index) * step) * radius
                    })
                };
                if is_seen {
                    assert!(sees(centre) || ring(0.401, 4000).any(sees), "seed {seed}, {centre}");
                    peeks += usize::from(!sees(centre));
                } else {
                    assert!(
                        !ring(0.39, 40).any(|at| sees(at) && sight.is_wall(at) == Ok(false)),
                        "seed {seed}, {centre}"
                    );
                }
            });
        }
    }
    assert!(peeks > 10);
}

#[test]
fn a_disc_is_seen_when_only_a_corner_of_the_range_reaches_it() {
    for (metric, x, y) in [(Metric::Manhattan, 0.05, 1.88), (Metric::Chebyshev, 1.62, 1.87)] {
        for (range, is_seen) in [(1.5, true), (1.47, false)] {
            let mut game = Game::new();
            game.add((Observer::new(range).with_metric(metric), at(0, 0)));
            let disc = game.add((Target, TargetRadius::new(0.4), at(x, y)));
            game.update();
            assert_eq!(game.is_visible(disc), is_seen, "{metric:?}, range {range}");
        }
    }
}

#[test]
fn a_disc_is_seen_when_only_the_rim_beside_a_wall_is_in_range() {
    for (range, is_seen) in [(3.38, true), (3.33, false)] {
        let mut game = Game::new();
        game.map(&["...#.", ".....", "....."]);
        game.add((Observer::new(range), ExactSight, at(0.32, 2.03)));
        let disc = game.add((Target, TargetRadius::new(0.4), at(3.55, 0.2)));
        game.update();
        assert_eq!(game.is_visible(disc), is_seen, "range {range}");
    }
}

#[test]
fn the_drawn_shape_fills_a_closed_room_however_long_the_range() {
    for range in [9.0, 1e6, f32::MAX] {
        let mut game = Game::new();
        game.map(&["#######", "#.....#", "#.....#", "#.....#", "#######"]);
        let eye = game.add((Observer::new(range), ExactSight, at(2.2, 1.9)));
        game.update();
        let triangles = game.sight(|sight| sight.cone_triangles(eye)).unwrap();
        let area: f32 = triangles.iter().map(Triangle2d::area).sum();
        assert!((area - 15.0).abs() < 1e-3, "{area} at range {range}");
    }
}

#[test]
fn an_eye_on_the_corner_of_a_wall_does_not_see_a_disc_through_another() {
    let mut game = Game::new();
    game.map(&["..#...", "..#..#", "..#..."]);
    game.add((Observer::new(9.0), ExactSight, at(4.5, 1.5)));
    game.add((Elevation(0.1), at(1, 0)));
    let thief = game.add((Target, TargetRadius::new(0.2), at(0, 1)));
    game.update();
    assert!(!game.is_visible(thief));
}

#[test]
fn a_disc_shows_past_a_wall_that_touches_an_opaque_body_at_either_end() {
    let scenes = [
        ((6, 7), (6.0, 6.0), (5.276, 8.527), 1.43, true),
        ((6, 5), (7.974, 6.215), (6.245, 4.266), 0.105, false),
    ];
    for (wall, eye, disc, radius, is_observer_opaque) in scenes {
        let mut game = Game::new();
        game.map(&["............"; 12]);
        game.add((Opaque, at(wall.0, wall.1)));
        let guard = game.add((Observer::new(5.5), ExactSight, at(eye.0, eye.1)));
        let thief = game.add((Target, TargetRadius::new(radius), at(disc.0, disc.1)));
        game.set(if is_observer_opaque { guard } else { thief }, Opaque);
        game.update();
        assert!(game.is_visible(thief));
    }
}
