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
    sight::{Alliances, Environment, ObserverIndex, ObserverState, Stretch, TargetState, TeamMask},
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
    /// The targets that go into that.
    unindexed: Vec<u32>,
    band_searchers: Vec<u32>,
    exact_searchers: Vec<u32>,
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
    pub makes_lists: bool,
}

enum Job<'a> {
    Views(&'a [Stretch]),
    Windows(&'a [u32]),
    Bands(&'a [u32]),
}

impl TargetSearch {
    /// Adds to `seen_by`, for each of `targets`, the sides of the `searchers` that see it.
    ///
    /// A target that an observer's side already sees is skipped, unless that observer lists it.
    pub fn run(
        &mut self,
        inputs: SearchInputs,
        index: &mut ObserverIndex,
        searchers: &[u32],
        targets: &[TargetState],
        seen_by: &mut [TeamMask],
    ) {
        let SearchInputs { environment, threads, .. } = inputs;
        let views = &*environment.views;
        self.buffers.iter_mut().for_each(SearchBuffers::clear);
        if searchers.is_empty() {
            return;
        }
        self.unindexed.clear();
        self.by_cell.fill(environment, targets, &mut self.unindexed);
        self.fill_bands(inputs, index, searchers, targets);
        views.find_stretches(searchers, &views.open, &mut self.stretches);
        if searchers.len() < inputs.observers.members().len() {
            // Hits are judged group by group, so those of one should come together.
            self.stretches
                .sort_unstable_by_key(|stretch| (stretch.group.team, stretch.group.interest));
        }
        self.exact_searchers.clear();
        if views.stretches().iter().any(|stretch| !stretch.group.sees_only_open_cells) {
            let is_exact = |slot: &&u32| !views.group_of(**slot).sees_only_open_cells;
            self.exact_searchers.extend(searchers.iter().filter(is_exact));
        }

        let count = searchers.len();
        let work =
            count.saturating_mul(WORK_PER_SEARCHER + self.tests_per_searcher * WORK_PER_TEST);
        if threads.count_for(work) > 1 {
            split_long(&mut self.stretches);
        }
        let Self { by_cell, by_band, stretches, exact_searchers, band_searchers, buffers, .. } =
            self;
        let share = |count: usize| threads.share_of(count, work);
        let jobs = (stretches.chunks(share(stretches.len())).map(Job::Views))
            .chain(exact_searchers.chunks(share(exact_searchers.len())).map(Job::Windows))
            .chain(band_searchers.chunks(share(band_searchers.len())).map(Job::Bands));
        let search = Search { inputs, by_cell, by_band, targets };
        threads.run(work, jobs, buffers, |buffers, job| {
            buffers.start_from(seen_by);
            match job {
                Job::Views(stretches) => search.search_views(stretches, buffers),
                Job::Windows(slots) => search.search_windows(slots, buffers),
                Job::Bands(slots) => search.search_bands(slots, buffers),
            }
        });
        for buffers in &*buffers {
            for (all, found) in seen_by.iter_mut().zip(&buffers.seen_by) {
                all.0 |= found.0;
            }
        }
        self.tests_per_searcher =
            buffers.iter().map(|buffers| buffers.test_count).sum::<usize>() / count;
    }

    /// Indexes the targets that have no place by cell, and chooses the observers that search for them.
    fn fill_bands(
        &mut self,
        inputs: SearchInputs,
        index: &mut ObserverIndex,
        searchers: &[u32],
        targets: &[TargetState],
    ) {
        self.band_searchers.clear();
        if self.unindexed.is_empty() {
            return;
        }
        let spaces = &*inputs.environment.spaces;
        let observers = inputs.observers.members();
        let typical = &observers[searchers[searchers.len() / 2] as usize];
        self.by_band.reset(typical.window().size().y);
        for &slot in &self.unindexed {
            let target = &targets[slot as usize];
            self.by_band.push(slot, target.space, target.cells(spaces));
        }
        self.by_band.sort();

        let has_seams = spaces.iter().any(|(_, space)| space.layout.wraps());
        if self.unindexed.len() < searchers.len() / 16 && !has_seams {
            // A few buildings must not cost every unit a search.
            let large = self.unindexed.iter().map(|&slot| &targets[slot as usize]);
            index.find(
                large.map(|target| (target.space, target.cells(spaces), TeamMask::ALL)),
                &mut self.band_searchers,
            );
            return;
        }
        // Neighbours find the shapes and the targets that they share in the cache.
        self.band_searchers.extend(searchers);
        self.band_searchers.sort_by_cached_key(|&slot| {
            let cell = observers[slot as usize].vision.cell();
            (cell.y >> 4, cell.x)
        });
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
