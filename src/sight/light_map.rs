//! How lit each tile of one map is.

use bevy::prelude::*;

use crate::{
    geometry::{BitGrid, Bounds, bit_of},
    map::DirtyBlocks,
};

pub(crate) struct LightMap {
    pub ambient: f32,
    /// The cells on which a lamp shines. Like all below, it has no room until the map is first dark.
    pub lit: BitGrid,
    /// Where the light changed in this update.
    pub changed: DirtyBlocks,
    /// By block with a lit cell, its place in `levels`.
    places: Vec<u32>,
    /// Only the levels of lit cells mean anything.
    levels: Vec<[f32; 64]>,
    spare_places: Vec<u32>,
}

impl Default for LightMap {
    fn default() -> Self {
        let (lit, changed, places, levels, spare_places) = default();
        Self { ambient: 1.0, lit, changed, places, levels, spare_places }
    }
}

impl LightMap {
    #[inline]
    pub fn has_darkness(&self) -> bool {
        self.ambient < 1.0
    }

    #[inline]
    pub fn level(&self, cell: IVec2) -> f32 {
        match self.lit.index_of(cell >> 3) {
            Some(block) if self.lit.words()[block] & bit_of(cell) != 0 => {
                self.levels[self.places[block] as usize][slot(cell)].max(self.ambient)
            }
            _ => self.ambient,
        }
    }

    /// Changes the light on all of a map's `cells`.
    pub(super) fn set_ambient(&mut self, ambient: f32, cells: Bounds) {
        if self.places.is_empty() {
            (self.lit, self.changed) = (BitGrid::new(cells), DirtyBlocks::new(cells));
            self.places = vec![0; self.lit.words().len()];
        }
        self.ambient = ambient;
        self.changed.mark_all();
    }

    /// Puts out the light wherever it changed.
    pub(super) fn clear_changed(&mut self) {
        for block in self.changed.iter() {
            if std::mem::take(&mut self.lit.words_mut()[block]) != 0 {
                self.spare_places.push(self.places[block]);
            }
        }
    }

    /// Makes a cell of the map at least this bright.
    #[inline]
    pub(super) fn brighten(&mut self, cell: IVec2, level: f32) {
        let Some(block) = self.lit.index_of(cell >> 3) else { return };
        let lit = &mut self.lit.words_mut()[block];
        if *lit == 0 {
            self.places[block] = self.spare_places.pop().unwrap_or_else(|| {
                self.levels.push([0.0; 64]);
                self.levels.len() as u32 - 1
            });
        }
        let old = &mut self.levels[self.places[block] as usize][slot(cell)];
        *old = if *lit & bit_of(cell) == 0 { level } else { old.max(level) };
        *lit |= bit_of(cell);
    }
}

#[inline]
fn slot(cell: IVec2) -> usize {
    ((cell.y & 7) * 8 + (cell.x & 7)) as usize
}
