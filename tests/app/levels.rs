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
    assert_eq!(
        game.sight(|sight| sight.explain(player, neighbour)),
        Err(SightError::DifferentMaps)
    );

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
        assert_eq!((sight.map_at(place), sight.map_of(scout)), (Ok("east"), Some("east")));
        let tile = SightPoint::on_map("east", sight.tile_at(place).unwrap());
        assert_eq!(sight.tile_center(tile), Ok(place.xy()));
        assert_eq!(sight.line_of_sight(Vec2::ZERO, place), Err(SightError::DifferentMaps));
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
    game.resource_mut::<Explored>().of_mut("halls").reveal(Area::Circle(UVec2::ZERO, 0.0));
    game.despawn(cellar.map);
    game.update();
    let save = SavedFog::from(game.resource::<Explored>());
    game.insert_resource(Explored::try_from(save).unwrap());
    assert_eq!(game.fog(), ["e.."]);
}
