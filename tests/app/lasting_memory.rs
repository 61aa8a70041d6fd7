//! What is remembered lasts through saves, unloading and moves, and ends when it should.

use base64::{Engine, prelude::BASE64_STANDARD};
use bevy::ecs::entity::{EntityHashMap, MapEntities};
use serde_json::json;

use crate::{counting_allocator::Usage, harness::*};

/// A new game with the fog of an old one, by way of a file.
fn reloaded(old: &Game) -> Game {
    let bytes = bitcode::serialize(old.resource::<Explored>()).unwrap();
    let mut game = Game::with_assets();
    game.insert_resource(bitcode::deserialize::<Explored>(&bytes).unwrap());
    game
}

fn shown_ghosts(game: &mut Game) -> Vec<f32> {
    game.update();
    let mut sprites = game
        .query_filtered::<(&Transform, &InheritedVisibility), (With<Sprite>, With<SightDrawing>)>();
    let shown = sprites.iter(game).filter(|(_, visibility)| visibility.get());
    shown.map(|(transform, _)| transform.translation.x).collect()
}

#[test]
fn a_save_has_the_edits_that_still_wait() {
    let mut game = Game::new();
    game.map(&["....."]);
    game.update();
    game.resource_mut::<Explored>().of_mut("cellar").reveal(Area::All);
    game.update();
    game.resource_mut::<Explored>().of_mut("cellar").forget(Area::Tiles(vec![uvec2(1, 0).into()]));
    game.resource_mut::<Explored>().reveal(Area::Around(vec2(3.0, 0.0), 1.0.into()));

    // They also get through a save of fog that no update has seen.
    let mut game = reloaded(&reloaded(&game));
    game.map(&["....."]);
    game.update();
    assert_eq!(game.fog(), ["..eee"]);
    let cellar = game.map(&["..."]);
    game.set(cellar, (SightMap::named("cellar"), at(0, 9)));
    game.update();
    assert_eq!(game.fog_of("cellar"), ["e.e"]);
}

/// Builds a level whose tile 1 is a door, and gives the level and the door.
fn build_level(game: &mut Game, world: Option<Entity>, is_open: bool) -> (Entity, Entity) {
    let tiles = game.tilemap(&["........"], FogOfWar::default());
    for &tile in &tiles.rows[0] {
        game.set(tile, ChildOf(tiles.map));
    }
    if let Some(world) = world {
        game.set(tiles.map, ChildOf(world));
    }
    let door = tiles.at(1, 0);
    game.set(door, (LastSeenTexture::default(), TileTextureIndex(if is_open { 2 } else { 1 })));
    game.set_if(!is_open, door, Opaque);
    (tiles.map, door)
}

#[test]
fn a_door_stays_as_it_was_seen_when_its_level_is_built_again() {
    for (is_chunk, goes_through_file) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let mut game = Game::with_assets();
        let mut world = is_chunk.then(|| game.add(SightWorld::default()));
        let (level, _) = build_level(&mut game, world, false);
        let player = game.add((Observer::new(1.0), at(2, 0)));
        game.update();
        game.despawn(player);
        game.update();
        game.despawn(level);
        game.run(2);
        if goes_through_file {
            game = reloaded(&game);
            world = is_chunk.then(|| game.add(SightWorld::default()));
        }

        let (level, door) = build_level(&mut game, world, true);
        let image = game.resource::<Assets<Image>>().reserve_handle();
        game.set(level, FogTexture::new(image.clone()).with_walls(LinearRgba::RED));
        let door_as_shown = |game: &mut Game| {
            game.update();
            let pixel = game
                .resource::<Assets<Image>>()
                .get(&image)
                .unwrap()
                .get_color_at(1, 0)
                .unwrap()
                .to_linear();
            (game.the::<TileTextureIndex>(door).0, pixel.red > pixel.green)
        };
        assert_eq!(door_as_shown(&mut game), (1, true), "{is_chunk} {goes_through_file}");
        game.add((Observer::new(1.0), at(2, 0)));
        assert_eq!(door_as_shown(&mut game), (2, false));
    }
}

#[test]
fn the_version_4_file_opens_whole() {
    let mut game = Game::with_assets();
    game.insert_resource(
        serde_json::from_str::<Explored>(include_str!("../fixtures/explored-v4.json")).unwrap(),
    );
    let world = game.add(SightWorld::named("vale"));
    let (_, door) = build_level(&mut game, Some(world), true);
    let cellar = game.map(&["..."]);
    game.set(cellar, (SightMap::named("cellar"), at(0, 9)));
    game.update();
    assert_eq!(game.fog_of("vale@0,0"), [".eee...."]);
    assert_eq!(game.fog_of(("inn", Team(5))), ["eee."]);
    assert_eq!(game.fog_of(("inn", Team(1))), ["eeee"]);
    assert_eq!(game.fog_of("cellar"), ["ee."]);
    assert_eq!(game.the::<TileTextureIndex>(door).0, 1);
}

#[test]
fn binary_fog_of_version_3_also_opens_in_bitcode() {
    type Teams = Vec<(u8, &'static str)>;
    let maps: Vec<(&str, u32, u32, Teams)> = vec![("", 10, 3, vec![(0, "eJxjZgACJgAAGgAG")])];
    let details: (Vec<(&str, u32, u32, Option<u8>, Teams)>, Vec<(&str, u8, &str)>) =
        (Vec::new(), vec![("vale", 5, "eJxjYIAARihtwIAKAAM4ADI=")]);
    let bytes = bitcode::serialize(&(3_u32, Some(maps), Some(details))).unwrap();
    let explored: Explored = bitcode::deserialize(&bytes).unwrap();
    assert_eq!((explored.count(), explored.of(("vale", Team(5))).count()), (3, 2));
}

#[test]
fn pages_that_inflate_hugely_are_refused_before_they_take_room() {
    let page = [0_u64, 1, 1, 0].map(u64::to_le_bytes).concat();
    for bytes in [vec![0; 16 << 20], page.repeat(1 << 19)] {
        let pages = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&bytes, 1));
        let worlds = json!([{"name": "vale", "team": 0, "pages": pages}]);
        let save = json!({"version": 3, "maps": [], "details": {"maps": [], "worlds": worlds}});
        let before = Usage::now();
        assert!(matches!(Explored::load(save), Err(LoadError::DamagedTiles { .. })));
        assert!(Usage::now().peak.saturating_sub(before.peak.max(before.held)) < 1 << 20);
    }
}

#[test]
fn the_fog_of_a_map_that_is_a_world_now_is_applied_or_warned_about() {
    let mut game = Game::new();
    game.map(&["........"]);
    game.add((Observer::new(1.0), at(4, 0)));
    game.update();
    for chunk_count in [2, 3] {
        let mut game = reloaded(&game);
        let world = game.add(SightWorld::default());
        for index in 0..chunk_count {
            game.chunk(world, (index * 4, 0), &["...."]);
        }
        game.run(2);
        if chunk_count == 2 {
            assert_eq!(game.fog_along(0..8), "...eee..");
            let mut game = reloaded(&game);
            game.map(&["........"]);
            game.run(2);
            assert_one_warning(&["for a world", "a map now"]);
        } else {
            assert_one_warning(&["for a map", "a world now"]);
        }
    }
}

#[test]
fn a_restored_game_remembers_what_happens_in_its_first_update() {
    let build = || {
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        game.chunk(world, (0, 0), &["............"]);
        let player = game.add((Observer::new(3.0), ChildOf(world), at(0, 0)));
        let guard =
            game.add((Observer::new(3.0), Awareness::default(), Team(1), ChildOf(world), at(4, 0)));
        let rat = game.add((Ghost::default(), ChildOf(world), at(2, 0)));
        (game, world, [player, guard, rat])
    };
    let (mut game, _, old @ [_, guard, _]) = build();
    game.run(2);
    game.set(guard, Disabled);
    game.update();
    let text = serde_json::to_string(&SightSnapshot::capture(&mut game)).unwrap();

    let (mut game, world, new @ [player, guard, rat]) = build();
    game.set(guard, Disabled);
    let mut snapshot: SightSnapshot = serde_json::from_str(&text).unwrap();
    snapshot.map_entities(&mut EntityHashMap::from_iter(old.into_iter().zip(new)));
    snapshot.restore(&mut game);
    game.despawn(rat);
    game.set(player, at(11, 0));
    game.set(world, at(100, 0));
    assert_eq!(shown_ghosts(&mut game), [102.0]);
    assert_eq!(game.the::<Awareness>(guard).last_known(rat).unwrap().position, vec2(102.0, 0.0));
}

#[test]
fn a_side_keeps_no_ghost_of_its_own_lost_building() {
    let mut game = Game::with_assets();
    game.resource_mut::<Alliances>().set(Team(0), Team(1), true);
    game.map(&["........"]);
    let barracks = game.add((Observer::new(2.0), Ghost::default(), at(1, 0)));
    let enemy = game.add((Observer::new(3.0), Team(2), at(3, 0)));
    game.update();
    game.despawn(barracks);
    game.despawn(enemy);
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
    let remembers = |team| game.resource::<LastSeen>().get(Team(team), barracks).is_some();
    assert_eq!([0, 1, 2].map(remembers), [false, false, true]);
}

/// A floor on which the player has seen a chest at x = 1, and left it.
fn floor_with_a_ghost() -> (Game, Entity) {
    let mut game = Game::with_assets();
    let floor = game.map(&["........"]);
    game.set(floor, (SightMap::named("first"), Visibility::Inherited));
    let player = game.add((Observer::new(1.0), at(0, 0)));
    game.add((Ghost::default(), ChildOf(floor), at(1, 0)));
    game.update();
    game.set(player, at(7, 0));
    assert_eq!(shown_ghosts(&mut game), [1.0]);
    (game, floor)
}

#[test]
fn the_ghosts_of_a_level_end_with_a_reset() {
    let (mut game, floor) = floor_with_a_ghost();
    game.despawn(floor);
    game.resource_mut::<Explored>().reset();
    let next = game.map(&["........"]);
    game.set(next, SightMap::named("first"));
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 0);
}

#[test]
fn the_ghosts_of_a_floor_are_drawn_only_while_it_is() {
    let (mut game, floor) = floor_with_a_ghost();
    game.set(floor, Visibility::Hidden);
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
    game.set(floor, Visibility::Inherited);
    assert_eq!(shown_ghosts(&mut game), [1.0]);

    game.despawn(floor);
    let second = game.map(&["........"]);
    game.set(second, SightMap::named("second"));
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
    game.despawn(second);
    let first = game.map(&["........"]);
    game.set(first, SightMap::named("first"));
    assert_eq!(shown_ghosts(&mut game), [1.0]);
}

#[test]
fn a_long_walk_draws_only_the_ghosts_of_the_loaded_chunks() {
    let mut game = Game::with_assets();
    let world = game.add(SightWorld::default());
    let player = game.add((Observer::new(2.0), at(0, 0)));
    let mut chunks = Vec::new();
    for x in (0..400).step_by(8) {
        let chunk = game.chunk(world, (x, 0), &["........"]);
        game.add((Ghost::default(), ChildOf(chunk), at(1, 0)));
        chunks.push(chunk);
        if chunks.len() > 3 {
            game.despawn(chunks.remove(0));
        }
        game.set(player, at(x, 0));
        game.update();
    }
    assert_eq!(game.resource::<LastSeen>().iter(Team(0)).count(), 49);
    assert_eq!(game.all_with::<SightDrawing>().len(), 2);

    game.chunk(world, (80, 0), &["........"]);
    assert!(shown_ghosts(&mut game).contains(&81.0));
}

#[test]
fn forgetting_ends_only_the_memories_on_that_ground() {
    let mut game = Game::with_assets();
    game.map(&["............", "............", "............"]);
    let player = game.add((Observer::new(2.0), at(0, 1)));
    // Only its nearest tile is seen, and not the one that it stands on.
    game.add((Ghost::default(), Covers(uvec2(3, 3)), at(3, 1)));
    game.update();
    game.set(player, at(11, 1));
    assert_eq!(shown_ghosts(&mut game), [3.0]);

    game.resource_mut::<Explored>().forget(Area::Tiles(vec![uvec2(0, 1).into()]));
    game.resource_mut::<Explored>().of_mut(Team(1)).forget(Area::All);
    assert_eq!(shown_ghosts(&mut game), [3.0]);
    let same = reloaded(&game).resource::<Explored>().clone();
    game.insert_resource(same);
    assert_eq!(shown_ghosts(&mut game), [3.0]);
    game.resource_mut::<Explored>().forget(Area::Tiles(vec![uvec2(2, 1).into()]));
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
}

fn through_a_file(game: &mut Game) -> SightSnapshot {
    serde_json::from_str(&serde_json::to_string(&SightSnapshot::capture(game)).unwrap()).unwrap()
}

#[test]
fn a_snapshot_from_the_frame_of_a_reset_or_a_forget_has_no_ghosts() {
    let edits: [fn(&mut Explored); 2] = [Explored::reset, |explored| explored.forget(Area::All)];
    for edit in edits {
        let (mut game, _) = floor_with_a_ghost();
        edit(&mut game.resource_mut::<Explored>());
        through_a_file(&mut game).restore(&mut game);
        assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
    }
}

#[test]
fn a_restored_ghost_follows_its_named_chunk_to_another_place() {
    let build = |x| {
        let mut game = Game::with_assets();
        let world = game.add(SightWorld::default());
        let inn = game.chunk(world, (x, 0), &["........"]);
        game.set(inn, SightMap::named("inn"));
        game.add((Ghost::default(), SightKey(1), ChildOf(inn), at(1, 0)));
        game
    };
    let mut game = build(0);
    let player = game.add((Observer::new(1.0), at(0, 0)));
    game.update();
    game.despawn(player);
    game.update();
    let mut moved = build(40);
    through_a_file(&mut game).restore(&mut moved);
    assert_eq!(shown_ghosts(&mut moved), [41.0]);
}

#[test]
fn a_door_that_opened_unseen_just_before_a_capture_stays_shut() {
    let mut game = Game::with_assets();
    let (_, door) = build_level(&mut game, None, false);
    let player = game.add((Observer::new(1.0), at(2, 0)));
    game.update();
    game.set(player, at(7, 0));
    game.update();
    game.set(door, TileTextureIndex(2));
    through_a_file(&mut game).restore(&mut game);
    game.update();
    assert_eq!(game.the::<TileTextureIndex>(door).0, 1);
}

#[test]
fn a_building_that_goes_blind_before_it_falls_leaves_its_side_no_ghost() {
    let mut game = Game::with_assets();
    let barracks = game.add((Observer::new(2.0), Ghost::default(), at(1, 0)));
    game.update();
    game.unset::<Observer>(barracks);
    game.update();
    game.despawn(barracks);
    assert_eq!(shown_ghosts(&mut game), [0.0; 0]);
}

#[test]
fn an_automap_of_hexes_is_right_straight_after_a_load() {
    let mut game =
        Game::with((AssetPlugin::default(), ImagePlugin::default(), SightlinePlugin::on_demand()));
    game.add((SightMap::default(), MapGrid::new(uvec2(12, 12)).with_shape(GridShape::HexRowOdd)));
    let image = game.resource::<Assets<Image>>().reserve_handle();
    game.add((Observer::new(3.0), FogTexture::new(image.clone()), TilePos::new(6, 8)));
    let pixels = |game: &mut Game| {
        game.update();
        game.resource::<Assets<Image>>().get(&image).unwrap().data.clone()
    };
    update_sight(&mut game);
    let expected = pixels(&mut game);
    let same = reloaded(&game).resource::<Explored>().clone();
    game.insert_resource(same);
    assert!(pixels(&mut game) == expected);
}
