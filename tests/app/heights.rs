//! Hills, low cover and high ground.

use bevy::math::CompassQuadrant::East;

use crate::harness::*;

/// A map one tile wide, with the height of its ground in digits.
fn ridge(ground: &str) -> (Game, Entity) {
    let mut game = Game::new();
    let size = uvec2(ground.len() as u32, 1);
    let heights =
        MapElevation::from_fn(size, |tile| f32::from(ground.as_bytes()[tile.x as usize] - b'0'));
    let map = game.add((MapGrid::new(size), heights));
    (game, map)
}

#[test]
fn every_kind_of_low_cover_hides_one_who_crouches_from_both_kinds_of_sight() {
    let walls = || MapWalls::from_fn(uvec2(9, 1), |tile| tile.x == 5);
    let edges = || MapEdges::from_fn(uvec2(9, 1), |tile| (tile.x == 5).then_some(East));
    let covers: [(&dyn Fn(&mut Game) -> Entity, bool); 5] = [
        (&|game| game.add((Opaque, at(5, 0))), true),
        (&|game| game.add((Occluder::circle(0.4), at(5, 0))), true),
        (&|game| game.add((Occluder::edge(East), at(5, 0))), true),
        (&|game| game.add(walls()), false),
        (&|game| game.add(edges()), false),
    ];
    for ((spawn, has_entity), is_exact) in
        covers.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let (mut game, _) = ridge("222222222");
        let guard = game.add((Observer::new(9.0), at(0, 0)));
        game.set_if(is_exact, guard, ExactSight);
        let (thief, cover) = (game.add((Target, at(6, 0))), spawn(&mut game));
        game.set(cover, Height(0.75));
        game.update();
        assert!(game.is_visible(thief) && game.fog() == ["VVVVVVVVV"]);

        game.set(thief, Height(0.5));
        game.update();
        assert_eq!(
            (game.is_visible(thief), game.reasons(guard, thief)),
            (false, vec![Reason::Cover])
        );
        assert_eq!(game.explain(guard, thief).blocking_entity, has_entity.then_some(cover));

        game.set(guard, EyeHeight(4.0));
        game.update();
        assert!(game.is_visible(thief));

        game.unset::<Height>(cover);
        game.update();
        assert_eq!(
            (game.is_visible(thief), game.reasons(guard, thief)),
            (false, vec![Reason::Wall])
        );
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn a_height_is_the_eyes_too_unless_the_entity_has_an_eye_height() {
    let (mut game, _) = ridge("00300");
    let [hawk, mouse] = [0, 4].map(|x| game.add((Observer::new(9.0), Target, at(x, 0))));
    game.update();
    assert!(game.explain(hawk, mouse).to_string().contains("behind the ground at tile (2, 0)"));
    game.set(hawk, Height(5.0));
    game.update();
    assert!(
        game.explain(hawk, mouse).is_seen() && game.explain(mouse, hawk).is_seen(),
        "grazing passes"
    );
    game.set(hawk, EyeHeight(4.9));
    game.update();
    assert_eq!(
        (game.reasons(hawk, mouse), game.reasons(mouse, hawk)),
        (vec![Reason::Ground], vec![])
    );
}

#[test]
fn high_ground_hides_its_tiles_and_who_stands_there_but_no_flyer() {
    let (mut game, map) = ridge("0001220");
    let scout = game.add((
        Observer::new(9.0),
        LightSource::new(9.0),
        Perception::default().with_dark_range(9.0),
        at(0, 0),
    ));
    let [archer, hawk] = [1.0, 3.0].map(|height| game.add((Target, Height(height), at(4, 0))));
    game.set(map, (HighGround::default(), Ambient(0.0)));
    game.update();
    assert_eq!(game.fog(), ["VVVV..."]);
    assert_eq!(
        (game.reasons(scout, archer), game.is_visible(hawk)),
        (vec![Reason::HighGround], true)
    );
    assert_eq!(game.sight(|it| [3, 4].map(|x| it.light_at((x, 0)).unwrap())), [1.0, 0.0]);

    game.unset::<HighGround>(map);
    game.update();
    assert_eq!((game.fog(), game.is_visible(archer)), (vec!["VVVVVV.".into()], true));
}

#[test]
fn a_watchtower_lifts_its_guard_and_the_highest_ground_counts() {
    let (mut game, _) = ridge("1003000");
    game.add((Observer::new(9.0), at(0, 0)));
    let tower = game.add((Elevation(6.0), at(0, 0)));
    game.add((Elevation(2.0), at(0, 0)));
    game.update();
    assert_eq!(
        (game.fog(), game.sight(|it| it.elevation_at((0, 0)))),
        (vec!["VVVV.VV".into()], Ok(6.0))
    );
    game.despawn(tower);
    game.update();
    assert_eq!(
        (game.fog(), game.sight(|it| it.elevation_at((0, 0)))),
        (vec!["VVVV.ee".into()], Ok(2.0))
    );
}

#[test]
fn a_low_body_does_not_block_its_own_sight() {
    let (mut game, _) = ridge("000000000");
    let tank = game.add((
        Observer::new(9.0),
        Target,
        Opaque,
        Covers(uvec2(3, 1)),
        Height(2.0),
        EyeHeight(1.0),
        at(4, 0),
    ));
    let [west, east] = [0, 8].map(|x| game.add((Observer::new(9.0), Team(1), Target, at(x, 0))));
    game.update();
    assert_eq!(game.fog(), ["VVVVVVVVV"]);
    assert_eq!(
        (game.explain(west, east).blocking_entity, game.explain(west, tank).is_seen()),
        (Some(tank), true)
    );
}

#[test]
fn the_nearest_unseen_tile_is_behind_cover_for_one_who_crouches() {
    let (mut game, _) = ridge("0000000000");
    game.add((Observer::new(12.0), Team(1), at(0, 0)));
    game.add((Opaque, Height(0.75), Passage::Door, at(5, 0)));
    let thief = game.add((Target, at(4, 0)));
    for (height, place) in [(1.0, None), (0.5, Some(uvec2(6, 0)))] {
        game.set(thief, Height(height));
        game.update();
        assert_eq!(
            game.sight(|it| it.nearest_unseen_tile(thief, Team(1), 9.0, Some(thief)))
                .unwrap()
                .map(|tile| *tile),
            place
        );
    }
}

#[test]
fn fog_agrees_with_the_line_at_short_and_long_range_and_equals_see_each_other() {
    let mut counts = [0; 2];
    for seed in 0..steps(18) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        let (size, range) = (uvec2(70, 50), [12.0, 29.0, 150.0][seed as usize % 3]);
        let shape = [GridShape::Square, GridShape::HexRowOdd][seed as usize / 3 % 2];
        // Whole numbers make many ties and much grazing.
        let ground =
            MapElevation::from_fn(
                size,
                |_| if rng.u8(..14) == 0 { rng.u8(..5).into() } else { 0.0 },
            );
        game.add((MapGrid::new(size).with_shape(shape), ground));
        // Some eyes are off the map.
        let eye = TilePos::new(rng.u32(..size.x + 8), rng.u32(..size.y));
        let eye = game.add((Observer::new(range), Height(rng.u8(1..5).into()), eye));
        game.update();
        let fog = game.fog();
        game.sight(|sight| {
            for tile in
                (0..size.element_product()).map(|index| uvec2(index % size.x, index / size.x))
            {
                let is_seen = fog[tile.y as usize].as_bytes()[tile.x as usize] == b'V';
                let is_clear = sight.line_of_sight(eye, tile).unwrap();
                let is_in_range = !sight
                    .who_would_see(SightPoint::at_height(1e5, tile), None)
                    .unwrap()
                    .is_empty();
                assert_eq!(is_seen, is_clear && is_in_range, "seed {seed}, {tile}");
                assert_eq!(sight.line_of_sight(tile, eye), Ok(is_clear), "seed {seed}, {tile}");
                counts[usize::from(is_seen)] += usize::from(is_in_range);
            }
        });
    }
    assert!(counts[0] > 3000 && counts[1] > 3000, "{counts:?}");
}

#[test]
fn a_bad_height_gets_one_warning_and_the_rest_carry_on() {
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let cases: [(&dyn Fn(&mut Game) -> Entity, &str, &str); 7] = [
            (&|game| game.add((Opaque, Height(bad), at(2, 0))), "every height", "VVV.."),
            (
                &|game| game.add((Occluder::circle(0.3), Height(bad), at(2, 0))),
                "every height",
                "VVV..",
            ),
            (&|game| game.add((Elevation(bad), at(2, 0))), "raises nothing", "VVVVV"),
            (&|game| game.add(MapElevation::from_fn(uvec2(5, 1), |_| bad)), "is at 0", "VVVVV"),
            (
                &|game| game.add(HighGround::default().with_flying_height(bad)),
                "nothing flies",
                "VVVVV",
            ),
            (
                &|game| game.add((Observer::new(3.0), Target, Height(bad), at(2, 0))),
                "Height",
                "VVVVV",
            ),
            (
                &|game| game.add((LightSource::new(3.0), EyeHeight(bad), at(2, 0))),
                "no light",
                "VVVVV",
            ),
        ];
        for (spawn, words, fog) in cases {
            let (mut game, _) = ridge("00000");
            game.add((Observer::new(9.0), at(0, 0)));
            let entity = spawn(&mut game);
            game.run(3);
            assert_one_warning(&[&entity.to_string(), words]);
            assert_eq!(game.fog(), [fog]);
            assert_eq!(
                game.sight(|it| it.cast_ray(SightPoint::at_height(bad, (0, 0)), (1, 0))),
                Err(SightError::BadLength)
            );
        }
    }
}

#[test]
fn a_height_on_a_bare_tile_and_a_hill_with_no_map_get_a_warning() {
    let mut game = Game::new();
    let hill = game.add((Elevation(2.0), at(0, 0)));
    game.run(3);
    assert_one_warning(&[&hill.to_string(), "no map"]);

    let tiles = game.tilemap(&["..."], FogOfWar::default());
    tiles.rows[0].iter().for_each(|&tile| game.set(tile, Height(2.0)));
    game.run(3);
    assert_one_warning(&["Height", "`Elevation` for a hill"]);
}

#[test]
fn a_viewers_own_low_wall_raises_no_tile_over_a_fence() {
    let mut game = Game::new();
    game.map(&["....."]);
    game.add((Occluder::polyline([vec2(0.0, -1.0), vec2(0.0, 1.0)]), Height(1.75), at(1.5, 0)));
    let eye = SightOffset::default().with_eye(vec2(-2.0, 0.0));
    let giant = game.add((Observer::new(9.0), Height(2.0), eye, at(2, 0)));
    for is_wall in [false, true] {
        game.set_if(is_wall, giant, Opaque);
        game.update();
        assert_eq!(game.fog(), ["VV..."]);
    }
}
