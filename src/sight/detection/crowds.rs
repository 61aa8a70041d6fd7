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
        observers::{Interest, Watch, Watcher},
        rule::SMALL_RADIUS,
    },
    space::SpaceId,
};

/// No part of a small target is further than this from the centre of another target on the same
/// cell.
const CELL_SPAN: f32 = 1.42 + SMALL_RADIUS;

/// With more targets on a cell than this, it pays to ask first whether the cell is far out of view.
const STACK: u32 = 4;

/// Pairs are judged as soon as there are this many. More would make longer loops, but would keep the
/// next observers from learning which cells are settled.
const PAIRS_AT_ONCE: usize = 4;

/// The same limit for an observer with a `Sees`, which settles few cells anyway.
const LISTED_PAIRS_AT_ONCE: usize = 96;

/// Ends a chain of targets.
const NO_TARGET: u32 = u32::MAX;

/// The targets in crowded blocks, in one chain for each block.
#[derive(Default)]
pub(super) struct Crowds {
    /// The first target of each chain.
    pub firsts: Vec<u32>,
    /// For each target, the next one in its chain. It means nothing for a target that is in no
    /// crowd.
    next: Vec<u32>,
    /// The index of the chain of each block.
    chains: HashMap<(SpaceId, IVec2), u32>,
}

/// The occupants of one cell, as a range of the sorted occupants of its block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CellRange {
    start: u32,
    end: u32,
}

/// Finds the range of each cell among occupants that are sorted by cell. Returns the occupied cells.
#[inline(always)]
fn find_ranges(occupants: &[Occupant], ranges: &mut [CellRange; 64]) -> u64 {
    let mut occupied = 0;
    for (place, occupant) in (0..).zip(occupants) {
        let CellRange { start, end } = &mut ranges[usize::from(occupant.bit)];
        *start = if *end == 0 { place } else { *start };
        *end = place + 1;
        occupied |= 1 << occupant.bit;
    }
    occupied
}

impl Crowds {
    /// Links the `crowded` targets, which are indices of `targets`, into a chain for each block.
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
            // The target goes to the front of its chain.
            let first = &mut self.firsts[chain as usize];
            self.next[index as usize] = *first;
            *first = index;
        }
    }

    fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(first), |&index| match self.next[index as usize] {
            NO_TARGET => None,
            next => Some(next),
        })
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
        let mut ranges = [CellRange::default(); 64];
        let occupied = find_ranges(&buffers.occupants, &mut ranges);

        // There is a board for each of the four kinds of `Interest`, and each team.
        let mut boards = [[occupied; Team::COUNT as usize]; 4];
        for &Watch { cells, watcher } in watchers.of_block(position.cell >> 3) {
            let team = usize::from(watcher.team.0 % Team::COUNT);
            let board = &mut boards[watcher.interest as usize][team];
            let candidates = cells & *board;
            if candidates != 0 {
                let settled = self.pair_with_cells(watcher, candidates, &ranges, buffers);
                *board &= !settled;
            }
        }

        self.judge_pairs(buffers);
        let found = buffers.occupants.iter().map(|occupant| (occupant.index, occupant.seen_by));
        buffers.found.extend(found);
    }

    /// Pairs an observer with the occupants of some cells, except those for which a test would
    /// change nothing.
    ///
    /// Returns the *settled* cells: those whose occupants its team sees already, and it does not
    /// list.
    #[inline(never)]
    fn pair_with_cells(
        &self,
        watcher: Watcher,
        cells: u64,
        ranges: &[CellRange; 64],
        buffers: &mut SearchBuffers,
    ) -> u64 {
        let SearchBuffers { occupants, pairs, .. } = buffers;
        let audience = self.audience_of(watcher.team);
        let interest = if self.inputs.makes_lists { watcher.interest } else { Interest::None };
        let listed_teams = interest.teams(self.side_of(watcher.team));

        let mut pairs = pairs.with_room(occupants.len());
        let mut settled = cells;
        for bit in set_bits(cells) {
            let CellRange { start, end } = ranges[bit as usize % 64];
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::MapPoint;

    fn target_at(x: i32, y: i32) -> TargetState {
        TargetState { position: MapPoint::centre_of(ivec2(x, y)), ..default() }
    }

    #[test]
    fn each_block_has_one_chain_with_its_last_target_first() {
        let targets = [target_at(0, 0), target_at(8, 0), target_at(7, 7), target_at(1, 1)];
        let mut crowds = Crowds::default();
        crowds.fill(&targets, 0..3);

        let chains: Vec<Vec<_>> =
            crowds.firsts.iter().map(|&first| crowds.chain(first).collect()).collect();
        assert_eq!(chains, [vec![2, 0], vec![1]]);
    }

    #[test]
    fn the_occupants_of_a_cell_are_one_range() {
        let targets = [target_at(1, 0), target_at(1, 0), target_at(0, 1)];
        let occupants = targets.map(|target| Occupant::new(0, &target, default()));
        let mut ranges = [CellRange::default(); 64];

        assert_eq!(find_ranges(&occupants, &mut ranges), (1 << 1) | (1 << 8));
        assert_eq!(ranges[1], CellRange { start: 0, end: 2 });
        assert_eq!(ranges[8], CellRange { start: 2, end: 3 });
    }
}
