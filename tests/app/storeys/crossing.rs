//! What crosses from one storey to another: sight, fog, light, rays and noise.

use super::{storey, street_with_balcony, upstairs};
use crate::harness::*;

#[test]
fn one_on_a_balcony_sees_the_street_but_not_what_is_under_the_floor() {
    let (mut game, _) = street_with_balcony();
    let sniper =
        game.add((Observer::new(20.0), Name::new("Sniper"), Sees::default(), upstairs(2.0)));
    let under = game.add((Target, Name::new("Cat"), at(1, 0)));
    let beyond = game.add((Target, at(8, 0)));
    game.update();
    assert_eq!([under, beyond].map(|target| game.is_visible(target)), [false, true]);
    assert_eq!(Vec::from_iter(game.the::<Sees>(sniper).iter()), [beyond]);
    // The line falls from 4 to 1, and so crosses the floor height a third of the way along.
    assert_eq!(game.fog_of("street"), ["....VVVVVVVV"]);
    let on_balcony = |fog: &Fog, x| fog.of("balcony").state((x, 0));
    assert_eq!(
        game.ask_fog(|fog| [2, 3].map(|x| on_balcony(&fog, x))),
        [Some(TileState::Visible), None]
    );

    assert_eq!(game.reasons(sniper, under), [Reason::Floor]);
    let story = format!("{:#}", game.explain(sniper, under));
    assert!(story.contains(r#"the floor of the storey "balcony""#), "{story}");
    assert!(story.contains("OpenAir"), "{story}");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_trapdoor_opens_and_shuts_while_everyone_stands_still() {
    let mut game = Game::new();
    storey(&mut game, "cellar", -2.0, &["#...#"]);
    storey(&mut game, "hall", 0.0, &["....."]);
    game.add((Observer::new(5.0), at(1, 0)));
    let rat = game.add((Target, OnMap::new("cellar"), at(3, 0)));
    game.update();
    assert!(!game.is_visible(rat));
    let trapdoor = game.add((OpenAir, at(2, 0)));
    game.update();
    assert!(game.is_visible(rat));
    assert_eq!(game.sight(|sight| sight.is_open_air((2, 0))), Ok(true));
    game.despawn(trapdoor);
    game.update();
    assert!(!game.is_visible(rat));
    assert!(game.fog_of("cellar")[0].contains('e') && !game.fog_of("cellar")[0].contains('V'));
}

#[test]
fn a_giant_indoors_is_not_seen_from_upstairs() {
    let (mut game, _) = street_with_balcony();
    game.add((Observer::new(20.0), upstairs(0.0)));
    let giants = [1, 3].map(|x| game.add((Target, Height(5.0), at(x, 0))));
    game.update();
    assert_eq!(giants.map(|giant| game.is_visible(giant)), [false, true]);
}

#[test]
fn a_window_shows_one_who_stands_and_names_its_sill_or_its_lintel() {
    for is_shape in [false, true] {
        let mut game = Game::new();
        game.map(&["......."]);
        let window = game.add((Opening::new(0.75, 1.5), at(3, 0)));
        game.set_if(is_shape, window, Occluder::segment(Vec2::NEG_Y, Vec2::Y));
        game.set_if(!is_shape, window, Opaque);
        let guard = game.add((Observer::new(9.0), at(0, 0)));
        let targets = [0.25, 1.0, 3.0].map(|height| game.add((Target, Height(height), at(6, 0))));
        game.update();
        let reasons = targets.map(|target| game.reasons(guard, target));
        assert_eq!(reasons, [vec![Reason::Cover], vec![], vec![Reason::Lintel]]);
        assert_eq!(game.explain(guard, targets[2]).blocking_entity, Some(window));
        assert_eq!(game.fog(), ["VVVVVVV"]);

        game.unset::<Opening>(window);
        game.update();
        assert_eq!(game.reasons(guard, targets[1]), [Reason::Wall]);
        assert!(game.fog()[0].ends_with("eee"));
    }
}

#[test]
fn a_lamp_lights_what_an_eye_in_its_place_would_see() {
    let (mut game, maps) = street_with_balcony();
    for map in maps {
        game.set(map, Ambient(0.0));
    }
    let lamp = game.add((LightSource::new(20.0), upstairs(2.0)));
    let lit_tiles = |game: &mut Game, map| {
        game.update();
        let is_lit =
            |sight: &Sight, x| sight.light_at(SightPoint::on_map(map, (x, 0))).unwrap() > 0.0;
        game.sight(|sight| Vec::from_iter((0..12).filter(|&x| is_lit(&sight, x))))
    };
    assert_eq!(lit_tiles(&mut game, "street"), Vec::from_iter(4..12));
    game.set(lamp, (OnMap::new("street"), at(1, 0)));
    assert!(lit_tiles(&mut game, "balcony").iter().all(|&x| x > 2), "the floor shades the balcony");
}

#[test]
fn a_ray_stops_at_the_floor_on_the_side_that_it_came_from() {
    let (mut game, _) = street_with_balcony();
    let (above, below) = (game.add((Target, upstairs(0.0))), game.add((Target, at(3, 0))));
    game.update();
    for (from, to, side) in [(above, below, "balcony"), (below, above, "street")] {
        let hit = game.sight(|sight| sight.cast_ray(from, to)).unwrap().unwrap();
        assert_eq!((hit.reason, hit.map()), (Reason::Floor, Some(side)));
        assert!((hit.height - 3.0).abs() < 0.01 && hit.point.abs_diff_eq(Vec2::X, 0.01), "{hit:?}");
    }
}

#[test]
fn noise_takes_the_stairwell_or_goes_through_a_floor_that_muffles() {
    let mut game = Game::new();
    storey(&mut game, "hall", 0.0, &["........"]);
    let attic = storey(&mut game, "attic", 2.0, &["......._"]);
    game.add((Hearing::default(), OnMap::new("attic"), at(1, 0)));
    let log = game.record(|heard: &Heard| heard.loudness);
    let listen = |game: &mut Game| {
        game.trigger(Noise::new(SightPoint::on_map("hall", (1, 0)), 20.0));
        game.update();
        log.take()
    };
    game.update();
    // Six tiles to the stairs, two up and six back.
    assert_eq!(listen(&mut game), [6.0]);
    game.get_mut::<MapFloor>(attic).unwrap().set((7, 0), true);
    assert_eq!(listen(&mut game), [0.0; 0]);
    game.set(attic, Muffles(5.0));
    assert_eq!(listen(&mut game), [13.0]);
}

#[test]
fn noise_comes_through_a_window_and_glass_muffles_it() {
    let mut game = Game::new();
    game.map(&["#######", "#.....#", "#######"]);
    let window = game.add((Opaque, Opening::default(), at(3, 1)));
    game.add((Hearing::default(), at(5, 1)));
    let log = game.record(|heard: &Heard| heard.loudness);
    for glass in [None, Some(Muffles(2.5))] {
        if let Some(glass) = glass {
            game.set(window, glass);
        }
        game.trigger(Noise::new(vec2(1.0, 1.0), 10.0));
        game.update();
    }
    assert_eq!(log.take(), [6.0, 3.5]);
}

#[test]
fn a_guard_grows_aware_of_one_on_another_storey_and_a_sense_goes_through_floors() {
    let (mut game, _) = street_with_balcony();
    let guard = game.add((Observer::new(20.0), Team(1), Awareness::new(seconds(0.3)), at(9, 0)));
    let thief = game.add((Target, upstairs(2.0)));
    let dog = game.add((Sense::new(3.0), Team(2), at(1, 0)));
    game.run(10);
    assert_eq!(game.the::<Awareness>(guard).alertness(thief), Alertness::Alerted);
    assert!(game.sight(|sight| sight.explain_sense(dog, thief)).unwrap().is_sensed);
}

#[test]
fn each_storey_keeps_its_own_fog_in_a_save_and_in_a_snapshot() {
    let (mut game, _) = street_with_balcony();
    let scout = game.add((Observer::new(6.0), upstairs(2.0)));
    game.update();
    game.despawn(scout);
    game.update();
    let explored = |game: &Game| {
        ["street", "balcony"].map(|map| sorted(game.resource::<Explored>().of(map).iter()))
    };
    let expected = explored(&game);
    assert_eq!(expected.each_ref().map(Vec::len), [5, 3]);

    let save = serde_json::to_value(game.resource::<Explored>()).unwrap();
    let (mut loaded, _) = street_with_balcony();
    loaded.insert_resource(Explored::load(save).unwrap());
    loaded.update();
    assert_eq!(explored(&loaded), expected);

    let snapshot = SightSnapshot::capture(&mut game);
    game.add((Observer::new(20.0), at(0, 0)));
    game.update();
    assert_ne!(explored(&game), expected);
    let late = game.all_with::<Observer>()[0];
    game.despawn(late);
    snapshot.restore(&mut game);
    game.update();
    assert_eq!(explored(&game), expected);
}

#[test]
fn storeys_of_different_places_have_nothing_to_do_with_each_other() {
    let (mut game, [_, balcony]) = street_with_balcony();
    game.add((Observer::new(20.0), upstairs(2.0)));
    let walker = game.add((Target, OnMap::new("street"), at(8, 0)));
    for (place, is_seen) in [("", true), ("another town", false), ("", true)] {
        game.set(balcony, Storey::new(3.0).with_place(place));
        game.update();
        assert_eq!(game.is_visible(walker), is_seen);
    }
}
