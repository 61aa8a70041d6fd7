//! Visible tiles, `Explored`, and the game rules that edit them.

use crate::harness::*;

fn corridor() -> (Game, Entity) {
    let mut game = Game::new();
    game.map(&["........"]);
    let player = game.add((Observer::new(1.0), at(0, 0)));
    game.update();
    (game, player)
}

#[test]
fn a_step_reports_what_entered_left_and_is_new() {
    let (mut game, player) = corridor();
    game.set(player, at(2, 0));
    game.update();
    let (visible, explored) = (game.resource::<VisibleTiles>(), game.resource::<Explored>());
    assert_eq!(sorted(visible.entered()), [[2, 0], [3, 0]]);
    assert_eq!(sorted(visible.left()), [[0, 0]]);
    assert_eq!(sorted(visible.iter()), [[1, 0], [2, 0], [3, 0]]);
    assert_eq!(sorted(explored.newly_explored()), [[2, 0], [3, 0]]);
    assert_eq!((visible.count(), explored.count()), (3, 4));

    game.update();
    let visible = game.resource::<VisibleTiles>();
    assert_eq!(visible.entered().chain(visible.left()).count(), 0);
    assert_eq!(game.resource::<Explored>().newly_explored().count(), 0);
}

#[test]
fn off_the_map_is_not_known_rather_than_unseen() {
    let (mut game, _) = corridor();
    assert_eq!(game.resource::<Explored>().contains((7, 0)), Some(false));
    assert_eq!(game.resource::<Explored>().contains((8, 0)), None);
    assert_eq!(game.resource::<VisibleTiles>().of(Team(9)).contains((0, 0)), Some(false));
    assert_eq!(game.resource::<VisibleTiles>().of("attic").contains((0, 0)), None);
    assert_eq!(game.ask_fog(|fog| fog.state(UVec2::MAX)), None);
}

#[test]
fn a_reset_keeps_only_what_is_in_sight() {
    let (mut game, player) = corridor();
    game.set(player, at(5, 0));
    game.update();
    game.resource_mut::<Explored>().reset();
    game.update();
    assert_eq!(game.fog(), ["....VVV."]);
    assert_eq!(game.resource::<Explored>().newly_explored().count(), 3);
}

#[test]
fn areas_are_revealed_and_forgotten() {
    let (mut game, _) = corridor();
    game.resource_mut::<Explored>().reveal(Area::Circle(uvec2(6, 1).into(), 1.5));
    game.resource_mut::<Explored>().of_mut(Team(2)).reveal(Area::All);
    assert_eq!(game.fog(), ["VV...eee"]);
    game.resource_mut::<Explored>().forget(Area::Rect(UVec2::MAX.into(), uvec2(7, 0).into()));
    game.update();
    assert_eq!(sorted(game.resource::<Explored>().newly_explored()), [[5, 0], [6, 0]]);
    assert_eq!(game.fog_of(Team(2)), ["eeeeeeee"]);

    game.resource_mut::<Explored>().forget(Area::All);
    game.update();
    assert_eq!(game.fog(), ["VV......"]);
    assert_eq!(game.resource::<Explored>().count(), 2);
}

#[test]
fn a_reveal_waits_for_its_map() {
    let mut game = Game::new();
    game.resource_mut::<Explored>().reveal(Area::All);
    game.resource_mut::<Explored>().forget(Area::Circle(UVec2::ZERO.into(), 0.0));
    game.run(2);
    game.map(&["..."]);
    game.update();
    assert_eq!(game.fog(), [".ee"]);
}

#[test]
fn a_flare_shows_tiles_and_targets_past_walls_for_its_time() {
    let mut game = Game::new();
    game.map(&["...#...."]);
    let flare = game.add((Flare::new(2.0, seconds(0.3)), at(4, 0)));
    let lurker = game.add((Target, at(2, 0)));
    game.run(3);
    assert_eq!((game.fog(), game.is_visible(lurker)), (vec!["..VVVVV.".into()], true));
    game.update();
    assert_eq!((game.fog(), game.is_visible(lurker)), (vec!["..eeeee.".into()], false));
    assert!(game.get_entity(flare).is_err());
}

#[test]
fn a_flare_can_be_blocked_by_walls() {
    let mut game = Game::new();
    game.map(&["...#...."]);
    game.add((Flare::new(2.0, seconds(1.0)).with_blocked_by_walls(true), at(4, 0)));
    let lurker = game.add((Target, at(2, 0)));
    game.update();
    assert_eq!((game.fog(), game.is_visible(lurker)), (vec!["...VVVV.".into()], false));
}

#[test]
fn what_an_ally_showed_stays_explored_after_parting() {
    let (mut game, _) = corridor();
    game.add((Observer::new(0.0), Team(1), at(7, 0)));
    for (allied, ours, theirs) in [(true, "VV.....V", "VV.....V"), (false, "VV.....e", "ee.....V")]
    {
        game.resource_mut::<Alliances>().set(Team(0), Team(1), allied);
        game.update();
        assert_eq!((game.fog(), game.fog_of(Team(1))), (vec![ours.into()], vec![theirs.into()]));
    }
}

#[test]
fn the_frontier_lies_next_to_explored_floor_but_not_walls() {
    let mut game = Game::new();
    game.map(&["..........", "......#...", ".........."]);
    game.update();
    game.resource_mut::<Explored>().reveal(Area::Rect(uvec2(6, 1).into(), uvec2(7, 1).into()));
    assert_eq!(game.ask_fog(|fog| sorted(fog.frontier())), [[7, 0], [7, 2], [8, 1]]);
}

#[test]
fn a_flare_that_is_inserted_in_each_frame_is_steady() {
    for duration in [0.0, 0.01] {
        let mut game = Game::new();
        game.map(&["..."]);
        let flare = game.add(at(0, 0));
        for _ in 0..4 {
            game.set(flare, Flare::new(1.0, seconds(duration)));
            game.update();
            assert_eq!(game.fog(), ["VV."]);
        }
        game.update();
        assert_eq!(game.fog(), ["ee."]);
    }
}
