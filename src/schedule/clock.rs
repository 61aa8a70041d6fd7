//! Decides how much game time each sight update counts.
//!
//! Updates can come from the plugin's schedule and from the game, in any mix, and no time may be counted
//! twice. So each update has a *moment* in frame time, and the clock remembers the moment that it has reached.
//! Here a game with fixed steps of 10 ms also asks for one update itself:
//!
//! ```text
//! update      moment   counts
//! on demand   14       14
//! scheduled   10       0       This time is counted already,
//! scheduled   20       6       and so is a part of this.
//! scheduled   30       10
//! ```

use std::time::Duration;

use bevy::{ecs::schedule::InternedScheduleLabel, prelude::*};

/// The clock of sight: `Time<SightClock>` has the time that meters, flares and memories go by.
///
/// While it is paused, sight and fog are still updated, and no time passes for them.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_sightline::SightClock;
///
/// fn open_menu(mut time: ResMut<Time<SightClock>>) {
///     time.context_mut().pause();
/// }
/// ```
///
/// | Update | Counts |
/// |---|---|
/// | The plugin's own | The delta of its frame or fixed step. One that a run condition skips is not made up for. |
/// | [`update_sight`](crate::update_sight) | With [`on_demand`](crate::SightlinePlugin::on_demand), all the time since the last update. Else at most one frame or fixed step. |
/// | [`step_sight`](crate::step_sight) | The time that you give it. |
///
/// Several updates in one frame count that frame's time once.
#[derive(Clone, Copy, Debug, Default)]
pub struct SightClock {
    is_paused: bool,
}

impl SightClock {
    /// Stops time for meters, flares and memories.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    /// Lets time run again. The length of the pause is never counted.
    pub fn unpause(&mut self) {
        self.is_paused = false;
    }

    /// Whether time stands still.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }
}

/// Who asked for an update, which decides the time that it counts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Step {
    /// The plugin's own schedule.
    #[default]
    Scheduled,
    /// The game, with Bevy's time.
    OnDemand,
    /// The game, with a time of its own.
    Given(Duration),
    /// A snapshot that is being restored. The update only catches up with the world: it counts no
    /// time, triggers no event, and teaches nobody anything.
    Restoring,
}

/// The plugin's own record of time. It is apart from `Time<SightClock>`, since a game may replace that.
#[derive(Resource, Default)]
pub(crate) struct Clock {
    /// The time that this update counts.
    pub delta: Duration,
    /// The sum of all deltas.
    pub now: Duration,
    /// Bevy's `Time::elapsed` in this update. A [`Step::Given`] adds its delta to the last value instead.
    pub elapsed: Duration,
    /// The value of `elapsed` in the update before.
    pub previous_elapsed: Duration,
    /// The update that is running, or else the last one.
    pub step: Step,
    /// The schedule in which the plugin updates by itself.
    pub schedule: Option<InternedScheduleLabel>,
    /// There has been an update.
    pub has_run: bool,
    /// The length of a fixed step.
    timestep: Duration,
    /// The moment of frame time up to which all time has been counted or skipped.
    reached: Duration,
    /// The moment of the last update, unless a snapshot was restored since.
    last_moment: Option<Duration>,
    /// An update on demand has counted time that the next scheduled one would count again.
    is_ahead: bool,
    /// The frame time when it was last read. It goes back only if the game restarts its clocks.
    last_frame_time: Duration,
}

impl Clock {
    pub fn is_restoring(&self) -> bool {
        self.step == Step::Restoring
    }

    /// Starts again from `moment` if the game has restarted Bevy's clocks.
    fn follow_restart(&mut self, frame_time: Duration, moment: Duration) {
        if frame_time < self.last_frame_time {
            self.reached = moment;
            self.is_ahead = false;
            self.last_moment = None;
        }
        self.last_frame_time = frame_time;
    }

    /// Returns the time that an update at `moment` counts, and notes that it has been counted.
    /// `frame_delta` is the length of the frame or fixed step.
    fn count(&mut self, moment: Duration, frame_delta: Duration) -> Duration {
        let uncounted = moment.saturating_sub(self.reached);
        let delta = match self.step {
            Step::Given(delta) => delta,
            // A schedule of the game's own may run several times in one frame.
            Step::Scheduled if self.last_moment == Some(moment) => Duration::ZERO,
            Step::Scheduled if self.is_ahead => uncounted.min(frame_delta),
            Step::Scheduled => frame_delta,
            // A longer gap means that the game has stopped the plugin's schedule, as for a menu.
            Step::OnDemand if self.schedule.is_some() => {
                uncounted.min(frame_delta.max(self.timestep))
            }
            Step::OnDemand | Step::Restoring => uncounted,
        };

        if self.step != Step::Scheduled {
            self.is_ahead = true;
        } else if moment >= self.reached {
            self.is_ahead = false;
        }
        self.reached = self.reached.max(moment);
        self.last_moment = Some(moment);
        delta
    }
}

/// A run condition that holds in the update that restores a snapshot.
pub(crate) fn is_restoring(clock: Res<Clock>) -> bool {
    clock.is_restoring()
}

/// The present moment in frame time. A fixed step lies as far before the end of its frame as the
/// time that is left for later steps.
fn moment_of(time: &Time, frame: Option<&Time<Virtual>>, fixed: Option<&Time<Fixed>>) -> Duration {
    if let (Some(frame), Some(fixed)) = (frame, fixed)
        && time.elapsed() != frame.elapsed()
        && time.elapsed() == fixed.elapsed()
    {
        return frame.elapsed().saturating_sub(fixed.overstep());
    }
    time.elapsed()
}

/// Advances the clocks at the start of an update.
pub(crate) fn advance(
    mut clock: ResMut<Clock>,
    mut sight_time: ResMut<Time<SightClock>>,
    time: Option<Res<Time>>,
    frame: Option<Res<Time<Virtual>>>,
    fixed: Option<Res<Time<Fixed>>>,
) {
    clock.has_run = true;
    if clock.is_restoring() {
        clock.delta = Duration::ZERO;
        clock.last_moment = None;
        return;
    }

    let time = time.as_deref().copied().unwrap_or_default();
    let moment = moment_of(&time, frame.as_deref(), fixed.as_deref());
    clock.timestep = fixed.map(|fixed| fixed.timestep()).unwrap_or_default();
    let frame_time = frame.map_or(moment, |frame| frame.elapsed());
    clock.follow_restart(frame_time, moment.saturating_sub(time.delta()));

    let counted = clock.count(moment, time.delta());
    clock.delta = if sight_time.context().is_paused() { Duration::ZERO } else { counted };
    clock.now = clock.now.saturating_add(clock.delta);
    clock.previous_elapsed = clock.elapsed;
    clock.elapsed = match clock.step {
        Step::Given(_) => clock.elapsed.saturating_add(clock.delta),
        _ => time.elapsed(),
    };

    // `advance_by` panics on an overflow, and a game may step by any duration.
    let room = Duration::MAX - sight_time.elapsed();
    sight_time.advance_by(clock.delta.min(room));
}

/// Skips the time of a paused frame, so that an update on demand does not count it later.
pub(crate) fn skip_paused_frame(
    mut clock: ResMut<Clock>,
    sight_time: Option<Res<Time<SightClock>>>,
    time: Option<Res<Time>>,
) {
    if let (Some(sight_time), Some(time)) = (sight_time, time)
        && sight_time.context().is_paused()
    {
        // Only this frame is skipped. Time from before the pause is still to be counted.
        let skipped_to = time.elapsed().min(clock.reached + time.delta());
        clock.reached = clock.reached.max(skipped_to);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds that an update counts at a moment, in frames of 10.
    fn count(clock: &mut Clock, step: Step, moment: u64) -> u128 {
        clock.step = step;
        clock.count(Duration::from_millis(moment), Duration::from_millis(10)).as_millis()
    }

    #[test]
    fn a_frame_is_counted_once() {
        let mut clock = Clock::default();
        assert_eq!(count(&mut clock, Step::OnDemand, 10), 10);
        assert_eq!(count(&mut clock, Step::Scheduled, 10), 0);
        assert_eq!(count(&mut clock, Step::OnDemand, 10), 0);
        assert_eq!(count(&mut clock, Step::Scheduled, 20), 10);
    }

    #[test]
    fn only_an_update_on_demand_makes_up_for_a_gap() {
        let mut clock = Clock::default();
        assert_eq!(count(&mut clock, Step::Scheduled, 500), 10);
        assert_eq!(count(&mut clock, Step::OnDemand, 800), 300);
    }

    #[test]
    fn fixed_steps_catch_up_with_an_update_that_was_ahead_of_them() {
        let mut clock = Clock::default();
        assert_eq!(count(&mut clock, Step::OnDemand, 14), 14);
        assert_eq!(count(&mut clock, Step::Scheduled, 10), 0);
        assert_eq!(count(&mut clock, Step::Scheduled, 20), 6);
        assert_eq!(count(&mut clock, Step::Scheduled, 30), 10);
    }
}
