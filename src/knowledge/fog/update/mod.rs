//! Brings the fog up to date, once in each sight update.
//!
//! 1. Find out whether the game has replaced a resource, and follow the maps that came and went.
//! 2. Make the game's edits (`explore.rs`).
//! 3. Mark the blocks in which a view changed, and redo them from the views (`redraw.rs`).
//! 4. Add what is in sight to what is explored (`explore.rs`).
//!
//! While a snapshot is restored, steps 2 and 4 are left out, so that `Explored` stays as it was saved.

mod explore;
mod redraw;

use std::sync::atomic::{AtomicUsize, Ordering};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Relocation,
    visible::{Seen, Store},
};
use crate::{
    grid::SparseSet,
    knowledge::{Explored, VisibleTiles},
    obstacles::Obstacles,
    placement::Roster,
    schedule::clock::Clock,
    sight::{ObserverState, ResolvedMap, SightChanges, Stretch, Team, Teams, Views},
    space::{PerSpace, SpaceId, SpaceKey, Spaces},
    support::threads::Threads,
};

/// What happened to the fog in this update, for the other memories and for drawing.
#[derive(Resource, Default)]
pub(crate) struct FogChanges {
    /// The game has reset `Explored`.
    pub was_reset: bool,
    /// The game has reset `Explored`, or put another value in its place.
    pub was_replaced: bool,
    /// The explored cells that the game has made a team forget.
    pub forgotten: Vec<(SpaceKey, Team, SparseSet)>,
    /// Everything was worked out afresh, also for the teams that see nothing.
    pub was_redone: bool,
    /// The named maps whose fog has moved to another place.
    pub relocations: Vec<Relocation>,
    /// The stamp that `Explored` and `VisibleTiles` were left with.
    stamp: usize,
    /// The spaces whose records list news, which the next update must drop.
    spaces_with_news: Vec<SpaceKey>,
}

/// Returns a unique id for an update, among all the apps of the process. It is never 0.
fn new_stamp() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What the fog is made from, and the buffers that its update reuses.
#[derive(SystemParam)]
pub(crate) struct FogUpdate<'w, 's> {
    spaces: Res<'w, Spaces>,
    obstacles: Res<'w, PerSpace<Obstacles>>,
    teams: Res<'w, Teams>,
    current: Res<'w, ResolvedMap>,
    changes: Res<'w, SightChanges>,
    observers: Res<'w, Roster<ObserverState>>,
    views: Res<'w, Views>,
    threads: Res<'w, Threads>,
    /// The slots of the observers whose views may touch a dirty block.
    near: Local<'s, Vec<u32>>,
    /// A buffer for `Views::find`.
    near_marks: Local<'s, Vec<u64>>,
    /// The parts of `views` that the dirty blocks are redone from.
    stretches: Local<'s, Vec<Stretch>>,
    /// The cells that one team may not have explored yet, by block.
    news: Local<'s, Vec<(IVec2, u64)>>,
}

pub(crate) fn update_fog(
    mut visible_tiles: ResMut<VisibleTiles>,
    mut explored_tiles: ResMut<Explored>,
    mut fog: ResMut<FogChanges>,
    mut update: FogUpdate,
    clock: Res<Clock>,
    #[cfg(feature = "replicon")] mut told: ResMut<super::ToldFog>,
) {
    // Both count as changed only if a game would find a difference.
    let visible = visible_tiles.bypass_change_detection();
    let explored = explored_tiles.bypass_change_detection();
    let spaces = &*update.spaces;

    // Follow the resources and the maps.
    update.follow_resources(visible, explored, &mut fog);
    let store = visible.store_mut();
    follow_spaces(store, spaces);
    update.fit_worlds(store);
    fog.relocations.clear();
    fog.forgotten.clear();
    if fog.was_replaced || spaces.have_maps_changed() {
        let is_replaced = fog.was_replaced;
        explored.follow_maps(spaces, is_replaced, &mut fog.relocations);
    }

    // Make the game's edits.
    let mut has_explored_changed = false;
    if !clock.is_restoring() {
        #[cfg(feature = "replicon")]
        told.reveal(explored, spaces);
        has_explored_changed |= update.take_in_edits(explored, store, &mut fog);
    }

    // Redo what is in sight.
    update.mark_for_teams_seeing_all(store, fog.was_redone);
    #[cfg(feature = "replicon")]
    told.mark(store, spaces, &update.obstacles, fog.was_redone || spaces.have_maps_changed());
    if fog.was_redone || update.is_full_redraw_cheaper(store) {
        update.mark_all(store, fog.was_redone);
    } else {
        update.mark_changes(store);
    }
    update.redraw(store);
    #[cfg(feature = "replicon")]
    told.show(store, &update.spaces);

    // Explore it. A team that sees everything explores only what its observers see, so its
    // other tiles are added afterwards.
    if !clock.is_restoring() {
        has_explored_changed |= update.explore(explored, store, &mut fog.spaces_with_news);
    }
    update.show_everything(store);

    let has_visible_changed =
        update.all_seen(store).any(|seen| seen.is_dirty() && seen.has_changed());
    let have_scopes_changed = update.have_scopes_changed();
    if has_visible_changed || have_scopes_changed {
        visible_tiles.set_changed();
    }
    if has_explored_changed || have_scopes_changed || fog.was_replaced {
        explored_tiles.set_changed();
    }
}

/// Gives each space that came a place in the store, and clears the marks of the last update.
fn follow_spaces(store: &mut Store, spaces: &Spaces) {
    // A level that is built again within one update goes on from what was in sight of it.
    let mut carried = Vec::new();
    for &old in &spaces.removed_spaces {
        let Some(teams) = store.get(old) else { continue };
        let Some(new) = spaces.find(&spaces[old].key) else { continue };
        for (team, seen) in teams.iter() {
            carried.push((new, team, seen.carried_over(&spaces[old], &spaces[new])));
        }
    }

    store.follow(spaces, |_| default());
    for (id, _) in spaces.iter() {
        for (_, seen) in store[id].iter_mut() {
            seen.begin_update();
        }
    }

    for (id, team, seen) in carried {
        store[id].get_or_make(team, || seen);
    }
}

impl FogUpdate<'_, '_> {
    /// What a team sees in a space. It starts empty the first time that it is needed.
    #[inline]
    fn seen_of<'a>(&self, store: &'a mut Store, id: SpaceId, team: Team) -> &'a mut Seen {
        let blank = || Seen::new(Seen::extent_of(&self.spaces[id], &self.obstacles[id]));
        store[id].get_or_make(team, blank)
    }

    /// What each team sees in each space that is present.
    fn all_seen<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = &'a Seen> {
        self.spaces.iter().flat_map(move |(id, _)| store[id].iter()).map(|(_, seen)| seen)
    }

    /// Finds out which resources the game has replaced, and readies both for this update.
    ///
    /// Each update leaves a new stamp on both. So a value with another stamp was put there by the game.
    fn follow_resources(
        &self,
        visible: &mut VisibleTiles,
        explored: &mut Explored,
        fog: &mut FogChanges,
    ) {
        let is_first_update = fog.stamp == 0;
        let is_visible_replaced = is_first_update || visible.stamp != fog.stamp;
        fog.was_replaced = is_first_update || explored.stamp != fog.stamp;
        fog.was_reset = explored.is_reset_pending();
        fog.was_redone = fog.was_replaced
            || is_visible_replaced
            || self.teams.has_sharing_changed
            || self.changes.follows_restore;
        fog.stamp = new_stamp();

        if is_visible_replaced {
            *visible = default();
        }
        visible.stamp = fog.stamp;
        visible.atlas.set_defaults(&self.current, self.teams.local, &self.spaces);
        visible.atlas.follow(&self.spaces, is_visible_replaced);

        explored.stamp = fog.stamp;
        explored.atlas.set_defaults(&self.current, self.teams.local, &self.spaces);
        explored.windows.close_all();
    }

    /// Whether a [`FogScope`](crate::FogScope) may stand for another map or team than in the last update.
    fn have_scopes_changed(&self) -> bool {
        !self.spaces.added_maps.is_empty()
            || !self.spaces.removed_maps.is_empty()
            || self.teams.has_local_changed
            || self.current.is_changed()
    }

    /// Lets the fog of each world follow the ground that is loaded.
    fn fit_worlds(&self, store: &mut Store) {
        for (id, space) in self.spaces.iter().filter(|(_, space)| space.is_world()) {
            for (_, seen) in store[id].iter_mut() {
                seen.fit(Seen::extent_of(space, &self.obstacles[id]));
            }
        }
    }
}
