//! Works out which teams see each target, and what each `Sees` holds.
//!
//! Only the targets in changed areas are judged again, by the observers whose windows reach there.

mod band_index;
mod cell_index;
mod lists;
mod occupancy;
mod search;
mod sees;
mod tags;
mod team_changes;

use bevy::prelude::*;

pub use sees::{Lost, Sees, Spotted};
pub use team_changes::SeenByChanged;

pub(crate) use band_index::BandIndex;
pub(crate) use lists::Lists;
pub(crate) use search::TargetSearch;
pub(crate) use team_changes::Announced;
pub(super) use {
    sees::list_targets,
    tags::{plugin, tag_targets},
    team_changes::announce_changes,
};

use super::{
    Environment, ObserverState, SightChanges, TargetState, TeamMask, Teams, Vision,
    observers::Listing,
};
use crate::{map::Maps, placement::Roster};

impl SightChanges {
    /// Whether an observer searches for targets in this update.
    #[inline]
    fn reaches(&self, observer: &ObserverState) -> bool {
        self.is_everywhere() || self.touches(observer.vision.map, observer.window())
    }
}

pub(super) fn detect_targets(
    (mut targets, observers): (ResMut<Roster<TargetState>>, Res<Roster<ObserverState>>),
    (mut changes, mut lists, mut stale): (
        ResMut<SightChanges>,
        ResMut<Lists>,
        ResMut<tags::StaleTags>,
    ),
    (environment, teams): (Environment, Res<Teams>),
    (mut search, mut searching, mut before): (
        Local<TargetSearch>,
        Local<Vec<u32>>,
        Local<Vec<TeamMask>>,
    ),
) {
    if !changes.has_any {
        return;
    }
    let (targets, changes) = (targets.bypass_change_detection(), changes.bypass_change_detection());
    forget_changed(targets.members_mut(), changes, &environment.maps, &mut before);
    searching.clear();
    for (slot, (entity, observer)) in (0..).zip(observers.iter()) {
        if let Some(own_body) = targets.get_mut(entity) {
            own_body.seen_by.0 |= teams.alliances.side_of(observer.vision.team).0;
        }
        searching.extend(changes.reaches(observer).then_some(slot));
    }

    let (entities, targets) = targets.split_mut();
    let is_listed = |observer_slot: usize, slot: usize, target: &TargetState| {
        let observer = &observers.members()[observer_slot];
        let Vision { team, attention, .. } = observer.vision;
        let is_wanted =
            |listing| listing == Listing::All || attention.is_enemy(team, target, &teams.alliances);
        observer.listing.is_some_and(is_wanted)
            && observers.slot(entities[slot]) != Some(observer_slot)
    };
    let lists = lists.bypass_change_detection();
    let inputs = search::Inputs {
        environment: &environment,
        alliances: &teams.alliances,
        observers: observers.members(),
    };
    search.run(inputs, &searching, targets, is_listed, |observer_slot, slot| {
        lists.push(observer_slot, entities[slot]);
    });
    lists.finish(observers.members().len());

    let results = entities.iter().zip(targets.iter().zip(&*before));
    let changed = results.filter(|(_, (target, before))| target.seen_by != **before);
    stale.bypass_change_detection().targets.extend(changed.map(|(&entity, _)| entity));
}

/// Marks the targets in changed areas as unseen, and keeps who saw each target `before`.
fn forget_changed(
    targets: &mut [TargetState],
    changes: &mut SightChanges,
    maps: &Maps,
    before: &mut Vec<TeamMask>,
) {
    before.clear();
    if changes.is_everywhere() {
        return before.extend(targets.iter_mut().map(|target| std::mem::take(&mut target.seen_by)));
    }
    before.extend(targets.iter().map(|target| target.seen_by));
    let mut large = Vec::new();
    for target in targets.iter_mut().filter(|it| changes.touches(it.map, it.cells(maps))) {
        target.seen_by = TeamMask::default();
        large.extend((!target.is_point()).then(|| (target.map, target.cells(maps))));
    }
    // All who can see a large target must look again, also those at its unchanged end.
    large.into_iter().for_each(|(map, cells)| changes.mark(map, cells));
}
