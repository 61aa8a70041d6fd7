//! The steps of the fog update that write to `VisibleTiles`: marking the dirty blocks, and redoing them.
//!
//! Both `mark_all` and `mark_changes` leave the stretches of the views that are needed in `stretches`, for `redraw`.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::FogUpdate;
use crate::{
    grid::Bounds,
    knowledge::fog::visible::{Seen, Store},
    sight::{Stretch, Team, TeamMask, Teams},
    space::{SpaceId, Spaces},
};

/// About how many nanoseconds it takes to OR one block of a view into the fog.
const WORK_PER_BLOCK: usize = 1;

/// With fewer changed views than this, marking them always costs little.
const MANY_VIEWS: usize = 24;

/// Redoing everything can pay only if more than one observer in this many has changed.
const OBSERVERS_PER_CHANGE: usize = 8;

/// About how many blocks can be redone in the time that marking one view takes.
const BLOCKS_PER_MARK: usize = 32;

impl FogUpdate<'_, '_> {
    /// Marks every map for the teams that see everything, if the maps changed or all is redone.
    pub(super) fn mark_for_teams_seeing_all(&self, store: &mut Store, is_redone: bool) {
        if !is_redone && !self.spaces.have_maps_changed() {
            return;
        }
        for team in self.teams.sharing.seeing_all.iter() {
            for (_, map) in self.spaces.maps() {
                self.seen_of(store, map.space, team).mark(map.footprint.cells());
            }

            // Marking the old pages too takes the chunks that have gone out of sight.
            for (id, _) in self.spaces.iter() {
                let Some(seen) = store[id].get_mut(team) else { continue };
                let pages: Vec<_> = seen.pages().collect();
                for cells in pages {
                    seen.mark(cells);
                }
            }
        }
    }

    /// Puts every tile of the dirty blocks in sight, for the teams that see everything.
    pub(super) fn show_everything(&self, store: &mut Store) {
        for team in self.teams.sharing.seeing_all.iter() {
            for (_, map) in self.spaces.maps().filter(|(_, map)| !map.is_loading) {
                if let Some(seen) = store[map.space].get_mut(team) {
                    seen.fill(map.footprint, |block| {
                        self.obstacles[map.space].built_cells_in(block)
                    });
                }
            }
        }
    }

    /// Whether so many views have changed that marking them would cost more than redoing everything.
    pub(super) fn is_full_redraw_cheaper(&self, store: &Store) -> bool {
        let changed_count = self.changes.refreshed_observers.len() + self.changes.turns.len();
        if changed_count < MANY_VIEWS
            || changed_count * OBSERVERS_PER_CHANGE <= self.observers.members().len()
        {
            return false;
        }
        let block_count: usize = self.all_seen(store).map(Seen::block_count).sum();
        changed_count * BLOCKS_PER_MARK > block_count
    }

    fn unsettle_changed_walls(&self, store: &mut Store) {
        for (id, _) in self.spaces.iter() {
            for (_, seen) in store[id].iter_mut() {
                for cells in self.obstacles[id].changed_walls().areas() {
                    seen.unsettle(cells);
                }
            }
        }
    }

    /// Marks all fog as dirty. With `is_relearnt`, all that is in sight is also explored again.
    pub(super) fn mark_all(&mut self, store: &mut Store, is_relearnt: bool) {
        self.stretches.clear();
        self.stretches.extend_from_slice(self.views.stretches());
        self.unsettle_changed_walls(store);

        let mut teams_by_space =
            SmallVec::<[TeamMask; 8]>::from_elem(default(), self.spaces.id_limit());
        for &Stretch { group, .. } in self.stretches.iter() {
            if self.spaces.contains(group.space) {
                teams_by_space[group.space.index()].0 |=
                    self.teams.sharing.audience_of(group.team).0;
            }
        }

        for (id, _) in self.spaces.iter() {
            // A team that has a view here for the first time needs fog to mark.
            for team in teams_by_space[id.index()].iter() {
                self.seen_of(store, id, team);
            }
            for (_, seen) in store[id].iter_mut() {
                seen.mark_all();
                if is_relearnt {
                    seen.unsettle_all();
                }
            }
        }
    }

    /// Marks the fog as dirty where a view or a wall has changed.
    pub(super) fn mark_changes(&mut self, store: &mut Store) {
        let observers = self.observers.members();
        self.unsettle_changed_walls(store);
        for &area in &self.changes.vacated_views {
            self.mark_view(store, area);
        }
        for &slot in &self.changes.refreshed_observers {
            self.mark_view(store, observers[slot as usize].view_area(&self.views));
        }

        if self.all_seen(store).any(Seen::is_dirty) {
            self.find_near(store);
            self.views.find_stretches(&self.near, &mut self.stretches);
        }
    }

    /// Marks the cells of one view as dirty, for each team that shares the view.
    #[inline]
    fn mark_view(&self, store: &mut Store, (id, team, cells): (SpaceId, Team, Bounds)) {
        // The open ground has no fog.
        if id == SpaceId::OPEN_GROUND || !self.spaces.contains(id) {
            return;
        }
        let space = &self.spaces[id];
        for ally in self.teams.sharing.audience_of(team).iter() {
            let seen = self.seen_of(store, id, ally);
            if !space.layout.wraps() {
                seen.mark(cells);
                continue;
            }
            for lap in space.layout.laps_onto(cells, space.layout.tiles()) {
                seen.mark(cells.shifted(lap));
            }
        }
    }

    /// Fills `near` with the slots of the observers whose views may touch a dirty block.
    fn find_near(&mut self, store: &Store) {
        let observers = self.observers.members();
        let areas = || dirty_areas(store, &self.spaces, &self.teams);
        let block_count: u64 = areas().map(|(_, cells, _)| cells.blocks().area()).sum();
        if block_count <= 2 * observers.len() as u64 {
            self.views.find(areas(), &mut self.near_marks, &mut self.near);
            return;
        }

        // With few observers, a look at each one costs less than a search from each dirty block.
        self.near.clear();
        for (slot, observer) in (0..).zip(observers) {
            let (id, team, cells) = observer.view_area(&self.views);
            let audience = self.teams.sharing.audience_of(team);
            let needs_view =
                |(ally, seen): (Team, &Seen)| audience.contains(ally) && seen.is_dirty_in(cells);
            if self.spaces[id].layout.wraps() || store[id].iter().any(needs_view) {
                self.near.push(slot);
            }
        }
    }

    /// Redoes the dirty blocks from the views in `stretches`. Each space and team is one job.
    pub(super) fn redraw(&self, store: &mut Store) {
        if !self.all_seen(store).any(Seen::is_dirty) {
            return;
        }

        let mut work = 0;
        for Stretch { group, blocks } in self.stretches.iter() {
            if !self.spaces.contains(group.space) {
                continue;
            }
            for ally in self.teams.sharing.audience_of(group.team).iter() {
                if let Some(seen) = store[group.space].get_mut(ally)
                    && seen.is_dirty()
                {
                    seen.view_ranges.push(blocks.clone());
                    work += blocks.len() * WORK_PER_BLOCK;
                }
            }
        }

        let spaces = &*self.spaces;
        let views = &*self.views;
        let jobs = store.iter_mut().flat_map(|(id, teams)| {
            teams.iter_mut().filter(|(_, seen)| seen.is_dirty()).map(move |(_, seen)| (id, seen))
        });
        self.threads.run(work, jobs, &mut Vec::new(), |(), (id, seen)| {
            seen.redraw(views, &spaces[id].layout)
        });
    }
}

/// Each dirty rectangle, with its space and the teams whose views are drawn into it.
///
/// On a map that wraps, a rectangle comes once for each copy of the map.
fn dirty_areas<'a>(
    store: &'a Store,
    spaces: &'a Spaces,
    teams: &'a Teams,
) -> impl Iterator<Item = (SpaceId, Bounds, TeamMask)> {
    spaces.iter().flat_map(move |(id, space)| {
        let copies_of =
            move |cells: Bounds| space.laps_in_extent(cells).map(move |lap| cells.shifted(lap));
        store[id].iter().flat_map(move |(team, seen)| {
            let areas = seen.dirty_areas().flat_map(copies_of);
            areas.map(move |cells| (id, cells, teams.sharing.sources_of(team)))
        })
    })
}
