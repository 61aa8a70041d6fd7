//! The lines from one cell to all those around it, a row of them at a time.
//!
//! The lines to one row are a *fan*, with a bit for each line. A run of walls at some step is
//! crossed by a run of those lines, so one mask takes them all out:
//!
//! ```text
//! depth 4    . 1 x x x 0 . . .      The lines to x cross the walls. The lines to 0 and 1 have a tie
//! depth 3      . . . . . . .        at step 2, and cross the walls only on that side.
//! step  2        . # # . .
//!                  . . .
//!                    @
//! ```
//!
//! Unlike shadowcasting, this lets a wall stop the lines to one row and not the lines to the next.
//! That is needed when lines climb or fall.

use std::sync::LazyLock;

use bevy::prelude::*;

use crate::{
    geometry::{Lattice, sector::Sector},
    grid::{carry_lowest_run, span_bits},
};

/// The deepest row that fits into a word. Bit `DEEPEST_FAN` of a row is its column 0.
pub(crate) const DEEPEST_FAN: i32 = 31;

/// Some of the lines to one row, as a word for each side to which ties can break. See
/// [`CellLine`](super::CellLine).
pub(crate) type Fan = [u64; 2];

/// One [`Fan`] for each depth.
pub(crate) type Fans = [Fan; 32];

/// [`lines_from`] for every cell, at the index `64 * step + bit`.
static LINES_FROM: LazyLock<Vec<Fans>> = LazyLock::new(|| {
    let mut table = Vec::with_capacity(64 * (DEEPEST_FAN as usize + 1));
    for step in 0..=DEEPEST_FAN {
        for bit in 0..64 {
            let column = bit - DEEPEST_FAN;
            table.push(std::array::from_fn(|depth| lines_from(step, column, depth as i32)));
        }
    }
    table
});

/// The lines to the row at `depth` that are in `column` or a higher one when they are at `step`.
fn lines_from(step: i32, column: i32, depth: i32) -> Fan {
    // The line along the low edge of that cell ends in a column that is this fraction.
    let numerator = depth * (2 * column - 1);
    let denominator = 2 * step.max(1);

    // If that is a whole number, the line has a tie, and is on the cell only on side 1.
    let first_past_edge = numerator.div_euclid(denominator) + 1;
    let first_on_or_past_edge = -(-numerator).div_euclid(denominator);
    [first_past_edge, first_on_or_past_edge].map(|first| span_bits(first + DEEPEST_FAN, 63))
}

/// Says which lines are on which cells of the row at one step, which is at least 1.
#[derive(Clone, Copy)]
pub(crate) struct FanStep(&'static [Fans; 64]);

/// Some neighbouring cells of the row at one step.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// The lines that are on its first cell or a later one.
    from: &'static Fans,
    /// The lines that are past its last cell.
    past: &'static Fans,
}

impl FanStep {
    #[inline]
    pub fn new(step: i32) -> Self {
        Self(LINES_FROM[64 * step as usize..].first_chunk().expect("it has every step"))
    }

    /// The run of the one cell at a bit.
    #[inline]
    pub fn cell(self, bit: i32) -> Run {
        self.run(bit as usize, (bit + 1) as usize)
    }

    /// The run from the bit `first` up to, but not including, `end`.
    #[inline]
    fn run(self, first: usize, end: usize) -> Run {
        Run { from: &self.0[first % 64], past: &self.0[end % 64] }
    }

    /// Splits some cells of the row into runs.
    #[inline]
    pub fn runs(self, mut cells: u64) -> impl Iterator<Item = Run> {
        std::iter::from_fn(move || {
            if cells == 0 {
                return None;
            }
            let carried = carry_lowest_run(cells);
            let run = self.run(cells.trailing_zeros() as usize, carried.trailing_zeros() as usize);
            cells &= carried;
            Some(run)
        })
    }
}

impl Run {
    /// Returns those of the `lines` to the row at `depth` that do not cross the run.
    #[inline]
    pub fn missed_by(self, lines: Fan, depth: usize) -> Fan {
        let from = self.from[depth % 32];
        let past = self.past[depth % 32];
        [lines[0] & (!from[0] | past[0]), lines[1] & (!from[1] | past[1])]
    }
}

/// One row of a quadrant or a sextant.
#[derive(Clone, Copy)]
pub(crate) struct FanRow {
    pub(super) sector: Sector,
    pub(super) depth: i32,
}

impl FanRow {
    /// The row at `depth` in each sector.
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        geometry::{CellLine, Patch},
        grid::{bit_of, block_cells},
    };

    #[test]
    fn a_fan_meets_the_cells_that_its_lines_meet_one_by_one() {
        let eye = ivec2(-3, 21);
        let is_wall = |cell: IVec2| fastrand::Rng::with_seed((cell.x * 999 + cell.y) as u64).bool();
        let mut walls = Patch::default();
        walls.fill(eye, DEEPEST_FAN, |block| {
            block_cells(block, u64::MAX).filter(|&cell| is_wall(cell)).map(bit_of).sum()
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

    #[test]
    fn a_run_of_walls_stops_a_run_of_lines() {
        let columns = |first: i32, last: i32| span_bits(first + DEEPEST_FAN, last + DEEPEST_FAN);
        let run = FanStep::new(2).runs(columns(-1, 0)).next().unwrap();
        let stopped = run.missed_by([u64::MAX; 2], 4).map(|lines| !lines);
        assert_eq!(stopped, [columns(-2, 1), columns(-3, 0)]);
    }
}
