//! Finds the observers whose views are stale, and shares them out among threads.

use bevy::prelude::*;

use super::{ObserverIndex, ObserverState, state::Stale, view::ViewBuffers};
use crate::{
    placement::Roster,
    sight::{Environment, SightChanges, TeamMask, rule::Surroundings},
    threads::Threads,
};

impl ObserverState {
    /// Makes stale whatever a change in its window calls for.
    #[inline]
    fn look_around(
        &mut self,
        around: Surroundings,
        changes: &mut SightChanges,
        buffers: &mut ViewBuffers,
    ) {
        let window = self.window();
        let obstacles = around.obstacles;
        let relit = &around.light.changed;
        let have_masks_changed = || {
            around.light.has_ambient_changed
                || obstacles.changed_ground().touches(window)
                || obstacles.changed_haze().touches(window)
                || obstacles.have_shapes_changed_in(window)
        };
        if self.stale == Stale::Cast || obstacles.have_casts_changed_in(window) {
            // Most doors that move are behind another wall. Finding that out saves redoing fog and
            // targets, unless those are redone anyway.
            let is_hidden = !changes.is_everywhere()
                && self.stale == Stale::Nothing
                && self.modifiers.goes_only_by_cast()
                && !(have_masks_changed() || obstacles.have_bounds_changed_in(window))
                && buffers.casts_the_same(self, around);
            if is_hidden {
                changes.mark_all_but_tiles(self.vision.space, window);
            } else {
                self.vacate(changes);
                self.extent = self.vision.cast_disc().extent();
                if obstacles.have_bounds_changed() {
                    changes.mark(self.vision.space, self.window());
                }
            }
        } else if have_masks_changed() {
            self.stale = Stale::View;
            changes.mark_view(self);
        } else if relit.touches(window) {
            if self.open.occupied().any(|(block, _)| relit.has(block)) {
                self.stale = Stale::View;
            }
        } else {
            return;
        }
        (self.changed_in, self.moved_in) = (changes.update, changes.update);
    }

    /// About how many nanoseconds its refresh takes.
    #[inline]
    fn work(&self) -> usize {
        let blocks = (self.extent as usize / 4 + 1).min(64).pow(2);
        let is_by_cell = self.modifiers.varies_range() | self.modifiers.is_shaded;
        blocks * (8 + 16 * usize::from(self.stale == Stale::Cast) + 64 * usize::from(is_by_cell))
    }
}

pub(crate) fn refresh_observers(
    (mut observers, mut index): (ResMut<Roster<ObserverState>>, ResMut<ObserverIndex>),
    mut changes: ResMut<SightChanges>,
    (environment, threads): (Environment, Res<Threads>),
    (mut buffers, mut candidates): (Local<Vec<ViewBuffers>>, Local<Vec<u32>>),
    mut recast: Local<Vec<u32>>,
) {
    if !changes.has_any {
        return;
    }
    let roster = observers.bypass_change_detection();
    let index = index.bypass_change_detection();
    let changes = changes.bypass_change_detection();
    let environment = &environment;
    list_candidates(roster, index, changes, &mut candidates);

    let observers = roster.members_mut();
    let mut work = 0;
    if buffers.is_empty() {
        buffers.push(default());
    }
    recast.clear();
    for batch in candidates.chunks(ObserverState::BATCH) {
        ObserverState::warm_up(batch.iter().map(|&slot| &observers[slot as usize]), |_| []);
        for &slot in batch {
            let observer = &mut observers[slot as usize];
            observer.look_around(environment.of(observer.vision.space), changes, &mut buffers[0]);
            if observer.stale != Stale::Nothing {
                changes.refreshed_observers.push(slot);
                work = observer.work().saturating_add(work);
            }
            if observer.stale == Stale::Cast {
                index.place(slot as usize, observer);
                recast.push(slot);
            }
        }
    }

    // Each job has the stretch of the roster that its slots lie in.
    let stale = &changes.refreshed_observers;
    let mut rest = &mut *observers;
    let mut first = 0;
    let jobs = stale.chunks(threads.share_of(stale.len(), work)).map(|slots| {
        let end = slots[slots.len() - 1] as usize + 1;
        let stretch = rest.split_off_mut(..end - first).expect("the slots are in order");
        (slots, stretch, std::mem::replace(&mut first, end))
    });
    threads.run(work, jobs, &mut buffers, |buffers, (slots, stretch, first)| {
        for batch in slots.chunks(ObserverState::BATCH) {
            let states = batch.iter().map(|&slot| &stretch[slot as usize - first]);
            ObserverState::warm_up(states, |state| [&state.open, &state.view]);
            for &slot in batch {
                buffers.refresh(&mut stretch[slot as usize - first], environment);
            }
        }
    });

    recast.iter().for_each(|&slot| changes.mark_view(&observers[slot as usize]));
}

/// The slots, in order, of the observers that changed or may have a change in their window.
fn list_candidates(
    observers: &Roster<ObserverState>,
    index: &mut ObserverIndex,
    changes: &SightChanges,
    slots: &mut Vec<u32>,
) {
    index.follow(observers);
    let Some(places) = &changes.changed_surroundings else {
        slots.clear();
        return slots.extend(0..observers.members().len() as u32);
    };
    index.find(places.iter().map(|&(map, cells)| (map, cells, TeamMask::ALL)), slots);
    let edited = changes.edited_observers.iter().filter_map(|&entity| observers.slot(entity));
    slots.extend(edited.map(|slot| slot as u32));
    // These are a few runs that are in order already, which the stable sort is fastest on.
    slots.sort();
    slots.dedup();
}
