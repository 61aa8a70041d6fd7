//! One meadow on every kind of tilemap, under every kind of fog. The code for sight is the same for all of them.
//!
//! The first is a globe of hexes: walk east or west, and you come back to where you started.

mod common;

use std::time::Duration;

use bevy::{prelude::*, sprite::Anchor};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};
use common::{
    art::{Art, Sheet},
    hud::{self, Status},
    plan::scatter,
};

const HELP: &str = "WASD or arrows: walk   Tab: next layout   O: next fog   C: cone   Wheel: zoom";
const SIDE: u32 = 33;

/// The globe is narrower than the screen, so that you can see it repeat.
const GLOBE: UVec2 = uvec2(18, 15);
const GLOBE_WIDTH: f32 = GLOBE.x as f32 * 28.0;

#[derive(Clone, Copy)]
struct Layout {
    map_type: TilemapType,
    pictures: &'static str,
    grid_size: Vec2,
    is_globe: bool,
}

const fn flat(map_type: TilemapType, pictures: &'static str, grid_size: Vec2) -> Layout {
    Layout { map_type, pictures, grid_size, is_globe: false }
}

const LAYOUTS: [Layout; 10] = {
    use {HexCoordSystem::*, IsoCoordSystem::*, TilemapType::*};
    [
        Layout { is_globe: true, ..flat(Hexagon(RowOdd), "meadow_hex_row.png", vec2(28.0, 32.0)) },
        flat(Square, "meadow_square.png", vec2(32.0, 32.0)),
        flat(Isometric(Diamond), "meadow_isometric.png", vec2(32.0, 16.0)),
        flat(Hexagon(RowOdd), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(ColumnOdd), "meadow_hex_column.png", vec2(32.0, 28.0)),
        flat(Isometric(Staggered), "meadow_isometric.png", vec2(32.0, 16.0)),
        flat(Hexagon(RowEven), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(ColumnEven), "meadow_hex_column.png", vec2(32.0, 28.0)),
        flat(Hexagon(Row), "meadow_hex_row.png", vec2(28.0, 32.0)),
        flat(Hexagon(Column), "meadow_hex_column.png", vec2(32.0, 28.0)),
    ]
};

const LOOKS: [&str; 6] = ["clouds", "parchment", "night", "mist", "embers", "tints"];

/// With no `FogOverlay`, each tile is tinted.
fn style_of(look: &str, assets: &AssetServer) -> Option<FogOverlay> {
    let style = FogOverlay::default().with_whole_walls(false).with_fills_outside(true);
    Some(match look {
        "clouds" => {
            let clouds = FogFill::image(assets.load("clouds.png")).with_size(Vec2::splat(420.0));
            let clouds = clouds.with_drift(vec2(9.0, 3.0));
            let wisps = clouds.clone().with_color(Color::WHITE.with_alpha(0.08));
            style.with_unexplored(clouds).with_explored(wisps)
        }
        "parchment" => {
            let paper = FogFill::image(assets.load("parchment.png"));
            let sketch = paper.clone().with_color(Color::WHITE.with_alpha(0.3));
            style.with_unexplored(paper).with_explored(sketch).with_softness(0.5)
        }
        "night" => style.with_saturation(0.1),
        "mist" => {
            style.with_unexplored(FogFill::color(Color::srgb(0.8, 0.85, 0.88))).with_softness(1.5)
        }
        "embers" => style.with_shader(assets.load("embers.wgsl")),
        _ => return None,
    })
}

#[derive(Resource, Default)]
struct ChosenLayout(usize);

#[derive(Resource, Default)]
struct ChosenLook(usize);

fn main() -> AppExit {
    App::new()
        .add_plugins((common::window("layouts"), TilemapPlugin, SightlinePlugin::default()))
        .init_resource::<ChosenLayout>()
        .init_resource::<ChosenLook>()
        .add_systems(Startup, (setup, hud::spawn(HELP)))
        .add_systems(
            Update,
            (choose, build.run_if(resource_changed::<ChosenLayout>), dress, walk).chain(),
        )
        .run()
}

fn setup(sheet: Res<Sheet>, mut commands: Commands) {
    commands.spawn((
        (
            Sprite { custom_size: Some(Vec2::splat(32.0)), ..sheet.sprite(Art::Hero) },
            Anchor(vec2(0.0, -0.3)),
            Transform::from_xyz(0.0, 0.0, 100.0),
        ),
        (Observer::new(5.5), Facing::default()),
        children![common::camera(vec2(640.0, 360.0))],
    ));
}

fn choose(
    keys: Res<ButtonInput<KeyCode>>,
    (mut layout, mut look): (ResMut<ChosenLayout>, ResMut<ChosenLook>),
    player: Single<(&mut Observer, &mut Transform)>,
) {
    let (mut observer, mut transform) = player.into_inner();
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Tab => {
                layout.0 = (layout.0 + 1) % LAYOUTS.len();
                transform.translation *= Vec3::Z;
            }
            KeyCode::KeyO => look.0 = (look.0 + 1) % LOOKS.len(),
            KeyCode::KeyC => {
                *observer =
                    observer.with_fov_degrees(if observer.fov > 3.0 { 100.0 } else { 360.0 })
            }
            _ => {}
        }
    }
}

fn build(
    (layout, assets): (Res<ChosenLayout>, Res<AssetServer>),
    old_maps: Query<Entity, With<SightMap>>,
    mut commands: Commands,
) {
    old_maps.iter().for_each(|map| commands.entity(map).despawn());

    let Layout { map_type, pictures, grid_size, is_globe } = LAYOUTS[layout.0];
    let size = if is_globe { GLOBE } else { UVec2::splat(SIDE) };
    let tilemap = TilemapBundle {
        map_type,
        size: size.into(),
        grid_size: grid_size.into(),
        tile_size: TilemapTileSize::new(32.0, 32.0),
        texture: TilemapTexture::Single(assets.load(pictures)),
        anchor: TilemapAnchor::Center,
        // Row by row, so that isometric trees cover what stands behind them.
        render_settings: TilemapRenderSettings { render_chunk_size: uvec2(SIDE, 1), y_sort: true },
        ..default()
    };
    let fog = FogOfWar::default()
        .with_explored(Color::srgb(0.55, 0.6, 0.7))
        .with_fade(Duration::from_millis(200));
    let name = if is_globe { "A globe of hexes".into() } else { format!("{map_type:?}") };
    let map = commands.spawn((tilemap.clone(), SightMap::named(name), fog)).id();
    lay_tiles(map, size, is_globe, &mut commands);
    if is_globe {
        commands.entity(map).insert(MapWrap::X);
        // The plugin draws the fog on every copy of the map. The ground is the game's to repeat.
        for laps in [-2.0, -1.0, 1.0, 2.0] {
            let beside = Transform::from_xyz(laps * GLOBE_WIDTH, 0.0, 0.0);
            let copy = commands
                .spawn((TilemapBundle { transform: beside, ..tilemap.clone() }, ChildOf(map)))
                .id();
            lay_tiles(copy, size, is_globe, &mut commands);
        }
    }
}

fn lay_tiles(map: Entity, size: UVec2, is_globe: bool, commands: &mut Commands) {
    for at in (0..size.element_product()).map(|index| uvec2(index % size.x, index / size.x)) {
        let is_edge = at.cmpeq(UVec2::ZERO) | at.cmpeq(size - 1);
        let picture = if is_edge.y || is_edge.x && !is_globe {
            3
        } else if at.chebyshev_distance(size / 2) <= 2 {
            0
        } else {
            scatter(at.as_ivec2(), &[&[0; 16][..], &[1, 1, 1, 1, 2, 3]].concat())
        };
        let tile = TileBundle {
            position: at.into(),
            texture_index: TileTextureIndex(picture),
            tilemap_id: TilemapId(map),
            ..default()
        };
        commands.spawn((tile, ChildOf(map))).insert_if(Opaque, || picture >= 2);
    }
}

fn dress(
    (look, assets): (Res<ChosenLook>, Res<AssetServer>),
    map: Single<(Entity, Ref<SightMap>)>,
    mut status: Single<&mut Text, With<Status>>,
    mut commands: Commands,
) {
    let (map, sight_map) = map.into_inner();
    if look.is_changed() || sight_map.is_added() {
        status.0 = format!("{} under {}", sight_map.name, LOOKS[look.0]);
        match style_of(LOOKS[look.0], &assets) {
            Some(style) => commands.entity(map).insert(style),
            None => commands.entity(map).remove::<FogOverlay>(),
        };
    }
}

fn walk(
    (keys, time, sight): (Res<ButtonInput<KeyCode>>, Res<Time>, Sight),
    player: Single<(&mut Transform, &mut Facing)>,
    layout: Res<ChosenLayout>,
) {
    let (mut transform, mut facing) = player.into_inner();
    if let Some(direction) = common::steering(&keys).as_vec2().try_normalize() {
        facing.0 = direction;
        let step = direction * 110.0 * time.delta_secs();
        common::slide(&mut transform, step, 2.0, |at| sight.is_wall(at) == Ok(true));
    }
    if LAYOUTS[layout.0].is_globe {
        // Every copy looks the same, so nobody notices the jump back to the middle one.
        transform.translation.x -= (transform.translation.x / GLOBE_WIDTH).round() * GLOBE_WIDTH;
    }
}
