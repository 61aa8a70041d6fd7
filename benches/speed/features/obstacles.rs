//! Updates among boxes and on hills, against wall tiles and flat ground.

use bevy::prelude::*;
use bevy_sightline::{Observer, prelude::*};

use crate::{
    Ratio,
    harness::{Armies, Game, Terrain, fov_degrees, measure, one_thread, team},
};

/// Returns the height of the ground. The hills are up to 6 tiles high, and a room holds about one.
fn hills(tile: UVec2) -> f32 {
    let Vec2 { x, y } = tile.as_vec2();
    3.0 + (x / 2.5).sin() * (y / 2.0).cos() * 2.0 + (x / 1.3 + y / 1.7).sin()
}

/// 200 units that see and are seen, on 128 × 128 tiles. `walls` is the share of tiles that are walls.
pub fn skirmish(walls: f32, range: f32) -> Game {
    let terrain = Terrain::scattered(128, walls);
    let unit = |index| (Observer::new(range), Target, team(index));
    Game::new(&terrain, one_thread()).with_map(()).with_walkers(200, terrain.area(), false, unit)
}

pub fn boxes() -> Vec<Ratio> {
    let among_boxes =
        |range| skirmish(0.0, range).with_props(800, |_| Occluder::rectangle(Vec2::ONE));
    let [boxes, tiles, ..] = measure([
        ("200 units of range 12 among 800 turned boxes", among_boxes(12.0)),
        ("among 5% wall tiles", skirmish(0.05, 12.0)),
        ("of range 30 among the boxes", among_boxes(30.0)),
        ("among the wall tiles", skirmish(0.05, 30.0)),
    ]);
    vec![("boxes", boxes / tiles)]
}

pub fn long_heights() -> Vec<Ratio> {
    let army = |range: f32| {
        let terrain = Terrain::scattered(512, 0.0);
        let unit = |index| {
            (Observer::new(range).with_fov_degrees(fov_degrees(index)), Target, team(index))
        };
        Game::new(&terrain, one_thread()).with_map(()).with_walkers(500, terrain.area(), true, unit)
    };
    let on_hills = |range| army(range).with(MapElevation::from_fn(UVec2::splat(512), hills));
    let [hilly, flat, far_hilly, far_flat] = measure([
        ("500 units of range 31 on hills", on_hills(31.0)),
        ("on flat ground", army(31.0)),
        ("500 units of range 60 on hills", on_hills(60.0)),
        ("on flat ground", army(60.0)),
    ]);
    vec![("heights_long", f64::max(hilly / flat, far_hilly / far_flat))]
}

pub fn heights() -> Vec<Ratio> {
    let mut hilly = Armies::MAIN.ours(one_thread());
    hilly.app.world_mut().spawn(MapElevation::from_fn(UVec2::splat(1024), hills));
    let mut flat = Armies::MAIN.ours(one_thread());
    let [on_hills, on_flat] = [&mut hilly, &mut flat].map(|game| {
        game.step();
        game.app.world().resource::<VisibleTiles>().count() as f64
    });
    println!("the hills hide {:.0}% of the tiles in view", 100.0 * (1.0 - on_hills / on_flat));
    let [hilly, flat] = measure([("10,000 of each on hills", hilly), ("on flat ground", flat)]);
    vec![("heights", hilly / flat)]
}
