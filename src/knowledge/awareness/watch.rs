//! Brings the meters and known positions of every `Awareness` up to date.

use std::time::Duration;

use bevy::{ecs::entity::Entities, prelude::*};

use super::{
    AlertnessChanged, Awareness, Clue, LastKnown,
    last_known::KEPT_FOR,
    meter::{Meter, Pace},
};
use crate::{
    cache,
    clock::Clock,
    knowledge::KnownPosition,
    placement::Roster,
    sight::{Alliances, Environment, Keys, ObserverState, Rule, Sees, TargetState, Teams},
    space::Spot,
    threads::Threads,
    warnings::Warnings,
};

/// About how many nanoseconds a target in view takes.
const WORK_PER_TARGET: usize = 30;

/// One thread's buffers.
#[derive(Default)]
pub(super) struct MeterBuffers {
    /// The enemies that one observer sees, in order, each with its slot.
    seen: Vec<(Entity, usize)>,
    /// By the slot of a target, whether it is among those.
    is_seen: Vec<bool>,
    /// The indices of the entries of a list whose targets are seen, and of the others.
    sorted: [Vec<u32>; 2],
    events: Vec<AlertnessChanged>,
}

impl MeterBuffers {
    /// Gives each target that is seen an entry in a sorted list. The indices of those entries, which
    /// go with `seen`, and of the others are then in `sorted`.
    #[inline(always)]
    fn sort_out<Entry>(
        &mut self,
        list: &mut Vec<Entry>,
        targets: &Roster<TargetState>,
        target_of: impl Fn(&Entry) -> Entity,
        new: impl Fn(Entity) -> Entry,
    ) {
        cache::warm_up_slice(list, |entry| target_of(entry).to_bits());
        let [seen, unseen] = &mut self.sorted;
        // Which ones are seen cannot be predicted, so each is written to both and counted in one.
        seen.resize(list.len(), 0);
        unseen.resize(list.len(), 0);
        let mut seen_count = 0;
        let firsts = &mut seen[..];
        let others = &mut unseen[..];
        for (index, entry) in list.iter().enumerate() {
            (firsts[seen_count], others[index - seen_count]) = (index as u32, index as u32);
            let slot = targets.slot(target_of(entry));
            seen_count += usize::from(slot.is_some_and(|slot| self.is_seen[slot]));
        }
        seen.truncate(seen_count);
        unseen.truncate(list.len() - seen_count);

        for (place, &(target, _)) in self.seen.iter().enumerate() {
            if seen.len() == self.seen.len() {
                break;
            } else if seen.get(place).is_none_or(|&at| target_of(&list[at as usize]) != target) {
                let index = list.partition_point(|item| target_of(item) < target);
                list.insert(index, new(target));
                for later in [&mut seen[place..], unseen] {
                    later.iter_mut().for_each(|index_of_item| {
                        *index_of_item += u32::from(*index_of_item >= index as u32)
                    });
                }
                seen.insert(place, index as u32);
            }
        }
    }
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
        let rule = self.observers.get(observer).map(|state| state.rule(self.environment));
        let is_no_enemy = |target: &TargetState| {
            rule.is_some_and(|Rule { vision, .. }| {
                !vision.attention.is_enemy(vision.team, target, self.alliances)
            })
        };
        let bodies = self.targets.members();
        let MeterBuffers { seen, is_seen, .. } = &mut *buffers;
        is_seen.resize(is_seen.len().max(bodies.len()), false);
        seen.drain(..).for_each(|(_, slot)| is_seen[slot] = false);
        let listed = sees.targets.by_id();
        cache::warm_up(listed.iter().map(|target| target.to_bits()));
        let slots = listed.iter().filter_map(|&target| Some((target, self.targets.slot(target)?)));
        seen.extend(slots.filter(|&(_, slot)| !is_no_enemy(&bodies[slot])));
        seen.iter().for_each(|&(_, slot)| is_seen[slot] = true);
        let (mut has_changed, has_old_positions) = self.follow(&mut awareness.positions, buffers);

        let mut meters = std::mem::take(&mut awareness.meters);
        buffers.sort_out(&mut meters, self.targets, |meter| meter.target, Meter::empty);
        let MeterBuffers { seen, sorted: [seen_meters, other_meters], events, .. } = buffers;
        let pace = Pace::new(awareness, self.delta);
        let mut has_empty_meters = false;
        let mut settle = |meter: &mut Meter| awareness.settle(observer, meter, events);
        let mut note = |has_moved: bool, meter: &Meter| {
            has_changed |= has_moved;
            has_empty_meters |= meter.value == 0.0;
        };
        for (&index, &(target, slot)) in seen_meters.iter().zip(&*seen) {
            // A factor of 0 must let a meter drain.
            let body = &bodies[slot];
            let rate = awareness.rate(target);
            let exposure = (rule.as_ref().filter(|_| body.conspicuousness > 0.0 && rate > 0.0))
                .map(|rule| (awareness.exposure(rule, body) * rate).min(f32::MAX));
            let meter = &mut meters[index as usize];
            note(pace.step(meter, exposure, &mut settle), meter);
        }
        for &index in &*other_meters {
            let meter = &mut meters[index as usize];
            if self.targets.get(meter.target).is_some_and(is_no_enemy) {
                let before = (std::mem::take(&mut meter.value), meter.level);
                settle(meter);
                note(before != (meter.value, meter.level), meter);
            } else {
                note(pace.step(meter, None, &mut settle), meter);
            }
        }
        if has_empty_meters {
            meters.retain(|meter| meter.value > 0.0);
        }
        awareness.meters = meters;
        has_changed | (has_old_positions && awareness.drop_old_positions())
    }

    /// Ages the known positions, and learns those that are seen. Says whether any of those is news,
    /// and whether any other is past [`KEPT_FOR`].
    fn follow(
        &self,
        positions: &mut Vec<KnownPosition>,
        buffers: &mut MeterBuffers,
    ) -> (bool, bool) {
        let mut has_news = false;
        let mut has_old = false;
        let sighting = |position| LastKnown { position, clue: Clue::Seen, age: Duration::ZERO };
        buffers.sort_out(
            positions,
            self.targets,
            |position| position.target,
            |target| KnownPosition { target, known: sighting(Vec2::NAN), spot: None },
        );
        for (&index, &(_, slot)) in buffers.sorted[0].iter().zip(&buffers.seen) {
            let KnownPosition { known, spot, .. } = &mut positions[index as usize];
            let body = &self.targets.members()[slot];
            let space = &self.environment.spaces[body.space];
            match spot {
                // To clone a key for each pair would make the threads wait on its count.
                Some(spot) if spot.space == space.key => spot.point = body.position.point,
                _ => *spot = Some(Spot { space: space.key.clone(), point: body.position.point }),
            }
            let position = space.layout.to_world(body.position.point);
            has_news |= (known.position != position) | (known.clue != Clue::Seen);
            *known = sighting(position);
        }
        for &index in &buffers.sorted[1] {
            let age = &mut positions[index as usize].known.age;
            *age = age.saturating_add(self.delta);
            has_old |= *age >= KEPT_FOR;
        }
        (has_news, has_old)
    }
}

impl Awareness {
    /// Says whether there were any.
    fn drop_old_positions(&mut self) -> bool {
        let has_meter =
            |target| self.meters.binary_search_by_key(&target, |meter| meter.target).is_ok();
        let count = self.positions.len();
        self.positions
            .retain(|position| position.known.age < KEPT_FOR || has_meter(position.target));
        self.positions.len() < count
    }
}

pub(super) fn fill_meters(
    mut all: Query<(Entity, &mut Awareness, &Sees)>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (clock, teams, threads): (Res<Clock>, Res<Teams>, Res<Threads>),
    (environment, entities): (Environment, &Entities),
    (mut buffers, mut events): (Local<Vec<MeterBuffers>>, Local<Vec<AlertnessChanged>>),
    keys: Res<Keys>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let mut busy = Vec::new();
    let mut work = 0;
    for (observer, mut awareness, sees) in &mut all {
        if warnings.accept(observer, awareness.check(), "its meters stand still").is_none() {
            continue;
        }
        awareness.bypass_change_detection().rates.retain(|rate| entities.contains(rate.0));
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
    buffers.iter_mut().for_each(|buffer| events.append(&mut buffer.events));
    events.sort_by_key(|event| (keys.rank(event.observer), keys.rank(event.target)));
    events.drain(..).for_each(|event| commands.trigger(event));
}
