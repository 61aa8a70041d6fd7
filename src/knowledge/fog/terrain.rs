//! The kinds of terrain that one team remembers in one space.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::{
    grid::{SparseSet, bit_of, block_tiles},
    obstacles::Terrain,
};

/// The cells of each kind but the plain one. No cell has two.
#[derive(Clone, Default)]
pub(crate) struct KnownTerrain(BTreeMap<Terrain, SparseSet>);

impl KnownTerrain {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In order.
    pub fn kinds(&self) -> impl Iterator<Item = (Terrain, &SparseSet)> {
        self.0.iter().map(|(&kind, cells)| (kind, cells))
    }

    pub fn on(&self, cell: IVec2) -> Terrain {
        self.kinds()
            .find(|(_, cells)| cells.contains(cell))
            .map_or(Terrain::PLAIN, |(kind, _)| kind)
    }

    /// Gives some cells of a block one kind. Says whether that was news.
    pub fn set(&mut self, block: IVec2, cells: u64, kind: Terrain) -> bool {
        let mut has_changed = false;
        for (_, others) in self.0.iter_mut().filter(|(other, _)| **other != kind) {
            has_changed |= others.remove(block, cells) != 0;
        }
        if kind != Terrain::PLAIN && cells != 0 {
            has_changed |= self.0.entry(kind).or_default().insert(block, cells) != 0;
        }
        has_changed
    }

    /// Learns some cells of a block. Those that are not among the `marked` ones are plain. Says whether that was news.
    pub fn learn(
        &mut self,
        block: IVec2,
        cells: u64,
        marked: impl Iterator<Item = (IVec2, Terrain)>,
    ) -> bool {
        let mut plain = cells;
        let mut has_changed = false;
        for (cell, kind) in marked {
            plain &= !bit_of(cell);
            has_changed |= self.set(block, bit_of(cell), kind);
        }
        has_changed | self.set(block, plain, Terrain::PLAIN)
    }

    /// Each cell that is not plain, among those of some blocks.
    pub fn among(&self, blocks: impl Iterator<Item = (IVec2, u64)>) -> Vec<(IVec2, Terrain)> {
        let mut marked = Vec::new();
        for (block, word) in blocks.take_while(|_| !self.is_empty()) {
            for (kind, cells) in self.kinds() {
                marked
                    .extend(block_tiles(block, word & cells.word(block)).map(|cell| (cell, kind)));
            }
        }
        marked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_look_replaces_only_the_cells_that_it_covers() {
        let mut known = KnownTerrain::default();
        let marked = [0, 1, 2].map(|x| (ivec2(x, 0), Terrain(5)));
        assert!(known.learn(IVec2::ZERO, 0b111, marked.into_iter()));
        assert!(!known.learn(IVec2::ZERO, 0b111, marked.into_iter()));
        assert!(known.learn(IVec2::ZERO, 0b011, [(ivec2(1, 0), Terrain(2))].into_iter()));
        assert_eq!([0, 1, 2].map(|x| known.on(ivec2(x, 0)).0), [0, 2, 5]);
    }
}
