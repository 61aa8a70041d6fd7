//! How lit each cell of one map is.

use bevy::prelude::*;

use super::sides::Sides;
use crate::{
    geometry::{BitGrid, DirtyBlocks, Lattice, bit_of},
    map::Layout,
};

/// It takes no room until the map is first dark.
pub(crate) struct LightMap {
    pub ambient: f32,
    pub has_ambient_changed: bool,
    /// The cells on which a lamp shines.
    pub lit: BitGrid,
    /// Where the light of lamps changed in this update.
    pub changed: DirtyBlocks,
    lattice: Lattice,
    /// By block with a lit cell, its index in `blocks`.
    block_indices: Vec<u32>,
    blocks: Vec<BlockLight>,
    unused_blocks: Vec<u32>,
}

/// The light on one block. Only that of its lit cells means anything.
struct BlockLight {
    /// The brightest light on each cell, and the sides that get it.
    levels: [f32; 64],
    sides: [Sides; 64],
    /// Weaker light on the other sides of walls, by cell.
    weaker: Vec<(u8, Sides, f32)>,
}

impl Default for LightMap {
    fn default() -> Self {
        Self {
            ambient: 1.0,
            has_ambient_changed: false,
            lit: default(),
            changed: default(),
            lattice: default(),
            block_indices: default(),
            blocks: default(),
            unused_blocks: default(),
        }
    }
}

impl LightMap {
    #[inline]
    pub fn has_darkness(&self) -> bool {
        self.ambient < 1.0
    }

    /// How lit a cell looks from another. From itself, a wall has the light of its brightest side.
    #[inline]
    pub fn level(&self, cell: IVec2, seen_from: IVec2) -> f32 {
        match self.lit.index_of(cell >> 3) {
            Some(index) if self.lit.words()[index] & bit_of(cell) != 0 => {
                let (block, slot) = (&self.blocks[self.block_indices[index] as usize], slot(cell));
                let level = match block.sides[slot] {
                    Sides::ALL => block.levels[slot],
                    _ => block
                        .level_on(slot, Sides::facing(self.lattice, seen_from - cell, |_| true)),
                };
                level.max(self.ambient)
            }
            _ => self.ambient,
        }
    }

    pub(super) fn begin_update(&mut self, ambient: f32, layout: &Layout) {
        self.changed.clear();
        self.has_ambient_changed = ambient != self.ambient;
        let had_darkness = self.has_darkness();
        self.ambient = ambient;
        if self.has_darkness() && self.block_indices.is_empty() {
            (self.lit, self.changed) =
                (BitGrid::new(layout.cells()), DirtyBlocks::new(layout.cells()));
            (self.lattice, self.block_indices) =
                (layout.lattice(), vec![0; self.lit.words().len()]);
        }
        // Lamps are not followed while they make no difference.
        if self.has_darkness() && !had_darkness {
            self.changed.mark_all();
        }
    }

    /// Puts out the light wherever it changed.
    pub(super) fn clear_changed(&mut self) {
        for index in self.changed.iter() {
            if std::mem::take(&mut self.lit.words_mut()[index]) != 0 {
                self.unused_blocks.push(self.block_indices[index]);
            }
        }
    }

    /// Makes some sides of a cell of the map at least this bright.
    #[inline]
    pub(super) fn brighten(&mut self, cell: IVec2, sides: Sides, level: f32) {
        let Some(index) = self.lit.index_of(cell >> 3) else { return };
        let lit = &mut self.lit.words_mut()[index];
        if *lit == 0 {
            self.block_indices[index] = self.unused_blocks.pop().unwrap_or_else(|| {
                let (levels, sides) = ([0.0; 64], [Sides::ALL; 64]);
                self.blocks.push(BlockLight { levels, sides, weaker: Vec::new() });
                self.blocks.len() as u32 - 1
            });
            self.blocks[self.block_indices[index] as usize].weaker.clear();
        }
        let (block, slot) = (&mut self.blocks[self.block_indices[index] as usize], slot(cell));
        if *lit & bit_of(cell) == 0 {
            (block.levels[slot], block.sides[slot]) = (level, sides);
        } else {
            block.add(slot, sides, level);
        }
        *lit |= bit_of(cell);
    }
}

impl BlockLight {
    #[inline]
    fn add(&mut self, slot: usize, mut sides: Sides, mut level: f32) {
        if level > self.levels[slot] {
            std::mem::swap(&mut level, &mut self.levels[slot]);
            std::mem::swap(&mut sides, &mut self.sides[slot]);
        }
        if !self.sides[slot].covers(sides) {
            self.weaker.push((slot as u8, sides, level));
        }
    }

    fn level_on(&self, slot: usize, seen: Sides) -> f32 {
        if self.sides[slot].overlaps(seen) {
            return self.levels[slot];
        }
        let weaker =
            self.weaker.iter().filter(|it| usize::from(it.0) == slot && it.1.overlaps(seen));
        weaker.map(|&(.., level)| level).fold(0.0, f32::max)
    }
}

#[inline]
fn slot(cell: IVec2) -> usize {
    ((cell.y & 7) * 8 + (cell.x & 7)) as usize
}
