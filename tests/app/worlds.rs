//! Maps that are joined into a world: what crosses their seams, and what is left out.

use crate::{counting_allocator::Usage, harness::*};

fn with_world() -> (Game, Entity) {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    (game, world)
}

#[test]
fn sight_and_tints_cross_seams_and_come_back_with_their_chunk() {
    let mut game = Game::new();
    let world = game.add((SightWorld::default(), FogOfWar::default()));
    let west = game.tilemap(&["#..."], (ChildOf(world), at(-4, 0)));
    let east = game.tilemap(&["..#..."], (ChildOf(world), at(0, 0)));
    let player = game.add((Observer::new(9.0), at(-1, 0)));
    let [near, far] = [1, 3].map(|x| game.add((Target, at(x, 0))));
    game.update();
    assert_eq!([game.tints(&west), game.tints(&east)], [["VVVV"], ["VVV..."]]);
    assert_eq!((game.is_visible(near), game.is_visible(far)), (true, false));
    let why = game.explain(player, far);
    assert_eq!(
        (why.blocking_tile.map(|tile| *tile), why.blocking_position),
        (Some(uvec2(2, 0)), Some(vec2(2.0, 0.0)))
    );

    east.rows.concat().into_iter().chain([east.map]).for_each(|it| _ = game.despawn(it));
    game.set(player, Observer::new(1.0));
    game.update();
    assert_eq!(game.fog_along(-4..5), "eeVVeee..");
    // The same ground may come back in other pieces.
    let pieces = [0, 2].map(|x| game.tilemap(&[".."], (ChildOf(world), at(x, 0))));
    game.update();
    assert_eq!(pieces.map(|tiles| game.tints(&tiles)), [["Ve"], ["e."]]);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn unloaded_ground_blocks_unless_the_world_is_open() {
    let (mut game, world) = with_world();
    for x in [0, 6] {
        game.chunk(world, (x, 0), &["..."]);
    }
    let player = game.add((Observer::new(9.0), at(1, 0)));
    let rat = game.add((Target, at(7, 0)));
    game.update();
    assert_eq!(
        (game.fog_along(0..9), game.reasons(player, rat)),
        ("VVV......".into(), vec![Reason::Unloaded])
    );
    game.sight(|sight| {
        assert_eq!(sight.is_wall(vec2(4.0, 0.0)), Ok(true));
        let hit = sight.cast_ray(player, rat).unwrap().unwrap();
        assert_eq!((hit.distance, hit.reason, hit.tile), (1.5, Reason::Unloaded, None));
    });

    game.set(world, SightWorld::default().with_open_when_unloaded(true));
    game.update();
    assert_eq!((game.fog_along(0..9), game.is_visible(rat)), ("VVV...VVV".into(), true));
}

#[test]
fn nobody_sees_far_from_all_that_is_loaded_unless_the_world_is_open() {
    for (is_open, x) in [(false, 64), (false, 65), (false, 66), (false, 5000), (true, 5000)] {
        let mut game = Game::new();
        let world = game.add(SightWorld::default().with_open_when_unloaded(is_open));
        game.chunk(world, (0, 0), &["..."]);
        game.add((Observer::new(9.0), at(x, 0)));
        game.add((Observer::new(9.0), ExactSight, at(x, 0)));
        let rat = game.add((Target, at(x + 4, 0)));
        game.update();
        assert_eq!(game.is_visible(rat), is_open, "at {x}");
    }
}

#[test]
fn a_chunk_that_is_loading_blocks_and_is_not_explored_even_in_an_open_world() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default().with_open_when_unloaded(true));
    let chunks = [0, 3, 6].map(|x| game.chunk(world, (x, 0), &["..."]));
    game.set(chunks[1], MapLoading);
    game.add((Observer::new(9.0), at(1, 0)));
    game.add((Flare::new(0.0, seconds(9.0)), at(4, 0)));
    // It would see out of the chunk's rim, past walls that are still to come.
    game.add((Observer::new(2.0), at(5, 0)));
    game.run(2);
    assert_eq!(game.fog_along(0..9), "VVV......");

    game.get_mut::<MapWalls>(chunks[1]).unwrap().set((0, 0), true);
    game.unset::<MapLoading>(chunks[1]);
    game.update();
    assert_eq!(game.fog_along(0..9), "VVVVVVVV.");
}

#[test]
fn fixed_steps_wait_for_the_walls_of_a_chunk_that_was_just_loaded() {
    let mut game = Game::with(SightlinePlugin::new(FixedPostUpdate));
    game.insert_resource(Time::<Fixed>::from_seconds(0.03));
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["..."]);
    game.add((Observer::new(20.0), at(0, 0)));
    let load = move |mut commands: Commands| {
        let size = (TilemapSize::new(5, 1), TilemapGridSize::new(1.0, 1.0));
        let tilemap = commands.spawn((size, at(3, 0), ChildOf(world))).id();
        commands.spawn((TilePos::new(1, 0), TilemapId(tilemap)));
    };
    let add_walls = |tiles: Query<Entity, Added<TilemapId>>, mut commands: Commands| {
        tiles.iter().for_each(|tile| _ = commands.entity(tile).insert(Opaque));
    };
    game.app.add_systems(PreUpdate, load.run_if(run_once)).add_systems(Update, add_walls);
    game.run(2);
    assert_eq!(game.fog_along(0..8), "VVVVV...");
}

#[test]
fn the_layers_of_a_chunk_are_found_however_they_are_grouped() {
    for grouping in ["siblings", "levels", "one folder"] {
        let mut game = Game::new();
        let world = game.add((SightWorld::default(), FogOfWar::default()));
        let folder = game.add((ChildOf(world), at(0, 0)));
        let layers = [(-4, "...."), (0, ".#..")].map(|(x, walls)| {
            let parent = match grouping {
                "siblings" => world,
                "levels" => game.add((ChildOf(world), at(0, 0))),
                _ => folder,
            };
            if grouping != "siblings" {
                game.tilemap(
                    &[".."],
                    (ChildOf(parent), TilemapGridSize::new(2.0, 1.0), at(f64::from(x) + 0.5, 0)),
                );
            }
            ["....", walls].map(|row| game.tilemap(&[row], (ChildOf(parent), at(x, 0))))
        });
        game.add((Observer::new(9.0), at(-2, 0)));
        game.update();
        let tints = layers.map(|chunk| chunk.map(|layer| game.tints(&layer).concat()));
        assert_eq!(
            (tints, warnings()),
            ([["VVVV"; 2], ["VV.."; 2]].map(|it| it.map(String::from)), vec![]),
            "{grouping}"
        );
    }
}

#[test]
fn a_map_that_cannot_join_gets_one_warning_and_joins_when_it_can() {
    let misfits = [
        (at(3.5, 0), MapGrid::new(uvec2(3, 1)), "does not line up"),
        (at(3, 0), MapGrid::new(uvec2(3, 1)).with_tile_size(Vec2::splat(1.5)), "does not line up"),
        (at(3, 0), MapGrid::new(uvec2(3, 1)).with_shape(GridShape::HexRow), "does not line up"),
        (at(2, 0), MapGrid::new(uvec2(3, 1)), "overlap"),
        (at(1e7, 0), MapGrid::new(uvec2(3, 1)), "over 2^23"),
    ];
    for (place, grid, fault) in misfits {
        let (mut game, world) = with_world();
        game.chunk(world, (0, 0), &["..."]);
        game.update();
        let misfit = game.add((grid, place, ChildOf(world)));
        game.add((Observer::new(9.0), at(0, 0)));
        game.add((Target, at(2, 0)));
        game.run(3);
        assert_one_warning(&[&format!("Entity {misfit} "), fault]);
        assert_eq!(game.resource::<Explored>().of("").count(), 3);

        game.set(misfit, (MapGrid::new(uvec2(3, 1)), at(3, 0)));
        game.update();
        assert_eq!(game.fog_along(0..6), "VVVVVV");
    }
}

#[test]
fn a_level_takes_the_place_of_one_that_it_overlapped() {
    let (mut game, world) = with_world();
    game.chunk(world, (0, 0), &["..."]);
    let [old, _] = ["#..", ".#."].map(|row| {
        let level = game.add((ChildOf(world), at(0, 0)));
        game.chunk(level, (3, 0), &[row]);
        game.update();
        level
    });
    game.add((Observer::new(9.0), at(0, 0)));
    game.update();
    assert_one_warning(&["overlap", "SightWorld::named"]);
    assert_eq!(game.fog_along(0..6), "VVVV..");
    game.despawn(old);
    game.update();
    assert_eq!(game.fog_along(0..6), "VVVVV.");
}

#[test]
fn floors_over_each_other_are_worlds_of_their_own() {
    let mut game = Game::new();
    let project = game.add((SightWorld::default(), FogOfWar::default()));
    let [ground, cellar] = ["ground", "cellar"].map(|floor| {
        [0, 2].map(|x| {
            let level = game.add((SightWorld::named(floor), ChildOf(project), at(x, 0)));
            game.tilemap(&[".."], ChildOf(level))
        })
    });
    let player = game.add((Observer::new(2.0), OnMap::new("cellar"), at(0, 0)));
    game.update();
    game.set(player, (OnMap::new("ground"), at(3, 0)));
    game.update();
    let tints = [ground, cellar].map(|floor| floor.map(|it| game.tints(&it).concat()).concat());
    assert_eq!((tints, warnings()), ([".VVV", "eee."].map(String::from), vec![]));
    assert!(game.resource::<Explored>().worlds().eq(["cellar", "ground"]));
}

#[test]
fn a_world_that_moves_takes_its_fog_along_and_a_chunk_that_is_reused_does_not() {
    let (mut game, world) = with_world();
    let chunks = [0, 3].map(|x| game.chunk(world, (x, 0), &["..."]));
    let player = game.add((Observer::new(1.0), at(3, 0)));
    game.update();
    game.despawn(player);
    game.set(chunks[1], at(-3, 0));
    game.update();
    assert_eq!(game.fog_along(-3..6), ".....eee.");
    game.set(world, at(100.25, 0));
    game.update();
    assert_eq!((game.fog_along(97..106), warnings()), (".....eee.".into(), vec![]));
}

#[test]
fn queries_name_the_chunk_and_search_across_seams() {
    let (mut game, world) = with_world();
    for (name, x, row) in [("west", -3, "..."), ("east", 0, "#..")] {
        let chunk = game.chunk(world, (x, 0), &[row]);
        game.set(chunk, SightMap::named(name));
    }
    let guard = game.add((Observer::new(9.0), OnMap::new("east"), at(-3, 0)));
    game.add((Passage::Door, at(0, 0)));
    game.update();
    game.sight(|sight| {
        let place = vec2(-1.0, 0.0);
        assert_eq!(
            (sight.map_at(place), sight.tile_at(place).map(|tile| *tile)),
            (Ok("west"), Ok(uvec2(2, 0)))
        );
        assert_eq!(
            (sight.map_at(guard).ok(), sight.map_at(vec2(9.0, 9.0))),
            (Some("west"), Ok(""))
        );
        assert_eq!(sight.tile_center(SightPoint::on_map("west", uvec2(1, 0))), Ok(vec2(-2.0, 0.0)));
        assert_eq!(sight.tile_center(uvec2(7, 2)), Ok(vec2(7.0, 2.0)));
        assert_eq!(
            sight.tile_center(
                sight.nearest_unseen_tile(place, Team(0), 9.0, None).unwrap().unwrap()
            ),
            Ok(vec2(1.0, 0.0))
        );
    });
}

#[test]
fn a_memory_outlasts_its_chunk() {
    let (mut game, world) = with_world();
    let chunks = [0, 3].map(|x| game.chunk(world, (x, 0), &["..."]));
    let player = game.add((Observer::new(9.0), at(0, 0)));
    let rat = game.add((Remembered::default(), ChildOf(chunks[1]), at(0, 0)));
    game.update();
    game.despawn(chunks[1]);
    game.run(40);
    let memory = game.resource::<LastSeen>().get(Team(0), rat).unwrap();
    assert_eq!((memory.position, memory.map()), (vec2(3.0, 0.0), Some("@3,0")));

    game.chunk(world, (3, 0), &["..."]);
    game.set(player, at(1, 0));
    game.update();
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 0);
}

#[test]
fn a_chunk_that_streams_in_leaves_the_other_tiles_alone() {
    let mut game = Game::new();
    let world = game.add((SightWorld::default(), FogOfWar::default()));
    game.tilemap(&["....."], ChildOf(world));
    game.add((Observer::new(2.0), at(0, 0)));
    game.run(2);
    let far = game.tilemap(&["."], (ChildOf(world), at(500, 0)));
    assert_eq!(game.written_in_update::<TileColor>(), [far.at(0, 0)]);
}

#[test]
fn memory_follows_what_is_loaded_however_far_apart_that_lies() {
    let mut game = Game::bare(SightlinePlugin::default());
    let world = game.add((SightWorld::default().with_open_when_unloaded(true), Ambient(0.5)));
    game.update();
    let before = Usage::now();
    let [a, b] = [-1_000_000, 1_000_000].map(|x| {
        let chunk = game.chunk(world, (x, x), &["...#...."; 8]);
        game.set(chunk, MapElevation::from_fn(UVec2::splat(8), |_| 0.25));
        game.add((Haze(0.1), at(x + 5, x + 5)));
        game.add((Observer::new(5.0), LightSource::new(4.0), Target, at(x + 1, x + 1)))
    });
    game.update();
    assert_eq!(game.resource::<Explored>().of("").count(), 2 * 21);
    assert_eq!(
        game.sight(|sight| sight.cast_ray(a, b)).unwrap().unwrap().tile.as_deref(),
        Some(&uvec2(3, 3))
    );
    assert!(Usage::now().peak - before.held < 2 << 20);
}

#[test]
fn a_range_of_any_length_finds_targets_and_says_where_its_fog_ends() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default().with_open_when_unloaded(true));
    for x in [0, 4000, 9000] {
        game.chunk(world, (x, 0), &["."]);
    }
    game.add((Observer::new(f32::MAX), at(0, 0)));
    let rat = game.add((Target, at(9000, 0)));
    game.update();
    assert_eq!((game.is_visible(rat), game.resource::<Explored>().of("").count()), (true, 2));
    assert_one_warning(&["fog ends after 4096 tiles"]);
}

#[test]
fn what_is_for_one_map_or_a_whole_world_gets_a_warning_on_the_other() {
    let set_ups: [(fn(&mut Game, Entity, Entity) -> Entity, _); 4] = [
        (
            |game, world, _| game.entity_mut(world).insert(MapWalls::new(UVec2::ONE)).id(),
            "each chunk its own",
        ),
        (|game, _, chunk| game.entity_mut(chunk).insert(Ambient(0.5)).id(), "on the `SightWorld`"),
        (
            |game, world, _| {
                let image = game.resource::<Assets<Image>>().reserve_handle();
                game.entity_mut(world).insert(FogTexture::new(image)).id()
            },
            "`FogTexture::with_size`",
        ),
        (
            |game, _, _| {
                let other = game.add(SightWorld::default());
                game.chunk(other, (9, 9), &["."])
            },
            "its own name",
        ),
    ];
    for (set_up, cure) in set_ups {
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        let chunk = game.chunk(world, (0, 0), &["."]);
        let entity = set_up(&mut game, world, chunk);
        game.run(3);
        assert_one_warning(&[&format!("Entity {entity} "), cure]);
    }
}

#[test]
fn walls_still_hide_targets_from_a_range_that_is_past_the_limit() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["..#.."]);
    game.chunk(world, (9000, 0), &["....."]);
    game.add((Observer::new(10_000.0), at(0, 0)));
    let [near, hidden] = [1, 3].map(|x| game.add((Target, at(x, 0))));
    game.update();
    assert_eq!((game.is_visible(near), game.is_visible(hidden)), (true, false));
}

#[test]
fn an_explanation_names_a_position_and_bad_hills_warn_once_for_all_chunks() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    for (x, row) in [(0, "..."), (3, ".#.")] {
        let chunk = game.chunk(world, (x, 0), &[row]);
        game.set(chunk, MapElevation::from_fn(uvec2(3, 1), |_| -1.0));
    }
    let (scout, rat) = (game.add((Observer::new(9.0), at(0, 0))), game.add((Target, at(5, 0))));
    game.update();
    assert!(
        game.explain(scout, rat)
            .to_string()
            .contains("blocked by a wall at the position (4.0, 0.0)")
    );
    assert_one_warning(&["MapElevation"]);
    let pit = MapElevation::from_fn(uvec2(3, 1), |_| -1.0);
    game.add((SightMap::named("mine"), MapGrid::new(uvec2(3, 1)), pit, at(0, 50)));
    game.update();
    assert_one_warning(&["MapElevation"]);
    assert!(game.get::<Visibility>(world).is_some(), "Bevy warns about chunks under one without");
}

#[test]
fn nobody_sees_across_the_gaps_of_an_open_world_that_is_loading() {
    let mut game = Game::new();
    let world = game.add((SightWorld::default().with_open_when_unloaded(true), MapLoading));
    game.chunk(world, (0, 0), &["...."]);
    game.add((Observer::new(9.0), at(20, 0)));
    let thief = game.add((Target, at(24, 0)));
    game.run(2);
    assert!(!game.is_visible(thief));
    game.unset::<MapLoading>(world);
    game.update();
    assert!(game.is_visible(thief));
}
