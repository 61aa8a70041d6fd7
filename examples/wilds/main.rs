//! An endless land that streams in as you walk. `chunks.rs` has all that makes it one world, and
//! `automap.rs` shows what you remember of it.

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

/// What the last save or load came to.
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
        (Player, sheet.sprite(Art::Hero), Observer::new(13.5), Transform::from_xyz(0.0, 0.0, 10.0)),
        children![common::camera(vec2(40.0, 22.5) * TILE)],
    ));
}

fn walk(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<Time>),
    mut player: Single<&mut Transform, With<Player>>,
) {
    let speed =
        if keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) { 14.0 } else { 6.0 };
    let step =
        common::steering(&keys).as_vec2().normalize_or_zero() * speed * TILE * time.delta_secs();
    common::slide(&mut player, step, 3.0, |at| land::ground_at(tile_under(at)).is_solid());
}

fn write_status(
    (explored, news): (Res<Explored>, Res<News>),
    (player, chunks): (Single<&Transform, With<Player>>, Query<(), With<chunks::Chunk>>),
    mut status: Single<&mut Text, With<Status>>,
) {
    let (IVec2 { x, y }, tiles) = (tile_under(player.translation.xy()), explored.count());
    let text = format!(
        "At {x}, {y}   {tiles} tiles explored   {} chunks loaded   {}",
        chunks.count(),
        news.0
    );
    status.set_if_neq(Text(text.trim_end().into()));
}
