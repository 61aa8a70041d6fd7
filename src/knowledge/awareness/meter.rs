//! How one meter of an `Awareness` fills, drains and changes its level.
//!
//! A level ends at a lower value than it starts at, so that a meter near a threshold does not flicker. With the default
//! settings:
//!
//! ```text
//!            at 0.3                 at 1
//! Unaware  ---------->  Suspicious  ---------->  Alerted
//!          <----------              <----------
//!           below 0.05               below 0.75
//! ```

use std::time::Duration;

use bevy::prelude::*;

use super::{
    Alertness, AlertnessChanged, Awareness,
    last_known::KEPT_FOR,
    tracks::{Drain, Nanos, Track, Watched, nanos, seconds},
};
use crate::support::warnings::{Fault, check, check_fraction};

impl Awareness {
    /// Checks that the settings are valid.
    pub(super) fn check(&self) -> Result<(), Fault> {
        for share in [self.at_range, self.at_edge, self.in_dark, self.hysteresis] {
            check_fraction("an Awareness share or hysteresis outside 0 to 1", share)?;
        }

        let &Self { suspicious_at, alerted_at, .. } = self;
        let are_in_order = 0.0 < suspicious_at && suspicious_at <= alerted_at && alerted_at <= 1.0;
        check(
            are_in_order,
            "Awareness levels that do not rise from above 0 to 1",
            (suspicious_at, alerted_at),
        )?;
        Ok(())
    }
}

/// How far above a threshold a draining meter becomes due, so that rounding cannot make it late.
const DUE_MARGIN: f64 = 1e-6;

/// The values of a meter between which it stays on one level.
#[derive(Clone, Copy)]
struct Thresholds {
    /// Below this, the level goes down.
    low: f32,
    /// At this, the level goes up.
    high: f32,
}

/// How the meters of one observer move in one update.
pub(super) struct Pace {
    pub observer: Entity,
    drain: Drain,
    /// When the update begins, on the observer's clock.
    start: Nanos,
    /// When the update ends.
    pub now: Nanos,
    /// What a meter gains in this update in the best conditions.
    best_gain: f64,
    /// The thresholds of each [`Alertness`].
    thresholds: [Thresholds; 3],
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
            best_gain: delta.div_duration_f64(awareness.fill_time.max(Duration::from_nanos(1))),
            // No meter reaches -1 or 2, so there is no way down from the first level or up from the last.
            thresholds: [
                Thresholds { low: -1.0, high: suspicious_at },
                Thresholds { low: (suspicious_at - hysteresis).max(0.0), high: alerted_at },
                Thresholds { low: (alerted_at - hysteresis).max(0.0), high: 2.0 },
            ],
        }
    }

    /// Fills the meter of a target in view. Returns whether the meter or its level changed.
    #[inline(always)]
    pub fn fill(
        &self,
        watched: &mut Watched,
        exposure: f32,
        events: &mut Vec<AlertnessChanged>,
    ) -> bool {
        let before = watched.value;
        let uncapped = before + f64::from(exposure) * self.best_gain;
        let after = if uncapped < 1.0 { uncapped } else { 1.0 };
        watched.value = after;
        self.update_level(watched.target, &mut watched.level, before, after, events)
    }

    /// Drains the meter of a target that is out of view. Returns whether the meter or its level changed.
    pub fn drain(&self, track: &mut Track, events: &mut Vec<AlertnessChanged>) -> bool {
        let before = track.value_at(self.start, self.drain);
        let after = track.value_at(self.now, self.drain);
        track.value = after;
        track.drained = self.drain.total(self.now - track.raised_at);
        self.update_level(track.target, &mut track.level, before, after, events)
    }

    /// Empties the meter of a target that is no longer an enemy. Returns whether the meter or its level changed.
    pub fn empty(&self, track: &mut Track, events: &mut Vec<AlertnessChanged>) -> bool {
        let had_any = track.value > 0.0;
        track.value = 0.0;
        let has_new_level = self.update_level(track.target, &mut track.level, 0.0, 0.0, events);
        had_any || has_new_level
    }

    /// Updates the level of a meter that went from `before` to `after`. Returns whether the meter or its level changed.
    #[inline(always)]
    fn update_level(
        &self,
        target: Entity,
        level: &mut Alertness,
        before: f64,
        after: f64,
        events: &mut Vec<AlertnessChanged>,
    ) -> bool {
        let from = before as f32;
        let to = after as f32;
        let Thresholds { low, high } = self.thresholds[*level as usize];
        // `&` makes this a single branch, since the CPU cannot predict the levels of a crowd.
        if (from > low) & (to > low) & (from < high) & (to < high) {
            return before != after;
        }

        // The game may have raised the meter since the last update. That counts even if it has drained again.
        let old_level = *level;
        self.settle(target, level, from, events);
        self.settle(target, level, to, events);
        before != after || *level != old_level
    }

    /// Steps a level up or down until it fits a value, with an event for each step.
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
            let Thresholds { low, high } = self.thresholds[from as usize];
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
        // The next thing to happen is that the position is dropped.
        if !track.has_meter {
            return seconds(track.learnt_at + nanos(KEPT_FOR) - self.now);
        }
        // Or that the meter starts to drain.
        if !track.is_draining {
            return seconds(track.raised_at + nanos(self.drain.delay) - self.now);
        }
        // Or that it leaves its level, or becomes empty.
        let floor = self.thresholds[track.level as usize].low.max(0.0);
        (track.value - f64::from(floor) - DUE_MARGIN) * self.drain.time.as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Alertness::{Alerted, Suspicious, Unaware};

    /// The levels that a meter with the default settings steps to, from `level`, when it gets `value`.
    fn steps(mut level: Alertness, value: f32) -> Vec<Alertness> {
        let pace = Pace::new(Entity::PLACEHOLDER, &Awareness::default(), Duration::ZERO);
        let mut events = Vec::new();
        pace.settle(Entity::PLACEHOLDER, &mut level, value, &mut events);
        events.iter().map(|event| event.to).collect()
    }

    #[test]
    fn a_level_ends_lower_than_it_starts() {
        assert!(steps(Unaware, 0.29).is_empty());
        assert_eq!(steps(Unaware, 0.3), [Suspicious]);
        assert!(steps(Suspicious, 0.06).is_empty());
        assert_eq!(steps(Suspicious, 0.04), [Unaware]);
        assert!(steps(Alerted, 0.75).is_empty());
        assert_eq!(steps(Alerted, 0.74), [Suspicious]);
    }

    #[test]
    fn a_jump_has_an_event_for_each_step() {
        assert_eq!(steps(Unaware, 1.0), [Suspicious, Alerted]);
        assert_eq!(steps(Alerted, 0.0), [Suspicious, Unaware]);
    }
}
