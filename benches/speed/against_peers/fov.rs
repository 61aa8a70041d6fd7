//! One field of view at a time, with nothing kept between casts but buffers.

use std::hint::black_box;

use bevy::prelude::*;
use bevy_sightline::geometry::{FieldOfView, Lattice, Metric, Walls};
use fastrand::Rng;
use hexx::Hex;

use crate::{
    Ratio,
    baselines::peers::{Caster, Peer},
    harness::{Terrain, geometric_mean, race, time},
};

const SIDE: i32 = 256;
const RANGES: [f32; 3] = [8.0, 16.0, 30.0];
const LONG_RANGE: f32 = 100.0;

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

fn walls_of(terrain: &Terrain, lattice: Lattice) -> Walls {
    let mut walls = Walls::new(lattice, UVec2::splat(SIDE as u32)).unwrap();
    for tile in (0..SIDE * SIDE).map(|index| ivec2(index % SIDE, index / SIDE)) {
        walls.set(tile, terrain.blocks(tile));
    }
    walls
}

/// Our cast, which stops at rows of bits. That is all that the plugin itself needs.
fn ours(terrain: &Terrain, lattice: Lattice, range: f32, metric: Metric) -> Runner<'static> {
    let walls = walls_of(terrain, lattice);
    let mut view = FieldOfView::default();
    Box::new(move |origin| {
        view.cast(&walls, origin, black_box(range), metric);
        black_box(&view);
    })
}

/// Our cast, and then a write for every tile, as the peers do.
fn ours_written_out(terrain: &Terrain, range: f32) -> Runner<'static> {
    let walls = walls_of(terrain, Lattice::Square);
    let mut view = FieldOfView::default();
    let mut seen = vec![false; terrain.walls.len()];
    Box::new(move |origin| {
        view.cast(&walls, origin, black_box(range), Metric::Euclidean);
        let seen = black_box(&mut seen[..]);
        view.iter().for_each(|tile| seen[(tile.y * SIDE + tile.x) as usize] = true);
    })
}

fn peer(peer: Peer, terrain: &Terrain, range: f32) -> Runner<'static> {
    let mut caster = Caster::new(peer, terrain);
    let mut seen = vec![false; terrain.walls.len()];
    Box::new(move |origin| caster.cast(origin, black_box(range), black_box(&mut seen)))
}

/// Returns each runner's nanoseconds for a cast. Every lap has new origins, so no branch is learnt by heart.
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
    println!("ns for one cast: ours, ours written out, then {:?}", Peer::ALL);
    println!("then fastest peer / ours, and / ours written out");
    let mut short = Vec::new();
    let mut written_out = Vec::new();
    let mut long = Vec::new();
    for range in RANGES.into_iter().chain([LONG_RANGE]) {
        for (name, terrain) in terrains() {
            let mut runners = vec![
                ours(&terrain, Lattice::Square, range, Metric::Euclidean),
                ours_written_out(&terrain, range),
            ];
            runners.extend(Peer::ALL.map(|kind| peer(kind, &terrain, range)));
            let times = nanoseconds(runners, &terrain, (12_000.0 / range) as usize);
            let fastest_peer = least(&times[2..]);
            let ratio = fastest_peer / times[0];
            let ratio_written_out = fastest_peer / times[1];
            println!("{name:>8} {range:>3} {times:>7.0?} {:>4.1?}", [ratio, ratio_written_out]);

            if range == LONG_RANGE {
                long.push(ratio);
            } else {
                short.push(ratio);
                written_out.push(ratio_written_out);
            }
        }
    }
    vec![
        ("fov_mean", geometric_mean(&short)),
        ("fov_worst", least(&short)),
        ("fov_read", geometric_mean(&written_out)),
        ("fov_long", least(&long)),
    ]
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

/// hexx does another kind of work: it casts a ray to each hex of the rim, into a hash set.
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
