//! What an observer notices, what it sees through, and the senses that are not sight.

use crate::harness::*;

const PEOPLE: u32 = SightLayers::DEFAULT.0;
const BODIES: u32 = 1 << 1;
const GLASS: u32 = 1 << 2;

fn guard(game: &mut Game, extras: impl Bundle) -> Entity {
    let awareness = Awareness::new(seconds(1.0)).with_at_range(1.0);
    game.add((Observer::new(9.0), Team(1), awareness, at(0, 0), extras))
}

fn meter(game: &Game, guard: Entity, target: Entity) -> f32 {
    (game.the::<Awareness>(guard).value(target) * 100.0).round() / 100.0
}

#[test]
fn only_the_officer_sees_through_a_disguise() {
    let mut game = Game::new();
    game.map(&["......"]);
    let [soldier, officer] = [PEOPLE, u32::MAX]
        .map(|layers| guard(&mut game, Perception::default().with_notices(layers)));
    let thief = game.add((Target, SightLayers(1 << 31), at(3, 0)));
    game.update();
    assert_eq!([soldier, officer].map(|it| meter(&game, it, thief)), [0.0, 0.1]);
    assert_eq!(game.reasons(soldier, thief), [Reason::NotNoticed]);
    assert!(game.explain(soldier, thief).to_string().contains("on no layer that is noticed"));
    assert_eq!(
        game.sight(|sight| sight.who_would_see(vec2(2.0, 0.0), Some(thief))),
        Ok(vec![officer])
    );

    game.despawn(officer);
    game.update();
    assert_eq!(
        (game.the::<SeenBy>(thief).is_empty(), game.fog_of(Team(1))),
        (true, vec!["VVVVVV".into()])
    );
    game.unset::<SightLayers>(thief);
    game.update();
    assert!(game.the::<Sees>(soldier).contains(thief));
}

#[test]
fn guards_ignore_loot_and_comrades_but_not_a_comrades_body() {
    let mut game = Game::new();
    let guard = guard(&mut game, Perception::default().with_suspects(BODIES));
    let loot = game.add((Neutral, at(1, 0)));
    let comrade = game.add((Target, Team(1), at(2, 0)));
    game.update();
    assert!(game.the::<SeenBy>(loot).contains(Team(1)) && !game.explain(guard, loot).is_enemy);
    assert_eq!(
        (game.the::<Sees>(guard).len(), game.the::<Awareness>(guard).targets().len()),
        (0, 0)
    );

    game.set(comrade, SightLayers(BODIES));
    game.set(guard, Sees::all());
    game.update();
    assert_eq!([loot, comrade].map(|it| meter(&game, guard, it)), [0.0, 0.1]);
    assert!(game.explain(guard, comrade).is_enemy);
}

#[test]
fn a_target_and_a_pair_scale_how_fast_a_meter_fills() {
    let mut game = Game::new();
    let [plain, keen, bribed] = [(); 3].map(|()| guard(&mut game, ()));
    let thief = game.add((Target, Conspicuous(2.0), at(3, 0)));
    game.get_mut::<Awareness>(keen).unwrap().set_rate(thief, 1.5);
    game.get_mut::<Awareness>(bribed).unwrap().set_rate(thief, 0.0);
    game.update();
    assert_eq!([plain, keen, bribed].map(|it| meter(&game, it, thief)), [0.2, 0.3, 0.0]);
    assert_eq!(game.explain(plain, thief).conspicuousness, 2.0);

    game.get_mut::<Awareness>(keen).unwrap().set_rate(thief, 0.0);
    game.run(40);
    assert_eq!(meter(&game, keen, thief), 0.0, "a meter that cannot fill drains");
    game.set(thief, Conspicuous(0.0));
    game.run(61);
    assert_eq!(meter(&game, plain, thief), 0.0);
    game.despawn(thief);
    game.update();
    assert_eq!(game.the::<Awareness>(bribed).rate(thief), 1.0);
}

#[test]
fn chosen_observers_pass_each_kind_of_obstacle() {
    let obstacles: [fn(&mut Game, Entity) -> Entity; 7] = [
        |game, _| game.add((Opaque, at(2, 0))),
        |game, _| game.add((Opaque, Height(3.0), at(2, 0))),
        |game, _| game.add((Occluder::circle(0.3), at(2, 0))),
        |game, _| game.add((Haze(20.0), at(2, 0))),
        |game, _| game.add((Foliage(9.0), at(2, 0))),
        |game, map| {
            game.entity_mut(map).insert(MapWalls::from_fn(uvec2(5, 1), |it| it.x == 2)).id()
        },
        |game, map| {
            let edges = MapEdges::from_fn(uvec2(5, 1), |it| (it.x == 2).then_some(Dir2::X));
            game.entity_mut(map).insert(edges).id()
        },
    ];
    for (index, (obstacle, is_exact)) in
        obstacles.iter().flat_map(|it| [(it, false), (it, true)]).enumerate()
    {
        let mut game = Game::new();
        let map = game.map(&["....."]);
        let obstacle = obstacle(&mut game, map);
        let eye = game.add((
            Observer::new(9.0),
            Perception::default().with_sees_through(u32::MAX),
            at(0, 0),
        ));
        game.set_if(is_exact, eye, ExactSight);
        let rat = game.add((Target, at(4, 0)));
        let sees = |game: &mut Game| {
            game.update();
            assert_eq!(game.fog()[0].ends_with('V'), game.is_visible(rat), "case {index}");
            game.is_visible(rat)
        };
        assert!(!sees(&mut game), "case {index}: one with no layers blocks everyone");
        game.set(obstacle, SightLayers(GLASS));
        assert!(sees(&mut game), "case {index}");
        assert_eq!(
            game.sight(|it| (it.line_of_sight(eye, rat), it.cast_ray(eye, rat))),
            (Ok(true), Ok(None))
        );
        game.set(eye, Perception::default().with_sees_through(BODIES));
        assert!(!sees(&mut game), "case {index}");
    }
}

#[test]
fn a_lamp_shines_through_a_window_that_it_sees_through() {
    let mut game = Game::new();
    let map = game.map(&["....."]);
    game.set(map, Ambient(0.0));
    game.add((Opaque, SightLayers(GLASS), at(2, 0)));
    let lamp = game.add((LightSource::new(9.0), at(0, 0)));
    for (layers, light) in [(0, 0.0), (GLASS, 1.0)] {
        game.set(lamp, Perception::default().with_sees_through(layers));
        game.update();
        assert_eq!(game.sight(|sight| sight.light_at((4, 0))), Ok(light));
    }
}

#[test]
fn a_forest_is_seen_into_and_out_of_but_never_through() {
    let cases = [
        (0, 2..6, "VVVV....."),
        (0, 2..3, "VVV......"),
        (3, 2..6, "VVVVVV..."),
        (5, 2..6, "...VVVVVV"),
    ];
    for ((x, forest, fog), range) in cases.iter().flat_map(|it| [(it, 9.0), (it, 1e6)]) {
        let mut game = Game::new();
        game.map(&["........."]);
        let trees = Vec::from_iter(forest.clone().map(|x| game.add((Foliage(2.0), at(x, 0)))));
        let eye = game.add((Observer::new(range), at(*x, 0)));
        let rats = Vec::from_iter((0..9).map(|x| game.add((Target, at(x, 0)))));
        game.update();
        assert_eq!(game.fog(), [*fog]);
        assert_eq!(
            String::from_iter(rats.iter().map(|&it| if game.is_visible(it) { 'V' } else { '.' })),
            *fog
        );
        if *x == 0 {
            let why = game.explain(eye, rats[8]);
            assert_eq!(
                (Vec::from_iter(why.reasons()), why.blocking_entity),
                (vec![Reason::Foliage], Some(trees[0]))
            );
            let cone = game.sight(|sight| sight.cone_triangles(eye)).unwrap();
            let on_row =
                cone.iter().filter(|it| it.vertices.iter().all(|point| point.y.abs() <= 0.5));
            let furthest = on_row.flat_map(|it| it.vertices).map(|it| it.x).fold(0.0, f32::max);
            assert!(
                (furthest - (fog.matches('V').count() as f32 - 0.5)).abs() < 1e-3 || range > 9.0
            );
        }
    }
}

#[test]
fn a_sense_finds_minds_through_walls_and_reveals_nothing() {
    let mut game = Game::new();
    let map = game.map(&["..#......"]);
    game.set(map, Ambient(0.0));
    let player =
        game.add((Observer::new(1.0), Sense::new(5.0).with_layers(PEOPLE), Target, at(0, 0)));
    let [near, hidden, far] = [1, 4, 7].map(|x| game.add((Target, at(x, 0))));
    let golem = game.add((Target, SightLayers(BODIES), at(4, 0)));
    game.update();
    let tags = |game: &Game| {
        [near, hidden, far, golem].map(|it| (game.is_visible(it), game.get::<Sensed>(it).is_some()))
    };
    assert_eq!(tags(&game), [(true, true), (false, true), (false, false), (false, false)]);
    assert_eq!((game.fog(), game.the::<Sense>(player).iter().len()), (vec!["VV.......".into()], 2));
    let why = game.explain(player, hidden);
    assert!(why.is_sensed && !why.is_seen() && why.to_string().contains("sensed"));
    let reasons = |game: &mut Game, it| {
        Vec::from_iter(game.sight(|sight| sight.explain_sense(player, it)).unwrap().reasons())
    };
    assert_eq!(
        [far, golem].map(|it| reasons(&mut game, it)),
        [[Reason::OutOfRange], [Reason::NotNoticed]]
    );

    game.unset::<Observer>(player);
    game.set(player, (Team(2), at(3, 0)));
    game.update();
    assert_eq!(
        (tags(&game), Vec::from_iter(game.the::<SensedBy>(far).iter())),
        ([(false, false); 4], vec![Team(2)])
    );
    game.despawn(player);
    game.update();
    assert_eq!(game.all_with::<SensedBy>(), []);
}

#[test]
fn a_flashlight_turns_with_its_entity() {
    let mut game = Game::new();
    let map = game.map(&["......."; 7]);
    game.set(map, Ambient(0.0));
    let guard =
        game.add((Observer::new(9.0), Perception::default().with_dark_range(0.0), at(3, 3)));
    game.set(guard, LightSource::new(2.9).with_fov_degrees(90.0));
    game.update();
    assert_eq!(game.fog()[1..6], [".....V.", "....VV.", "...VVV.", "....VV.", ".....V."]);
    game.set(guard, at(3, 3).with_rotation(Quat::from_rotation_z(90_f32.to_radians())));
    game.update();
    assert_eq!(game.fog()[1..6], [".....e.", "....ee.", "...Vee.", "..VVVe.", ".VVVVV."]);
}

#[test]
fn a_server_hears_of_each_start_and_stop_also_by_despawn() {
    let mut game = Game::new();
    let map = game.map(&["........"]);
    game.add((Observer::new(3.0), Team(1), at(0, 0)));
    let unit = game.add((Target, at(6, 0)));
    let news = |game: &mut Game| {
        game.update();
        let mut messages = game.resource_mut::<Messages<SeenByChanged>>();
        Vec::from_iter(messages.drain().map(|it| (it.target, it.team.0, it.is_seen)))
    };
    assert_eq!(news(&mut game), []);
    game.set(unit, at(2, 0));
    assert_eq!(news(&mut game), [(unit, 1, true)]);
    game.resource_mut::<Alliances>().set(Team(1), Team(3), true);
    game.set(unit, (Concealment(0.1), at(1, 0)));
    assert_eq!(news(&mut game), [(unit, 3, true)]);
    game.despawn(unit);
    game.despawn(map);
    assert_eq!(news(&mut game), [(unit, 1, false), (unit, 3, false)]);
}

#[test]
fn a_client_adds_a_memory_when_its_server_stops_sending_a_unit() {
    for was_in_sight in [true, false] {
        let mut game = Game::with_assets();
        game.map(&["........."]);
        let scout = game.add((Observer::new(if was_in_sight { 5.0 } else { 1.0 }), at(0, 0)));
        let unit = game.add((
            Ghost::new(Sprite::sized(Vec2::ONE)),
            Team(1),
            at(4, 0).with_scale(Vec3::splat(2.0)),
        ));
        game.update();
        game.resource_mut::<LastSeen>().remember(Team(0), unit, vec2(7.0, 0.0));
        game.despawn(unit);
        game.run(30);
        let memory = game.resource::<LastSeen>().get(Team(0), unit).unwrap();
        assert_eq!(
            (memory.position, memory.map(), memory.age),
            (vec2(7.0, 0.0), Some(""), seconds(3.0))
        );
        let [ghost] = game.all_with::<Sprite>()[..] else { panic!("there is one ghost") };
        let Transform { translation, scale, .. } = game.the(ghost);
        assert_eq!((translation.x, scale.x), (7.0, 2.0));

        game.set(scout, at(7, 0));
        game.update();
        assert_eq!((game.all_with::<Sprite>(), warnings()), (vec![], vec![]));
    }
}

#[test]
fn each_bad_value_gets_one_warning_and_the_rest_carry_on() {
    for bad in [f32::NAN, -1.0, f32::INFINITY] {
        let edits: [(fn(&mut EntityWorldMut, f32), _); 6] = [
            (|it, bad| _ = it.insert((Target, Conspicuous(bad))), "Conspicuous"),
            (|it, bad| _ = it.insert(Foliage(bad)), "Foliage"),
            (|it, bad| _ = it.insert(Sense::new(bad)), "Sense range"),
            (
                |it, bad| _ = it.insert(LightSource::default().with_fov_degrees(bad)),
                "angle of light",
            ),
            (|it, bad| _ = it.insert(Hearing::default().with_threshold(bad)), "Hearing"),
            (|it, bad| _ = it.insert((Occluder::circle(0.1), Muffles(bad))), "Muffles"),
        ];
        for (edit, fault) in edits {
            let mut game = Game::new();
            game.map(&["....."; 2]);
            game.add((Observer::new(9.0), at(0, 0)));
            let [rat, faulty] = [0, 1].map(|y| game.add((Target, at(3, y))));
            edit(&mut game.entity_mut(faulty), bad);
            game.run(3);
            assert_one_warning(&[&format!("Entity {faulty} "), fault]);
            assert!(game.is_visible(rat));
        }
    }
}

#[test]
fn the_tags_of_a_sense_come_back_if_the_game_removes_them() {
    let mut game = Game::new();
    game.add((Sense::new(5.0), at(0, 0)));
    let target = game.add((Target, at(2, 0)));
    for remove in [Game::unset::<Sensed>, Game::unset::<SensedBy>] {
        game.run(3);
        remove(&mut game, target);
        game.update();
        assert_eq!([game.all_with::<Sensed>(), game.all_with::<SensedBy>()], [[target]; 2]);
    }
}
