//! Storeys that are made of tilemaps and of worlds, and how they are shown.

use super::storey;
use crate::harness::*;

/// A tilemap with no tile where the rows have a `_`.
fn tile_storey(game: &mut Game, rows: &[&str], extras: impl Bundle) -> Tiles {
    let tiles = game.tilemap(rows, extras);
    for (row, entities) in rows.iter().zip(&tiles.rows) {
        for (_, &tile) in row.chars().zip(entities).filter(|(symbol, _)| *symbol == '_') {
            game.despawn(tile);
        }
    }
    tiles
}

#[test]
fn the_missing_tiles_of_a_tilemap_are_open_air_on_every_layout() {
    for layout in TILEMAP_TYPES {
        let mut game = Game::new();
        game.tilemap(&["........"; 3], (layout, Storey::new(0.0)));
        let extras = (layout, Storey::new(3.0), SightMap::named("roof"));
        let roof = tile_storey(&mut game, &["..._____"; 3], extras);
        game.add((Observer::new(20.0), OnMap::new("roof"), TilePos::new(2, 1)));
        let [under, beyond] = [2, 7].map(|x| game.add((Target, TilePos::new(x, 1))));
        game.run(2);
        assert_eq!(
            [under, beyond].map(|target| game.is_visible(target)),
            [false, true],
            "{layout:?}"
        );

        game.despawn(roof.at(2, 1));
        game.update();
        assert!(game.is_visible(under), "{layout:?}");
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn a_small_roof_lies_where_its_transform_puts_it() {
    let mut game = Game::new();
    storey(&mut game, "street", 0.0, &["............"]);
    let roof = storey(&mut game, "roof", 3.0, &[".."]);
    game.set(roof, at(7, 0));
    game.add((Observer::new(20.0), OnMap::new("roof"), at(7, 0)));
    game.update();
    assert_eq!(game.fog_of("street"), ["VVVVVV......"]);
    assert_eq!(game.fog_of("roof"), ["VV"]);
}

#[test]
fn a_chunk_of_an_upper_world_hides_what_is_under_it_from_when_it_comes_until_it_goes() {
    let mut game = Game::new();
    let ground = game.add((SightWorld::named("ground"), Storey::new(0.0), at(0, 0)));
    let sky = SightWorld::named("roofs").with_open_when_unloaded(true);
    let roofs = game.add((sky, Storey::new(3.0), at(0, 0)));
    for x in [0, 4, 8] {
        game.chunk(ground, (x, 0), &["...."]);
    }
    game.chunk(roofs, (0, 0), &["."]);
    game.add((Observer::new(20.0), OnMap::new("roofs"), at(0, 0)));
    let walker = game.add((Target, at(9, 0)));
    game.run(2);
    assert!(game.is_visible(walker));
    let awning = game.chunk(roofs, (2, 0), &["...."]);
    game.run(2);
    assert!(!game.is_visible(walker));
    game.despawn(awning);
    game.run(2);
    assert!(game.is_visible(walker));
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn the_roof_over_the_player_fades_and_that_of_the_next_house_does_not() {
    let mut game = Game::new();
    game.tilemap(&["........"], Storey::new(0.0));
    let extras = (Storey::new(3.0), SightMap::named("roofs"), FadeOverhead::default());
    let roofs = tile_storey(&mut game, &["..____.."], extras);
    let player = game.add((Observer::new(20.0), at(3, 0)));
    let opacities = |game: &mut Game| {
        game.run(5);
        [0, 1, 6].map(|x| game.color(roofs.at(x, 0)).alpha())
    };
    assert_eq!(opacities(&mut game), [1.0; 3]);
    game.set(player, at(1, 0));
    assert_eq!(opacities(&mut game), [0.0, 0.0, 1.0]);
    game.set(player, at(3, 0));
    assert_eq!(opacities(&mut game), [1.0; 3]);
}
