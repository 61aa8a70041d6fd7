//! Shadowcasting on squares, for ranges at which a whole row fits in one word.

use bevy::prelude::*;

use super::{BitGrid, Bounds, Disc, Walls, bit_grid::set_bits, span_bits};

/// The greatest depth whose row fits in a word.
pub(super) const MAX_DEPTH: i32 = 31;

/// The bit that stands for column 0.
const MIDDLE: i32 = 31;

// Slopes are fixed-point. Their error stays far below `NUDGE`, and a crossing that is not a tie
// misses one by far more than `NUDGE`, so every rounding is the exact one.
const FRACTION_BITS: i32 = 24;
const ONE: i32 = 1 << FRACTION_BITS;
const NUDGE: i32 = ONE >> 8;

/// `1 / (2 * depth)`, by depth.
const HALF_TILE_SLOPE: [i32; 32] = {
    let mut slopes = [0; 32];
    let mut depth = 1;
    while depth < 32 {
        slopes[depth] = ONE / (2 * depth as i32);
        depth += 1;
    }
    slopes
};

// Without BMI2 a load beats a variable shift, and with 256 entries an index needs no check.
static BITS_FROM: [u64; 256] = masks(false);
static BITS_UP_TO: [u64; 256] = masks(true);

const fn masks(up_to: bool) -> [u64; 256] {
    let mut masks = [0; 256];
    let mut bit = 0;
    while bit < 64 {
        masks[bit] = if up_to { u64::MAX >> (63 - bit) } else { u64::MAX << bit };
        bit += 1;
    }
    masks
}

// Where each quadrant's rows start in `NearScan`'s arrays.
const NORTH: usize = 0;
const SOUTH: usize = 32;
const EAST: usize = 64;
const WEST: usize = 96;

/// A lit interval of slopes, about to meet a row.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Beam {
    row: u32,
    start: i32,
    end: i32,
}

#[derive(Clone)]
pub(super) struct NearScan {
    origin: IVec2,
    disc: Option<Disc>,
    /// The columns that are in range, by depth.
    in_range: [u64; 32],
    walls: [u64; 128],
    seen: [u64; 128],
    /// A ring. Beams are parted by shadows at least 1/31 wide, so a quadrant has 63 at most.
    beams: [Beam; 256],
}

impl Default for NearScan {
    fn default() -> Self {
        Self {
            origin: IVec2::ZERO,
            disc: None,
            in_range: [0; 32],
            walls: [0; 128],
            seen: [0; 128],
            beams: [Beam::default(); 256],
        }
    }
}

impl NearScan {
    /// `origin` must be on the grid, and the disc's extent from 1 to [`MAX_DEPTH`].
    pub fn cast(&mut self, walls: &Walls, origin: IVec2, disc: Disc) {
        if self.disc != Some(disc) {
            self.disc = Some(disc);
            self.seen.fill(0);
            for (depth, columns) in (0..).zip(&mut self.in_range) {
                let (first, last) = disc.row(depth);
                *columns = span_bits(first + MIDDLE, last + MIDDLE);
            }
        }
        self.origin = origin;
        let depth = disc.extent();
        self.load(walls, depth);
        self.sweep(depth as u32);
    }

    fn load(&mut self, walls: &Walls, depth: i32) {
        let count = depth as usize;
        for (lines, origin, ahead, behind) in [
            (&walls.rows, self.origin, NORTH, SOUTH),
            (&walls.columns, self.origin.yx(), EAST, WEST),
        ] {
            let first = origin - IVec2::X * MIDDLE;
            let rows = lines.words(first + IVec2::Y, count);
            self.walls[ahead + 1..].iter_mut().zip(rows).for_each(|(to, row)| *to = row);
            let rows = lines.words(first - IVec2::Y * depth, count).rev();
            self.walls[behind + 1..].iter_mut().zip(rows).for_each(|(to, row)| *to = row);
        }
        self.seen.fill(0);
        self.seen[NORTH] = 1 << MIDDLE;
    }

    /// Runs each beam down its rows until it meets a wall, and queues what gets past.
    fn sweep(&mut self, last_depth: u32) {
        for (beam, quadrant) in self.beams.iter_mut().zip([NORTH, SOUTH, EAST, WEST]) {
            *beam = Beam { row: quadrant as u32 + 1, start: -ONE, end: ONE };
        }
        let (mut head, mut tail) = (0_u8, 4_u8);
        while head != tail {
            let beam = self.beams[usize::from(head)];
            head = head.wrapping_add(1);
            let (row, mut open) = self.run(beam, last_depth);
            let edge = |tiles: u64| {
                let bit = (tiles | 1 << 63).trailing_zeros() as i32;
                (2 * (bit - MIDDLE) - 1) * HALF_TILE_SLOPE[row as usize % 32]
            };
            // Whether there is a first gap cannot be predicted, so it is written and not counted.
            loop {
                let carried = open.wrapping_add(open & open.wrapping_neg());
                let (start, end) = (beam.start.max(edge(open)), beam.end.min(edge(carried)));
                self.beams[usize::from(tail)] = Beam { row: row + 1, start, end };
                tail = tail.wrapping_add(u8::from(open != 0));
                open &= carried;
                if open == 0 {
                    break;
                }
            }
        }
    }

    /// Marks what a beam sees up to its first wall. Gives that row, and the floors it touches there.
    #[inline]
    fn run(&mut self, Beam { mut row, start, end }: Beam, last_depth: u32) -> (u32, u64) {
        let [mut left, mut right] =
            [start, end].map(|slope| slope * (row % 32) as i32 + MIDDLE * ONE);
        let from = |at: i32| BITS_FROM[(at as u32 >> FRACTION_BITS) as usize];
        let up_to = |at: i32| BITS_UP_TO[(at as u32 >> FRACTION_BITS) as usize];
        loop {
            let index = row as usize % 128;
            let touched = from(left + ONE / 2 + NUDGE)
                & up_to(right + ONE / 2 - NUDGE)
                & self.in_range[index % 32];
            let centred = from(left + ONE - NUDGE) & up_to(right + NUDGE);
            let walls = self.walls[index];
            self.seen[index] |= touched & (walls | centred);
            if row % 32 >= last_depth {
                return (row, 0);
            }
            if touched & walls != 0 {
                return (row, touched & !walls);
            }
            (row, left, right) = (row + 1, left + start, right + end);
        }
    }

    /// What was seen on the line `offset` away in a pair of opposite quadrants.
    #[inline]
    fn line(&self, ahead: usize, offset: i32) -> u64 {
        let index = ahead + offset.unsigned_abs() as usize + if offset < 0 { 32 } else { 0 };
        if offset.abs() <= MAX_DEPTH { self.seen[index % 128] } else { 0 }
    }

    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        let offset = tile - self.origin;
        let has = |line: u64, column: i32| line.unbounded_shr((column + MIDDLE) as u32) & 1 != 0;
        has(self.line(NORTH, offset.y), offset.x) || has(self.line(EAST, offset.x), offset.y)
    }

    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        let offsets = |ahead| {
            (-MAX_DEPTH..=MAX_DEPTH).flat_map(move |line| {
                set_bits(self.line(ahead, line)).map(move |bit| ivec2(bit - MIDDLE, line))
            })
        };
        // A tile on a diagonal can be in two quadrants.
        let sideways = offsets(EAST)
            .map(IVec2::yx)
            .filter(|offset| self.line(NORTH, offset.y) >> (offset.x + MIDDLE) & 1 == 0);
        offsets(NORTH).chain(sideways).map(|offset| offset + self.origin)
    }

    pub fn copy_to(&self, grid: &mut BitGrid, within: Bounds) {
        let (rows, columns) = (self.offsets_seen(NORTH), self.offsets_seen(EAST).transposed());
        let seen = Bounds::new(rows.min.min(columns.min), rows.max.max(columns.max));
        grid.reset(Bounds::new(seen.min + self.origin, seen.max + self.origin).intersect(within));
        let word = |ahead, start: IVec2| {
            let (line, skipped) = (self.line(ahead, start.y), start.x + MIDDLE);
            line.unbounded_shr(skipped as u32) | line.unbounded_shl(-skipped as u32)
        };
        grid.union_rows(|start| word(NORTH, start - self.origin));
        grid.union_columns(|start| word(EAST, (start - self.origin).yx()));
        grid.clip(within);
    }

    /// The columns (x) and lines (y) reached in a pair of opposite quadrants.
    fn offsets_seen(&self, ahead: usize) -> Bounds {
        let mut columns = 1_u64 << MIDDLE;
        let mut deepest = [0; 2];
        for depth in 1..=self.disc.map_or(0, Disc::extent) {
            for (side, deepest) in deepest.iter_mut().enumerate() {
                let line = self.seen[(ahead + 32 * side + depth as usize) % 128];
                columns |= line;
                *deepest = if line == 0 { *deepest } else { depth };
            }
        }
        Bounds::new(
            ivec2(columns.trailing_zeros() as i32 - MIDDLE, -deepest[1]),
            ivec2(columns.ilog2() as i32 - MIDDLE, deepest[0]),
        )
    }
}
