//! Finds the observers that see each target, so that work follows neighbours and not pairs.
//!
//! There are three searches, and each target goes to one:
//!
//! - Most look up the few watchers of their block, and are tested by those that have their cell open.
//! - Those in a block with many watchers are judged together, as a [crowd](super::crowds).
//! - Large ones, and those off any map, are [found by the observers](super::large_targets), and always
//!   get the whole rule.

use bevy::prelude::*;

use super::{
    band_index::BandIndex,
    crowds::Crowds,
    pairs::{Search, SearchBuffers},
};
use crate::{
    placement::Roster,
    sight::{Environment, ObserverIndex, ObserverState, TargetState, Team, TeamMask, Teams},
    support::threads::Threads,
};

// About how many nanoseconds it takes to look up one target or observer, and to test one pair.
const WORK_PER_LOOKUP: usize = 25;
const WORK_PER_TEST: usize = 8;

/// The indices and buffers of a search. Each run fills them anew.
#[derive(Default)]
pub(crate) struct TargetSearch {
    crowds: Crowds,
    by_band: BandIndex,
    /// The targets that go into that, and the observers that search it.
    unindexed: Vec<u32>,
    band_searchers: Vec<u32>,
    buffers: Vec<SearchBuffers>,
    /// For each target in the last run, in the first search and in the other two. It is the best guide
    /// to how much work the next run is.
    tests_per_target: [usize; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct SearchInputs<'a> {
    pub environment: &'a Environment<'a>,
    pub teams: &'a Teams,
    pub observers: &'a Roster<ObserverState>,
    pub threads: &'a Threads,
    pub makes_lists: bool,
}

enum Job<'a> {
    Crowds(&'a [u32]),
    Bands(&'a [u32]),
}

impl TargetSearch {
    /// Adds to `seen_by`, for each of `targets`, the audiences of the observers that see it.
    ///
    /// A target that an observer's audience already sees is skipped, unless that observer lists it.
    pub fn run(
        &mut self,
        inputs: SearchInputs,
        index: &mut ObserverIndex,
        targets: &[TargetState],
        seen_by: &mut [TeamMask],
    ) {
        self.buffers.iter_mut().for_each(SearchBuffers::clear);
        if targets.is_empty() || inputs.observers.members().is_empty() {
            return;
        }
        let threads = inputs.threads;
        let sides = std::array::from_fn(|team| inputs.teams.alliances.side_of(Team(team as u8)));
        let audiences =
            std::array::from_fn(|team| inputs.teams.sharing.audience_of(Team(team as u8)));
        let search = Search { inputs, targets, sides, audiences };
        let work = targets.len() * (WORK_PER_LOOKUP + self.tests_per_target[0] * WORK_PER_TEST);
        let share = threads.share_of(targets.len(), work);
        let jobs = (0..).step_by(share).zip(seen_by.chunks_mut(share));
        threads.run(work, jobs, &mut self.buffers, |buffers, (first, seen_by)| {
            search.search_targets(first, seen_by, buffers);
        });
        self.tests_per_target[0] = self.take_test_count() / targets.len();

        let crowded = self.buffers.iter().flat_map(|buffers| &buffers.crowded);
        let crowded_count = crowded.clone().count();
        self.crowds.fill(targets, crowded.copied());
        self.fill_bands(inputs, index, targets);

        let Self { crowds, by_band, band_searchers, buffers, .. } = self;
        let count = crowded_count + self.unindexed.len();
        let work = (crowded_count + band_searchers.len()) * WORK_PER_LOOKUP
            + count.saturating_mul(self.tests_per_target[1] * WORK_PER_TEST);
        let share = |count: usize| threads.share_of(count, work);
        let jobs = (crowds.firsts.chunks(share(crowds.firsts.len())).map(Job::Crowds))
            .chain(band_searchers.chunks(share(band_searchers.len())).map(Job::Bands));
        threads.run(work, jobs, buffers, |buffers, job| match job {
            Job::Crowds(firsts) => {
                for &first in firsts {
                    search.search_crowd(first, crowds, seen_by, buffers);
                }
            }
            Job::Bands(slots) => search.search_bands(slots, by_band, seen_by, buffers),
        });
        for &(target, found) in buffers.iter().flat_map(|buffers| &buffers.found) {
            seen_by[target as usize].0 |= found.0;
        }
        self.tests_per_target[1] = self.take_test_count() / count.max(1);
    }

    fn take_test_count(&mut self) -> usize {
        self.buffers.iter_mut().map(|buffers| std::mem::take(&mut buffers.test_count)).sum()
    }

    /// Indexes the targets that have no place by cell, and chooses the observers that search for them.
    fn fill_bands(
        &mut self,
        inputs: SearchInputs,
        index: &mut ObserverIndex,
        targets: &[TargetState],
    ) {
        self.band_searchers.clear();
        self.unindexed.clear();
        for buffers in &self.buffers {
            self.unindexed.extend(&buffers.unindexed);
        }
        if self.unindexed.is_empty() {
            return;
        }
        let spaces = &*inputs.environment.spaces;
        let observers = inputs.observers.members();
        let has_seams = spaces.iter().any(|(_, space)| space.layout.wraps());
        if self.unindexed.len() < observers.len() / 4 && !has_seams {
            // A few buildings must not cost every unit a search.
            let large = self.unindexed.iter().map(|&slot| &targets[slot as usize]);
            index.find(
                large.map(|target| (target.space, target.cells(spaces))),
                &mut self.band_searchers,
            );
        } else {
            self.band_searchers.extend(0..observers.len() as u32);
        }
        // Neighbours find the shapes and the targets that they share in the cache.
        self.band_searchers.sort_by_cached_key(|&slot| {
            let cell = observers[slot as usize].vision.cell();
            (cell.y >> 4, cell.x)
        });

        let Some(&typical) = self.band_searchers.get(self.band_searchers.len() / 2) else { return };
        self.by_band.reset(observers[typical as usize].window().size().y);
        for &slot in &self.unindexed {
            let target = &targets[slot as usize];
            self.by_band.push(slot, target.space, target.cells(spaces));
        }
        self.by_band.sort();
    }

    /// What the last run listed, each as the slot of an observer and the index of a target.
    pub(super) fn sightings(&self) -> impl Iterator<Item = &[(u32, u32)]> + Clone {
        self.buffers.iter().map(|buffers| &buffers.sightings[..])
    }
}
