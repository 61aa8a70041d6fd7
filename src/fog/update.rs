//! Lays the observers' views together, redoing only the blocks in which one changed.

use bevy::prelude::*;

use super::{
    Explored, TeamExplored, TeamVisible, VisibleTiles,
    records::FogRecords,
    wall_memory::{ActualWalls, WallMemory},
    world_views::WorldViews,
};
use crate::{
    geometry::Bounds,
    map::{MapId, Maps, PerMap},
    placement::Roster,
    sight::{Alliances, ObserverIndex, ObserverState, SightChanges, Team, TeamMask, Teams},
    threads::Threads,
};

/// About how many nanoseconds it takes to lay one view.
const WORK_PER_VIEW: usize = 30;

pub(super) fn update_fog(
    (mut visible, mut explored): (ResMut<VisibleTiles>, ResMut<Explored>),
    (maps, teams, changes): (Res<Maps>, Res<Teams>, Res<SightChanges>),
    (observers, mut index): (Res<Roster<ObserverState>>, ResMut<ObserverIndex>),
    (mut walls, threads): (WallMemory, Res<Threads>),
    (mut worlds, mut grown): (Local<PerMap<WorldViews>>, Local<Vec<(MapId, Team)>>),
    (mut stamp, mut near): (Local<usize>, Local<Vec<u32>>),
) {
    // A system's own writes do not count as changes, so these are the game's.
    let is_edited = visible.is_changed() || explored.is_changed();
    let has_only_edits = explored.bypass_change_detection().edits.are_the_only_change(&mut stamp);
    let is_replaced = visible.is_changed() || is_edited && !has_only_edits;
    let have_maps_changed = !maps.added.is_empty() || !maps.removed.is_empty();
    let (now, ever) = (visible.bypass_change_detection(), explored.bypass_change_detection());

    (now.records.local_team, ever.records.local_team) = (teams.local, teams.local);
    // A copy that the game has put back is a load too.
    now.follows_load =
        std::mem::replace(&mut ever.next_update, changes.update.wrapping_add(1)) != changes.update;
    now.was_redone = is_replaced || teams.have_alliances_changed;
    if is_edited || have_maps_changed {
        now.records.bind(&maps, |_| false);
        ever.bind(&maps, is_replaced);
    }
    now.records.all_mut().for_each(|view| view.dirty.clear());
    worlds.follow(&maps, |_, _| default());
    if is_edited && !is_replaced {
        mark_edits(ever, now, &maps, &mut worlds);
    }
    if is_edited || have_maps_changed {
        ever.records.all_mut().for_each(TeamExplored::begin_update);
        grown.clear();
    }
    for (map, team) in grown.drain(..) {
        ever.records.on_mut(map).into_iter().for_each(|it| it.get_mut(team).begin_update());
    }
    for (world, _) in maps.worlds() {
        walls.changed_in(world).for_each(|cells| worlds[world].unsettle(cells));
    }
    let have_walls_changed = walls.follow(&maps, now, ever, is_edited);

    let (mut has_moved, mut has_grown) = (false, false);
    let have_views_changed =
        !changes.vacated_views.is_empty() || !changes.refreshed_observers.is_empty();
    if now.was_redone
        || is_edited
        || have_maps_changed
        || have_views_changed
        || have_walls_changed
        || !maps.changed_chunks.is_empty()
    {
        let mut views = Views {
            records: &mut now.records,
            worlds: &mut worlds,
            maps: &maps,
            alliances: &teams.alliances,
        };
        views.mark_dirty(&changes, observers.members(), now.was_redone);
        let index = index.bypass_change_detection();
        views.find_near(observers.members(), index, &mut near);
        views.redraw(observers.members(), index, &near, &threads);
        views.mark_chunks(now.was_redone);
        (has_moved, has_grown) = views.hand_on(&mut ever.records, &walls.actual, &mut grown);
    }

    let has_new_meaning = have_maps_changed || teams.has_local_changed;
    if has_moved || has_new_meaning {
        visible.set_changed();
    }
    if has_grown || has_new_meaning {
        explored.set_changed();
    }
}

/// Has fog redone where it was edited, so that it is drawn, and what is in sight is explored again.
fn mark_edits(
    explored: &mut Explored,
    visible: &mut VisibleTiles,
    maps: &Maps,
    worlds: &mut PerMap<WorldViews>,
) {
    for (id, map) in maps.iter() {
        let Some((records, views)) = explored.records.on_mut(id).zip(visible.records.on_mut(id))
        else {
            continue;
        };
        for (team, record) in records.iter_mut() {
            for tiles in record.edited_areas() {
                views.get_mut(team).dirty.mark(tiles);
                worlds[map.space].unsettle(map.layout.shape().cells_of(tiles).shifted(map.offset));
            }
        }
    }
}

struct Views<'a> {
    records: &'a mut FogRecords<TeamVisible>,
    worlds: &'a mut PerMap<WorldViews>,
    maps: &'a Maps,
    alliances: &'a Alliances,
}

impl Views<'_> {
    fn mark_dirty(
        &mut self,
        changes: &SightChanges,
        observers: &[ObserverState],
        everywhere: bool,
    ) {
        let mut mark = |(space, team, tiles): (MapId, Team, Bounds)| {
            let side = self.alliances.side_of(team).iter();
            match self.records.on_mut(space) {
                Some(records) => side.for_each(|team| records.get_mut(team).dirty.mark(tiles)),
                // The open ground has no fog.
                None if self.maps[space].world.is_none() => {}
                None => side.for_each(|team| self.worlds[space].mark(team, tiles)),
            }
        };
        if everywhere {
            // This gives a record to each ally that had none yet.
            observers.iter().map(ObserverState::view_area).for_each(mark);
            self.maps.worlds().for_each(|(world, _)| self.worlds[world].mark_all());
            return self.records.all_mut().for_each(|view| view.dirty.mark_all());
        }
        changes.vacated_views.iter().copied().for_each(&mut mark);
        for batch in changes.refreshed_observers.chunks(ObserverState::BATCH) {
            let states = batch.iter().map(|&slot| &observers[slot as usize]);
            ObserverState::warm_up(states.clone(), |_| []);
            states.map(ObserverState::view_area).for_each(&mut mark);
        }
        // A map that only changed its shape or its place has kept its records.
        for &map in self.maps.added.iter().chain(&self.maps.changed_chunks) {
            let views = self.records.on_mut(map).into_iter().flat_map(|map| map.records_mut());
            views.for_each(|view| view.dirty.mark_all());
        }
    }

    /// Where a view is to be redone, in the cells of a space, and the teams whose observers add to it.
    fn dirty_cells(&self) -> impl Iterator<Item = (MapId, Bounds, TeamMask)> {
        self.maps.spaces().flat_map(move |(id, space)| {
            let views = self.records.on(id).into_iter().flat_map(|map| map.iter());
            let on_map = views.flat_map(move |(team, view)| {
                view.dirty.areas().map(move |tiles| (team, space.layout.shape().cells_of(tiles)))
            });
            let dirty = on_map.chain(self.worlds[id].dirty_cells());
            dirty.map(move |(team, cells)| (id, cells, self.alliances.side_of(team)))
        })
    }

    /// Lists the slots of the observers whose views may touch what is dirty.
    fn find_near(
        &self,
        observers: &[ObserverState],
        index: &mut ObserverIndex,
        near: &mut Vec<u32>,
    ) {
        // With few observers, a look at each one costs less than a search from each dirty block.
        if self.dirty_cells().nth(observers.len()).is_none() {
            return index.find(self.dirty_cells(), near);
        }
        let is_near = |(space, team, tiles): (MapId, Team, Bounds)| {
            let side = self.alliances.side_of(team);
            self.records.on(space).is_none_or(|views| {
                views.iter().any(|(team, view)| side.contains(team) && view.dirty.touches(tiles))
            })
        };
        near.clear();
        near.extend((0..).zip(observers).filter(|it| is_near(it.1.view_area())).map(|it| it.0));
    }

    /// Redoes the maps of their own, and the pages of the worlds, from the observers `near` what is dirty.
    fn redraw(
        &mut self,
        observers: &[ObserverState],
        index: &ObserverIndex,
        near: &[u32],
        threads: &Threads,
    ) {
        for batch in near.chunks(ObserverState::BATCH) {
            let is_in_world = |slot| self.maps[index.map_and_team(slot).0].world.is_some();
            if is_in_world(batch[0]) {
                let states = batch.iter().map(|&slot| &observers[slot as usize]);
                ObserverState::warm_up(states, |it| [&it.view]);
            }
            for &slot in batch {
                let (space, team) = index.map_and_team(slot);
                let (side, view) = (self.alliances.side_of(team), &observers[slot as usize].view);
                match self.records.on_mut(space) {
                    Some(all) => side.iter().for_each(|team| all.get_mut(team).sources.push(slot)),
                    None => side.iter().for_each(|team| self.worlds[space].stamp(team, view)),
                }
            }
        }
        let on_maps = self.records.iter_mut().filter(|&(id, _)| self.maps[id].space == id);
        let views = on_maps.flat_map(|(_, records)| records.records_mut());
        let work = near.len() * WORK_PER_VIEW;
        threads.run(work, views, &mut Vec::new(), |(), view| view.redraw(observers));
    }

    /// Marks the chunks of each world as dirty where its pages were.
    fn mark_chunks(&mut self, everywhere: bool) {
        for (world, _) in self.maps.worlds() {
            self.worlds[world].finish(world, self.maps, self.records);
        }
        let all = self.maps.iter().map(|(id, _)| id).take_while(|_| everywhere);
        for chunk in self.maps.changed_chunks.iter().copied().chain(all) {
            let (map, Some(records)) = (&self.maps[chunk], self.records.on_mut(chunk)) else {
                continue;
            };
            let teams = self.worlds[map.space].teams_near(map.footprint());
            teams.for_each(|team| records.get_mut(team).dirty.mark_all());
        }
    }

    /// Gives each chunk its part of its world's views, and adds what is in sight to what is explored.
    /// Says whether anything in sight changed, and whether anything explored did. The records
    /// that now list newly explored tiles go into `grown`.
    fn hand_on(
        &mut self,
        explored: &mut FogRecords<TeamExplored>,
        walls: &PerMap<ActualWalls>,
        grown: &mut Vec<(MapId, Team)>,
    ) -> (bool, bool) {
        let (mut has_moved, mut has_grown) = (false, false);
        for (id, map) in self.maps.iter() {
            let Some(views) = self.records.on_mut(id) else { continue };
            let shown = (!map.is_loading).then(|| map.footprint());
            for (team, view) in views.iter_mut().filter(|(_, view)| !view.dirty.is_clean()) {
                if map.space != id && !self.worlds[map.space].copy_to(view, team, shown) {
                    has_moved = has_moved || view.now.bits.words() != view.before;
                    continue;
                }
                let Some(record) = explored.on_mut(id).map(|it| it.get_mut(team)) else { continue };
                has_moved |= record.absorb(view);
                has_grown |= record.has_grown();
                grown.extend(record.has_grown().then_some((id, team)));
                has_grown |= walls[id]
                    .0
                    .as_ref()
                    .is_some_and(|walls| record.learn_walls_in_view(walls, view));
            }
        }
        (has_moved, has_grown)
    }
}
