//! Fog on a map made in Tiled. Every tile of its layer "Walls" blocks sight, and so does every
//! polygon of its object layer.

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
        .add_systems(Update, (find_walls, find_rocks, walk, write_status))
        .run()
}

fn setup(assets: Res<AssetServer>, sheet: Res<Sheet>, mut commands: Commands) {
    // The fog covers every layer under the map, however late they load.
    let fog = FogOverlay::default().with_whole_walls(false);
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
        if parents.iter_ancestors(tile).any(|it| layers.get(it).is_ok_and(|name| name.0 == "Walls"))
        {
            commands.entity(tile).insert(Opaque);
        }
    }
}

fn find_rocks(
    objects: Query<(Entity, &TiledObject), Added<TiledObject>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ColorMaterial>>),
    mut commands: Commands,
) {
    for (rock, object) in &objects {
        let TiledObject::Polygon { vertices } = object else { continue };
        commands.entity(rock).insert(Occluder::polygon(vertices.iter().copied()));

        // The loader does not draw polygons. These get a facet for each side, lit from the top left.
        let peak = vertices.iter().sum::<Vec2>() / vertices.len() as f32;
        for (&a, &b) in vertices.iter().zip(vertices.iter().cycle().skip(1)) {
            let light = 0.5 + 0.14 * (b - a).perp().normalize_or_zero().dot(vec2(-0.6, 0.8));
            let color = materials.add(Color::srgb(light, light, light + 0.05));
            let facet = meshes.add(Triangle2d::new(a, b, peak));
            commands.spawn((Mesh2d(facet), MeshMaterial2d(color), ChildOf(rock)));
        }
    }
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    mut player: Single<&mut Transform, With<Observer>>,
) {
    let step =
        common::steering(&keys).as_vec2().normalize_or_zero() * 5.0 * TILE * time.delta_secs();
    let from = player.translation.xy();
    common::slide(&mut player, step, 4.0, |at| matches!(sight.cast_ray(from, at), Ok(Some(_))));
}

fn write_status(explored: Res<Explored>, mut status: Single<&mut Text, With<Status>>) {
    status.set_if_neq(Text(format!("{} tiles explored", explored.count())));
}
