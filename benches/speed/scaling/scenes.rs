//! Ordinary scenes in which several features meet. None may come near the time of a frame.

use std::f32::consts::TAU;

use bevy::{math::CompassQuadrant, prelude::*};
use bevy_sightline::{Observer, prelude::*};
use fastrand::Rng;

use crate::{
    Ratio,
    features::obstacles::skirmish,
    harness::{
        Armies, CHUNK, Game, RANGE, ROOM, Terrain, at, observer, one_thread, print_time, race, team,
    },
};

const SCENES: &[(&str, fn() -> Game)] = &[
    ("one observer and one target, who stand still", still_pair),
    ("200 units in a cave of 500 points", || skirmish(0.0, RANGE).with((cave(), at(64.0, 64.0)))),
    ("200 units among 800 thin walls", || {
        skirmish(0.0, RANGE).with_props(800, |_| Occluder::edge(CompassQuadrant::North))
    }),
    ("one eye beside a polygon of 500 points that crosses itself", tangle),
    ("the main scene itself", || Armies::MAIN.ours(one_thread())),
    ("the main scene with 1,000 thin doors", thin_doors),
    ("the main scene on hexes", hexes),
    ("the main scene with radii", || {
        let game = Game::new(&Armies::MAIN.terrain(), one_thread()).with_map(());
        Armies::MAIN.spawn(game, observer, || (Target, TargetRadius::new(0.4)))
    }),
    ("the main scene with 200 buildings", || {
        Armies::MAIN.ours(one_thread()).with_props(200, |_| (Target, Covers(uvec2(3, 3))))
    }),
    ("420 guards with every modifier", every_modifier),
    (
        "a chunk loads among 1,000, beside a map, with units on unloaded ground",
        streaming_beside_a_map,
    ),
    ("an eye that is 16 million tiles from its body, in a world", far_eye),
];

/// Times every scene, or those whose names contain the environment variable `SCENE`.
pub fn report() -> Vec<Ratio> {
    let wanted = std::env::var("SCENE").unwrap_or_default();
    for (name, make) in SCENES.iter().filter(|(name, _)| name.contains(&wanted)) {
        let mut game = make();
        game.step();
        let seconds = race(&mut [game], 7, Game::lap)[0];
        print_time(seconds, name);
    }
    Vec::new()
}

fn still_pair() -> Game {
    let game = Game::new(&Terrain::rooms(32), one_thread()).with_map(FogOfWar::default());
    game.with((Observer::new(8.0), at(5.0, 5.0))).with((Target, at(7.0, 5.0)))
}

/// An outline that winds in and out all round a map of 128 × 128 tiles.
fn cave() -> Occluder {
    let point = |index: u16| {
        let angle = TAU * f32::from(index) / 500.0;
        Vec2::from_angle(angle) * (42.0 + 14.0 * (9.0 * angle).sin() + 4.0 * (43.0 * angle).sin())
    };
    Occluder::polygon((0..500).map(point))
}

fn tangle() -> Game {
    let mut rng = Rng::with_seed(8);
    let points = (0..500).map(|_| vec2(rng.f32(), rng.f32()) * 20.0);
    let terrain = Terrain::scattered(48, 0.05);
    Game::new(&terrain, one_thread())
        .with_map(())
        .with((Occluder::polygon(points), at(20.0, 14.0)))
        .with_walkers(1, IRect::new(16, 20, 20, 28), false, |_| Observer::new(RANGE))
}

fn thin_doors() -> Game {
    let mut game = Armies::MAIN.ours(one_thread());
    for gap in Rng::with_seed(9).choose_multiple(game.terrain.gaps.clone(), 1000) {
        let along_wall = if gap.y % ROOM == 0 { Vec2::X } else { Vec2::Y };
        let half = along_wall / 2.0;
        game = game.with((Occluder::segment(-half, half), at(gap.x as f32, gap.y as f32)));
    }
    game
}

/// The units walk as on squares, so now and then one is in a wall.
fn hexes() -> Game {
    let terrain = Terrain::scattered(1024, 0.05).with_gaps(1000);
    let size = UVec2::splat(1024);
    let walls = MapWalls::from_fn(size, |tile| terrain.blocks(tile.as_ivec2()));
    let grid =
        MapGrid::new(size).with_shape(GridShape::HexRowOdd).with_tile_size(vec2(1.0, 4.0 / 3.0));
    let game = Game::new(&terrain, one_thread()).with((SightMap::default(), grid, walls));
    Armies::MAIN.spawn(game, observer, || Target)
}

fn every_modifier() -> Game {
    let terrain = Terrain::scattered(128, 0.05);
    let guard = |index| {
        let senses = (
            Perception::default().with_near_range(1.5).with_dark_range(4.0),
            ExactSight,
            Awareness::default(),
        );
        (observer(index), senses)
    };
    Game::new(&terrain, one_thread())
        .with_map(Ambient(0.3))
        .with_props(60, |_| LightSource::new(6.0).with_falloff(0.5))
        .with_props(60, |_| (Haze(1.0), Covers(uvec2(3, 3))))
        .with_props(60, |_| (Foliage(2.0), Covers(uvec2(3, 3))))
        .with_props(60, |_| Occluder::rectangle(Vec2::ONE))
        .with_armies(420, guard, || (Target, TargetRadius::new(0.3), Concealment(0.2)))
}

fn streaming_beside_a_map() -> Game {
    let terrain = Terrain::rooms(32 * CHUNK);
    let mut game = Game::new(&terrain, one_thread()).with_chunks(true);
    game = game.with((SightMap::named("hut"), MapGrid::new(uvec2(8, 8)), at(-500.0, 0.0)));
    for index in 0..1000 {
        game = game.with((Target, team(index), at(1100.0 + (index % 40) as f32, index as f32)));
    }
    game.with_walkers(10, terrain.area(), false, observer)
}

fn far_eye() -> Game {
    let terrain = Terrain::rooms(4 * CHUNK);
    let scout = |index| (observer(index), SightOffset::default().with_eye(vec2(1.6e7, 0.0)));
    Game::new(&terrain, one_thread()).with_chunks(false).with_walkers(
        1,
        terrain.area(),
        false,
        scout,
    )
}
