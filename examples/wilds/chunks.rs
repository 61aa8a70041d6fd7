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

const SIDE: i32 = 16;
/// How many chunks are kept on each side of the player's.
const REACH: IVec2 = ivec2(2, 1);

#[derive(Component)]
pub struct Chunk(IVec2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_world).add_systems(Update, stream);
}

fn spawn_world(mut commands: Commands) {
    let fog = FogOfWar::default().with_fade(Duration::from_millis(200));
    commands.spawn((SightWorld::default(), fog, FogOverlay::default(), Visibility::default()));
}

fn stream(
    (player, world): (Single<&Transform, With<Player>>, Single<Entity, With<SightWorld>>),
    chunks: Query<(Entity, &Chunk)>,
    sheet: Res<Sheet>,
    mut commands: Commands,
) {
    let middle = tile_under(player.translation.xy()).div_euclid(IVec2::splat(SIDE));
    let wanted = IRect::from_center_half_size(middle, REACH);
    for (entity, _) in chunks.iter().filter(|(_, chunk)| !wanted.contains(chunk.0)) {
        commands.entity(entity).despawn();
    }
    for at in area(wanted).filter(|&at| chunks.iter().all(|(_, chunk)| chunk.0 != at)) {
        let chunk = commands
            .spawn((Chunk(at), on_tile(at * SIDE, 0.0), Visibility::default(), ChildOf(*world)))
            .id();
        spawn_layers(chunk, at * SIDE, &sheet, &mut commands);
    }
}

fn area(rect: IRect) -> impl Iterator<Item = IVec2> {
    (rect.min.y..=rect.max.y).flat_map(move |y| (rect.min.x..=rect.max.x).map(move |x| ivec2(x, y)))
}

fn spawn_layers(chunk: Entity, first: IVec2, sheet: &Sheet, commands: &mut Commands) {
    let [floor, plants] = [0.0, 1.0].map(|z| {
        let tilemap = TilemapBundle {
            size: UVec2::splat(SIDE as u32).into(),
            texture: TilemapTexture::Single(sheet.image.clone()),
            grid_size: TilemapGridSize::new(TILE, TILE),
            tile_size: TilemapTileSize::new(TILE, TILE),
            transform: Transform::from_xyz(0.0, 0.0, z),
            ..default()
        };
        commands.spawn((tilemap, ChildOf(chunk))).id()
    });
    for local in area(IRect::new(0, 0, SIDE - 1, SIDE - 1)) {
        let (tile, ground) = (first + local, ground_at(first + local));
        let art = match ground {
            Ground::Wall if ground_at(tile - IVec2::Y) == Ground::Wall => Art::WallTop,
            Ground::Wall => Art::WallFace,
            Ground::Floor => {
                scatter(local, &[Art::Slab, Art::Slabs, Art::Flagstones, Art::Cracked])
            }
            Ground::Road => Art::Path,
            Ground::Water => Art::Water,
            _ => scatter(local, &[Art::Grass, Art::Tufts]),
        };
        commands.spawn(plan::tile(floor, local, art)).insert_if(Opaque, || ground.blocks_sight());
        match ground {
            Ground::Tree => _ = commands.spawn(plan::tile(plants, local, Art::Tree)),
            Ground::Bush => _ = commands.spawn(plan::tile(plants, local, Art::Bush)),
            _ => {}
        }
    }
}
