//! Finds the bodies near an eye, so that work follows neighbours and not pairs.

use bevy::prelude::*;

use super::{ObserverState, TargetState, TeamMask, rule::WallTest};
use crate::{
    geometry::{BitGrid, bit_of, block_tiles},
    map::{MapId, Maps},
};

const END: u32 = u32::MAX;

/// Which of a map's cells have bodies. An eye's open cells are laid straight over it.
#[derive(Default)]
struct Occupancy {
    cells: BitGrid,
    /// Where each occupied block's cells start in `CellIndex::heads`.
    first_head: Vec<u32>,
}

/// The bodies that are points on a map, by cell. Those on one cell form a list.
#[derive(Default)]
pub(super) struct CellIndex {
    maps: Vec<Occupancy>,
    occupied_blocks: Vec<(MapId, u32)>,
    /// The first body of each occupied cell, in the order of the bits of its block.
    heads: Vec<u32>,
    /// By body.
    next: Vec<u32>,
    /// By the first body of a cell: the teams known to see all of them.
    seen_by_all: Vec<TeamMask>,
}

impl Occupancy {
    #[inline]
    fn head_of(&self, block: usize, bit: u64) -> usize {
        (self.first_head[block] + (self.cells.words()[block] & (bit - 1)).count_ones()) as usize
    }
}

impl CellIndex {
    /// Marks all `bodies` as unseen. Indexes those that it can, and passes the others to `reject`.
    pub fn fill(
        &mut self,
        maps: &Maps,
        bodies: &mut [TargetState],
        mut reject: impl FnMut(u32, &TargetState),
    ) {
        if maps.rebuilt {
            self.maps.clear();
            self.occupied_blocks.clear();
        }
        self.maps.resize_with(maps.all.len(), default);
        for (map, block) in self.occupied_blocks.drain(..) {
            self.maps[map as usize].cells.words_mut()[block as usize] = 0;
        }

        // Until the lists are linked, `next` holds each body's block.
        self.next.clear();
        self.occupied_blocks.resize(bodies.len(), default());
        let mut block_count = 0;
        for (slot, body) in (0..).zip(&mut *bodies) {
            body.seen_by = TeamMask::default();
            let (cell, bounds) = (body.position.cell, maps[body.map].terrain.walls.bounds());
            let occupancy = &mut self.maps[body.map as usize];
            if occupancy.first_head.is_empty() {
                occupancy.cells = BitGrid::new(bounds);
                occupancy.first_head = vec![0; occupancy.cells.words().len()];
            }
            let is_point_on_map = body.radius == 0.0 && bounds.contains(cell);
            let Some(block) = occupancy.cells.index_of(cell >> 3).filter(|_| is_point_on_map)
            else {
                reject(slot, body);
                self.next.push(END);
                continue;
            };
            let word = &mut occupancy.cells.words_mut()[block];
            self.occupied_blocks[block_count] = (body.map, block as u32);
            block_count += usize::from(*word == 0);
            *word |= bit_of(cell);
            self.next.push(block as u32);
        }
        self.occupied_blocks.truncate(block_count);

        let mut cell_count = 0;
        for &(map, block) in &self.occupied_blocks {
            let occupancy = &mut self.maps[map as usize];
            occupancy.first_head[block as usize] = cell_count;
            cell_count += occupancy.cells.words()[block as usize].count_ones();
        }
        self.heads.clear();
        self.heads.resize(bodies.len(), END);
        self.seen_by_all.clear();
        self.seen_by_all.resize(bodies.len(), default());
        for ((slot, body), next) in (0..).zip(bodies).zip(&mut self.next) {
            if *next != END {
                let head = self.maps[body.map as usize]
                    .head_of(*next as usize, bit_of(body.position.cell));
                *next = std::mem::replace(&mut self.heads[head], slot);
            }
        }
    }

    /// Lists the occupied cells on which some eyes may see something, as the eye's index and the
    /// cell's first body.
    pub fn find(&self, eyes: &[ObserverState], pairs: &mut Vec<(u32, u32)>) {
        pairs.clear();
        for (eye, ObserverState { vision, open, .. }) in (0..).zip(eyes) {
            let occupancy @ Occupancy { cells: occupied, .. } = &self.maps[vision.map as usize];
            let mut note = |block: usize, mut cells: u64| {
                while cells != 0 {
                    pairs
                        .push((eye, occupancy.head_of(block, cells & cells.wrapping_neg()) as u32));
                    cells &= cells - 1;
                }
            };
            if vision.walls == WallTest::Exact {
                // A part of a tile can show where its centre does not, so the open cells are no guide.
                for block in vision.window(0.0).blocks().intersect(occupied.blocks()).iter() {
                    let Some(index) = occupied.index_of(block) else { continue };
                    let cells = block_tiles(block, occupied.words()[index]);
                    let in_reach = |cell| bit_of(cell) * u64::from(vision.may_reach(cell));
                    note(index, cells.map(in_reach).sum());
                }
            } else {
                occupied.for_each_overlap(open, note);
            }
        }
        // In a pass of their own, these scattered loads overlap.
        pairs.iter_mut().for_each(|(_, head)| *head = self.heads[*head as usize]);
    }

    /// Whether the first body of a cell has company.
    #[inline]
    pub fn is_crowd(&self, head: u32) -> bool {
        self.next[head as usize] != END
    }

    /// The teams known to see a whole crowd, and the slots of its bodies.
    #[inline]
    pub fn crowd(&mut self, head: u32) -> (&mut TeamMask, impl Iterator<Item = usize>) {
        let next = |&slot: &u32| Some(self.next[slot as usize]).filter(|&next| next != END);
        let members = std::iter::successors(Some(head), next).map(|slot| slot as usize);
        (&mut self.seen_by_all[head as usize], members)
    }
}
