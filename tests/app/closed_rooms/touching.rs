//! What is on a thin wall, or just beside it, stays on one side.

use crate::harness::*;

/// A dark map with a room of thin walls, whose east wall cuts the tiles at x = 6.
fn room() -> Game {
    let mut game = Game::new();
    game.add((MapGrid::new(uvec2(12, 9)), Ambient(0.0)));
    let corners = [(0.2, 0.7), (5.9, 0.7), (5.9, 7.3), (0.2, 7.3), (0.2, 0.7)];
    game.add((Occluder::polyline(corners.map(Vec2::from)), at(0, 0)));
    game
}

#[test]
fn a_target_is_lit_by_the_lamp_on_its_own_side_of_a_tile() {
    let mut game = room();
    game.add((Observer::new(9.0), Perception::default().with_dark_range(0.0), at(1, 4)));
    let thief = game.add((Target, at(5.6, 4)));
    let lamp = game.add(LightSource::new(6.0));
    for (x, is_seen) in [(8, false), (4, true)] {
        game.set(lamp, at(x, 4));
        game.update();
        assert_eq!(game.is_visible(thief), is_seen, "with the lamp at {x}");
        assert_eq!(game.sight(|sight| sight.light_at(thief)).unwrap() > 0.0, is_seen);
    }
}

#[test]
fn a_door_is_lit_by_the_side_that_faces_the_observer() {
    let doors: [fn(&mut Game) -> Entity; 2] = [
        |game| game.add((Target, Opaque, at(3, 0))),
        |game| game.add((Target, Occluder::segment(Vec2::NEG_Y, Vec2::Y), at(3, 0))),
    ];
    for add_door in doors {
        let mut game = Game::new();
        game.add((MapGrid::new(uvec2(7, 1)), Ambient(0.0)));
        let door = add_door(&mut game);
        let blind_in_the_dark = Perception::default().with_dark_range(0.0);
        let guards = [1, 5].map(|x| game.add((Observer::new(9.0), blind_in_the_dark, at(x, 0))));
        game.add((LightSource::new(6.0), at(6, 0)));
        game.update();
        assert_eq!(guards.map(|guard| game.explain(guard, door).is_seen()), [false, true]);
    }
}

#[test]
fn one_who_touches_a_box_is_outside_it() {
    let mut game = Game::new();
    game.add((Occluder::rectangle(vec2(3.0, 3.0)), at(6, 0)));
    let [spy, guard, friend] =
        [4.5, 10.0, 0.0].map(|x| game.add((Observer::new(20.0), Target, at(x, 0))));
    game.update();
    for (one, other, is_seen) in [(spy, guard, false), (spy, friend, true)] {
        assert_eq!(game.explain(one, other).is_seen(), is_seen);
        assert_eq!(game.explain(other, one).is_seen(), is_seen);
    }
}

#[test]
fn an_eye_on_a_thin_wall_sees_one_side() {
    let mut game = Game::new();
    game.add((Occluder::segment(vec2(0.0, -9.0), vec2(0.0, 9.0)), at(5, 0)));
    game.add((Observer::new(20.0), at(5, 0)));
    let sides = [2, 8].map(|x| game.add((Target, at(x, 0))));
    game.update();
    assert_eq!(sides.iter().filter(|&&side| game.is_visible(side)).count(), 1);
}

#[test]
fn a_noise_or_a_flare_where_a_ray_hits_is_on_the_near_side() {
    let rng = &mut Rng::with_seed(35);
    for _ in 0..40 {
        let mut game = room();
        let hearers = [4.0, 9.0].map(|x| game.add((Hearing::default(), Target, at(x, 4))));
        let log = game.record(|heard: &Heard| heard.hearer);
        game.update();
        let [from, to] = [vec2(2.0, 1.0 + 6.0 * rng.f32()), vec2(10.0, 1.0 + 6.0 * rng.f32())];
        let hit = game.sight(|sight| sight.cast_ray(from, to)).unwrap().unwrap();
        game.trigger(Noise::new(&hit, 20.0));
        game.add((
            Observer::new(9.0),
            Perception::default().with_dark_range(9.0),
            at(hit.point.x, hit.point.y),
        ));
        game.update();
        assert_eq!(log.take(), [hearers[0]], "{hit:?}");
        assert_eq!(hearers.map(|hearer| game.is_visible(hearer)), [true, false], "{hit:?}");
    }
}

#[test]
fn a_crate_just_outside_a_room_lets_no_noise_out() {
    for thousandths in 0..300_u16 {
        let mut game = room();
        let gap = f32::from(thousandths) / 10_000.0;
        game.add((Occluder::rectangle(Vec2::ONE), at(6.4 + gap, 4)));
        game.add((Hearing::default(), at(8, 6)));
        let log = game.record(|heard: &Heard| heard.loudness);
        game.trigger(Noise::new(vec2(3.0, 3.0), 30.0));
        game.update();
        assert_eq!(log.take(), [0.0; 0], "with a gap of {gap}");
    }
}
