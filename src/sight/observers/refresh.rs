//! Finds the observers whose views are stale, and shares them out among threads.

use bevy::{prelude::*, tasks::ComputeTaskPool};

use super::{ObserverState, state::Stale, view::ViewBuffers};
use crate::{
    placement::Roster,
    sight::{Environment, SightChanges, rule::Surroundings},
};

/// With fewer observers to redo, waking other threads costs more than it saves.
const WORTH_SHARING: usize = 256;

#[derive(Resource)]
pub(crate) struct Threads {
    pub is_parallel: bool,
}

impl ObserverState {
    /// Makes stale whatever a change in its window calls for.
    #[inline]
    fn look_around(&mut self, around: Surroundings, changes: &mut SightChanges) {
        let (window, relit) = (self.window(), &around.light.changed);
        if self.stale == Stale::Cast || around.obstacles.have_casts_changed_in(window) {
            self.vacate(changes);
            self.extent = self.vision.cast_disc().extent();
            changes.mark(self.vision.map, self.window());
        } else if around.light.has_ambient_changed
            || around.obstacles.changed_haze().touches(window)
            || around.obstacles.have_shapes_changed_in(window)
        {
            self.stale = Stale::View;
            changes.mark(self.vision.map, window);
        } else if relit.touches(window) {
            if self.open.occupied().any(|(block, _)| relit.has(block)) {
                self.stale = Stale::View;
            }
        } else {
            return;
        }
        self.changed_in = changes.update;
    }
}

pub(crate) fn refresh_observers(
    mut observers: ResMut<Roster<ObserverState>>,
    mut changes: ResMut<SightChanges>,
    (environment, threads): (Environment, Res<Threads>),
    mut buffers: Local<Vec<ViewBuffers>>,
) {
    if !changes.has_any {
        return;
    }
    let observers = observers.bypass_change_detection().members_mut();
    let (changes, environment) = (changes.bypass_change_detection(), &environment);
    for (slot, observer) in (0..).zip(&mut *observers) {
        observer.look_around(environment.of(observer.vision.map), changes);
        if observer.stale != Stale::Nothing {
            changes.refreshed_observers.push(slot);
        }
    }

    let stale = &changes.refreshed_observers;
    let pool =
        ComputeTaskPool::try_get().filter(|_| threads.is_parallel && stale.len() >= WORTH_SHARING);
    // The calling thread works too.
    let thread_count = pool.map_or(1, |pool| pool.thread_num() + 1);
    let buffer_count = buffers.len().max(thread_count);
    buffers.resize_with(buffer_count, default);
    let Some(pool) = pool else {
        return stale
            .iter()
            .for_each(|&slot| buffers[0].refresh(&mut observers[slot as usize], environment));
    };
    pool.scope(|scope| {
        let shares = observers.chunks_mut(observers.len().div_ceil(thread_count));
        for (share, buffers) in shares.zip(&mut *buffers) {
            scope.spawn(
                async move { share.iter_mut().for_each(|it| buffers.refresh(it, environment)) },
            );
        }
    });
}
