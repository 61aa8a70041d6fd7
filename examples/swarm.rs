//! Eight thousand units of four teams, each of which sees and is seen. Run it with `--release`.
//!
//! Keys: WASD or the arrows pan, Q and E zoom, and Tab shows the next team.
//!
//! The plugin's lines are in the four systems after `main`, from `spawn_map` to `write_status`.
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
/// The side of the map, in tiles. A tile is one world unit wide.
const SIDE: u32 = 512;
const TEAMS: [(&str, Srgba); 4] =
    [("Blue", SKY_400), ("Red", RED_500), ("Yellow", YELLOW_300), ("Purple", FUCHSIA_400)];
const SQUADS: usize = 160;
const SQUAD_SIZE: usize = 50;
/// A squad starts in a square with this side.
const CAMP_SIDE: u32 = 20;
/// In tiles a second.
const MARCH_SPEED: f32 = 4.0;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("swarm"), SightlinePlugin::default()))
        // Measures the plugin's time for the status line.
        .add_plugins(SightDiagnosticsPlugin::default())
        .add_systems(Startup, (spawn_map, spawn_units, spawn_picture, hud::spawn(HELP)))
        .add_systems(Update, (march, steer_camera, switch_team, write_status))
        .run()
}

fn spawn_map(mut commands: Commands) {
    let size = UVec2::splat(SIDE);
    commands.spawn((
        // With no tilemap, this tells the plugin the size of the map.
        MapGrid::new(size),
        // All the walls are in one component, with no entity for each.
        MapWalls::from_fn(size, is_rock),
        FogOfWar::default().with_unexplored(Color::srgb(0.12, 0.12, 0.18)),
        // There are no tiles to tint, so an overlay draws the fog.
        FogOverlay::default(),
    ));
}

fn spawn_units(sheet: Res<Sheet>, mut commands: Commands) {
    let mut rng = fastrand::Rng::with_seed(7);
    for squad in 0..SQUADS {
        let team = squad % TEAMS.len();
        let (_, color) = TEAMS[team];
        let sprite =
            Sprite { custom_size: Some(Vec2::splat(1.6)), ..sheet.tinted(Art::Unit, color) };

        let inland = CAMP_SIDE..SIDE - 2 * CAMP_SIDE;
        let camp = uvec2(rng.u32(inland.clone()), rng.u32(inland));
        let heading = Quat::from_rotation_z(rng.f32() * TAU);
        for _ in 0..SQUAD_SIZE {
            let tile = free_tile_in(camp, &mut rng);
            commands.spawn((
                // Each unit sees for its team, and can be seen by the others.
                Observer::new(12.0),
                Target,
                Team(team as u8),
                // It is drawn only while the team on the screen sees it.
                HideWhenUnseen,
                Transform::from_translation(tile.as_vec2().extend(1.0)).with_rotation(heading),
                sprite.clone(),
            ));
        }
    }
}

/// `LocalTeam` is the team whose view is on the screen. The plugin keeps the fog of all four.
fn switch_team(keys: Res<ButtonInput<KeyCode>>, mut local_team: ResMut<LocalTeam>) {
    if keys.just_pressed(KeyCode::Tab) {
        let LocalTeam(Team(number)) = *local_team;
        *local_team = LocalTeam(Team((number + 1) % TEAMS.len() as u8));
    }
}

/// The plugin puts `Visible` on each target that the local team sees.
fn write_status(
    diagnostics: Res<DiagnosticsStore>,
    local_team: Res<LocalTeam>,
    visible: Query<(), With<Visible>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let LocalTeam(Team(number)) = *local_team;
    let (name, _) = TEAMS[usize::from(number)];
    let update_time = diagnostics.get(&SightDiagnosticsPlugin::UPDATE_TIME);
    let milliseconds = update_time.and_then(|time| time.average()).unwrap_or_default();
    let hint = if cfg!(debug_assertions) { " (a debug build: try --release)" } else { "" };
    status.0 = format!(
        "{name} sees {} of {} units\nSight and fog for all teams: {milliseconds:.2} ms{hint}",
        visible.count(),
        SQUADS * SQUAD_SIZE,
    );
}

/// Each unit walks straight on, and turns at random when it meets a rock.
fn march(
    time: Res<Time>,
    walls: Single<&MapWalls>,
    mut units: Query<&mut Transform, With<Observer>>,
) {
    for mut unit in &mut units {
        let next = unit.translation + unit.local_x() * MARCH_SPEED * time.delta_secs();
        if walls.contains(next.xy().round().as_uvec2()) == Some(false) {
            unit.translation = next;
        } else {
            unit.rotate_z(fastrand::f32() * TAU);
        }
    }
}

fn steer_camera(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time<Real>>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let held = f32::from(keys.pressed(KeyCode::KeyQ)) - f32::from(keys.pressed(KeyCode::KeyE));
    let zoom = (held * 1.5 * time.delta_secs()).exp();
    let scale = (camera.scale.x * zoom).clamp(0.2, 5.0);
    camera.scale = vec3(scale, scale, 1.0);

    let pan = common::steering(&keys).as_vec2() * 120.0 * scale * time.delta_secs();
    camera.translation =
        (camera.translation + pan.extend(0.0)).clamp(Vec3::ZERO, Vec3::splat(SIDE as f32));
}

/// Spawns the picture of the land, with a pixel for each tile, and the camera.
fn spawn_picture(mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let mut pixels = Vec::new();
    // An image starts with its top row.
    for y in (0..SIDE).rev() {
        for x in 0..SIDE {
            pixels.extend(ground_color(uvec2(x, y)).to_u8_array());
        }
    }
    let picture = images.add(Image::new(
        Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        TextureDimension::D2,
        pixels,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::RENDER_WORLD,
    ));

    let middle = Transform::from_translation(Vec2::splat((SIDE - 1) as f32 / 2.0).extend(0.0));
    commands.spawn((Sprite::from_image(picture), middle));
    commands.spawn((common::camera(vec2(192.0, 108.0)), middle));
}

fn ground_color(tile: UVec2) -> Srgba {
    let brightness = noise(tile, 24.0).lerp(fastrand::f32(), 0.2);
    if is_rock(tile) {
        STONE_500.mix(&STONE_300, brightness)
    } else {
        GREEN_900.mix(&LIME_700, brightness)
    }
}

fn free_tile_in(camp: UVec2, rng: &mut fastrand::Rng) -> UVec2 {
    loop {
        let tile = camp + uvec2(rng.u32(..CAMP_SIDE), rng.u32(..CAMP_SIDE));
        if !is_rock(tile) {
            return tile;
        }
    }
}

fn is_rock(tile: UVec2) -> bool {
    let is_rim = tile.min_element() == 0 || tile.max_element() >= SIDE - 1;
    is_rim || 0.6 * noise(tile, 11.0) + 0.4 * noise(tile, 3.0) > 0.7
}

/// Returns smooth noise from 0 to 1, with hills about `width` tiles across.
fn noise(tile: UVec2, width: f32) -> f32 {
    let point = tile.as_vec2() / width;
    let corner = point.as_ivec2();
    let blend = point.fract().map(|t| t * t * (3.0 - 2.0 * t));

    let height = |x, y| scatter(corner + ivec2(x, y), &[0.0_f32, 0.2, 0.4, 0.6, 0.8, 1.0]);
    let bottom = height(0, 0).lerp(height(1, 0), blend.x);
    let top = height(0, 1).lerp(height(1, 1), blend.x);
    bottom.lerp(top, blend.y)
}
