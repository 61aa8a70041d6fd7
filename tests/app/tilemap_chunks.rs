//! Bevy's own `TilemapChunk` as a map, and as a chunk of a world.

use bevy::sprite_render::{
    TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkPlugin, TilemapChunkTileData,
};

use crate::harness::*;

fn game() -> Game {
    let mut game = Game::with_assets();
    game.app.add_plugins(TilemapChunkPlugin).init_asset::<TilemapChunkMaterial>();
    game
}

/// Each tile is 2 units wide, and its index is its digit.
fn chunk(row: &str) -> impl Bundle {
    let tile = |digit: char| digit.to_digit(10).map(|it| TileData::from_tileset_index(it as u16));
    let (chunk_size, tile_display_size) = (uvec2(row.len() as u32, 1), UVec2::splat(2));
    let tiles = TilemapChunkTileData(row.chars().map(tile).collect());
    (TilemapChunk { chunk_size, tile_display_size, ..default() }, tiles, OpaqueIndices::new([1, 7]))
}

/// The red of each tile, as the shader gets it.
fn reds(game: &Game, chunk: Entity) -> Vec<u8> {
    let material = game.the::<MeshMaterial2d<TilemapChunkMaterial>>(chunk);
    let image = &game.resource::<Assets<TilemapChunkMaterial>>().get(material).unwrap().tile_data;
    game.resource::<Assets<Image>>()
        .get(image)
        .unwrap()
        .data
        .as_ref()
        .unwrap()
        .chunks(8)
        .map(|it| it[2])
        .collect()
}

#[test]
fn a_chunk_has_walls_by_index_and_is_tinted_in_the_same_frame() {
    let mut game = game();
    let map = game.add((
        chunk("0 0700"),
        FogOfWar::default().with_explored(LinearRgba::gray(0.2)),
        at(5, 0),
    ));
    let player = game.add((Observer::new(9.0), at(0, 0)));
    game.update();
    assert_eq!(
        (game.fog(), reds(&game, map)),
        (vec!["VVVV..".into()], vec![255, 0, 255, 255, 0, 0])
    );

    let mut tiles = game.get_mut::<TilemapChunkTileData>(map).unwrap();
    tiles[3] =
        Some(TileData { color: Color::srgb_u8(100, 0, 0), ..TileData::from_tileset_index(2) });
    game.set(player, (Observer::new(1.0), at(6, 0)));
    for _ in 0..3 {
        game.update();
        assert_eq!(reds(&game, map), [51, 0, 255, 100, 255, 0]);
    }
    assert_eq!(game.the::<TilemapChunkTileData>(map)[0].unwrap().color, Color::WHITE);

    game.unset::<FogOfWar>(map);
    game.update();
    assert_eq!((reds(&game, map), warnings()), (vec![255, 0, 255, 100, 255, 255], vec![]));
}

#[test]
fn chunks_join_into_a_world_and_lose_their_walls_with_the_component() {
    let mut game = game();
    let world = game.add((SightWorld::default(), FogOfWar::default(), Visibility::default()));
    let chunks =
        [(-3, "000"), (4, "0100")].map(|(x, row)| game.add((chunk(row), at(x, 0), ChildOf(world))));
    game.add((Observer::new(9.0), at(-5, 0)));
    game.update();
    assert_eq!(chunks.map(|it| reds(&game, it)), [vec![255; 3], vec![255, 255, 0, 0]]);
    game.unset::<OpaqueIndices>(chunks[1]);
    game.update();
    assert_eq!((reds(&game, chunks[1]), warnings()), (vec![255; 4], vec![]));
}

#[test]
fn indices_on_another_kind_of_tilemap_get_one_warning() {
    let mut game = game();
    let tiles = game.tilemap(&["..."], OpaqueIndices::new([1]));
    game.run(3);
    assert_one_warning(&[&format!("Entity {} ", tiles.map), "use `Opaque`"]);
}
