//! What really gets drawn. It needs a GPU or a software driver: `cargo test pixels -- --ignored`.

use bevy::{
    app::PluginsState,
    camera::RenderTarget,
    log::LogPlugin,
    render::{
        RenderPlugin,
        render_resource::TextureFormat,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    window::ExitCondition,
    winit::WinitPlugin,
};

use crate::harness::*;

const TILE: u32 = 16;
const TILES: u32 = 9;

fn renderer() -> Game {
    let mut app = App::new();
    let window =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    let render = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
    let bevy =
        DefaultPlugins.set(window).set(render).disable::<WinitPlugin>().disable::<LogPlugin>();
    app.add_plugins((bevy, TilemapPlugin, SightlinePlugin::default()));
    while app.plugins_state() == PluginsState::Adding {
        bevy::tasks::tick_global_task_pools_on_main_thread();
    }
    app.finish();
    app.cleanup();
    Game { app }
}

/// The colours of the tiles along the middle of the picture, `offset` pixels right of each centre.
fn photograph(game: &mut Game, target: &Handle<Image>, offset: u32) -> Vec<[u8; 3]> {
    let shots = game.record(|shot: &ScreenshotCaptured| shot.image.clone());
    game.run(20);
    game.spawn(Screenshot::image(target.clone()));
    let mut frames = (0..500).map(|_| {
        game.update();
        shots.take().pop()
    });
    let image = frames.find_map(|shot| shot).expect("no screenshot came back");
    let pixel = |x| image.get_color_at(x * TILE + TILE / 2 + offset, TILE / 2).unwrap();
    (0..TILES).map(|x| pixel(x).to_srgba().to_u8_array_no_alpha()).collect()
}

#[track_caller]
fn assert_close(got: [u8; 3], expected: [u8; 3]) {
    assert!((0..3).all(|i| got[i].abs_diff(expected[i]) <= 3), "{got:?} is not {expected:?}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn tints_hiding_and_the_overlay_reach_the_screen() {
    let mut game = renderer();
    let mut images = game.resource_mut::<Assets<Image>>();
    let target = images.add(Image::new_target_texture(
        TILE * TILES,
        TILE,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    let white = images.add(Image::new_fill(
        bevy::render::render_resource::Extent3d {
            width: TILE,
            height: TILE,
            depth_or_array_layers: 1,
        },
        bevy::render::render_resource::TextureDimension::D2,
        &[255; 4],
        TextureFormat::Rgba8UnormSrgb,
        default(),
    ));
    game.add((Camera2d, Msaa::Off, RenderTarget::from(target.clone()), at(4 * TILE, 0)));
    let tilemap = TilemapBundle {
        size: TilemapSize::new(TILES, 1),
        grid_size: TilemapGridSize::new(16.0, 16.0),
        tile_size: TilemapTileSize::new(16.0, 16.0),
        texture: TilemapTexture::Single(white),
        ..default()
    };
    let tiles = game.tilemap(&["........."], (tilemap, FogOfWar::default()));
    let player = game.add((Observer::new(1.0), at(TILE, 0)));
    for x in [1, 3, 7] {
        let red = Sprite::from_color(Color::srgb(1.0, 0.0, 0.0), Vec2::splat(4.0));
        game.add((red, HideWhenUnseen, Transform::from_xyz((x * TILE) as f32, 0.0, 1.0)));
    }
    game.update();
    game.set(player, at(4 * TILE, 0));

    let explored = FogOfWar::default().explored.to_srgba().to_u8_array_no_alpha();
    let (visible, unexplored, red) = ([255; 3], [0; 3], [255, 0, 0]);
    let expected =
        [explored, explored, explored, red, visible, visible, unexplored, unexplored, unexplored];
    let tinted = photograph(&mut game, &target, 0);
    tinted.into_iter().zip(expected).for_each(|(got, expected)| assert_close(got, expected));

    game.set(tiles.map, FogOverlay::default());
    game.add((
        Sprite::from_color(Color::WHITE, Vec2::splat(16.0)),
        Transform::from_xyz(96.0, 0.0, 1.0),
    ));
    let overlaid = photograph(&mut game, &target, 0);
    for x in [0, 1, 4, 6, 7] {
        assert_close(overlaid[x], expected[x]);
    }
    let edge = photograph(&mut game, &target, 4)[5][0];
    assert!((20..235).contains(&edge), "the edge is soft, but has a brightness of {edge}");
}
