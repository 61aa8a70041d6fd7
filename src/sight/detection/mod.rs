//! Works out which teams see each target, and what each `Sees` holds.
//!
//! Only the targets in changed areas are judged again.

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
pub(crate) use lists::Lists;
pub(crate) use search::{SearchInputs, TargetSearch};
use selection::Selection;

pub(super) use sees::list_targets;
pub(super) use tags::{note_added_tag, note_removed_tag, plugin, tag_targets};
pub(super) use team_changes::{Announced, announce_changes};

use super::{
    Environment, ObserverIndex, ObserverState, SightChanges, TargetState, TeamMask, Teams,
};
use crate::{placement::Roster, support::threads::Threads};

pub(super) fn detect_targets(
    (mut targets, observers): (ResMut<Roster<TargetState>>, Res<Roster<ObserverState>>),
    (mut index, mut lists): (ResMut<ObserverIndex>, ResMut<Lists>),
    (changes, mut stale): (Res<SightChanges>, ResMut<tags::StaleTags>),
    (environment, teams, threads): (Environment, Res<Teams>, Res<Threads>),
    (mut search, mut selection): (Local<TargetSearch>, Local<Selection>),
    listers: Query<(), (With<Sees>, Allow<Disabled>)>,
    mut seen_by: Local<Vec<TeamMask>>,
) {
    if !changes.has_any {
        return;
    }
    let kept_slots: Vec<_> = (environment.bends.kept.pairs())
        .filter_map(|(observer, target)| Some(([observer, target], targets.slot(target)? as u32)))
        .collect();
    let (entities, all) = targets.bypass_change_detection().split_mut();
    let index = index.bypass_change_detection();
    let makes_lists = !listers.is_empty();
    selection.choose_stale(&changes, &environment, all);
    if makes_lists {
        selection.add_listed(&changes, &environment, (&observers, index), all);
    }
    selection.copy(all, entities);
    let (targets, chosen) = selection.targets(all, entities);

    // A team sees its own observers.
    let own_audience = |&target: &Entity| {
        let observer = observers.get(target);
        observer.map(|observer| teams.sharing.audience_of(observer.vision.team)).unwrap_or_default()
    };
    seen_by.clear();
    seen_by.extend(chosen.iter().map(own_audience));

    let inputs = SearchInputs {
        environment: &environment,
        teams: &teams,
        observers: &observers,
        threads: &threads,
        makes_lists,
    };
    search.run(inputs, index, targets, &mut seen_by);
    if makes_lists {
        let kept =
            keep_targets(inputs, &kept_slots, selection.stale_slots(), targets, &mut seen_by);
        lists.replace(
            &observers,
            selection.listers(),
            search.sightings().chain([&kept[..]]),
            chosen,
        );
    }

    for (&slot, &found) in selection.stale_slots().iter().zip(&*seen_by) {
        let orders = environment.bends.overrides.of(&all[slot as usize]);
        let now = TeamMask(
            (found.0 | orders.revealed_to.0) & !orders.hidden_from.0 | teams.sharing.seeing_all.0,
        );
        if std::mem::replace(&mut all[slot as usize].seen_by, now) != now {
            stale.bypass_change_detection().targets.push(entities[slot as usize]);
        }
    }
}

/// Gives a second try to the targets that a `LoseSight` keeps, and returns the sightings that come of it.
///
/// `kept` has each pair with the slot of its target. The first of `targets` are those in the `stale_slots`.
fn keep_targets(
    inputs: SearchInputs,
    kept: &[([Entity; 2], u32)],
    stale_slots: &[u32],
    targets: &[TargetState],
    seen_by: &mut [TeamMask],
) -> Vec<(u32, u32)> {
    let mut sightings = Vec::new();
    for &(pair @ [observer, _], target_slot) in kept {
        let Ok(index) = stale_slots.binary_search(&target_slot) else { continue };
        let target = &targets[index];
        let Some(state) = inputs.observers.looking_at(observer, target.space) else { continue };
        let rule = state.rule(inputs.environment);
        if state.lists(target, &inputs.teams.alliances)
            && !rule.sees(target)
            && rule.for_pair(pair, target, |rule| rule.sees(target))
        {
            seen_by[index].0 |= inputs.teams.sharing.audience_of(state.vision.team).0;
            sightings
                .extend(inputs.observers.slot(observer).map(|slot| (slot as u32, index as u32)));
        }
    }
    sightings
}
