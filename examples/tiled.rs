//! Fog on a map made in Tiled. Every tile of its layer "Walls" blocks sight.

mod common;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_sightline::{FogOverlay, Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
};

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("tiled"), TiledPlugin::default(), SightlinePlugin::default()))
        .add_systems(Startup, (setup, hud::spawn("WASD or arrows: walk")))
        .add_systems(Update, (find_walls, walk, write_status))
        .run()
}

fn setup(assets: Res<AssetServer>, sheet: Res<Sheet>, mut commands: Commands) {
    // The fog covers every layer under the map, however late they load.
    let fog = (FogOfWar::default(), FogOverlay::default());
    commands.spawn((TiledMap(assets.load("glade.tmx")), TilemapAnchor::Center, fog));
    commands.spawn(common::camera(vec2(40.0, 22.5) * TILE));
    commands.spawn((
        sheet.sprite(Art::Hero),
        Transform::from_xyz(0.0, 0.0, 10.0),
        Observer::new(9.5),
    ));
}

fn find_walls(
    tiles: Query<Entity, Added<TiledTile>>,
    (parents, layers): (Query<&ChildOf>, Query<&TiledName, With<TiledLayer>>),
    mut commands: Commands,
) {
    for tile in &tiles {
        if layers.iter_many(parents.iter_ancestors(tile)).any(|layer| layer.0 == "Walls") {
            commands.entity(tile).insert(Opaque);
        }
    }
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    mut player: Single<&mut Transform, With<Observer>>,
) {
    let step =
        common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE * time.delta_secs();
    common::slide(&mut player, step, 4.0, |at| sight.is_wall(at) == Ok(true));
}

fn write_status(explored: Res<Explored>, mut status: Single<&mut Text, With<Status>>) {
    status.set_if_neq(Text(format!("{} tiles explored", explored.count())));
}
