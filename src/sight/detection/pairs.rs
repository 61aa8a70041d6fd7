//! Judges pairs of observer and target, for one thread.
//!
//! Each step is a flat loop over all that the step before has found, with few branches to mispredict:
//!
//! 1. Each target of a batch looks up the watchers of its block.
//! 2. Each of those that has the target's cell open makes a *pair* with it.
//! 3. The observer's [`Limits`](crate::sight::rule::Limits) settle most pairs, and the whole rule gets the rest.

use bevy::prelude::*;
use wide::f32x4;

use super::{IndexPair, SearchInputs, large_targets::BandBuffers};
use crate::{
    grid::{Sieve, bit_of, set_bits},
    sight::{
        TargetState, Team, TeamMask,
        observers::{Watch, Watcher, touch},
        rule::{Estimates, estimate},
    },
    support::cache,
};

/// How many targets go through the steps together.
const BATCH: usize = 64;

/// A block with more watchers than this is searched as a crowd.
const CROWD: usize = 32;

/// One use of the whole rule takes about as long as this many tests by the limits.
pub(super) const RULE_COST: usize = 4;

/// One thread's buffers and results.
#[derive(Default)]
pub(super) struct SearchBuffers {
    /// The pairs that go into a `Sees`.
    pub sightings: Sieve<IndexPair>,
    /// The targets that are left to the search of crowds.
    pub crowded: Vec<u32>,
    /// The targets that are left to the search of bands.
    pub unindexed: Vec<u32>,
    /// The results of those two searches: the index of a target, and teams that see it.
    pub found: Vec<(u32, TeamMask)>,
    /// How much work was done, counted in tests by the limits.
    pub test_count: usize,
    /// The targets of the batch or the crowd that is being judged.
    pub occupants: Vec<Occupant>,
    /// The pairs that are still to be tested by the limits.
    pub pairs: Sieve<Pair>,
    /// The pairs for the whole rule.
    unsettled: Sieve<Pair>,
    pub bands: BandBuffers,
}

/// All that most tests need of a target.
#[derive(Clone, Copy)]
pub(super) struct Occupant {
    /// The x and y of its point, its radius, and 1 if it is plain.
    body: f32x4,
    pub seen_by: TeamMask,
    /// Its index among the targets of the search.
    pub index: u32,
    /// The number of its cell's bit in the word of its block.
    pub bit: u8,
    /// Its team, or none if it is nobody's enemy.
    team: TeamMask,
}

/// An observer, and a target on a cell that it watches.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub watcher: Watcher,
    /// An index of [`SearchBuffers::occupants`].
    pub occupant: u32,
}

impl SearchBuffers {
    pub fn clear(&mut self) {
        self.sightings.clear();
        self.crowded.clear();
        self.unindexed.clear();
        self.found.clear();
        self.bands.seen_by.clear();
        self.test_count = 0;
    }
}

impl Occupant {
    #[inline(always)]
    pub fn new(index: u32, target: &TargetState, seen_by: TeamMask) -> Self {
        let Vec2 { x, y } = target.position.point;
        Self {
            body: f32x4::from_array([x, y, target.radius, u8::from(target.is_plain()).into()]),
            seen_by,
            index,
            bit: bit_of(target.position.cell).trailing_zeros() as u8,
            team: if target.is_neutral { default() } else { TeamMask::of(target.team) },
        }
    }

    /// Whether an observer that lists some teams may list it.
    #[inline(always)]
    pub fn is_among(&self, listed_teams: TeamMask) -> bool {
        (listed_teams.0 & self.team.0 != 0) | (listed_teams == TeamMask::ALL)
    }
}

/// What all threads of one run read.
pub(super) struct Search<'a> {
    pub inputs: SearchInputs<'a>,
    pub targets: &'a [TargetState],
    /// For each team, that team and its allies.
    pub sides: [TeamMask; Team::COUNT as usize],
    /// For each team, that team and the teams that share its sight.
    pub audiences: [TeamMask; Team::COUNT as usize],
}

impl Search<'_> {
    /// Judges some targets, from the index `first` on, or leaves them to one of the other searches.
    pub fn search_targets(
        &self,
        first: usize,
        seen_by: &mut [TeamMask],
        buffers: &mut SearchBuffers,
    ) {
        let mut done = 0;
        while done < seen_by.len() {
            done += self.pair_up(first + done, &seen_by[done..], buffers);
            self.judge_pairs(buffers);
            for occupant in &buffers.occupants {
                seen_by[occupant.index as usize - first] = occupant.seen_by;
            }
        }
    }

    /// Makes the occupants and pairs of a batch of targets in one space. Returns how many targets
    /// it took.
    #[inline(never)]
    fn pair_up(&self, first: usize, seen_by: &[TeamMask], buffers: &mut SearchBuffers) -> usize {
        let environment = self.inputs.environment;
        let space = self.targets[first].space;
        let around = environment.of(space);
        let watchers = environment.views.watchers(space);
        let far_sighted = watchers.map_or(&[][..], |watchers| &watchers.far_sighted);

        if let Some(watchers) = watchers {
            let batch = self.targets[first..].iter().take(BATCH.min(seen_by.len()));
            watchers.warm_up(
                batch
                    .take_while(|target| target.space == space)
                    .map(|target| target.position.cell >> 3),
            );
        }

        buffers.occupants.clear();
        let mut buckets: [&[Watch]; BATCH] = [&[]; BATCH];
        let mut count = 0;
        for (target, &seen_by) in self.targets[first..].iter().zip(seen_by).take(BATCH) {
            if target.space != space {
                break;
            }
            let index = (first + count) as u32;
            count += 1;
            if let Some(watchers) = watchers
                && target.is_like_its_tile(around)
            {
                buckets[buffers.occupants.len()] = watchers.of_block(target.position.cell >> 3);
                buffers.occupants.push(Occupant::new(index, target, seen_by));
            } else {
                buffers.unindexed.push(index);
            }
        }
        let buckets = &buckets[..buffers.occupants.len()];
        cache::warm_up(buckets.iter().map(|watches| touch(watches)));

        let mut pairs = buffers.pairs.with_room(buckets.len() * (CROWD + far_sighted.len()));
        let occupants = buffers.occupants.iter().zip(buckets);
        for (occupant, (&Occupant { index, bit, .. }, &watches)) in (0..).zip(occupants) {
            for &watcher in far_sighted {
                pairs.push_if(Pair { watcher, occupant }, true);
            }
            if watches.len() > CROWD {
                buffers.crowded.push(index);
                continue;
            }
            for &Watch { cells, watcher } in watches {
                pairs.push_if(Pair { watcher, occupant }, (cells >> bit) & 1 != 0);
            }
        }
        count
    }

    #[inline(always)]
    pub fn side_of(&self, team: Team) -> TeamMask {
        self.sides[usize::from(team.0 % Team::COUNT)]
    }

    #[inline(always)]
    pub fn audience_of(&self, team: Team) -> TeamMask {
        self.audiences[usize::from(team.0 % Team::COUNT)]
    }

    /// Settles all the pairs so far, which must be in one space.
    pub fn judge_pairs(&self, buffers: &mut SearchBuffers) {
        if buffers.pairs.is_empty() {
            return;
        }
        if self.inputs.makes_lists {
            self.estimate_pairs::<true>(buffers);
        } else {
            self.estimate_pairs::<false>(buffers);
        }
        self.apply_rule(buffers);
    }

    /// What the limits say of four pairs, and a mask of those that they leave to the whole rule.
    /// `row_step` is the step on the ground from one row of cells to the next.
    #[inline(always)]
    pub fn estimate(
        &self,
        pairs: &[Pair; 4],
        occupants: &[Occupant],
        row_step: Vec2,
    ) -> (Estimates, f32x4) {
        let observers = self.inputs.observers.members();
        let mut limits = [f32x4::ZERO; 4];
        let mut eyes = limits;
        let mut bodies = limits;
        for (lane, pair) in pairs.iter().enumerate() {
            let observer = &observers[pair.watcher.slot as usize];
            let facing = observer.vision.facing;
            let point = observer.vision.point();
            limits[lane] = observer.limits.to_lanes();
            eyes[lane] = f32x4::from_array([facing.x, facing.y, point.x, point.y]);
            bodies[lane] = occupants[pair.occupant as usize].body;
        }

        // So far each vector is about one pair. Now each holds one quantity of all four pairs.
        let [facing_x, facing_y, eye_x, eye_y] = f32x4::transpose(eyes);
        let [x, y, radius, plainness] = f32x4::transpose(bodies);
        let offsets = [x - eye_x + (y - eye_y) * row_step.x, (y - eye_y) * row_step.y];
        let mut estimates = estimate(limits, offsets, [facing_x, facing_y]);
        estimates.is_sure &= plainness.simd_gt(f32x4::ZERO);
        let is_close_call = !estimates.is_sure & estimates.clearance.simd_le(radius);
        (estimates, is_close_call)
    }

    /// Tests all pairs by the limits, four at a time, and moves the close calls to `unsettled`.
    ///
    /// `LISTS` says whether any observer has a `Sees`.
    #[inline(never)]
    fn estimate_pairs<const LISTS: bool>(&self, buffers: &mut SearchBuffers) {
        let SearchBuffers { pairs, unsettled, sightings, occupants, .. } = buffers;
        let observers = self.inputs.observers.members();
        cache::warm_up(
            pairs.iter().map(|pair| observers[pair.watcher.slot as usize].changed_in.into()),
        );
        let count = pairs.len();
        buffers.test_count += count;
        // The last four are filled up with copies, whose results are dropped.
        let filler = pairs[0];
        for _ in 0..3 {
            pairs.push(filler);
        }
        let row_step = observers[filler.watcher.slot as usize].vision.lattice.to_ground(Vec2::Y);

        let mut sightings = sightings.with_room(if LISTS { pairs.len() } else { 0 });
        for (first, four) in (0..).step_by(4).zip(pairs.as_chunks().0) {
            let (estimates, is_close_call) = self.estimate(four, occupants, row_step);
            // A bit for each of the four that is no filler.
            let real = (1 << (count - first).min(4)) - 1;
            let seen = estimates.is_sure.to_bitmask() & real;
            for (lane, &Pair { watcher, occupant }) in four.iter().enumerate() {
                let occupant = &mut occupants[occupant as usize];
                let is_seen = (seen >> lane) & 1 != 0;
                let all_bits_if_seen = u64::from(is_seen).wrapping_neg();
                occupant.seen_by.0 |= self.audience_of(watcher.team).0 & all_bits_if_seen;
                if LISTS {
                    let is_listed =
                        occupant.is_among(watcher.interest.teams(self.side_of(watcher.team)));
                    let sighting = IndexPair { slot: watcher.slot, target: occupant.index };
                    sightings.push_if(sighting, is_seen & is_listed);
                }
            }
            for lane in set_bits((is_close_call.to_bitmask() & real).into()) {
                unsettled.push(four[lane as usize]);
            }
        }
        pairs.clear();
    }

    /// Gives the unsettled pairs to the whole rule.
    #[inline(never)]
    fn apply_rule(&self, buffers: &mut SearchBuffers) {
        let SearchBuffers { unsettled, sightings, occupants, test_count, .. } = buffers;
        let observers = self.inputs.observers.members();
        cache::warm_up(unsettled.iter().map(|pair| observers[pair.watcher.slot as usize].touch()));
        for pair in unsettled.iter() {
            let Occupant { index, seen_by, .. } = &mut occupants[pair.occupant as usize];
            let pair = IndexPair { slot: pair.watcher.slot, target: *index };
            self.judge::<true>(pair, seen_by, sightings);
        }
        *test_count += RULE_COST * unsettled.len();
        unsettled.clear();
    }

    /// Asks the whole rule about a pair, unless the answer would change nothing.
    ///
    /// `IS_WATCHED` says that the observer was found as a watcher of the target's cell.
    #[inline(always)]
    pub fn judge<const IS_WATCHED: bool>(
        &self,
        pair: IndexPair,
        seen_by: &mut TeamMask,
        sightings: &mut Sieve<IndexPair>,
    ) {
        let SearchInputs { environment, teams, observers, makes_lists, .. } = self.inputs;
        let observer = &observers.members()[pair.slot as usize];
        let target = &self.targets[pair.target as usize];
        let audience = self.audience_of(observer.vision.team);
        let is_listed = makes_lists && observer.lists(target, &teams.alliances);
        if !is_listed && seen_by.covers(audience) {
            return;
        }

        let mut rule = observer.rule(environment);
        if IS_WATCHED && observer.modifiers.sees_only_open_cells {
            rule.view = rule.view.knowing_open(target.position.cell);
        }
        if rule.sees(target) {
            seen_by.0 |= audience.0;
            if is_listed {
                sightings.push(pair);
            }
        }
    }
}
