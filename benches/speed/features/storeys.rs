//! A town of three storeys, against the same units on flat ground.

use bevy::prelude::*;
use bevy_sightline::prelude::*;

use crate::{
    Ratio,
    harness::{Game, Terrain, at, measure, observer, one_thread, team},
};

const SIDE: i32 = 512;

/// The town is a grid of square plots. A house stands in the corner of each, and the rest is street.
const PLOT: i32 = 16;
const HOUSE: i32 = 10;

/// Each storey's name and floor height, and how many observers it has. It has as many targets.
const STOREYS: [(&str, f32, usize); 3] =
    [("street", 0.0, 1200), ("upstairs", 3.0, 500), ("roofs", 6.0, 300)];

fn in_plot(tile: IVec2) -> IVec2 {
    tile.rem_euclid(IVec2::splat(PLOT))
}

fn is_house(tile: IVec2) -> bool {
    in_plot(tile).max_element() < HOUSE
}

fn is_outer_wall(tile: IVec2) -> bool {
    is_house(tile) && (in_plot(tile).min_element() == 0 || in_plot(tile).max_element() == HOUSE - 1)
}

/// Each outer wall has two windows.
fn is_window(tile: IVec2) -> bool {
    is_outer_wall(tile) && in_plot(tile).to_array().iter().any(|along| [2, 7].contains(along))
}

fn is_door(tile: IVec2) -> bool {
    in_plot(tile) == ivec2(4, 0)
}

fn is_stairwell(tile: IVec2) -> bool {
    in_plot(tile) == ivec2(1, 1) || in_plot(tile) == ivec2(1, 2)
}

/// A wall with a gap parts each house into two rooms.
fn is_wall(tile: IVec2) -> bool {
    is_outer_wall(tile) || is_house(tile) && in_plot(tile).x == 5 && in_plot(tile).y != 4
}

pub fn town() -> Vec<Ratio> {
    let [flat, stacked] = measure([
        ("2,000 observers and 2,000 targets on flat ground, with no windows", flat_town()),
        ("the same on three storeys, with 16 windows in each house", stacked_town()),
    ]);
    vec![("storeys", stacked / flat)]
}

/// Spawns each storey's units on the map that `map_name` gives for that storey.
///
/// Nobody walks through a door, so those who start in a house never step off its floor.
fn with_units(mut game: Game, map_name: impl Fn(&'static str) -> &'static str) -> Game {
    let area = game.terrain.area();
    for (name, floor_height, count) in STOREYS {
        game.terrain =
            Terrain::from_fn(SIDE, |tile| is_wall(tile) || floor_height > 0.0 && !is_house(tile));
        let map = || OnMap::new(map_name(name));
        game = game
            .with_walkers(count, area, true, |index| (observer(index), team(index), map()))
            .with_walkers(count, area, false, |index| (Target, team(index), map()));
    }
    game.terrain = Terrain::from_fn(SIDE, is_wall);
    game
}

fn map(name: &str, is_wall: impl Fn(IVec2) -> bool) -> (SightMap, MapGrid, MapWalls) {
    let size = UVec2::splat(SIDE as u32);
    (
        SightMap::named(name),
        MapGrid::new(size),
        MapWalls::from_fn(size, |tile| is_wall(tile.as_ivec2())),
    )
}

fn empty_game() -> Game {
    Game::new(&Terrain::from_fn(SIDE, is_wall), one_thread())
}

fn flat_town() -> Game {
    let game = empty_game().with(map("street", |tile| is_wall(tile) && !is_door(tile)));
    with_units(game, |_| "street")
}

fn stacked_town() -> Game {
    let mut game = empty_game();
    for (name, floor_height, _) in STOREYS {
        let has_walls = name != "roofs";
        let is_solid = |tile| {
            has_walls && is_wall(tile) && !is_window(tile) && !(name == "street" && is_door(tile))
        };
        let has_floor = |tile: UVec2| is_house(tile.as_ivec2()) && !is_stairwell(tile.as_ivec2());
        let floor = MapFloor::from_fn(UVec2::splat(SIDE as u32), has_floor);
        game = game.with((map(name, is_solid), floor, Storey::new(floor_height)));

        let tiles = (0..SIDE * SIDE).map(|index| ivec2(index % SIDE, index / SIDE));
        for tile in tiles.filter(|&tile| has_walls && is_window(tile)) {
            game = game.with((
                Opaque,
                Opening::default(),
                OnMap::new(name),
                at(tile.x as f32, tile.y as f32),
            ));
        }
    }
    with_units(game, |name| name)
}
