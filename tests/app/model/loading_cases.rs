//! Cases of ground that is absent or loading, which the random games do not reach.

use crate::harness::*;

const GROUND: [&str; 16] = ["................"; 16];

/// Puts a long fence between an eye and a target. Its entity stands just east of the ground.
fn hide_behind_a_fence(game: &mut Game) -> Entity {
    game.add((Occluder::segment(vec2(-12.0, 0.0), vec2(12.0, 0.0)), at(17, 8)));
    game.add((Observer::new(9.0), at(13, 5)));
    let target = game.add((Target, at(13, 11)));
    game.update();
    assert_still_hidden(game, target);
    target
}

#[track_caller]
fn assert_still_hidden(game: &mut Game, target: Entity) {
    assert!(!game.is_visible(target));
    let state = game.ask_fog(|fog| fog.state_at(vec2(13.0, 11.0)));
    assert_eq!(state, Some(TileState::Unexplored));
}

#[test]
fn a_shape_goes_on_blocking_while_the_chunk_under_its_entity_loads() {
    let mut game = Game::new();
    let world = game.add(SightWorld::default());
    game.chunk(world, (0, 0), &GROUND);
    let target = hide_behind_a_fence(&mut game);

    let next = game.chunk(world, (16, 0), &GROUND);
    game.set(next, MapLoading);
    game.run(2);
    assert_still_hidden(&mut game, target);
    game.unset::<MapLoading>(next);
    game.update();
    assert_still_hidden(&mut game, target);
}

#[test]
fn a_shape_goes_on_blocking_when_another_map_spawns_under_its_entity() {
    for is_loading in [false, true] {
        let mut game = Game::new();
        game.map(&GROUND);
        let target = hide_behind_a_fence(&mut game);

        let next = game.map(&GROUND);
        game.set(next, (SightMap::named("east"), at(16, 0)));
        game.set_if(is_loading, next, MapLoading);
        game.run(2);
        assert_still_hidden(&mut game, target);
    }
}

/// The units are not children of the level, which has no ground yet.
fn assert_nothing_is_seen_before_the_ground_of(level: impl Bundle) {
    let mut game = Game::with_assets();
    let spotted = game.record(|event: &Spotted| event.target);
    game.add((level, FogOfWar::default(), MapLoading, at(0, 0)));
    let guard = game.add((Observer::new(9.0), Awareness::default(), Team(1), at(0, 0)));
    let thief = game.add((Target, at(4, 0)));
    let chest = game.add((HideWhenUnexplored, at(2, 0)));
    game.run(10);
    assert_eq!(spotted.take(), []);
    assert_eq!(game.the::<Awareness>(guard).value(thief), 0.0);
    assert!(!game.the::<InheritedVisibility>(chest).get());
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn nothing_is_seen_while_a_loading_world_has_no_chunk() {
    assert_nothing_is_seen_before_the_ground_of(SightWorld::default());
}

#[test]
fn nothing_is_seen_while_a_loading_map_has_no_tilemap() {
    assert_nothing_is_seen_before_the_ground_of(SightMap::default());
}

#[test]
fn a_game_plays_on_after_a_restore_while_a_world_has_no_chunk() {
    let mut game = Game::new();
    game.update();
    let snapshot = SightSnapshot::capture(&mut game);
    game.run(10);
    let world = game.add(SightWorld::default());
    snapshot.restore(&mut game);
    game.update();

    game.chunk(world, (0, 0), &["..#.."]);
    game.add((Observer::new(9.0), at(0, 0)));
    game.update();
    assert_eq!(game.fog_along(0..5), "VVV..");
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn the_messages_of_a_rollback_tell_what_is_seen_after_it() {
    let mut game = Game::new();
    let map = game.map(&["....."]);
    game.add((Observer::new(9.0), at(0, 0)));
    let target = game.add((Target, at(4, 0)));
    let news = |game: &mut Game| -> Vec<bool> {
        let mut messages = game.resource_mut::<Messages<SeenByChanged>>();
        messages.drain().map(|message| message.is_seen).collect()
    };
    game.update();
    assert_eq!(news(&mut game), [true]);
    let snapshot = SightSnapshot::capture(&mut game);
    game.set(map, MapLoading);
    game.update();
    assert_eq!(news(&mut game), [false]);

    game.unset::<MapLoading>(map);
    snapshot.restore(&mut game);
    game.update();
    assert!(game.is_visible(target));
    assert_eq!(news(&mut game), [true]);
}
