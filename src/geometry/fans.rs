//! The lines from one cell to all those around it, a row of them at a time.
//!
//! ```text
//!   depth 4    . . x x x . . . .      The lines to one row are a *fan*, with a bit for each. A run of
//!   depth 3      . . . . . . .        walls at some step is crossed by a run of those lines, so one
//!   step  2        . # # . .          mask takes them all out.
//!                    . . .
//!                      @
//! ```
//!
//! Unlike shadowcasting, this lets a wall stop the lines to one row and not those to the next. That is what
//! happens when lines slope.

use std::sync::LazyLock;

use bevy::prelude::*;

use super::{Lattice, lattice::Sector};
use crate::grid::{Bounds, set_bits, span_bits, transpose_bits};

/// The deepest row that fits into a word. Bit `DEEPEST_FAN` of a row is its column 0.
pub(crate) const DEEPEST_FAN: i32 = 31;

/// Some lines to one row, for each side to which ties can break. See [`CellLine`](super::CellLine).
pub(crate) type Fan = [u64; 2];

/// By depth, step and bit: the first line of each side that is on that cell, or on a later one.
static FIRST_LINES: LazyLock<Vec<[[[u8; 2]; 64]; 32]>> = LazyLock::new(|| {
    let first_lines = |depth: i32, step: i32, column: i32| {
        // The line to this column of the row, a fraction, runs along the low edge of the cell.
        let [top, bottom] = [depth * (2 * column - 1), 2 * step.max(1)];
        let firsts = [top.div_euclid(bottom) + 1, -(-top).div_euclid(bottom)];
        firsts.map(|first| (first + DEEPEST_FAN).clamp(0, 63) as u8)
    };
    let by_bit =
        |depth, step| std::array::from_fn(|bit| first_lines(depth, step, bit as i32 - DEEPEST_FAN));
    (0..=DEEPEST_FAN).map(|depth| std::array::from_fn(|step| by_bit(depth, step as i32))).collect()
});

/// Where the lines to the rows of one depth are at each step.
#[derive(Clone, Copy)]
pub(crate) struct FanShape(&'static [[[u8; 2]; 64]; 32]);

impl FanShape {
    pub fn of_depth(depth: i32) -> Self {
        Self(&FIRST_LINES[depth as usize])
    }

    /// The lines that are on some cells of the row at a step, which is at least 1.
    #[inline]
    pub fn lines_through(self, step: i32, mut cells: u64) -> Fan {
        let first_lines = &self.0[step as usize % 32];
        let mut lines = [0; 2];
        while cells != 0 {
            // Adding the lowest bit clears the lowest run, and sets the bit after it.
            let carried = cells + (cells & cells.wrapping_neg());
            let [first, end] =
                [cells, carried].map(|bits| first_lines[bits.trailing_zeros() as usize % 64]);
            for side in 0..2 {
                lines[side] |= (1 << end[side]) - (1 << first[side]);
            }
            cells &= carried;
        }
        lines
    }
}

/// One row of a quadrant or a sextant.
#[derive(Clone, Copy)]
pub(crate) struct FanRow {
    sector: Sector,
    depth: i32,
}

impl FanRow {
    /// That of each sector.
    pub fn all(lattice: Lattice, depth: i32) -> impl Iterator<Item = Self> {
        lattice.sectors().map(move |sector| Self { sector, depth })
    }

    /// The row of the same sector at another depth.
    #[inline]
    pub fn at(self, depth: i32) -> Self {
        Self { depth, ..self }
    }

    /// The offset from the eye of the cell that a bit stands for.
    #[inline]
    pub fn offset(self, bit: i32) -> IVec2 {
        self.sector.offset(self.depth, bit - DEEPEST_FAN)
    }
}

/// A set of the cells around an eye, whose rows and columns are both read as one word.
pub(crate) struct Patch {
    rows: [u64; 64],
    columns: [u64; 64],
    is_empty: bool,
}

impl Default for Patch {
    fn default() -> Self {
        Self { rows: [0; 64], columns: [0; 64], is_empty: true }
    }
}

impl Patch {
    /// Starts anew, with the cells of each block that lie within `extent` of the eye.
    #[inline]
    pub fn fill(&mut self, eye: IVec2, extent: i32, cells_in: impl Fn(IVec2) -> u64) {
        if !self.is_empty {
            *self = Self::default();
        }
        self.add(eye, extent, cells_in);
    }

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

    #[inline]
    fn add_block(&mut self, corner: IVec2, cells: u64) {
        self.is_empty &= cells == 0;
        for (lines, corner, cells) in [
            (&mut self.rows, corner, cells),
            (&mut self.columns, corner.yx(), transpose_bits(cells)),
        ] {
            // What would wrap round is outside the area, and so is zero.
            for (y, byte) in (corner.y..).zip(cells.to_le_bytes()) {
                lines[y as usize % 64] |= u64::from(byte).rotate_left(corner.x as u32);
            }
        }
    }

    #[inline]
    pub fn row(&self, row: FanRow) -> u64 {
        let FanRow { sector, depth } = row;
        let columns = span_bits(DEEPEST_FAN + sector.first_slope * depth, DEEPEST_FAN + depth);
        let middle = sector.outward * depth;
        let line = |lines: &[u64; 64], middle: IVec2| {
            lines[(middle.y + DEEPEST_FAN) as usize % 64].rotate_right(middle.x as u32)
        };
        match sector.along {
            IVec2::X => line(&self.rows, middle) & columns,
            IVec2::Y => line(&self.columns, middle.yx()) & columns,
            _ if self.is_empty => 0,
            // Two sextants of the hexes have rows that slant.
            _ => set_bits(columns).fold(0, |word, bit| {
                word | (line(&self.rows, row.offset(bit)) >> DEEPEST_FAN & 1) << bit
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{geometry::CellLine, grid::bit_of, grid::block_tiles};

    #[test]
    fn a_fan_meets_the_cells_that_its_lines_meet_one_by_one() {
        let eye = ivec2(-3, 21);
        let is_wall = |cell: IVec2| fastrand::Rng::with_seed((cell.x * 999 + cell.y) as u64).bool();
        let mut walls = Patch::default();
        walls.fill(eye, DEEPEST_FAN, |block| {
            block_tiles(block, u64::MAX).filter(|&cell| is_wall(cell)).map(bit_of).sum()
        });
        for lattice in [Lattice::Square, Lattice::Hex] {
            for depth in 1..=DEEPEST_FAN {
                for row in FanRow::all(lattice, depth) {
                    for step in 1..=depth {
                        let lines =
                            FanShape::of_depth(depth).lines_through(step, walls.row(row.at(step)));
                        for bit in
                            DEEPEST_FAN + row.sector.first_slope * depth..=DEEPEST_FAN + depth
                        {
                            let line = CellLine::new(lattice, eye, eye + row.offset(bit));
                            assert_eq!(
                                lines.map(|side| side >> bit & 1 == 1),
                                line.pair_at(step).map(is_wall)
                            );
                        }
                    }
                }
            }
        }
    }
}
