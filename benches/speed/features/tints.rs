//! What it costs to keep a large tilemap tinted.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Ratio,
    harness::{Game, Terrain, observer, one_thread, print_time, race, spawn_tilemap},
};

const SIDE: u32 = 512;

fn tilemap(terrain: &Terrain, plugin: impl Plugin, look: impl Bundle) -> Game {
    let mut game = Game::new(terrain, plugin);
    let walls = MapWalls::from_fn(UVec2::splat(SIDE), |tile| terrain.blocks(tile.as_ivec2()));
    let map = (SightMap::default(), walls, look);
    spawn_tilemap(game.app.world_mut(), SIDE, 1.0, map, |_, _| {});
    game.with_walkers(100, terrain.area(), true, observer)
}

pub fn report() -> Vec<Ratio> {
    let terrain = Terrain::rooms(SIDE as i32);
    let scan = |app: &mut App| {
        app.add_systems(PostUpdate, count_changed_colors);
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
        print_time(seconds, name);
    }

    count_writes(&mut games[0]);
    Vec::new()
}

fn count_changed_colors(tiles: Query<(), Changed<TileColor>>) {
    std::hint::black_box(tiles.iter().count());
}

/// Prints how many tiles changed state, and how many had their colour written.
fn count_writes(game: &mut Game) {
    let mut written = 0;
    let mut changed = 0;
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
}
