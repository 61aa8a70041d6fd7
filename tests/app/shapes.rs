//! Lines, polygons and circles that block sight.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::math::{CompassOctant, CompassQuadrant::*};

use crate::harness::*;

/// A game with no map, an observer at the origin and a target at x = 10.
fn duel() -> (Game, Entity, Entity) {
    let mut game = Game::new();
    let [guard, thief] = [game.add((Observer::new(20.0), at(0, 0))), game.add((Target, at(10, 0)))];
    (game, guard, thief)
}

fn upright_line(x: f32) -> Occluder {
    Occluder::segment(vec2(x, -3.0), vec2(x, 3.0))
}

#[test]
fn a_door_follows_its_hinge_its_scale_and_its_own_changes() {
    let (mut game, guard, thief) = duel();
    let hinge = game.add(at(5, -1));
    let door = game.add((Occluder::rectangle(vec2(0.2, 2.0)), at(0, 1), ChildOf(hinge)));
    game.update();
    assert_eq!(
        (game.reasons(guard, thief), game.explain(guard, thief).blocking_entity),
        (vec![Reason::Wall], Some(door))
    );
    assert!(
        game.explain(guard, thief).to_string().contains(&format!("blocked by entity {door} at"))
    );

    let steps: [(&dyn Fn(&mut Game), bool); 9] = [
        (&|game| game.set(hinge, at(5, -1).with_rotation(Quat::from_rotation_z(FRAC_PI_2))), true),
        (&|game| game.set(hinge, at(5, -1)), false),
        (&|game| game.set(door, at(0, 0).with_scale(vec3(1.0, 0.9, 1.0))), true),
        (&|game| game.set(door, at(0, 0).with_scale(vec3(1.0, 1.1, 1.0))), false),
        (&|game| game.set(door, Disabled), true),
        (&|game| game.unset::<Disabled>(door), false),
        (&|game| game.set(door, Occluder::ground_circle(0.9)), true),
        (&|game| game.set(door, Occluder::ground_circle(Length::World(1.1))), false),
        (&|game| _ = game.despawn(hinge), true),
    ];
    for (index, (act, is_seen)) in steps.into_iter().enumerate() {
        act(&mut game);
        game.update();
        assert_eq!(game.is_visible(thief), is_seen, "step {index}");
    }
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn each_primitive_reaches_as_far_as_its_mesh() {
    let triangle = [vec2(-1.0, 0.0), vec2(1.0, 0.0), vec2(0.0, 2.0)];
    let tops: [Occluder; 14] = [
        Segment2d::new(Vec2::ZERO, vec2(0.0, 2.0)).into(),
        Polyline2d::new(triangle).into(),
        Arc2d::new(2.0, 1.0).into(),
        Circle::new(2.0).into(),
        Ellipse::new(1.0, 2.0).into(),
        CircularSector::new(2.0, 1.0).into(),
        CircularSegment::new(2.0, 1.0).into(),
        Rectangle::new(1.0, 4.0).into(),
        Triangle2d::new(triangle[0], triangle[1], triangle[2]).into(),
        Polygon::new(triangle).into(),
        ConvexPolygon::new(triangle).unwrap().into(),
        RegularPolygon::new(2.0, 5).into(),
        Rhombus::new(1.0, 4.0).into(),
        Capsule2d::new(0.5, 3.0).into(),
    ];
    for (occluder, scale) in
        tops.into_iter().flat_map(|it| [(it.clone(), Vec3::splat(2.0)), (it, vec3(0.5, 2.0, 1.0))])
    {
        let (mut game, _, thief) = duel();
        let shape = game.add(occluder.clone());
        for (y, is_seen) in [(-4.02, true), (-3.98, false)] {
            game.set(shape, at(5, y).with_scale(scale));
            game.update();
            assert_eq!(game.is_visible(thief), is_seen, "{occluder:?} at {y}");
        }
    }
}

#[test]
fn touching_blocks_and_a_hundredth_of_a_tile_is_clear_also_far_from_the_origin() {
    for centre in [Vec2::ZERO, vec2(4000.3, -3000.7)] {
        for (turn, gap) in
            (0..60_u8).flat_map(|step| [0.0, 0.01].map(|gap| (f32::from(step) / 9.0, gap)))
        {
            let mut game = Game::new();
            let stage = game.add(at(centre.x, centre.y).with_rotation(Quat::from_rotation_z(turn)));
            game.add((Observer::new(20.0), at(0, 0), ChildOf(stage)));
            let thief = game.add((Target, at(10, 0), ChildOf(stage)));
            let shape = game.add((at(3.3, 1.0 + gap), ChildOf(stage)));
            for occluder in [
                Occluder::ground_circle(1.0),
                Occluder::rectangle(Vec2::splat(2.0)),
                Occluder::segment(Vec2::Y, -Vec2::Y),
            ] {
                game.set(shape, occluder.clone());
                update_sight(&mut game);
                assert_eq!(game.is_visible(thief), gap > 0.0, "{occluder:?}, {centre}, {turn}");
            }
        }
    }
}

#[test]
fn a_concave_polygon_blocks_only_a_line_that_goes_in_and_out_again() {
    let mut game = Game::new();
    let cup = [(1, -1), (7, -1), (7, 3), (5, 3), (5, 0), (3, 0), (3, 3), (1, 3)];
    game.add((Occluder::polygon(cup.map(|(x, y)| ivec2(x, y).as_vec2())), at(0, 0)));
    game.update();
    let is_clear = |game: &mut Game, a: f32, b: f32| {
        game.sight(|it| it.line_of_sight(vec2(a, 2.0), vec2(b, 2.0))).unwrap()
    };
    // Even numbers lie outside, in an arm, in the hollow, in the other arm and outside again.
    for (a, b) in (0..5_u8).flat_map(|a| (0..5_u8).map(move |b| (a, b))) {
        let is_blocked = [1, 3].iter().any(|arm| a.min(b) < *arm && *arm < a.max(b));
        assert_eq!(
            is_clear(&mut game, f32::from(a * 2), f32::from(b * 2)),
            !is_blocked,
            "{a} and {b}"
        );
    }
}

#[test]
fn a_one_way_line_keeps_its_clear_side_in_a_mirror() {
    let (mut game, _, thief) = duel();
    let glass = game.add((upright_line(0.0).one_way(), at(5, 0)));
    for (scale, is_seen) in
        [(Vec3::ONE, true), (vec3(1.0, -1.0, 1.0), true), (vec3(-1.0, 1.0, 1.0), false)]
    {
        game.set(glass, at(5, 0).with_scale(scale));
        game.update();
        assert_eq!(game.is_visible(thief), is_seen, "{scale}");
    }
}

#[test]
fn a_thin_wall_is_on_the_side_that_is_named_on_every_layout() {
    for kind in TILEMAP_TYPES {
        let mut game = Game::new();
        let tiles = game.tilemap(&["....."; 5], (FogOfWar::default(), kind));
        game.add((Observer::new(1.0), TilePos::new(2, 2)));
        game.update();
        let (all, mut walls) = (sorted(game.resource::<VisibleTiles>().iter()), 0);
        for side in (0..8).filter_map(CompassOctant::from_index) {
            game.set(tiles.at(2, 2), Occluder::edge(side));
            game.update();
            let seen = sorted(game.resource::<VisibleTiles>().iter());
            let hidden: Vec<_> = all.iter().filter(|tile| !seen.contains(tile)).collect();
            if let [&tile] = hidden[..] {
                walls += 1;
                let offset = game.sight(|it| {
                    it.tile_center(UVec2::from(tile)).unwrap() - it.tile_center((2, 2)).unwrap()
                });
                let is_straight_on_isometric =
                    matches!(kind, TilemapType::Isometric(_)) && side.to_index() % 2 == 0;
                let expected =
                    Vec2::from_angle(if is_straight_on_isometric { -TAU / 8.0 } else { 0.0 });
                assert!(
                    offset.angle_to(expected.rotate(*Dir2::from(side))).abs() < 0.3,
                    "{kind:?}, {side:?}"
                );
            }

            game.unset::<Occluder>(tiles.at(2, 2));
            game.set(
                tiles.map,
                MapEdges::from_fn(uvec2(5, 5), |tile| (tile == uvec2(2, 2)).then_some(side)),
            );
            game.update();
            assert_eq!(
                sorted(game.resource::<VisibleTiles>().iter()),
                seen,
                "{kind:?}, {side:?} in bulk"
            );
            game.unset::<MapEdges>(tiles.map);
        }
        let (expected, warning_count) = match kind {
            TilemapType::Square => (4, 2),
            TilemapType::Isometric(_) => (8, 0),
            TilemapType::Hexagon(_) => (6, 2),
        };
        assert_eq!((walls, warnings().len()), (expected, warning_count), "{kind:?}");
    }
}

#[test]
fn a_one_way_edge_is_clear_from_its_tile_and_explain_names_the_tile() {
    let mut game = Game::new();
    let tiles = game.tilemap(&["...."], FogOfWar::default());
    game.set(tiles.at(1, 0), Occluder::edge(East).one_way());
    let [west, east] = [0, 3].map(|x| game.add((Observer::new(5.0), Target, at(x, 0))));
    game.update();
    let why = game.explain(east, west);
    assert_eq!(
        (why.blocking_tile.map(|tile| *tile), why.blocking_entity),
        (Some(uvec2(1, 0)), Some(tiles.at(1, 0)))
    );
    assert!(game.explain(west, east).is_seen());
}

#[test]
fn fog_and_light_follow_a_move_within_one_tile() {
    let mut game = Game::new();
    let map = game.map(&["....."]);
    game.set(map, Ambient(0.0));
    game.add((upright_line(2.0), at(0.1, 0)));
    let torch = game.add((
        Observer::new(9.0),
        Perception::default().with_dark_range(9.0),
        LightSource::new(9.0),
        at(2, 0),
    ));
    for (x, fog, lit_end) in [(2.0, "VVV..", 0), (2.2, "eeeVV", 4)] {
        game.set(torch, at(x, 0));
        game.update();
        assert_eq!(game.fog(), [fog]);
        assert_eq!(
            game.sight(|it| [lit_end, 4 - lit_end].map(|x| it.light_at((x, 0)).unwrap())),
            [1.0, 0.0]
        );
    }
}

#[test]
fn an_entitys_own_shape_neither_blinds_it_nor_hides_it() {
    let (mut game, guard, thief) = duel();
    game.set(guard, upright_line(1.0));
    game.set(thief, upright_line(-1.0));
    let [behind, bystander] =
        [game.add((Target, at(12, 0))), game.add((Observer::new(20.0), at(-2, 0)))];
    game.update();
    assert!(game.explain(guard, thief).is_seen());
    assert_eq!(game.explain(guard, behind).blocking_entity, Some(thief));
    assert_eq!(game.explain(bystander, thief).blocking_entity, Some(guard));
}

#[test]
fn an_offset_stops_before_a_shape_for_as_long_as_that_is_there() {
    let (mut game, guard, thief) = duel();
    game.set(guard, SightOffset::default().with_eye(vec2(1.0, 0.0)));
    game.add((upright_line(-5.0), at(0, 0)));
    game.update();
    for occluder in [upright_line(0.0), Occluder::rectangle(vec2(0.8, 3.0))] {
        let wall = game.add((occluder, at(0.8, 0)));
        game.update();
        assert!(!game.is_visible(thief));
        game.despawn(wall);
        game.update();
        assert_eq!(game.explain(guard, thief).distance, 9.0);
    }
}

#[test]
fn a_disc_shows_past_the_end_of_a_thin_wall_but_not_through_it() {
    let (mut game, guard, thief) = duel();
    game.set(guard, ExactSight);
    game.set(thief, TargetRadius::new(0.5));
    let wall = game.add(upright_line(9.8));
    for (y, is_seen) in [(0.0, false), (2.4, false), (2.6, true)] {
        game.set(wall, at(0, y));
        game.update();
        assert_eq!(game.is_visible(thief), is_seen, "{y}");
    }
}

#[test]
fn the_face_of_a_wall_has_no_hole_beside_a_door() {
    let mut game = Game::new();
    game.map(&["#########", ".........", "#######.#", "........."]);
    game.add((Occluder::segment(vec2(6.5, 2.4), vec2(7.5, 2.4)), at(0, 0)));
    game.add((Observer::new(12.0), at(8, 1)));
    game.update();
    assert_eq!(game.fog(), ["VVVVVVVVV", "VVVVVVVVV", "VVVVVVVVV", "........."]);
}

#[test]
fn a_hundred_thousand_shapes_give_the_results_of_those_in_range() {
    let rng = &mut Rng::with_seed(1);
    let [mut all, mut near] = [(); 2].map(|()| Game::bare(SightlinePlugin::default()));
    for index in 0..100_000 {
        // A few are far larger than the rest.
        let (size, place) = (
            if index % 5000 == 0 { 300.0 } else { 2.0 },
            at(rng.f32() * 2000.0, rng.f32() * 2000.0),
        );
        let line = Occluder::segment(Vec2::ZERO, Vec2::from_angle(rng.f32() * TAU) * size);
        if place.translation.xy().distance(Vec2::splat(1000.0)) < 30.0 + size {
            near.add((line.clone(), place));
        }
        all.add((line, place));
    }
    let [with_all, with_near] = [&mut all, &mut near].map(|game| {
        game.add((SightMap::default(), MapGrid::new(UVec2::splat(2000))));
        game.add((Observer::new(25.0), at(1000.2, 999.9)));
        game.update();
        sorted(game.resource::<VisibleTiles>().iter())
    });
    assert!((300..1700).contains(&with_all.len()), "{}", with_all.len());
    assert_eq!(with_all, with_near);
}

#[test]
fn a_bad_shape_gets_one_warning_and_the_rest_carry_on() {
    let line = || upright_line(0.0);
    for (occluder, scale, words) in [
        (Occluder::segment(Vec2::NAN, Vec2::Y), Vec3::ONE, "not finite"),
        (Occluder::segment(vec2(0.0, -1e30), Vec2::Y), Vec3::ONE, "too far"),
        (Occluder::polyline([Vec2::ZERO]), Vec3::ONE, "too few points"),
        (Occluder::polygon([Vec2::Y, -Vec2::Y]), Vec3::ONE, "too few points"),
        (Occluder::edges([North; 0]), Vec3::ONE, "too few points"),
        (Occluder::polyline(std::iter::repeat(Vec2::ZERO)), Vec3::ONE, "over 16384"),
        (Occluder::ground_circle(-1.0), Vec3::ONE, "radius"),
        (Occluder::ground_circle(f32::MAX), Vec3::ONE, "radius"),
        (Circle::new(f32::INFINITY).into(), Vec3::ONE, "radius"),
        (Arc2d::new(1.0, f32::NAN).into(), Vec3::ONE, "not finite"),
        (line(), vec3(0.0, 1.0, 1.0), "scale"),
        (line(), vec3(1.0, f32::NAN, 1.0), "scale"),
    ] {
        let (mut game, _, thief) = duel();
        let hidden = game.add((Target, at(-10, 0)));
        game.add((line(), at(-5, 0)));
        let bad = game.add((occluder, at(5, 0).with_scale(scale)));
        for y in [0.0, 0.1] {
            game.get_mut::<Transform>(bad).unwrap().translation.y = y;
            game.update();
        }
        assert_one_warning(&[&bad.to_string(), words, "blocks nothing"]);
        assert_eq!([thief, hidden].map(|it| game.is_visible(it)), [true, false]);
    }
}

#[test]
fn a_set_up_that_cannot_work_gets_a_warning() {
    let (mut game, _, thief) = duel();
    let rock = game.add((Occluder::ground_circle(1.0).one_way(), at(5, 0)));
    game.run(2);
    assert_one_warning(&[&rock.to_string(), "one-way", "polyline"]);
    assert!(!game.is_visible(thief));

    let fence = game.add((Occluder::edge(East), at(3, 3)));
    game.run(2);
    assert_one_warning(&[&fence.to_string(), "no map", "SightMap"]);

    let map = game.map(&["..."]);
    game.set(map, MapEdges::new(uvec2(9, 9)));
    game.run(2);
    assert_one_warning(&[&map.to_string(), "MapEdges of another size"]);
}

#[test]
fn repeated_points_and_tangled_polygons_of_the_largest_size_do_no_harm() {
    let rng = &mut Rng::with_seed(2);
    let tangle =
        Vec::from_iter((0..Occluder::MAX_POINTS).map(|_| vec2(rng.f32(), rng.f32()) * 2.0 - 1.0));
    let repeated = [Vec2::Y, Vec2::Y, -Vec2::Y, -Vec2::Y, Vec2::Y];
    for occluder in [
        Occluder::polygon(tangle),
        Occluder::polygon(repeated),
        Occluder::polyline([Vec2::ZERO; 3]),
    ] {
        let (mut game, guard, thief) = duel();
        game.map(&["..........."; 2]);
        game.set(thief, TargetRadius::new(0.0));
        game.add((occluder, at(5, 0)));
        game.update();
        assert_eq!((game.reasons(guard, thief), warnings()), (vec![Reason::Wall], vec![]));
        assert!(game.fog()[0].ends_with("...."));
    }
}

#[test]
fn an_edge_on_the_border_between_two_tiles_gets_a_warning() {
    let mut game = Game::new();
    game.map(&["...."]);
    game.add((Occluder::edge(Dir2::X), at(0.4, 0)));
    let door = game.add((Occluder::edge(Dir2::X), at(1.5, 0)));
    game.run(2);
    assert_one_warning(&[&door.to_string(), "Occluder::segment"]);
}

#[test]
fn a_shape_that_went_while_there_was_a_map_is_gone_when_there_is_none_again() {
    let mut game = Game::new();
    game.add((Observer::new(9.0), at(0, 0)));
    let (rock, rat) = (game.add((Occluder::circle(0.4), at(2, 0))), game.add((Target, at(4, 0))));
    game.update();
    let map = game.map(&["....."]);
    game.update();
    game.despawn(rock);
    game.despawn(map);
    game.update();
    assert!(game.is_visible(rat));
}

#[test]
fn an_observers_own_shape_does_not_part_a_disc() {
    let mut game = Game::new();
    let spear = Occluder::segment(Vec2::ZERO, vec2(9.0, 0.0));
    game.add((
        Observer::new(9.0).with_fov_degrees(10.0),
        ExactSight,
        Facing(vec2(5.0, 0.6)),
        spear,
        at(0, 0),
    ));
    let thief = game.add((Target, TargetRadius::new(1.0), at(5, -0.4)));
    game.update();
    assert!(game.is_visible(thief));
}

#[test]
fn a_compound_blocks_with_each_part_and_is_saved_with_its_world() {
    let square = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(Vec2::from);
    let [a, b, c, d] = square;
    let parts = [
        (Isometry2d::from_xy(0.0, -3.0), Occluder::circle(0.5)),
        (Isometry2d::IDENTITY, Occluder::triangles([[a, b, c], [a, c, d]])),
        (Isometry2d::new(vec2(0.0, 3.0), Rot2::degrees(90.0)), Occluder::segments([[a, b]])),
    ];
    let mut saved = Game::with_assets();
    let fence = saved.add((Occluder::compound(parts), at(3, 0)));
    let mut game = Game::with_assets();
    game.load(&saved.save(|builder| {
        builder
            .deny_all()
            .allow_component::<Occluder>()
            .allow_component::<Transform>()
            .extract_entity(fence)
    }));

    let rows = [-3.0, -1.5, 0.0, 1.5, 3.0].map(|y| {
        let guard = game.add((Observer::new(9.0), at(0, y)));
        (guard, game.add((Target, at(6, y))))
    });
    let in_far_triangle = game.add((Target, at(3.3, -0.2)));
    game.update();
    assert_eq!(
        rows.map(|(guard, thief)| game.explain(guard, thief).is_seen()),
        [false, true, false, true, false]
    );
    assert!(game.explain(rows[2].0, in_far_triangle).is_seen());
}
