use bevy::prelude::*;

use super::Bounds;

const SIDE: usize = u128::BITS as usize;

/// Where something changed, as a bit for each block of a grid that wraps round.
///
/// So it has a fixed size and works off the map too. Blocks that share a bit only cost each other
/// some needless work.
pub(crate) struct DirtyAreas {
    rows: [u128; SIDE],
    block_shift: u32,
}

impl Default for DirtyAreas {
    fn default() -> Self {
        Self::new(0)
    }
}

impl DirtyAreas {
    /// Its blocks are about `block_size` cells wide, and at least 8.
    pub fn new(block_size: i32) -> Self {
        Self { rows: [0; SIDE], block_shift: block_size.max(8).ilog2() }
    }

    /// Each `plane` has cells of its own, as each map does.
    pub fn mark(&mut self, plane: usize, cells: Bounds) {
        let (rows, columns) = self.bits_of(plane, cells);
        rows.for_each(|row| self.rows[row] |= columns);
    }

    #[inline]
    pub fn touches(&self, plane: usize, cells: Bounds) -> bool {
        let (mut rows, columns) = self.bits_of(plane, cells);
        rows.any(|row| self.rows[row] & columns != 0)
    }

    #[inline]
    fn bits_of(&self, plane: usize, cells: Bounds) -> (impl Iterator<Item = usize> + use<>, u128) {
        let blocks = Bounds::new(cells.min >> self.block_shift, cells.max >> self.block_shift);
        // Every plane starts at cell (0, 0), so each is shifted to a place of its own.
        let shift = UVec2::new(37, 59).wrapping_mul(UVec2::splat(plane as u32));
        let first = blocks.min.as_uvec2().wrapping_add(shift);
        let size = blocks.size().as_uvec2().min(UVec2::splat(u128::BITS));
        let rows = (0..size.y).map(move |row| first.y.wrapping_add(row) as usize % SIDE);
        (rows, u128::MAX.unbounded_shr(u128::BITS - size.x).rotate_left(first.x))
    }
}
