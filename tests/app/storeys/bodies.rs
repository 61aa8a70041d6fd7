//! How much of a body is in view, and how high it is.

use super::{storey, street_with_balcony, upstairs};
use crate::harness::*;

fn share(game: &mut Game, observer: Entity, target: Entity) -> f32 {
    game.update();
    game.sight(|sight| sight.share_in_view(observer, target)).unwrap()
}

#[test]
fn the_share_in_view_falls_as_cover_rises() {
    let mut game = Game::new();
    game.map(&["........."]);
    let archer = game.add((Observer::new(9.0), at(0, 0)));
    let goblin = game.add((Target, at(8, 0)));
    assert_eq!(share(&mut game, archer, goblin), 1.0);
    // Halfway there, the line to a height h is at (1 + h) / 2.
    let cover = game.add((Opaque, at(4, 0)));
    for (height, expected) in [(0.5, 1.0), (0.75, 0.5), (0.875, 0.25), (1.5, 0.0)] {
        game.set(cover, Height(height));
        assert_eq!(share(&mut game, archer, goblin), expected, "behind {height}");
    }
}

#[test]
fn the_share_in_view_of_a_disc_falls_as_it_goes_round_a_corner() {
    let mut game = Game::new();
    game.add((Occluder::segment(Vec2::ZERO, vec2(0.0, 9.0)), at(7, 0)));
    let archer = game.add((Observer::new(20.0), ExactSight, at(0, 0)));
    let goblin = game.add((Target, TargetRadius::new(1.0)));
    for (y, expected) in [(-1.5, 1.0), (-0.2, 0.6), (0.6, 0.2), (1.5, 0.0)] {
        game.set(goblin, at(10, y));
        assert_eq!(share(&mut game, archer, goblin), expected, "at {y}");
    }
}

#[test]
fn a_meter_can_fill_more_slowly_for_one_in_cover() {
    let mut game = Game::new();
    game.map(&["........."]);
    let guard = game.add((Observer::new(9.0), Team(1), Awareness::default(), at(0, 0)));
    let thief = game.add((Target, at(8, 0)));
    game.add((Opaque, Height(0.75), at(4, 0)));
    game.update();
    let in_the_open = game.explain(guard, thief).fill_rate.unwrap();
    game.set(guard, Perception::default().with_in_cover(0.2));
    game.update();
    let before = game.the::<Awareness>(guard).value(thief);
    game.update();
    let rate = (game.the::<Awareness>(guard).value(thief) - before) / 0.1;
    assert!((rate - 0.6 * in_the_open).abs() < 1e-4, "{rate} of {in_the_open}");
    assert!((game.explain(guard, thief).fill_rate.unwrap() - rate).abs() < 1e-4);
}

#[test]
fn exact_sight_finds_legs_under_a_gate() {
    let mut game = Game::new();
    game.add((Occluder::segment(Vec2::NEG_Y, Vec2::Y), Opening::new(0.0, 0.4), at(4, 0)));
    let guard = game.add((Observer::new(9.0), at(0, 0)));
    let thief = game.add((Target, at(5, 0)));
    assert_eq!(share(&mut game, guard, thief), 0.0);
    game.set(guard, ExactSight);
    // At the gate, the line to a height h is at 0.2 + 0.8 h.
    assert_eq!(share(&mut game, guard, thief), 0.25);
    assert!(game.is_visible(thief));
}

#[test]
fn a_thief_hides_above_a_guard_who_does_not_look_up() {
    let (mut game, _) = street_with_balcony();
    let guard = game.add((Observer::new(20.0), at(5, 0)));
    let thief = game.add((Target, upstairs(2.0)));
    game.update();
    assert!(game.is_visible(thief));
    // The thief's feet are 2 above the eye, which is 34 degrees at 3 tiles and 16 at 7.
    game.set(guard, Perception::default().with_vertical_fov_degrees(60.0));
    game.update();
    assert_eq!(game.reasons(guard, thief), [Reason::OutsideCone]);
    assert!(game.explain(guard, thief).to_string().contains("34 of 30 degrees up or down"));
    game.set(guard, at(9, 0));
    game.update();
    assert!(game.is_visible(thief));
}

#[test]
fn in_3d_the_y_of_a_unit_gives_its_storey_and_a_drone_looks_over_the_house() {
    let mut game = Game::with(SightlinePlugin::default().with_plane(SightPlane::XZ));
    storey(&mut game, "street", 0.0, &["...#.#......"]);
    storey(&mut game, "roofs", 3.0, &["___...______"]);
    let drone = game.add((Observer::new(20.0), AltitudeFromTransform));
    let indoors = game.add((Target, Transform::from_xyz(4.0, 0.0, 0.0)));
    let behind = game.add((Target, Transform::from_xyz(9.0, 0.0, 0.0)));
    for (y, map, sees_behind) in
        [(0.0, "street", false), (1.5, "street", false), (30.0, "roofs", true)]
    {
        game.set(drone, Transform::from_xyz(0.0, y, 0.0));
        game.update();
        assert_eq!(game.sight(|sight| sight.map_at(drone).map(String::from)), Ok(map.into()));
        assert_eq!(
            [indoors, behind].map(|target| game.is_visible(target)),
            [false, sees_behind],
            "at {y}"
        );
    }

    game.set(drone, Transform::IDENTITY);
    game.set(indoors, (AltitudeFromTransform, Transform::from_xyz(3.0, 3.0, 0.0)));
    game.update();
    assert!(game.is_visible(indoors), "it has climbed onto the roof");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn haze_and_foliage_with_a_height_are_looked_over() {
    let screens: [fn(&mut Game) -> Entity; 2] =
        [|game| game.add((Foliage(0.0), at(3, 0))), |game| game.add((Haze(50.0), at(3, 0)))];
    for add_screen in screens {
        let mut game = Game::new();
        game.map(&["......."]);
        let screen = add_screen(&mut game);
        let units = [(0, 1.0), (6, 8.0)]
            .map(|(x, height)| game.add((Observer::new(9.0), Target, Height(height), at(x, 0))));
        for (height, is_seen) in [(0.5, true), (6.0, false)] {
            game.set(screen, Height(height));
            game.update();
            assert_eq!(game.explain(units[0], units[1]).is_seen(), is_seen);
            assert_eq!(game.explain(units[1], units[0]).is_seen(), is_seen);
        }
    }
}

#[test]
fn with_high_ground_a_unit_back_from_the_edge_sees_all_the_low_ground_in_range() {
    let mut game = Game::new();
    let map = game.map(&["..............."]);
    let cliff = MapElevation::from_fn(uvec2(15, 1), |tile| if tile.x <= 6 { 2.0 } else { 0.0 });
    game.set(map, (cliff, HighGround::default()));
    game.add((Observer::new(11.0), at(0, 0)));
    let below = game.add((Target, at(7, 0)));
    game.update();
    assert_eq!(game.fog(), ["VVVVVVVVVVVV..."]);
    assert!(game.is_visible(below));
}
