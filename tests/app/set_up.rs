//! A natural first try that cannot work gets one warning, which names the entity and the cure.

use crate::harness::*;

#[track_caller]
fn assert_warns(game: &mut Game, entity: Entity, cure: &str) {
    game.run(60);
    assert_one_warning(&[&format!("Entity {entity} "), cure]);
}

#[track_caller]
fn assert_silent(game: &mut Game) {
    game.run(60);
    assert_eq!(warnings(), [""; 0]);
}

/// With nobody in it, a game with fog would get a warning about that too.
fn game_with_player() -> Game {
    let mut game = Game::new();
    game.add((Observer::new(1.0), Target, at(0, 0)));
    game
}

#[test]
fn tilemaps_side_by_side_under_one_fog() {
    let mut game = game_with_player();
    let world = game.add((FogOfWar::default(), at(0, 0)));
    let chunks = [0, 3, 6].map(|x| {
        let chunk = game.tilemap(&[".#."; 3], (ChildOf(world), at(x, 0))).map;
        game.update();
        chunk
    });
    assert_warns(&mut game, chunks[1], "put `SightWorld` on their parent");
}

#[test]
fn fog_with_nothing_to_tint_or_draw() {
    let mut game = Game::new();
    let camera = game.add((FogOfWar::default(), at(0, 0)));
    assert_warns(&mut game, camera, "on a tilemap or its parent");

    let mut game = game_with_player();
    let map = game.map(&["..."]);
    game.set(map, FogOfWar::default());
    assert_warns(&mut game, map, "FogOverlay");
}

#[test]
fn a_level_that_takes_a_moment_to_load_is_no_mistake() {
    let mut game = game_with_player();
    let level = game.add((FogOfWar::default(), at(0, 0)));
    game.add((Opaque, at(1, 0)));
    game.run(20);
    let tiles = game.tilemap(&["..#"], ChildOf(level));
    assert_silent(&mut game);
    let next_level = game.add((FogOfWar::default(), at(0, 0)));
    game.run(20);
    let next = game.tilemap(&["..#"], ChildOf(next_level));
    game.despawn(tiles.map);
    assert_silent(&mut game);
    game.despawn(next.map);
    assert_silent(&mut game);
}

#[test]
fn walls_or_haze_with_no_map_or_off_it() {
    let mut game = Game::new();
    let tiles = game.tilemap(&["###"], ());
    assert_warns(&mut game, tiles.at(0, 0), "Put `SightMap` or `FogOfWar` on the tilemap");

    let mut game = Game::new();
    game.map(&["..."]);
    game.add((Opaque, Covers(uvec2(5, 1)), at(4, 0)));
    let smoke = game.add((Haze(1.0), at(7, 0)));
    assert_warns(&mut game, smoke, "Move it onto the map");
}

#[test]
fn a_map_in_the_xz_plane() {
    let mut game = Game::new();
    let map = game.map(&["..#.."; 5]);
    game.set(map, Transform::from_rotation(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2)));
    assert_warns(&mut game, map, "with_plane(SightPlane::XZ)");
}

#[test]
fn a_child_with_no_team_under_a_guard_with_one() {
    for team_comes_late in [false, true] {
        let mut game = Game::new();
        let guard = game.add((Target, at(0, 0)));
        let neck = game.add((at(0, 0), ChildOf(guard)));
        let head = game.add((Observer::new(3.0), at(0, 0), ChildOf(neck)));
        game.add((Observer::new(3.0), Team(0), at(0, 0), ChildOf(guard)));
        game.run(team_comes_late.into());
        game.set(guard, Team(1));
        assert_warns(&mut game, head, "give it a `Team`");
    }
}

#[test]
fn an_entity_on_two_maps_at_once() {
    let mut game = Game::new();
    for name in ["cellar", "hall"] {
        game.tilemap(&[".#."], SightMap::named(name));
    }
    game.add((Observer::new(3.0), OnMap::new("hall"), at(0, 0)));
    let player = game.add((Observer::new(3.0), at(0, 0)));
    game.update();
    game.add((Target, at(2, 0)));
    assert_warns(&mut game, player, "OnMap");
}

#[test]
fn tall_isometric_pictures_need_to_be_told_where_the_ground_is() {
    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), at(0, 0)));
    let art = (TilemapGridSize::new(232.0, 110.0), TilemapTileSize::new(256.0, 352.0));
    let tiles = game.tilemap(&["..."; 3], (ChildOf(level), TILEMAP_TYPES[1], art));
    game.run(3);
    assert_one_warning(&[&format!("Entity {} ", tiles.map), "GroundOffset(vec2(0.0, -121.0))"]);

    game.set(level, GroundOffset(vec2(0.0, -121.0)));
    // This is where Tiled's loader puts an object that is in the middle of tile (1, 1).
    game.add((Observer::new(0.0), at(232, -110)));
    game.update();
    assert_eq!(game.tints(&tiles), ["...", ".V.", "..."]);
}

#[test]
fn a_loaded_tile_whose_tilemap_id_was_not_mapped() {
    let mut game = Game::with_assets();
    let tiles = game.tilemap(&[".#."], SightMap::default());
    let text = game.save(|all| {
        let all = all.deny_all().allow_component::<TilePos>().allow_component::<TilemapId>();
        all.allow_component::<Opaque>().extract_entity(tiles.at(1, 0))
    });
    [tiles.map, tiles.at(1, 0)].into_iter().for_each(|entity| _ = game.despawn(entity));
    game.tilemap(&["..."], SightMap::default());
    game.load(&text);
    let wall = game.all_with::<Opaque>()[0];
    assert_warns(&mut game, wall, "Set its `tilemap_id`");
}

#[test]
fn a_games_own_entities_are_left_alone() {
    let mut game = Game::with_assets();
    let statue = game.add((Sprite::default(), Transform::from_scale(vec3(1.0, 1.0, 1.000_731_3))));
    game.add((Observer::new(3.0), at(0, 0)));
    let cleared = game.add((Target, Opaque, at(1, 0)));
    game.update();
    game.entity_mut(cleared).clear();
    game.run(2);
    assert!(game.get_entity(statue).is_ok());
    assert_eq!(game.entity(cleared).archetype().components(), []);
}

#[test]
fn no_short_type_path_of_ours_is_also_one_of_bevys() {
    let game = Game::with_assets();
    let registry = game.resource::<AppTypeRegistry>().read();
    let paths = registry.iter().map(|registration| registration.type_info().type_path_table());
    let ours = paths.filter(|path| path.path().starts_with("bevy_sightline"));
    let ambiguous: Vec<_> =
        ours.map(|path| path.short_path()).filter(|path| registry.is_ambiguous(path)).collect();
    assert_eq!(ambiguous, [""; 0]);
    assert!(registry.get_with_short_type_path("Outline").is_some());
}

#[test]
fn a_target_that_comes_back_stands_on_its_new_tile() {
    let mut game = Game::new();
    game.map(&["........"]);
    game.add((Observer::new(2.0), at(0, 0)));
    let rat = game.add((Target, TilePos::new(1, 0)));
    game.update();
    game.entity_mut(rat).remove_with_requires::<Target>().insert(TilePos::new(7, 0));
    game.update();
    game.set(rat, Target);
    game.update();
    assert!(!game.is_visible(rat));
}
