//! Storeys above one another, and openings in walls.

mod bad_values;
mod bodies;
mod crossing;
mod sources;

use crate::harness::*;

/// A named storey with a world unit for each tile. `#` is a wall, `.` a floor and `_` open air.
pub fn storey(game: &mut Game, name: &str, floor_height: f32, rows: &[&str]) -> Entity {
    let map = game.map(rows);
    let size = game.the::<MapGrid>(map).size;
    let has_floor = |tile: UVec2| rows[tile.y as usize].as_bytes()[tile.x as usize] != b'_';
    let floor = MapFloor::from_fn(size, has_floor);
    game.set(map, (SightMap::named(name), Storey::new(floor_height), floor));
    map
}

/// A street with a balcony over its first three tiles, and the entities of the two maps.
fn street_with_balcony() -> (Game, [Entity; 2]) {
    let mut game = Game::new();
    let street = storey(&mut game, "street", 0.0, &["............"]);
    let balcony = storey(&mut game, "balcony", 3.0, &["..._________"]);
    (game, [street, balcony])
}

fn upstairs(x: f32) -> impl Bundle {
    (OnMap::new("balcony"), at(x, 0))
}
