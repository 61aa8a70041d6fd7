//! How one meter of an `Awareness` fills, drains and changes its level.

use std::time::Duration;

use bevy::prelude::*;

use super::{Alertness, AlertnessChanged, Awareness};
use crate::{
    sight::{Rule, TargetState},
    warnings::{Fault, check, check_fraction},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Meter {
    pub target: Entity,
    pub value: f64,
    pub level: Alertness,
    pub unseen_for: Duration,
}

impl Awareness {
    pub(super) fn check(&self) -> Result<(), Fault> {
        for share in [self.at_range, self.at_edge, self.in_dark, self.hysteresis] {
            check_fraction("an Awareness share or hysteresis outside 0 to 1", share)?;
        }
        let levels @ (low, high) = (self.suspicious_at, self.alerted_at);
        let are_in_order = 0.0 < low && low <= high && high <= 1.0;
        check(are_in_order, "Awareness levels that do not rise from above 0 to 1", levels).map(drop)
    }

    /// The share of the best filling speed that a seen target gets.
    #[inline]
    pub(super) fn exposure(&self, rule: &Rule, target: &TargetState) -> f32 {
        let share = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
        let target = &*rule.best_copy(target);
        let vision = rule.vision;
        let seen = rule.conditions_of(target);
        let offset = target.position.point - vision.point();
        let aside = vision.cone.map_or(0.0, |_| {
            let on_ground = vision.lattice.to_ground(offset);
            let sideways = vision.facing.perp_dot(on_ground).abs();
            let angle = ops::atan2(sideways, vision.facing.dot(on_ground));
            share(angle, vision.fov / 2.0)
        });
        let distance = vision.metric.length(vision.lattice, offset);
        1_f32.lerp(self.at_range, share(distance + seen.haze, vision.range))
            * 1_f32.lerp(self.at_edge, aside)
            * self.in_dark.lerp(1.0, seen.light)
            * (1.0 - seen.concealment)
            * target.conspicuousness
    }

    /// Takes a meter to the level that its value calls for, with an event for each step.
    #[inline(never)]
    pub(super) fn settle(
        &self,
        observer: Entity,
        meter: &mut Meter,
        events: &mut Vec<AlertnessChanged>,
    ) {
        while let Some(to) = self.next_level(meter) {
            let from = std::mem::replace(&mut meter.level, to);
            events.push(AlertnessChanged { observer, target: meter.target, from, to });
        }
    }

    /// The level next to the meter's own that its value calls for, if any.
    #[inline]
    fn next_level(&self, meter: &Meter) -> Option<Alertness> {
        let value = meter.value as f32;
        let has_left = |level: f32| value < level - self.hysteresis || value == 0.0;
        match meter.level {
            Alertness::Unaware if value >= self.suspicious_at => Some(Alertness::Suspicious),
            Alertness::Suspicious if value >= self.alerted_at => Some(Alertness::Alerted),
            Alertness::Suspicious if has_left(self.suspicious_at) => Some(Alertness::Unaware),
            Alertness::Alerted if has_left(self.alerted_at) => Some(Alertness::Suspicious),
            _ => None,
        }
    }
}

impl Meter {
    pub(super) fn empty(target: Entity) -> Self {
        Self { target, value: 0.0, level: default(), unseen_for: Duration::ZERO }
    }
}

/// How the meters of one observer move in one step. Rates are constant within a step, so steps of any
/// length add up.
pub(super) struct Pace {
    delta: Duration,
    drain_delay: Duration,
    drain_time: Duration,
    filled: f64,
    drained: f64,
    /// By level, the values between which a meter surely keeps it.
    steady: [(f32, f32); 3],
}

/// A time of zero means at once, but still not while paused.
fn share(time: Duration, of: Duration) -> f64 {
    time.div_duration_f64(of.max(Duration::from_nanos(1)))
}

impl Pace {
    pub fn new(awareness: &Awareness, delta: Duration) -> Self {
        let &Awareness { drain_delay, drain_time, suspicious_at, alerted_at, .. } = awareness;
        let floor_of = |level: f32| (level - awareness.hysteresis).max(0.0);
        Self {
            delta,
            drain_delay,
            drain_time,
            filled: share(delta, awareness.fill_time),
            drained: share(delta, drain_time),
            steady: [
                (-1.0, suspicious_at),
                (floor_of(suspicious_at), alerted_at),
                (floor_of(alerted_at), 2.0),
            ],
        }
    }

    /// Moves a meter on, and says whether it changed. `exposure` is `None` for a target that is out
    /// of sight, and `settle` is called where the level may have to follow.
    #[inline(always)]
    pub fn step(
        &self,
        meter: &mut Meter,
        exposure: Option<f32>,
        settle: &mut impl FnMut(&mut Meter),
    ) -> bool {
        let before = (meter.value, meter.level);
        // A raise counts before it can drain.
        if self.may_change_level(meter) {
            settle(meter);
        }
        self.advance(meter, exposure);
        if self.may_change_level(meter) {
            settle(meter);
        }
        (before.0 != meter.value) | (before.1 != meter.level)
    }

    /// A test with no branch, since the levels of a crowd cannot be predicted.
    #[inline]
    fn may_change_level(&self, meter: &Meter) -> bool {
        let (low, high) = self.steady[meter.level as usize];
        let value = meter.value as f32;
        !((low < value) & (value < high))
    }

    #[inline(always)]
    fn advance(&self, meter: &mut Meter, exposure: Option<f32>) {
        let change = match exposure {
            Some(exposure) => {
                meter.unseen_for = Duration::ZERO;
                f64::from(exposure) * self.filled
            }
            None => {
                meter.unseen_for = meter.unseen_for.saturating_add(self.delta);
                match meter.unseen_for.checked_sub(self.drain_delay) {
                    None => 0.0,
                    Some(draining) if draining >= self.delta => -self.drained,
                    Some(draining) => -share(draining, self.drain_time),
                }
            }
        };
        meter.value = (meter.value + change).clamp(0.0, 1.0);
    }
}
