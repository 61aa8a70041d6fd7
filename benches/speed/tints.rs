//! What it costs to keep a large tilemap tinted.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Ratio,
    game::{Game, observer, one_thread},
    terrain::Terrain,
    timing::race,
};

const SIDE: u32 = 512;

/// Spawns a tilemap whose tiles are `tile_size` wide. `extras` gives each tile more.
pub fn spawn_tilemap(
    world: &mut World,
    (side, tile_size): (u32, f32),
    bundle: impl Bundle,
    extras: impl Fn(UVec2, &mut EntityWorldMut),
) -> Entity {
    let grid = (TilemapSize::new(side, side), TilemapGridSize::new(tile_size, tile_size));
    let tilemap = world.spawn((grid, bundle)).id();
    for tile in (0..side * side).map(|index| uvec2(index % side, index / side)) {
        let (position, tilemap_id) = (tile.into(), TilemapId(tilemap));
        extras(tile, &mut world.spawn(TileBundle { position, tilemap_id, ..default() }));
    }
    tilemap
}

fn tilemap(terrain: &Terrain, plugin: impl Plugin, look: impl Bundle) -> Game {
    let mut game = Game::new(terrain, plugin);
    let walls = MapWalls::from_fn(UVec2::splat(SIDE), |tile| terrain.blocks(tile.as_ivec2()));
    let map = (SightMap::default(), walls, look);
    spawn_tilemap(game.app.world_mut(), (SIDE, 1.0), map, |_, _| {});
    game.with_walkers(100, terrain.area(), true, observer)
}

pub fn report() -> Vec<Ratio> {
    let terrain = Terrain::rooms(SIDE as i32);
    let scan = |app: &mut App| {
        let count =
            |tiles: Query<(), Changed<TileColor>>| _ = std::hint::black_box(tiles.iter().count());
        app.add_systems(PostUpdate, count);
    };
    let mut games = [
        tilemap(&terrain, one_thread(), FogOfWar::default()),
        tilemap(&terrain, one_thread(), ()),
        tilemap(&terrain, scan, ()),
    ];
    let names = [
        "100 walking observers, with tints",
        "the same with none",
        "a bare scan for Changed<TileColor>",
    ];
    for (name, seconds) in names.iter().zip(race(&mut games, 15, Game::lap)) {
        println!("{:>9.1} µs  {name}", seconds * 1e6);
    }

    let [game, ..] = &mut games;
    let (mut written, mut changed) = (0, 0);
    for _ in 0..100 {
        game.play();
        let before = game.app.world_mut().increment_change_tick();
        game.app.update();
        let world = game.app.world_mut();
        let now = world.change_tick();
        let is_written = |color: &Ref<TileColor>| color.last_changed().is_newer_than(before, now);
        written += world.query::<Ref<TileColor>>().iter(world).filter(is_written).count();
        let visible = world.resource::<VisibleTiles>();
        changed += visible.entered().count() + visible.left().count();
    }
    println!("in 100 updates, {changed} tiles changed state and {written} were written");
    Vec::new()
}
