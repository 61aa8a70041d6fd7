//! The whole rule of sight as the docs word it, with no thought for speed.
//!
//! It reads a world's public components and shares no code with the crate. It works in `f64`, and
//! leaves open only what lies so near an edge that `f32` could go either way.

mod answer;
mod grazing;
mod grid;
mod look;
mod obstacles;
mod rays;
mod rule;
mod scene;
mod screens;
mod shadowcasting;
mod shapes;
mod storeys;

use bevy::prelude::*;
use bevy_sightline::geometry::{Lattice, Metric};

pub use answer::{Answer, Tally};
pub use grid::cell_of;
pub use rule::Oracle;
pub use shadowcasting::unobstructed;
pub use shapes::Drawing;

pub fn distance(lattice: Lattice, metric: Metric, offset: Vec2) -> f32 {
    let Vec2 { x, y } = offset;
    match (lattice, metric) {
        (Lattice::Square, Metric::Euclidean) => offset.length(),
        (Lattice::Square, Metric::Manhattan) => x.abs() + y.abs(),
        (Lattice::Square, _) => x.abs().max(y.abs()),
        (_, Metric::Euclidean) => (x * x + x * y + y * y).sqrt(),
        _ => x.abs().max(y.abs()).max((x + y).abs()),
    }
}

pub const METRICS: [Metric; 3] = [Metric::Euclidean, Metric::Manhattan, Metric::Chebyshev];
