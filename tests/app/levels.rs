//! Several layers in one map, and several maps in one world.

use crate::harness::*;

fn named(name: &str) -> impl Bundle {
    (SightMap::named(name), FogOfWar::default())
}

#[test]
fn all_layers_under_a_level_are_tinted_and_any_can_hold_walls() {
    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), at(100, 0)));
    game.add((Observer::new(9.0), at(100, 0)));
    game.update();
    let floor = game.tilemap(&["....."], ChildOf(level));
    let walls = game.tilemap(&["..#.."], ChildOf(level));
    game.update();
    assert_eq!([game.tints(&floor), game.tints(&walls)], [["VVV.."]; 2]);

    let late = game.tilemap(&["....."], ChildOf(level));
    game.despawn(floor.map);
    game.update();
    assert_eq!(game.tints(&late), ["VVV.."]);
}

#[test]
fn layers_with_other_grids_follow_the_map_and_can_block_it() {
    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), at(0, 0)));
    game.tilemap(&["........"; 2], ChildOf(level));
    let player = game.add((Observer::new(9.0), at(0, 0)));
    game.update();
    let coarse =
        game.tilemap(&["..#."], (ChildOf(level), TilemapGridSize::new(2.0, 2.0), at(0.5, 0.5)));
    let fine = game
        .tilemap(&["............"], (ChildOf(level), TilemapGridSize::new(0.5, 0.5), at(-0.25, 0)));
    game.update();
    assert_eq!(game.fog(), ["VVVVVeee"; 2]);
    assert_eq!(
        (game.tints(&coarse), game.tints(&fine)),
        (vec!["VVVe".into()], vec!["VVVVVVVVVVee".into()])
    );

    game.set(player, (Observer::new(0.0), at(3, 0)));
    game.update();
    assert_eq!(
        (game.tints(&coarse), game.tints(&fine)),
        (vec!["eVee".into()], vec!["eeeeeeVVeeee".into()])
    );
}

#[test]
fn sight_does_not_cross_between_maps() {
    let mut game = Game::new();
    let west = game.tilemap(&["..."], named("west"));
    let east = game.tilemap(&["..."], (named("east"), at(3, 0)));
    let player = game.add((Observer::new(9.0), at(2, 0)));
    let neighbour = game.add((Target, at(3, 0)));
    game.update();
    assert_eq!([game.tints(&west), game.tints(&east)], [["VVV"], ["..."]]);
    let answer = game.sight(|sight| sight.explain(player, neighbour));
    assert!(matches!(answer, Err(SightError::DifferentMaps(_))));

    game.set(player, OnMap::new("east"));
    game.update();
    assert_eq!([game.fog_of("west"), game.fog_of("east")], [["eee"], ["VVV"]]);
    assert!(game.is_visible(neighbour));

    game.set(player, OnMap::new("north"));
    game.update();
    assert!(!game.is_visible(neighbour));
}

#[test]
fn a_child_is_on_its_ancestors_map_even_where_maps_overlap() {
    let mut game = Game::new();
    game.tilemap(&["..."], named("ground"));
    let attic = game.tilemap(&["..."], named("attic"));
    game.add((Observer::new(0.0), at(1, 0), ChildOf(attic.map)));
    game.update();
    assert_eq!([game.fog_of("ground"), game.fog_of("attic")], [["..."], [".V."]]);
}

#[test]
fn a_map_that_comes_back_finds_its_record_and_one_of_another_size_does_not() {
    let mut game = Game::new();
    let player = game.add((Observer::new(0.0), at(0, 0)));
    for (x, row, expected) in [(0, "...", "V.."), (1, "....", ".V.."), (2, "...", "e.V")] {
        let tiles = game.tilemap(&[row], named("cellar"));
        game.set(player, at(x, 0));
        game.update();
        assert_eq!(game.tints(&tiles), [expected]);
        game.despawn(tiles.map);
        game.update();
    }
    assert_eq!(game.resource::<Explored>().of("cellar").count(), 2);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn questions_say_which_map_they_are_about() {
    let mut game = Game::new();
    for (name, x) in [("west", 0), ("east", 10)] {
        let map = game.map(&["..."]);
        game.set(map, (SightMap::named(name), at(x, 0)));
    }
    let scout = game.add((Observer::new(1.0), at(11, 0)));
    game.update();
    game.sight(|sight| {
        let place = vec3(11.0, 0.0, 5.0);
        assert_eq!((sight.map_at(place), sight.map_at(scout).ok()), (Ok("east"), Some("east")));
        let tile = SightPoint::on_map("east", sight.tile_at(place).unwrap());
        assert_eq!(sight.tile_center(tile), Ok(place.xy()));
        assert!(matches!(
            sight.line_of_sight(Vec2::ZERO, place),
            Err(SightError::DifferentMaps(_))
        ));
        assert_eq!(
            sight.nearest_unseen_tile(place, Team(0), f32::NAN, None),
            Err(SightError::BadLength)
        );
    });
}

#[test]
fn an_entity_that_the_game_hid_from_queries_survives_losing_its_map() {
    #[derive(Component)]
    struct Asleep;
    let mut game = Game::with((
        |app: &mut App| app.register_disabling_component::<Asleep>(),
        SightlinePlugin::default(),
    ));
    let maps = [("a", 0), ("b", 10)].map(|(name, x)| {
        let map = game.map(&["..."]);
        game.set(map, (SightMap::named(name), at(x, 0)));
        map
    });
    let unit = game.add((Observer::new(1.0), Target, at(10, 0)));
    game.update();
    game.set(unit, Asleep);
    game.despawn(maps[0]);
    game.update();
    game.unset::<Asleep>(unit);
    game.set(unit, Team(0));
    game.update();
    game.set(unit, at(11, 0));
    game.update();
    assert_eq!(game.fog_of("b"), ["VVV"]);
}

#[test]
fn a_disabling_component_of_the_games_own_takes_an_observer_and_a_wall_out() {
    #[derive(Component)]
    struct Asleep;
    let plugin = |app: &mut App| app.register_disabling_component::<Asleep>();
    let mut game = Game::with((plugin, SightlinePlugin::default()));
    game.map(&["..."]);
    let scout = game.add((Observer::new(5.0), at(0, 0)));
    let wall = game.add((Opaque, at(1, 0)));
    game.update();
    for (sleeper, fog) in [(wall, "VVV"), (scout, "eee")] {
        game.set(sleeper, Asleep);
        game.update();
        assert_eq!(game.fog(), [fog]);
    }
}

#[test]
fn fog_above_a_map_of_another_name_gives_nothing_away_and_says_why() {
    let mut game = Game::new();
    let world = game.add((FogOfWar::default(), at(0, 0)));
    let tiles = game.tilemap(&["..."], (SightMap::named("cellar"), ChildOf(world)));
    game.add((Observer::new(1.0), at(0, 0)));
    game.run(3);
    assert_eq!(game.tints(&tiles), ["..."]);
    assert!(matches!(&warnings()[..], [warning] if warning.contains("cellar")));

    game.set(tiles.map, FogOfWar::default());
    game.update();
    assert_eq!(game.tints(&tiles), ["VV."]);
}

#[test]
fn an_edit_between_levels_is_for_the_next_one_and_the_team_that_made_it() {
    let mut game = Game::new();
    let first = game.tilemap(&["..."], named("first"));
    let player = game.add((Observer::new(0.0), at(0, 0)));
    game.update();
    [first.map, player].into_iter().for_each(|entity| _ = game.despawn(entity));
    game.update();
    game.resource_mut::<Explored>().reveal(Area::All);
    game.insert_resource(LocalTeam(Team(1)));
    game.tilemap(&["..."], named("second"));
    game.update();
    let scopes = [("first", Team(0)), ("second", Team(0)), ("second", Team(1))];
    assert_eq!(scopes.map(|scope| game.resource::<Explored>().of(scope).count()), [1, 3, 0]);
}

#[test]
fn fog_means_the_same_map_and_team_right_after_a_load() {
    let mut game = Game::new();
    game.insert_resource(LocalTeam(Team(1)));
    game.tilemap(&["..."], named("halls"));
    let cellar = game.tilemap(&["..."], (named("cellar"), at(10, 0)));
    game.update();
    game.resource_mut::<Explored>().of_mut("cellar").reveal(Area::All);
    game.resource_mut::<Explored>().of_mut("halls").reveal(Area::Circle(UVec2::ZERO.into(), 0.0));
    game.despawn(cellar.map);
    game.update();
    let save = serde_json::to_value(game.resource::<Explored>()).unwrap();
    game.insert_resource(Explored::load(save).unwrap());
    assert_eq!(game.fog(), ["e.."]);
}

#[test]
fn an_edit_in_the_frame_of_a_swap_is_for_the_new_map() {
    for (name, resets) in [("level", true), ("level", false), ("other", true)] {
        let mut game = Game::new();
        let old = game.add((SightMap::named("level"), MapGrid::new(UVec2::splat(16))));
        game.update();
        game.despawn(old);
        game.add((SightMap::named(name), MapGrid::new(UVec2::splat(24))));
        if resets {
            game.resource_mut::<Explored>().reset();
        }
        game.resource_mut::<Explored>().reveal(Area::All);
        game.update();
        assert_eq!(game.resource::<Explored>().count(), 576);
        let saved = serde_json::to_value(game.resource::<Explored>()).unwrap();
        assert_eq!(saved["maps"].as_array().unwrap().len(), 1, "the old map got nothing");
    }
}

#[test]
fn an_edit_on_the_way_out_of_a_level_stays_with_it() {
    let mut game = Game::new();
    let first = game.tilemap(&["..."], named("first"));
    game.update();
    game.resource_mut::<Explored>().reveal(Area::All);
    game.despawn(first.map);
    game.tilemap(&["...."], named("second"));
    game.update();
    assert_eq!(
        ["first", "second"].map(|name| game.resource::<Explored>().of(name).count()),
        [3, 0]
    );
}

#[test]
fn fixed_steps_wait_for_the_walls_of_a_tilemap_that_was_just_loaded() {
    let mut game = Game::with(SightlinePlugin::new(FixedPostUpdate));
    game.insert_resource(Time::<Fixed>::from_seconds(0.03));
    let load = |mut commands: Commands| {
        let size = (TilemapSize::new(13, 1), TilemapGridSize::new(1.0, 1.0));
        let tilemap = commands.spawn((size, FogOfWar::default(), Transform::IDENTITY)).id();
        commands.spawn((TilePos::new(3, 0), TilemapId(tilemap)));
    };
    let add_walls = |tiles: Query<Entity, Added<TilemapId>>, mut commands: Commands| {
        tiles.iter().for_each(|tile| _ = commands.entity(tile).insert(Opaque));
    };
    game.app.add_systems(PreUpdate, load.run_if(run_once)).add_systems(Update, add_walls);
    let spotted = game.record(|event: &Spotted| event.target);
    game.add((Observer::new(20.0), Sees::all(), at(0, 0)));
    game.add((Target, at(5, 0)));
    game.run(2);
    assert_eq!(spotted.take(), []);
    assert_eq!((game.resource::<Explored>().count(), warnings()), (4, vec![]));
}

#[test]
fn a_map_that_is_loading_is_held_back() {
    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), MapLoading, at(0, 0)));
    let tiles = game.tilemap(&["....."], ChildOf(level));
    game.add((Observer::new(9.0), at(0, 0)));
    let rat = game.add((Target, at(1, 0)));
    game.run(3);
    assert_eq!((game.tints(&tiles), game.is_visible(rat)), (vec![".....".into()], false));

    game.set(tiles.at(2, 0), Opaque);
    game.unset::<MapLoading>(level);
    game.update();
    assert_eq!((game.tints(&tiles), game.is_visible(rat)), (vec!["VVV..".into()], true));
}

#[test]
fn a_disabled_parent_keeps_its_walls_darkness_and_fog_while_its_map_stays() {
    let mut game = Game::new();
    let walls = MapWalls::from_fn(uvec2(7, 1), |tile| tile.x == 2);
    let level = game.add((walls, Ambient(0.0), FogOfWar::default(), at(0, 0)));
    let tiles = game.tilemap(&["......."], ChildOf(level));
    game.add((Observer::new(9.0), Perception::default().with_dark_range(2.0), at(3, 0)));
    game.update();
    game.set(level, Disabled);
    game.run(2);
    assert_eq!([game.fog(), game.tints(&tiles)], [["..VVVV."]; 2]);
}

#[test]
fn a_hierarchy_can_be_of_any_depth() {
    let mut game = Game::bare(SightlinePlugin::default());
    game.map(&["......"]);
    let root = game.add(at(0, 0));
    let leaf = (0..5120).fold(root, |parent, _| game.add((at(1.0 / 1024.0, 0), ChildOf(parent))));
    game.set(leaf, Observer::new(0.0));
    game.update();
    assert_eq!(game.fog(), [".....V"]);

    game.set(root, ChildOf(leaf));
    game.update();
    assert!(game.sight(|sight| sight.map_at(leaf).is_ok()), "a cycle does not hang");
}

#[test]
fn a_map_that_comes_or_goes_leaves_the_others_alone() {
    let mut game = Game::with_assets();
    game.tilemap(&["....."], named("home"));
    game.add((Observer::new(2.0), DrawCone::default(), at(0, 0)));
    game.run(2);
    let visitor = game.tilemap(&["."], (named("visitor"), at(50, 0)));
    assert_eq!(game.written_in_update::<TileColor>(), [visitor.at(0, 0)]);
    game.despawn(visitor.map);
    assert_eq!(game.written_in_update::<TileColor>(), []);
    assert_eq!(game.resource::<VisibleTiles>().of("home").entered().count(), 0);
}

#[test]
fn each_of_many_maps_is_found_by_place() {
    let (mut game, mut rng) = (Game::new(), Rng::with_seed(1));
    let corners: Vec<_> = (0..100)
        .map(|index| vec2((index % 10) as f32, (index / 10) as f32) * 300.0 - 1500.0)
        .collect();
    let mut maps: Vec<_> = (corners.iter().enumerate())
        .map(|(index, corner)| {
            let grid = MapGrid::new(uvec2(rng.u32(1..70), rng.u32(1..70)))
                .with_tile_size(Vec2::splat(rng.f32() * 4.0 + 0.01));
            (
                game.add((SightMap::named(index.to_string()), grid, at(corner.x, corner.y))),
                index,
                grid,
            )
        })
        .collect();
    for shift in [0.0, 300.0, 310.0] {
        game.despawn(maps.swap_remove(rng.usize(..maps.len())).0);
        maps.iter().for_each(|&(map, index, _)| {
            game.set(map, at(corners[index].x + shift, corners[index].y))
        });
        game.update();
        game.sight(|sight| {
            for (_, index, grid) in &maps {
                let tile = uvec2(rng.u32(..grid.size.x), rng.u32(..grid.size.y));
                let point = corners[*index] + vec2(shift, 0.0) + tile.as_vec2() * grid.tile_size;
                assert_eq!(
                    (sight.map_at(point), sight.tile_at(point).map(|tile| *tile)),
                    (Ok(&*index.to_string()), Ok(tile))
                );
            }
        });
    }
}
