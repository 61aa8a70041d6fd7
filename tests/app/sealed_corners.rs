//! Diagonal walls with no gaps.

use crate::harness::*;

#[test]
fn a_diagonal_wall_stops_sight_fog_and_light_while_it_is_sealed() {
    let mut game = Game::new();
    let map = game.map(&["...#", "..#.", ".#..", "#..."]);
    game.set(map, (Ambient(0.0), SealedCorners));
    let guard = game.add((
        Observer::new(9.0),
        Perception::default().with_dark_range(9.0),
        LightSource::new(9.0),
        at(0, 0),
    ));
    let thief = game.add((Target, at(3, 3)));
    game.update();
    assert_eq!(game.fog(), ["VVVV", "VVV.", "VV..", "V..."]);
    assert_eq!(game.explain(guard, thief).blocking_tile.map(|tile| *tile), Some(uvec2(2, 1)));
    assert_eq!(game.sight(|sight| sight.light_at(uvec2(3, 3))), Ok(0.0));

    game.unset::<SealedCorners>(map);
    game.update();
    assert!(game.is_visible(thief));
    assert_eq!(game.sight(|sight| sight.light_at(uvec2(3, 3))), Ok(1.0));
}

#[test]
fn the_corner_wall_of_a_room_is_seen_but_no_wall_beyond_a_gap() {
    for (rows, fog) in [
        ([".#.", "##.", "..#"], ["VV.", "VV.", "..."]),
        ([".#.", "#..", "..#"], ["VV.", "V..", "..."]),
    ] {
        let mut game = Game::new();
        let map = game.map(&rows);
        game.set(map, SealedCorners);
        game.add((Observer::new(9.0), at(0, 0)));
        game.update();
        assert_eq!(game.fog(), fog);
    }
}

/// The rule for floors as docs/rules.md words it: by the tiles under the centre line.
fn is_line_clear(from: IVec2, to: IVec2, is_wall: impl Fn(IVec2) -> bool) -> bool {
    let (offset, steps) = ((to - from).as_dvec2(), from.chebyshev_distance(to));
    [1e-6, -1e-6].into_iter().any(|tie| {
        let under =
            |step| from + (offset * f64::from(step) / f64::from(steps) + tie).round().as_ivec2();
        (1..=steps).map(|step| (under(step - 1), under(step))).all(|(last, tile)| {
            let is_sealed = last.cmpne(tile).all()
                && is_wall(last.with_x(tile.x))
                && is_wall(last.with_y(tile.y));
            !is_wall(tile) && !is_sealed
        })
    })
}

#[test]
fn floors_follow_the_centre_line_at_short_and_long_range_and_agree_with_each_other() {
    let mut sealed_off = 0;
    for seed in 0..steps(24) {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        // Pairs of walls that touch at a corner make gaps common, and leave long lines open.
        let (size, range) = (uvec2(90, 70), if seed % 2 == 0 { 29.0 } else { 150.0 });
        let mut walls = MapWalls::new(size);
        let mut random_tile = || uvec2(rng.u32(1..size.x - 1), rng.u32(..size.y - 1));
        for (index, tile) in (0..30 << (seed % 4)).map(|index| (index, random_tile())) {
            walls.set(tile, true);
            walls.set((tile.x + 1 - index % 2 * 2, tile.y + 1), true);
        }
        let eye = random_tile();
        walls.set(eye, false);
        game.add((MapGrid::new(size), walls.clone(), SealedCorners));
        game.add((Observer::new(range).with_metric(Metric::Chebyshev), at(eye.x, eye.y)));
        game.update();

        let (fog, is_wall) =
            (game.fog(), |tile: IVec2| walls.contains(tile.as_uvec2()) == Some(true));
        let tiles = (0..size.element_product()).map(|index| uvec2(index % size.x, index / size.x));
        game.sight(|sight| {
            for tile in tiles.filter(|tile| tile.chebyshev_distance(eye) as f32 <= range) {
                let is_seen = fog[tile.y as usize].as_bytes()[tile.x as usize] == b'V';
                assert_eq!(sight.line_of_sight(eye, tile), Ok(is_seen), "seed {seed}, {tile}");
                if !is_wall(tile.as_ivec2()) {
                    assert_eq!(
                        is_line_clear(eye.as_ivec2(), tile.as_ivec2(), is_wall),
                        is_seen,
                        "seed {seed}, {tile}"
                    );
                    assert_eq!(sight.line_of_sight(tile, eye), Ok(is_seen), "seed {seed}, {tile}");
                    let toward_eye = (eye.as_ivec2() - tile.as_ivec2()).signum();
                    let sides =
                        [IVec2::X, IVec2::Y].map(|axis| tile.as_ivec2() + toward_eye * axis);
                    sealed_off += usize::from(sides.into_iter().all(is_wall));
                }
            }
        });
    }
    assert!(sealed_off > 100, "{sealed_off}");
}
