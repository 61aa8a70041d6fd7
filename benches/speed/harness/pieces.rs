//! The plugins, components and bundles that many scenes are made of.

use bevy::{
    camera::RenderTargetInfo, mesh::MeshPlugin, prelude::*, sprite_render::ColorMaterialPlugin,
};
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{Observer, prelude::*};

/// The usual range of sight, in tiles.
pub const RANGE: f32 = 12.0;
pub const CONE_DEGREES: f32 = 90.0;
/// The side of a chunk, in tiles.
pub const CHUNK: i32 = 32;
pub const TEAMS: usize = 4;

/// A chunk of `world`. `at` is counted in chunks, and `is_wall` takes the tiles of the world.
pub fn chunk(
    world: Entity,
    at: IVec2,
    is_wall: impl Fn(IVec2) -> bool,
) -> (MapGrid, MapWalls, Transform, ChildOf) {
    let first = at * CHUNK;
    let size = UVec2::splat(CHUNK as u32);
    let walls = MapWalls::from_fn(size, |tile| is_wall(first + tile.as_ivec2()));
    (
        MapGrid::new(size),
        walls,
        Transform::from_translation(first.as_vec2().extend(0.0)),
        ChildOf(world),
    )
}

/// Every fourth observer has a cone, and the rest see all round.
pub fn has_cone(index: usize) -> bool {
    index.is_multiple_of(4)
}

/// Units join the teams in fours, so that each team has the same share of cones.
pub fn team(index: usize) -> Team {
    Team((index / 4 % TEAMS) as u8)
}

pub fn observer(index: usize) -> Observer {
    Observer::new(RANGE).with_fov_degrees(fov_degrees(index))
}

pub fn fov_degrees(index: usize) -> f32 {
    if has_cone(index) { CONE_DEGREES } else { 360.0 }
}

/// Rounds a point to its tile, quickly. It may be off by one left of or below the map, where nothing walks.
#[inline]
pub fn tile_at(point: Vec2) -> IVec2 {
    (point + 1.5).as_ivec2() - 1
}

pub fn one_thread() -> SightlinePlugin {
    SightlinePlugin::default().single_threaded()
}

/// The plugin, with the assets that it draws into. Nothing is rendered.
pub fn drawing() -> impl Plugin {
    |app: &mut App| {
        let assets =
            (AssetPlugin::default(), ImagePlugin::default(), MeshPlugin, ColorMaterialPlugin);
        app.add_plugins((assets, one_thread()));
    }
}

/// A camera that shows an area. With no renderer, it must be told its size.
pub fn camera_over(area: Rect) -> impl Bundle {
    let mut camera = Camera::default();
    camera.computed.target_info =
        Some(RenderTargetInfo { physical_size: UVec2::splat(1000), scale_factor: 1.0 });
    camera.computed.clip_from_view = Mat4::from_scale((2.0 / area.size()).extend(1e-3));
    let place = Transform::from_translation(area.center().extend(0.0));
    (Camera2d, camera, place, GlobalTransform::from(place))
}

pub fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

/// Returns a position in a form that can be sorted. It identifies a unit across two games, whose ids differ.
pub fn position_bits(transform: &Transform) -> [u32; 3] {
    transform.translation.to_array().map(f32::to_bits)
}

/// Spawns a square tilemap whose tiles are `tile_size` wide. `add_to_tile` may add components to each tile.
pub fn spawn_tilemap(
    world: &mut World,
    side: u32,
    tile_size: f32,
    bundle: impl Bundle,
    add_to_tile: impl Fn(UVec2, &mut EntityWorldMut),
) -> Entity {
    let grid = (TilemapSize::new(side, side), TilemapGridSize::new(tile_size, tile_size));
    let tilemap = world.spawn((grid, bundle)).id();
    for y in 0..side {
        for x in 0..side {
            let position = TilePos { x, y };
            let tile = TileBundle { position, tilemap_id: TilemapId(tilemap), ..default() };
            add_to_tile(uvec2(x, y), &mut world.spawn(tile));
        }
    }
    tilemap
}
