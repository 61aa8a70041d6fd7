//! Fills and drains the meters of `Awareness`.

use std::time::Duration;

use bevy::{ecs::entity::Entities, prelude::*};

use super::{Alertness, AlertnessChanged, Awareness, Clue, LastKnown, last_known::KEPT_FOR};
use crate::{
    clock::Clock,
    placement::Roster,
    sight::{Alliances, Environment, ObserverState, Rule, Sees, TargetState, Teams},
    threads::Threads,
    warnings::{Fault, Warnings, check, check_fraction},
};

/// About how many nanoseconds a target in view takes.
const WORK_PER_TARGET: usize = 30;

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
    #[inline]
    fn exposure(&self, rule: &Rule, target: &TargetState) -> f32 {
        let share = |part: f32, whole: f32| if part > 0.0 { (part / whole).min(1.0) } else { 0.0 };
        let (vision, seen) = (rule.vision, rule.conditions_of(target));
        let offset = target.position.point - vision.point();
        let aside = vision.cone.map_or(0.0, |_| {
            let on_ground = vision.lattice.to_ground(offset);
            let angle = vision.facing.perp_dot(on_ground).abs().atan2(vision.facing.dot(on_ground));
            share(angle, vision.fov / 2.0)
        });
        let distance = vision.metric.length(vision.lattice, offset);
        1_f32.lerp(self.at_range, share(distance + seen.haze, vision.range))
            * 1_f32.lerp(self.at_edge, aside)
            * self.in_dark.lerp(1.0, seen.light)
            * (1.0 - seen.concealment)
            * target.conspicuousness
    }

    /// Gives what moves a meter on in time. Rates are constant within a step, so steps of any length add up.
    #[inline]
    fn pace(&self, delta: Duration) -> impl Fn(&mut Meter, Option<f32>) + use<> {
        // A time of zero means at once, but still not while paused.
        let share =
            |time: Duration, of: Duration| time.div_duration_f64(of.max(Duration::from_nanos(1)));
        let Self { fill_time, drain_delay, drain_time, .. } = *self;
        let (filled, drained) = (share(delta, fill_time), share(delta, drain_time));
        move |meter, exposure| {
            let change = match exposure {
                Some(exposure) => {
                    meter.unseen_for = Duration::ZERO;
                    f64::from(exposure) * filled
                }
                None => {
                    meter.unseen_for = meter.unseen_for.saturating_add(delta);
                    match meter.unseen_for.checked_sub(drain_delay) {
                        None => 0.0,
                        Some(draining) if draining >= delta => -drained,
                        Some(draining) => -share(draining, drain_time),
                    }
                }
            };
            meter.value = (meter.value + change).clamp(0.0, 1.0);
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

/// One thread's buffers.
#[derive(Default)]
pub(super) struct MeterBuffers {
    /// The enemies that one observer sees, in order, each with its position and its exposure.
    seen: Vec<(Entity, Vec2, Option<f32>)>,
    events: Vec<AlertnessChanged>,
}

/// What the meters of all observers go by.
struct Scene<'a> {
    environment: &'a Environment<'a>,
    observers: &'a Roster<ObserverState>,
    targets: &'a Roster<TargetState>,
    alliances: &'a Alliances,
    delta: Duration,
}

impl Scene<'_> {
    /// Brings one observer's meters and positions up to date, and says whether any of them changed.
    fn update(
        &self,
        observer: Entity,
        awareness: &mut Awareness,
        sees: &Sees,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let MeterBuffers { seen, events } = buffers;
        let rule = self.observers.get(observer).map(|state| state.rule(self.environment));
        let is_no_enemy = |target: &TargetState| {
            rule.is_some_and(|Rule { vision, .. }| {
                !vision.attention.is_enemy(vision.team, target, self.alliances)
            })
        };
        seen.clear();
        seen.extend(sees.iter().filter_map(|target| {
            let body = self.targets.get(target).filter(|body| !is_no_enemy(body))?;
            // A factor of 0 must let a meter drain.
            let rate = awareness.rate(target);
            let exposure = (rule.as_ref().filter(|_| body.conspicuousness > 0.0 && rate > 0.0))
                .map(|rule| (awareness.exposure(rule, body) * rate).min(f32::MAX));
            Some((
                target,
                self.environment.maps[body.map].layout.to_world(body.position.point),
                exposure,
            ))
        }));

        let (mut has_changed, has_old_positions) = awareness.follow(seen, self.delta);
        let advance = awareness.pace(self.delta);
        let (mut meters, mut has_empty_meters) = (std::mem::take(&mut awareness.meters), false);
        merge(
            &mut meters,
            seen,
            |it| it.target,
            Meter::empty,
            |meter, seen| {
                let (target, before) = (meter.target, (meter.value, meter.level));
                let mut settle = |meter: &mut Meter| {
                    while let Some(to) = awareness.next_level(meter) {
                        let from = std::mem::replace(&mut meter.level, to);
                        events.push(AlertnessChanged { observer, target, from, to });
                    }
                };
                if seen.is_none() && self.targets.get(target).is_some_and(is_no_enemy) {
                    meter.value = 0.0;
                } else {
                    // A raise counts before it can drain.
                    settle(meter);
                    advance(meter, seen.and_then(|it| it.2));
                }
                settle(meter);
                has_changed |= before != (meter.value, meter.level);
                has_empty_meters |= meter.value == 0.0;
            },
        );
        if has_empty_meters {
            meters.retain(|meter| meter.value > 0.0);
        }
        awareness.meters = meters;
        has_changed | (has_old_positions && awareness.drop_old_positions())
    }
}

impl Meter {
    pub(super) fn empty(target: Entity) -> Self {
        Self { target, value: 0.0, level: default(), unseen_for: Duration::ZERO }
    }
}

impl Awareness {
    /// Ages the known positions, and learns those that are `seen`. Says whether any of those is news,
    /// and whether any other is past [`KEPT_FOR`].
    fn follow(&mut self, seen: &[(Entity, Vec2, Option<f32>)], delta: Duration) -> (bool, bool) {
        let (mut has_news, mut has_old) = (false, false);
        let sighting = |position| LastKnown { position, clue: Clue::Seen, age: Duration::ZERO };
        let unknown = |target| (target, sighting(Vec2::NAN));
        merge(
            &mut self.positions,
            seen,
            |it| it.0,
            unknown,
            |(_, known), seen| match seen {
                Some(&(_, position, _)) => {
                    has_news |= (known.position != position) | (known.clue != Clue::Seen);
                    *known = sighting(position);
                }
                None => {
                    known.age = known.age.saturating_add(delta);
                    has_old |= known.age >= KEPT_FOR;
                }
            },
        );
        (has_news, has_old)
    }

    /// Says whether there were any.
    fn drop_old_positions(&mut self) -> bool {
        let has_meter = |target| self.meters.binary_search_by_key(&target, |it| it.target).is_ok();
        let count = self.positions.len();
        self.positions.retain(|(target, known)| known.age < KEPT_FOR || has_meter(*target));
        self.positions.len() < count
    }
}

/// Visits each entry of a list with what is `seen` of its target, in one pass, since both are sorted.
/// A target that is seen and has no entry gets a `new` one.
#[inline(always)]
fn merge<Entry, A, B>(
    list: &mut Vec<Entry>,
    mut seen: &[(Entity, A, B)],
    target_of: impl Fn(&Entry) -> Entity,
    new: impl Fn(Entity) -> Entry,
    mut visit: impl FnMut(&mut Entry, Option<&(Entity, A, B)>),
) {
    for index in 0.. {
        let listed = list.get(index).map(&target_of);
        let next = seen.first().filter(|next| listed.is_none_or(|listed| next.0 <= listed));
        match next {
            Some(next) if listed != Some(next.0) => list.insert(index, new(next.0)),
            None if listed.is_none() => return,
            _ => {}
        }
        visit(&mut list[index], next);
        seen = &seen[usize::from(next.is_some())..];
    }
}

pub(super) fn fill_meters(
    mut all: Query<(Entity, &mut Awareness, &Sees)>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (clock, teams, threads): (Res<Clock>, Res<Teams>, Res<Threads>),
    (environment, entities): (Environment, &Entities),
    (mut buffers, mut events): (Local<Vec<MeterBuffers>>, Local<Vec<AlertnessChanged>>),
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let (mut busy, mut work) = (Vec::new(), 0);
    for (observer, mut awareness, sees) in &mut all {
        if warnings.accept(observer, awareness.check(), "its meters stand still").is_none() {
            continue;
        }
        awareness.bypass_change_detection().rates.retain(|it| entities.contains(it.0));
        let count = sees.len().max(awareness.meters.len()).max(awareness.positions.len());
        work += count * WORK_PER_TARGET;
        busy.extend((count > 0).then_some((observer, awareness, sees)));
    }
    let scene = Scene {
        environment: &environment,
        observers: &observers,
        targets: &targets,
        alliances: &teams.alliances,
        delta: clock.delta,
    };
    let share = threads.share_of(busy.len(), work);
    threads.run(work, busy.chunks_mut(share), &mut buffers, |buffers, share| {
        for (observer, awareness, sees) in share {
            if scene.update(*observer, awareness.bypass_change_detection(), sees, buffers) {
                awareness.set_changed();
            }
        }
    });
    // The order of a query depends on the past, which a rollback does not repeat.
    buffers.iter_mut().for_each(|it| events.append(&mut it.events));
    events.sort_by_key(|event| event.observer);
    events.drain(..).for_each(|event| commands.trigger(event));
}
