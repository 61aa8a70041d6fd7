//! What blocks sight, and how that changes at run time.

use crate::harness::*;

fn corridor() -> Game {
    let mut game = Game::new();
    game.map(&["......"]);
    game.add((Observer::new(9.0), at(0, 0)));
    game
}

fn walls(game: &mut Game) -> Vec<[u32; 2]> {
    game.update();
    let size = game.resource::<Explored>().map_size();
    let tiles = (0..size.element_product()).map(|index| uvec2(index % size.x, index / size.x));
    game.sight(|sight| sorted(tiles.filter(|&tile| sight.is_wall(tile).unwrap())))
}

#[test]
fn a_crate_blocks_wherever_it_is_moved() {
    let mut game = corridor();
    let crate_ = game.add((Opaque, Target, at(2, 0)));
    game.update();
    assert_eq!(game.fog(), ["VVV..."]);
    assert!(game.is_visible(crate_));

    game.set(crate_, at(4.2, 0));
    game.update();
    assert_eq!(game.fog(), ["VVVVV."]);
}

#[test]
fn two_on_one_tile_block_until_both_are_gone() {
    let mut game = corridor();
    let [first, second, third] = [(); 3].map(|()| game.add((Opaque, at(2, 0))));
    assert_eq!(walls(&mut game), [[2, 0]]);
    game.despawn(first);
    game.set(second, Disabled);
    assert_eq!(walls(&mut game), [[2, 0]]);
    game.unset::<Opaque>(third);
    assert!(walls(&mut game).is_empty());
    game.unset::<Disabled>(second);
    assert_eq!(walls(&mut game), [[2, 0]]);
}

#[test]
fn covers_blocks_a_rectangle_cut_to_the_map() {
    let mut game = Game::new();
    game.map(&["....", "....", "...."]);
    let cart = game.add((Opaque, Covers(uvec2(2, 2)), at(1.5, 0.5)));
    assert_eq!(walls(&mut game), [[1, 0], [1, 1], [2, 0], [2, 1]]);
    game.set(cart, (Covers(uvec2(3, 1)), at(3, 2)));
    assert_eq!(walls(&mut game), [[2, 2], [3, 2]]);
    game.set(cart, Covers(UVec2::MAX));
    assert_eq!(walls(&mut game).len(), 12);
    game.unset::<Covers>(cart);
    assert_eq!(walls(&mut game), [[3, 2]]);
}

#[test]
fn map_walls_can_be_edited_and_add_to_entities() {
    let mut game = Game::new();
    let map = game.map(&[".#.."]);
    game.add((Opaque, at(1, 0)));
    game.get_mut::<MapWalls>(map).unwrap().set((3, 0), true);
    assert_eq!(walls(&mut game), [[1, 0], [3, 0]]);
    game.unset::<MapWalls>(map);
    assert_eq!(walls(&mut game), [[1, 0]]);
}
