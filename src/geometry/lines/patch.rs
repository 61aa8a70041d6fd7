//! A set of the cells around an eye, in the form that [fans](super::fans) read and write.
//!
//! The eye is at bit 31 of row 31, so the offset (x, y) is bit `31 + x` of row `31 + y`. The
//! columns are the same with x and y swapped. A patch is used in one of two ways:
//!
//! - It is filled from blocks or walls, and read by the rows of a sector. Each cell is then in both
//!   the rows and the columns.
//! - It is written by the rows of sectors, and read as blocks. A cell is then in only one of the
//!   two.

use bevy::prelude::*;

use super::{DEEPEST_FAN, FanRow};
use crate::{
    geometry::{Walls, sector::Sector},
    grid::{Bounds, set_bits, transpose_bits},
};

/// A set of the cells within 31 of an eye. Past the extent that it was last filled for, its cells
/// are undefined.
pub(crate) struct Patch {
    rows: [u64; 64],
    columns: [u64; 64],
    /// Whether every word is 0, so that clearing and reading can be skipped.
    is_empty: bool,
}

impl Default for Patch {
    fn default() -> Self {
        Self { rows: [0; 64], columns: [0; 64], is_empty: true }
    }
}

impl Patch {
    /// Replaces the contents with the cells within `extent` of the eye. `cells_in` returns the word
    /// of a block.
    #[inline]
    pub fn fill(&mut self, eye: IVec2, extent: i32, cells_in: impl Fn(IVec2) -> u64) {
        self.clear();
        self.add(eye, extent, cells_in);
    }

    /// Like [`Self::fill`], but keeps the cells that are there.
    #[inline]
    pub fn add(&mut self, eye: IVec2, extent: i32, cells_in: impl Fn(IVec2) -> u64) {
        let area = Bounds::around(eye, extent);
        for block in area.blocks().iter() {
            let cells = cells_in(block);
            if cells != 0 {
                self.add_block(block * 8 - eye + DEEPEST_FAN, cells & area.block_bits(block));
            }
        }
    }

    /// Replaces the contents with the walls within `extent` of the eye. This is faster than
    /// [`Self::fill`], because walls are stored as rows and columns.
    #[inline]
    pub fn fill_with_walls(&mut self, eye: IVec2, extent: i32, walls: &Walls) {
        let area = Bounds::around(eye, extent);
        let dense = match walls.dense(area) {
            Some(dense) if dense.bounds.contains(eye) => dense,
            _ => {
                self.fill(eye, extent, |block| walls.block(block));
                return;
            }
        };

        let mut any = 0;
        for (lines, strips, eye) in
            [(&mut self.rows, dense.rows, eye), (&mut self.columns, dense.columns, eye.yx())]
        {
            let words = strips.words(eye - ivec2(DEEPEST_FAN, extent), 2 * extent as usize + 1);
            for (line, word) in lines[(DEEPEST_FAN - extent) as usize..].iter_mut().zip(words) {
                *line = word;
                any |= word;
            }
        }
        self.is_empty &= any == 0;
    }

    /// Adds the word of a block. `corner` is the bit and the row of its first cell.
    #[inline]
    fn add_block(&mut self, corner: IVec2, cells: u64) {
        self.is_empty &= cells == 0;
        for (lines, corner, cells) in [
            (&mut self.rows, corner, cells),
            (&mut self.columns, corner.yx(), transpose_bits(cells)),
        ] {
            // A block may stick out of the patch. Its cells there are 0, so wrapping round does no harm.
            for (y, byte) in (corner.y..).zip(cells.to_le_bytes()) {
                lines[y as usize % 64] |= u64::from(byte).rotate_left(corner.x as u32);
            }
        }
    }

    /// Adds some cells of a sector's row. They can then be read only by [`Self::block`].
    #[inline]
    pub fn insert(&mut self, row: FanRow, cells: u64) {
        self.is_empty &= cells == 0;
        let insert = |lines: &mut [u64; 64], middle: IVec2, cells: u64| {
            lines[(middle.y + DEEPEST_FAN) as usize % 64] |= cells.rotate_left(middle.x as u32);
        };
        let middle = row.sector.outward * row.depth;
        match row.sector.along {
            IVec2::X => insert(&mut self.rows, middle, cells),
            IVec2::Y => insert(&mut self.columns, middle.yx(), cells),
            // Two sextants of the hexes have rows that slant, so they are written cell by cell.
            _ => {
                for bit in set_bits(cells) {
                    insert(&mut self.rows, row.offset(bit), 1 << DEEPEST_FAN);
                }
            }
        }
    }

    /// The word of the block whose first cell is at `offset` from the eye. Cells outside the patch
    /// are undefined.
    #[inline]
    pub fn block(&self, offset: IVec2) -> u64 {
        let word_of = |lines: &[u64; 64], corner: IVec2| {
            u64::from_le_bytes(std::array::from_fn(|y| {
                lines[(corner.y + y as i32) as usize % 64].rotate_right(corner.x as u32) as u8
            }))
        };
        let corner = offset + DEEPEST_FAN;
        word_of(&self.rows, corner) | transpose_bits(word_of(&self.columns, corner.yx()))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty {
            *self = Self::default();
        }
    }

    /// Reads the rows of the sector that `first` is in. Each goes into `rows` at its depth, from 1
    /// to `extent`.
    #[inline]
    pub fn read_rows(&self, first: FanRow, extent: i32, rows: &mut [u64; 32]) {
        let rows = &mut rows[1..=extent as usize];
        if self.is_empty {
            rows.fill(0);
            return;
        }

        let Sector { outward, along, first_slope } = first.sector;
        let (lines, outward) =
            if along == IVec2::Y { (&self.columns, outward.yx()) } else { (&self.rows, outward) };
        let is_straight = along == IVec2::X || along == IVec2::Y;
        // Returns the line through a cell, with that cell at the middle bit.
        let line_through = |middle: IVec2| {
            lines[(middle.y + DEEPEST_FAN) as usize % 64].rotate_right(middle.x as u32)
        };

        let mut columns = 1 << DEEPEST_FAN;
        for (depth, word) in (1..).zip(rows) {
            // Each row has one more column on the right, and on squares also on the left.
            columns |= (columns << 1) | (columns >> -first_slope);
            *word = if is_straight {
                line_through(outward * depth) & columns
            } else {
                // Two sextants of the hexes have rows that slant, so they are read cell by cell.
                let cell_at = |bit| (line_through(first.at(depth).offset(bit)) >> DEEPEST_FAN) & 1;
                set_bits(columns).fold(0, |word, bit| word | (cell_at(bit) << bit))
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{geometry::Lattice, grid::bit_of};

    #[test]
    fn a_cell_of_any_sector_is_read_back_in_its_block() {
        let bit = DEEPEST_FAN + 1;
        for lattice in [Lattice::Square, Lattice::Hex] {
            for row in FanRow::all(lattice, 3) {
                let mut patch = Patch::default();
                patch.insert(row, 1 << bit);
                assert_eq!(patch.block(IVec2::splat(-4)), bit_of(row.offset(bit) + 4));
            }
        }
    }
}
