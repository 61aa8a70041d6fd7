//! Which layer a map takes its grid from.

use crate::harness::*;

/// Every order of three layers.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn layer(game: &mut Game, level: Entity, row: &str, extras: impl Bundle) -> Entity {
    let map = game.tilemap(&[row; 4], (ChildOf(level), TilemapAnchor::BottomLeft)).map;
    game.set(map, extras);
    map
}

/// With its anchor, the wall at x = 2 of an ordinary layer is drawn around x = 2.5.
#[track_caller]
fn assert_wall_is_where_it_is_drawn(game: &mut Game) {
    game.update();
    let walls = game.sight(|sight| [1.9, 2.1, 2.9, 3.1].map(|x| sight.is_wall(vec2(x, 0.5))));
    assert_eq!(walls, [false, true, true, false].map(Ok));
}

#[test]
fn large_pictures_do_not_move_the_ground_in_any_order_of_loading() {
    for (order, frames_apart) in ORDERS.into_iter().flat_map(|order| [(order, 0), (order, 1)]) {
        let mut game = Game::new();
        let level = game.add((FogOfWar::default(), at(0, 0)));
        for index in order {
            let (row, picture) = [("....", 4.0), ("....", 2.5), ("..#.", 1.0)][index];
            layer(&mut game, level, row, TilemapTileSize::new(picture, picture));
            game.run(frames_apart);
        }
        assert_wall_is_where_it_is_drawn(&mut game);
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn a_parallax_layer_does_not_drag_the_grid_along() {
    for (order, start) in ORDERS.into_iter().flat_map(|order| [(order, 0.0), (order, -0.4)]) {
        let mut game = Game::new();
        let level = game.add((FogOfWar::default(), at(0, 0)));
        let mut skies = Vec::new();
        for index in order {
            match index {
                0 => _ = layer(&mut game, level, "..#.", ()),
                _ => skies.push(layer(&mut game, level, "....", at(start, 0))),
            }
        }
        for camera in [start, 0.7, 30.0] {
            skies.iter().for_each(|&sky| game.set(sky, at(camera, 0)));
            assert_wall_is_where_it_is_drawn(&mut game);
        }
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn with_no_wall_tiles_the_layer_that_stands_still_is_the_ground() {
    for sky in 0..2 {
        let mut game = Game::new();
        let level = game.add((MapWalls::from_fn(uvec2(4, 4), |tile| tile.x == 2), at(0, 0)));
        let layers = [(); 2].map(|()| layer(&mut game, level, "....", ()));
        game.update();
        game.set(layers[sky], at(0.7, 0));
        assert_wall_is_where_it_is_drawn(&mut game);
    }
}

#[test]
fn a_level_keeps_its_grid_and_fog_through_a_time_away() {
    let interruptions: [fn(&mut Game, Entity, bool); 2] = [
        |game, level, is_away| {
            for entity in [level].into_iter().chain(game.the::<Children>(level).to_vec()) {
                if is_away { game.set(entity, Disabled) } else { game.unset::<Disabled>(entity) }
            }
        },
        |game, level, is_away| {
            game.set(level, Transform::from_scale(Vec3::splat(f32::from(!is_away))))
        },
    ];
    for interrupt in interruptions {
        let mut game = Game::new();
        let level = game.add((FogOfWar::default(), at(0, 0)));
        game.tilemap(&["..."], (ChildOf(level), TilemapGridSize::new(2.0, 2.0)));
        let player = game.add((Observer::new(0.0), at(0, 0)));
        game.update();
        game.tilemap(&["......"; 2], ChildOf(level));
        game.set(player, at(2, 0));
        for is_away in [false, true, false] {
            interrupt(&mut game, level, is_away);
            game.run(2);
        }
        assert_eq!(game.fog(), ["eV."]);
    }
}

#[test]
fn a_parallax_layer_loses_to_tall_pictures_or_gets_a_warning() {
    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), at(0, 0)));
    layer(&mut game, level, "..#.", TilemapTileSize::new(1.0, 1.5));
    let sky = layer(&mut game, level, "....", ());
    game.update();
    game.set(sky, at(0.7, 0));
    assert_wall_is_where_it_is_drawn(&mut game);

    let mut game = Game::new();
    let level = game.add((FogOfWar::default(), at(0, 0)));
    layer(&mut game, level, "..#.", ());
    let wide_sky = layer(&mut game, level, "......", ());
    game.update();
    game.set(wide_sky, at(0.2, 0));
    game.update();
    assert_one_warning(&[&wide_sky.to_string(), "take this layer out"]);
}
