//! The targets that are points on a map, by cell.

use bevy::prelude::*;

use super::occupancy::Occupancy;
use crate::{
    geometry::{bit_of, block_tiles},
    map::MapId,
    sight::{Environment, ObserverState, TargetState},
};

const END: u32 = u32::MAX;

/// The targets that are points on a map, by cell. Those on one cell form a list.
#[derive(Default)]
pub(super) struct CellIndex {
    maps: Vec<Occupancy>,
    occupied_blocks: Vec<(MapId, u32)>,
    /// The first target of each occupied cell, in the order of the bits of its block.
    heads: Vec<u32>,
    /// By target.
    next: Vec<u32>,
    /// By target, its position if it is plain and alone on its cell, or else NaN.
    plain_points: Vec<Vec2>,
}

impl CellIndex {
    /// Indexes the targets that it can, and passes the others to `reject`.
    pub fn fill(
        &mut self,
        environment: &Environment,
        targets: &[TargetState],
        mut reject: impl FnMut(u32, &TargetState),
    ) {
        for (map, block) in self.occupied_blocks.drain(..) {
            *self.maps[map.index()].word_mut(block as usize) = 0;
        }
        self.maps.resize_with(environment.maps.id_limit(), default);
        // An id may have passed to a map of another size since the last search.
        for (id, space) in environment.maps.spaces() {
            self.maps[id.index()].prepare(space.extent());
        }

        // Until the lists are linked, `next` holds each target's block.
        self.next.clear();
        self.occupied_blocks.resize(targets.len(), default());
        let mut block_count = 0;
        for (slot, target) in (0..).zip(targets) {
            let (cell, occupancy) = (target.position.cell, &mut self.maps[target.map.index()]);
            let make_room =
                || occupancy.make_room(cell, environment.obstacles(target.map).bounds());
            let Some(block) = target.is_like_its_tile(environment).then(make_room).flatten() else {
                reject(slot, target);
                self.next.push(END);
                continue;
            };
            let word = occupancy.word_mut(block);
            self.occupied_blocks[block_count] = (target.map, block as u32);
            block_count += usize::from(*word == 0);
            *word |= bit_of(cell);
            self.next.push(block as u32);
        }
        self.occupied_blocks.truncate(block_count);

        let mut cell_count = 0;
        for &(map, block) in &self.occupied_blocks {
            let occupancy = &mut self.maps[map.index()];
            occupancy.first_head[block as usize] = cell_count;
            cell_count += occupancy.word_mut(block as usize).count_ones();
        }
        self.heads.clear();
        self.heads.resize(targets.len(), END);
        self.plain_points.clear();
        for ((slot, target), next) in (0..).zip(targets).zip(&mut self.next) {
            if *next != END {
                let head = self.maps[target.map.index()]
                    .head_of(*next as usize, bit_of(target.position.cell));
                *next = std::mem::replace(&mut self.heads[head], slot);
            }
            let is_plain = target.is_plain() & (*next == END);
            self.plain_points.push(if is_plain { target.position.point } else { Vec2::NAN });
        }
    }

    /// Lists the occupied cells on which the observers of a batch may see something, as the
    /// observer's slot and the cell's first target.
    pub fn find(&self, observers: &[ObserverState], batch: &[u32], pairs: &mut Vec<(u32, u32)>) {
        pairs.clear();
        for &slot in batch.iter().take_while(|_| !self.occupied_blocks.is_empty()) {
            let observer @ ObserverState { vision, modifiers, open, .. } =
                &observers[slot as usize];
            debug_assert_eq!(observer.window(), vision.window(), "its cast is out of date");
            let occupancy = &self.maps[vision.map.index()];
            let mut note = |block: usize, mut cells: u64| {
                while cells != 0 {
                    pairs.push((
                        slot,
                        occupancy.head_of(block, cells & cells.wrapping_neg()) as u32,
                    ));
                    cells &= cells - 1;
                }
            };
            if !modifiers.sees_only_open_cells {
                // A part of a tile can show where its centre does not, so the open cells are no guide.
                occupancy.for_each_block(observer.window(), |block, index, word| {
                    let in_reach = |cell| bit_of(cell) * u64::from(vision.may_reach(cell));
                    note(index, block_tiles(block, word).map(in_reach).sum());
                });
            } else {
                occupancy.for_each_overlap(open, note);
            }
        }
        // In a pass of their own, these scattered loads overlap.
        pairs.iter_mut().for_each(|(_, head)| *head = self.heads[*head as usize]);
    }

    /// Whether the first target of a cell has company.
    #[inline]
    pub fn is_crowd(&self, head: u32) -> bool {
        self.next[head as usize] != END
    }

    /// The position of the first target of a cell if it is plain and alone there, or else NaN.
    #[inline]
    pub fn plain_point(&self, head: u32) -> Vec2 {
        self.plain_points[head as usize]
    }

    /// The targets of a cell.
    #[inline]
    pub fn crowd(&self, head: u32) -> impl Iterator<Item = usize> {
        let next = |&slot: &u32| Some(self.next[slot as usize]).filter(|&next| next != END);
        std::iter::successors(Some(head), next).map(|slot| slot as usize)
    }
}
