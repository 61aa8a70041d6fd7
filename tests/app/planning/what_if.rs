//! Each what-if query is compared with what happens when the entity really goes there.

use std::f32::consts::TAU;

use crate::harness::*;

const SIZE: UVec2 = uvec2(26, 20);

struct Town {
    game: Game,
    guards: Vec<Entity>,
    thief: Entity,
    has_facing: bool,
}

fn anywhere(rng: &mut Rng) -> Vec2 {
    vec2(rng.f32(), rng.f32()) * (SIZE - 1).as_vec2()
}

fn placed(position: Vec2, angle: f32) -> Transform {
    at(position.x, position.y).with_rotation(Quat::from_rotation_z(angle))
}

/// Any mix of obstacles and guards, and a thief who carries any mix of things.
fn town(rng: &mut Rng) -> Town {
    let mut game = Game::new();
    let map = game.map(&strs(&random_rows(rng, SIZE, 0.1)));
    game.set_if(rng.u8(..3) == 0, map, Ambient(0.1));
    game.set_if(rng.u8(..8) == 0, map, MapWrap::X);
    let has_clutter = rng.bool();
    for _ in 0..if has_clutter { 14 } else { 0 } {
        let prop = game.add(placed(anywhere(rng), rng.f32() * TAU));
        match rng.u8(..7) {
            0 => game.set(prop, Occluder::rectangle(vec2(2.0, 0.4))),
            1 => game.set(prop, (Opaque, Height(0.7))),
            2 => game.set(prop, (Haze(1.0), Covers(uvec2(3, 2)))),
            3 => game.set(prop, (Brush, Covers(uvec2(2, 2)))),
            4 => game.set(prop, Elevation(1.5)),
            5 => game.set(prop, TrueSight::new(4.0)),
            _ => game.set(prop, LightSource::new(5.0)),
        }
        game.set(prop, Team(1));
    }

    let mut guards = Vec::new();
    for _ in 0..14 {
        let eyes = Observer::new(3.0 + 6.0 * rng.f32())
            .with_fov_degrees(rng.choice([70.0, 200.0, 360.0]).unwrap());
        let guard =
            game.add((eyes, Target, Team(1), Sees::all(), placed(anywhere(rng), rng.f32() * TAU)));
        game.set_if(rng.bool(), guard, Awareness::default());
        game.set_if(rng.u8(..3) == 0, guard, ExactSight);
        game.set_if(rng.u8(..6) == 0, guard, LoseSight::new(11.0).with_fov_degrees(220.0));
        guards.push(guard);
    }

    let thief = game.add((
        Target,
        Observer::new(7.0).with_fov_degrees(120.0),
        Sees::all(),
        placed(anywhere(rng), 0.0),
    ));
    let is_laden = rng.u8(..3) > 0;
    let mut carries = |share: f32| is_laden && rng.f32() < share;
    game.set_if(carries(0.4), thief, Opaque);
    game.set_if(carries(0.3), thief, Covers(uvec2(2, 3)));
    game.set_if(carries(0.3), thief, SightOffset::new(vec2(0.6, -0.3)).with_eye(vec2(-0.4, 0.7)));
    game.set_if(carries(0.3), thief, LightSource::new(4.0).with_fov_degrees(90.0));
    game.set_if(carries(0.15), thief, Haze(0.5));
    if carries(0.3) {
        game.add((Occluder::segment(vec2(0.0, -0.9), vec2(0.0, 0.9)), at(0.8, 0), ChildOf(thief)));
    }
    if carries(0.3) {
        game.add((LightSource::new(2.5), at(-1.2, 0.3), ChildOf(thief)));
    }
    game.set_if(rng.bool(), thief, TargetRadius::new(0.3));
    game.set_if(rng.u8(..3) == 0, thief, Height(0.5));
    game.set_if(rng.u8(..4) == 0, thief, Concealment(0.4));
    game.set_if(rng.u8(..3) == 0, thief, ExactSight);
    let has_facing = rng.bool();
    game.set_if(has_facing, thief, Facing::default());
    game.update();
    Town { game, guards, thief, has_facing }
}

#[test]
fn what_is_foretold_of_a_move_is_what_happens() {
    let mut sightings = 0;
    for seed in (first_seed()..).take(steps(120) as usize) {
        let mut rng = Rng::with_seed(seed);
        let Town { mut game, guards, thief, has_facing } = town(&mut rng);
        for step in 0..12 {
            let position = if rng.bool() { anywhere(&mut rng).round() } else { anywhere(&mut rng) };
            let angle = rng.f32() * TAU;
            let place = SightPoint::facing(Vec2::from_angle(angle), position);
            let (seeing, outlook) = game.sight(|sight| {
                (
                    sight.who_would_see(place, Some(thief)).unwrap(),
                    sight.what_would_see(thief, place).unwrap(),
                )
            });

            game.set(thief, placed(position, if has_facing { 0.0 } else { angle }));
            game.set_if(has_facing, thief, Facing(Vec2::from_angle(angle)));
            game.update();
            let case = format!("seed {seed}, step {step}, at {position}");
            let mut really_seeing: Vec<_> = guards
                .iter()
                .copied()
                .filter(|&guard| game.the::<Sees>(guard).contains(thief))
                .collect();
            really_seeing.sort();
            assert_eq!(seeing, really_seeing, "{case}");
            assert_eq!(outlook.targets, Vec::from_iter(game.the::<Sees>(thief).iter()), "{case}");
            let tiles = sorted(game.resource::<VisibleTiles>().iter());
            assert_eq!(sorted(outlook.tiles.into_iter()), tiles, "{case}");
            let present = game.sight(|sight| sight.what_would_see(thief, thief).unwrap());
            assert_eq!(
                (sorted(present.tiles.into_iter()), present.targets),
                (tiles, outlook.targets),
                "{case}"
            );
            sightings += seeing.len();
        }
        warnings();
    }
    assert!(sightings > 500, "{sightings}");
}

#[test]
fn a_danger_map_has_what_happens_on_each_tile() {
    let mut counts = [0; 3];
    for seed in (first_seed()..).take(steps(120) as usize) {
        let mut rng = Rng::with_seed(seed);
        let Town { mut game, guards, thief, .. } = town(&mut rng);
        // A small area finds its observers by block.
        let area = if seed % 2 == 0 {
            Area::All
        } else {
            Area::Rect(uvec2(9, 9).into(), uvec2(12, 12).into())
        };
        let tiles = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y)));
        let danger = game.sight(|sight| sight.danger_map(thief, Team(1), area.clone()).unwrap());
        let tiles: Vec<_> = tiles.filter(|&tile| danger.is_seen(tile).is_some()).collect();
        assert_eq!(tiles.len(), if seed % 2 == 0 { 26 * 20 } else { 16 });
        game.sight(|sight| {
            for &tile in &tiles {
                let is_seen = !sight.who_would_see(tile, Some(thief)).unwrap().is_empty();
                assert_eq!(danger.is_seen(tile), Some(is_seen), "seed {seed} at {tile}");
                counts[usize::from(is_seen)] += 1;
            }
        });

        for _ in 0..6 {
            let tile = *rng.choice(&tiles).unwrap();
            let danger =
                game.sight(|sight| sight.danger_map(thief, Team(1), area.clone()).unwrap());
            game.set(thief, at(tile.x, tile.y));
            game.update();
            assert_eq!(
                danger.is_seen(tile),
                Some(game.the::<SeenBy>(thief).contains(Team(1))),
                "seed {seed} at {tile}"
            );
            let rates = guards.iter().filter_map(|&guard| game.explain(guard, thief).fill_rate);
            let rate = rates.fold(0.0, f32::max);
            assert!((danger.fill_rate(tile).unwrap() - rate).abs() < 1e-4, "seed {seed} at {tile}");
            counts[2] += usize::from(rate > 0.0);
        }
        warnings();
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn a_drone_is_told_what_it_would_see_on_another_storey() {
    let mut game = Game::with(SightlinePlugin::default().with_plane(SightPlane::XZ));
    let size = uvec2(9, 1);
    game.add((
        SightMap::named("street"),
        Storey::new(0.0),
        MapGrid::new(size),
        MapWalls::from_fn(size, |tile| tile.x == 4),
    ));
    game.add((
        SightMap::named("roof"),
        Storey::new(2.0),
        MapGrid::new(size),
        MapFloor::from_fn(size, |tile| tile.x == 4),
    ));
    let drone = game.add((
        Observer::new(9.0),
        Sees::all(),
        AltitudeFromTransform,
        Transform::from_xyz(1.0, 0.0, 0.0),
    ));
    let cat = game.add((Target, OnMap::new("street"), Transform::from_xyz(8.0, 0.0, 0.0)));
    game.update();
    for (y, targets) in [(0.5, vec![]), (9.0, vec![cat])] {
        let outlook = game.sight(|sight| sight.what_would_see(drone, vec3(1.0, y, 0.0)).unwrap());
        game.set(drone, Transform::from_xyz(1.0, y, 0.0));
        game.update();
        assert_eq!(outlook.targets, targets);
        assert_eq!(Vec::from_iter(game.the::<Sees>(drone).iter()), targets);
        let visible = game.resource::<VisibleTiles>();
        assert_eq!(outlook.tiles.len(), visible.of("street").count() + visible.of("roof").count());
    }
}

#[test]
fn the_nearest_cover_is_one_that_can_be_walked_to() {
    let mut game = Game::new();
    game.map(&["..........#.", "###########.", "#.#########.", "############"]);
    game.add((Observer::new(7.2), Team(1), at(0, 0)));
    let thief = game.add((Target, Opaque, at(2, 0)));
    let cover = |game: &mut Game| {
        game.update();
        game.sight(|sight| sight.nearest_unseen_tile(thief, Team(1), 20.0, Some(thief)))
            .unwrap()
            .map(|tile| tile.to_array())
    };
    // The sealed cell at (1, 2) is nearer.
    assert_eq!(cover(&mut game), Some([8, 0]));
    let pond = game.add((Passage::Barred, at(7, 0)));
    assert_eq!(cover(&mut game), None);
    game.despawn(pond);

    let gate = game.add((
        Occluder::segment(Vec2::NEG_Y, Vec2::Y),
        SightLayers(2),
        Height(0.5),
        at(5.5, 0),
    ));
    assert_eq!(cover(&mut game), None);
    game.set(gate, Passage::Door);
    assert_eq!(cover(&mut game), Some([8, 0]));
    game.add((Passage::Door, at(1, 1)));
    assert_eq!(cover(&mut game), Some([1, 2]));
}

#[test]
fn a_shot_can_stop_at_the_glass_that_its_archer_sees_through() {
    let mut game = Game::new();
    game.map(&["......"]);
    let glass = game.add((Opaque, SightLayers(4), at(2, 0)));
    let archer =
        game.add((Observer::new(9.0), Perception::default().with_sees_through(4), at(0, 0)));
    let thief = game.add((Target, at(5, 0)));
    game.update();
    game.sight(|sight| {
        assert_eq!(sight.cast_ray(archer, thief), Ok(None));
        let hit = sight.cast_ray(SightPoint::passing(SightLayers::NONE, archer), thief);
        assert_eq!(hit.unwrap().unwrap().entity, Some(glass));
    });
}

#[test]
fn a_query_about_what_is_absent_names_the_cause() {
    let mut game = Game::new();
    let thief = game.add((Name::new("Thief"), Target, Observer::new(3.0), at(0, 0)));
    let rock = game.add(Name::new("Rock"));
    game.update();
    let error = game.sight(|sight| sight.danger_map(thief, Team(1), Area::All)).unwrap_err();
    assert!(error.to_string().contains("there is no map"), "{error}");

    game.map(&["...."]);
    game.update();
    game.sight(|sight| {
        let far_off = Area::Circle(uvec2(90, 90).into(), 2.0);
        let errors = [
            (sight.what_would_see(rock, thief).err(), "Rock has no `Observer`"),
            (sight.what_would_see(thief, (9, 0)).err(), "the tile (9, 0) is off its map"),
            (
                sight.what_would_see(thief, SightPoint::on_map("attic", (0, 0))).err(),
                "no map \"attic\"",
            ),
            (sight.what_would_see(thief, Vec2::NAN).err(), "not finite"),
            (
                sight.what_would_see(thief, SightPoint::facing(Vec2::ZERO, thief)).err(),
                "direction is zero",
            ),
            (sight.danger_map(rock, Team(1), Area::All).err(), "Rock has no `Target`"),
            (sight.danger_map(thief, Team(64), Area::All).err(), "past the limit"),
            (sight.nearest_unseen_tile(thief, Team(64), 5.0, None).err(), "past the limit"),
            (sight.danger_map(thief, Team(1), far_off.clone()).err(), "no tile in that area"),
            (sight.rooms_in(far_off).err(), "no tile in that area"),
            (sight.where_to_look(thief, rock).err(), "Thief has no `Searcher`"),
            (sight.where_could_be(rock, thief).err(), "Rock has no `Observer`"),
        ];
        for (error, cause) in errors {
            assert!(
                error.as_ref().is_some_and(|error| error.to_string().contains(cause)),
                "{error:?}: {cause}"
            );
        }
    });
}

#[test]
fn a_danger_map_has_no_answer_for_another_map() {
    let mut game = Game::new();
    let hall = game.map(&["....."]);
    game.set(hall, SightMap::named("hall"));
    game.add((Observer::new(9.0), Team(1), at(0, 0)));
    let thief = game.add((Target, at(4, 0)));
    game.update();
    let danger = game.sight(|sight| sight.danger_map(thief, Team(1), Area::All)).unwrap();
    assert_eq!(danger.is_seen(SightPoint::on_map("hall", uvec2(2, 0))), Some(true));
    assert_eq!(danger.is_seen(SightPoint::on_map("cellar", uvec2(2, 0))), None);
}
