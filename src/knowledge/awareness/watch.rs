//! Brings the meters and known positions of every `Awareness` up to date.

use std::time::Duration;

use bevy::{ecs::entity::Entities, prelude::*};

use super::{
    Alertness, AlertnessChanged, Awareness, MeterTuning,
    last_known::KEPT_FOR,
    meter::Pace,
    tracks::{AT_ONCE, Drain, Tracks, Watched, nanos},
};
use crate::{
    grid::Sieve,
    placement::Roster,
    schedule::clock::Clock,
    sight::{
        Attention, Environment, Keys, ObserverState, Rule, Sees, SightChanges, TargetState, Team,
        Teams,
    },
    space::{SpaceId, Spot},
    support::{
        threads::Threads,
        warnings::{Warnings, consequence},
    },
};

/// About how many nanoseconds a target in view takes.
const WORK_PER_TARGET: usize = 20;

/// What the due times of an observer's tracks were worked out for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LastUpdate {
    number: u32,
    /// The elapsed game time then.
    pub elapsed: Duration,
    settings: Option<Settings>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Settings {
    drain: Drain,
    thresholds: [f32; 3],
    /// Where it is and what decides who its enemies are, if it sees at all.
    outlook: Option<(SpaceId, Team, Attention)>,
}

impl PartialEq for LastUpdate {
    /// It is no part of what an observer thinks.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct MeterBuffers {
    /// The next [`Tracks::watched`] of one observer.
    watched: Vec<Watched>,
    /// Those of them that are not full, by index, each with the slot of its target.
    filling: Sieve<(u32, u32)>,
    exposures: Vec<f32>,
    /// Indices of tracks.
    indices: Vec<u32>,
    due: Sieve<u32>,
    events: Vec<AlertnessChanged>,
}

/// What the meters of all observers go by.
struct Scene<'a> {
    environment: &'a Environment<'a>,
    observers: &'a Roster<ObserverState>,
    targets: &'a Roster<TargetState>,
    changes: &'a SightChanges,
    teams: &'a Teams,
    delta: Duration,
    elapsed: Duration,
}

/// A due time, rounded down.
fn due_in(seconds: f64, pace: &Pace) -> f32 {
    ((pace.now as f64 * 1e-9 + seconds) * (1.0 - 2e-7)) as f32
}

impl Scene<'_> {
    /// Brings one observer's meters and positions up to date, and says whether any of them changed.
    fn update(
        &self,
        observer: Entity,
        awareness: &mut Awareness,
        tuning: &MeterTuning,
        sees: &Sees,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let rule = self.observers.get(observer).map(|state| state.rule(self.environment));
        self.wake_what_changed(awareness, rule.as_ref());
        let pace = Pace::new(observer, awareness, self.delta);
        let mut tracks = std::mem::take(&mut awareness.tracks);
        let mut has_changed = tracks.draining_count > 0 && !self.delta.is_zero();

        if let Some(rule) = &rule {
            has_changed |= self.watch(awareness, rule, sees, &mut tracks, &pace, buffers);
            has_changed |= self.fill(tuning, rule, &mut tracks, &pace, buffers);
        }
        has_changed |= self.update_due_tracks(rule.as_ref(), &mut tracks, &pace, buffers);
        tracks.now = pace.now;
        awareness.tracks = tracks;
        has_changed
    }

    #[inline]
    fn is_enemy(&self, rule: &Rule, target: &TargetState) -> bool {
        rule.vision.attention.is_enemy(rule.vision.team, target, &self.teams.alliances)
    }

    /// Makes the tracks due whose due times may no longer hold.
    fn wake_what_changed(&self, awareness: &mut Awareness, rule: Option<&Rule>) {
        let settings = Settings {
            drain: Drain { delay: awareness.drain_delay, time: awareness.drain_time },
            thresholds: [awareness.suspicious_at, awareness.alerted_at, awareness.hysteresis],
            outlook: rule.map(|rule| (rule.vision.space, rule.vision.team, rule.vision.attention)),
        };
        let this = LastUpdate {
            number: self.changes.update,
            elapsed: self.elapsed,
            settings: Some(settings),
        };
        let last = std::mem::replace(&mut awareness.last_update, this);
        let tracks = &mut awareness.tracks;
        if tracks.drain != settings.drain {
            tracks.set_drain(settings.drain);
        }
        // A target that was read anew may have changed sides.
        let reread = &self.changes.reread_targets;
        if last.settings != this.settings
            || last.number.wrapping_add(1) != this.number
            || self.teams.have_alliances_changed
            || reread.len() > tracks.all.len() / 4
        {
            return tracks.wake_all();
        }
        for &target in reread {
            if tracks.find(target).is_ok() {
                tracks.edit(target);
            }
        }
    }

    /// Learns where the enemies in view are, and makes them the watched.
    #[inline(never)]
    fn watch(
        &self,
        awareness: &Awareness,
        rule: &Rule,
        sees: &Sees,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let mut filling = buffers.filling.with_room(sees.len());
        let now_watched = &mut buffers.watched;
        let mut has_changed = false;
        // Both lists are in the order of their targets, and they seldom differ.
        let mut next = 0;
        for &target in sees.targets.by_id() {
            let Some(slot) = self.targets.slot(target) else { continue };
            let body = &self.targets.members()[slot];
            let space = &self.environment.spaces[body.space];
            let position = space.layout.to_world(body.position.point);
            let is_next = |tracks: &Tracks, next: usize| {
                tracks.watched.get(next).is_some_and(|watched| watched.target == target)
            };
            // Any change but that of a rate has put a watched track back already.
            let mut fills = is_next(tracks, next) && awareness.rates.is_empty();
            if !fills {
                if !self.is_enemy(rule, body) {
                    continue;
                }
                fills = body.conspicuousness > 0.0 && awareness.rate(target) > 0.0;
                let has_ended = |watched: &&Watched| {
                    watched.target < target || !fills && watched.target == target
                };
                while let Some(&ended) = tracks.watched.get(next).filter(has_ended) {
                    tracks.put_back(&ended, tracks.now);
                    next += 1;
                }
            }
            let mut watched = if is_next(tracks, next) {
                next += 1;
                tracks.watched[next - 1]
            } else {
                // Its track lies between those of its neighbours in view.
                let start = now_watched.last().map_or(0, |before| before.index as usize + 1);
                let end =
                    tracks.watched.get(next).map_or(tracks.all.len(), |after| after.index as usize);
                let index = tracks.index_for(target, start..end);
                let spot = Spot { space: space.key.clone(), point: body.position.point };
                has_changed |= tracks.all[index].sight(position, spot, pace.now);
                if !fills {
                    // Its meter drains as if it were out of view.
                    tracks.dues[index] = AT_ONCE;
                    continue;
                }
                tracks.start_watching(index)
            };
            has_changed = has_changed || watched.position != position;
            watched.position = position;
            watched.point = body.position.point;
            let is_full = (watched.value == 1.0) & (watched.level == Alertness::Alerted);
            filling.push_if((now_watched.len() as u32, slot as u32), !is_full);
            now_watched.push(watched);
        }
        while let Some(&lost) = tracks.watched.get(next) {
            tracks.put_back(&lost, tracks.now);
            next += 1;
        }
        // The old list is the next observer's buffer. Room that a long one left must not pass to all.
        std::mem::swap(&mut tracks.watched, now_watched);
        now_watched.clear();
        tracks.watched.shrink_to(4 * tracks.watched.len() + 8);
        has_changed
    }

    /// Fills the meters of the watched.
    #[inline(never)]
    fn fill(
        &self,
        tuning: &MeterTuning,
        rule: &Rule,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let MeterBuffers { filling, exposures, events, .. } = buffers;
        // In a loop of their own, the roots and divisions of many targets overlap.
        exposures.clear();
        exposures.extend(filling.iter().map(|&(index, slot)| {
            let target = tracks.watched[index as usize].target;
            let body = &self.targets.members()[slot as usize];
            if body.space == rule.vision.space {
                return tuning.factors(rule, body, target).product();
            }
            let copy = self.observers.looking_at(pace.observer, body.space);
            copy.map_or(0.0, |copy| {
                tuning.factors(&copy.rule(self.environment), body, target).product()
            })
        }));

        let mut has_changed = false;
        let mut has_empty = false;
        for (&(index, _), exposure) in filling.iter().zip(&*exposures) {
            let watched = &mut tracks.watched[index as usize];
            has_changed |= pace.fill(watched, *exposure, events);
            has_empty |= watched.value == 0.0;
        }
        filling.clear();
        if has_empty {
            // An empty meter is none, which only a track can say.
            let empty: Vec<_> =
                tracks.watched.extract_if(.., |watched| watched.value == 0.0).collect();
            for watched in &empty {
                tracks.put_back(watched, pace.now);
            }
        }
        has_changed
    }

    /// Drains the meters that are due, and drops what is past keeping.
    fn update_due_tracks(
        &self,
        rule: Option<&Rule>,
        tracks: &mut Tracks,
        pace: &Pace,
        buffers: &mut MeterBuffers,
    ) -> bool {
        let MeterBuffers { due, indices: unneeded, events, .. } = buffers;
        list_due(&tracks.dues, (pace.now as f64 * 1e-9) as f32, due);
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

fn list_due(dues: &[f32], now: f32, indices: &mut Sieve<u32>) {
    const RUN: usize = 16;
    indices.clear();
    let mut indices = indices.with_room(dues.len());
    // Few are due, which one test tells for a whole run.
    for (first, run) in (0..).step_by(RUN).zip(dues.chunks(RUN)) {
        if run.iter().fold(false, |is_any_due, &due| is_any_due | (due <= now)) {
            for (index, &due) in (first..).zip(run) {
                indices.push_if(index, due <= now);
            }
        }
    }
}

pub(super) fn fill_meters(
    mut all: Query<(Entity, &mut Awareness, &mut MeterTuning, &Sees)>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (clock, teams, threads): (Res<Clock>, Res<Teams>, Res<Threads>),
    (environment, entities): (Environment, &Entities),
    (changes, keys): (Res<SightChanges>, Res<Keys>),
    (mut buffers, mut events): (Local<Vec<MeterBuffers>>, Local<Vec<AlertnessChanged>>),
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let mut busy = Vec::new();
    let mut work = 0;
    for (observer, mut awareness, mut tuning, sees) in &mut all {
        let copy = tuning.bypass_change_detection();
        copy.is_sound =
            warnings.accept(observer, awareness.check(), consequence::NO_METERS).is_some();
        if !copy.is_sound {
            continue;
        }
        awareness.bypass_change_detection().rates.retain(|rate| entities.contains(rate.0));
        copy.copy_from(&awareness);
        if !sees.is_empty() || !awareness.tracks.all.is_empty() {
            work += (sees.len() + 3) * WORK_PER_TARGET;
            busy.push((observer, awareness, tuning, sees));
        }
    }
    let scene = Scene {
        environment: &environment,
        observers: &observers,
        targets: &targets,
        changes: &changes,
        teams: &teams,
        delta: clock.delta,
        elapsed: clock.elapsed,
    };
    let share = threads.share_of(busy.len(), work);
    threads.run(work, busy.chunks_mut(share), &mut buffers, |buffers, share| {
        for (observer, awareness, tuning, sees) in share {
            if scene.update(*observer, awareness.bypass_change_detection(), tuning, sees, buffers) {
                awareness.set_changed();
            }
        }
    });
    // The order of a query depends on the past, which a rollback does not repeat.
    buffers.iter_mut().for_each(|buffer| events.append(&mut buffer.events));
    events.sort_by_key(|event| (keys.rank(event.observer), keys.rank(event.target)));
    events.drain(..).for_each(|event| commands.trigger(event));
}
