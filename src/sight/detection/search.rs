//! Finds the observers that see each target. The work grows with the number of neighbours, and not
//! with the number of all pairs.
//!
//! There are three searches, and each target goes to one:
//!
//! - Most look up the few watchers of their block, and are tested by those that have their cell open.
//! - Those in a block with many watchers are judged together, as a [crowd](super::crowds).
//! - Large ones, and those off any map, are [found by the observers](super::large_targets), and always
//!   get the whole rule.

use bevy::prelude::*;

use super::{
    IndexPair,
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
    /// The targets that go into `by_band`.
    unindexed: Vec<u32>,
    /// The slots of the observers that search `by_band`.
    band_searchers: Vec<u32>,
    /// One set for each thread.
    buffers: Vec<SearchBuffers>,
    /// How many tests a target took in the first search of the last run. It is the best guide to how
    /// much work the next run is.
    tests_per_target: usize,
    /// The same figure for the targets that were left to the other two searches.
    tests_per_leftover: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct SearchInputs<'a> {
    pub environment: &'a Environment<'a>,
    pub teams: &'a Teams,
    pub observers: &'a Roster<ObserverState>,
    pub threads: &'a Threads,
    /// Whether to collect the sightings that go into a `Sees`.
    pub makes_lists: bool,
}

/// One thread's share of the second and the third search.
enum Job<'a> {
    /// The first target of each of some crowds.
    Crowds(&'a [u32]),
    /// The slots of some observers.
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

        let sides = std::array::from_fn(|team| inputs.teams.alliances.side_of(Team(team as u8)));
        let audiences =
            std::array::from_fn(|team| inputs.teams.sharing.audience_of(Team(team as u8)));
        let search = Search { inputs, targets, sides, audiences };

        self.search_by_watchers(&search, seen_by);
        self.search_leftovers(&search, index, seen_by);
    }

    /// Runs the first search, which leaves some targets to the other two.
    fn search_by_watchers(&mut self, search: &Search, seen_by: &mut [TeamMask]) {
        let targets = search.targets;
        let threads = search.inputs.threads;
        let work = targets.len() * (WORK_PER_LOOKUP + self.tests_per_target * WORK_PER_TEST);
        let share = threads.items_per_job(targets.len(), work);
        let jobs = (0..).step_by(share).zip(seen_by.chunks_mut(share));
        threads.run(work, jobs, &mut self.buffers, |buffers, (first, seen_by)| {
            search.search_targets(first, seen_by, buffers);
        });
        self.tests_per_target = self.take_test_count() / targets.len();
    }

    /// Runs the searches of crowds and of bands side by side.
    fn search_leftovers(
        &mut self,
        search: &Search,
        index: &mut ObserverIndex,
        seen_by: &mut [TeamMask],
    ) {
        let &Search { inputs, targets, .. } = search;
        let threads = inputs.threads;

        let crowded = self.buffers.iter().flat_map(|buffers| &buffers.crowded);
        let crowded_count = crowded.clone().count();
        self.crowds.fill(targets, crowded.copied());
        self.fill_bands(inputs, index, targets);

        let Self { crowds, by_band, band_searchers, buffers, .. } = self;
        let count = crowded_count + self.unindexed.len();
        let work = (crowded_count + band_searchers.len()) * WORK_PER_LOOKUP
            + count.saturating_mul(self.tests_per_leftover * WORK_PER_TEST);
        let share = |count: usize| threads.items_per_job(count, work);
        let crowd_jobs = crowds.firsts.chunks(share(crowds.firsts.len())).map(Job::Crowds);
        let band_jobs = band_searchers.chunks(share(band_searchers.len())).map(Job::Bands);
        let jobs = crowd_jobs.chain(band_jobs);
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
        self.tests_per_leftover = self.take_test_count() / count.max(1);
    }

    fn take_test_count(&mut self) -> usize {
        self.buffers.iter_mut().map(|buffers| std::mem::take(&mut buffers.test_count)).sum()
    }

    /// Fills the band index, and chooses the observers that search it.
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
        // Neighbours search one after another, so that the shapes and targets they share are in the
        // cache.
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

    /// The pairs of the last run that go into a `Sees`, as one slice for each thread.
    pub(super) fn sightings(&self) -> impl Iterator<Item = &[IndexPair]> + Clone {
        self.buffers.iter().map(|buffers| &buffers.sightings[..])
    }
}
