//! Every call agrees on which map is meant: on a second floor, beside another map and in a world.

use crate::harness::*;

/// Two floors of 6 × 1 tiles over each other. The upper one is the older, and has a wall on its third tile.
fn two_floors() -> Game {
    let mut game = Game::with_assets();
    for (name, row) in [("d1", "..#..."), ("d2", "......")] {
        let floor = game.map(&[row]);
        game.set(floor, SightMap::named(name));
        game.update();
    }
    game
}

fn player_on(game: &mut Game, floor: &str) -> Entity {
    let player = game.add((Observer::new(1.0), Target, TilePos::new(1, 0), OnMap::new(floor)));
    game.update();
    player
}

fn explored(game: &mut Game) -> Mut<'_, Explored> {
    game.resource_mut::<Explored>()
}

fn current(game: &mut Game) -> Result<String, SightError> {
    game.sight(|sight| sight.current_map().map(String::from))
}

/// A hearer on the last tile of each floor. The log has the floor and the x of each noise.
fn listen(game: &mut Game) -> impl Fn() -> Vec<(&'static str, f32)> + use<> {
    let upper = game.add((Hearing::default(), at(1, 0), OnMap::new("d1")));
    game.add((Hearing::default(), at(1, 0), OnMap::new("d2")));
    game.update();
    let log = game.record(|heard: &Heard| (heard.hearer, heard.position.x));
    move || {
        let floor_of = |hearer| if hearer == upper { "d1" } else { "d2" };
        log.take().into_iter().map(|(hearer, x)| (floor_of(hearer), x)).collect()
    }
}

#[test]
fn short_calls_follow_the_player_from_floor_to_floor() {
    let mut game = two_floors();
    let player = player_on(&mut game, "d2");
    assert_eq!(current(&mut game).unwrap(), "d2");
    assert_eq!(game.resource::<VisibleTiles>().count(), 3);
    explored(&mut game).reveal(Area::All);
    game.update();
    assert_eq!([game.fog_of("d1"), game.fog_of("d2")], [["......"], ["VVVeee"]]);
    assert_eq!(game.sight(|sight| sight.is_wall((2, 0))), Ok(false));
    assert_eq!(game.sight(|sight| sight.is_wall(vec2(2.0, 0.0))), Ok(false));

    game.set(player, OnMap::new("d1"));
    game.update();
    assert_eq!(game.fog(), ["VVV..."]);
    assert_eq!(game.sight(|sight| sight.is_wall(vec2(2.0, 0.0))), Ok(true));
    explored(&mut game).reveal(Area::Around(vec2(5.0, 0.0), 0.0.into()));
    game.update();
    assert_eq!(game.fog(), ["VVV..e"]);

    game.despawn(player);
    game.update();
    assert_eq!(current(&mut game).unwrap(), "d1", "it stays where the player was");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_squad_on_two_floors_gets_no_guess_until_the_game_chooses() {
    let mut game = two_floors();
    let [upper, _] = ["d1", "d2"].map(|floor| player_on(&mut game, floor));
    let error = current(&mut game).unwrap_err().to_string();
    assert!(
        error.contains(r#"observers on "d1", "d2""#) && error.contains("`CurrentMap`"),
        "{error}"
    );
    game.sight(|sight| {
        assert!(matches!(sight.is_wall((2, 0)), Err(SightError::WhichMap(_))));
        assert!(matches!(sight.is_wall(vec2(2.0, 0.0)), Err(SightError::WhichMap(_))));
        assert_eq!(sight.line_of_sight(upper, (4, 0)), Ok(false), "an entity settles it");
        assert_eq!(sight.line_of_sight(vec2(4.0, 0.0), upper), Ok(false));
        assert_eq!(sight.who_would_see((0, 0), Some(upper)), Ok(vec![]));
    });
    explored(&mut game).reveal(Area::All);
    assert_eq!(explored(&mut game).count(), 0);
    assert_eq!(game.ask_fog(|fog| fog.state((1, 0))), None);
    assert_one_warning(&["\"d1\", \"d2\"", "`CurrentMap`"]);

    game.insert_resource(CurrentMap::named("d2"));
    game.update();
    assert_eq!(game.fog(), ["VVV..."], "the edit that had no map is not made later");
}

#[test]
fn an_edit_waits_for_a_current_map_that_is_still_to_come() {
    let mut game = two_floors();
    game.insert_resource(CurrentMap::named("d3"));
    game.update();
    explored(&mut game).reveal(Area::All);
    game.insert_resource(CurrentMap::named("d1"));
    let floor = game.map(&["..."]);
    game.set(floor, SightMap::named("d3"));
    game.update();
    assert_eq!([game.fog_of("d1"), game.fog_of("d3")], [vec!["......"], vec!["eee"]]);
}

#[test]
fn a_noise_is_on_the_floor_of_its_maker_or_its_entity() {
    let mut game = two_floors();
    let heard = listen(&mut game);
    let player = player_on(&mut game, "d2");
    let ghost = game.add((Target, Team(1), at(0, 0), OnMap::new("d1")));
    let door = game.add((Opaque, at(0, 0), OnMap::new("d1")));
    let speaker = game.add((at(0, 0), OnMap::new("d1")));
    game.update();
    for (noise, expected) in [
        (Noise::new(TilePos::new(0, 0), 3.0), "d2"),
        (Noise::new(TilePos::new(0, 0), 3.0).by(player), "d2"),
        (Noise::new(TilePos::new(0, 0), 3.0).by(ghost), "d1"),
        (Noise::new(Vec2::ZERO, 3.0), "d2"),
        (Noise::new(Vec2::ZERO, 3.0).by(ghost), "d1"),
        (Noise::new(door, 3.0), "d1"),
        (Noise::new(door, 3.0).by(player), "d1"),
        (Noise::new(speaker, 3.0), "d1"),
    ] {
        game.trigger(noise.clone());
        game.update();
        assert_eq!(heard(), [(expected, 0.0)], "{noise:?}");
    }
    assert_eq!(game.sight(|sight| sight.map_at(door).map(String::from)).unwrap(), "d1");
}

#[test]
fn a_noise_stays_where_its_entity_was_at_the_trigger() {
    let mut game = two_floors();
    let heard = listen(&mut game);
    let thief = game.add((Target, at(5, 0), OnMap::new("d1")));
    game.update();
    game.set(thief, (at(3, 0), OnMap::new("d2")));
    game.trigger(Noise::new(thief, 9.0).by(thief));
    game.set(thief, (at(0, 0), OnMap::new("d1")));
    let snapshot = SightSnapshot::capture(&mut game);
    game.update();
    assert_eq!(heard(), [("d2", 3.0)]);

    snapshot.restore(&mut game);
    game.update();
    assert_eq!(heard(), [("d2", 3.0)]);
}

#[test]
fn a_noise_in_the_first_frame_of_its_map_or_before_a_shift_of_the_origin_is_in_place() {
    let mut game = Game::new();
    let heard = game.record(|heard: &Heard| heard.position.x);
    let world = game.add((SightWorld::named("vale"), at(0, 0)));
    game.chunk(world, (0, 0), &["......"]);
    let thief = game.add((Target, at(2, 0), ChildOf(world)));
    game.add((Hearing::default(), at(0, 0), ChildOf(world)));
    game.trigger(Noise::new(thief, 4.0));
    game.update();
    assert_eq!(heard.take(), [2.0]);

    game.trigger(Noise::new(thief, 4.0));
    game.set(world, at(100, 0));
    game.trigger(Noise::new(thief, 4.0));
    game.update();
    assert_eq!(heard.take(), [102.0, 102.0]);

    game.trigger(Noise::new(thief, 4.0));
    game.set(world, at(200, 0));
    SightSnapshot::capture(&mut game).restore(&mut game);
    game.update();
    assert_eq!(heard.take(), [202.0]);
}

#[test]
fn ground_that_is_not_loaded_belongs_to_its_world_whatever_is_nearer() {
    for is_other_a_world in [false, true] {
        let mut game = Game::new();
        let world = game.add(SightWorld::named("vale"));
        game.chunk(world, (0, 0), &["...."]);
        let far_chunk = game.chunk(world, (600, 0), &["...."]);
        if is_other_a_world {
            let other = game.add(SightWorld::named("inn"));
            game.chunk(other, (1000, 0), &["...."]);
        } else {
            let other = game.map(&["...."]);
            game.set(other, (SightMap::named("inn"), at(1000, 0)));
        }
        let scout = game.add((Observer::new(0.0), at(601, 0)));
        game.update();
        game.set(scout, at(0, 0));
        game.despawn(far_chunk);
        game.update();
        assert_eq!(game.fog_along(600..604), ".e..");

        explored(&mut game).reveal(Area::Around(vec2(603.0, 0.0), 0.0.into()));
        explored(&mut game).reveal(Area::Positions(vec![vec2(1001.0, 0.0)]));
        game.update();
        assert_eq!([game.fog_along(600..604), game.fog_along(1000..1004)], [".e.e", ".e.."]);
        assert_eq!(explored(&mut game).of("inn").count(), 1);
    }
}

#[test]
fn a_position_off_the_current_floor_is_not_on_another_one() {
    let mut game = Game::new();
    let hall = game.map(&["########"]);
    let cellar = game.map(&[".."]);
    game.set(cellar, SightMap::named("cellar"));
    game.add((Observer::new(1.0), at(0, 0), OnMap::new("cellar")));
    game.update();
    game.sight(|sight| {
        assert_eq!(sight.map_at(vec2(6.0, 0.0)), Ok("cellar"));
        assert_eq!(sight.is_wall(vec2(6.0, 0.0)), Ok(false));
        assert_eq!(sight.is_wall(SightPoint::on_map("", vec2(6.0, 0.0))), Ok(true));
        assert_eq!([sight.map_at(hall), sight.map_at(cellar)], [Ok(""), Ok("cellar")]);
    });
}

/// A rat stands on a lone map, on a floor that is not the current one, or in a chunk at a negative position.
#[test]
fn a_tile_that_a_query_gives_means_the_same_to_every_call() {
    for set_up in ["map", "other floor", "world"] {
        let mut game = Game::new();
        let home = if set_up == "world" {
            let world = game.add(SightWorld::default());
            game.chunk(world, (0, 0), &["......"]);
            game.chunk(world, (-6, 0), &["....#."])
        } else {
            let map = game.map(&["....#."]);
            game.set(map, (SightMap::named("home"), at(-6, 0)));
            map
        };
        if set_up == "other floor" {
            let other = game.map(&["#######"]);
            game.set(other, (SightMap::named("other"), at(-6, 0)));
            game.insert_resource(CurrentMap::named("other"));
        }
        let rat = game.add((Observer::new(1.0), Target, at(2, 0), ChildOf(home)));
        let cat = game.add((Target, at(5, 0), ChildOf(home)));
        game.update();

        let tile = game.sight(|sight| sight.tile_at(rat)).unwrap();
        assert_eq!(*tile, uvec2(2, 0), "{set_up}");
        assert_eq!(game.ask_fog(|fog| fog.state(tile)), Some(TileState::Visible), "{set_up}");
        assert_eq!(game.resource::<VisibleTiles>().contains(tile), Some(true), "{set_up}");
        assert_eq!(explored(&mut game).contains(tile), Some(true), "{set_up}");
        let visible: Vec<_> = game.resource::<VisibleTiles>().of(tile).iter().collect();
        assert!(visible.len() == 3 && visible.contains(&tile), "{set_up}: {visible:?}");
        assert_eq!(game.resource::<VisibleTiles>().of(tile).count(), 3, "{set_up}");
        assert_eq!(explored(&mut game).of(tile).newly_explored().count(), 3, "{set_up}");
        let frontier: Vec<_> = game.ask_fog(|fog| fog.of(tile).frontier().collect());
        assert_eq!(sorted(frontier.iter().copied()), [[0, 0], [4, 0]], "{set_up}");
        game.sight(|sight| {
            assert_eq!(sight.tile_center(tile), Ok(vec2(-4.0, 0.0)), "{set_up}");
            let wall = sight.cast_ray(tile, cat).unwrap().unwrap().tile.unwrap();
            assert_eq!(sight.is_wall(wall), Ok(true), "{set_up}");
            assert_eq!(sight.explain(rat, cat).unwrap().blocking_tile, Some(wall), "{set_up}");
            let cover = sight.nearest_unseen_tile(tile, Team(0), 3.0, None).unwrap().unwrap();
            assert_eq!(sight.tile_center(cover), Ok(vec2(-6.0, 0.0)), "{set_up}");
        });

        // The edit goes through a save, which must keep whose tiles they are.
        explored(&mut game).reveal(Area::Tiles(frontier.clone()));
        let save = serde_json::to_value(game.resource::<Explored>()).unwrap();
        game.insert_resource(Explored::load(save).unwrap());
        game.update();
        let states: Vec<_> =
            game.ask_fog(|fog| frontier.iter().map(|&tile| fog.state(tile)).collect());
        assert_eq!(states, [Some(TileState::Explored); 2], "{set_up}");
        explored(&mut game).reveal(Area::Circle(tile, 3.0));
        game.update();
        assert_eq!(
            explored(&mut game).of(tile).count(),
            if set_up == "world" { 29 } else { 6 },
            "{set_up}"
        );

        game.despawn(home);
        game.update();
        assert_eq!(game.ask_fog(|fog| fog.state(tile)), Some(TileState::Explored), "{set_up}");
    }
}

#[test]
fn a_last_known_place_is_on_its_own_floor() {
    let mut game = two_floors();
    player_on(&mut game, "d2");
    let guard =
        game.add((Observer::new(3.0), Awareness::default(), Team(1), at(5, 0), OnMap::new("d1")));
    let thief = game.add((Remembered::default(), at(4, 0), OnMap::new("d1")));
    game.update();
    game.set(thief, OnMap::new("d2"));
    game.update();
    let own = game.the::<Awareness>(guard).last_known(thief).unwrap();
    let of_team = game.resource::<LastSeen>().get(Team(1), thief).unwrap().clone();
    for sighting in [own, of_team] {
        assert_eq!((sighting.map(), sighting.clue), (Some("d1"), Clue::Seen));
        let tile = game.sight(|sight| sight.tile_at(&sighting)).unwrap();
        assert_eq!(format!("{tile:?}"), r#"(4, 0) on the map "d1""#);
    }
}

#[test]
fn a_child_stands_with_a_parent_that_has_a_tile() {
    for has_transform in [false, true] {
        let mut game = Game::new();
        let tiles = game
            .tilemap(&[".........."; 4], (SightMap::default(), TilemapGridSize::new(16.0, 16.0)));
        let unit = game.add(TilePos::new(7, 2));
        game.set_if(has_transform, unit, at(500, 500));
        let arm = game.add((at(16, 0), ChildOf(unit)));
        let eye = game.add((Observer::new(0.0), ChildOf(unit)));
        let torch = game.add((Flare::new(0.0, seconds(9.0)), at(0, 16), ChildOf(arm)));
        let places = |game: &mut Game| {
            game.update();
            game.sight(|sight| [eye, torch].map(|child| sight.tile_at(child).unwrap().to_array()))
        };
        assert_eq!(places(&mut game), [[7, 2], [8, 3]]);
        game.set(unit, TilePos::new(1, 0));
        assert_eq!(places(&mut game), [[1, 0], [2, 1]]);
        game.set(unit, TilemapId(tiles.map));
        game.set(tiles.map, at(-300, 0));
        assert_eq!(places(&mut game), [[1, 0], [2, 1]]);
        game.unset::<(TilePos, TilemapId)>(unit);
        game.set(unit, at(-300 + 48, 0));
        assert_eq!(places(&mut game), [[3, 0], [4, 1]]);
    }
}

#[test]
fn a_minimap_on_an_entity_of_its_own_shows_the_current_floor() {
    let mut game = two_floors();
    let player = player_on(&mut game, "d2");
    let image = game.resource::<Assets<Image>>().reserve_handle();
    game.add(FogTexture::new(image.clone()).with_walls(Color::BLACK));
    let reds = |game: &mut Game| {
        game.update();
        let image = game.resource::<Assets<Image>>().get(&image).unwrap();
        image.data.as_ref().unwrap().iter().step_by(4).copied().collect::<Vec<_>>()
    };
    assert_eq!(reds(&mut game), [255, 255, 255, 0, 0, 0]);
    game.set(player, OnMap::new("d1"));
    assert_eq!(reds(&mut game), [255, 255, 0, 0, 0, 0]);
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn the_minimap_of_offset_hexes_has_a_pixel_for_each_tile() {
    let mut game = Game::with_assets();
    let image = game.resource::<Assets<Image>>().reserve_handle();
    let grid = MapGrid::new(uvec2(4, 6)).with_shape(GridShape::HexRowOdd);
    game.add((SightMap::default(), grid, FogTexture::new(image.clone())));
    game.add((Observer::new(0.0), TilePos::new(1, 4)));
    game.update();
    let image = game.resource::<Assets<Image>>().get(&image).unwrap();
    let lit = image.data.as_ref().unwrap().iter().step_by(4).position(|&red| red == 255);
    assert_eq!((image.size(), lit), (uvec2(4, 6), Some(4 + 1)));
}

#[test]
fn a_noise_keeps_the_floor_that_its_place_had_at_the_trigger() {
    let mut game = Game::new();
    let hall = game.map(&["............"]);
    game.set(hall, SightMap::named("d1"));
    let cellar = game.map(&["...."]);
    game.set(cellar, SightMap::named("d2"));
    let heard = listen(&mut game);
    let player = player_on(&mut game, "d2");
    let thief = game.add((Target, at(7, 0)));
    game.update();

    game.trigger(Noise::new(thief, 9.0));
    game.trigger(Noise::new(vec2(6.0, 0.0), 9.0).by(thief));
    game.trigger(Noise::new(vec2(2.0, 0.0), 9.0));
    game.trigger(Noise::new(TilePos::new(3, 0), 9.0));
    game.set(player, OnMap::new("d1"));
    game.set(thief, OnMap::new("d2"));
    game.update();
    assert_eq!(heard(), [("d1", 7.0), ("d1", 6.0), ("d2", 2.0), ("d2", 3.0)]);

    game.despawn(thief);
    game.trigger(Noise::new(Vec2::ZERO, 9.0).by(thief));
    game.update();
    assert_eq!(heard(), [("d2", 0.0)], "a maker that has just died was on that floor");
}

#[test]
fn the_tile_of_a_maker_in_a_chunk_counts_from_that_chunk() {
    let mut game = Game::new();
    let heard = game.record(|heard: &Heard| heard.position.x);
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["........"]);
    let east = game.chunk(world, (8, 0), &["........"]);
    let player = game.add((Target, TilePos::new(2, 0), ChildOf(east)));
    game.add((Hearing::default(), at(7, 0)));
    game.update();
    game.trigger(Noise::new(TilePos::new(2, 0), 9.0).by(player));
    game.update();
    assert_eq!(heard.take(), [10.0]);
}

#[test]
fn a_world_keeps_its_unloaded_ground_from_a_floor_under_it_and_from_a_world_beside_it() {
    let mut game = Game::new();
    let vale = game.add(SightWorld::named("vale").with_open_when_unloaded(true));
    game.chunk(vale, (0, 0), &["...."]);
    let far_chunk = game.chunk(vale, (600, 0), &["........"]);
    let inn = game.add(SightWorld::named("inn"));
    game.chunk(inn, (1000, 0), &["...."]);
    let cellar = game.map(&["...."]);
    game.set(cellar, (SightMap::named("cellar"), at(600, 0)));
    let scout = game.add((Observer::new(0.0), at(601, 0), OnMap::new("vale")));
    let rat = game.add((Target, at(606, 0)));
    game.update();
    game.set(scout, at(0, 0));
    game.despawn(far_chunk);
    game.update();
    explored(&mut game).reveal(Area::Around(vec2(603.0, 0.0), 0.0.into()));
    game.update();
    assert_eq!(
        (game.fog_along(600..604), explored(&mut game).of("cellar").count()),
        (".e.e".into(), 0)
    );
    assert_eq!(game.sight(|sight| sight.map_at(rat).map(String::from)).unwrap(), "vale");

    game.set(scout, (at(1000, 0), OnMap::new("inn")));
    game.update();
    explored(&mut game).reveal(Area::Positions(vec![vec2(606.0, 0.0), vec2(-2.0, 0.0)]));
    game.update();
    assert_eq!(["vale", "inn"].map(|world| explored(&mut game).of(world).count()), [5, 1]);
}

#[test]
fn edits_wait_for_the_floor_that_the_player_waits_for() {
    let mut game = two_floors();
    player_on(&mut game, "d3");
    explored(&mut game).reveal(Area::Tiles(vec![uvec2(5, 0).into()]));
    explored(&mut game).reveal(Area::Around(vec2(4.0, 0.0), 0.0.into()));
    game.run(2);
    let floor = game.map(&["......"]);
    game.set(floor, SightMap::named("d3"));
    game.update();
    assert_eq!(
        ["d1", "d2", "d3"].map(|floor| game.fog_of(floor).concat()),
        ["......", "......", "VVV.ee"]
    );
}

#[test]
fn an_edit_stays_in_the_world_that_the_player_is_leaving() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &["......"]);
    let cellar = game.map(&["......"]);
    game.set(cellar, SightMap::named("cellar"));
    let player = player_on(&mut game, "");
    explored(&mut game).of_mut("cellar").reveal(Area::All);

    explored(&mut game).forget(Area::All);
    explored(&mut game).reveal(Area::Around(vec2(5.0, 0.0), 0.0.into()));
    game.set(player, OnMap::new("cellar"));
    game.update();
    assert_eq!((explored(&mut game).of("").count(), game.fog().concat()), (1, "VVVeee".into()));
}

#[test]
fn floors_that_nobody_has_been_on_are_not_chosen_by_age() {
    assert!(matches!(current(&mut two_floors()), Err(SightError::WhichMap(_))));
}

#[test]
fn a_tile_tells_a_world_from_a_map_of_the_same_name_and_places_a_bare_corner() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (-8, 0), &["........"]);
    let map = game.map(&["..."]);
    game.set(map, at(50, 0));
    let scout = game.add((Observer::new(0.0), at(-7, 0)));
    game.update();
    let tile = game.sight(|sight| sight.tile_at(scout)).unwrap();
    assert_eq!(game.ask_fog(|fog| fog.of(tile).state_at(scout)), Some(TileState::Visible));

    explored(&mut game).reveal(Area::Rect(tile, (*tile + uvec2(3, 0)).into()));
    game.update();
    assert_eq!(game.fog_along(-8..0), ".Veee...");
    explored(&mut game).of_mut(tile).reveal(Area::All);
    game.update();
    assert_eq!((game.fog_along(-8..0), game.fog_along(50..53)), ("eVeeeeee".into(), "...".into()));
}
