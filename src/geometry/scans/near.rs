//! Shadowcasting on squares, for ranges at which a whole row fits in one word.
//!
//! Each quadrant starts as one *beam*, an interval of slopes. A beam runs down its rows until it
//! touches a wall, and there splits into one beam for each run of floor:
//!
//! ```text
//! depth 4   a a a a - b b b b     The wall shades the slopes from -1/4 to 1/4. The centres at those
//! depth 3     a a a - b b b       slopes still count as lit, so the shadow is one cell wide here.
//! depth 2       o o # o o         The beam o splits into a and b.
//! depth 1         o o o
//!                   @
//! ```
//!
//! A row is one word, so a beam marks all that it sees there with two masks and an OR. At longer
//! ranges, the beams that get to the last row are handed on to the onward scan.
//!
//! The quadrants that face up and down cross rows of the grid, and the other two cross its columns.
//! Both are called *lines* here. They share one array, so the same code sweeps all four quadrants:
//!
//! ```text
//! index     33 ... 63     64    65 ... 95        161 ... 191     192     193 ... 223
//! line      rows below   ROWS   rows above       columns left  COLUMNS   columns right
//! ```
//!
//! `ROWS` and `COLUMNS` are the lines through the origin, and bit 31 of every line is column 0 of its
//! quadrant. The empty lines around the two groups let a whole block be read with no check.

use bevy::prelude::*;

use super::{ExactSlope, seen_cells::SeenCells};
use crate::{
    geometry::{DenseWalls, Disc, walls::sealed_floors},
    grid::{BITS_FROM, BITS_UP_TO, BitGrid, Bounds, carry_lowest_run, span_bits},
};

/// The greatest depth whose row fits in a word.
pub(super) const MAX_DEPTH: i32 = 31;

/// The bit that stands for column 0.
const MIDDLE: i32 = 31;

/// Slopes and positions along a line are fixed-point numbers, with this many bits after the point.
const FRACTION_BITS: i32 = 24;
const ONE: i32 = 1 << FRACTION_BITS;

/// Added or taken away before rounding, to settle a *tie*: a beam that ends exactly on the edge or the
/// centre of a cell. The error of a slope stays far below it, and a crossing that is not a tie misses
/// one by far more. So every rounding is the exact one.
const NUDGE: i32 = ONE >> 8;

/// In a beam that may be handed on, these low bits of a slope hold the depth of the wall that made
/// the slope. The exact fraction is worked out from that.
const DEPTH_BITS: i32 = 31;

/// `1 / (2 * depth)`, by depth.
const HALF_CELL_SLOPE: [i32; 32] = {
    let mut slopes = [0; 32];
    let mut depth = 1;
    while depth < 32 {
        slopes[depth] = ONE / (2 * depth as i32);
        depth += 1;
    }
    slopes
};

/// The index of the row through the origin.
const ROWS: u8 = 64;

/// The index of the column through the origin.
const COLUMNS: u8 = 192;

/// Where the lines of a quadrant are in the arrays of [`NearScan`].
#[derive(Clone, Copy)]
struct Quadrant {
    /// The index of its line at depth 0.
    middle: u8,
    /// From the index of one line to that of the next.
    step: i8,
}

const QUADRANTS: [Quadrant; 4] = [
    Quadrant { middle: ROWS, step: 1 },
    Quadrant { middle: ROWS, step: -1 },
    Quadrant { middle: COLUMNS, step: 1 },
    Quadrant { middle: COLUMNS, step: -1 },
];

impl Quadrant {
    fn facing(outward: IVec2) -> Self {
        if outward.x == 0 {
            Self { middle: ROWS, step: outward.y as i8 }
        } else {
            Self { middle: COLUMNS, step: outward.x as i8 }
        }
    }

    fn line_at(self, depth: u8) -> usize {
        usize::from(self.middle.wrapping_add_signed(self.step * depth as i8))
    }
}

/// A lit interval of slopes that has got past a line.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Beam {
    /// The depth of the last line that it crossed.
    depth: u8,
    /// The index of that line.
    line: u8,
    /// From the index of one line to that of the next.
    step: i8,
    /// Its lowest slope.
    start: i32,
    /// Its highest slope.
    end: i32,
}

/// The buffers of a near scan, and its result.
///
/// The long arrays have 256 entries, so that an index that is a `u8` needs no bounds check.
#[derive(Clone)]
pub(in crate::geometry) struct NearScan {
    origin: IVec2,
    /// The disc of the last cast, for which `in_range` was worked out.
    disc: Option<Disc>,
    /// The columns that are in range, by depth.
    in_range: [u64; 32],
    /// The walls on each line.
    walls: [u64; 256],
    /// The cells that were seen on each line.
    seen: [u64; 256],
    /// The queue of beams, as a ring buffer. It cannot overflow: the shadow between two beams is at
    /// least 1/31 wide, so a quadrant has at most 63 beams.
    beams: [Beam; 256],
    /// The beams that got to the row at `MAX_DEPTH`, if the range goes further.
    survivors: Vec<Beam>,
    /// No beam got further than this.
    deepest: u8,
}

impl Default for NearScan {
    fn default() -> Self {
        Self {
            origin: IVec2::ZERO,
            disc: None,
            in_range: [0; 32],
            walls: [0; 256],
            seen: [0; 256],
            beams: [Beam::default(); 256],
            survivors: Vec::new(),
            deepest: 0,
        }
    }
}

impl NearScan {
    /// Finds the cells that are seen from `origin`, which must be on the grid.
    ///
    /// The disc's extent must be at least 1. If it is more than [`MAX_DEPTH`], the rows from that
    /// depth on are left to the [survivors](Self::survivors).
    pub fn cast(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc) {
        debug_assert!(walls.bounds.contains(origin) && disc.extent() >= 1);
        if self.disc != Some(disc) {
            self.set_disc(disc);
        }
        self.origin = origin;
        self.survivors.clear();
        let depth = disc.extent().min(MAX_DEPTH);
        self.load(walls, depth);

        let hands_on = disc.extent() > depth;
        if walls.has_sealed_corners {
            self.sweep_sealed(depth as u8, hands_on);
        } else if hands_on {
            self.sweep_and_hand_on();
        } else {
            self.sweep::<false>(depth as u8);
        }
    }

    #[inline]
    fn set_disc(&mut self, disc: Disc) {
        self.disc = Some(disc);
        // A cast clears only the lines in its range, and the last disc may have been larger.
        self.seen.fill(0);
        for (depth, columns) in (0..).zip(&mut self.in_range) {
            let (first, last) = disc.row(depth);
            *columns = span_bits(first + MIDDLE, last + MIDDLE);
        }
    }

    /// Whether any beam must go on in the onward scan.
    #[inline]
    pub fn has_survivors(&self) -> bool {
        !self.survivors.is_empty()
    }

    /// The lowest and highest slope of each beam that got to the row at [`MAX_DEPTH`], in the
    /// quadrant that faces `outward`.
    pub(super) fn survivors(&self, outward: IVec2) -> impl Iterator<Item = [ExactSlope; 2]> {
        let line = Quadrant::facing(outward).line_at(MAX_DEPTH as u8);
        let beams = self.survivors.iter().filter(move |beam| usize::from(beam.line) == line);
        beams.map(|beam| [exact_slope(beam.start), exact_slope(beam.end)])
    }

    /// Sweeps up to the last row, and leaves that row for the onward scan to cross again.
    #[inline(never)]
    fn sweep_and_hand_on(&mut self) {
        self.sweep::<true>(MAX_DEPTH as u8);
        for quadrant in QUADRANTS {
            self.seen[quadrant.line_at(MAX_DEPTH as u8)] = 0;
        }
    }

    /// Sweeps with the sealed floors as walls, and then takes them out of what was seen.
    #[inline(never)]
    fn sweep_sealed(&mut self, last_depth: u8, hands_on: bool) {
        let left_half = span_bits(0, MIDDLE - 1);
        let right_half = span_bits(MIDDLE + 1, 63);
        let mut sealed = [[0; 32]; 4];
        for (quadrant, sealed) in QUADRANTS.into_iter().zip(&mut sealed) {
            // This goes from the outside in, so that each nearer row still has only its real walls.
            for depth in (1..=last_depth).rev() {
                let line = quadrant.line_at(depth);
                let walls = self.walls[line];
                let nearer_walls = self.walls[quadrant.line_at(depth - 1)];
                let inner_walls = ((walls << 1) & right_half) | ((walls >> 1) & left_half);
                let floors = sealed_floors(walls, nearer_walls, inner_walls);
                sealed[usize::from(depth)] = floors;
                self.walls[line] = walls | floors;
            }
        }

        if hands_on {
            self.sweep_and_hand_on();
        } else {
            self.sweep::<false>(last_depth);
        }

        for (quadrant, sealed) in QUADRANTS.into_iter().zip(sealed) {
            for depth in 1..last_depth + 1 {
                self.seen[quadrant.line_at(depth)] &= !sealed[usize::from(depth)];
            }
        }
    }

    /// Copies the walls up to `depth` from the origin, and leaves only the origin as seen.
    fn load(&mut self, walls: DenseWalls, depth: i32) {
        for (lines, origin, middle) in
            [(walls.rows, self.origin, ROWS), (walls.columns, self.origin.yx(), COLUMNS)]
        {
            let span = lines_around(middle, depth);
            let words = lines.words(origin - ivec2(MIDDLE, depth), span.len());
            for (line, word) in self.walls[span.clone()].iter_mut().zip(words) {
                *line = word;
            }
            self.seen[span].fill(0);
        }
        self.seen[usize::from(ROWS)] = 1 << MIDDLE;
    }

    /// Runs each beam down its rows until it meets a wall, and queues the parts that get past.
    ///
    /// With `HANDS_ON`, the beams that get to `last_depth` become the survivors.
    #[inline(always)]
    fn sweep<const HANDS_ON: bool>(&mut self, last_depth: u8) {
        for (beam, Quadrant { middle, step }) in self.beams.iter_mut().zip(QUADRANTS) {
            *beam = Beam { depth: 0, line: middle, step, start: -ONE, end: ONE };
        }

        // Beams are taken from the ring at `head`, and are added at `tail`.
        let mut head = 0_u8;
        let mut tail = QUADRANTS.len() as u8;
        let mut deepest = 0;
        while head != tail {
            let mut beam = self.beams[usize::from(head)];
            head = head.wrapping_add(1);

            let mut floors = self.run(&mut beam, last_depth);
            deepest = beam.depth.max(deepest);
            if HANDS_ON && beam.depth == last_depth {
                self.survivors.push(beam);
            }

            // Each run of floors lets one beam through. Whether there is any run cannot be predicted,
            // so a first beam is always written, and is counted only if there is.
            loop {
                let carried = carry_lowest_run(floors);
                let start = beam.start.max(slope_before_first::<HANDS_ON>(floors, beam.depth));
                let end = beam.end.min(slope_before_first::<HANDS_ON>(carried, beam.depth));
                self.beams[usize::from(tail)] = Beam { start, end, ..beam };
                tail = tail.wrapping_add(u8::from(floors != 0));

                floors &= carried;
                if floors == 0 {
                    break;
                }
            }
        }
        self.deepest = deepest;
    }

    /// Moves a beam on to the first line at which it touches a wall, and marks what it sees on the
    /// way.
    ///
    /// Returns the floors that it touches on that line, or none if the line is the last.
    #[inline(always)]
    fn run(&mut self, beam: &mut Beam, last_depth: u8) -> u64 {
        debug_assert!(beam.depth < last_depth && -ONE <= beam.start && beam.end <= ONE);
        let bits_from = |at: i32| BITS_FROM[(at as u32 >> FRACTION_BITS) as usize];
        let bits_up_to = |at: i32| BITS_UP_TO[(at as u32 >> FRACTION_BITS) as usize];

        // These are where the sides of the beam cross its line. The centre of bit n is at n * ONE.
        let mut left = beam.start * i32::from(beam.depth) + MIDDLE * ONE;
        let mut right = beam.end * i32::from(beam.depth) + MIDDLE * ONE;
        loop {
            beam.depth += 1;
            beam.line = beam.line.wrapping_add_signed(beam.step);
            left += beam.start;
            right += beam.end;

            // Both sides round to the nearest cell for `touched`, and inwards for `centred`. The
            // `% 32` changes nothing, but spares a bounds check.
            let touched = bits_from(left + ONE / 2 + NUDGE)
                & bits_up_to(right + ONE / 2 - NUDGE)
                & self.in_range[usize::from(beam.depth % 32)];
            let centred = bits_from(left + ONE - NUDGE) & bits_up_to(right + NUDGE);
            let walls = self.walls[usize::from(beam.line)];
            self.seen[usize::from(beam.line)] |= touched & (walls | centred);

            if beam.depth >= last_depth {
                return 0;
            }
            if touched & walls != 0 {
                return touched & !walls;
            }
        }
    }

    /// The cells that were seen on the line `offset` from a middle one. The offset may be up to 63.
    #[inline]
    fn line(&self, middle: u8, offset: i32) -> u64 {
        self.seen[usize::from(middle.wrapping_add(offset as u8))]
    }

    /// Whether a cell was seen. The cell may be off the grid.
    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        let offset = cell - self.origin;
        let has = |line: u64, column: i32| line.unbounded_shr((column + MIDDLE) as u32) & 1 != 0;
        Bounds::around(IVec2::ZERO, MAX_DEPTH).contains(offset)
            && (has(self.line(ROWS, offset.y), offset.x)
                || has(self.line(COLUMNS, offset.x), offset.y))
    }

    /// A rectangle around what was seen.
    #[inline]
    pub fn reached(&self) -> Bounds {
        let rows = self.offsets_seen(ROWS);
        let columns = self.offsets_seen(COLUMNS);
        rows.union(columns.transposed()).shifted(self.origin)
    }

    /// Each cell that was seen in `area`, once, and then the `rest`.
    #[inline(always)]
    pub fn cells(
        &self,
        area: Bounds,
        rest: Option<impl Iterator<Item = IVec2>>,
    ) -> impl Iterator<Item = IVec2> {
        let origin = self.origin;
        let first = self.origin - MIDDLE;
        let Bounds { min, max } = area.intersect(Bounds::around(origin, self.deepest.into()));
        let along_x = span_bits(min.x - first.x, max.x - first.x);
        let along_y = span_bits(min.y - first.y, max.y - first.y);

        let row_at = move |y| self.line(ROWS, y - origin.y) & along_x;
        let column_at = move |x: i32| {
            // A cell on a diagonal is in two quadrants. It is left out here if its row has it.
            let x = x - origin.x;
            let seen_in_row = |y: i32| ((self.line(ROWS, y) >> (x + MIDDLE)) & 1) << (y + MIDDLE);
            self.line(COLUMNS, x) & along_y & !(seen_in_row(x) | seen_in_row(-x))
        };
        let ys = min.y..max.y + 1;
        let xs = min.x..max.x + 1;
        SeenCells { ys, row_at, xs, column_at, first, rest, begun: default() }
    }

    /// Adds the cells that were seen to `grid`, even those off the map. No cell of the grid may be
    /// more than 56 from the origin.
    #[inline]
    pub fn add_to(&self, grid: &mut BitGrid) {
        let eight_lines = |middle: u8, start: IVec2| {
            // The `min` changes nothing, but spares the bounds checks.
            let first = usize::from(middle.wrapping_add(start.y as u8)).min(256 - 8);
            let lines: [u64; 8] = std::array::from_fn(|row| self.seen[first + row]);

            // One of the two shifts is 0, and the other brings the cell `start.x` to bit 0.
            let shift_down = (start.x + MIDDLE).max(0);
            let shift_up = (-start.x - MIDDLE).max(0);
            lines.map(|line| line >> shift_down << shift_up)
        };
        grid.union_row_groups(|start| eight_lines(ROWS, start - self.origin));
        grid.union_column_groups(|start| eight_lines(COLUMNS, (start - self.origin).yx()));
    }

    /// The rows of what was seen, and then the columns with x and y swapped. Each line is the cell
    /// of its bit 0, and its word.
    pub fn lines(&self) -> [impl Iterator<Item = (IVec2, u64)>; 2] {
        [(ROWS, self.origin), (COLUMNS, self.origin.yx())].map(|(middle, origin)| {
            let offsets = -MAX_DEPTH..MAX_DEPTH + 1;
            offsets.map(move |y| (origin + ivec2(-MIDDLE, y), self.line(middle, y)))
        })
    }

    /// A rectangle around what a pair of opposite quadrants saw, as offsets from the origin. Its x
    /// runs along their lines, and its y across them.
    fn offsets_seen(&self, middle: u8) -> Bounds {
        let depth = i32::from(self.deepest);

        // `lines` gets a bit for each line with a seen cell, and the first line gets the highest.
        let mut columns = 0;
        let mut lines = 0;
        for &line in &self.seen[lines_around(middle, depth)] {
            columns |= line;
            lines = (lines << 1) | u64::from(line != 0);
        }

        // The origin always counts, so that neither word is 0.
        let columns = columns | (1_u64 << MIDDLE);
        let lines = lines | (1_u64 << depth);
        Bounds::new(
            ivec2(columns.trailing_zeros() as i32 - MIDDLE, depth - lines.ilog2() as i32),
            ivec2(columns.ilog2() as i32 - MIDDLE, depth - lines.trailing_zeros() as i32),
        )
    }
}

/// The indices of the lines up to `depth` from a middle one.
#[inline]
fn lines_around(middle: u8, depth: i32) -> std::ops::Range<usize> {
    usize::from(middle) - depth as usize..usize::from(middle) + depth as usize + 1
}

/// The slope of the edge before the lowest of some `cells` of the line at `depth`. With no cells,
/// the result is of no use but does not overflow.
#[inline(always)]
fn slope_before_first<const HANDS_ON: bool>(cells: u64, depth: u8) -> i32 {
    let bit = (cells | (1 << 63)).trailing_zeros() as i32;
    let half_columns = 2 * (bit - MIDDLE) - 1;
    let slope = half_columns * HALF_CELL_SLOPE[usize::from(depth % 32)];
    if HANDS_ON { (slope & !DEPTH_BITS) | i32::from(depth) } else { slope }
}

/// The fraction that a slope of a survivor stands for.
#[inline]
fn exact_slope(slope: i32) -> ExactSlope {
    // The two sides of a quadrant come from no wall. They are whole numbers, so any depth will do.
    let depth = (slope & DEPTH_BITS).max(1);
    let half_columns = (slope * depth + ONE / 4) >> (FRACTION_BITS - 1);
    ExactSlope { half_columns, depth }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Lattice, Metric, Walls};

    fn cast(walls: &Walls, origin: IVec2, range: f32) -> NearScan {
        let disc = Disc::new(Lattice::Square, Metric::Chebyshev, range);
        let mut scan = NearScan::default();
        scan.cast(walls.dense(walls.bounds()).unwrap(), origin, disc);
        scan
    }

    /// Draws the rows from the top down, with `o` for a cell that was seen and `-` for any other.
    fn picture(scan: &NearScan, size: IVec2) -> Vec<String> {
        let symbol = |x, y| if scan.contains(ivec2(x, y)) { 'o' } else { '-' };
        (0..size.y).rev().map(|y| (0..size.x).map(|x| symbol(x, y)).collect()).collect()
    }

    #[test]
    fn a_wall_splits_a_beam_in_two() {
        let walls = Walls::with_walls_at(uvec2(9, 5), [ivec2(4, 2)]);
        let scan = cast(&walls, ivec2(4, 0), 4.0);
        #[rustfmt::skip]
        let expected = [
            "oooo-oooo",
            "oooo-oooo",
            "ooooooooo",
            "ooooooooo",
            "ooooooooo",
        ];
        assert_eq!(picture(&scan, ivec2(9, 5)), expected);
    }

    #[test]
    fn light_passes_between_two_walls_unless_corners_are_sealed() {
        let mut walls = Walls::with_walls_at(uvec2(3, 3), [ivec2(1, 0), ivec2(0, 1)]);
        assert!(cast(&walls, IVec2::ZERO, 2.0).contains(ivec2(2, 2)));

        walls.seal_corners(true);
        assert_eq!(picture(&cast(&walls, IVec2::ZERO, 2.0), ivec2(3, 3)), ["---", "o--", "oo-"]);
    }

    #[test]
    fn survivors_have_the_exact_slopes_of_the_edges_of_walls() {
        let walls = Walls::with_walls_at(uvec2(9, 9), [ivec2(4, 7)]);
        let scan = cast(&walls, ivec2(4, 0), 40.0);
        let slope = |half_columns, depth| ExactSlope { half_columns, depth };
        let beams: Vec<_> = scan.survivors(IVec2::Y).collect();
        assert_eq!(beams, [[slope(-2, 1), slope(-1, 7)], [slope(1, 7), slope(2, 1)]]);
    }
}
