//! How fast a target in view fills a meter.
//!
//! The *exposure* of a target is the share of the best filling speed that it gets. It is the product of one factor for
//! each condition. With the default settings, a target at half the range, at the edge of the cone and in full
//! light has:
//!
//! ```text
//! distance  0.625    halfway from 1 to `at_range`, which is 0.25
//! angle     0.5      `at_edge`
//! the rest  1
//! exposure  0.3125   so a meter with a `fill_time` of 1 s takes 3.2 s
//! ```

use std::time::Duration;

use bevy::prelude::*;

use super::Awareness;
use crate::sight::{Rule, TargetState};

/// What each condition leaves of the best filling speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FillFactors {
    distance: f32,
    angle: f32,
    darkness: f32,
    concealment: f32,
    cover: f32,
    conspicuousness: f32,
    pair_rate: f32,
}

impl FillFactors {
    /// The exposure. It is never infinite, so that a paused update can multiply it by 0.
    #[inline(always)]
    pub fn product(&self) -> f32 {
        let share = self.distance * self.angle * self.darkness * self.concealment * self.cover;
        (share * self.conspicuousness * self.pair_rate).min(f32::MAX)
    }

    /// Each factor, with the name that a message uses for it.
    pub fn named(&self) -> [(&'static str, f32); 7] {
        [
            ("distance", self.distance),
            ("angle", self.angle),
            ("darkness", self.darkness),
            ("`Concealment`", self.concealment),
            ("cover", self.cover),
            ("`Conspicuous`", self.conspicuousness),
            ("`Awareness::set_rate`", self.pair_rate),
        ]
    }
}

/// The settings of an [`Awareness`] that say how fast it fills, as of the last sight update.
///
/// They are kept apart so that [`Sight`](crate::Sight) can read them in a system that edits the `Awareness`.
#[derive(Component, Clone, Default)]
pub(crate) struct MeterTuning {
    /// The settings of the `Awareness` are valid. If they are not, the other fields are out of date.
    pub is_valid: bool,
    fill_time: Duration,
    at_range: f32,
    at_edge: f32,
    in_dark: f32,
    /// The rate of each target whose rate is not 1, sorted by target.
    rates: Vec<(Entity, f32)>,
}

/// The rate for a target in a list that is sorted by target, or 1.
#[inline]
pub(super) fn rate_in(rates: &[(Entity, f32)], target: Entity) -> f32 {
    match rates.binary_search_by_key(&target, |&(other, _)| other) {
        Ok(index) => rates[index].1,
        Err(_) => 1.0,
    }
}

/// `part / whole`, limited to the range from 0 to 1. A part of 0 is 0 even if the whole is 0.
#[inline(always)]
fn fraction(part: f32, whole: f32) -> f32 {
    if part > 0.0 { (part / whole).min(1.0) } else { 0.0 }
}

impl MeterTuning {
    #[inline]
    pub(super) fn copy_from(&mut self, awareness: &Awareness) {
        self.fill_time = awareness.fill_time;
        self.at_range = awareness.at_range;
        self.at_edge = awareness.at_edge;
        self.in_dark = awareness.in_dark;
        self.rates.clone_from(&awareness.rates);
    }

    /// What a meter gains in a second in the best conditions.
    pub fn best_rate(&self) -> f32 {
        self.fill_time.max(Duration::from_nanos(1)).as_secs_f32().recip()
    }

    /// The factors for a target that the observer of `rule` sees.
    #[inline(always)]
    pub fn factors(&self, rule: &Rule, body: &TargetState, target: Entity) -> FillFactors {
        if rule.around.layout.wraps() {
            return self.factors_of_nearest_copy(rule, body, target);
        }
        self.factors_of_copy(rule, body, target)
    }

    /// On a map that wraps, a target has several copies. Few maps wrap, so this is kept out of the hot loop.
    #[inline(never)]
    fn factors_of_nearest_copy(
        &self,
        rule: &Rule,
        body: &TargetState,
        target: Entity,
    ) -> FillFactors {
        self.factors_of_copy(rule, &rule.best_copy(body), target)
    }

    #[inline(always)]
    fn factors_of_copy(&self, rule: &Rule, body: &TargetState, target: Entity) -> FillFactors {
        let vision = rule.vision;
        let seen = rule.conditions_of(body);
        let offset = body.position.point - vision.point();

        // This is 0 straight ahead, and 1 at the edge of the cone.
        let off_centre = if vision.cone.is_some() {
            let on_ground = vision.lattice.to_ground(offset);
            let sideways = vision.facing.perp_dot(on_ground).abs();
            let angle = ops::atan2(sideways, vision.facing.dot(on_ground));
            fraction(angle, vision.fov / 2.0)
        } else {
            0.0
        };
        let distance = vision.metric.length(vision.lattice, offset);

        FillFactors {
            distance: 1_f32.lerp(self.at_range, fraction(distance + seen.haze, vision.range)),
            angle: 1_f32.lerp(self.at_edge, off_centre),
            darkness: self.in_dark.lerp(1.0, seen.light),
            concealment: 1.0 - seen.concealment,
            cover: if vision.in_cover < 1.0 {
                vision.in_cover.lerp(1.0, rule.share_in_view(body))
            } else {
                1.0
            },
            conspicuousness: body.conspicuousness,
            pair_rate: rate_in(&self.rates, target),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_stays_between_0_and_1() {
        assert_eq!(fraction(2.0, 8.0), 0.25);
        assert_eq!(fraction(9.0, 8.0), 1.0);
        assert_eq!(fraction(0.0, 0.0), 0.0);
    }
}
