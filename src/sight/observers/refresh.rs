//! Finds the observers whose views are stale, and shares them out among threads.

use bevy::prelude::*;

use super::{ObserverIndex, ObserverState, Views, state::Stale, viewer::Viewer};
use crate::{
    obstacles::Obstacles,
    placement::Roster,
    sight::{Environment, SightChanges},
    space::{PerSpace, Spaces},
    support::{cache, threads::Threads},
};

/// How many observers are brought into the cache together.
const BATCH: usize = 64;

// About how many nanoseconds one block of a view takes, and what a cast and a test of each cell add.
const WORK_PER_BLOCK: usize = 8;
const WORK_PER_CAST_BLOCK: usize = 16;
const WORK_PER_TESTED_BLOCK: usize = 64;

impl ObserverState {
    /// Looks for changed obstacles and light in its window, and notes how much of its view they
    /// make stale.
    #[inline]
    fn look_around(
        &mut self,
        environment: &Environment,
        changes: &mut SightChanges,
        viewer: &mut Viewer,
    ) {
        let around = environment.of(self.vision.space);
        let views = &*environment.views;
        let window = self.window();
        let obstacles = around.obstacles;
        let relit = &around.light.changed;
        let have_masks_changed = || {
            around.light.has_ambient_changed
                || obstacles.changed_ground().touches(window)
                || obstacles.have_shapes_or_screens_changed_in(window)
        };

        if self.stale == Stale::Cast || obstacles.have_casts_changed_in(window) {
            // Most doors that move are behind another wall. Finding that out saves redoing fog and
            // targets, unless those are redone anyway.
            let is_hidden = !changes.is_everywhere()
                && self.stale == Stale::Nothing
                && self.modifiers.goes_only_by_cast()
                && !(have_masks_changed() || obstacles.have_bounds_changed_in(window))
                && viewer.casts_the_same(self, environment);
            if is_hidden {
                changes.mark_all_but_tiles(self.vision.space, window);
            } else {
                self.vacate(changes, views);
                self.extent = self.vision.cast_disc().extent();
                if obstacles.have_bounds_changed() {
                    changes.mark(self.vision.space, self.window());
                }
            }
        } else if have_masks_changed() {
            self.stale = Stale::View;
            changes.mark_view(self, views);
        } else if relit.touches(window) {
            if views.get(self.view).iter().any(|view_block| relit.has(view_block.block)) {
                self.stale = Stale::View;
            }
        } else {
            return;
        }
        self.changed_in = changes.update;
        self.moved_in = changes.update;
    }

    /// About how many nanoseconds its refresh takes.
    #[inline]
    fn work(&self) -> usize {
        let blocks = (self.extent as usize / 4).clamp(3, 64).pow(2);
        let is_by_cell = self.modifiers.varies_range() | self.modifiers.is_shaded | self.is_copy();
        let for_cast = WORK_PER_CAST_BLOCK * usize::from(self.stale == Stale::Cast);
        let for_tests = WORK_PER_TESTED_BLOCK * usize::from(is_by_cell);
        blocks * (WORK_PER_BLOCK + for_cast + for_tests)
    }
}

/// Makes a new view for each observer whose view is stale.
pub(crate) fn refresh_observers(
    mut observers: ResMut<Roster<ObserverState>>,
    mut index: ResMut<ObserverIndex>,
    mut changes: ResMut<SightChanges>,
    mut surroundings: ParamSet<(Environment, ResMut<Views>)>,
    (spaces, obstacles): (Res<Spaces>, Res<PerSpace<Obstacles>>),
    threads: Res<Threads>,
    mut viewers: Local<Vec<Viewer>>,
    mut candidates: Local<Vec<u32>>,
) {
    if !changes.has_any {
        return;
    }
    let index = &mut *index;
    let changes = &mut *changes;

    let mut views = surroundings.p1();
    // A view that is stale for another reason too is replaced below.
    views.turn(&mut changes.turns, &threads);
    views.follow_spaces(&spaces, &obstacles);
    if index.follow(&observers) {
        views.follow(observers.members_mut().iter_mut().map(|observer| &mut observer.view));
    }

    list_candidates(&observers, index, changes, &mut candidates);
    let observers = observers.members_mut();
    if viewers.is_empty() {
        viewers.push(default());
    }
    let environment = &surroundings.p0();
    let work = find_stale(&candidates, observers, environment, changes, &mut viewers[0]);

    // Each thread gets one long job, so that its batches of casts are full.
    let stale = &changes.refreshed_observers;
    let share = stale.len().div_ceil(threads.count_for(work)).max(1);
    threads.run(work, stale.chunks(share), &mut viewers, |viewer, slots| {
        viewer.refresh(slots, observers, environment);
    });

    store_views(&mut viewers, observers, &mut surroundings.p1(), index, changes);
}

/// Lists, in order, the slots of the observers that changed or may have a change in their window.
fn list_candidates(
    observers: &Roster<ObserverState>,
    index: &mut ObserverIndex,
    changes: &SightChanges,
    slots: &mut Vec<u32>,
) {
    let Some(places) = &changes.changed_surroundings else {
        slots.clear();
        slots.extend(0..observers.members().len() as u32);
        return;
    };
    index.find(places.iter().copied(), slots);
    slots.extend(changes.edited_observers.iter().flat_map(|&entity| observers.slots_of(entity)));
    // The slots are a few runs that are in order already, which the stable sort is fastest on.
    slots.sort();
    slots.dedup();
}

/// Adds the candidates whose views are stale to [`SightChanges::refreshed_observers`].
///
/// Returns about how many nanoseconds their refresh takes.
#[inline]
fn find_stale(
    candidates: &[u32],
    observers: &mut [ObserverState],
    environment: &Environment,
    changes: &mut SightChanges,
    viewer: &mut Viewer,
) -> usize {
    let mut work = 0;
    for batch in candidates.chunks(BATCH) {
        cache::warm_up(batch.iter().map(|&slot| observers[slot as usize].touch()));
        for &slot in batch {
            let observer = &mut observers[slot as usize];
            observer.look_around(environment, changes, viewer);
            if observer.stale != Stale::Nothing {
                changes.refreshed_observers.push(slot);
                work = observer.work().saturating_add(work);
            }
        }
    }
    work
}

/// Moves the views that the threads have made into [`Views`], and marks what each new cast may see.
#[inline]
fn store_views(
    viewers: &mut [Viewer],
    observers: &mut [ObserverState],
    views: &mut Views,
    index: &mut ObserverIndex,
    changes: &mut SightChanges,
) {
    for viewer in viewers {
        viewer.take_views(views, |views, new, blocks| {
            let observer = &mut observers[new.slot as usize];
            let is_recast = observer.stale == Stale::Cast;
            observer.stale = Stale::Nothing;
            observer.modifiers = new.modifiers;
            observer.limits = new.limits;
            views.set(new.slot, observer.profile(), is_recast, blocks);
            if is_recast {
                index.place(new.slot as usize, observer);
                changes.mark_view(observer, views);
            }
        });
    }
    views.finish_enrolment();
    views.pack_if_scattered();
}
