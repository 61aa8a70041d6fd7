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

impl ObserverState {
    /// Makes stale whatever a change in its window calls for.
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
                || obstacles.have_masks_changed_in(window)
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
            if views.get(self.view).iter().any(|part| relit.has(part.block)) {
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
        blocks * (8 + 16 * usize::from(self.stale == Stale::Cast) + 64 * usize::from(is_by_cell))
    }
}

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
    // A view that is stale for another reason too is replaced below.
    surroundings.p1().turn(&mut changes.turns, &threads);
    surroundings.p1().follow_spaces(&spaces, &obstacles);
    if index.follow(&observers) {
        surroundings
            .p1()
            .follow(observers.members_mut().iter_mut().map(|observer| &mut observer.view));
    }

    list_candidates(&observers, index, changes, &mut candidates);
    let observers = observers.members_mut();
    if viewers.is_empty() {
        viewers.push(default());
    }

    let environment = &surroundings.p0();
    let mut work = 0;

    for batch in candidates.chunks(64) {
        cache::warm_up(batch.iter().map(|&slot| observers[slot as usize].touch()));

        for &slot in batch {
            let observer = &mut observers[slot as usize];
            observer.look_around(environment, changes, &mut viewers[0]);
            if observer.stale != Stale::Nothing {
                changes.refreshed_observers.push(slot);
                work = observer.work().saturating_add(work);
            }
        }
    }

    // Long jobs fill their batches of casts.
    let stale = &changes.refreshed_observers;
    let share = stale.len().div_ceil(threads.count_for(work)).max(1);
    threads.run(work, stale.chunks(share), &mut viewers, |viewer, slots| {
        viewer.refresh(slots, observers, environment);
    });

    let views = &mut *surroundings.p1();

    for viewer in &mut viewers {
        viewer.take_views(views, |views, new, blocks| {
            let observer = &mut observers[new.slot as usize];
            observer.modifiers = new.modifiers;
            observer.limits = new.limits;
            let is_recast = std::mem::replace(&mut observer.stale, Stale::Nothing) == Stale::Cast;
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

/// The slots, in order, of the observers that changed or may have a change in their window.
fn list_candidates(
    observers: &Roster<ObserverState>,
    index: &mut ObserverIndex,
    changes: &SightChanges,
    slots: &mut Vec<u32>,
) {
    let Some(places) = &changes.changed_surroundings else {
        slots.clear();
        return slots.extend(0..observers.members().len() as u32);
    };
    index.find(places.iter().copied(), slots);
    slots.extend(changes.edited_observers.iter().flat_map(|&entity| observers.slots_of(entity)));
    // These are a few runs that are in order already, which the stable sort is fastest on.
    slots.sort();
    slots.dedup();
}
