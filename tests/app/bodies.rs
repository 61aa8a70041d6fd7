//! Entities that are larger than a tile, and those that touch a wall.

use crate::harness::*;

fn building() -> impl Bundle {
    (Opaque, Covers(uvec2(3, 3)), at(4, 4))
}

#[test]
fn nothing_is_stopped_by_its_own_body() {
    for is_exact in [false, true] {
        let mut game = Game::new();
        game.map(&["........."; 9]);
        let tower = game.add((building(), Observer::new(4.0)));
        game.set_if(is_exact, tower, ExactSight);
        let rat = game.add((Target, at(8, 4)));
        game.update();
        assert_eq!((&*game.fog()[4], game.is_visible(rat)), ("VVVVVVVVV", true));

        game.add((Opaque, at(5, 4)));
        game.update();
        assert_eq!(game.fog()[4], "VVVVVVeee", "another wall on its tiles still blocks it");
        assert_eq!(game.explain(tower, rat).blocking_tile.map(|tile| *tile), Some(uvec2(5, 4)));
    }
}

#[test]
fn a_light_and_a_drawn_cone_get_out_of_their_own_body() {
    let mut game = Game::new();
    let map = game.map(&["........."; 9]);
    let tower = game.add((building(), LightSource::new(4.0), Observer::new(4.0)));
    game.update();
    let triangles = game.sight(|sight| sight.cone_triangles(tower)).unwrap();
    assert!((triangles.iter().map(Triangle2d::area).sum::<f32>() - 50.25).abs() < 0.1);

    game.set(map, Ambient(0.0));
    game.update();
    assert_eq!(game.sight(|sight| sight.light_at(uvec2(0, 4))), Ok(1.0));
}

#[test]
fn a_building_is_seen_and_explored_when_any_of_its_tiles_is() {
    for is_exact in [false, true] {
        let mut game = Game::with_assets();
        game.map(&["........."; 9]);
        let house = game.add((building(), HideWhenUnseen));
        let roof = game.add((Covers(uvec2(3, 3)), HideWhenUnexplored, at(4, 4)));
        let player = game.add((Observer::new(2.0), Sees::all(), at(0, 4)));
        game.set_if(is_exact, player, ExactSight);
        for (range, is_seen) in [(2.0, false), (3.0, true), (9.0, true)] {
            game.set(player, Observer::new(range));
            game.update();
            let drawn = [house, roof].map(|entity| game.the::<InheritedVisibility>(entity).get());
            let told =
                [game.the::<Sees>(player).contains(house), game.explain(player, house).is_seen()];
            assert_eq!([drawn, told], [[is_seen; 2]; 2], "range {range}");
        }

        game.add((Opaque, Covers(uvec2(1, 9)), at(1, 4)));
        game.update();
        assert_eq!(game.reasons(player, house), [Reason::Wall]);
    }
}

#[test]
fn touching_a_wall_from_any_side_leaves_one_outside_it() {
    let leaning = SightOffset::default().with_eye(vec2(0.3, 0.0));
    for (x, offset, fog) in
        [(1.5, default(), "VVV.."), (1.25, leaning, "VVV.."), (2.5, default(), "..VVV")]
    {
        for is_exact in [false, true] {
            let mut game = Game::new();
            game.map(&["..#.."]);
            let player = game.add((Observer::new(9.0), offset, at(x, 0)));
            game.set_if(is_exact, player, ExactSight);
            let rats = [0, 4].map(|x| game.add((Target, at(x, 0))));
            game.update();
            assert_eq!(game.fog(), [fog]);
            assert_eq!(rats.map(|rat| game.is_visible(rat)), [x < 2.0, x > 2.0]);
        }
    }
}

#[test]
fn so_does_a_target_a_light_and_a_query() {
    for (x, offset) in [(1.5, SightOffset::default()), (1.25, SightOffset::new(vec2(0.3, 0.0)))] {
        let mut game = Game::new();
        let map = game.map(&["....."]);
        game.set(map, Ambient(0.0));
        game.add((Observer::new(9.0), Perception::default().with_dark_range(9.0), at(4, 0)));
        let thief = game.add((Target, LightSource::new(9.0), offset, at(x, 0)));
        game.update();
        assert!(game.is_visible(thief));

        game.add((Opaque, at(2, 0)));
        game.update();
        assert!(!game.is_visible(thief), "a door has shut in its face");
        game.sight(|sight| {
            assert_eq!([0, 3].map(|x| sight.light_at(uvec2(x, 0))), [Ok(1.0), Ok(0.0)]);
            assert_eq!(sight.who_would_see(vec2(1.5, 0.0), None), Ok(vec![]));
            assert_eq!(sight.line_of_sight(vec2(1.5, 0.0), vec2(4.0, 0.0)), Ok(false));
        });
    }
}

#[test]
fn an_eye_stays_out_of_walls_on_every_layout() {
    for kind in TILEMAP_TYPES {
        for (wall, beyond) in [(2, 3), (2, 1)] {
            let mut game = Game::new();
            game.tilemap(&["..#.."; 5], (SightMap::default(), kind));
            game.update();
            let [floor, wall_centre] = [4 - beyond, wall]
                .map(|x| game.sight(|sight| sight.tile_center(uvec2(x, 2))).unwrap());
            let offset = SightOffset::default().with_eye((wall_centre - floor) * 0.8);
            game.add((Observer::new(2.0), offset, at(floor.x, floor.y)));
            game.update();
            let visible = game.resource::<VisibleTiles>();
            assert_eq!(
                [wall, beyond].map(|x| visible.contains((x, 2))),
                [Some(true), Some(false)],
                "{kind:?}"
            );
        }
    }
}
