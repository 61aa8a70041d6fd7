//! How one meter of an `Awareness` fills, drains and changes its level.

use std::time::Duration;

use bevy::prelude::*;

use super::{
    Alertness, AlertnessChanged, Awareness,
    last_known::KEPT_FOR,
    tracks::{Drain, Nanos, Track, Watched, nanos},
};
use crate::support::warnings::{Fault, check, check_fraction};

impl Awareness {
    pub(super) fn check(&self) -> Result<(), Fault> {
        for share in [self.at_range, self.at_edge, self.in_dark, self.hysteresis] {
            check_fraction("an Awareness share or hysteresis outside 0 to 1", share)?;
        }
        let levels @ (low, high) = (self.suspicious_at, self.alerted_at);
        let are_in_order = 0.0 < low && low <= high && high <= 1.0;
        check(are_in_order, "Awareness levels that do not rise from above 0 to 1", levels).map(drop)
    }
}

/// How the meters of one observer move in one update.
pub(super) struct Pace {
    pub observer: Entity,
    drain: Drain,
    /// The moments at which the update begins and ends.
    start: Nanos,
    pub now: Nanos,
    /// What a meter gains in the best conditions.
    filled: f64,
    /// By level, the value below which a meter leaves it, and that at which it goes on to the next.
    thresholds: [[f32; 2]; 3],
}

impl Pace {
    pub fn new(observer: Entity, awareness: &Awareness, delta: Duration) -> Self {
        let &Awareness { suspicious_at, alerted_at, hysteresis, .. } = awareness;
        let start = awareness.tracks.now;
        Self {
            observer,
            drain: awareness.tracks.drain,
            start,
            now: start + nanos(delta),
            // A time of zero means at once, but still not while paused.
            filled: delta.div_duration_f64(awareness.fill_time.max(Duration::from_nanos(1))),
            thresholds: [
                [-1.0, suspicious_at],
                [(suspicious_at - hysteresis).max(0.0), alerted_at],
                [(alerted_at - hysteresis).max(0.0), 2.0],
            ],
        }
    }

    /// Moves on the meter of a target in view, and says whether that changed it.
    #[inline(always)]
    pub fn fill(
        &self,
        watched: &mut Watched,
        exposure: f32,
        events: &mut Vec<AlertnessChanged>,
    ) -> bool {
        let value = watched.value + f64::from(exposure) * self.filled;
        let value = if value < 1.0 { value } else { 1.0 };
        let before = std::mem::replace(&mut watched.value, value);
        self.follow(watched.target, &mut watched.level, [before, value], events)
    }

    /// The same for a target that is out of view.
    pub fn drain(&self, track: &mut Track, events: &mut Vec<AlertnessChanged>) -> bool {
        let values = [self.start, self.now].map(|moment| track.value_at(moment, self.drain));
        track.value = values[1];
        track.drained = self.drain.total(self.now - track.stirred_at);
        self.follow(track.target, &mut track.level, values, events)
    }

    /// The same for a target that is no enemy any more.
    pub fn empty(&self, track: &mut Track, events: &mut Vec<AlertnessChanged>) -> bool {
        let had_any = std::mem::take(&mut track.value) > 0.0;
        self.follow(track.target, &mut track.level, [0.0; 2], events) | had_any
    }

    /// Takes a level along with a meter that goes from one value to another. Says whether either changed.
    #[inline(always)]
    fn follow(
        &self,
        target: Entity,
        level: &mut Alertness,
        values: [f64; 2],
        events: &mut Vec<AlertnessChanged>,
    ) -> bool {
        let [before, after] = values.map(|value| value as f32);
        let [low, high] = self.thresholds[*level as usize];
        // It is one test, since the levels of a crowd cannot be predicted.
        if (before > low) & (after > low) & (before < high) & (after < high) {
            return values[0] != values[1];
        }
        let level_before = *level;
        // A raise counts before it can drain.
        self.settle(target, level, before, events);
        self.settle(target, level, after, events);
        values[0] != values[1] || *level != level_before
    }

    /// Takes a level to where a value calls for, with an event for each step.
    #[inline(never)]
    fn settle(
        &self,
        target: Entity,
        level: &mut Alertness,
        value: f32,
        events: &mut Vec<AlertnessChanged>,
    ) {
        const LEVELS: [Alertness; 3] =
            [Alertness::Unaware, Alertness::Suspicious, Alertness::Alerted];
        loop {
            let from = *level;
            let [low, high] = self.thresholds[from as usize];
            let to = if value >= high {
                LEVELS[from as usize + 1]
            } else if from != Alertness::Unaware && (value < low || value == 0.0) {
                LEVELS[from as usize - 1]
            } else {
                return;
            };
            *level = to;
            events.push(AlertnessChanged { observer: self.observer, target, from, to });
        }
    }

    /// The seconds from now in which nothing happens to a track that is out of view.
    pub fn quiet_time(&self, track: &Track) -> f64 {
        let seconds = |time: Nanos| time as f64 * 1e-9;
        if !track.has_meter {
            return seconds(track.learnt_at + nanos(KEPT_FOR) - self.now);
        }
        if !track.is_draining {
            return seconds(track.stirred_at + nanos(self.drain.delay) - self.now);
        }
        let floor = self.thresholds[track.level as usize][0].max(0.0);
        (track.value - f64::from(floor) - 1e-6) * self.drain.time.as_secs_f64()
    }
}
