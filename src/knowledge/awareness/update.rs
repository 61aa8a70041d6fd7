//! The system that brings the meters and known positions of every `Awareness` up to date.
//!
//! Observers do not depend on each other, so they are split among threads. For each observer, it makes the tracks due
//! that a change may affect, fills the meters in view (`watch.rs`), and drains the meters that are due (`due.rs`).

use std::time::Duration;

use bevy::{ecs::entity::Entities, prelude::*};

use super::{
    AlertnessChanged, Awareness, MeterTuning,
    meter::Pace,
    tracks::{Drain, Watched},
};
use crate::{
    grid::Sieve,
    placement::Roster,
    schedule::clock::Clock,
    sight::{
        Attention, Environment, Keys, ObserverState, Rule, Sees, SightChanges, TargetState, Team,
        Teams,
    },
    space::SpaceId,
    support::{
        threads::Threads,
        warnings::{Warnings, consequence},
    },
};

/// About how many nanoseconds a target in view takes.
const WORK_PER_TARGET: usize = 20;

/// An observer takes about as long as this many targets, besides the targets that it sees.
const TARGETS_PER_OBSERVER: usize = 3;

/// What the due times of an observer's tracks were worked out for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LastUpdate {
    /// The number of the sight update. A gap shows that the observer has missed some changes.
    number: u32,
    /// The elapsed game time of that update.
    pub elapsed: Duration,
    settings: Option<Settings>,
}

/// The settings that due times depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Settings {
    drain: Drain,
    /// `suspicious_at`, `alerted_at` and `hysteresis`.
    thresholds: [f32; 3],
    /// The observer's space, and what decides who its enemies are. It is `None` if the observer does not see.
    outlook: Option<(SpaceId, Team, Attention)>,
}

impl PartialEq for LastUpdate {
    /// Always true, since this is no part of what an observer thinks, and must not make two `Awareness` differ.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct MeterBuffers {
    /// The new list of watched entries of one observer.
    pub watched: Vec<Watched>,
    /// For each watched meter that is not full, its index in that list and the roster slot of its target.
    pub filling: Sieve<(u32, u32)>,
    /// The exposure of each entry of `filling`.
    pub exposures: Vec<f32>,
    /// The indices of the tracks that are due.
    pub due: Sieve<u32>,
    /// The indices of the tracks that are to be dropped.
    pub unneeded: Vec<u32>,
    pub events: Vec<AlertnessChanged>,
}

/// What the meters of all observers go by.
pub(super) struct Scene<'a> {
    pub environment: &'a Environment<'a>,
    pub observers: &'a Roster<ObserverState>,
    pub targets: &'a Roster<TargetState>,
    changes: &'a SightChanges,
    teams: &'a Teams,
    delta: Duration,
    elapsed: Duration,
}

impl Scene<'_> {
    /// Brings one observer's meters and positions up to date, and returns whether any of them changed.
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
        // A draining meter changes with time, although its track is not touched.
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
    pub(super) fn is_enemy(&self, rule: &Rule, target: &TargetState) -> bool {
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
            || self.teams.has_sharing_changed
            || reread.len() > tracks.all.len() / 4
        {
            tracks.wake_all();
            return;
        }
        for &target in reread {
            if tracks.find(target).is_ok() {
                // This makes the track due.
                tracks.edit(target);
            }
        }
    }
}

pub(super) fn update_meters(
    mut all: Query<(Entity, &mut Awareness, &mut MeterTuning, &Sees)>,
    observers: Res<Roster<ObserverState>>,
    targets: Res<Roster<TargetState>>,
    clock: Res<Clock>,
    teams: Res<Teams>,
    threads: Res<Threads>,
    environment: Environment,
    entities: &Entities,
    changes: Res<SightChanges>,
    keys: Res<Keys>,
    mut buffers: Local<Vec<MeterBuffers>>,
    mut events: Local<Vec<AlertnessChanged>>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    // Read the settings, and list the observers that see or remember anything.
    let mut busy = Vec::new();
    let mut work = 0;
    for (observer, mut awareness, mut tuning, sees) in &mut all {
        let copy = tuning.bypass_change_detection();
        copy.is_valid =
            warnings.accept(observer, awareness.check(), consequence::NO_METERS).is_some();
        if !copy.is_valid {
            continue;
        }
        awareness.bypass_change_detection().rates.retain(|&(target, _)| entities.contains(target));
        copy.copy_from(&awareness);
        if !sees.is_empty() || !awareness.tracks.is_empty() {
            work += (sees.len() + TARGETS_PER_OBSERVER) * WORK_PER_TARGET;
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
    let job_size = threads.items_per_job(busy.len(), work);
    threads.run(work, busy.chunks_mut(job_size), &mut buffers, |buffers, job| {
        for (observer, awareness, tuning, sees) in job {
            if scene.update(*observer, awareness.bypass_change_detection(), tuning, sees, buffers) {
                awareness.set_changed();
            }
        }
    });

    for buffer in buffers.iter_mut() {
        events.append(&mut buffer.events);
    }
    // The order of a query depends on the past, which a rollback does not repeat.
    events.sort_by_key(|event| (keys.rank(event.observer), keys.rank(event.target)));
    for event in events.drain(..) {
        commands.trigger(event);
    }
}
