//! Judges the targets in blocks that many observers watch, where a test of each pair would be too slow.
//!
//! The targets of such a block are bits on a *board*. One AND with an observer's open cells leaves
//! those that it has to test:
//!
//! ```text
//! open cells    board        candidates
//! . x x x .     a . . . .    . . . . .     a is out of range, and d is behind the wall.
//! x x O x x  &  . . . b c =  . . . b c
//! . x # x .     . . . . .    . . . . .
//! . . . . .     . . d . .    . . . . .
//! ```
//!
//! Each team has a board of its own, and strikes off a cell once it sees all that stand there and lists
//! none of them. So in an army, the first few observers do nearly all the work.

use bevy::{platform::collections::HashMap, prelude::*};

use super::pairs::{Occupant, Pair, Search, SearchBuffers};
use crate::{
    grid::set_bits,
    sight::{
        TargetState, Team, TeamMask,
        observers::{Interest, Watcher},
        rule::SMALL_RADIUS,
    },
    space::SpaceId,
};

/// No part of a target on a cell is further than this from the centre of another on the same cell.
const CELL_SPAN: f32 = 1.42 + SMALL_RADIUS;

/// With more targets on a cell than this, it pays to ask first whether the cell is far out of view.
const STACK: u32 = 4;

/// Pairs are judged when there are this many, or the second for an observer that lists. More would make
/// longer loops, but would keep the next observers from learning which cells are settled.
const PAIRS_AT_ONCE: usize = 4;
const LISTED_PAIRS_AT_ONCE: usize = 96;

/// Ends a chain of targets.
const NO_TARGET: u32 = u32::MAX;

/// The targets in crowded blocks, in one chain for each block.
#[derive(Default)]
pub(super) struct Crowds {
    /// The first target of each chain.
    pub firsts: Vec<u32>,
    /// By target. It means nothing for one that is in no crowd.
    next: Vec<u32>,
    /// The index of the chain of each block.
    chains: HashMap<(SpaceId, IVec2), u32>,
}

impl Crowds {
    pub fn fill(&mut self, targets: &[TargetState], crowded: impl Iterator<Item = u32>) {
        self.firsts.clear();
        self.chains.clear();
        self.next.resize(targets.len(), NO_TARGET);
        for index in crowded {
            let TargetState { space, position, .. } = targets[index as usize];
            let chain = *self.chains.entry((space, position.cell >> 3)).or_insert_with(|| {
                self.firsts.push(NO_TARGET);
                self.firsts.len() as u32 - 1
            });
            self.next[index as usize] = std::mem::replace(&mut self.firsts[chain as usize], index);
        }
    }

    fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        let next = |&index: &u32| Some(self.next[index as usize]).filter(|&next| next != NO_TARGET);
        std::iter::successors(Some(first), next)
    }
}

impl Search<'_> {
    /// Judges the chain of targets that starts with `first`.
    #[inline(never)]
    pub fn search_crowd(
        &self,
        first: u32,
        crowds: &Crowds,
        seen_by: &[TeamMask],
        buffers: &mut SearchBuffers,
    ) {
        let TargetState { space, position, .. } = self.targets[first as usize];
        let watchers = self.inputs.environment.views.watchers(space).expect("it has a crowd");
        buffers.occupants.clear();
        buffers.occupants.extend(crowds.chain(first).map(|index| {
            Occupant::new(index, &self.targets[index as usize], seen_by[index as usize])
        }));
        buffers.occupants.sort_unstable_by_key(|occupant| occupant.bit);
        let mut occupied = 0;
        // By cell, its first occupant and the one after its last.
        let mut ranges = [(0, 0); 64];
        for (place, occupant) in (0..).zip(&buffers.occupants) {
            let (start, end) = &mut ranges[usize::from(occupant.bit)];
            *start = if *end == 0 { place } else { *start };
            *end = place + 1;
            occupied |= 1 << occupant.bit;
        }

        // By interest and team.
        let mut boards = [[occupied; Team::COUNT as usize]; 4];
        for watch in watchers.of_block(position.cell >> 3) {
            let board = &mut boards[watch.watcher.interest as usize]
                [usize::from(watch.watcher.team.0 % Team::COUNT)];
            if watch.cells & *board != 0 {
                *board &=
                    !self.pair_with_cells(watch.watcher, watch.cells & *board, &ranges, buffers);
            }
        }
        self.judge_pairs(buffers);
        let found = buffers.occupants.iter().map(|occupant| (occupant.index, occupant.seen_by));
        buffers.found.extend(found);
    }

    /// Pairs an observer with the occupants of some cells that could be news, and gives the cells that
    /// have none.
    #[inline(never)]
    fn pair_with_cells(
        &self,
        watcher: Watcher,
        cells: u64,
        ranges: &[(u32, u32); 64],
        buffers: &mut SearchBuffers,
    ) -> u64 {
        let SearchBuffers { occupants, pairs, .. } = buffers;
        let audience = self.audience_of(watcher.team);
        let interest = if self.inputs.makes_lists { watcher.interest } else { Interest::None };
        let listed_teams = interest.teams(self.side_of(watcher.team));
        let mut pairs = pairs.with_room(occupants.len());
        let mut settled = cells;
        for bit in set_bits(cells) {
            let (start, end) = ranges[bit as usize % 64];
            if end - start > STACK && self.is_far_off(Pair { watcher, occupant: start }, occupants)
            {
                settled &= !(1 << bit);
                continue;
            }
            for (place, occupant) in (start..).zip(&occupants[start as usize..end as usize]) {
                let may_be_news =
                    occupant.is_among(listed_teams) | !occupant.seen_by.covers(audience);
                pairs.push_if(Pair { watcher, occupant: place }, may_be_news);
                settled &= !(u64::from(may_be_news) << bit);
            }
        }
        drop(pairs);
        let enough = if interest == Interest::None { PAIRS_AT_ONCE } else { LISTED_PAIRS_AT_ONCE };
        if buffers.pairs.len() >= enough {
            self.judge_pairs(buffers);
        }
        settled
    }

    /// Whether an observer sees nothing on the cell of an occupant.
    fn is_far_off(&self, pair: Pair, occupants: &[Occupant]) -> bool {
        let lattice = self.inputs.observers.members()[pair.watcher.slot as usize].vision.lattice;
        let (estimates, _) = self.estimate(&[pair; 4], occupants, lattice.to_ground(Vec2::Y));
        estimates.clearance.to_array()[0] > CELL_SPAN
    }
}
