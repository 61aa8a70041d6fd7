//! The kinds of terrain that one team remembers in one space.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::{
    grid::{SparseSet, bit_of, block_cells},
    obstacles::Terrain,
};

/// The cells of each kind of terrain, except the plain kind. No cell has two kinds.
#[derive(Clone, Default)]
pub(crate) struct KnownTerrain(BTreeMap<Terrain, SparseSet>);

impl KnownTerrain {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each kind with its cells, in the order of the kinds.
    pub fn kinds(&self) -> impl Iterator<Item = (Terrain, &SparseSet)> {
        self.0.iter().map(|(&kind, cells)| (kind, cells))
    }

    /// The kind of terrain on a cell.
    pub fn on(&self, cell: IVec2) -> Terrain {
        for (kind, cells) in self.kinds() {
            if cells.contains(cell) {
                return kind;
            }
        }
        Terrain::PLAIN
    }

    /// Sets the kind of some cells of a block. Returns whether that changed anything.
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

    /// Learns some cells of a block. The cells that `marked` does not list are plain. Returns whether that
    /// changed anything.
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
        has_changed |= self.set(block, plain, Terrain::PLAIN);
        has_changed
    }

    /// Lists the cells of `blocks` that are not plain, with their kinds.
    pub fn among(&self, blocks: impl Iterator<Item = (IVec2, u64)>) -> Vec<(IVec2, Terrain)> {
        if self.is_empty() {
            return Vec::new();
        }
        let mut marked = Vec::new();
        for (block, word) in blocks {
            for (kind, cells) in self.kinds() {
                for cell in block_cells(block, word & cells.word(block)) {
                    marked.push((cell, kind));
                }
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
