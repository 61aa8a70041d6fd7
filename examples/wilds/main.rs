//! An endless land that streams in as you walk. It shows fog in a world of chunks, which is kept
//! when a chunk is despawned.
//!
//! Keys: WASD or the arrows walk, Shift runs, M switches the size of the map, R reads a scroll, F5 saves
//! and F9 loads.
//!
//! Where the plugin is used:
//!
//! - This file: the `Observer`.
//! - `chunks.rs`: a `SightWorld`, whose children are the chunks.
//! - `automap.rs`: a `FogTexture` that follows the player, and `Explored::reveal`.
//! - `saves.rs`: `Explored` goes into a file.
//!
//! `land.rs` makes up the land.

mod automap;
mod chunks;
#[path = "../common/mod.rs"]
mod common;
mod land;
mod saves;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
    plan::tile_under,
};

const HELP: &str =
    "WASD or arrows: walk   Shift: run   M: large map   R: read a scroll   F5: save   F9: load";

#[derive(Component)]
struct Player;

/// A message about the last save or load.
#[derive(Resource, Default)]
struct News(String);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("wilds"), TilemapPlugin, SightlinePlugin::default()))
        .add_plugins((automap::plugin, chunks::plugin, saves::plugin))
        .init_resource::<News>()
        .add_systems(PreStartup, spawn_player)
        .add_systems(Startup, hud::spawn(HELP))
        .add_systems(Update, (walk, write_status))
        .run()
}

fn spawn_player(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        // Lifts the fog for 13.5 tiles all round, also across the seams between chunks.
        Observer::new(13.5),
        (Player, sheet.sprite(Art::Hero), Transform::from_xyz(0.0, 0.0, 10.0)),
        children![common::camera(vec2(40.0, 22.5) * TILE)],
    ));
}

fn write_status(
    explored: Res<Explored>,
    news: Res<News>,
    player: Single<&Transform, With<Player>>,
    chunks: Query<(), With<chunks::Chunk>>,
    mut status: Single<&mut Text, With<Status>>,
) {
    let IVec2 { x, y } = tile_under(player.translation.xy());
    // This counts the tiles of chunks that are not loaded too.
    let tiles = explored.count();
    let chunks = chunks.count();
    let text =
        format!("At {x}, {y}   {tiles} tiles explored   {chunks} chunks loaded   {}", news.0);
    status.set_if_neq(Text(text.trim_end().into()));
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut player: Single<&mut Transform, With<Player>>,
) {
    let is_running = keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    let speed = if is_running { 14.0 } else { 6.0 };
    let direction = common::steering(&keys).as_vec2().normalize_or_zero();
    let step = direction * speed * TILE * time.delta_secs();
    common::slide(&mut player, step, 3.0, |at| land::ground_at(tile_under(at)).is_solid());
}
