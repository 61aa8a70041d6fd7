//! Measures the plugin against its peers, as docs/performance.md describes.
//!
//! `cargo bench` runs everything, and `cargo bench -- fov frame` only those parts.
//!
//! Each part is a function that prints its times, and returns ratios for the summary at the end.
//! The parts are in `against_peers/`, `features/` and `scaling/`. They build and time their scenes
//! with `harness/`. The code that the plugin is compared with is in `baselines/`.

mod against_peers;
mod baselines;
#[path = "../../tests/app/counting_allocator.rs"]
mod counting_allocator;
mod features;
mod harness;
mod scaling;

use against_peers::{fov, frame, shapes};
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use features::{drawing, hearing, obstacles, planning, storeys, tints, worlds};
use scaling::{cliffs, growth, memory, scenes, tenfold};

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
        ("melee", growth::melee),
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
        ("features", tenfold::report),
        ("growth", growth::report),
        ("stealth", growth::stealth),
        ("hearing", hearing::growth),
        ("shapes", shapes::report),
        ("heights", obstacles::heights),
        ("seams", worlds::seams),
        ("walk", worlds::walk),
        ("long_walk", worlds::steady_walk),
        ("memory", memory::report),
        ("tints", tints::report),
    ];

    // Cargo passes flags of its own, such as `--bench`.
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
