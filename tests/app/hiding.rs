//! `HideWhenUnseen` and `HideWhenUnexplored`, with Bevy's own visibility systems.

use bevy::{camera::visibility::VisibilityPlugin, mesh::MeshPlugin};

use crate::harness::*;

fn corridor() -> (Game, Entity) {
    let mut game = Game::with((
        AssetPlugin::default(),
        MeshPlugin,
        VisibilityPlugin,
        SightlinePlugin::default(),
    ));
    game.map(&["........"]);
    let player = game.add((Observer::new(1.0), at(0, 0)));
    (game, player)
}

fn drawn<const N: usize>(game: &mut Game, entities: [Entity; N]) -> [bool; N] {
    game.update();
    entities.map(|entity| game.the::<InheritedVisibility>(entity).get())
}

#[test]
fn an_unseen_target_and_its_children_are_hidden_from_their_first_frame() {
    let (mut game, player) = corridor();
    let monster = game.add((HideWhenUnseen, at(5, 0)));
    let choices = [Visibility::Inherited, Visibility::Visible, Visibility::Hidden];
    let [sword, halo, secret] = choices.map(|choice| game.add((choice, ChildOf(monster))));
    let all = [monster, sword, halo, secret];
    assert_eq!(drawn(&mut game, all), [false; 4]);

    game.set(player, at(4, 0));
    assert_eq!(drawn(&mut game, all), [true, true, true, false]);
    game.set(player, at(0, 0));
    assert_eq!(game.written_in_update::<Visibility>(), []);
    assert_eq!(drawn(&mut game, all), [false; 4]);
}

#[test]
fn the_users_own_visibility_still_counts() {
    let (mut game, player) = corridor();
    let monster = game.add((HideWhenUnseen, at(5, 0)));
    game.update();
    game.set(monster, Visibility::Hidden);
    game.set(player, at(4, 0));
    assert_eq!(drawn(&mut game, [monster]), [false]);
    game.set(monster, Visibility::Inherited);
    assert_eq!(drawn(&mut game, [monster]), [true]);
}

#[test]
fn what_is_let_go_of_is_drawn_again() {
    let (mut game, _) = corridor();
    let monster = game.add((HideWhenUnseen, at(5, 0)));
    let sword = game.add((Visibility::Visible, ChildOf(monster)));
    game.update();
    game.unset::<ChildOf>(sword);
    assert_eq!(drawn(&mut game, [monster, sword]), [false, true]);
    game.unset::<HideWhenUnseen>(monster);
    assert_eq!(drawn(&mut game, [monster, sword]), [true, true]);
}

#[test]
fn a_fixture_is_drawn_once_its_tile_is_explored() {
    let (mut game, player) = corridor();
    let [stairs, outside] = [5, 20].map(|x| game.add((HideWhenUnexplored, at(x, 0))));
    assert_eq!(drawn(&mut game, [stairs, outside]), [false, true]);
    for x in [4, 0] {
        game.set(player, at(x, 0));
        assert_eq!(drawn(&mut game, [stairs]), [true]);
    }
    game.resource_mut::<Explored>().reset();
    assert_eq!(drawn(&mut game, [stairs]), [false]);
}

#[test]
fn disabling_something_hidden_does_not_show_its_children() {
    let (mut game, _) = corridor();
    let parents = [game.add((HideWhenUnseen, at(5, 0))), game.add((HideWhenUnexplored, at(5, 0)))];
    let children = parents.map(|parent| game.add((Visibility::Inherited, ChildOf(parent))));
    assert_eq!(drawn(&mut game, children), [false; 2]);
    parents.into_iter().for_each(|parent| game.set(parent, Disabled));
    assert_eq!(drawn(&mut game, children), [false; 2]);
}

#[test]
fn a_child_that_comes_as_its_parent_is_revealed_is_drawn() {
    let (mut game, player) = corridor();
    let parents = [game.add((HideWhenUnseen, at(5, 0))), game.add((HideWhenUnexplored, at(5, 0)))];
    game.update();
    game.set(player, at(4, 0));
    let [mark, sign] = parents.map(|parent| game.add((Visibility::Inherited, ChildOf(parent))));
    let glow = game.add((Visibility::Inherited, ChildOf(mark)));
    let lurker = game.add((HideWhenUnseen, at(2, 0), ChildOf(mark)));
    assert_eq!(drawn(&mut game, [mark, sign, glow, lurker]), [true, true, true, false]);
}

#[test]
fn a_tile_is_hidden_too_and_keeps_its_own_choice() {
    let mut game = Game::with_assets();
    let tiles = game.tilemap(&["...."], FogOfWar::default());
    let player = game.add((Observer::new(0.0), at(0, 0)));
    game.set(tiles.at(1, 0), HideWhenUnseen);
    game.set(tiles.at(2, 0), HideWhenUnexplored);
    game.set(tiles.at(3, 0), HideWhenUnseen);
    let drawn = |game: &mut Game, range: f32| {
        game.set(player, Observer::new(range));
        game.update();
        [1, 2, 3].map(|x| game.the::<TileVisible>(tiles.at(x, 0)).0)
    };
    assert_eq!(drawn(&mut game, 0.0), [false; 3]);
    game.set(tiles.at(3, 0), TileVisible(false));
    assert_eq!(drawn(&mut game, 0.0), [false; 3]);
    assert_eq!(drawn(&mut game, 9.0), [true, true, false]);
    assert_eq!(drawn(&mut game, 0.0), [false, true, false]);
    game.unset::<HideWhenUnseen>(tiles.at(1, 0));
    assert_eq!(drawn(&mut game, 0.0), [true, true, false]);
}
