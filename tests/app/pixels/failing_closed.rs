//! Whatever goes wrong, or is not ready yet, nothing hidden shows.

use bevy::{
    camera::Hdr,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
};

use super::studio::*;
use crate::harness::*;

#[test]
#[ignore = "needs a GPU or a software driver"]
fn no_frame_shows_what_is_hidden_while_shaders_compile() {
    for is_mask in [true, false] {
        let mut studio = Studio::with_game(game_with_gpu_that(false), 9.0, 9.0);
        studio.run(30);
        let camera = studio.camera;
        studio.set_if(is_mask, camera, SightMask::default());
        let map = studio.map(&["..................."; 19]);
        studio.set_if(!is_mask, map, FogOverlay::default());
        studio.add((Observer::new(4.0), at(9, 9)));

        let shots = studio.record(|shot: &ScreenshotCaptured| {
            [PIXELS / 2, PIXELS / 5]
                .map(|x| shot.image.get_color_at(x, PIXELS / 2).unwrap().to_srgba().red)
        });
        let mut frames = Vec::new();
        let start = std::time::Instant::now();
        while frames.last().is_none_or(|&[seen, _]: &[f32; 2]| seen < 0.9) {
            assert!(start.elapsed() < seconds(120.0), "it never shows");
            let target = studio.target.clone();
            studio.spawn(Screenshot::image(target));
            studio.update();
            frames.extend(shots.take());
        }
        assert!(frames.len() > 1 && frames.iter().all(|&[_, hidden]| hidden < 0.02), "{frames:?}");
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn walking_onto_new_panels_never_blacks_a_frame_out() {
    let mut studio = Studio::looking_at(220.0, 9.0);
    studio.add((MapGrid::new(uvec2(600, 19)), FogOverlay::default()));
    let (camera, player) = (studio.camera, studio.add((Observer::new(4.0), at(220, 9))));
    studio.photograph();
    let shots = studio.record(|shot: &ScreenshotCaptured| {
        shot.image.get_color_at(PIXELS / 2, PIXELS / 2).unwrap().to_srgba().red
    });
    for x in (220..300).step_by(2) {
        let target = studio.target.clone();
        studio.spawn(Screenshot::image(target));
        studio.set(camera, at(x, 9));
        studio.set(player, at(x, 9));
        studio.update();
    }
    let frames = shots.take();
    assert!(frames.len() > 20 && frames.iter().all(|&red| red > 0.9), "{frames:?}");
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_camera_that_clears_to_nothing_hides_what_another_has_drawn() {
    let mut studio = Studio::looking_at(9.0, 9.0);
    let layer = bevy::camera::visibility::RenderLayers::layer(1);
    let blend_state = Some(bevy::render::render_resource::BlendState::ALPHA_BLENDING);
    let output_mode =
        bevy::camera::CameraOutputMode::Write { blend_state, clear_color: ClearColorConfig::None };
    let on_top = Camera {
        order: 1,
        clear_color: ClearColorConfig::Custom(Color::NONE),
        output_mode,
        ..default()
    };
    studio.add_camera((on_top, Hdr, layer, SightMask::default(), at(9, 9)));
    studio.add((Observer::new(4.0), at(9, 9)));
    let picture = studio.photograph();
    picture.assert_at((9.0, 9.0), Color::WHITE);
    picture.assert_at((16.0, 9.0), Color::BLACK);
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_fog_shader_of_any_spelling_works_and_a_broken_one_leaves_the_plain_fog() {
    const RED_FOG: &str = "fn  fog (pixel: FogPixel) -> Shade { return Shade(vec3(pixel.explored), vec3(1.0, 0.0, 0.0), 1.0); }";
    let mut studio = Studio::looking_at(9.0, 9.0);
    let map = studio.map(&["..................."; 19]);
    studio.add((Observer::new(4.0), at(9, 9)));
    for (extra, fogs) in [
        ("", &[Srgba::RED][..]),
        ("fn saturate(x: f32) -> f32 { return x; }", &[Srgba::RED, Srgba::BLACK]),
        ("const step = 1.0; const distance = 2.0;", &[Srgba::RED, Srgba::BLACK]),
        ("this is no WGSL", &[Srgba::BLACK]),
    ] {
        let shader = Shader::from_wgsl(format!("{RED_FOG}{extra}"), "own.wgsl");
        let shader = studio.resource_mut::<Assets<Shader>>().add(shader);
        studio.set(map, FogOverlay::default().with_shader(shader));
        let picture = studio.photograph();
        picture.assert_at((9.0, 9.0), Color::WHITE);
        let hidden = picture.at((16.0, 9.0));
        assert!(fogs.iter().any(|&fog| is_close(hidden, fog)), "{hidden:?} with {extra}");
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn a_light_behind_a_wall_does_not_show_on_it_under_a_mask() {
    for is_shape in [true, false] {
        let mut studio = Studio::looking_at(9.0, 9.0);
        let camera = studio.camera;
        studio.set(camera, SightMask::default());
        let walls = MapWalls::from_fn(UVec2::splat(19), |tile| !is_shape && tile.x == 11);
        studio.add((MapGrid::new(UVec2::splat(19)), walls, Ambient(0.3), DrawLight::default()));
        let wall = studio.add(at(11, 9));
        studio.set_if(is_shape, wall, Occluder::rectangle(vec2(1.5, 30.0)));
        studio.add((Observer::new(9.0), Perception::default().with_dark_range(9.0), at(8, 9)));
        let before = studio.photograph();
        studio.add((LightSource::new(5.0), at(13, 9)));
        assert!(studio.photograph().pixels().eq(before.pixels()), "a shape: {is_shape}");
    }
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn on_hexes_a_thin_door_that_opens_out_of_sight_changes_no_pixel() {
    let mut studio = Studio::looking_at(9.0, 6.0);
    studio
        .add((MapGrid::new(UVec2::splat(15)).with_shape(GridShape::HexRow), FogOverlay::default()));
    let door = studio.add((Occluder::segment(Vec2::NEG_Y * 30.0, Vec2::Y * 30.0), at(10.5, 0)));
    let player = studio.add((Observer::new(4.0), at(9, 6)));
    studio.run(2);
    studio.despawn(player);
    let before = studio.photograph();
    studio.despawn(door);
    assert!(studio.photograph().pixels().eq(before.pixels()));
}

#[test]
#[ignore = "needs a GPU or a software driver"]
fn under_a_perspective_the_fog_lies_on_a_map_that_is_not_at_z_0() {
    let mut studio = Studio::looking_at(9.0, 9.0);
    let (camera, ground) = (studio.camera, studio.ground);
    studio.set(
        camera,
        (Projection::from(PerspectiveProjection::default()), Transform::from_xyz(9.0, 9.0, 14.0)),
    );
    studio.set(ground, Transform::from_xyz(0.0, 0.0, -6.0));
    let walls = MapWalls::from_fn(UVec2::splat(19), |tile| tile.x == 14);
    studio.add((
        MapGrid::new(UVec2::splat(19)),
        walls,
        FogOverlay::default().with_z(-5.0),
        Transform::from_xyz(0.0, 0.0, -6.0),
    ));
    studio.add((Observer::new(8.0), at(9, 9)));
    let picture = studio.photograph();
    assert_eq!([14.3, 14.7].map(|x| picture.at_3d(vec3(x, 9.0, -6.0))[0]), [255, 0]);
}
