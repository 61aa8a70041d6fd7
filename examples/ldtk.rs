//! Fog on a project made in LDtk. Walk off an edge to the other level: each keeps its own fog.

mod common;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
};

/// The size of both levels.
const LEVEL: Vec2 = vec2(30.0 * TILE, 16.0 * TILE);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("ldtk"), LdtkPlugin, SightlinePlugin::default(), glue))
        .insert_resource(LevelSelection::index(0))
        .add_systems(
            Startup,
            (setup, hud::spawn("WASD or arrows: walk. The gate leads to the other level.")),
        )
        .add_systems(Update, (walk, write_status))
        .run()
}

#[derive(Bundle, LdtkIntCell, Default)]
struct Wall {
    opaque: Opaque,
}

/// All that joins the two crates.
fn glue(app: &mut App) {
    // The background is one sprite, which tints would not darken.
    app.insert_resource(LdtkSettings {
        level_background: LevelBackground::Nonexistent,
        ..default()
    })
    .register_ldtk_int_cell_for_layer::<Wall>("Walls", 1)
    .add_observer(
        |level: On<Add, LevelIid>, ids: Query<&LevelIid>, mut commands: Commands| -> Result {
            let map = SightMap::named(ids.get(level.entity)?.as_str());
            commands.entity(level.entity).insert((map, FogOfWar::default()));
            Ok(())
        },
    );
}

fn setup(assets: Res<AssetServer>, sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn(LdtkWorldBundle { ldtk_handle: assets.load("keep.ldtk").into(), ..default() });
    commands.spawn((
        common::camera(LEVEL + 2.0 * TILE),
        Transform::from_translation(LEVEL.extend(0.0) / 2.0),
    ));
    let start = Transform::from_xyz(20.5 * TILE, 8.0 * TILE, 10.0);
    commands.spawn((sheet.sprite(Art::Hero), start, Observer::new(7.5)));
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    mut player: Single<&mut Transform, With<Observer>>,
    mut level: ResMut<LevelSelection>,
) {
    let step =
        common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE * time.delta_secs();
    common::slide(&mut player, step, 5.0, |at| sight.is_wall(at) == Ok(true));

    let x = player.translation.x;
    if !(0.0..LEVEL.x).contains(&x) {
        *level = LevelSelection::index(usize::from(x > 0.0));
        player.translation.x = x.rem_euclid(LEVEL.x);
    }
}

fn write_status(explored: Res<Explored>, mut status: Single<&mut Text, With<Status>>) {
    status.set_if_neq(Text(format!("{} tiles of this level explored", explored.count())));
}
