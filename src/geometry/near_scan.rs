//! Shadowcasting on squares, for ranges at which a whole row fits in one word.
//!
//! Each quadrant starts as one *beam*, an interval of slopes. A beam runs down its rows until it
//! touches a wall, and there splits into one beam for each run of floor:
//!
//! ```text
//! depth 4   a a a a - b b b b     The wall shades the slopes from -1/4 to 1/4. The centres at those
//! depth 3     a a a - b b b       slopes still count as lit, so the shadow is one tile wide here.
//! depth 2       o o # o o         The beam o splits into a and b.
//! depth 1         o o o
//!                   @
//! ```
//!
//! A row is one word, so a beam marks all that it sees there with two masks and an OR.

use bevy::prelude::*;

use super::{
    BitGrid, Bounds, Disc, Walls, span_bits,
    words::{BITS_FROM, BITS_UP_TO, sealed_floors, set_bits},
};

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

// The middle lines in `NearScan`'s arrays. Two opposite quadrants run away from each, and have empty
// lines after them so that a block is read with no check.
const ROWS: u8 = 64;
const COLUMNS: u8 = 192;

/// Each quadrant's middle line, and its step from one line to the next.
const QUADRANTS: [(u8, i8); 4] = [(ROWS, 1), (ROWS, -1), (COLUMNS, 1), (COLUMNS, -1)];

/// A lit interval of slopes that has got past a line.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Beam {
    depth: u8,
    line: u8,
    /// From one line to the next.
    step: i8,
    start: i32,
    end: i32,
}

#[derive(Clone)]
pub(super) struct NearScan {
    origin: IVec2,
    disc: Option<Disc>,
    /// The columns that are in range, by depth.
    in_range: [u64; 32],
    walls: [u64; 256],
    seen: [u64; 256],
    /// A ring. Beams are parted by shadows at least 1/31 wide, so a quadrant has 63 at most.
    beams: [Beam; 256],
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
        }
    }
}

impl NearScan {
    /// `origin` must be on the grid, and the disc's extent from 1 to [`MAX_DEPTH`].
    pub fn cast(&mut self, walls: &Walls, origin: IVec2, disc: Disc) {
        debug_assert!(walls.bounds().contains(origin) && (1..=MAX_DEPTH).contains(&disc.extent()));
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
        if walls.has_sealed_corners {
            self.sweep_sealed(depth as u8);
        } else {
            self.sweep(depth as u8);
        }
    }

    /// Sweeps with the sealed floors as walls, and then takes them out of what was seen.
    #[inline(never)]
    fn sweep_sealed(&mut self, last_depth: u8) {
        let (left, right) = (span_bits(0, MIDDLE - 1), span_bits(MIDDLE + 1, 63));
        let mut sealed = [[0; 32]; 4];
        for ((middle, step), sealed) in QUADRANTS.into_iter().zip(&mut sealed) {
            // From the outside in, so that each nearer row still has only its real walls.
            for depth in (1..=last_depth).rev() {
                let [line, nearer] = [depth, depth - 1].map(|depth| line_at(middle, step, depth));
                let walls = self.walls[line];
                let floors = sealed_floors(
                    walls,
                    self.walls[nearer],
                    walls << 1 & right | walls >> 1 & left,
                );
                (sealed[usize::from(depth)], self.walls[line]) = (floors, walls | floors);
            }
        }
        self.sweep(last_depth);
        for ((middle, step), sealed) in QUADRANTS.into_iter().zip(sealed) {
            (1..=last_depth).for_each(|depth| {
                self.seen[line_at(middle, step, depth)] &= !sealed[usize::from(depth)]
            });
        }
    }

    fn load(&mut self, walls: &Walls, depth: i32) {
        for (lines, origin, middle) in
            [(&walls.rows, self.origin, ROWS), (&walls.columns, self.origin.yx(), COLUMNS)]
        {
            let span = around(middle, depth);
            let words = lines.words(origin - ivec2(MIDDLE, depth), span.len());
            self.walls[span.clone()].iter_mut().zip(words).for_each(|(to, word)| *to = word);
            self.seen[span].fill(0);
        }
        self.seen[usize::from(ROWS)] = 1 << MIDDLE;
    }

    /// Runs each beam down its rows until it meets a wall, and queues what gets past.
    #[inline(always)]
    fn sweep(&mut self, last_depth: u8) {
        for (beam, (line, step)) in self.beams.iter_mut().zip(QUADRANTS) {
            *beam = Beam { depth: 0, line, step, start: -ONE, end: ONE };
        }
        let (mut head, mut tail) = (0_u8, 4_u8);
        while head != tail {
            let mut beam = self.beams[usize::from(head)];
            head = head.wrapping_add(1);
            let mut open = self.run(&mut beam, last_depth);
            let edge = |tiles: u64| {
                let bit = (tiles | 1 << 63).trailing_zeros() as i32;
                (2 * (bit - MIDDLE) - 1) * HALF_TILE_SLOPE[usize::from(beam.depth % 32)]
            };
            // Whether there is a first gap cannot be predicted, so it is written and not counted.
            loop {
                let carried = open.wrapping_add(open & open.wrapping_neg());
                let (start, end) = (beam.start.max(edge(open)), beam.end.min(edge(carried)));
                self.beams[usize::from(tail)] = Beam { start, end, ..beam };
                tail = tail.wrapping_add(u8::from(open != 0));
                open &= carried;
                if open == 0 {
                    break;
                }
            }
        }
    }

    /// Moves a beam on to its first wall and marks what it sees. Gives the floors it touches there.
    #[inline]
    fn run(&mut self, beam: &mut Beam, last_depth: u8) -> u64 {
        debug_assert!(beam.depth < last_depth && -ONE <= beam.start && beam.end <= ONE);
        let [mut left, mut right] =
            [beam.start, beam.end].map(|slope| slope * i32::from(beam.depth) + MIDDLE * ONE);
        let from = |at: i32| BITS_FROM[(at as u32 >> FRACTION_BITS) as usize];
        let up_to = |at: i32| BITS_UP_TO[(at as u32 >> FRACTION_BITS) as usize];
        loop {
            (beam.depth, beam.line) = (beam.depth + 1, beam.line.wrapping_add_signed(beam.step));
            (left, right) = (left + beam.start, right + beam.end);
            let touched = from(left + ONE / 2 + NUDGE)
                & up_to(right + ONE / 2 - NUDGE)
                & self.in_range[usize::from(beam.depth % 32)];
            let centred = from(left + ONE - NUDGE) & up_to(right + NUDGE);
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

    /// What was seen on the line `offset` from a middle one. It may be up to 63 away.
    #[inline]
    fn line(&self, middle: u8, offset: i32) -> u64 {
        self.seen[usize::from(middle.wrapping_add(offset as u8))]
    }

    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        let offset = tile - self.origin;
        let has = |line: u64, column: i32| line.unbounded_shr((column + MIDDLE) as u32) & 1 != 0;
        Bounds::around(IVec2::ZERO, MAX_DEPTH).contains(offset)
            && (has(self.line(ROWS, offset.y), offset.x)
                || has(self.line(COLUMNS, offset.x), offset.y))
    }

    pub fn iter(&self) -> impl Iterator<Item = IVec2> + '_ {
        let offsets = |middle| {
            (-MAX_DEPTH..=MAX_DEPTH).flat_map(move |line| {
                set_bits(self.line(middle, line)).map(move |bit| ivec2(bit - MIDDLE, line))
            })
        };
        // A tile on a diagonal can be in two quadrants.
        let sideways = offsets(COLUMNS)
            .map(IVec2::yx)
            .filter(|offset| self.line(ROWS, offset.y) >> (offset.x + MIDDLE) & 1 == 0);
        offsets(ROWS).chain(sideways).map(|offset| offset + self.origin)
    }

    /// The grid covers `least`, and any more of `within` that was seen.
    pub fn copy_to(&self, grid: &mut BitGrid, least: Bounds, within: Bounds) {
        let (rows, columns) = (self.offsets_seen(ROWS), self.offsets_seen(COLUMNS).transposed());
        let (min, max) =
            (rows.min.min(columns.min) + self.origin, rows.max.max(columns.max) + self.origin);
        grid.reset(Bounds::new(min.min(least.min), max.max(least.max)).intersect(within));
        let word = |middle, start: IVec2| {
            let (line, skipped) = (self.line(middle, start.y), start.x + MIDDLE);
            line.unbounded_shr(skipped as u32) | line.unbounded_shl(-skipped as u32)
        };
        grid.union_rows(|start| word(ROWS, start - self.origin));
        grid.union_columns(|start| word(COLUMNS, (start - self.origin).yx()));
        grid.clip(within);
    }

    /// The columns (x) and lines (y) reached in a pair of opposite quadrants.
    fn offsets_seen(&self, middle: u8) -> Bounds {
        let depth = self.disc.map_or(0, Disc::extent);
        let (columns, lines) =
            self.seen[around(middle, depth)].iter().fold((0, 0), |(columns, lines), &line| {
                (columns | line, lines << 1 | u64::from(line != 0))
            });
        let (columns, lines) = (columns | 1_u64 << MIDDLE, lines | 1_u64 << depth);
        Bounds::new(
            ivec2(columns.trailing_zeros() as i32 - MIDDLE, depth - lines.ilog2() as i32),
            ivec2(columns.ilog2() as i32 - MIDDLE, depth - lines.trailing_zeros() as i32),
        )
    }
}

/// The indices of the lines up to `depth` from a middle one.
#[inline]
fn around(middle: u8, depth: i32) -> std::ops::Range<usize> {
    usize::from(middle) - depth as usize..usize::from(middle) + depth as usize + 1
}

fn line_at(middle: u8, step: i8, depth: u8) -> usize {
    usize::from(middle.wrapping_add_signed(step * depth as i8))
}
