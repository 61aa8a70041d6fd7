//! Fills and drains the meters of `Awareness`.

use std::time::Duration;

use bevy::{ecs::entity::Entities, prelude::*};

use super::{Alertness, AlertnessChanged, Awareness, Clue, last_known::KEPT_FOR};
use crate::{
    clock::Clock,
    map::Maps,
    placement::Roster,
    sight::{Explanation, ObserverState, Sees, Sight, TargetState, Teams, Vision},
    warnings::{Fault, Warnings, check, check_fraction},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Meter {
    pub target: Entity,
    pub value: f64,
    pub level: Alertness,
    pub unseen_for: Duration,
}

impl Awareness {
    fn check(&self) -> Result<(), Fault> {
        for share in [self.at_range, self.at_edge, self.in_dark, self.hysteresis] {
            check_fraction("an Awareness share or hysteresis outside 0 to 1", share)?;
        }
        let levels @ (low, high) = (self.suspicious_at, self.alerted_at);
        let are_in_order = 0.0 < low && low <= high && high <= 1.0;
        check(are_in_order, "Awareness levels that do not rise from above 0 to 1", levels).map(drop)
    }

    /// The share of the best filling speed that a seen target gets.
    fn exposure(&self, seen: &Explanation, vision: &Vision) -> f32 {
        let share = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
        let angle = seen.left.abs().atan2(seen.forward);
        let aside = if vision.cone.is_some() { share(angle, vision.fov / 2.0) } else { 0.0 };
        1_f32.lerp(self.at_range, share(seen.distance + seen.haze, seen.range))
            * 1_f32.lerp(self.at_edge, aside)
            * self.in_dark.lerp(1.0, seen.light)
            * (1.0 - seen.concealment)
            * seen.conspicuousness
    }

    /// Moves a meter on in time. Rates are constant within a step, so steps of any length add up.
    fn advance(&self, meter: &mut Meter, exposure: Option<f32>, delta: Duration) {
        // A time of zero means at once, but still not while paused.
        let share =
            |time: Duration, of: Duration| time.div_duration_f64(of.max(Duration::from_nanos(1)));
        let change = match exposure {
            Some(exposure) => {
                meter.unseen_for = Duration::ZERO;
                f64::from(exposure) * share(delta, self.fill_time)
            }
            None => {
                meter.unseen_for = meter.unseen_for.saturating_add(delta);
                -share(
                    meter.unseen_for.saturating_sub(self.drain_delay).min(delta),
                    self.drain_time,
                )
            }
        };
        meter.value = (meter.value + change).clamp(0.0, 1.0);
    }

    /// The level next to the meter's own that its value calls for, if any.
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

pub(super) fn fill_meters(
    mut observers: Query<(Entity, &mut Awareness, &Sees)>,
    (clock, teams, states, targets): (
        Res<Clock>,
        Res<Teams>,
        Res<Roster<ObserverState>>,
        Res<Roster<TargetState>>,
    ),
    (sight, maps, entities): (Sight, Res<Maps>, &Entities),
    mut events: Local<Vec<AlertnessChanged>>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    for (observer, mut tracked, sees) in &mut observers {
        if warnings.accept(observer, tracked.check(), "its meters stand still").is_none() {
            continue;
        }
        let awareness = tracked.bypass_change_detection();
        let vision = states.get(observer).map(|state| &state.vision);
        let is_no_enemy = |target| {
            let pair = vision.zip(targets.get(target));
            pair.is_some_and(|(ours, theirs)| {
                !ours.attention.is_enemy(ours.team, theirs, &teams.alliances)
            })
        };
        let mut has_changed = false;
        for (_, known) in &mut awareness.positions {
            known.age = known.age.saturating_add(clock.delta);
        }
        for target in sees.iter().filter(|&target| !is_no_enemy(target)) {
            let Some(body) = targets.get(target) else { continue };
            awareness.meter(target);
            has_changed |= awareness.learn(
                target,
                maps[body.map].layout.to_world(body.position.point),
                Clue::Seen,
            );
        }

        let mut meters = std::mem::take(&mut awareness.meters);
        meters.retain_mut(|meter| {
            let (target, before) = (meter.target, (meter.value, meter.level));
            let mut settle = |meter: &mut Meter| {
                while let Some(to) = awareness.next_level(meter) {
                    let from = std::mem::replace(&mut meter.level, to);
                    events.push(AlertnessChanged { observer, target, from, to });
                }
            };
            let seen =
                sees.contains(target).then(|| sight.explain(observer, target).ok()).flatten();
            if is_no_enemy(target) {
                meter.value = 0.0;
            } else {
                // A raise counts before it can drain.
                settle(meter);
                let exposure = seen
                    .filter(|seen| seen.conspicuousness > 0.0)
                    .zip(vision)
                    .map(|(seen, vision)| awareness.exposure(&seen, vision));
                // A factor of 0 must let a meter drain.
                let rate = awareness.rate(target);
                let exposure = exposure.filter(|_| rate > 0.0).map(|it| (it * rate).min(f32::MAX));
                awareness.advance(meter, exposure, clock.delta);
            }
            settle(meter);
            has_changed |= before != (meter.value, meter.level);
            meter.value > 0.0
        });
        let has_meter =
            |target: &Entity| meters.binary_search_by_key(target, |it| it.target).is_ok();
        let count = awareness.positions.len();
        awareness.positions.retain(|(target, known)| known.age < KEPT_FOR || has_meter(target));
        awareness.rates.retain(|it| entities.contains(it.0));
        awareness.meters = meters;
        if has_changed || awareness.positions.len() < count {
            tracked.set_changed();
        }
    }
    // The order of a query depends on the past, which a rollback does not repeat.
    events.sort_by_key(|event| event.observer);
    events.drain(..).for_each(|event| commands.trigger(event));
}
