//! The targets that are points on a map, by cell.

use bevy::prelude::*;

use super::occupancy::{BlockIndex, Occupancy};
use crate::{
    cache,
    grid::{bit_of, block_tiles},
    sight::{Environment, ObserverState, TargetState, Team},
};

const NOWHERE: BlockIndex = BlockIndex { page: u32::MAX, block: u32::MAX };

/// The occupied cells are numbered, block by block and in the order of their bits.
#[derive(Default)]
pub(super) struct CellIndex {
    occupancy: Occupancy,
    occupied_blocks: Vec<BlockIndex>,
    /// By target, its block. Later the number of its cell takes the place of `block`.
    places: Vec<BlockIndex>,
    /// By that number, where a cell's occupants start. The last one is where they all end.
    starts: Vec<u32>,
    occupants: Vec<Occupant>,
}

/// All that most tests need of a target.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupant {
    pub point: Vec2,
    pub index: u32,
    pub is_plain: bool,
    pub team: Team,
    pub is_neutral: bool,
}

impl CellIndex {
    /// Indexes the targets that it can, and passes the others to `reject`.
    pub fn fill(
        &mut self,
        environment: &Environment,
        targets: &[TargetState],
        mut reject: impl FnMut(u32, &TargetState),
    ) {
        self.occupancy.clear(&self.occupied_blocks, environment);
        self.places.clear();
        self.occupied_blocks.resize(targets.len(), default());
        let mut block_count = 0;
        let mut count = 0;
        for (index, target) in (0..).zip(targets) {
            let cell = target.position.cell;
            let make_room = || self.occupancy.make_room(target.space, cell);
            let Some(place) = target.is_like_its_tile(environment).then(make_room).flatten() else {
                reject(index, target);
                self.places.push(NOWHERE);
                continue;
            };
            let word = &mut self.occupancy.page_mut(place).cells.words_mut()[place.block as usize];
            self.occupied_blocks[block_count] = place;
            block_count += usize::from(*word == 0);
            *word |= bit_of(cell);
            self.places.push(place);
            count += 1;
        }
        self.occupied_blocks.truncate(block_count);

        let mut cell_count = 0;
        for &place in &self.occupied_blocks {
            let page = self.occupancy.page_mut(place);
            page.first_numbers[place.block as usize] = cell_count;
            cell_count += page.cells.words()[place.block as usize].count_ones();
        }

        // They are sorted by counting those of each cell.
        self.starts.clear();
        self.starts.resize(cell_count as usize + 1, 0);
        for (target, place) in targets.iter().zip(&mut self.places) {
            if place.page != NOWHERE.page {
                let page = self.occupancy.page_mut(*place);
                place.block = page.number_of(place.block as usize, bit_of(target.position.cell));
                self.starts[place.block as usize] += 1;
            }
        }
        (1..self.starts.len()).for_each(|number| self.starts[number] += self.starts[number - 1]);
        self.occupants.resize(count, default());
        for ((index, target), &place) in (0..).zip(targets).zip(&self.places) {
            if let Some(start) = self.starts.get_mut(place.block as usize) {
                *start -= 1;
                let &TargetState { position, team, is_neutral, .. } = target;
                self.occupants[*start as usize] = Occupant {
                    point: position.point,
                    index,
                    is_plain: target.is_plain(),
                    team,
                    is_neutral,
                };
            }
        }
    }

    /// Lists the occupied cells on which the observers of a batch may see something, as the
    /// observer's slot and the cell's number.
    pub fn find(&self, observers: &[ObserverState], batch: &[u32], pairs: &mut Vec<(u32, u32)>) {
        pairs.clear();
        if self.occupied_blocks.is_empty() {
            return;
        }
        ObserverState::warm_up(batch.iter().map(|&slot| &observers[slot as usize]), |state| {
            [&state.open]
        });
        for &slot in batch {
            let observer @ ObserverState { vision, modifiers, open, .. } =
                &observers[slot as usize];
            debug_assert_eq!(observer.window(), vision.window(), "its cast is out of date");
            let note = |number| pairs.push((slot, number));
            if modifiers.sees_only_open_cells {
                self.occupancy.for_each_overlap(vision.space, open, note);
            } else {
                // A part of a tile can show where its centre does not, so the open cells are no guide.
                let in_reach = |block, word| {
                    block_tiles(block, word)
                        .map(|cell| bit_of(cell) * u64::from(vision.may_reach(cell)))
                        .sum()
                };
                self.occupancy.for_each_in(vision.space, observer.window(), in_reach, note);
            }
        }
        cache::warm_up(pairs.iter().map(|&(_, cell)| self.starts[cell as usize].into()));
        let first_on = |cell: u32| &self.occupants[self.starts[cell as usize] as usize];
        cache::warm_up(pairs.iter().map(|&(_, cell)| first_on(cell).index.into()));
    }

    /// How many cells are occupied.
    pub fn cell_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The targets on a cell. There is at least one.
    #[inline]
    pub fn occupants(&self, number: u32) -> &[Occupant] {
        let ends = &self.starts[number as usize..][..2];
        &self.occupants[ends[0] as usize..ends[1] as usize]
    }
}
