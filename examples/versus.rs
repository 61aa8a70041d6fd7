//! Hide and seek for two on one keyboard. Each half of the screen shows one team's fog, units and
//! ghosts, and all that takes is a `CameraTeam` on each camera.
//!
//! Keys: WASD moves the thief, and the arrows move the guard.
//!
//! The plugin's lines are in the two systems after `main`: `spawn_players` and `plant_garden`.

mod common;

use std::time::Duration;

use bevy::{
    camera::{Viewport, visibility::RenderLayers},
    prelude::*,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
    plan::{self, Plan, on_tile, scatter, tile_under},
};

const HELP: &str = "WASD: the thief   Arrows: the guard";

const THIEF: Team = Team(0);
const GUARD: Team = Team(1);

/// A player, with the keys for right, left, up and down.
#[derive(Component)]
struct Player([KeyCode; 4]);

#[derive(Component)]
struct Gem;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("versus"), TilemapPlugin, SightlinePlugin::default()))
        .add_systems(Startup, (plant_garden, spawn_players, spawn_divider, hud::spawn(HELP)))
        .add_systems(Update, (split_window, walk, keep_score).chain())
        .run()
}

fn spawn_players(sheet: Res<Sheet>, mut commands: Commands) {
    use KeyCode::*;
    let players = [
        (THIEF, '0', Art::Thief, [KeyD, KeyA, KeyW, KeyS]),
        (GUARD, '1', Art::Guard, [ArrowRight, ArrowLeft, ArrowUp, ArrowDown]),
    ];
    for (team, start_symbol, art, keys) in players {
        let start = GARDEN.find(start_symbol).unwrap_or_default();
        commands.spawn((
            // Each team has its own fog, which its observers lift.
            Observer::new(7.5),
            team,
            // The other camera draws this player only while the other team sees them...
            HideWhenUnseen,
            // ...and after that, a faint copy where they were last seen.
            Ghost::new(sheet.tinted(art, Color::WHITE.with_alpha(0.6))),
            (Player(keys), sheet.sprite(art), on_tile(start, 2.0)),
            // This camera shows what this team sees.
            children![(CameraTeam(team), half_screen_camera(team))],
        ));
    }
}

fn plant_garden(sheet: Res<Sheet>, mut commands: Commands) {
    let map = commands
        .spawn((
            GARDEN.tilemap(&sheet),
            FogOfWar::default().with_fade(Duration::from_millis(150)),
            // Each camera gets its own team's overlay. The players are above it, so one at the edge
            // of the fog shows whole.
            FogOverlay::default().with_z(1.5),
            // Nobody sees between two trees that touch only at a corner.
            SealedCorners,
        ))
        .id();

    for (at, symbol) in GARDEN.tiles() {
        let mut tile = commands.spawn(plan::tile(map, at, ground_art(at, symbol)));
        if is_solid(at) {
            tile.insert(Opaque);
        }

        if symbol == '$' {
            // Each player sees a gem only once that player's team has explored its tile.
            commands.spawn((HideWhenUnexplored, Gem, sheet.sprite(Art::Gem), on_tile(at, 1.0)));
        } else if symbol == 'T' {
            commands.spawn((sheet.sprite(Art::Tree), on_tile(at, 1.0)));
        }
    }
}

/// `#` wall, `T` tree, `$` gem, `0` and `1` the players.
const GARDEN: Plan = Plan(&[
    "##############################",
    "#$,,,,T,,,,,,,#......#,,,,,,$#",
    "#,,,,,T,,,T,,,#......#,,TT,,,#",
    "#,,T,,,,,,T,,,,......,,,,,,,,#",
    "#,,T,,,,,,,,,$#......#,,,,,T,#",
    "#,,,,,####,####......####,,,,#",
    "#,,,,,#......,,,,,,,,,,,#,,,,#",
    "#TT,,,#......,,,T,,,,,,,,,,TT#",
    "#,,,,,...0...,,,,,,,1,,,#,,,,#",
    "#,,,,,#......,,,,,,,,,T,#,,,,#",
    "#,,T,,####.###,,TT,,,,,,#,T,,#",
    "#,,T,,,,,,,,,,,,,,,,##.##,T,,#",
    "#,,,,,,,T,,,,,,,,,,,#...#,,,,#",
    "#,,,,,,,T,,,,TTT,,,,.....,,,,#",
    "#$,,,,,,,,,,,,,,,,,,#...#,,,$#",
    "##############################",
]);

fn ground_art(at: IVec2, symbol: char) -> Art {
    match symbol {
        '#' => GARDEN.wall_art(at),
        '.' | '0' => Art::Flagstones,
        _ => scatter(at, &[Art::Grass, Art::Tufts]),
    }
}

fn is_solid(tile: IVec2) -> bool {
    "#T".contains(GARDEN.symbol(tile))
}

fn half_screen_camera(team: Team) -> impl Bundle {
    // The cameras share one picture, so only the first may clear it.
    let clear_color = if team == THIEF { default() } else { ClearColorConfig::None };
    let camera = Camera { order: team.0.into(), clear_color, ..default() };
    (common::camera(Vec2::splat(20.0 * TILE)), camera)
}

/// Spawns the line between the halves, and a camera for it and the text that spans both.
fn spawn_divider(mut commands: Commands) {
    let camera = Camera { order: 2, clear_color: ClearColorConfig::None, ..default() };
    commands.spawn((Camera2d, camera, Msaa::Off, RenderLayers::none()));

    let divider = Node { left: percent(50), width: px(2), height: percent(100), ..default() };
    commands.spawn((divider, BackgroundColor(Color::srgb(0.3, 0.33, 0.45)), ZIndex(-1)));
}

fn split_window(window: Single<&Window>, mut cameras: Query<(&mut Camera, &CameraTeam)>) {
    let physical_size = (window.physical_size() / uvec2(2, 1)).max(UVec2::ONE);
    for (mut camera, CameraTeam(team)) in &mut cameras {
        let physical_position = uvec2(u32::from(team.0) * physical_size.x, 0);
        camera.viewport = Some(Viewport { physical_position, physical_size, ..default() });
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut players: Query<(&Player, &mut Transform)>,
) {
    let held = |key| f32::from(keys.pressed(key) || keys.just_pressed(key));
    for (&Player([right, left, up, down]), mut transform) in &mut players {
        let direction = vec2(held(right) - held(left), held(up) - held(down)).normalize_or_zero();
        let step = direction * 5.0 * TILE * time.delta_secs();
        common::slide(&mut transform, step, 4.0, |at| is_solid(tile_under(at)));
    }
}

fn keep_score(
    mut players: Query<(&Team, &mut Transform), With<Player>>,
    gems: Query<(Entity, &Transform), (With<Gem>, Without<Player>)>,
    mut status: Single<&mut Text, With<Status>>,
    mut catches: Local<u32>,
    mut commands: Commands,
) {
    let Some((_, &guard)) = players.iter().find(|&(&team, _)| team == GUARD) else { return };
    let Some((_, mut thief)) = players.iter_mut().find(|&(&team, _)| team == THIEF) else { return };
    let thief_position = thief.translation.xy();
    let touches_thief =
        |other: &Transform| other.translation.xy().distance(thief_position) < 0.7 * TILE;

    for (gem, transform) in &gems {
        if touches_thief(transform) {
            commands.entity(gem).despawn();
        }
    }

    // A thief who is caught starts again in the half where the guard is not.
    if touches_thief(&guard) {
        *catches += 1;
        let is_guard_in_west = guard.translation.x < 15.0 * TILE;
        let corner = if is_guard_in_west { ivec2(27, 13) } else { ivec2(2, 2) };
        *thief = on_tile(corner, 2.0);
    }

    let text = match gems.count() {
        0 => format!("The thief has every gem, and was caught {} times.", *catches),
        left => format!("Gems left: {left}   Catches: {}", *catches),
    };
    status.set_if_neq(Text(text));
}
