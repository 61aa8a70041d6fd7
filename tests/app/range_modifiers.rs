//! The near sense, concealment, light and haze.

use crate::harness::*;

fn corridor(row: &str, observer: impl Bundle) -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let map = game.map(&[row]);
    let guard = game.add(observer);
    (game, map, guard)
}

#[test]
fn a_near_sense_works_behind_the_back_but_not_through_walls() {
    let observer = (
        Observer::new(3.0).with_fov_degrees(60.0),
        Perception::default().with_near_range(2.0),
        at(4, 0),
    );
    let (mut game, _, guard) = corridor(".........", observer);
    let thief = game.add((Target, at(2, 0)));
    game.update();
    assert_eq!(game.fog(), ["..VVVVVV."]);
    assert!(game.is_visible(thief) && game.explain(guard, thief).in_near_sense);

    game.add((Opaque, at(3, 0)));
    game.update();
    assert_eq!(game.reasons(guard, thief), [Reason::Wall]);
}

#[test]
fn concealment_shortens_the_range_down_to_a_cloak_that_only_a_detector_beats() {
    let (mut game, _, guard) = corridor(".........", (Observer::new(8.0), at(0, 0)));
    let thief = game.add(Target);
    for (concealment, x, is_seen) in [(0.5, 4.0, true), (0.5, 4.1, false), (1.0, 0.0, false)] {
        game.set(thief, (Concealment(concealment), at(x, 0)));
        game.update();
        assert_eq!(game.is_visible(thief), is_seen);
        assert_eq!(
            game.reasons(guard, thief),
            Vec::from_iter((!is_seen).then_some(Reason::Concealment))
        );
    }
    game.set(guard, Perception::default().with_detector(true));
    game.update();
    assert!(game.is_visible(thief));
}

#[test]
fn in_the_dark_only_lit_places_are_seen_from_afar() {
    let (mut game, map, guard) = corridor(
        "..........",
        (Observer::new(8.0), Perception::default().with_dark_range(1.0), at(0, 0)),
    );
    game.set(map, Ambient(0.0));
    let lamp = game.add((LightSource::new(1.0), at(5, 0)));
    let thief = game.add((Target, at(4, 0)));
    game.update();
    assert_eq!((game.fog(), game.is_visible(thief)), (vec!["VV..VVV...".into()], true));

    game.set(lamp, at(8, 0));
    game.update();
    assert_eq!(game.fog(), ["VV..eeeVV."]);
    assert_eq!(game.reasons(guard, thief), [Reason::Darkness]);

    game.get_mut::<LightSource>(lamp).unwrap().enabled = false;
    game.set(map, Ambient(0.5));
    game.update();
    assert_eq!(game.fog(), ["VVVVVeeee."], "half light gives a range halfway between 1 and 8");
}

#[test]
fn light_fades_out_and_walls_block_it() {
    let (mut game, map, _) = corridor("........", ());
    game.set(map, Ambient(0.1));
    game.add((LightSource::new(4.0).with_intensity(0.8).with_falloff(0.5), at(3, 0)));
    let levels = |game: &mut Game| {
        game.update();
        game.sight(|sight| [0, 1, 3, 5, 6, 7].map(|x| sight.light_at(uvec2(x, 0)).unwrap()))
    };
    assert_eq!(levels(&mut game), [0.4, 0.8, 0.8, 0.8, 0.4, 0.1]);
    game.add((Opaque, at(2, 0)));
    assert_eq!(levels(&mut game), [0.1, 0.1, 0.8, 0.8, 0.4, 0.1]);
}

#[test]
fn no_lamp_lights_what_is_outside_the_map() {
    for kind in TILEMAP_TYPES {
        let mut game = Game::new();
        game.tilemap(&["......"; 6], (kind, Ambient(0.0)));
        game.add((LightSource::new(30.0), TilePos::new(3, 3)));
        game.update();
        game.sight(|sight| {
            for point in (0..900).map(|index| ivec2(index % 30, index / 30).as_vec2() * 0.7 - 9.0) {
                let is_on_map = sight.tile_at(point).is_ok();
                assert_eq!(sight.light_at(point), Ok(f32::from(is_on_map)), "{kind:?}, {point}");
            }
        });
    }
}

#[test]
fn haze_uses_up_range_for_tiles_and_targets() {
    let (mut game, _, guard) = corridor(".........", (Observer::new(7.0), at(0, 0)));
    let smoke = game.add((Haze(3.0), at(2, 0)));
    let thief = game.add((Target, at(5, 0)));
    game.update();
    assert_eq!(game.fog(), ["VVVVV...."]);
    let step = "out of range (5.00 of 4.00 tiles, cut from 7.00 by haze 3.00)";
    assert!(game.explain(guard, thief).to_string().contains(step));
    assert_eq!(game.reasons(guard, thief), [Reason::Haze]);

    game.despawn(smoke);
    game.update();
    assert_eq!((game.fog(), game.is_visible(thief)), (vec!["VVVVVVVV.".into()], true));
}

#[test]
fn haze_is_the_same_in_both_directions_and_tiles_agree_with_targets() {
    for seed in 0..steps(18) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        game.tilemap(
            &["............"; 12],
            (SightMap::default(), TILEMAP_TYPES[seed as usize % 9]),
        );
        let mut tile = || TilePos::new(rng.u32(..12), rng.u32(..12));
        for amount in 0..if seed % 2 == 0 { 40_u8 } else { 10 } {
            game.add((Haze(f32::from(amount) / 17.0), tile()));
        }
        let units: Vec<_> =
            (0..8).map(|team| game.add((Observer::new(9.0), Target, Team(team), tile()))).collect();
        game.update();
        for (&a, &b) in units.iter().flat_map(|a| units.iter().map(move |b| (a, b))) {
            let (there, back) = (game.explain(a, b), game.explain(b, a));
            assert_eq!((there.haze, there.is_seen()), (back.haze, back.is_seen()), "seed {seed}");
            let tiles = game.resource::<VisibleTiles>().of(*game.the::<Team>(a));
            assert_eq!(
                tiles.contains(game.the::<TilePos>(b)),
                Some(there.is_seen()),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_wall_is_lit_only_on_the_lamps_side() {
    let (mut game, map, guard) = corridor(".....#.", (Observer::new(9.0), at(0, 0)));
    game.set(map, Ambient(0.0));
    game.add((LightSource::new(2.0), at(6, 0)));
    let lever = game.add((Target, at(5, 0)));
    game.update();
    assert_eq!((game.fog(), game.is_visible(lever)), (vec!["VV.....".into()], false));

    game.add((LightSource::new(1.0).with_intensity(0.5), at(4, 0)));
    game.update();
    assert_eq!(game.explain(guard, lever).light, 0.5, "the brighter lamp behind it adds nothing");
    assert_eq!(game.sight(|sight| sight.light_at(uvec2(5, 0))), Ok(1.0));
}

#[test]
fn a_carried_lamp_lights_every_wall_that_its_bearer_could_see() {
    for seed in 0..steps(27) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        let rows = random_rows(rng, UVec2::splat(21), 0.2);
        let map =
            game.tilemap(&strs(&rows), (SightMap::default(), TILEMAP_TYPES[seed as usize % 9])).map;
        game.add((
            Observer::new(9.0),
            Perception::default().with_dark_range(0.0),
            LightSource::new(9.0),
            TilePos::new(10, 10),
        ));
        game.update();
        let by_day = game.fog();
        game.set(map, Ambient(0.0));
        game.update();
        assert_eq!(game.fog(), by_day, "seed {seed}");
    }
}

/// Fog sums haze and foliage in one sweep over the view, while a query walks each line.
#[test]
fn fog_among_bushes_agrees_with_the_line_to_each_tile_at_long_range() {
    let (mut seen, mut hidden) = (0, 0);
    for seed in 0..steps(8) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        let shape = if seed % 4 < 3 { GridShape::Square } else { GridShape::HexRow };
        let size = uvec2(90, 80);
        game.add((SightMap::default(), MapGrid::new(size).with_shape(shape)));
        let mut random_tile = || TilePos::new(rng.u32(..size.x), rng.u32(..size.y));
        let tiles: Vec<_> = (0..40).map(|_| random_tile()).collect();
        for &tile in &tiles {
            let bush = game.add((tile, Covers(uvec2(rng.u32(1..9), rng.u32(1..9)))));
            match rng.u8(..if seed % 2 == 0 { 6 } else { 7 }) {
                0..5 => game.set(bush, Haze(rng.f32() * 3.0)),
                5 => game.set(bush, (Opaque, Covers(UVec2::ONE))),
                _ => game.set(bush, Foliage(rng.u8(1..8).into())),
            }
        }
        game.add((Observer::new(70.0), tiles[0]));
        game.update();
        let fog = game.fog();
        game.sight(|sight| {
            for tile in (0..size.element_product()).map(|at| uvec2(at % size.x, at / size.x)) {
                let is_seen = fog[tile.y as usize].as_bytes()[tile.x as usize] == b'V';
                let by_line = !sight.who_would_see(tile, None).unwrap().is_empty();
                assert_eq!(is_seen, by_line, "seed {seed}, {tile}");
                *if is_seen { &mut seen } else { &mut hidden } += 1;
            }
        });
    }
    assert!(seen > 5000 && hidden > 5000, "{seen} and {hidden}");
}
