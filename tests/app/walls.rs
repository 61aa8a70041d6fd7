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
fn a_huge_wall_blocks_as_its_single_tiles_do() {
    const GLASS: u32 = 2;
    let dress: [fn(&mut Game, Entity); 3] = [
        |_, _| {},
        |game, wall| game.set(wall, Height(1.5)),
        |game, wall| game.set(wall, SightLayers(GLASS)),
    ];
    for dress in dress {
        let [mut whole, mut tiled] = [(); 2].map(|()| {
            let mut game = Game::new();
            game.add((SightMap::default(), MapGrid::new(uvec2(100, 100))));
            game.add((Observer::new(20.0), at(3, 12)));
            game.add((
                Observer::new(20.0),
                Perception::default().with_sees_through(GLASS),
                Height(3.0),
                at(85, 70),
            ));
            game.add((Opaque, at(78, 70)));
            game
        });
        let wall = whole.add((Opaque, Covers(uvec2(71, 71))));
        dress(&mut whole, wall);
        for centre in [45, 47] {
            whole.set(wall, at(centre, 45));
            let tiles = (centre - 35..=centre + 35).flat_map(|x| (10..=80).map(move |y| (x, y)));
            let tiles: Vec<_> = tiles.map(|(x, y)| tiled.add((Opaque, at(x, y)))).collect();
            tiles.iter().for_each(|&tile| dress(&mut tiled, tile));
            whole.update();
            tiled.update();
            assert_eq!(whole.fog(), tiled.fog());
            let hit = whole.sight(|sight| sight.cast_ray(vec2(3.0, 40.0), vec2(30.0, 40.0)));
            assert_eq!(hit.unwrap().and_then(|hit| hit.entity), Some(wall));
            tiles.into_iter().for_each(|tile| _ = tiled.despawn(tile));
        }
        whole.despawn(wall);
        assert_eq!(walls(&mut whole), walls(&mut tiled));
        assert_eq!(whole.fog(), tiled.fog());
    }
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
