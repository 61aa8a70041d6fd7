//! Measures the plugin against its peers, as docs/performance.md describes.
//!
//! `cargo bench` runs everything, and `cargo bench -- fov frame` only those parts.

mod armies;
mod baselines;
mod cliffs;
mod drawing;
mod features;
mod fov;
mod frame;
mod game;
mod hearing;
mod memory;
mod obstacles;
mod parry_baseline;
mod peers;
mod planning;
mod scenes;
mod storeys;
mod terrain;
mod timing;
mod tints;
mod worlds;

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

/// A named ratio for the summary.
type Ratio = (&'static str, f64);

fn main() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
    let parts: [(&str, fn() -> Vec<Ratio>); _] = [
        ("fov", fov::squares),
        ("hex", fov::hexes),
        ("frame", frame::against_baselines),
        ("hard", frame::hard_scenes),
        ("lists", frame::lists),
        ("melee", frame::melee),
        ("boxes", obstacles::boxes),
        ("noise", hearing::loud_noises),
        ("long_heights", obstacles::long_heights),
        ("storeys", storeys::town),
        ("cones", drawing::cones),
        ("zoom", drawing::zoom),
        ("danger", planning::danger),
        ("searches", planning::searches),
        ("scenes", scenes::report),
        ("stages", frame::stages),
        ("cliffs", cliffs::ratios),
        ("features", features::report),
        ("growth", frame::growth),
        ("stealth", frame::stealth),
        ("hearing", hearing::growth),
        ("shapes", obstacles::shapes),
        ("heights", obstacles::heights),
        ("seams", worlds::seams),
        ("walk", worlds::walk),
        ("long_walk", worlds::steady_walk),
        ("memory", memory::report),
        ("tints", tints::report),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let mut ratios = Vec::new();
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("== {name}");
            ratios.extend(run());
            println!();
        }
    }
    for (name, value) in ratios {
        println!("ratio {name} {value:.2}");
    }
}
