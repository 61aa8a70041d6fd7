//! Steal the crown from a castle, in 3D. Run it with `--features 3d`.
//!
//! This file has all that the plugin needs to know of the game's
//! look. `castle.rs` has the storeys, and `guards.rs` the patrols.

mod castle;
#[path = "../common/mod.rs"]
mod common;
mod figures;
mod guards;
mod masonry;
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

fn main() -> AppExit {
    App::new()
        .add_plugins((
            common::window("keep"),
            SightlinePlugin::default().with_plane(SightPlane::XZ),
        ))
        .add_plugins((castle::plugin, thief::plugin, guards::plugin))
        .insert_resource(GlobalAmbientLight {
            color: Color::srgb(0.6, 0.7, 1.0),
            brightness: 260.0,
            ..default()
        })
        .add_systems(Startup, (setup, hud::spawn(HELP)))
        .add_systems(Update, (follow_thief, toggle_line_of_sight))
        .run()
}

fn setup(images: Res<Assets<Image>>, gpu: Res<RenderAdapterInfo>, mut commands: Commands) {
    // `DrawFog` is all that fog takes. `CameraStorey` leaves out what is over the thief.
    let view = Transform::from_translation(CAMERA_OFFSET).looking_at(Vec3::ZERO, Vec3::Y);
    let camera = commands
        .spawn((Camera3d::default(), DrawFog, CameraStorey::default(), Tonemapping::None, view))
        .id();
    // MSAA is too much for a driver that works in software, and fog cannot have it in a browser.
    if gpu.name.contains("llvmpipe") || cfg!(target_family = "wasm") {
        commands.entity(camera).insert(Msaa::Off);
    }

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

    // With no place of its own on a map, it shows the thief's storey.
    let minimap = FogTexture::new(images.reserve_handle())
        .with_visible(Color::srgb(1.0, 0.9, 0.6))
        .with_explored(Color::srgb(0.5, 0.55, 0.7))
        .with_unexplored(PANEL)
        .with_walls(Color::srgb(0.35, 0.37, 0.5));
    let size = castle::SIZE.as_vec2() * 5.0;
    commands.spawn((
        // The image has the highest z in its top row.
        ImageNode { flip_y: true, ..ImageNode::new(minimap.image.clone()) },
        Node {
            position_type: PositionType::Absolute,
            top: px(10),
            right: px(10),
            width: px(size.x),
            height: px(size.y),
            ..default()
        },
    ));
    commands.spawn(minimap);
}

fn follow_thief(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    thief: Single<&Transform, With<Thief>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Thief>)>,
    (mut angle, mut focus): (Local<f32>, Local<Option<Vec3>>),
) {
    let turn = f32::from(keys.pressed(KeyCode::KeyE)) - f32::from(keys.pressed(KeyCode::KeyQ));
    *angle += 1.8 * turn * time.delta_secs();
    let rotation = Quat::from_rotation_y(*angle);
    let goal = thief.translation + rotation * Vec3::NEG_Z * 2.0;
    let focus = focus.get_or_insert(goal);
    focus.smooth_nudge(&goal, 6.0, time.delta_secs());
    **camera =
        Transform::from_translation(*focus + rotation * CAMERA_OFFSET).looking_at(*focus, Vec3::Y);
}

fn toggle_line_of_sight(
    keys: Res<ButtonInput<KeyCode>>,
    camera: Single<(Entity, Has<SightMask>), With<Camera3d>>,
    mut commands: Commands,
) {
    let (camera, has_mask) = *camera;
    if keys.just_pressed(KeyCode::KeyL) && has_mask {
        commands.entity(camera).remove::<SightMask>();
    } else if keys.just_pressed(KeyCode::KeyL) {
        commands
            .entity(camera)
            .insert(SightMask::default().with_color(Color::srgba(0.0, 0.0, 0.02, 0.8)));
    }
}
