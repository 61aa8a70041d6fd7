//! One field of view at a time, with nothing kept between casts but buffers.

use std::hint::black_box;

use bevy::prelude::*;
use bevy_sightline::geometry::{FieldOfView, Lattice, Metric, Walls};
use fastrand::Rng;
use hexx::Hex;

use crate::{
    Ratio,
    peers::{Caster, Peer},
    terrain::Terrain,
    timing::{geometric_mean, race, time},
};

const SIDE: i32 = 256;
const RANGES: [f32; 3] = [8.0, 16.0, 30.0];

/// Casts from one tile.
type Runner<'a> = Box<dyn FnMut(IVec2) + 'a>;

fn terrains() -> [(&'static str, Terrain); 4] {
    [
        ("open", Terrain::scattered(SIDE, 0.0)),
        ("pillars", Terrain::scattered(SIDE, 0.05)),
        ("forest", Terrain::scattered(SIDE, 0.25)),
        ("rooms", Terrain::rooms(SIDE)),
    ]
}

fn ours(terrain: &Terrain, lattice: Lattice, range: f32, metric: Metric) -> Runner<'static> {
    let mut walls = Walls::new(lattice, UVec2::splat(SIDE as u32)).unwrap();
    for tile in (0..SIDE * SIDE).map(|index| ivec2(index % SIDE, index / SIDE)) {
        walls.set(tile, terrain.blocks(tile));
    }
    let mut view = FieldOfView::default();
    Box::new(move |origin| {
        view.cast(&walls, origin, black_box(range), metric);
        black_box(&view);
    })
}

fn peer(peer: Peer, terrain: &Terrain, range: f32) -> Runner<'static> {
    let (mut caster, mut seen) = (Caster::new(peer, terrain), vec![false; terrain.walls.len()]);
    Box::new(move |origin| caster.cast(origin, black_box(range), black_box(&mut seen)))
}

/// Each runner's nanoseconds for a cast. Every lap has new origins, so no branch is learnt by heart.
fn nanoseconds(runners: Vec<Runner>, terrain: &Terrain, casts: usize) -> Vec<f64> {
    let mut runners: Vec<_> =
        runners.into_iter().map(|runner| (runner, Rng::with_seed(3))).collect();
    race(&mut runners, 9, |(runner, rng)| {
        let origins: Vec<_> =
            (0..casts).map(|_| terrain.random_floor(terrain.area(), rng)).collect();
        time(|| origins.into_iter().for_each(runner)) * 1e9 / casts as f64
    })
}

pub fn squares() -> Vec<Ratio> {
    println!("ns for one cast: ours, then {:?}; fastest peer / ours", Peer::ALL);
    let mut ratios = Vec::new();
    for range in RANGES.into_iter().chain([100.0]) {
        for (name, terrain) in terrains() {
            let mut runners = vec![ours(&terrain, Lattice::Square, range, Metric::Euclidean)];
            runners.extend(Peer::ALL.map(|kind| peer(kind, &terrain, range)));
            let times = nanoseconds(runners, &terrain, (12_000.0 / range) as usize);
            let ratio = times[1..].iter().copied().fold(f64::INFINITY, f64::min) / times[0];
            println!("{name:>8} {range:>3} {times:>7.0?} {ratio:>6.1}");
            ratios.extend(RANGES.contains(&range).then_some(ratio));
        }
    }
    let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    vec![("fov_mean", geometric_mean(&ratios)), ("fov_worst", worst)]
}

pub fn hexes() -> Vec<Ratio> {
    println!("ns for one cast: ours, hexx; hexx / ours");
    let mut ratios = Vec::new();
    for range in RANGES {
        for (name, terrain) in terrains() {
            let hexx = |origin: IVec2| {
                let blocks = |hex: Hex| terrain.blocks(ivec2(hex.x, hex.y));
                black_box(hexx::algorithms::range_fov(
                    Hex::new(origin.x, origin.y),
                    range as u32,
                    blocks,
                ));
            };
            let runners =
                vec![ours(&terrain, Lattice::Hex, range, Metric::Manhattan), Box::new(hexx)];
            let times = nanoseconds(runners, &terrain, 400);
            println!("{name:>8} {range:>3} {times:>7.0?} {:>6.1}", times[1] / times[0]);
            ratios.push(times[1] / times[0]);
        }
    }
    vec![("hex_mean", geometric_mean(&ratios))]
}
