//! Spawns the chunks around the player, and despawns those that are left behind.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Player,
    common::{
        art::{Art, Sheet, TILE},
        plan::{self, on_tile, scatter, tile_under},
    },
    land::{Ground, ground_at},
};

/// The side of a chunk, in tiles.
const SIDE: i32 = 16;
/// How many chunks are kept on each side of the player's.
const REACH: IVec2 = ivec2(2, 1);

/// Where a chunk lies, counted in chunks.
#[derive(Component)]
pub struct Chunk(IVec2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_world).add_systems(Update, stream);
}

fn spawn_world(mut commands: Commands) {
    commands.spawn((
        // All the tilemaps under this entity make one endless space, in which sight crosses seams.
        SightWorld::default(),
        // One fog with soft edges covers every chunk, whenever it is spawned.
        FogOfWar::default().with_fade(Duration::from_millis(200)),
        FogOverlay::default(),
        Visibility::default(),
    ));
}

fn stream(
    player: Single<&Transform, With<Player>>,
    world: Single<Entity, With<SightWorld>>,
    chunks: Query<(Entity, &Chunk)>,
    sheet: Res<Sheet>,
    mut commands: Commands,
) {
    let middle = tile_under(player.translation.xy()).div_euclid(IVec2::splat(SIDE));
    let wanted = IRect::from_center_half_size(middle, REACH);

    // The plugin keeps what was explored of a chunk that is despawned.
    for (entity, chunk) in &chunks {
        if !wanted.contains(chunk.0) {
            commands.entity(entity).despawn();
        }
    }

    for at in points_in(wanted) {
        if chunks.iter().any(|(_, chunk)| chunk.0 == at) {
            continue;
        }
        // To be part of the world, a chunk only has to be under the world's entity.
        let chunk = (ChildOf(*world), Chunk(at), on_tile(at * SIDE, 0.0), Visibility::default());
        let chunk = commands.spawn(chunk).id();
        spawn_layers(chunk, at * SIDE, &sheet, &mut commands);
    }
}

/// Spawns a chunk's two tilemaps. `corner` is the tile of the world at their lower left.
fn spawn_layers(chunk: Entity, corner: IVec2, sheet: &Sheet, commands: &mut Commands) {
    let floor = commands.spawn((layer(sheet, 0.0), ChildOf(chunk))).id();
    let plants = commands.spawn((layer(sheet, 1.0), ChildOf(chunk))).id();

    for local in points_in(IRect::new(0, 0, SIDE - 1, SIDE - 1)) {
        let ground = ground_at(corner + local);
        let mut tile = commands.spawn(plan::tile(floor, local, floor_art(ground, corner, local)));
        if ground.blocks_sight() {
            tile.insert(Opaque);
        }

        if ground == Ground::Tree {
            commands.spawn(plan::tile(plants, local, Art::Tree));
        } else if ground == Ground::Bush {
            commands.spawn(plan::tile(plants, local, Art::Bush));
        }
    }
}

fn layer(sheet: &Sheet, z: f32) -> TilemapBundle {
    TilemapBundle {
        size: UVec2::splat(SIDE as u32).into(),
        texture: TilemapTexture::Single(sheet.image.clone()),
        grid_size: TilemapGridSize::new(TILE, TILE),
        tile_size: TilemapTileSize::new(TILE, TILE),
        transform: Transform::from_xyz(0.0, 0.0, z),
        ..default()
    }
}

fn floor_art(ground: Ground, corner: IVec2, local: IVec2) -> Art {
    match ground {
        Ground::Wall if ground_at(corner + local - IVec2::Y) == Ground::Wall => Art::WallTop,
        Ground::Wall => Art::WallFace,
        Ground::Floor => scatter(local, &[Art::Slab, Art::Slabs, Art::Flagstones, Art::Cracked]),
        Ground::Road => Art::Path,
        Ground::Water => Art::Water,
        _ => scatter(local, &[Art::Grass, Art::Tufts]),
    }
}

/// Returns every point of a rectangle, with those on its border.
fn points_in(rect: IRect) -> impl Iterator<Item = IVec2> {
    (rect.min.y..=rect.max.y).flat_map(move |y| (rect.min.x..=rect.max.x).map(move |x| ivec2(x, y)))
}
