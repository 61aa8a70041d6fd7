//! A storey or an opening that cannot be meant gets one warning, and lets nothing through.

use super::{storey, street_with_balcony, upstairs};
use crate::harness::*;

#[test]
fn a_place_with_a_mistake_lets_nothing_cross_until_it_is_mended() {
    let mistakes: [(fn(&mut Game, Entity), &str); 5] = [
        (|game, map| game.set(map, Storey::new(0.0)), "at the height of another"),
        (|game, map| game.set(map, Storey::new(f32::NAN)), "not finite"),
        (|game, map| game.set(map, Storey::new(1e9)), "past 10,000"),
        (|game, map| game.set(map, at(0.4, 0)), "does not line up"),
        (|game, map| game.get_mut::<MapGrid>(map).unwrap().tile_size *= 2.0, "does not line up"),
    ];
    for (make_mistake, words) in mistakes {
        let (mut game, [_, balcony]) = street_with_balcony();
        let grid = *game.the::<MapGrid>(balcony);
        game.add((Observer::new(20.0), upstairs(2.0)));
        let walker = game.add((Target, OnMap::new("street"), at(8, 0)));
        make_mistake(&mut game, balcony);
        game.run(5);
        assert!(!game.is_visible(walker), "{words}");
        assert_eq!(game.fog_of("street"), ["............"]);
        assert_one_warning(&[words]);

        game.set(balcony, (Storey::new(3.0), at(0, 0), grid));
        game.run(2);
        assert!(game.is_visible(walker), "{words}");
    }
}

#[test]
fn a_bad_opening_is_a_solid_wall() {
    for (bottom, top) in [(1.5, 0.5), (1.0, 1.0), (-1.0, 2.0), (0.0, f32::NAN)] {
        for is_shape in [false, true] {
            let mut game = Game::new();
            game.map(&["......."]);
            let window = game.add((Opening::new(bottom, top), at(3, 0)));
            game.set_if(is_shape, window, Occluder::segment(Vec2::NEG_Y, Vec2::Y));
            game.set_if(!is_shape, window, Opaque);
            game.add((Observer::new(9.0), at(0, 0)));
            let thief = game.add((Target, at(6, 0)));
            game.run(3);
            assert!(!game.is_visible(thief));
            assert_one_warning(&["Opening"]);
        }
    }
}

#[test]
fn a_floor_of_the_wrong_size_is_closed_where_it_says_nothing() {
    let (mut game, [_, balcony]) = street_with_balcony();
    game.set(balcony, MapFloor::from_fn(uvec2(3, 1), |_| true));
    game.add((Observer::new(20.0), upstairs(2.0)));
    game.run(3);
    assert_eq!(game.fog_of("street"), ["............"]);
    assert_one_warning(&["MapFloor"]);
}

#[test]
fn a_storey_that_is_still_loading_hides_what_may_be_under_it() {
    let mut game = Game::new();
    storey(&mut game, "street", 0.0, &["............"]);
    let roofs = storey(&mut game, "roofs", 3.0, &["____________"]);
    storey(&mut game, "tower", 6.0, &[".___________"]);
    game.set(roofs, MapLoading);
    game.add((Observer::new(20.0), OnMap::new("tower"), at(0, 0)));
    let walker = game.add((Target, at(9, 0)));
    game.run(2);
    assert!(!game.is_visible(walker));
    game.unset::<MapLoading>(roofs);
    game.run(2);
    assert!(game.is_visible(walker));
}
