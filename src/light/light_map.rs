//! How lit each cell of one map is.

use bevy::prelude::*;

use super::{cut_tiles::LampIndex, sides::Sides};
use crate::{
    geometry::Lattice,
    grid::{BitGrid, Bounds, Dirty, Grid, bit_of},
    space::Space,
};

/// It takes no room until the map is dark.
pub(crate) struct LightMap {
    pub ambient: f32,
    pub has_ambient_changed: bool,
    /// Where the light of lamps changed in this update.
    pub changed: Dirty,
    lattice: Lattice,
    lamplight: Grid<Lamplight>,
    pub(super) lamps: LampIndex,
}

/// The light of lamps on a map, or on one page of a world.
struct Lamplight {
    /// The cells on which a lamp shines.
    lit: BitGrid,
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
        let (changed, lattice, lamplight, lamps) = default();
        Self { ambient: 1.0, has_ambient_changed: false, changed, lattice, lamplight, lamps }
    }
}

impl LightMap {
    pub(super) fn unlit(ambient: f32, lattice: Lattice) -> Self {
        Self { ambient, lattice, ..default() }
    }

    #[inline]
    pub fn has_darkness(&self) -> bool {
        self.ambient < 1.0
    }

    /// The cells of a block on which a lamp shines.
    #[inline]
    pub fn lamplit_in(&self, block: IVec2) -> u64 {
        self.lamplight.at(block * 8).map_or(0, |light| light.lit.word(block))
    }

    /// How lit a cell looks from another. From itself, a wall has the light of its brightest side.
    #[inline]
    pub fn level(&self, cell: IVec2, seen_from: IVec2) -> f32 {
        let Some(block) = self.lamplight.at(cell).and_then(|light| light.block_lighting(cell))
        else {
            return self.ambient;
        };
        let level = match block.sides[slot(cell)] {
            Sides::ALL => block.levels[slot(cell)],
            _ => {
                block.level_on(slot(cell), Sides::facing(self.lattice, seen_from - cell, |_| true))
            }
        };
        level.max(self.ambient)
    }

    pub(super) fn begin_update(&mut self, ambient: f32, space: &Space) {
        self.changed.clear();
        self.has_ambient_changed = ambient != self.ambient;
        let had_darkness = self.has_darkness();
        self.ambient = ambient;
        // Lamps are not followed while they make no difference.
        if self.has_darkness() != had_darkness {
            (self.lattice, self.lamplight) = (space.layout.lattice(), Grid::new(space.extent));
        }
        if self.has_darkness() && (!had_darkness || space.has_new_stack) {
            self.changed = Dirty::new(space.extent);
            self.changed.mark_all();
        }
    }

    /// Puts out the light wherever it changed. If it did anywhere, the lamps must be listed again.
    pub(super) fn clear_changed(&mut self) {
        if !self.changed.is_clean() {
            self.lamps.clear();
        }
        self.lamplight.retain(|light| {
            // A page stays for one more round, since it is usually lit again straight away.
            let was_lit = light.unused_blocks.len() < light.blocks.len();
            for index in self.changed.indices_in(light.lit.bounds()) {
                if std::mem::take(&mut light.lit.words_mut()[index]) != 0 {
                    light.unused_blocks.push(light.block_indices[index]);
                }
            }
            was_lit
        });
    }

    /// Makes some sides of a cell of the map at least this bright.
    #[inline]
    pub(super) fn brighten(&mut self, cell: IVec2, sides: Sides, level: f32) {
        self.lamplight.at_or_make(cell, Lamplight::new).brighten(cell, sides, level);
    }
}

impl Lamplight {
    fn new(cells: Bounds) -> Self {
        let lit = BitGrid::new(cells);
        Self {
            block_indices: vec![0; lit.words().len()],
            lit,
            blocks: default(),
            unused_blocks: default(),
        }
    }

    /// The block of a cell, if that is lit.
    #[inline]
    fn block_lighting(&self, cell: IVec2) -> Option<&BlockLight> {
        let index = self.lit.index_of(cell >> 3)?;
        (self.lit.words()[index] & bit_of(cell) != 0)
            .then(|| &self.blocks[self.block_indices[index] as usize])
    }

    #[inline]
    fn brighten(&mut self, cell: IVec2, sides: Sides, level: f32) {
        let Some(index) = self.lit.index_of(cell >> 3) else { return };
        let lit = &mut self.lit.words_mut()[index];
        if *lit == 0 {
            self.block_indices[index] = self.unused_blocks.pop().unwrap_or_else(|| {
                let levels = [0.0; 64];
                let sides = [Sides::ALL; 64];
                self.blocks.push(BlockLight { levels, sides, weaker: Vec::new() });
                self.blocks.len() as u32 - 1
            });
            self.blocks[self.block_indices[index] as usize].weaker.clear();
        }
        let block = &mut self.blocks[self.block_indices[index] as usize];
        let slot = slot(cell);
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
            self.weaker.iter().filter(|lamp| usize::from(lamp.0) == slot && lamp.1.overlaps(seen));
        weaker.map(|&(.., level)| level).fold(0.0, f32::max)
    }
}

#[inline]
fn slot(cell: IVec2) -> usize {
    ((cell.y & 7) * 8 + (cell.x & 7)) as usize
}
