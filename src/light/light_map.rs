//! How lit each cell of one space is.
//!
//! A cell has the level of the brightest lamp on it, or the ambient level if that is higher. Only
//! blocks with lamplight take any room. A wall can have a different level on each side:
//!
//! ```text
//! A . # . B      A gives the wall 0.9, and B gives it 0.4. The wall stores 0.9 for its west side
//!                as its brightest light, and 0.4 for its east side as a weaker one.
//! ```

use bevy::prelude::*;

use super::{cut_tiles::LampIndex, sides::Sides};
use crate::{
    geometry::Lattice,
    grid::{BitGrid, Bounds, Dirty, Grid, bit_of},
    space::Space,
};

/// The light in one space. It takes no room until the space is dark.
pub(crate) struct LightMap {
    /// The level where no lamp shines, from 0 to 1.
    pub ambient: f32,
    /// Whether `ambient` changed in this update.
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
    /// By the index of a block in `lit`, its index in `blocks`. It is valid only if the block has a
    /// lit cell.
    block_indices: Vec<u32>,
    blocks: Vec<BlockLight>,
    /// The indices in `blocks` that can be used again.
    unused_blocks: Vec<u32>,
}

/// The light on one block. The entries of cells that are not lit mean nothing.
struct BlockLight {
    /// By [`slot`], the brightest light on each cell.
    levels: [f32; 64],
    /// By slot, the sides that get that light.
    sides: [Sides; 64],
    weaker: Vec<WeakerLight>,
}

/// Light on some sides of a wall that its brightest light did not reach.
struct WeakerLight {
    slot: u8,
    sides: Sides,
    level: f32,
}

impl Default for LightMap {
    fn default() -> Self {
        Self {
            ambient: 1.0,
            has_ambient_changed: false,
            changed: default(),
            lattice: default(),
            lamplight: default(),
            lamps: default(),
        }
    }
}

impl LightMap {
    /// An endless light map on which no lamp shines yet.
    pub(super) fn unlit(ambient: f32, lattice: Lattice) -> Self {
        Self { ambient, lattice, ..default() }
    }

    /// Whether lamps make any difference.
    #[inline]
    pub fn has_darkness(&self) -> bool {
        self.ambient < 1.0
    }

    /// The cells of a block on which a lamp shines.
    #[inline]
    pub fn lamplit_in(&self, block: IVec2) -> u64 {
        self.lamplight.at(block * 8).map_or(0, |light| light.lit.word(block))
    }

    /// How lit a cell looks from another cell. Seen from itself, a wall has the light of its
    /// brightest side.
    #[inline]
    pub fn level(&self, cell: IVec2, seen_from: IVec2) -> f32 {
        let Some(block) = self.lamplight.at(cell).and_then(|light| light.block_lighting(cell))
        else {
            return self.ambient;
        };
        let slot = slot(cell);
        let level = if block.sides[slot] == Sides::ALL {
            block.levels[slot]
        } else {
            let seen_sides = Sides::facing(self.lattice, seen_from - cell, |_| true);
            block.level_on(slot, seen_sides)
        };
        level.max(self.ambient)
    }

    /// Forgets the changes of the last update, and takes the new ambient level.
    pub(super) fn begin_update(&mut self, ambient: f32, space: &Space) {
        self.changed.clear();
        self.has_ambient_changed = ambient != self.ambient;
        let had_darkness = self.has_darkness();
        self.ambient = ambient;

        // Lamps are not cast while they make no difference. So their light is dropped when darkness
        // ends, and is all redone when it begins.
        if self.has_darkness() != had_darkness {
            self.lattice = space.layout.lattice();
            self.lamplight = Grid::new(space.extent);
        }
        if self.has_darkness() && (!had_darkness || space.has_new_stack) {
            self.changed = Dirty::new(space.extent);
            self.changed.mark_all();
        }
    }

    /// Puts out the light in the changed blocks. If there are any, it also empties the index of
    /// lamps, which must then be filled again.
    pub(super) fn put_out_changed(&mut self) {
        if !self.changed.is_clean() {
            self.lamps.clear();
        }
        self.lamplight.retain(|light| {
            // A page that this empties stays until the next call, since it is usually lit again at once.
            let was_lit = light.unused_blocks.len() < light.blocks.len();
            for index in self.changed.indices_in(light.lit.bounds()) {
                let lit = &mut light.lit.words_mut()[index];
                if *lit != 0 {
                    *lit = 0;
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

    /// The light on the block of a cell, or `None` if no lamp shines on that cell.
    #[inline]
    fn block_lighting(&self, cell: IVec2) -> Option<&BlockLight> {
        let index = self.lit.index_of(cell >> 3)?;
        if self.lit.words()[index] & bit_of(cell) == 0 {
            return None;
        }
        Some(&self.blocks[self.block_indices[index] as usize])
    }

    #[inline]
    fn brighten(&mut self, cell: IVec2, sides: Sides, level: f32) {
        let Some(index) = self.lit.index_of(cell >> 3) else { return };
        let lit = self.lit.words()[index];
        if lit == 0 {
            self.block_indices[index] = self.take_unused_block();
        }

        let block = &mut self.blocks[self.block_indices[index] as usize];
        let slot = slot(cell);
        if lit & bit_of(cell) == 0 {
            block.levels[slot] = level;
            block.sides[slot] = sides;
        } else {
            block.add(slot, sides, level);
        }
        self.lit.words_mut()[index] = lit | bit_of(cell);
    }

    /// Returns the index of an entry of `blocks` that is free. It adds one if there is none.
    #[inline]
    fn take_unused_block(&mut self) -> u32 {
        if let Some(index) = self.unused_blocks.pop() {
            self.blocks[index as usize].weaker.clear();
            return index;
        }
        self.blocks.push(BlockLight {
            levels: [0.0; 64],
            sides: [Sides::ALL; 64],
            weaker: Vec::new(),
        });
        self.blocks.len() as u32 - 1
    }
}

impl BlockLight {
    /// Adds light to a cell that already has some.
    #[inline]
    fn add(&mut self, slot: usize, mut sides: Sides, mut level: f32) {
        if level > self.levels[slot] {
            std::mem::swap(&mut level, &mut self.levels[slot]);
            std::mem::swap(&mut sides, &mut self.sides[slot]);
        }

        // `level` and `sides` are now the weaker of the two lights.
        if !self.sides[slot].covers(sides) {
            self.weaker.push(WeakerLight { slot: slot as u8, sides, level });
        }
    }

    /// The brightest light on any of the `seen` sides of a cell.
    fn level_on(&self, slot: usize, seen: Sides) -> f32 {
        if self.sides[slot].overlaps(seen) {
            return self.levels[slot];
        }
        let mut brightest = 0.0_f32;
        for light in &self.weaker {
            if usize::from(light.slot) == slot && light.sides.overlaps(seen) {
                brightest = brightest.max(light.level);
            }
        }
        brightest
    }
}

/// The index of a cell within its block.
#[inline]
fn slot(cell: IVec2) -> usize {
    ((cell.y & 7) * 8 + (cell.x & 7)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_brightest_light_on_a_floor_counts() {
        let mut light = LightMap::unlit(0.2, Lattice::Square);
        for level in [0.4, 0.9, 0.6] {
            light.brighten(IVec2::ZERO, Sides::ALL, level);
        }
        light.brighten(IVec2::X, Sides::ALL, 0.1);

        assert_eq!(light.level(IVec2::ZERO, ivec2(5, 5)), 0.9);
        assert_eq!(light.level(IVec2::X, ivec2(5, 5)), 0.2);
    }

    #[test]
    fn each_side_of_a_wall_has_its_own_level() {
        let mut light = LightMap::unlit(0.2, Lattice::Square);
        for (lamp, level) in [(ivec2(2, 0), 0.4), (ivec2(-2, 0), 0.9)] {
            light.brighten(IVec2::ZERO, Sides::facing(Lattice::Square, lamp, |_| true), level);
        }

        let eyes = [IVec2::NEG_X, IVec2::X, IVec2::Y, IVec2::ZERO];
        assert_eq!(eyes.map(|eye| light.level(IVec2::ZERO, eye)), [0.9, 0.4, 0.2, 0.9]);
    }

    #[test]
    fn light_is_put_out_only_in_changed_blocks() {
        let mut light = LightMap::unlit(0.2, Lattice::Square);
        let cells = [ivec2(7, 0), ivec2(8, 0)];
        for cell in cells {
            light.brighten(cell, Sides::ALL, 1.0);
        }

        light.changed.mark(Bounds::around(IVec2::ZERO, 0));
        light.put_out_changed();
        assert_eq!(cells.map(|cell| light.level(cell, cell)), [0.2, 1.0]);
    }
}
