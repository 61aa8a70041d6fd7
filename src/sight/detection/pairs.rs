//! Judges the pairs that a search finds. A distance settles most of them, with no branch to mispredict.

use bevy::prelude::*;

use super::{
    SearchInputs,
    band_index::BandIndex,
    cell_index::{CellIndex, Occupant},
};
use crate::{
    cache,
    sight::{ObserverState, TargetState, TeamMask, observers::Listing},
};

/// So many targets on one cell are worth a test of the whole cell.
const CROWD: usize = 4;

/// One thread's buffers and results.
#[derive(Default)]
pub(super) struct SearchBuffers {
    /// By target. It is empty until the thread has a job.
    pub seen_by: Vec<TeamMask>,
    pub test_count: usize,
    /// By cell: the teams known to see all of its occupants.
    seen_by_all: Vec<TeamMask>,
    /// For one batch: an observer's slot, and the number of a cell.
    candidates: Vec<(u32, u32)>,
    /// For one observer: the targets on its cells, those that need the whole rule, and those that it sees.
    nearby: Vec<Occupant>,
    unsettled: Vec<u32>,
    seen: Vec<u32>,
    /// The lists of some observers, one after another, and each one's slot and length.
    listed: Vec<Entity>,
    lists: Vec<(u32, usize)>,
}

impl SearchBuffers {
    pub fn clear(&mut self) {
        self.seen_by.clear();
        self.seen_by_all.clear();
        self.listed.clear();
        self.lists.clear();
        self.test_count = 0;
    }

    /// Does nothing after the thread's first job.
    pub fn start_from(&mut self, seen_by: &[TeamMask], cell_count: usize) {
        if self.seen_by.is_empty() {
            self.seen_by.extend(seen_by);
            self.seen_by_all.resize(cell_count, default());
        }
    }

    pub fn lists(&self) -> impl Iterator<Item = (u32, &[Entity])> {
        let mut rest = &self.listed[..];
        self.lists.iter().map(move |&(slot, count)| (slot, rest.split_off(..count).unwrap_or(&[])))
    }
}

/// What all threads of one run read.
pub(super) struct Search<'a> {
    pub inputs: SearchInputs<'a>,
    pub by_cell: &'a CellIndex,
    pub by_band: &'a BandIndex,
    pub targets: &'a [TargetState],
    /// By target, or empty if nothing is listed.
    pub entities: &'a [Entity],
}

/// Keeps the items that pass. Which ones do cannot be predicted, so each is written and only some count.
#[inline(always)]
fn keep<T: Copy>(items: &mut Vec<T>, mut passes: impl FnMut(T) -> bool) {
    let all = &mut items[..];
    let mut kept = 0;
    for index in 0..all.len() {
        let item = all[index];
        all[kept] = item;
        kept += usize::from(passes(item));
    }
    items.truncate(kept);
}

#[inline(always)]
fn is_surely_in_range(observer: &ObserverState, target: &Occupant) -> bool {
    let distance_squared = target.point.distance_squared(observer.vision.point());
    target.is_plain & (distance_squared < observer.modifiers.sure_distance_squared)
}

/// For a target on one of its open cells.
#[inline(always)]
fn surely_sees(observer: &ObserverState, target: &Occupant) -> bool {
    let offset = target.point - observer.vision.point();
    is_surely_in_range(observer, target)
        & observer.vision.cone.is_none_or(|cone| cone.contains(offset))
}

impl Search<'_> {
    pub fn run_batch(&self, batch: &[u32], buffers: &mut SearchBuffers) {
        let observers = self.inputs.observers.members();
        let mut candidates = std::mem::take(&mut buffers.candidates);
        self.by_cell.find(observers, batch, &mut candidates);
        // Where many targets are listed, few pairs would be settled.
        if batch.iter().any(|&slot| observers[slot as usize].listing.is_none()) {
            self.settle_lone_targets(&mut candidates, &mut buffers.seen_by);
        }
        let mut rest = &candidates[..];
        for &slot in batch {
            let (cells, later) =
                rest.split_at(rest.iter().take_while(|candidate| candidate.0 == slot).count());
            let observer = &observers[slot as usize];
            if !cells.is_empty() | observer.listing.is_some() | (self.by_band.count() > 0) {
                self.judge(slot, observer, cells, buffers);
            }
            rest = later;
        }
        buffers.candidates = candidates;
    }

    /// Leaves only the cells that need the whole rule or a list, for all observers of a batch at once.
    fn settle_lone_targets(&self, candidates: &mut Vec<(u32, u32)>, seen_by: &mut [TeamMask]) {
        let first_on = |cell| self.by_cell.occupants(cell)[0];
        cache::warm_up(
            candidates.iter().map(|candidate| seen_by[first_on(candidate.1).index as usize].0),
        );
        // The first pass settles those that see all round, so in the second most have a cone.
        for tests_cones in [false, true] {
            keep(
                candidates,
                #[inline(always)]
                |(slot, cell)| {
                    let observer @ ObserverState { vision, listing, .. } =
                        &self.inputs.observers.members()[slot as usize];
                    let occupants = self.by_cell.occupants(cell);
                    let side = self.inputs.alliances.side_of(vision.team);
                    let first = &occupants[0];
                    let is_alone = occupants.len() == 1;
                    let (is_seen, may_be_seen) = if tests_cones {
                        (surely_sees(observer, first), vision.may_see(first.point))
                    } else {
                        (is_surely_in_range(observer, first) & vision.cone.is_none(), true)
                    };
                    let seen_by = &mut seen_by[first.index as usize];
                    seen_by.0 |= side.0 * u64::from(is_seen);
                    may_be_seen & (!seen_by.covers(side) | listing.is_some()) | !is_alone
                },
            );
        }
        let target_on = |cell| &self.targets[first_on(cell).index as usize];
        cache::warm_up(candidates.iter().map(|candidate| target_on(candidate.1).layers.into()));
    }

    fn judge(
        &self,
        slot: u32,
        observer: &ObserverState,
        cells: &[(u32, u32)],
        buffers: &mut SearchBuffers,
    ) {
        let ObserverState { vision, listing, .. } = observer;
        let SearchBuffers { seen_by, seen_by_all, nearby, unsettled, seen, test_count, .. } =
            buffers;
        let side = self.inputs.alliances.side_of(vision.team);
        let listing = listing.filter(|_| !self.entities.is_empty());
        let is_listed = |index: u32| {
            let is_enemy = || {
                let target = &self.targets[index as usize];
                vision.attention.is_enemy(vision.team, target, self.inputs.alliances)
            };
            listing.is_some_and(|listing| listing == Listing::All || is_enemy())
        };

        // A crowd that its side sees already, or that is behind its cone, is not gone through.
        nearby.clear();
        for &(_, cell) in cells {
            let occupants = self.by_cell.occupants(cell);
            let first = || &self.targets[occupants[0].index as usize];
            if occupants.len() < CROWD
                || (listing.is_some() || !seen_by_all[cell as usize].covers(side))
                    && vision.may_reach(first().position.cell)
            {
                occupants.iter().for_each(|&occupant| nearby.push(occupant));
            }
        }
        *test_count += nearby.len();
        let lists_any =
            listing == Some(Listing::All) || listing.is_some() && vision.attention.has_suspects();
        keep(nearby, |candidate| {
            let is_enemy = !(candidate.is_neutral | side.contains(candidate.team));
            lists_any
                | listing.is_some() & is_enemy
                | !seen_by[candidate.index as usize].covers(side)
        });
        seen.clear();
        seen.resize(nearby.len(), 0);
        let mut seen_count = 0;
        keep(nearby, |candidate| {
            let is_seen = surely_sees(observer, &candidate);
            seen[seen_count] = candidate.index;
            seen_count += usize::from(is_seen);
            !is_seen
        });
        seen.truncate(seen_count);

        unsettled.clear();
        let layout = &self.inputs.environment.spaces[vision.space].layout;
        if self.by_band.count() > 0 {
            self.by_band.find(vision.space, layout, observer.window(), unsettled);
        }
        unsettled.extend(nearby.iter().map(|candidate| candidate.index));
        *test_count += 2 * unsettled.len();
        let may_see = vision.rough_test();
        keep(unsettled, |index| {
            let target = &self.targets[index as usize];
            (!target.covered.is_empty() | layout.wraps() | may_see(&target.position, target.radius))
                & (!seen_by[index as usize].covers(side) | is_listed(index))
        });
        let rule = observer.rule(self.inputs.environment);
        keep(unsettled, |index| rule.sees(&self.targets[index as usize]));
        seen.append(unsettled);
        seen.iter().for_each(|&index| seen_by[index as usize].0 |= side.0);

        if listing.is_none() {
            for &(_, cell) in cells {
                let known = &mut seen_by_all[cell as usize];
                let occupants = self.by_cell.occupants(cell);
                if occupants.len() >= CROWD && !known.covers(side) {
                    let is_seen = occupants
                        .iter()
                        .all(|occupant| seen_by[occupant.index as usize].covers(side));
                    known.0 |= side.0 * u64::from(is_seen);
                }
            }
        }
        if observer.listing.is_some() {
            let own_entity = self.inputs.observers.entities()[slot as usize];
            keep(seen, |index| {
                is_listed(index) & (self.entities.get(index as usize) != Some(&own_entity))
            });
            let first = buffers.listed.len();
            buffers.listed.extend(seen.iter().map(|&index| self.entities[index as usize]));
            buffers.listed[first..].sort_unstable();
            buffers.lists.push((slot, seen.len()));
        }
    }
}
