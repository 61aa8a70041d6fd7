//! What it costs to keep a large tilemap tinted.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::{MapWalls, prelude::*};

use crate::{
    Ratio,
    game::{Game, observer, one_thread},
    terrain::Terrain,
    timing::race,
};

const SIDE: u32 = 512;

fn tilemap(terrain: &Terrain, plugin: impl Plugin, look: impl Bundle) -> Game {
    let mut game = Game::new(terrain, plugin);
    let world = game.app.world_mut();
    let walls = MapWalls::from_fn(UVec2::splat(SIDE), |tile| terrain.blocks(tile.as_ivec2()));
    let grid = (TilemapSize::new(SIDE, SIDE), TilemapGridSize::new(1.0, 1.0));
    let tilemap_id = TilemapId(world.spawn((grid, SightMap::default(), walls, look)).id());
    let tile = move |index| TileBundle {
        position: TilePos::new(index % SIDE, index / SIDE),
        tilemap_id,
        ..default()
    };
    world.spawn_batch((0..SIDE * SIDE).map(tile));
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
