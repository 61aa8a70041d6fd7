//! Finds the targets that each observer sees, so that work follows neighbours and not pairs.
//!
//! Targets that are points on a map are a bit grid with the alignment of an observer's open cells.
//! One AND for each 8 × 8 block then leaves only the cells that are both open and occupied:
//!
//! ```text
//! open cells    targets      candidates
//! . x x x .     a . . . .    . . . . .     a is out of range, and d is behind the wall.
//! x x O x x  &  . . . b c =  . . . b c     b is plainly in range, which settles it.
//! . x # x .     . . . . .    . . . . .     c is near the rim, and gets the whole rule.
//! . . . . .     . . d . .    . . . . .
//! ```
//!
//! The other targets are found through a [`BandIndex`], and always get the whole rule.

use bevy::prelude::*;

use super::{band_index::BandIndex, cell_index::CellIndex};
use crate::{
    sight::{Alliances, Environment, ObserverState, TargetState, TeamMask, Vision},
    threads::Threads,
};

/// How many observers are searched together.
const BATCH: usize = 64;

// About how many nanoseconds it takes to search for one observer, and to apply the whole rule.
const WORK_PER_SEARCHER: usize = 40;
const WORK_PER_TEST: usize = 40;

/// The indices and buffers of a search. Each run fills them anew.
#[derive(Default)]
pub(crate) struct TargetSearch {
    by_cell: CellIndex,
    by_band: BandIndex,
    /// The searchers with neighbours together, from [`sort_by_place`].
    by_place: Vec<u64>,
    sorted_searchers: Vec<u32>,
    buffers: Vec<SearchBuffers>,
    /// In the last run. It is the best guide to how much work the next one is.
    tests_per_searcher: usize,
}

/// One thread's buffers and results.
#[derive(Default)]
struct SearchBuffers {
    /// By target. It is empty until the thread has a job.
    seen_by: Vec<TeamMask>,
    /// By the first target of a cell: the teams known to see all of them.
    seen_by_all: Vec<TeamMask>,
    /// For one batch: an observer's slot, and the first target of a cell.
    candidates: Vec<(u32, u32)>,
    /// For one observer: the targets from `by_band`.
    in_window: Vec<u32>,
    /// The lists of some observers, one after another, and each one's slot and length.
    listed: Vec<Entity>,
    lists: Vec<(u32, usize)>,
    test_count: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct SearchInputs<'a> {
    pub environment: &'a Environment<'a>,
    pub alliances: &'a Alliances,
    pub observers: &'a [ObserverState],
    pub threads: &'a Threads,
}

impl TargetSearch {
    /// Adds to `seen_by`, for each of `targets`, the sides of the `searchers` that see it.
    ///
    /// A target that an observer's side already sees is skipped, unless it is `listed_as` an entity by
    /// that observer. That gets the observer's slot, then the target's index.
    pub fn run(
        &mut self,
        inputs: SearchInputs,
        searchers: &[u32],
        targets: &[TargetState],
        seen_by: &mut [TeamMask],
        listed_as: impl Fn(usize, usize) -> Option<Entity> + Sync,
    ) {
        let SearchInputs { environment, observers, threads, .. } = inputs;
        let Self { by_cell, by_band, by_place, sorted_searchers, buffers, .. } = self;
        buffers.iter_mut().for_each(SearchBuffers::clear);
        let Some(&typical) = searchers.get(searchers.len() / 2) else { return };
        let (typical, count) = (&observers[typical as usize], searchers.len());
        by_band.reset(typical.window().size().y);
        by_cell.fill(environment, targets, |index, target| {
            by_band.push(index, target.map, target.cells(&environment.maps));
        });
        by_band.sort();
        let mut searchers = searchers;
        if by_band.count() > count / 4 {
            environment.obstacles(typical.vision.map).warm_up(count);
            sort_by_place(observers, searchers, by_place);
            sorted_searchers.clear();
            sorted_searchers.extend(by_place.iter().map(|&key| key as u32));
            searchers = sorted_searchers;
        }

        let search = Search { inputs, by_cell, by_band, targets, listed_as };
        let work = count * (WORK_PER_SEARCHER + self.tests_per_searcher * WORK_PER_TEST);
        let jobs = searchers.chunks(threads.share_of(count, work));
        threads.run(work, jobs, buffers, |buffers, share| {
            if buffers.seen_by.is_empty() {
                buffers.seen_by.extend(&*seen_by);
                buffers.seen_by_all.resize(targets.len(), default());
            }
            share.chunks(BATCH).for_each(|batch| search.run_batch(batch, buffers));
        });
        for found in buffers.iter().map(|it| &it.seen_by) {
            seen_by.iter_mut().zip(found).for_each(|(all, found)| all.0 |= found.0);
        }
        self.tests_per_searcher = buffers.iter().map(|it| it.test_count).sum::<usize>() / count;
    }

    /// The slot of each searcher that has a `Sees`, and what it listed in the last run, sorted.
    pub(super) fn lists(&self) -> impl Iterator<Item = (u32, &[Entity])> {
        self.buffers.iter().flat_map(|SearchBuffers { listed, lists, .. }| {
            let mut rest = &listed[..];
            lists
                .iter()
                .map(move |&(slot, count)| (slot, rest.split_off(..count).unwrap_or_default()))
        })
    }
}

impl SearchBuffers {
    fn clear(&mut self) {
        self.seen_by.clear();
        self.seen_by_all.clear();
        self.listed.clear();
        self.lists.clear();
        self.test_count = 0;
    }
}

/// What all threads of one run read.
struct Search<'a, ListedAs> {
    inputs: SearchInputs<'a>,
    by_cell: &'a CellIndex,
    by_band: &'a BandIndex,
    targets: &'a [TargetState],
    listed_as: ListedAs,
}

impl<ListedAs: Fn(usize, usize) -> Option<Entity>> Search<'_, ListedAs> {
    fn run_batch(&self, batch: &[u32], buffers: &mut SearchBuffers) {
        let SearchInputs { environment, alliances, observers, .. } = self.inputs;
        self.by_cell.find(observers, batch, &mut buffers.candidates);
        self.settle_plain_pairs(buffers);
        let SearchBuffers {
            seen_by,
            seen_by_all,
            candidates,
            in_window,
            listed,
            lists,
            test_count,
        } = buffers;
        let mut candidates = candidates.iter().peekable();
        for &slot in batch {
            let observer @ ObserverState { vision, modifiers, listing, .. } =
                &observers[slot as usize];
            let has_candidates = candidates.peek().is_some_and(|pair| pair.0 == slot);
            if !(has_candidates | listing.is_some() | (self.by_band.count() > 0)) {
                continue;
            }
            let (rule, side) = (observer.rule(environment), alliances.side_of(vision.team));
            let first_listed = listed.len();
            let mut test = |index: usize, is_on_open_cell: bool| {
                let entity = listing.and_then(|_| (self.listed_as)(slot as usize, index));
                if entity.is_some() || !seen_by[index].covers(side) {
                    let target = &self.targets[index];
                    let distance_squared = target.position.point.distance_squared(vision.point());
                    let is_seen = is_on_open_cell
                        & target.is_plain()
                        & (distance_squared < modifiers.sure_distance_squared)
                        || rule.sees(target);
                    seen_by[index].0 |= side.0 * u64::from(is_seen);
                    listed.extend(entity.filter(|_| is_seen));
                    *test_count += 1;
                }
                seen_by[index].0
            };
            while let Some(&(_, first)) = candidates.next_if(|pair| pair.0 == slot) {
                if !self.by_cell.is_crowd(first) {
                    test(first as usize, true);
                } else if (listing.is_some() || !seen_by_all[first as usize].covers(side))
                    && vision.may_reach(self.targets[first as usize].position.cell)
                {
                    let teams = self.by_cell.crowd(first).map(|index| test(index, true));
                    seen_by_all[first as usize].0 = teams.fold(u64::MAX, |all, teams| all & teams);
                }
            }
            if self.by_band.count() > 0 {
                self.by_band.find(vision.map, observer.window(), in_window);
                drop_far_targets(vision, self.targets, in_window);
                in_window.iter().for_each(|&index| _ = test(index as usize, false));
            }
            if listing.is_some() {
                listed[first_listed..].sort_unstable();
                lists.push((slot, listed.len() - first_listed));
            }
        }
    }

    /// Leaves only the candidates that need more than a distance, with no branch to mispredict.
    fn settle_plain_pairs(&self, buffers: &mut SearchBuffers) {
        let (pairs, mut kept) = (&mut buffers.candidates, 0);
        for index in 0..pairs.len() {
            let pair @ (observer_slot, first) = pairs[index];
            let ObserverState { vision, modifiers, listing, .. } =
                &self.inputs.observers[observer_slot as usize];
            let distance_squared = self.by_cell.plain_point(first).distance_squared(vision.point());
            let is_seen = distance_squared < modifiers.sure_distance_squared;
            let (seen_by, side) =
                (&mut buffers.seen_by[first as usize], self.inputs.alliances.side_of(vision.team));
            seen_by.0 |= side.0 * u64::from(is_seen);
            pairs[kept] = pair;
            kept += usize::from(
                !seen_by.covers(side) | listing.is_some() | self.by_cell.is_crowd(first),
            );
        }
        pairs.truncate(kept);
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

/// Drops the targets that are plainly out of range or behind a cone. With no branch to
/// mispredict, that is much faster than leaving them to the rule.
fn drop_far_targets(vision: &Vision, targets: &[TargetState], indices: &mut Vec<u32>) {
    let (may_see, mut kept) = (vision.rough_test(), 0);
    for index in 0..indices.len() {
        let target = &targets[indices[index] as usize];
        indices[kept] = indices[index];
        kept += usize::from(!target.covered.is_empty() | may_see(&target.position, target.radius));
    }
    indices.truncate(kept);
}
