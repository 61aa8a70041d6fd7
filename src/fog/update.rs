//! Lays the eyes' views together, redoing only the blocks in which one changed.

use bevy::prelude::*;

use super::{Explored, TeamExplored, TeamVisible, VisibleTiles, atlas::Sheet};
use crate::{
    map::{Maps, Roster},
    sight::{Eye, Scene},
};

pub(super) fn update_fog(
    mut visible: ResMut<VisibleTiles>,
    mut explored: ResMut<Explored>,
    (maps, scene, eyes): (Res<Maps>, Res<Scene>, Res<Roster<Eye>>),
) {
    // A system's own writes do not count as changes, so these are the game's.
    let is_unbound = maps.rebuilt || visible.is_changed() || explored.is_changed();
    let is_new_viewpoint = maps.rebuilt || visible.atlas.local_team != scene.local_team;
    let (now, ever) = (visible.bypass_change_detection(), explored.bypass_change_detection());

    (now.atlas.local_team, ever.atlas.local_team) = (scene.local_team, scene.local_team);
    if is_unbound {
        now.atlas.bind(&maps, |_| false);
        ever.bind(&maps);
    }
    now.was_redone = is_unbound || scene.alliances_changed;
    let (views, records) = (&mut now.atlas.sheets[..], &mut ever.atlas.sheets[..]);
    views.iter_mut().flat_map(Sheet::records_mut).for_each(|view| view.dirt.clear());
    records.iter_mut().flat_map(Sheet::records_mut).for_each(TeamExplored::begin_update);

    let (mut has_moved, mut has_grown) = (false, false);
    if !views.is_empty()
        && (now.was_redone || !scene.vacated.is_empty() || !scene.refreshed.is_empty())
    {
        mark_dirt(views, &scene, eyes.values(), now.was_redone);
        redraw(views, &scene, eyes.values());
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

fn mark_dirt(views: &mut [Sheet<TeamVisible>], scene: &Scene, eyes: &[Eye], everywhere: bool) {
    if everywhere {
        for eye in eyes {
            // An ally may have had no record yet.
            for team in scene.alliances.side_of(eye.lens.team).iter() {
                views[eye.lens.map as usize].get_mut(team);
            }
        }
        views.iter_mut().flat_map(Sheet::records_mut).for_each(|view| view.dirt.mark_all());
        return;
    }
    let drawn = scene.refreshed.iter().map(|&slot| eyes[slot as usize].view_area());
    for (map, team, tiles) in scene.vacated.iter().copied().chain(drawn) {
        for team in scene.alliances.side_of(team).iter() {
            views[map as usize].get_mut(team).dirt.mark(tiles);
        }
    }
}

fn redraw(views: &mut [Sheet<TeamVisible>], scene: &Scene, eyes: &[Eye]) {
    for TeamVisible { now, before, dirt } in views.iter_mut().flat_map(Sheet::records_mut) {
        let (now, before) = (now.bits.words_mut(), &mut before[..]);
        for run in dirt.runs() {
            for (before, now) in before[run.clone()].iter_mut().zip(&mut now[run]) {
                *before = std::mem::take(now);
            }
        }
    }
    for eye in eyes {
        for team in scene.alliances.side_of(eye.lens.team).iter() {
            let view = views[eye.lens.map as usize].get_mut(team);
            if view.dirt.touches(eye.view.bounds()) {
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
        for run in view.dirt.runs() {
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
