//! Eight thousand units of four teams, each of which sees and is seen. Run it with `--release`.
//!
//! The map has no tilemap: it is a `MapGrid`, its `MapWalls` and one picture.

mod common;

use std::f32::consts::TAU;

use bevy::{
    asset::RenderAssetUsages,
    color::palettes::tailwind::*,
    diagnostic::DiagnosticsStore,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet},
    hud::{self, Status},
    plan::scatter,
};

const HELP: &str = "WASD or arrows: pan   Q, E or the wheel: zoom   Tab: show the next team";
const SIDE: u32 = 512;
const TEAMS: [(&str, Srgba); 4] =
    [("Blue", SKY_400), ("Red", RED_500), ("Yellow", YELLOW_300), ("Purple", FUCHSIA_400)];
const SQUADS: usize = 160;
const SQUAD_SIZE: usize = 50;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            common::window("swarm"),
            SightlinePlugin::default(),
            SightDiagnosticsPlugin::default(),
        ))
        .add_systems(Startup, (spawn_map, spawn_units, hud::spawn(HELP)))
        .add_systems(Update, (march, steer_camera, switch_team, write_status))
        .run()
}

/// Smooth noise from 0 to 1, with hills about `width` tiles across.
fn noise(tile: UVec2, width: f32) -> f32 {
    let at = tile.as_vec2() / width;
    let (corner, blend) = (at.as_ivec2(), at.fract().map(|t| t * t * (3.0 - 2.0 * t)));
    let height = |x, y| scatter(corner + ivec2(x, y), &[0.0_f32, 0.2, 0.4, 0.6, 0.8, 1.0]);
    let row = |y| height(0, y).lerp(height(1, y), blend.x);
    row(0).lerp(row(1), blend.y)
}

fn is_rock(tile: UVec2) -> bool {
    let is_rim = tile.min_element() == 0 || tile.max_element() >= SIDE - 1;
    is_rim || 0.6 * noise(tile, 11.0) + 0.4 * noise(tile, 3.0) > 0.7
}

fn spawn_map(mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let pixel = |index| {
        let tile = uvec2(index % SIDE, SIDE - 1 - index / SIDE);
        let (low, high) =
            if is_rock(tile) { (STONE_500, STONE_300) } else { (GREEN_900, LIME_700) };
        low.mix(&high, noise(tile, 24.0).lerp(fastrand::f32(), 0.2)).to_u8_array()
    };
    let picture = images.add(Image::new(
        Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        TextureDimension::D2,
        (0..SIDE * SIDE).flat_map(pixel).collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::RENDER_WORLD,
    ));
    let middle = Transform::from_translation(Vec2::splat((SIDE - 1) as f32 / 2.0).extend(0.0));
    commands.spawn((Sprite::from_image(picture), middle));
    commands.spawn((common::camera(vec2(192.0, 108.0)), middle));

    let size = UVec2::splat(SIDE);
    let fog = FogOfWar::default().with_unexplored(Color::srgb(0.12, 0.12, 0.18));
    commands.spawn((
        MapGrid::new(size),
        MapWalls::from_fn(size, is_rock),
        fog,
        FogOverlay::default(),
    ));
}

fn spawn_units(sheet: Res<Sheet>, mut commands: Commands) {
    let mut rng = fastrand::Rng::with_seed(7);
    for squad in 0..SQUADS {
        let team = squad % TEAMS.len();
        let camp = uvec2(rng.u32(20..SIDE - 40), rng.u32(20..SIDE - 40));
        let heading = rng.f32() * TAU;
        let places = std::iter::repeat_with(|| camp + uvec2(rng.u32(..20), rng.u32(..20)));
        for tile in places.filter(|&tile| !is_rock(tile)).take(SQUAD_SIZE) {
            commands.spawn((
                Sprite {
                    custom_size: Some(Vec2::splat(1.6)),
                    ..sheet.tinted(Art::Unit, TEAMS[team].1)
                },
                Transform::from_translation(tile.as_vec2().extend(1.0))
                    .with_rotation(Quat::from_rotation_z(heading)),
                (Observer::new(12.0), Target, Team(team as u8), HideWhenUnseen),
            ));
        }
    }
}

fn march(
    time: Res<Time>,
    walls: Single<&MapWalls>,
    mut units: Query<&mut Transform, With<Observer>>,
) {
    for mut unit in &mut units {
        let next = unit.translation + unit.local_x() * 4.0 * time.delta_secs();
        if walls.contains(next.xy().round().as_uvec2()) == Some(false) {
            unit.translation = next;
        } else {
            unit.rotate_z(fastrand::f32() * TAU);
        }
    }
}

fn steer_camera(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time<Real>>),
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let held = f32::from(keys.pressed(KeyCode::KeyQ)) - f32::from(keys.pressed(KeyCode::KeyE));
    let zoom = (held * 1.5 * time.delta_secs()).exp();
    let scale = (camera.scale.x * zoom).clamp(0.2, 5.0);
    let pan = common::steering(&keys).as_vec2() * 120.0 * scale * time.delta_secs();
    camera.scale = vec3(scale, scale, 1.0);
    camera.translation =
        (camera.translation + pan.extend(0.0)).clamp(Vec3::ZERO, Vec3::splat(SIDE as f32));
}

fn switch_team(keys: Res<ButtonInput<KeyCode>>, mut local: ResMut<LocalTeam>) {
    if keys.just_pressed(KeyCode::Tab) {
        local.0 = Team((local.0.0 + 1) % TEAMS.len() as u8);
    }
}

fn write_status(
    (diagnostics, local): (Res<DiagnosticsStore>, Res<LocalTeam>),
    visible: Query<(), With<Visible>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let time =
        diagnostics.get(&SightDiagnosticsPlugin::UPDATE_TIME).and_then(|time| time.average());
    status.0 = format!(
        "{} sees {} of {} units\nSight and fog for all teams: {:.2} ms{}",
        TEAMS[usize::from(local.0.0)].0,
        visible.count(),
        SQUADS * SQUAD_SIZE,
        time.unwrap_or_default(),
        if cfg!(debug_assertions) { " (a debug build: try --release)" } else { "" },
    );
}
