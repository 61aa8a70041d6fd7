//! Finds the targets that each observer sees, so that work follows neighbours and not pairs.
//!
//! Most targets are bits on a *board*, with the alignment of an observer's open cells. One AND for
//! each 8 × 8 block then leaves only the cells that are both open and occupied:
//!
//! ```text
//! open cells    board        candidates
//! . x x x .     a . . . .    . . . . .     a is out of range, and d is behind the wall.
//! x x O x x  &  . . . b c =  . . . b c     b is plainly in range, which settles it.
//! . x # x .     . . . . .    . . . . .     c is right on the rim, and gets the whole rule.
//! . . . . .     . . d . .    . . . . .
//! ```
//!
//! Each team has a board of its own, and strikes off what it has seen. So in an army, the first few
//! observers do nearly all the work. Large targets, and those off any map, are found through a
//! [`BandIndex`], and always get the whole rule.

use bevy::prelude::*;

use super::{
    band_index::BandIndex,
    cell_index::CellIndex,
    pairs::{Search, SearchBuffers},
};
use crate::{
    placement::Roster,
    sight::{Alliances, Environment, ObserverState, Stretch, TargetState, TeamMask},
    threads::Threads,
};

// About how many nanoseconds it takes to search for one observer, and to test one pair.
const WORK_PER_SEARCHER: usize = 25;
const WORK_PER_TEST: usize = 12;

/// The indices and buffers of a search. Each run fills them anew.
#[derive(Default)]
pub(crate) struct TargetSearch {
    by_cell: CellIndex,
    by_band: BandIndex,
    /// The searchers with neighbours together, from [`sort_by_place`].
    by_place: Vec<u64>,
    sorted_searchers: Vec<u32>,
    stretches: Vec<Stretch>,
    buffers: Vec<SearchBuffers>,
    /// In the last run. It is the best guide to how much work the next one is.
    tests_per_searcher: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct SearchInputs<'a> {
    pub environment: &'a Environment<'a>,
    pub alliances: &'a Alliances,
    pub observers: &'a Roster<ObserverState>,
    pub threads: &'a Threads,
}

enum Job<'a> {
    Views(&'a [Stretch]),
    Windows(&'a [u32]),
}

impl TargetSearch {
    /// Adds to `seen_by`, for each of `targets`, the sides of the `searchers` that see it.
    ///
    /// A target that an observer's side already sees is skipped, unless that observer lists it.

    pub fn run(
        &mut self,
        inputs: SearchInputs,
        searchers: &[u32],
        targets: &[TargetState],
        makes_lists: bool,
        seen_by: &mut [TeamMask],
    ) {
        let SearchInputs { environment, threads, .. } = inputs;
        let observers = inputs.observers.members();
        let Self { by_cell, by_band, by_place, sorted_searchers, stretches, buffers, .. } = self;
        buffers.iter_mut().for_each(SearchBuffers::clear);
        let Some(&typical) = searchers.get(searchers.len() / 2) else { return };
        let typical = &observers[typical as usize];
        let count = searchers.len();
        by_band.reset(typical.window().size().y);
        by_cell.fill(environment, targets, |index, target| {
            by_band.push(index, target.space, target.cells(&environment.spaces));
        });
        by_band.sort();
        let mut searchers = searchers;
        if by_band.count() > count / 4 {
            environment.obstacles(typical.vision.space).warm_up(count);
            sort_by_place(observers, searchers, by_place);
            sorted_searchers.clear();
            sorted_searchers.extend(by_place.iter().map(|&key| key as u32));
            searchers = sorted_searchers;
        }

        let search = Search { inputs, by_cell, by_band, targets, makes_lists };
        environment.views.find_stretches(searchers, stretches);
        let has_windows = by_band.count() > 0
            || stretches.iter().any(|stretch| !stretch.group.sees_only_open_cells);
        let work =
            count.saturating_mul(WORK_PER_SEARCHER + self.tests_per_searcher * WORK_PER_TEST);
        if threads.count_for(work) > 1 {
            split_long(stretches);
        }
        let views = stretches.chunks(threads.share_of(stretches.len(), work)).map(Job::Views);
        let searchers = if has_windows { searchers } else { &[] };
        let windows = searchers.chunks(threads.share_of(count, work)).map(Job::Windows);
        threads.run(work, views.chain(windows), buffers, |buffers, job| {
            buffers.start_from(seen_by);
            match job {
                Job::Views(stretches) => search.search_views(stretches, buffers),
                Job::Windows(slots) => search.search_windows(slots, buffers),
            }
        });
        for found in buffers.iter().map(|buffer| &buffer.seen_by) {
            seen_by.iter_mut().zip(found).for_each(|(all, found)| all.0 |= found.0);
        }

        self.tests_per_searcher =
            buffers.iter().map(|buffer| buffer.test_count).sum::<usize>() / count;
    }

    /// What the last run listed, each as the slot of an observer and the index of a target.
    pub(super) fn sightings(&self) -> impl Iterator<Item = &[(u32, u32)]> + Clone {
        self.buffers.iter().map(|buffers| &buffers.sightings[..])
    }
}

/// Cuts stretches into pieces that threads can share.
fn split_long(stretches: &mut Vec<Stretch>) {
    const LONGEST: usize = 256;
    for Stretch { group, blocks } in std::mem::take(stretches) {
        for start in blocks.clone().step_by(LONGEST) {
            stretches.push(Stretch { group, blocks: start..blocks.end.min(start + LONGEST) });
        }
    }
}

/// Lists slots in the low half of each key, with neighbours together. They then find the shapes and
/// targets that they share in the cache.
fn sort_by_place(observers: &[ObserverState], slots: &[u32], keys: &mut Vec<u64>) {
    keys.clear();
    keys.extend(slots.iter().map(|&slot| {
        let cell = observers[slot as usize].vision.cell();
        u64::from((cell.y >> 4) as u16) << 48 | u64::from(cell.x as u16) << 32 | u64::from(slot)
    }));
    keys.sort_unstable();
}
