//! Fog on a map made in Tiled. Every tile of its layer "Walls" blocks sight, and so does every
//! polygon of its object layer.
//!
//! Keys: WASD or the arrows walk.
//!
//! The plugin's lines are in the three systems after `main`: `setup`, `find_walls` and `find_rocks`.

mod common;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet, TILE},
    hud::{self, Status},
};

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("tiled"), TiledPlugin::default(), SightlinePlugin::default()))
        .add_systems(Startup, (setup, hud::spawn("WASD or arrows: walk")))
        .add_systems(Update, (find_walls, find_rocks, draw_rocks, walk, write_status))
        .run()
}

fn setup(assets: Res<AssetServer>, sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        TiledMap(assets.load("glade.tmx")),
        TilemapAnchor::Center,
        // Soft fog covers every layer under the map, however late they load. The walls here are
        // woods, so the soft edge runs over them too.
        FogOverlay::default().with_whole_walls(false),
    ));
    commands.spawn(common::camera(vec2(40.0, 22.5) * TILE));
    commands.spawn((
        // Lifts the fog for 9.5 tiles all round.
        Observer::new(9.5),
        (sheet.sprite(Art::Hero), Transform::from_xyz(0.0, 0.0, 10.0)),
    ));
}

/// Makes each tile of the layer "Walls" block sight, as it is loaded.
fn find_walls(
    tiles: Query<Entity, Added<TiledTile>>,
    parents: Query<&ChildOf>,
    layers: Query<&TiledName, With<TiledLayer>>,
    mut commands: Commands,
) {
    let is_wall_layer = |entity| layers.get(entity).is_ok_and(|name| name.0 == "Walls");
    for tile in &tiles {
        if parents.iter_ancestors(tile).any(is_wall_layer) {
            commands.entity(tile).insert(Opaque);
        }
    }
}

/// Makes each polygon block sight with its exact outline, as it is loaded.
fn find_rocks(objects: Query<(Entity, &TiledObject), Added<TiledObject>>, mut commands: Commands) {
    for (rock, object) in &objects {
        if let TiledObject::Polygon { vertices } = object {
            commands.entity(rock).insert(Occluder::polygon(vertices.iter().copied()));
        }
    }
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    sight: Sight,
    mut player: Single<&mut Transform, With<Observer>>,
) {
    let direction = common::steering(&keys).as_vec2().normalize_or_zero();
    let step = direction * 5.0 * TILE * time.delta_secs();

    // What stops sight stops feet too, so the map needs no colliders.
    let from = player.translation.xy();
    let is_solid = |at| matches!(sight.cast_ray(from, at), Ok(Some(_)));
    common::slide(&mut player, step, 4.0, is_solid);
}

fn write_status(explored: Res<Explored>, mut status: Single<&mut Text, With<Status>>) {
    status.set_if_neq(Text(format!("{} tiles explored", explored.count())));
}

/// The loader does not draw polygons, so each gets a facet for each side, lit from the top left.
fn draw_rocks(
    objects: Query<(Entity, &TiledObject), Added<TiledObject>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    const TOWARDS_SUN: Vec2 = vec2(-0.6, 0.8);

    for (rock, object) in &objects {
        let TiledObject::Polygon { vertices } = object else { continue };
        let peak = vertices.iter().sum::<Vec2>() / vertices.len() as f32;
        for (index, &start) in vertices.iter().enumerate() {
            let end = vertices[(index + 1) % vertices.len()];
            let normal = (end - start).perp().normalize_or_zero();
            let light = 0.5 + 0.14 * normal.dot(TOWARDS_SUN);
            let color = materials.add(Color::srgb(light, light, light + 0.05));
            let facet = meshes.add(Triangle2d::new(start, end, peak));
            commands.spawn((Mesh2d(facet), MeshMaterial2d(color), ChildOf(rock)));
        }
    }
}
