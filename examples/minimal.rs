//! A scout circles a field of pillars, and lifts the fog.

use bevy::{color::palettes::tailwind::*, prelude::*};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TilemapPlugin, SightlinePlugin::default()))
        .add_systems(Startup, setup)
        .add_systems(Update, circle)
        .run();
}

fn setup(mut commands: Commands, mut images: ResMut<Assets<Image>>) {
    commands.spawn((Camera2d, Transform::from_scale(vec3(0.04, 0.04, 1.0))));

    let size = TilemapSize::new(53, 29);
    let tilemap = TilemapBundle {
        size,
        texture: TilemapTexture::Single(images.add(Image::default())),
        grid_size: TilemapGridSize::new(1.0, 1.0),
        tile_size: TilemapTileSize::new(1.0, 1.0),
        anchor: TilemapAnchor::Center,
        ..default()
    };
    let tilemap_id = TilemapId(commands.spawn((tilemap, FogOfWar::default())).id());
    for position in (0..size.x).flat_map(|x| (0..size.y).map(move |y| TilePos { x, y })) {
        let is_wall = position.x % 5 == 3 && position.y % 5 == 2;
        let color = TileColor(if is_wall { STONE_600 } else { LIME_300 }.into());
        commands
            .spawn(TileBundle { position, tilemap_id, color, ..default() })
            .insert_if(Opaque, || is_wall);
    }

    let dot = |color| Sprite::from_color(color, Vec2::splat(0.8));
    commands.spawn((dot(BLUE_600), Observer::new(8.5)));
    commands.spawn((dot(RED_600), Target, HideWhenUnseen, Transform::from_xyz(10.0, 5.0, 1.0)));
}

fn circle(time: Res<Time>, mut scout: Single<&mut Transform, With<Observer>>) {
    scout.translation = (Vec2::from_angle(time.elapsed_secs() / 2.0) * vec2(15.0, 7.0)).extend(1.0);
}
