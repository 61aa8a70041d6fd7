//! Noise, and what a guard makes of it.

use crate::harness::*;

/// What a hearer at `to` hears of a noise at `from`, to a tenth.
fn listen(game: &mut Game, from: Vec2, loudness: f32, to: Vec2) -> Option<(f32, Vec2)> {
    let (log, noise) = (game.record(|heard: &Heard| *heard), Noise::new(from, loudness));
    let hearer = game.add((Hearing::default(), at(to.x, to.y)));
    game.trigger(noise.clone());
    game.update();
    let (heard, why) =
        (log.take().pop(), game.sight(|it| it.explain_noise(&noise, hearer)).unwrap());
    assert_eq!((why.is_heard, why.loudness), (heard.is_some(), heard.map(|it| it.loudness)));
    game.despawn(hearer);
    heard.map(|it| ((it.loudness * 10.0).round() / 10.0, (it.direction * 10.0).round() / 10.0))
}

#[test]
fn noise_comes_round_a_corner_from_the_direction_of_that_corner() {
    let mut game = Game::new();
    game.map(&["#######", "#..#..#", "#..#..#", "#.....#", "#######"]);
    let (from, to) = (vec2(1.0, 1.0), vec2(4.5, 1.5));
    // The way is 1.5√2 + 1 + √2 long.
    assert_eq!(listen(&mut game, from, 10.0, to), Some((5.4, vec2(-0.7, 0.7))));
    assert_eq!(listen(&mut game, from, 4.4, to), None);
    assert_eq!(listen(&mut game, from, 1.0, vec2(2.0, 1.0)), Some((0.0, Vec2::NEG_X)));
    assert_eq!(listen(&mut game, from, 0.0, from), Some((0.0, Vec2::ZERO)));
    assert_eq!(listen(&mut game, from, f32::MAX, vec2(9.0, 1.0)), None);
}

#[test]
fn a_door_stops_noise_unless_it_only_muffles() {
    let doors: [fn(&mut Game) -> Entity; 3] = [
        |game| game.add((Opaque, at(3, 1))),
        |game| game.add((Opaque, Covers(uvec2(2, 1)), at(3.2, 1))),
        |game| game.add((Occluder::polyline([Vec2::NEG_Y, Vec2::Y]), at(3, 1))),
    ];
    for door in doors {
        let mut game = Game::new();
        game.map(&["#######", "#.....#", "#######"]);
        let door = door(&mut game);
        let left =
            |game: &mut Game| listen(game, vec2(1.0, 1.0), 10.0, vec2(5.0, 1.0)).map(|it| it.0);
        assert_eq!(left(&mut game), None);
        game.set(door, Muffles(2.5));
        assert_eq!(left(&mut game), Some(3.5));
        let hearer = game.add((Hearing::default().with_threshold(4.0), at(5, 1)));
        game.update();
        let why = game.sight(|it| it.explain_noise(&Noise::new((1, 1), 10.0), hearer)).unwrap();
        assert_eq!(
            (why.is_heard, why.muffling, why.path),
            (false, 2.5, vec![vec2(1.0, 1.0), vec2(5.0, 1.0)])
        );
        game.despawn(hearer);
        game.set(door, Height(0.75));
        assert_eq!(left(&mut game), Some(6.0), "noise goes over low cover");
    }
}

#[test]
fn thin_walls_of_a_whole_map_muffle_once_also_at_a_joint() {
    let mut game = Game::new();
    let map = game.map(&["...."; 20]);
    game.set(
        map,
        (MapEdges::from_fn(uvec2(4, 20), |it| (it.x == 1).then_some(Dir2::X)), Muffles(2.0)),
    );
    assert_eq!(listen(&mut game, vec2(0.0, 9.5), 6.0, vec2(3.0, 9.5)), Some((1.0, Vec2::NEG_X)));
}

#[test]
fn noise_goes_round_shapes_with_no_map_and_into_a_bush() {
    let mut game = Game::new();
    game.add((Occluder::circle(300.0), at(0, 0)));
    // Two tangents of 400, and an arc of 300 × (π - 2 acos 0.6).
    let (left, _) = listen(&mut game, vec2(-500.0, 0.0), 2000.0, vec2(500.0, 0.0)).unwrap();
    assert!((left - (2000.0 - 1186.1)).abs() < 4.0, "{left}");
    assert_eq!(listen(&mut game, vec2(-500.0, 0.0), 600.0, Vec2::ZERO), Some((100.0, Vec2::NEG_X)));
}

#[test]
fn noise_crosses_seams_and_stops_at_ground_that_is_not_loaded() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    let [_, middle, _] = [-67, -64, -61].map(|x| game.chunk(world, (x, 0), &["...", ".#."]));
    let (from, to) = (vec2(-65.0, 1.0), vec2(-61.0, 1.0));
    assert_eq!(listen(&mut game, from, 9.0, to).map(|it| it.0), Some(4.8));
    game.despawn(middle);
    assert_eq!(listen(&mut game, from, 9.0, to), None);
}

#[test]
fn noise_goes_round_a_hex_and_not_out_of_a_ring_of_them() {
    let mut game = Game::new();
    let map = game.map(&["....."; 5]);
    game.set(map, MapGrid::new(uvec2(5, 5)).with_shape(GridShape::HexRow));
    game.get_mut::<MapWalls>(map).unwrap().set((2, 2), true);
    game.update();
    let [from, to] = [1, 3].map(|x| game.sight(|sight| sight.tile_center((x, 2))).unwrap());
    // Over the top corner it is 2 × √(1 + 1/3).
    assert_eq!(listen(&mut game, from, 5.0, to).map(|it| it.0), Some(2.7));
    for tile in [(0, 2), (1, 3), (0, 3), (1, 1), (2, 1)] {
        game.get_mut::<MapWalls>(map).unwrap().set(tile, true);
    }
    assert_eq!(listen(&mut game, from, 50.0, to), None);
}

#[test]
fn the_bodies_of_the_maker_and_the_hearer_are_not_in_the_way() {
    let mut game = Game::new();
    game.map(&["........."]);
    let log =
        game.record(|heard: &Heard| (heard.hearer, heard.maker, heard.position, heard.loudness));
    let [giant, guard] = [1, 7]
        .map(|x| game.add((Target, Hearing::default(), Opaque, Covers(uvec2(3, 1)), at(x, 0))));
    game.trigger(Noise::new(giant, 8.0).by(giant));
    game.run(2);
    assert_eq!(log.take(), [(guard, Some(giant), vec2(1.0, 0.0), 2.0)]);
}

fn guard_behind_a_wall() -> (Game, Entity, Entity) {
    let mut game = Game::new();
    game.map(&["..#..", "....."]);
    let guard =
        game.add((Observer::new(9.0), Hearing::default(), Awareness::default(), Team(1), at(0, 0)));
    let thief = game.add((Target, at(4, 0)));
    (game, guard, thief)
}

#[test]
fn footsteps_make_a_guard_suspicious_and_a_shot_alerts() {
    let (mut game, guard, thief) = guard_behind_a_wall();
    let mind = |game: &Game| {
        (game.the::<Awareness>(guard).value(thief), game.the::<Awareness>(guard).alertness(thief))
    };
    game.trigger(Noise::new(vec2(0.0, 1.0), 4.0).by(thief));
    game.update();
    assert_eq!(mind(&game), (0.5 * (0.25 + 0.75 * 0.75), Alertness::Suspicious));
    for _ in 0..50 {
        game.trigger(Noise::new(thief, 8.0).by(thief));
        game.update();
    }
    assert_eq!(mind(&game), (0.6, Alertness::Suspicious));
    game.trigger(
        Noise::new(thief, 30.0).by(thief).with_awareness_gain(4.0).with_max_awareness(1.0),
    );
    game.trigger(Noise::new(thief, 8.0).by(thief));
    game.update();
    assert_eq!(mind(&game), (1.0, Alertness::Alerted));
}

#[test]
fn comrades_loot_and_disguises_are_heard_and_raise_nothing() {
    let (mut game, guard, thief) = guard_behind_a_wall();
    let log = game.record(|heard: &Heard| heard.maker);
    game.set(guard, Perception::default().with_notices(1));
    game.set(thief, SightLayers(2));
    for maker in [thief, game.add(Team(1)), game.add((Neutral, at(4, 0)))] {
        game.trigger(Noise::new(vec2(1.0, 0.0), 5.0).by(maker));
        game.update();
        assert_eq!(
            (log.take(), game.the::<Awareness>(guard).targets().len()),
            (vec![Some(maker)], 0)
        );
    }
}

#[test]
fn a_death_cry_is_heard_where_it_was_made_and_as_what_its_maker_was() {
    let (mut game, guard, thief) = guard_behind_a_wall();
    let log = game.record(|heard: &Heard| heard.position);
    let comrade = game.add((Team(1), at(1, 1)));
    game.update();
    for maker in [comrade, thief] {
        game.trigger(Noise::new(maker, 9.0).by(maker));
        game.despawn(maker);
    }
    game.update();
    assert_eq!(log.take(), [vec2(1.0, 1.0), vec2(4.0, 0.0)]);
    assert_eq!(Vec::from_iter(game.the::<Awareness>(guard).targets()), [thief]);
}

#[test]
fn noise_does_not_go_round_the_outside_of_a_map() {
    let mut game = Game::new();
    game.map(&["..#..", "..#.."]);
    assert_eq!(listen(&mut game, Vec2::ZERO, 50.0, vec2(4.0, 0.0)), None);
}

#[test]
fn a_guard_keeps_the_latest_position_from_sight_sound_or_radio() {
    let (mut game, guard, thief) = guard_behind_a_wall();
    let known = |game: &mut Game| {
        game.update();
        game.the::<Awareness>(guard).last_known(thief).map(|it| (it.position, it.clue, it.age))
    };
    assert_eq!(known(&mut game), None);
    game.trigger(Noise::new(thief, 8.0).by(thief));
    assert_eq!(known(&mut game), Some((vec2(4.0, 0.0), Clue::Heard, seconds(0.1))));
    for x in [1.0, 1.5] {
        game.set(thief, at(x, 1));
        game.get_mut::<Awareness>(guard).unwrap().tell(thief, Vec2::ZERO);
        assert_eq!(known(&mut game), Some((vec2(x, 1.0), Clue::Seen, seconds(0.0))));
    }
    game.despawn(thief);
    assert_eq!(known(&mut game), Some((vec2(1.5, 1.0), Clue::Seen, seconds(0.1))));
    game.get_mut::<Awareness>(guard).unwrap().tell(thief, vec2(3.0, 1.0));
    game.run(298);
    assert_eq!(known(&mut game), Some((vec2(3.0, 1.0), Clue::Told, seconds(29.9))));
    assert_eq!(known(&mut game), None);
}

#[test]
fn a_last_known_position_moves_with_a_floating_origin_and_a_restore_takes_it_back() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["..#.."]);
    game.add((SightMap::named("far"), MapGrid::new(uvec2(3, 1)), at(0, 500)));
    let guards = [(at(0, 0), Some(world)), (at(0, 500), None)].map(|(place, parent)| {
        let guard = game.add((Observer::new(1.0), Awareness::default(), place));
        parent.inspect(|&parent| game.set(guard, ChildOf(parent)));
        guard
    });
    let thief = game.add((Target, Team(1), at(4, 0), ChildOf(world)));
    game.update();
    for guard in guards {
        game.get_mut::<Awareness>(guard).unwrap().tell(thief, vec2(4.0, 0.0));
    }
    let known = |game: &mut Game| {
        game.update();
        guards.map(|it| game.the::<Awareness>(it).last_known(thief).unwrap().position)
    };
    assert_eq!(known(&mut game), [vec2(4.0, 0.0); 2]);
    let before = SightSnapshot::capture(&mut game);
    game.set(world, at(-64, 32));
    assert_eq!(known(&mut game), [vec2(-60.0, 32.0), vec2(4.0, 0.0)]);
    game.set(world, at(0, 0));
    before.restore(&mut game);
    assert_eq!(known(&mut game), [vec2(4.0, 0.0); 2]);
}

#[test]
fn a_noise_that_cannot_be_heard_gets_one_warning() {
    let (mut game, guard, _) = guard_behind_a_wall();
    let log = game.record(|heard: &Heard| heard.hearer);
    let coin = game.add(Name::new("a coin with no Transform"));
    let noises = [
        (Noise::new(Vec2::ZERO, f32::NAN), "loudness"),
        (Noise::new(Vec2::NAN, 5.0), "place"),
        (Noise::new(Vec2::ZERO, 5.0).with_max_awareness(2.0), "max_awareness outside"),
        (Noise::new(coin, 5.0), "its position"),
    ];
    for (noise, fault) in noises {
        for noise in [noise.clone(), noise, Noise::new(Vec2::ZERO, 5.0)] {
            game.trigger(noise);
        }
        game.update();
        assert_one_warning(&[fault]);
        assert_eq!(log.take(), [guard]);
    }
}

#[test]
fn no_noise_gets_round_the_end_of_a_wall_across_a_map_of_hexes() {
    for wall_x in 2..38 {
        let mut game = Game::new();
        let size = uvec2(40, 3);
        let grid = MapGrid::new(size).with_shape(GridShape::HexColumnOdd);
        game.add((SightMap::default(), grid, MapWalls::from_fn(size, |tile| tile.x == wall_x)));
        game.add((Hearing::default(), TilePos::new(wall_x + 2, 1)));
        let heard = game.record(|heard: &Heard| heard.loudness);
        game.trigger(Noise::new(uvec2(wall_x - 2, 1), 20.0));
        game.update();
        assert_eq!(heard.take(), [0.0; 0], "with the wall at {wall_x}");
    }
}
