//! Tints and the overlay on a row of real tiles.

use bevy::{
    camera::{Hdr, RenderTarget, visibility::RenderLayers},
    core_pipeline::tonemapping::Tonemapping,
    render::{
        render_asset::RenderAssetBytesPerFrame,
        render_resource::{Extent3d, TextureDimension, TextureFormat},
    },
    sprite_render::{TilemapChunk, TilemapChunkTileData},
};

use super::studio::{game_with_gpu, is_close, screenshot};
use crate::harness::*;

const TILE: u32 = 16;
const TILES: u32 = 9;

/// Nine white tiles under a camera: three explored, three in sight and three unexplored.
struct Stage {
    game: Game,
    target: Handle<Image>,
    camera: Entity,
    level: Entity,
    tiles: Tiles,
    player: Entity,
}

fn white(side: u32) -> Image {
    let size = Extent3d { width: side, height: side, depth_or_array_layers: 1 };
    Image::new_fill(size, TextureDimension::D2, &[255; 4], TextureFormat::Rgba8UnormSrgb, default())
}

/// `TilemapChunk` needs an array texture.
fn layered_white() -> Image {
    let size = Extent3d { width: 1, height: 1, depth_or_array_layers: 2 };
    Image::new_fill(size, TextureDimension::D2, &[255; 4], TextureFormat::Rgba8UnormSrgb, default())
}

fn on_tile(x: u32, z: f32) -> Transform {
    Transform::from_xyz((x * TILE) as f32, 0.0, z)
}

fn red_dot() -> Sprite {
    Sprite::from_color(Color::srgb(1.0, 0.0, 0.0), Vec2::splat(6.0))
}

impl Stage {
    fn new() -> Self {
        let mut game = game_with_gpu();
        let mut images = game.resource_mut::<Assets<Image>>();
        let target = images.add(Image::new_target_texture(
            TILE * TILES,
            TILE,
            TextureFormat::Rgba8UnormSrgb,
            None,
        ));
        let tilemap = TilemapBundle {
            size: TilemapSize::new(TILES, 1),
            grid_size: TilemapGridSize::new(16.0, 16.0),
            tile_size: TilemapTileSize::new(16.0, 16.0),
            texture: TilemapTexture::Single(images.add(white(TILE))),
            ..default()
        };
        let camera =
            game.add((Camera2d, Msaa::Off, RenderTarget::from(target.clone()), on_tile(4, 0.0)));
        let level = game.add((FogOfWar::default(), Transform::IDENTITY, Visibility::Inherited));
        let tiles = game.tilemap(&["........."], (tilemap, ChildOf(level)));
        let player = game.add((Observer::new(1.0), on_tile(1, 0.0)));
        game.update();
        game.set(player, on_tile(4, 0.0));
        Self { game, target, camera, level, tiles, player }
    }

    fn with_overlay() -> Self {
        let mut stage = Self::new();
        stage.game.set(stage.level, FogOverlay::default());
        stage
    }

    /// The colours along the middle of the picture, `offset` pixels right of each tile's centre.
    fn photograph(&mut self, offset: u32) -> Vec<[u8; 3]> {
        let image = screenshot(&mut self.game, &self.target);
        let pixel = |x| image.get_color_at(x * TILE + TILE / 2 + offset, TILE / 2).unwrap();
        (0..TILES).map(|x| pixel(x).to_srgba().to_u8_array_no_alpha()).collect()
    }

    /// Each tile is white (`V`), explored (`e`), black (`.`), red (`r`), the background (`_`) or
    /// anything (`?`).
    #[track_caller]
    fn assert_shows(&mut self, expected: &str) {
        let colors = self.photograph(0);
        let known = [
            ('V', Color::WHITE),
            ('e', FogOfWar::default().explored),
            ('.', Color::BLACK),
            ('r', Color::srgb(1.0, 0.0, 0.0)),
            ('_', ClearColor::default().0),
        ];
        let symbol = |(got, wanted): (&[u8; 3], char)| {
            let is_close = |color: Color| {
                (0..3).all(|i| got[i].abs_diff(color.to_srgba().to_u8_array()[i]) <= 3)
            };
            known.iter().find(|(_, color)| wanted != '?' && is_close(*color)).map_or('?', |it| it.0)
        };
        assert_eq!(
            colors.iter().zip(expected.chars()).map(symbol).collect::<String>(),
            expected,
            "{colors:?}"
        );
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn tints_hiding_and_the_overlay_reach_the_screen() {
    let mut stage = Stage::new();
    for x in [1, 3, 7] {
        stage.game.add((red_dot(), HideWhenUnseen, on_tile(x, 1.0)));
    }
    stage.game.set(stage.tiles.at(0, 0), HideWhenUnseen);
    stage.assert_shows("_eerVV...");

    stage.game.set(stage.level, FogOverlay::default());
    stage.game.add((Sprite::from_color(Color::WHITE, Vec2::splat(16.0)), on_tile(6, 1.0)));
    stage.assert_shows("?e??V?...");
    let edge = stage.photograph(4)[5][0];
    assert!((20..235).contains(&edge), "the edge is soft, but has a brightness of {edge}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn unexplored_tiles_do_not_stand_out_against_the_background() {
    let mut stage = Stage::new();
    for x in [1, 4, 6, 8] {
        stage.game.set(stage.tiles.at(x, 0), TileVisible(false));
    }
    stage.assert_shows("e_eV_V...");

    let background = Sprite::from_color(Srgba::RED, Vec2::splat(500.0));
    stage.game.add((background, on_tile(4, -1.0)));
    stage.assert_shows("ereVrV...");

    stage.game.set(stage.level, FogOfWar::default().with_unexplored(Color::NONE));
    stage.assert_shows("ereVrVrrr");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_cone_lies_only_on_the_tinted_tiles_that_are_explored() {
    let mut stage = Stage::new();
    stage.game.add((Observer::new(20.0), DrawCone::new(Srgba::RED), Team(1), on_tile(5, 1.0)));
    stage.assert_shows("rrrrrr...");

    stage.game.resource_mut::<Explored>().reveal(Area::Tiles(vec![uvec2(7, 0).into()]));
    stage.assert_shows("rrrrrr.r.");

    stage.game.set(stage.level, FogOfWar::default().with_enabled(false));
    stage.assert_shows("rrrrrrrrr");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_world_is_drawn_as_one_map_is() {
    // The smoke of an edge follows the cells, so only pictures with one origin are alike. With the
    // origin on tile 6, two panels of the overlay meet at the soft edge.
    let pictures = [(9, None), (2, Some(0)), (9, Some(6)), (2, Some(6))].map(|(side, origin)| {
        let mut stage = Stage::new();
        let (game, level) = (&mut stage.game, stage.level);
        stage
            .tiles
            .rows
            .concat()
            .into_iter()
            .chain([stage.tiles.map])
            .for_each(|it| _ = game.despawn(it));
        game.set(stage.camera, Msaa::Sample4);
        game.set(level, FogOverlay::default());
        if let Some(origin) = origin {
            game.set(level, (SightWorld::named("land"), on_tile(origin, 0.0)));
        }
        let tileset = game.resource_mut::<Assets<Image>>().add(layered_white());
        for first in (0..TILES).step_by(side as usize) {
            let chunk_size = uvec2(side.min(TILES - first), 1);
            let chunk = TilemapChunk {
                chunk_size,
                tile_display_size: UVec2::splat(TILE),
                tileset: tileset.clone(),
                ..default()
            };
            let tiles = TilemapChunkTileData(vec![Some(default()); chunk_size.x as usize]);
            let x = (first * TILE + (chunk_size.x - 1) * TILE / 2) as f32
                - game.the::<Transform>(level).translation.x;
            game.add((chunk, tiles, at(x, 0), ChildOf(level)));
        }
        game.resource_mut::<Explored>().reset();
        for x in [1, 4] {
            game.set(stage.player, on_tile(x, 0.0));
            game.update();
        }
        stage.assert_shows("ee??V?...");
        let soft = [0, 4, 7].map(|offset| stage.photograph(offset));
        stage.game.unset::<FogOverlay>(level);
        stage.assert_shows("eeeVVV...");
        soft
    });
    assert_eq!(pictures[0], pictures[1]);
    assert_eq!(pictures[2], pictures[3]);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn an_overlay_and_a_cone_follow_a_change_of_z() {
    let mut stage = Stage::new();
    stage.game.set(stage.level, FogOverlay::default().with_z(5.0));
    stage.game.add((red_dot(), on_tile(7, 10.0)));
    let guard = stage.game.add((
        Observer::new(0.4),
        DrawCone::new(Color::srgb(1.0, 0.0, 0.0)),
        on_tile(4, -5.0),
    ));
    stage.assert_shows("ee??V?.r.");
    stage.game.set(stage.level, FogOverlay::default());
    stage.game.set(guard, on_tile(4, 1.0));
    stage.assert_shows("ee??r?...");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_overlay_reaches_every_camera_that_sees_the_map() {
    let mut stage = Stage::with_overlay();
    stage.game.set(stage.camera, on_tile(4, 0.0).with_scale(vec3(1.0, 1.0, 0.8)));
    stage.assert_shows("ee??V?...");
    [stage.camera, stage.tiles.map]
        .into_iter()
        .for_each(|it| stage.game.set(it, RenderLayers::layer(1)));
    stage.assert_shows("ee??V?...");
    stage.game.set(stage.level, RenderLayers::layer(2));
    stage.assert_shows("ee??V?...");
    [stage.camera, stage.tiles.map, stage.level]
        .into_iter()
        .for_each(|it| stage.game.unset::<RenderLayers>(it));
    stage.assert_shows("ee??V?...");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_overlay_has_its_colours_in_each_compositing_space() {
    let mut stage = Stage::with_overlay();
    stage.game.add((Sprite::from_color(Color::WHITE, vec2(400.0, 16.0)), on_tile(4, 1.0)));
    stage.game.set(stage.camera, CompositingSpace::Srgb);
    stage.assert_shows("ee??V?...");
    stage.game.set(stage.camera, (Hdr, Tonemapping::None, CompositingSpace::Oklab));
    stage.assert_shows("ee??V?...");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_overlay_keeps_up_under_an_upload_budget() {
    let mut stage = Stage::with_overlay();
    stage.game.insert_resource(RenderAssetBytesPerFrame::new(64 << 10));
    stage.assert_shows("ee??V?...");
    let _loading = [(); 8].map(|()| stage.game.resource_mut::<Assets<Image>>().add(white(256)));
    for x in 5..8 {
        stage.game.set(stage.player, on_tile(x, 0.0));
        stage.game.update();
    }
    stage.assert_shows("eeeee??VV");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_map_too_large_for_a_texture_has_an_overlay_but_no_image() {
    let mut stage = Stage::new();
    let image = stage.game.resource::<Assets<Image>>().reserve_handle();
    stage.game.set(stage.level, (FogOverlay::default(), FogTexture::new(image)));
    stage.game.set(stage.tiles.map, TilemapSize::new(2049, 1));
    stage.assert_shows("...???...");
    assert!(stage.photograph(0)[4][0] > 240);
    assert!(stage.game.app.should_exit().is_none());
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_tilemap_can_be_despawned_late_in_a_frame_that_tints_it() {
    let mut stage = Stage::new();
    stage.game.run(3);
    let despawn = move |mut commands: Commands| commands.entity(stage.level).despawn();
    stage.game.app.add_systems(Last, despawn.run_if(run_once));
    stage.game.set(stage.player, on_tile(7, 0.0));
    stage.assert_shows("_________");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn saturation_is_the_same_on_any_number_of_layers_with_hdr_or_without() {
    let mut stage = Stage::new();
    let fog = FogOfWar::default().with_explored(Color::WHITE);
    stage.game.set(stage.level, (fog, FogOverlay::default().with_saturation(0.3)));
    let texture = stage.game.the::<TilemapTexture>(stage.tiles.map).clone();
    for layer in 1..=3 {
        let tilemap = TilemapBundle {
            size: TilemapSize::new(TILES, 1),
            grid_size: TilemapGridSize::new(16.0, 16.0),
            tile_size: TilemapTileSize::new(16.0, 16.0),
            texture: texture.clone(),
            transform: Transform::from_xyz(0.0, 0.0, layer as f32),
            ..default()
        };
        let tiles = stage.game.tilemap(&["........."], (tilemap, ChildOf(stage.level)));
        stage.game.set(tiles.at(1, 0), TileColor(Srgba::RED.into()));
        stage.game.set_if(layer > 1, stage.camera, (Hdr, Tonemapping::None));
        let color = stage.photograph(0)[1];
        assert!(is_close(color, Srgba::rgb_u8(178, 108, 108)), "{color:?} on {layer} more layers");
    }
}

/// It also holds Bevy to reading the colour of a tile as `tint/chunks.rs` takes it to.
#[test]
#[ignore = "needs a GPU or a software driver"]
fn the_tints_of_a_chunk_are_exact_and_keep_up_under_an_upload_budget() {
    let mut stage = Stage::new();
    stage.game.despawn(stage.tiles.map);
    let tileset = stage.game.resource_mut::<Assets<Image>>().add(layered_white());
    let chunk = TilemapChunk {
        chunk_size: uvec2(TILES, 1),
        tile_display_size: UVec2::splat(TILE),
        tileset,
        ..default()
    };
    let tiles = TilemapChunkTileData(vec![Some(default()); TILES as usize]);
    stage.game.add((chunk, tiles, on_tile(4, 0.0), ChildOf(stage.level)));
    stage.assert_shows("eeeVVV...");

    stage.game.insert_resource(RenderAssetBytesPerFrame::new(64 << 10));
    let _loading = [(); 8].map(|()| stage.game.resource_mut::<Assets<Image>>().add(white(256)));
    for x in 5..8 {
        stage.game.set(stage.player, on_tile(x, 0.0));
        stage.game.update();
    }
    stage.assert_shows("eeeeeeVVV");
}
