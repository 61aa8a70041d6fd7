//! Updates the tracks that are due: drains their meters, and drops the tracks that are no longer needed.

use super::{
    last_known::KEPT_FOR,
    meter::Pace,
    tracks::{Tracks, nanos, seconds},
    update::{MeterBuffers, Scene},
};
use crate::{grid::Sieve, sight::Rule};

/// A due time is multiplied by this, so that rounding it to an `f32` cannot make it late.
const ROUND_DOWN: f64 = 1.0 - 2e-7;

impl Scene<'_> {
    /// Updates each track that is due, and sets its next due time. Returns whether a meter or a position changed.
    pub(super) fn update_due_tracks(
        &self,
        rule: Option<&Rule>,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let MeterBuffers { due, unneeded, events, .. } = buffers;
        list_due(&tracks.dues, seconds(pace.now) as f32, due);
        unneeded.clear();

        let mut has_changed = false;
        for &index in due.iter() {
            let track = &mut tracks.all[index as usize];
            if track.has_meter {
                let body = self.targets.get(track.target);
                has_changed |= match rule.zip(body) {
                    Some((rule, body)) if !self.is_enemy(rule, body) => pace.empty(track, events),
                    _ => pace.drain(track, events),
                };
                track.has_meter = track.value > 0.0;
                tracks.have_meters_changed |= !track.has_meter;
            }

            tracks.draining_count -= usize::from(track.is_draining);
            track.is_draining = track.has_meter && track.drained > 0.0;
            tracks.draining_count += usize::from(track.is_draining);

            let is_old = pace.now - track.learnt_at >= nanos(KEPT_FOR);
            if !track.has_meter && (is_old || track.clue.is_none()) {
                has_changed |= track.clue.is_some();
                unneeded.push(index);
            }
            tracks.dues[index as usize] = due_in(pace.quiet_time(track), pace);
        }

        if !unneeded.is_empty() {
            tracks.remove(unneeded);
        }
        has_changed
    }
}

/// The due time that is `wait` seconds after the end of this update.
fn due_in(wait: f64, pace: &Pace) -> f32 {
    ((seconds(pace.now) + wait) * ROUND_DOWN) as f32
}

/// Lists the indices of the due times that have come.
fn list_due(dues: &[f32], now: f32, indices: &mut Sieve<u32>) {
    const RUN: usize = 16;
    indices.clear();
    let mut indices = indices.with_room(dues.len());
    // Few tracks are due, so one test without branches rules out most runs.
    for (first, run) in (0..).step_by(RUN).zip(dues.chunks(RUN)) {
        if run.iter().fold(false, |is_any_due, &due| is_any_due | (due <= now)) {
            for (index, &due) in (first..).zip(run) {
                indices.push_if(index, due <= now);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn due_times_are_found_in_every_run() {
        let mut dues = [9.0; 40];
        dues[3] = 5.0;
        dues[20] = 5.5;
        dues[39] = 1.0;

        let mut indices = Sieve::default();
        list_due(&dues, 5.0, &mut indices);
        assert!(indices.iter().eq(&[3, 39]));
    }
}
