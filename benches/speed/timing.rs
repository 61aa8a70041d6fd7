use std::time::Instant;

/// The seconds that `work` takes.
pub fn time(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// Lets the runners take turns, so that a slow spell hits all alike, and gives each one's median.
pub fn race<T>(runners: &mut [T], rounds: usize, mut lap: impl FnMut(&mut T) -> f64) -> Vec<f64> {
    let mut laps = vec![Vec::new(); runners.len()];
    for _ in 0..rounds {
        runners.iter_mut().zip(&mut laps).for_each(|(runner, laps)| laps.push(lap(runner)));
    }
    laps.iter_mut().map(|laps| *laps.select_nth_unstable_by(rounds / 2, f64::total_cmp).1).collect()
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
