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
pub use team_changes::SeenByChanged;

pub(crate) use band_index::BandIndex;
pub(crate) use lists::Lists;
pub(crate) use search::{SearchInputs, TargetSearch};
use selection::Selection;

pub(super) use {
    sees::list_targets,
    tags::{note_added_tag, note_removed_tag, plugin, tag_targets},
    team_changes::announce_changes,
};

use super::{
    Environment, ObserverIndex, ObserverState, SightChanges, TargetState, TeamMask, Teams,
};
use crate::{placement::Roster, threads::Threads};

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
    let own_side = |&target: &Entity| {
        let observer = observers.get(target);
        observer.map(|observer| teams.alliances.side_of(observer.vision.team)).unwrap_or_default()
    };
    seen_by.clear();
    seen_by.extend(chosen.iter().map(own_side));

    let inputs = SearchInputs {
        environment: &environment,
        alliances: &teams.alliances,
        observers: &observers,
        threads: &threads,
        makes_lists,
    };
    search.run(inputs, index, targets, &mut seen_by);
    if makes_lists {
        lists.replace(&observers, selection.listers(), search.sightings(), chosen);
    }

    for (&slot, &now) in selection.stale_slots().iter().zip(&*seen_by) {
        if std::mem::replace(&mut all[slot as usize].seen_by, now) != now {
            stale.bypass_change_detection().targets.push(entities[slot as usize]);
        }
    }
}
