//! Brings the fog up to date: follows the maps, makes the game's edits, lays the views together, and
//! adds what is in sight to what is explored.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use bevy::{ecs::system::SystemParam, prelude::*};
use smallvec::SmallVec;

use super::{Relocation, seen::Seen, visible::Store};
use crate::{
    grid::{Bounds, SparseSet},
    knowledge::{Explored, VisibleTiles},
    obstacles::Obstacles,
    placement::Roster,
    schedule::clock::Clock,
    sight::{Current, ObserverState, SightChanges, Stretch, Team, TeamMask, Teams, Views},
    space::{PerSpace, SpaceId, SpaceKey, Spaces},
    support::threads::Threads,
};

/// About how many nanoseconds it takes to lay one block of a view.
const WORK_PER_BLOCK: usize = 1;

/// With fewer changed views than this, their marks always cost little.
const MANY_VIEWS: usize = 24;

/// What happened to the fog in this update, for the other memories and for drawing.
#[derive(Resource, Default)]
pub(crate) struct FogChanges {
    /// The game has reset `Explored`.
    pub was_reset: bool,
    /// It has reset it or put another value in its place.
    pub was_replaced: bool,
    /// The explored cells that the game has made a team forget.
    pub forgotten: Vec<(SpaceKey, Team, SparseSet)>,
    /// Everything was worked out afresh, also for the teams that see nothing.
    pub was_redone: bool,
    pub relocations: Vec<Relocation>,
    /// The stamp that `Explored` and `VisibleTiles` were left with.
    stamp: usize,
    /// The spaces whose records list news, which the next update must drop.
    grown: Vec<SpaceKey>,
}

/// A number above 0 that no other update of any app has.
fn new_stamp() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What the fog is made from.
#[derive(SystemParam)]
pub(crate) struct Sources<'w, 's> {
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    teams: Res<'w, Teams>,
    current: Res<'w, Current>,
    changes: Res<'w, SightChanges>,
    observers: Res<'w, Roster<ObserverState>>,
    views: Res<'w, Views>,
    threads: Res<'w, Threads>,
    near: Local<'s, Vec<u32>>,
    near_marks: Local<'s, Vec<u64>>,
    stretches: Local<'s, Vec<Stretch>>,
    news: Local<'s, Vec<(IVec2, u64)>>,
}

pub(crate) fn update_fog(
    mut visible_tiles: ResMut<VisibleTiles>,
    mut explored_tiles: ResMut<Explored>,
    mut fog: ResMut<FogChanges>,
    mut sources: Sources,
    clock: Res<Clock>,
    #[cfg(feature = "replicon")] mut told: ResMut<super::ToldFog>,
) {
    // Both count as changed only if a game would find a difference.
    let visible = visible_tiles.bypass_change_detection();
    let explored = explored_tiles.bypass_change_detection();
    let spaces = &*sources.spaces;

    let is_visible_replaced = visible.stamp != fog.stamp || fog.stamp == 0;
    fog.was_replaced = explored.stamp != fog.stamp || fog.stamp == 0;
    fog.was_reset = explored.edits.follow_reset;
    fog.was_redone = fog.was_replaced
        || is_visible_replaced
        || sources.teams.have_alliances_changed
        || sources.changes.follows_restore;
    fog.stamp = new_stamp();
    if is_visible_replaced {
        *visible = default();
    }
    visible.stamp = fog.stamp;
    visible.atlas.set_defaults(&sources.current, sources.teams.local, spaces);
    visible.atlas.follow(spaces, is_visible_replaced);
    explored.stamp = fog.stamp;
    explored.atlas.set_defaults(&sources.current, sources.teams.local, spaces);
    explored.windows.close_all();

    let store = visible.store_mut();
    begin_update(store, spaces);
    sources.fit_worlds(store);

    fog.relocations.clear();
    fog.forgotten.clear();
    if fog.was_replaced || spaces.have_maps_changed() {
        let is_replaced = fog.was_replaced;
        explored.follow_maps(spaces, is_replaced, &mut fog.relocations);
    }
    let mut has_grown = false;
    if !clock.is_restoring() {
        #[cfg(feature = "replicon")]
        told.reveal(explored, spaces);
        has_grown |= sources.take_in_edits(explored, store, &mut fog);
    }

    sources.mark_maps_for_those_who_see_all(store, fog.was_redone);
    #[cfg(feature = "replicon")]
    told.mark(store, spaces, &sources.obstacles, fog.was_redone || spaces.have_maps_changed());
    if fog.was_redone || sources.is_busy(store) {
        sources.mark_all(store, fog.was_redone);
    } else {
        sources.mark_changes(store);
    }
    sources.redraw(store);
    #[cfg(feature = "replicon")]
    told.show(store, &sources.spaces);
    if !clock.is_restoring() {
        has_grown |= sources.explore(explored, store, &mut fog.grown);
    }
    // This comes after exploring, which it must have no part in.
    sources.show_everything(store);

    let spaces = &*sources.spaces;
    let has_moved = spaces
        .iter()
        .any(|(id, _)| store[id].iter().any(|(_, seen)| seen.is_dirty() && seen.has_moved()));
    let has_new_meaning = !spaces.added_maps.is_empty()
        || !spaces.removed_maps.is_empty()
        || sources.teams.has_local_changed
        || sources.current.is_changed();
    if has_moved || has_new_meaning {
        visible_tiles.set_changed();
    }
    if has_grown || has_new_meaning || fog.was_replaced {
        explored_tiles.set_changed();
    }
}

fn begin_update(store: &mut Store, spaces: &Spaces) {
    // A level that is built again within one update goes on from what was in sight of it.
    let mut carried = Vec::new();
    for &old in &spaces.removed_spaces {
        if let (Some(teams), Some(new)) = (store.get(old), spaces.find(&spaces[old].key)) {
            carried.extend(
                teams
                    .iter()
                    .map(|(team, seen)| (new, team, seen.carried_over(&spaces[old], &spaces[new]))),
            );
        }
    }
    store.follow(spaces, |_| default());
    for (id, _) in spaces.iter() {
        store[id].iter_mut().for_each(|(_, seen)| seen.begin_update());
    }
    for (id, team, seen) in carried {
        store[id].get_or_make(team, || seen);
    }
}

impl Sources<'_, '_> {
    fn blank(&self, id: SpaceId) -> Seen {
        Seen::new(Seen::extent_of(&self.spaces[id], &self.obstacles[id]))
    }

    /// Lets the fog of each world follow the ground that is loaded.
    fn fit_worlds(&self, store: &mut Store) {
        for (id, space) in self.spaces.iter().filter(|(_, space)| space.is_world()) {
            for (_, seen) in store[id].iter_mut() {
                seen.fit(Seen::extent_of(space, &self.obstacles[id]));
            }
        }
    }

    /// Starts the news of this update with what the game has revealed. Says whether it edited anything.
    fn take_in_edits(
        &self,
        explored: &mut Explored,
        store: &mut Store,
        fog: &mut FogChanges,
    ) -> bool {
        let is_replaced = fog.was_replaced || self.changes.follows_restore;
        let has_edits = explored.edits.has_new || is_replaced;
        let may_survey = has_edits || self.spaces.have_maps_changed();
        let had_waiting = !explored.waiting_edits().is_empty();

        if may_survey {
            explored.finish_edits(&self.spaces, &self.current, is_replaced);
        }

        let mut stale = SmallVec::<[SpaceKey; 8]>::from_iter(fog.grown.drain(..));
        if has_edits || may_survey && had_waiting {
            stale.extend(explored.records.keys().cloned());
            stale.sort_unstable();
            stale.dedup();
        }
        let mut has_changed = false;
        for key in &stale {
            let Some(record) = explored.records.get_mut(key) else { continue };
            let present = self.spaces.find(key);
            for (team, known) in record.teams.iter_mut().filter(|(_, known)| known.has_news()) {
                if let Some(id) = present {
                    for block in known.edited_blocks() {
                        // What is in sight must be explored again, and drawing must learn of the edit.
                        let seen = store[id].get_or_make(team, || self.blank(id));
                        seen.mark(Bounds::of_block(block));
                        seen.unsettle(Bounds::of_block(block));
                        has_changed = true;
                    }
                }
                let known = Arc::make_mut(known);
                if !known.forgotten.is_empty() {
                    fog.forgotten.push((key.clone(), team, known.forgotten.take()));
                }
                known.begin_update();
                if known.has_news() && fog.grown.last() != Some(key) {
                    fog.grown.push(key.clone());
                }
            }
        }
        if may_survey {
            for (id, _) in self.spaces.iter() {
                has_changed |= self.survey(id, explored, store);
            }
        }
        has_changed
    }

    /// Learns the walls of what was explored without being seen. Says whether there was any.
    fn survey(&self, id: SpaceId, explored: &mut Explored, store: &mut Store) -> bool {
        let space = &self.spaces[id];
        let obstacles = &self.obstacles[id];
        let Some(record) = explored.records.get_mut(&space.key) else { return false };
        let mut has_learnt = false;
        for (team, known) in record.teams.iter_mut() {
            if self.spaces.is_loading(id) || known.cells().unsurveyed.is_empty() {
                continue;
            }
            let cells = Arc::make_mut(known).cells_mut();
            let seen = store[id].get_or_make(team, || self.blank(id));
            let unsurveyed = cells.unsurveyed.take();
            for (block, word) in unsurveyed.blocks() {
                let loaded = word & obstacles.loaded_cells(block);
                let has_new_walls =
                    cells.walls.write(block, loaded, obstacles.walls_in(block)) != 0;
                if cells.terrain.learn(block, loaded, obstacles.terrain_in(block, loaded))
                    || has_new_walls
                {
                    seen.mark(Bounds::of_block(block));
                    has_learnt = true;
                }
                // Where a world has no map, the walls stay unknown until they are seen.
                space.for_each_map_in(Bounds::of_block(block), |map| {
                    if self.spaces[map].is_loading {
                        cells
                            .unsurveyed
                            .insert(block, word & self.spaces[map].footprint.own_cells(block));
                    }
                });
            }
        }
        has_learnt
    }

    fn mark_maps_for_those_who_see_all(&self, store: &mut Store, is_redone: bool) {
        if !is_redone && !self.spaces.have_maps_changed() {
            return;
        }
        for team in self.teams.sharing.seeing_all.iter() {
            for (_, map) in self.spaces.maps() {
                store[map.space]
                    .get_or_make(team, || self.blank(map.space))
                    .mark(map.footprint.cells());
            }
            for (id, _) in self.spaces.iter() {
                for (_, seen) in store[id].iter_mut().filter(|&(owner, _)| owner == team) {
                    // That also takes back the chunks which have gone.
                    let shown: Vec<_> = seen.pages().collect();
                    shown.into_iter().for_each(|cells| seen.mark(cells));
                }
            }
        }
    }

    /// Makes every tile of what was redone visible to the teams that see all.
    fn show_everything(&self, store: &mut Store) {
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

    /// Whether so many views have changed that to mark them would cost more than to redo everything.
    fn is_busy(&self, store: &Store) -> bool {
        let changed_count = self.changes.refreshed_observers.len() + self.changes.turns.len();
        let all_seen = || self.spaces.iter().flat_map(|(id, _)| store[id].iter());
        changed_count >= MANY_VIEWS
            && changed_count * 8 > self.observers.members().len()
            && changed_count * 32 > all_seen().map(|(_, seen)| seen.block_count()).sum()
    }

    fn unsettle_changed_walls(&self, store: &mut Store) {
        for (id, _) in self.spaces.iter() {
            for (_, seen) in store[id].iter_mut() {
                self.obstacles[id].changed_walls().areas().for_each(|cells| seen.unsettle(cells));
            }
        }
    }

    /// Has all fog redone from every view. With `is_relearnt`, the records are told all of it again.
    fn mark_all(&mut self, store: &mut Store, is_relearnt: bool) {
        self.stretches.clear();
        self.stretches.extend_from_slice(self.views.stretches());
        self.unsettle_changed_walls(store);
        let mut teams_by_space =
            SmallVec::<[TeamMask; 8]>::from_elem(default(), self.spaces.id_limit());
        for &Stretch { group, .. } in
            self.stretches.iter().filter(|stretch| self.spaces.contains(stretch.group.space))
        {
            teams_by_space[group.space.index()].0 |= self.teams.sharing.audience_of(group.team).0;
        }
        for (id, _) in self.spaces.iter() {
            for team in teams_by_space[id.index()].iter() {
                store[id].get_or_make(team, || self.blank(id));
            }
            for (_, seen) in store[id].iter_mut() {
                seen.mark_all();
                if is_relearnt {
                    seen.unsettle_all();
                }
            }
        }
    }

    /// Has the fog redone where a view or a wall has changed.
    fn mark_changes(&mut self, store: &mut Store) {
        let observers = self.observers.members();
        self.unsettle_changed_walls(store);
        for &area in &self.changes.vacated_views {
            self.mark_view(store, area);
        }

        for &slot in &self.changes.refreshed_observers {
            self.mark_view(store, observers[slot as usize].view_area(&self.views));
        }
        if self.is_any_dirty(store) {
            self.find_near(store);
            self.views.find_stretches(&self.near, &mut self.stretches);
        }
    }

    fn is_any_dirty(&self, store: &Store) -> bool {
        self.spaces.iter().any(|(id, _)| store[id].iter().any(|(_, seen)| seen.is_dirty()))
    }

    #[inline]
    fn mark_view(&self, store: &mut Store, (id, team, cells): (SpaceId, Team, Bounds)) {
        // The open ground has no fog.
        if id == SpaceId::OPEN_GROUND || !self.spaces.contains(id) {
            return;
        }
        let space = &self.spaces[id];
        for ally in self.teams.sharing.audience_of(team).iter() {
            let seen = store[id].get_or_make(ally, || self.blank(id));
            if !space.layout.wraps() {
                seen.mark(cells);
                continue;
            }
            for lap in space.layout.laps_onto(cells, space.layout.tiles()) {
                seen.mark(cells.shifted(lap));
            }
        }
    }

    /// Lists the slots of the observers whose views may touch what is dirty.
    fn find_near(&mut self, store: &Store) {
        let observers = self.observers.members();
        let sharing = &self.teams.sharing;
        let dirty_areas = || {
            self.spaces.iter().flat_map(|(id, space)| {
                store[id].iter().flat_map(move |(team, seen)| {
                    let copies = |cells| {
                        space.laps_in_extent(cells).map(move |lap| Bounds::shifted(cells, lap))
                    };
                    seen.dirty_areas()
                        .flat_map(copies)
                        .map(move |cells| (id, cells, sharing.sources_of(team)))
                })
            })
        };
        // With few observers, a look at each one costs less than a search from each dirty block.
        let block_count: u64 = dirty_areas().map(|(_, cells, _)| cells.blocks().area()).sum();
        if block_count <= 2 * observers.len() as u64 {
            return self.views.find(dirty_areas(), &mut self.near_marks, &mut self.near);
        }
        self.near.clear();
        for (slot, observer) in (0..).zip(observers) {
            let (id, team, cells) = observer.view_area(&self.views);
            let side = sharing.audience_of(team);
            let is_dirty =
                |(ally, seen): (Team, &Seen)| side.contains(ally) && seen.is_dirty_in(cells);
            if self.spaces[id].layout.wraps() || store[id].iter().any(is_dirty) {
                self.near.push(slot);
            }
        }
    }

    fn redraw(&mut self, store: &mut Store) {
        if !self.is_any_dirty(store) {
            return;
        }
        let mut work = 0;
        for Stretch { group, blocks } in
            self.stretches.iter().filter(|stretch| self.spaces.contains(stretch.group.space))
        {
            for ally in self.teams.sharing.audience_of(group.team).iter() {
                if let Some(seen) = store[group.space].get_mut(ally).filter(|seen| seen.is_dirty())
                {
                    seen.sources.push(blocks.clone());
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

    /// Adds what is in sight to what is explored, and says whether any of it was news.
    fn explore(
        &mut self,
        explored: &mut Explored,
        store: &mut Store,
        grown: &mut Vec<SpaceKey>,
    ) -> bool {
        let mut has_news = false;
        for (id, space) in self.spaces.iter() {
            let obstacles = &self.obstacles[id];
            let mut has_news_here = false;
            for (team, seen) in store[id].iter_mut().filter(|(_, seen)| seen.is_dirty()) {
                self.news.clear();
                seen.settle(&mut self.news);
                // A record that a snapshot shares is copied when it is borrowed, so that waits for a need.
                if !self.news.is_empty() {
                    let known = explored.record_of(space).team_mut(team);
                    has_news_here |= known.see(&self.news, obstacles);
                }
            }
            if has_news_here && !grown.contains(&space.key) {
                grown.push(space.key.clone());
            }
            has_news |= has_news_here;
        }
        self.news.shrink_to(1 << 14);
        has_news
    }
}
