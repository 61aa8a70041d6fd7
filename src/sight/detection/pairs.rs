//! Finds and judges the pairs of observer and target, for one thread.
//!
//! Each step is a flat loop over all that the step before has found, with no branch to mispredict:
//!
//! 1. *Hits* are the blocks of views that have a target on an open cell.
//! 2. Each such cell that is still on the team's board makes a *pair* of an observer and a target.
//! 3. The observer's [`Limits`](crate::sight::rule::Limits) settle most pairs, and the whole rule gets the rest.

use bevy::prelude::*;

use super::{
    SearchInputs,
    band_index::BandIndex,
    cell_index::{CellIndex, NO_TARGET, OccupiedBlock},
};
use crate::{
    cache,
    grid::Sieve,
    sight::{
        Stretch, TargetState, TeamMask,
        observers::{Group, Interest},
        rule::SMALL_RADIUS,
    },
};

/// Hits are turned into pairs when there are this many.
const HITS_AT_ONCE: usize = 96;

/// Pairs are judged when there are this many. More would make longer loops, but would keep the next
/// observers of a crowd from learning which cells are settled.
const PAIRS_AT_ONCE: usize = 192;

/// No part of a target on a cell is further than this from the centre of another on the same cell.
const CELL_SPAN: f32 = 1.42 + SMALL_RADIUS;

/// One thread's buffers and results.
#[derive(Default)]
pub(super) struct SearchBuffers {
    /// By target. It is empty until the thread has a job.
    pub seen_by: Vec<TeamMask>,
    /// What goes into a `Sees`: the slot of an observer, and a target.
    pub sightings: Sieve<(u32, u32)>,
    pub test_count: usize,
    boards: Boards,
    /// Whose the hits and pairs are.
    group: Group,
    hits: Vec<Hit>,

    pairs: Sieve<Pair>,
    /// The pairs for the whole rule, in the form of sightings.
    unsettled: Sieve<(u32, u32)>,
    large_targets: Vec<u32>,
}

/// A *board* has the cells on which some observers may still find news, by the number of the block. A
/// cell leaves it once their team sees all that stand there, unless they list one of those.
#[derive(Default)]
struct Boards {
    words: Vec<u64>,
    /// By team and interest, where its board starts.
    starts: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
struct Hit {
    block: OccupiedBlock,
    open: u64,
    observer: u32,
}

#[derive(Clone, Copy, Default)]
struct Pair {
    /// The bit of its cell, until a target there turns out to be of further interest.
    settled_cell: u64,
    block: u32,
    observer: u32,
    target: u32,
}

impl SearchBuffers {
    pub fn clear(&mut self) {
        self.seen_by.clear();
        self.sightings.clear();
        self.boards.words.clear();
        self.boards.starts.clear();
        self.test_count = 0;
    }

    /// Does nothing after the thread's first job.
    pub fn start_from(&mut self, seen_by: &[TeamMask]) {
        if self.seen_by.is_empty() {
            self.seen_by.extend(seen_by);
        }
    }
}

impl Boards {
    /// The board of a group. A new one has every occupied cell.
    #[inline]
    fn of(&mut self, group: Group, occupied: &[u64]) -> &mut [u64] {
        let index = usize::from(group.team.0) * 4 + group.interest as usize;
        if self.starts.len() <= index {
            self.starts.resize(index + 1, None);
        }
        let start = *self.starts[index].get_or_insert_with(|| {
            self.words.extend(occupied);
            self.words.len() - occupied.len()
        });
        &mut self.words[start..][..occupied.len()]
    }
}

/// What all threads of one run read.
pub(super) struct Search<'a> {
    pub inputs: SearchInputs<'a>,
    pub by_cell: &'a CellIndex,
    pub by_band: &'a BandIndex,
    pub targets: &'a [TargetState],
}

impl Search<'_> {
    /// Searches the open cells of some views.
    pub fn search_views(&self, stretches: &[Stretch], buffers: &mut SearchBuffers) {
        let views = &self.inputs.environment.views;
        for stretch in stretches.iter().filter(|stretch| stretch.group.sees_only_open_cells) {
            self.turn_to(stretch.group, buffers);
            for start in stretch.blocks.clone().step_by(64) {
                let indices = start..stretch.blocks.end.min(start + 64);
                self.by_cell.for_each_hit(
                    stretch.group.space,
                    views,
                    indices,
                    #[inline(always)]
                    |index, block| {
                        buffers.hits.push(Hit {
                            block,
                            open: views.open[index],
                            observer: views.owners[index],
                        });
                    },
                );
                if buffers.hits.len() >= HITS_AT_ONCE {
                    self.judge(buffers);
                }
            }
        }
        self.judge(buffers);
    }

    /// Searches for the observers in some slots, whose open cells are no guide: a part of a tile can show
    /// where its centre does not.
    pub fn search_windows(&self, slots: &[u32], buffers: &mut SearchBuffers) {
        for &observer in slots {
            self.turn_to(self.inputs.environment.views.group_of(observer), buffers);
            let window = self.inputs.observers.members()[observer as usize].window();
            self.by_cell.for_each_block_in(buffers.group.space, window, |block| {
                buffers.hits.push(Hit { block, open: u64::MAX, observer });
            });
            if buffers.hits.len() >= HITS_AT_ONCE {
                self.judge(buffers);
            }
        }
        self.judge(buffers);
    }

    /// Searches the band index for the observers in some slots.
    pub fn search_bands(&self, slots: &[u32], buffers: &mut SearchBuffers) {
        for batch in slots.chunks(32) {
            for &slot in batch {
                self.add_large_targets(slot, buffers);
            }
            self.apply_rule(buffers);
        }
    }

    /// Makes the hits from here on those of a group.
    #[inline]
    fn turn_to(&self, mut group: Group, buffers: &mut SearchBuffers) {
        if !self.inputs.makes_lists {
            group.interest = Interest::None;
        }
        if group != buffers.group {
            self.judge(buffers);
            buffers.group = group;
        }
    }

    /// Leaves the targets of the band index that may be in reach to the whole rule.
    fn add_large_targets(&self, slot: u32, buffers: &mut SearchBuffers) {
        let observer = &self.inputs.observers.members()[slot as usize];
        let vision = &observer.vision;
        let layout = &self.inputs.environment.spaces[vision.space].layout;
        self.by_band.find(vision.space, layout, observer.window(), &mut buffers.large_targets);
        let may_see = vision.rough_test();
        let mut unsettled = buffers.unsettled.with_room(buffers.large_targets.len());
        for &index in &buffers.large_targets {
            let target = &self.targets[index as usize];
            let is_anywhere = !target.covered.is_empty() | layout.wraps();
            unsettled
                .push_if((slot, index), is_anywhere | may_see(&target.position, target.radius));
        }
    }

    /// Settles all the hits so far.
    #[inline(never)]
    fn judge(&self, buffers: &mut SearchBuffers) {
        let observers = self.inputs.observers.members();
        if buffers.hits.is_empty() {
            return;
        }
        let board = buffers.boards.of(buffers.group, self.by_cell.cells());
        cache::warm_up(buffers.hits.iter().map(|&Hit { block, observer, .. }| {
            board[block.number as usize]
                ^ self.by_cell.touch(block)
                ^ u64::from(observers[observer as usize].changed_in)
        }));

        let mut next = 0;
        while next < buffers.hits.len() {
            let board = &*buffers.boards.of(buffers.group, self.by_cell.cells());
            let mut pairs = buffers.pairs.with_room(PAIRS_AT_ONCE + 64);
            let mut count = 0;
            while count < PAIRS_AT_ONCE
                && let Some(&Hit { block, open, observer }) = buffers.hits.get(next)
            {
                let mut cells = board[block.number as usize] & open;
                while cells != 0 {
                    let cell = cells & cells.wrapping_neg();
                    let target = self.by_cell.first_target(block, cell);
                    pairs.push_if(
                        Pair { settled_cell: cell, block: block.number, observer, target },
                        true,
                    );
                    cells ^= cell;
                    count += 1;
                }
                next += 1;
            }
            drop(pairs);
            self.judge_pairs(buffers);
        }
        buffers.hits.clear();
    }

    fn judge_pairs(&self, buffers: &mut SearchBuffers) {
        let occupants = self.by_cell.occupants();
        cache::warm_up(buffers.pairs.iter().map(|pair| {
            let target = pair.target as usize;
            u64::from(occupants[target].next) ^ buffers.seen_by[target].0
        }));
        while !buffers.pairs.is_empty() {
            if buffers.group.interest == Interest::None {
                self.estimate_pairs::<false>(buffers);
            } else {
                self.estimate_pairs::<true>(buffers);
            }
        }
        self.apply_rule(buffers);
    }

    /// Tests each pair by its limits, and puts the next target of the same cell in its place.
    #[inline(never)]
    fn estimate_pairs<const LISTS: bool>(&self, buffers: &mut SearchBuffers) {
        let SearchBuffers { pairs, unsettled, sightings, boards, seen_by, group, .. } = buffers;
        let side = self.inputs.alliances.side_of(group.team);
        let lists_all = group.interest >= Interest::Suspects;
        let may_be_sure = group.interest != Interest::Suspects;
        let lattice = self.inputs.environment.spaces[group.space].layout.lattice();
        let observers = self.inputs.observers.members();
        let occupants = self.by_cell.occupants();
        let board = boards.of(*group, self.by_cell.cells());
        let seen_by = &mut seen_by[..occupants.len()];
        let all_if = |condition: bool| u64::from(condition).wrapping_neg();

        buffers.test_count += pairs.len();
        let mut unsettled = unsettled.with_room(pairs.len());
        let mut sightings = sightings.with_room(if LISTS { pairs.len() } else { 0 });
        pairs.retain(
            #[inline(always)]
            |pair| {
                let observer = &observers[pair.observer as usize];
                let occupant = &occupants[pair.target as usize];
                let offset = lattice.to_ground(occupant.point - observer.vision.point());
                let estimate = observer.limits.estimate(offset, observer.vision.facing);
                let is_seen = estimate.is_sure & occupant.is_plain & (!LISTS | may_be_sure);
                let radius = f32::from(u8::from(occupant.has_radius)) * SMALL_RADIUS;
                let is_close_call = !is_seen & (estimate.clearance <= radius);

                let seen_by = &mut seen_by[pair.target as usize];
                seen_by.0 |= side.0 & all_if(is_seen);
                let is_listed = LISTS && lists_all | TeamMask(!side.0).contains(occupant.team);
                let is_of_interest = is_listed | !seen_by.covers(side);
                if LISTS {
                    sightings.push_if((pair.observer, pair.target), is_seen & is_listed);
                }
                unsettled.push_if((pair.observer, pair.target), is_close_call & is_of_interest);

                let is_last = occupant.next == NO_TARGET;
                pair.settled_cell &= all_if(!is_of_interest);
                pair.target = occupant.next;
                board[pair.block as usize] &= !(pair.settled_cell & all_if(is_last));
                !is_last & (estimate.clearance <= CELL_SPAN)
            },
        );
    }

    #[inline(never)]
    fn apply_rule(&self, buffers: &mut SearchBuffers) {
        let SearchInputs { environment, alliances, .. } = self.inputs;
        let observers = self.inputs.observers.members();
        cache::warm_up(buffers.unsettled.iter().map(|&(slot, index)| {
            observers[slot as usize].touch() ^ u64::from(self.targets[index as usize].layers)
        }));
        for &(slot, index) in buffers.unsettled.iter() {
            let observer = &observers[slot as usize];
            let target = &self.targets[index as usize];
            let side = alliances.side_of(observer.vision.team);
            let seen_by = &mut buffers.seen_by[index as usize];
            let is_listed = self.inputs.makes_lists && observer.lists(target, alliances);
            if !is_listed && seen_by.covers(side) {
                continue;
            }
            buffers.test_count += 4;
            if observer.rule(environment).sees(target) {
                seen_by.0 |= side.0;
                if is_listed {
                    buffers.sightings.push((slot, index));
                }
            }
        }
        buffers.unsettled.clear();
    }
}
