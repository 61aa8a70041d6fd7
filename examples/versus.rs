//! Hide and seek for two on one keyboard. Each half of the screen shows one team's fog, units and
//! ghosts, and all that takes is a `CameraTeam` on each camera.

mod common;

use std::time::Duration;

use bevy::{camera::Viewport, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
    plan::{self, Plan, on_tile, scatter, tile_under},
};

const HELP: &str = "WASD: the thief   Arrows: the guard";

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

/// Its keys for right, left, up and down.
#[derive(Component)]
struct Player([KeyCode; 4]);

#[derive(Component)]
struct Gem;

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("versus"), TilemapPlugin, SightlinePlugin::default()))
        .add_systems(Startup, (plant_garden, spawn_players, hud::spawn(HELP)))
        .add_systems(Update, (split_window, walk, keep_score).chain())
        .run()
}

fn spawn_players(sheet: Res<Sheet>, mut commands: Commands) {
    use KeyCode::*;
    let players = [
        (Team(0), '0', Art::Thief, [KeyD, KeyA, KeyW, KeyS]),
        (Team(1), '1', Art::Guard, [ArrowRight, ArrowLeft, ArrowUp, ArrowDown]),
    ];
    for (order, (team, start, art, keys)) in (0..).zip(players) {
        // The cameras share one picture, so only the first may clear it.
        let clear_color = if order == 0 { default() } else { ClearColorConfig::None };
        let camera = Camera { order, clear_color, ..default() };
        let camera = (common::camera(Vec2::splat(20.0 * TILE)), camera);
        commands.spawn((
            (Player(keys), sheet.sprite(art), on_tile(GARDEN.find(start).unwrap_or_default(), 2.0)),
            (Observer::new(7.5), team, HideWhenUnseen),
            Ghost::new(sheet.tinted(art, Color::WHITE.with_alpha(0.6))),
            children![(camera, CameraTeam(team))],
        ));
    }
    // The text and the divider span both halves.
    let whole = Camera { order: 2, clear_color: ClearColorConfig::None, ..default() };
    commands.spawn((Camera2d, whole, Msaa::Off, bevy::camera::visibility::RenderLayers::none()));
    let divider = Node { left: percent(50), width: px(2), height: percent(100), ..default() };
    commands.spawn((divider, BackgroundColor(Color::srgb(0.3, 0.33, 0.45)), ZIndex(-1)));
}

fn plant_garden(sheet: Res<Sheet>, mut commands: Commands) {
    let fog = FogOfWar::default().with_fade(Duration::from_millis(150));
    // The players are above it, so that one at the edge of the fog shows whole.
    let overlay = FogOverlay::default().with_z(1.5);
    let map = commands.spawn((GARDEN.tilemap(&sheet), fog, overlay, SealedCorners)).id();
    for (at, symbol) in GARDEN.tiles() {
        let ground = match symbol {
            '#' => GARDEN.wall_art(at),
            '.' | '0' => Art::Flagstones,
            _ => scatter(at, &[Art::Grass, Art::Tufts]),
        };
        commands.spawn(plan::tile(map, at, ground)).insert_if(Opaque, || is_solid(at));
        match symbol {
            'T' => _ = commands.spawn((sheet.sprite(Art::Tree), on_tile(at, 1.0))),
            '$' => {
                _ = commands.spawn((
                    Gem,
                    sheet.sprite(Art::Gem),
                    on_tile(at, 1.0),
                    HideWhenUnexplored,
                ))
            }
            _ => {}
        }
    }
}

fn is_solid(tile: IVec2) -> bool {
    "#T".contains(GARDEN.symbol(tile))
}

fn split_window(window: Single<&Window>, mut cameras: Query<(&mut Camera, &CameraTeam)>) {
    let physical_size = (window.physical_size() / uvec2(2, 1)).max(UVec2::ONE);
    for (mut camera, CameraTeam(team)) in &mut cameras {
        let physical_position = uvec2(u32::from(team.0) * physical_size.x, 0);
        camera.viewport = Some(Viewport { physical_position, physical_size, ..default() });
    }
}

fn walk(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    mut players: Query<(&Player, &mut Transform)>,
) {
    for (player, mut transform) in &mut players {
        let [right, left, up, down] =
            player.0.map(|key| f32::from(keys.pressed(key) || keys.just_pressed(key)));
        let step =
            vec2(right - left, up - down).normalize_or_zero() * 5.0 * TILE * time.delta_secs();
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
    let mut sorted = players.iter_mut().sort_by_key::<&Team, _>(|team| team.0).map(|it| it.1);
    let (Some(mut thief), Some(guard)) = (sorted.next(), sorted.next()) else { return };
    let is_at =
        |other: &Transform| other.translation.xy().distance(thief.translation.xy()) < 0.7 * TILE;
    gems.iter().filter(|gem| is_at(gem.1)).for_each(|gem| commands.entity(gem.0).despawn());
    if is_at(&guard) {
        *catches += 1;
        let corners = [ivec2(2, 2), ivec2(27, 13)].map(|tile| on_tile(tile, 2.0));
        *thief = corners[usize::from(guard.translation.x < 15.0 * TILE)];
    }
    status.set_if_neq(Text(match gems.count() {
        0 => format!("The thief has every gem, and was caught {} times.", *catches),
        left => format!("Gems left: {left}   Catches: {}", *catches),
    }));
}
