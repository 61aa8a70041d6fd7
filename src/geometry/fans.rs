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

use super::{Lattice, Walls, lattice::Sector};
use crate::grid::{Bounds, set_bits, span_bits, transpose_bits};

/// The deepest row that fits into a word. Bit `DEEPEST_FAN` of a row is its column 0.
pub(crate) const DEEPEST_FAN: i32 = 31;

/// Some lines to one row, for each side to which ties can break. See [`CellLine`](super::CellLine).
pub(crate) type Fan = [u64; 2];

/// One [`Fan`] for each depth.
pub(crate) type Fans = [Fan; 32];

/// By step and bit, the lines that are on that cell or on a later one.
static LINES_FROM: LazyLock<Vec<Fans>> = LazyLock::new(|| {
    let lines_from = |step: i32, column: i32, depth: i32| {
        // The line to this column of the row, a fraction, runs along the low edge of the cell.
        let [top, bottom] = [depth * (2 * column - 1), 2 * step.max(1)];
        let firsts = [top.div_euclid(bottom) + 1, -(-top).div_euclid(bottom)];
        firsts.map(|first| span_bits(first + DEEPEST_FAN, 63))
    };
    let cells =
        (0..=DEEPEST_FAN).flat_map(|step| (0..64).map(move |bit| (step, bit - DEEPEST_FAN)));
    cells
        .map(|(step, column)| std::array::from_fn(|depth| lines_from(step, column, depth as i32)))
        .collect()
});

/// Which lines are on which cells of the row at one step, which is at least 1.
#[derive(Clone, Copy)]
pub(crate) struct FanStep(&'static [Fans; 64]);

/// Some cells of such a row that adjoin.
#[derive(Clone, Copy)]
pub(crate) struct Run([&'static Fans; 2]);

impl FanStep {
    #[inline]
    pub fn new(step: i32) -> Self {
        Self(LINES_FROM[64 * step as usize..].first_chunk().expect("it has every step"))
    }

    #[inline]
    pub fn cell(self, bit: i32) -> Run {
        Run([bit, bit + 1].map(|bit| &self.0[bit as usize % 64]))
    }

    #[inline]
    pub fn runs(self, mut cells: u64) -> impl Iterator<Item = Run> {
        std::iter::from_fn(move || {
            // Adding the lowest bit clears the lowest run, and sets the bit after it.
            let carried = cells + (cells & cells.wrapping_neg());
            let run = (cells != 0).then(|| {
                Run([cells, carried].map(|bits| &self.0[bits.trailing_zeros() as usize % 64]))
            });
            cells &= carried;
            run
        })
    }
}

impl Run {
    /// Those of some lines to a depth that miss it.
    #[inline]
    pub fn missed_by(self, lines: Fan, depth: usize) -> Fan {
        let [from, past] = self.0.map(|fans| fans[depth % 32]);
        [lines[0] & (!from[0] | past[0]), lines[1] & (!from[1] | past[1])]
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

/// A set of the cells around an eye, whose rows and columns are both read as one word. Past the extent that it
/// was last filled for, it holds anything.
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
        self.clear();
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

    /// The same for walls, which have their rows and columns ready.
    #[inline]
    pub fn fill_with_walls(&mut self, eye: IVec2, extent: i32, walls: &Walls) {
        let area = Bounds::around(eye, extent);
        let Some(dense) = walls.dense(area).filter(|dense| dense.bounds.contains(eye)) else {
            return self.fill(eye, extent, |block| walls.block(block));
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

    /// Adds some cells of a row to a patch that is then read by [`Self::block`].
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
            _ => set_bits(cells)
                .for_each(|bit| insert(&mut self.rows, row.offset(bit), 1 << DEEPEST_FAN)),
        }
    }

    /// The word of a block, given as the offset of its first cell from the eye. Cells outside the patch are undefined.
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

    /// Reads the rows of the sector of `first`, by depth from 1 to `extent`.
    #[inline]
    pub fn read_rows(&self, first: FanRow, extent: i32, rows: &mut [u64; 32]) {
        let rows = &mut rows[1..=extent as usize];
        if self.is_empty {
            return rows.fill(0);
        }
        let Sector { outward, along, first_slope } = first.sector;
        let line = |lines: &[u64; 64], middle: IVec2| {
            lines[(middle.y + DEEPEST_FAN) as usize % 64].rotate_right(middle.x as u32)
        };
        let mut columns = 1 << DEEPEST_FAN;
        let (lines, outward) =
            if along == IVec2::Y { (&self.columns, outward.yx()) } else { (&self.rows, outward) };
        let is_straight = along == IVec2::X || along == IVec2::Y;
        for (depth, word) in (1..).zip(rows) {
            columns |= columns << 1 | columns >> -first_slope;
            *word = if is_straight {
                line(lines, outward * depth) & columns
            } else {
                // Two sextants of the hexes have rows that slant.
                let bit_at = |bit| line(lines, first.at(depth).offset(bit)) >> DEEPEST_FAN & 1;
                set_bits(columns).fold(0, |word, bit| word | bit_at(bit) << bit)
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::CellLine,
        grid::{bit_of, block_tiles},
    };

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
                        let mut rows = [0; 32];
                        walls.read_rows(row, depth, &mut rows);
                        let runs = FanStep::new(step).runs(rows[step as usize]);
                        let lines = runs
                            .fold([u64::MAX; 2], |lines, run| run.missed_by(lines, depth as usize));
                        for bit in
                            DEEPEST_FAN + row.sector.first_slope * depth..=DEEPEST_FAN + depth
                        {
                            let line = CellLine::new(lattice, eye, eye + row.offset(bit));
                            assert_eq!(
                                lines.map(|side| side >> bit & 1 == 0),
                                line.pair_at(step).map(is_wall)
                            );
                        }
                    }
                }
            }
        }
    }
}
