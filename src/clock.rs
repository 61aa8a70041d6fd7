//! How much game time each sight update counts.

use std::time::Duration;

use bevy::prelude::*;

/// No menu is open for so short a time, so a gap up to this always counts.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

/// Game time as the simulation sees it. Several updates in a frame count that frame's time once.
///
/// A run condition on `SightSystems::Simulate` is either a throttle, whose skipped time must count,
/// or a pause, whose time must not. Only their rhythm tells them apart:
///
/// ```text
/// throttle   U....U....U....U    The gaps repeat, so they count.
/// pause      UUUU..........UUUU  One gap stands alone, so it does not.
/// ```
///
/// The first gap of a throttle looks like a pause, so it is held back and counted one update late.
#[derive(Resource, Default)]
pub(crate) struct Clock {
    /// The time that this update counts.
    pub delta: Duration,
    /// The sum of all deltas.
    pub now: Duration,
    /// What `Time::elapsed` gave in the update before this one.
    pub previous_elapsed: Duration,
    pub elapsed: Duration,
    /// How the update that is running, or else the last one, got its time.
    pub step: Step,
    frame_time: Timeline,
    fixed_time: Timeline,
    /// How far along the timelines the last update was.
    reached: Duration,
    /// The time since then in which the scheduled update did not run.
    skipped: Duration,
    last_interval: Duration,
    /// The usual interval, which a pause leaves as it is.
    period: Duration,
    held_back: Duration,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Step {
    /// From Bevy's `Time`.
    #[default]
    Timed,
    /// From the game.
    Given(Duration),
    /// It only catches up with the world, for a snapshot that is being restored. It counts no time,
    /// triggers no event, and leaves meters and memories alone.
    Restoring,
}

pub(crate) fn is_restoring(clock: Res<Clock>) -> bool {
    clock.is_restoring()
}

/// Follows one of Bevy's clocks, and keeps going forwards if the game restarts it.
#[derive(Default)]
struct Timeline {
    elapsed: Duration,
    total: Duration,
}

impl Timeline {
    fn follow(&mut self, time: &Time) -> Duration {
        self.total += time.elapsed().checked_sub(self.elapsed).unwrap_or(time.delta());
        self.elapsed = time.elapsed();
        self.total
    }
}

impl Clock {
    pub fn is_restoring(&self) -> bool {
        self.step == Step::Restoring
    }

    /// The time since the last update. Fixed time lags frame time, and both may drive updates.
    fn interval(&mut self, time: &Time, frame: Option<&Time<Virtual>>) -> Duration {
        let is_frame_time = frame.is_none_or(|frame| frame.elapsed() == time.elapsed());
        let timeline = if is_frame_time { &mut self.frame_time } else { &mut self.fixed_time };
        timeline.follow(time).saturating_sub(self.reached)
    }

    /// The part of an interval that counts, with any time that was held back and now counts too.
    fn count(&mut self, interval: Duration) -> Duration {
        let skipped = std::mem::take(&mut self.skipped).min(interval);
        if interval.is_zero() {
            return interval;
        }
        let is_like = |other: Duration| interval.abs_diff(other) <= interval.min(other) / 4;
        let repeats = !skipped.is_zero() && is_like(self.last_interval);
        let late = if repeats { self.held_back } else { Duration::ZERO };
        if repeats || skipped.is_zero() {
            self.period = interval;
        }
        self.held_back = if is_like(self.period) || skipped <= SHORTEST_PAUSE {
            Duration::ZERO
        } else {
            skipped
        };
        self.last_interval = interval;
        interval - self.held_back + late
    }
}

pub(crate) fn advance(
    mut clock: ResMut<Clock>,
    time: Option<Res<Time>>,
    frame: Option<Res<Time<Virtual>>>,
) {
    let clock = clock.bypass_change_detection();
    let time = time.as_deref().copied().unwrap_or_default();
    if clock.is_restoring() {
        return;
    }
    let interval = clock.interval(&time, frame.as_deref());
    clock.reached += interval;
    let (delta, elapsed) = match clock.step {
        Step::Given(delta) => (delta, clock.elapsed.saturating_add(delta)),
        _ => (clock.count(interval), time.elapsed()),
    };
    (clock.delta, clock.now) = (delta, clock.now.saturating_add(delta));
    clock.previous_elapsed = std::mem::replace(&mut clock.elapsed, elapsed);
}

/// Runs after the scheduled update, whether that ran or not. If it did, no time is left to skip.
pub(crate) fn note_skipped_time(
    mut clock: ResMut<Clock>,
    time: Option<Res<Time>>,
    frame: Option<Res<Time<Virtual>>>,
) {
    let clock = clock.bypass_change_detection();
    if let Some(time) = time {
        clock.skipped = clock.interval(&time, frame.as_deref());
    }
}
