//! Times work on a machine whose speed varies.

use std::time::Instant;

use super::Game;

/// Returns the seconds that `work` takes.
pub fn time(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// Returns the median of each runner's laps. The runners take turns, so a slow spell hits all alike.
pub fn race<T>(runners: &mut [T], rounds: usize, mut lap: impl FnMut(&mut T) -> f64) -> Vec<f64> {
    let mut laps_by_runner = vec![Vec::new(); runners.len()];
    for _ in 0..rounds {
        for (runner, laps) in runners.iter_mut().zip(&mut laps_by_runner) {
            laps.push(lap(runner));
        }
    }
    laps_by_runner.into_iter().map(median).collect()
}

/// Warms up and races some named games. It prints and returns the seconds of an update in each.
pub fn measure<const N: usize>(mut games: [(&str, Game); N]) -> [f64; N] {
    for (_, game) in &mut games {
        game.lap();
    }
    let seconds = race(&mut games, 15, |(_, game)| game.lap());
    for ((name, _), &seconds) in games.iter().zip(&seconds) {
        print_time(seconds, name);
    }
    std::array::from_fn(|index| seconds[index])
}

pub fn print_time(seconds: f64, name: &str) {
    println!("{:>9.1} µs  {name}", seconds * 1e6);
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn index_of_least(values: &[f64]) -> usize {
    (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap()
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
