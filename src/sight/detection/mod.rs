//! Works out which teams see each target, and what each `Sees` holds.
//!
//! [`detect_targets`] takes three steps:
//!
//! 1. [`selection`] chooses the targets to judge again, which are those in changed areas.
//! 2. [`search`] finds the observers that see them. It gives each target to [`pairs`], to [`crowds`], or
//!    to [`large_targets`] with its [`band_index`].
//! 3. [`lists`] sorts what was seen by observer.
//!
//! Three more systems then tell the game. [`team_changes`] writes messages, [`tags`] writes `SeenBy` and
//! `Visible`, and [`sees`] writes each `Sees` and triggers its events.

mod band_index;
mod crowds;
mod large_targets;
mod lists;
mod pairs;
mod search;
mod sees;
mod selection;
mod tags;
mod team_changes;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

pub use sees::{Lost, Sees, Spotted};
pub use team_changes::{SeenByChanged, SensedByChanged};

pub(crate) use band_index::BandIndex;
pub(crate) use lists::SeesLists;
pub(crate) use search::{SearchInputs, TargetSearch};
use selection::Selection;

pub(super) use sees::list_targets;
pub(super) use tags::{note_added_tag, note_removed_tag, plugin, tag_targets};
pub(super) use team_changes::{Announced, announce_changes};

use super::{
    Environment, ObserverIndex, ObserverState, SightChanges, TargetState, TeamMask, Teams,
};
use crate::{placement::Roster, support::threads::Threads};

/// An observer and a target of one search.
#[derive(Clone, Copy, Default)]
struct IndexPair {
    /// The slot of the observer in its roster.
    slot: u32,
    /// The index of the target among the targets of the search.
    target: u32,
}

/// A target that the `LoseSight` of an observer keeps.
struct KeptTarget {
    observer: Entity,
    target: Entity,
    target_slot: u32,
}

/// Judges the targets that may be seen differently now, and makes the lists that may have changed.
pub(super) fn detect_targets(
    (mut targets, observers): (ResMut<Roster<TargetState>>, Res<Roster<ObserverState>>),
    (mut index, mut lists): (ResMut<ObserverIndex>, ResMut<SeesLists>),
    (changes, mut stale): (Res<SightChanges>, ResMut<tags::StaleTags>),
    (environment, teams, threads): (Environment, Res<Teams>, Res<Threads>),
    (mut search, mut selection): (Local<TargetSearch>, Local<Selection>),
    listers: Query<(), (With<Sees>, Allow<Disabled>)>,
    mut seen_by: Local<Vec<TeamMask>>,
) {
    if !changes.has_any {
        return;
    }
    let kept = kept_targets(&environment, &targets);
    let (entities, all) = targets.bypass_change_detection().split_mut();
    let index = index.bypass_change_detection();
    let makes_lists = !listers.is_empty();

    selection.choose_stale(&changes, &environment, all);
    if makes_lists {
        selection.add_listed(&changes, &environment, &observers, index, all);
    }
    selection.copy(all, entities);
    let (targets, chosen) = selection.targets(all, entities);

    // A team sees its own observers.
    seen_by.clear();
    seen_by.extend(chosen.iter().map(|&target| match observers.get(target) {
        Some(observer) => teams.sharing.audience_of(observer.vision.team),
        None => TeamMask::default(),
    }));

    let inputs = SearchInputs {
        environment: &environment,
        teams: &teams,
        observers: &observers,
        threads: &threads,
        makes_lists,
    };
    search.run(inputs, index, targets, &mut seen_by);
    if makes_lists {
        let still_seen =
            retry_kept_targets(inputs, &kept, selection.stale_slots(), targets, &mut seen_by);
        let sightings = search.sightings().chain([&still_seen[..]]);
        lists.replace(&observers, selection.listers(), sightings, chosen);
    }

    for (&slot, &found) in selection.stale_slots().iter().zip(&*seen_by) {
        let target = &mut all[slot as usize];
        let orders = environment.bends.overrides.of(target);
        let shown_to = (found.0 | orders.revealed_to.0) & !orders.hidden_from.0;
        let now = TeamMask(shown_to | teams.sharing.seeing_all.0);
        if target.seen_by != now {
            target.seen_by = now;
            stale.bypass_change_detection().targets.push(entities[slot as usize]);
        }
    }
}

fn kept_targets(environment: &Environment, targets: &Roster<TargetState>) -> Vec<KeptTarget> {
    let mut kept = Vec::new();
    for (observer, target) in environment.bends.kept.pairs() {
        if let Some(slot) = targets.slot(target) {
            kept.push(KeptTarget { observer, target, target_slot: slot as u32 });
        }
    }
    kept
}

/// Gives a second try to the targets that a `LoseSight` keeps, and returns the sightings that come of it.
///
/// `targets` starts with the targets in the `stale_slots`.
fn retry_kept_targets(
    inputs: SearchInputs,
    kept: &[KeptTarget],
    stale_slots: &[u32],
    targets: &[TargetState],
    seen_by: &mut [TeamMask],
) -> Vec<IndexPair> {
    let mut sightings = Vec::new();
    for &KeptTarget { observer, target, target_slot } in kept {
        let Ok(index) = stale_slots.binary_search(&target_slot) else { continue };
        let body = &targets[index];
        let Some(state) = inputs.observers.looking_at(observer, body.space) else { continue };
        let rule = state.rule(inputs.environment);
        if state.lists(body, &inputs.teams.alliances)
            && !rule.sees(body)
            && rule.for_pair([observer, target], body, |rule| rule.sees(body))
        {
            seen_by[index].0 |= inputs.teams.sharing.audience_of(state.vision.team).0;
            if let Some(slot) = inputs.observers.slot(observer) {
                sightings.push(IndexPair { slot: slot as u32, target: index as u32 });
            }
        }
    }
    sightings
}
