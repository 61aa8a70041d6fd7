//! Lays the eyes' views together, redoing only the blocks in which one changed.

use bevy::prelude::*;

use super::{Explored, TeamExplored, TeamVisible, VisibleTiles, records::MapRecords};
use crate::{
    map::{Maps, Roster},
    sight::{ObserverState, SightChanges},
};

pub(super) fn update_fog(
    mut visible: ResMut<VisibleTiles>,
    mut explored: ResMut<Explored>,
    (maps, changes, eyes): (Res<Maps>, Res<SightChanges>, Res<Roster<ObserverState>>),
) {
    // A system's own writes do not count as changes, so these are the game's.
    let is_unbound = maps.rebuilt || visible.is_changed() || explored.is_changed();
    let is_new_viewpoint = maps.rebuilt || visible.records.local_team != changes.local_team;
    let (now, ever) = (visible.bypass_change_detection(), explored.bypass_change_detection());

    (now.records.local_team, ever.records.local_team) = (changes.local_team, changes.local_team);
    if is_unbound {
        now.records.bind(&maps, |_| false);
        ever.bind(&maps);
    }
    now.was_redone = is_unbound || changes.alliances_changed;
    let (views, records) = (&mut now.records.sheets[..], &mut ever.records.sheets[..]);
    views.iter_mut().flat_map(MapRecords::records_mut).for_each(|view| view.dirty.clear());
    records.iter_mut().flat_map(MapRecords::records_mut).for_each(TeamExplored::begin_update);

    let (mut has_moved, mut has_grown) = (false, false);
    if !views.is_empty()
        && (now.was_redone || !changes.vacated.is_empty() || !changes.refreshed.is_empty())
    {
        mark_dirty(views, &changes, eyes.values(), now.was_redone);
        redraw(views, &changes, eyes.values());
        for (views, records) in views.iter().zip(records) {
            for team in views.teams() {
                let record = records.get_mut(team);
                has_moved |= record.absorb(views.get(team));
                has_grown |= !record.newly.is_empty();
            }
        }
    }
    if has_moved || is_new_viewpoint {
        visible.set_changed();
    }
    if has_grown || is_new_viewpoint {
        explored.set_changed();
    }
}

fn mark_dirty(
    views: &mut [MapRecords<TeamVisible>],
    changes: &SightChanges,
    eyes: &[ObserverState],
    everywhere: bool,
) {
    if everywhere {
        for eye in eyes {
            // An ally may have had no record yet.
            for team in changes.alliances.side_of(eye.vision.team).iter() {
                views[eye.vision.map as usize].get_mut(team);
            }
        }
        views.iter_mut().flat_map(MapRecords::records_mut).for_each(|view| view.dirty.mark_all());
        return;
    }
    let drawn = changes.refreshed.iter().map(|&slot| eyes[slot as usize].view_area());
    for (map, team, tiles) in changes.vacated.iter().copied().chain(drawn) {
        for team in changes.alliances.side_of(team).iter() {
            views[map as usize].get_mut(team).dirty.mark(tiles);
        }
    }
}

fn redraw(views: &mut [MapRecords<TeamVisible>], changes: &SightChanges, eyes: &[ObserverState]) {
    for TeamVisible { now, before, dirty } in views.iter_mut().flat_map(MapRecords::records_mut) {
        let (now, before) = (now.bits.words_mut(), &mut before[..]);
        for run in dirty.runs() {
            for (before, now) in before[run.clone()].iter_mut().zip(&mut now[run]) {
                *before = std::mem::take(now);
            }
        }
    }
    for eye in eyes {
        for team in changes.alliances.side_of(eye.vision.team).iter() {
            let view = views[eye.vision.map as usize].get_mut(team);
            if view.dirty.touches(eye.view.bounds()) {
                view.now.bits.stamp(&eye.view);
            }
        }
    }
}

impl TeamExplored {
    /// Adds what is in sight, and says whether that differs from the update before.
    fn absorb(&mut self, view: &TeamVisible) -> bool {
        let (ever, now) = (self.tiles.bits.words_mut(), view.now.bits.words());
        let mut differences = 0;
        for run in view.dirty.runs() {
            let words =
                now[run.clone()].iter().zip(&view.before[run.clone()]).zip(&mut ever[run.clone()]);
            for (index, ((now, before), ever)) in run.zip(words) {
                differences |= now ^ before;
                if now & !*ever != 0 {
                    self.newly.push((index, now & !*ever));
                    *ever |= now;
                }
            }
        }
        differences != 0
    }
}
