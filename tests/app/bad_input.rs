//! A bad value gets one warning that names it, and everything else carries on.

use crate::harness::*;

/// Puts `bad` on a working unit of team 1. Gives whether it then sees, and whether it is seen.
#[track_caller]
fn spoil(bad: impl Bundle + Clone, value: &str) -> (bool, bool) {
    let mut game = Game::new();
    game.map(&["....."]);
    let player = game.add((Observer::new(9.0), Target, at(0, 0)));
    let unit = game.add((Observer::new(9.0), Target, Team(1), at(2, 0)));
    game.update();
    for _ in 0..3 {
        game.set(unit, bad.clone());
        game.update();
    }
    let warnings = warnings();
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.contains(&format!("Entity {unit} ")) && warning.contains(value), "{warning}");
    assert_eq!(game.fog(), ["VVVVV"]);
    (game.the::<SeenBy>(player).contains(Team(1)), game.is_visible(unit))
}

#[test]
fn a_bad_observer_sees_nothing() {
    for value in [f32::NAN, f32::INFINITY, -1.0] {
        let text = &format!("{value:?}");
        assert_eq!(spoil(Observer::new(value), text), (false, true));
        assert_eq!(spoil(Observer::new(Length::World(value)), text), (false, true));
        assert_eq!(
            spoil(Observer::new(5.0).with_fov_degrees(value.to_degrees()), text),
            (false, true)
        );
        assert_eq!(spoil(Perception::default().with_near_range(value), text), (false, true));
        assert_eq!(spoil(Perception::default().with_dark_range(value), text), (false, true));
    }
    assert_eq!(spoil(Facing(Vec2::ZERO), "0.0"), (false, true));
    assert_eq!(spoil(Facing(Vec2::NAN), "NaN"), (false, true));
}

#[test]
fn a_bad_target_is_not_seen() {
    assert_eq!(spoil(Concealment(1.5), "1.5"), (true, false));
    assert_eq!(spoil(TargetRadius::new(f32::NAN), "NaN"), (true, false));
}

#[test]
fn a_bad_position_or_team_neither_sees_nor_is_seen() {
    assert_eq!(spoil(at(f32::NAN, 0), "NaN"), (false, false));
    assert_eq!(spoil(at(0, f32::NEG_INFINITY), "-inf"), (false, false));
    assert_eq!(spoil(at(1e30, 0), "1e30"), (false, false));
    assert_eq!(spoil(TilePos::new(u32::MAX, 0), "4294967295"), (false, false));
    assert_eq!(spoil(SightOffset::new(Vec2::NAN), "NaN"), (false, false));
    assert_eq!(spoil(Team(64), "Team(64)"), (false, false));
}

#[test]
fn bad_lights_haze_and_awareness_do_nothing() {
    assert_eq!(spoil(LightSource::new(-2.0), "-2.0"), (true, true));
    assert_eq!(spoil(LightSource::new(2.0).with_intensity(f32::NAN), "NaN"), (true, true));
    assert_eq!(spoil(Haze(-1.0), "-1.0"), (true, true));
    assert_eq!(
        spoil(Awareness::default().with_suspicious_at(0.9).with_alerted_at(0.2), "(0.9, 0.2)"),
        (true, true)
    );
    assert_eq!(spoil(Awareness::default().with_at_range(f32::NAN), "NaN"), (true, true));
}

#[test]
fn a_bad_map_is_set_aside_and_loses_nothing_explored() {
    let spoilers: [fn(&mut EntityWorldMut); 5] = [
        |map| _ = map.insert(Transform::from_scale(Vec3::ZERO)),
        |map| _ = map.insert(at(f32::NAN, 0)),
        |map| _ = map.insert((TilemapSize::new(0, 3), TilemapAnchor::Center)),
        |map| _ = map.insert((TilemapSize::new(u32::MAX, u32::MAX), TilemapAnchor::Center)),
        |map| _ = map.insert(TilemapGridSize::new(0.0, 0.0)),
    ];
    for spoil in spoilers {
        let mut game = Game::new();
        let tiles = game.tilemap(&["..#."], FogOfWar::default());
        game.add((Observer::new(1.0), at(0, 0)));
        game.update();
        spoil(&mut game.entity_mut(tiles.map));
        game.run(3);
        let warnings = warnings();
        assert!(
            warnings.len() == 1 && warnings[0].contains(&tiles.map.to_string()),
            "{warnings:?}"
        );
        assert_eq!(game.resource::<Explored>().count(), 2);
    }
}

#[test]
fn a_half_built_map_works_or_says_what_it_lacks() {
    let walls = MapWalls::from_fn(uvec2(3, 1), |tile| tile.x == 1);
    for (grid, warning) in
        [(Some(3), None), (Some(4), Some("another size")), (None, Some("no MapGrid"))]
    {
        let mut game = Game::new();
        let map = game.add(walls.clone());
        if let Some(width) = grid {
            game.set(map, MapGrid::new(uvec2(width, 1)));
        }
        game.add((Observer::new(5.0), at(0, 0)));
        let spy = game.add((Target, at(2, 0)));
        game.run(3);
        assert!(!game.is_visible(spy));
        let warnings = warnings();
        assert_eq!(warnings.len(), usize::from(warning.is_some()), "{warnings:?}");
        assert!(warnings.iter().zip(warning).all(|(text, cause)| text.contains(cause)));
    }
}
