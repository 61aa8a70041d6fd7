//! Lays the observers' views together, redoing only the blocks in which one changed.

use bevy::prelude::*;

use super::{Explored, TeamExplored, TeamVisible, VisibleTiles, records::FogRecords};
use crate::{
    geometry::Bounds,
    map::{MapId, Maps},
    placement::Roster,
    sight::{Alliances, ObserverState, SightChanges, Team, Teams},
};

pub(super) fn update_fog(
    mut visible: ResMut<VisibleTiles>,
    mut explored: ResMut<Explored>,
    (maps, teams, changes): (Res<Maps>, Res<Teams>, Res<SightChanges>),
    observers: Res<Roster<ObserverState>>,
) {
    // A system's own writes do not count as changes, so these are the game's.
    let is_edited = visible.is_changed() || explored.is_changed();
    let have_maps_changed = !maps.added.is_empty() || !maps.removed.is_empty();
    let (now, ever) = (visible.bypass_change_detection(), explored.bypass_change_detection());

    (now.records.local_team, ever.records.local_team) = (teams.local, teams.local);
    // A copy that the game has put back is a load too.
    now.follows_load =
        std::mem::replace(&mut ever.next_update, changes.update.wrapping_add(1)) != changes.update;
    now.was_redone = is_edited || teams.have_alliances_changed;
    if is_edited || have_maps_changed {
        now.records.bind(&maps, |_| false);
        ever.bind(&maps);
    }
    now.records.all_mut().for_each(|view| view.dirty.clear());
    ever.records.all_mut().for_each(TeamExplored::begin_update);

    let (mut has_moved, mut has_grown) = (false, false);
    let have_views_changed =
        !changes.vacated_views.is_empty() || !changes.refreshed_observers.is_empty();
    if now.was_redone || have_maps_changed || have_views_changed {
        let mut views = Views { records: &mut now.records, alliances: &teams.alliances };
        views.mark_dirty(&maps, &changes, observers.members(), now.was_redone);
        views.redraw(observers.members());
        for (map, _) in maps.iter() {
            let Some(records) = ever.records.on_mut(map) else { continue };
            for (team, view) in now.on(map).filter(|(_, view)| !view.dirty.is_clean()) {
                has_moved |= records.get_mut(team).absorb(view);
                has_grown |= records.get(team).has_grown();
            }
        }
    }

    let has_new_meaning = have_maps_changed || teams.has_local_changed;
    if has_moved || has_new_meaning {
        visible.set_changed();
    }
    if has_grown || has_new_meaning {
        explored.set_changed();
    }
}

struct Views<'a> {
    records: &'a mut FogRecords<TeamVisible>,
    alliances: &'a Alliances,
}

impl Views<'_> {
    fn mark_dirty(
        &mut self,
        maps: &Maps,
        changes: &SightChanges,
        observers: &[ObserverState],
        everywhere: bool,
    ) {
        let mut mark = |(map, team, tiles): (MapId, Team, Bounds)| {
            // The open ground has no fog.
            if let Some(records) = self.records.on_mut(map) {
                self.alliances
                    .side_of(team)
                    .iter()
                    .for_each(|team| records.get_mut(team).dirty.mark(tiles));
            }
        };
        if everywhere {
            // This gives a record to each ally that had none yet.
            observers.iter().map(ObserverState::view_area).for_each(mark);
            return self.records.all_mut().for_each(|view| view.dirty.mark_all());
        }
        changes.vacated_views.iter().copied().for_each(&mut mark);
        changes
            .refreshed_observers
            .iter()
            .for_each(|&slot| mark(observers[slot as usize].view_area()));
        // A map that only changed its shape has kept its records.
        for &map in &maps.added {
            let views = self.records.on_mut(map).into_iter().flat_map(|map| map.records_mut());
            views.for_each(|view| view.dirty.mark_all());
        }
    }

    fn redraw(&mut self, observers: &[ObserverState]) {
        for TeamVisible { now, before, dirty } in self.records.all_mut() {
            let (now, before) = (now.bits.words_mut(), &mut before[..]);
            for run in dirty.runs() {
                for (before, now) in before[run.clone()].iter_mut().zip(&mut now[run]) {
                    *before = std::mem::take(now);
                }
            }
        }
        for ObserverState { vision, view: tiles, .. } in observers {
            let Some(records) = self.records.on_mut(vision.map) else { continue };
            for team in self.alliances.side_of(vision.team).iter() {
                let view = records.get_mut(team);
                if view.dirty.touches(tiles.bounds()) {
                    view.now.bits.stamp(tiles);
                }
            }
        }
    }
}
