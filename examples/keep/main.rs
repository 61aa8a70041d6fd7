//! Steal the crown from a castle. It shows fog, cones and storeys in a 3D game. Run it with
//! `--features 3d`.
//!
//! Keys: WASD or the arrows sneak, C crouches, L shows only the line of sight, and Q and E turn the camera.
//!
//! Where the plugin is used:
//!
//! - This file: the XZ plane, `DrawFog` and `SightMask` on the camera, and a minimap.
//! - `castle.rs`: two storeys with no tilemap, with windows and crates.
//! - `thief.rs`: an `Observer` whose y decides its storey.
//! - `guards.rs`: cones, `Awareness`, `Searcher` and `GhostModel`.
//! - `models.rs`: meshes that go with their storey, and fog on transparent water.
//!
//! `plan.rs` has the level and the ways through it. `masonry.rs` and `figures.rs` make the meshes.

mod castle;
#[path = "../common/mod.rs"]
mod common;
mod figures;
mod guards;
mod masonry;
mod models;
mod plan;
mod thief;

use bevy::{
    core_pipeline::tonemapping::Tonemapping, light::CascadeShadowConfigBuilder, prelude::*,
    render::renderer::RenderAdapterInfo,
};
use bevy_sightline::prelude::*;
use common::hud::{self, PANEL};
use thief::Thief;

const HELP: &str = "WASD or arrows: sneak   C: crouch   L: line of sight   Q, E: turn";

/// Where the camera is from the thief.
const CAMERA_OFFSET: Vec3 = vec3(0.0, 15.0, 11.0);

/// In radians a second.
const CAMERA_TURN_SPEED: f32 = 1.8;

/// The side of a tile on the minimap, in pixels.
const DOT: f32 = 5.0;

fn main() -> AppExit {
    App::new()
        .add_plugins(common::window("keep"))
        // The ground of a 3D game is the XZ plane, and y is up.
        .add_plugins(SightlinePlugin::default().with_plane(SightPlane::XZ))
        .add_plugins((castle::plugin, thief::plugin, guards::plugin))
        .insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.6, 0.7, 1.0),
            brightness: 260.0,
            ..default()
        })
        .add_systems(Startup, (spawn_camera, spawn_minimap, spawn_sun, hud::spawn(HELP)))
        .add_systems(Update, (follow_thief, toggle_line_of_sight))
        .run()
}

fn spawn_camera(gpu: Res<RenderAdapterInfo>, mut commands: Commands) {
    let mut camera = commands.spawn((
        Camera3d::default(),
        // Fogs every opaque material. This is all that fog takes in 3D.
        DrawFog,
        // Leaves out the storeys that are over the thief.
        CameraStorey::default(),
        Tonemapping::None,
        Transform::from_translation(CAMERA_OFFSET).looking_at(Vec3::ZERO, Vec3::Y),
    ));

    // MSAA is too much for a driver that works in software, and fog cannot have it in a browser.
    if gpu.name.contains("llvmpipe") || cfg!(target_family = "wasm") {
        camera.insert(Msaa::Off);
    }
}

/// A `SightMask` darkens every pixel that is out of the thief's line of sight.
fn toggle_line_of_sight(
    keys: Res<ButtonInput<KeyCode>>,
    camera: Single<(Entity, Has<SightMask>), With<Camera3d>>,
    mut commands: Commands,
) {
    if !keys.just_pressed(KeyCode::KeyL) {
        return;
    }
    let (camera, has_mask) = *camera;
    if has_mask {
        commands.entity(camera).remove::<SightMask>();
    } else {
        let mask = SightMask::default().with_color(Color::srgba(0.0, 0.0, 0.02, 0.8));
        commands.entity(camera).insert(mask);
    }
}

fn spawn_minimap(images: Res<Assets<Image>>, mut commands: Commands) {
    // The plugin draws the fog into this image. On an entity of its own, it shows the thief's storey.
    let image = images.reserve_handle();
    commands.spawn(
        FogTexture::new(image.clone())
            .with_visible(Color::srgb(1.0, 0.9, 0.6))
            .with_explored(Color::srgb(0.5, 0.55, 0.7))
            .with_unexplored(PANEL)
            .with_walls(Color::srgb(0.35, 0.37, 0.5)),
    );

    let size = plan::SIZE.as_vec2() * DOT;
    commands.spawn((
        // The image has the highest z in its top row.
        ImageNode { flip_y: true, ..ImageNode::new(image) },
        Node {
            position_type: PositionType::Absolute,
            top: px(10),
            right: px(10),
            width: px(size.x),
            height: px(size.y),
            ..default()
        },
    ));
}

fn spawn_sun(mut commands: Commands) {
    commands.spawn((
        DirectionalLight {
            color: Color::srgb(1.0, 0.9, 0.78),
            illuminance: 3200.0,
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 45.0, ..default() }.build(),
        Transform::default().looking_to(vec3(0.5, -1.0, -0.45), Vec3::Y),
    ));
}

fn follow_thief(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    thief: Single<&Transform, With<Thief>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Thief>)>,
    mut angle: Local<f32>,
    mut focus: Local<Option<Vec3>>,
) {
    let turn = f32::from(keys.pressed(KeyCode::KeyE)) - f32::from(keys.pressed(KeyCode::KeyQ));
    *angle += CAMERA_TURN_SPEED * turn * time.delta_secs();
    let rotation = Quat::from_rotation_y(*angle);

    // The camera looks at a point that glides to a little beyond the thief.
    let goal = thief.translation + rotation * Vec3::NEG_Z * 2.0;
    let focus = focus.get_or_insert(goal);
    focus.smooth_nudge(&goal, 6.0, time.delta_secs());

    **camera =
        Transform::from_translation(*focus + rotation * CAMERA_OFFSET).looking_at(*focus, Vec3::Y);
}
