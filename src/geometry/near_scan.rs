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
//! A row is one word, so a beam marks all that it sees there with two masks and an OR. At longer
//! ranges, the beams that get to the last row are handed on to the onward scan.

use bevy::prelude::*;

use super::{DenseWalls, Disc, seen_tiles::SeenTiles, walls::sealed_floors};
use crate::grid::{BITS_FROM, BITS_UP_TO, BitGrid, Bounds, span_bits};

/// The greatest depth whose row fits in a word.
pub(super) const MAX_DEPTH: i32 = 31;

/// The bit that stands for column 0.
const MIDDLE: i32 = 31;

// Slopes are fixed-point. Their error stays far below `NUDGE`, and a crossing that is not a tie
// misses one by far more than `NUDGE`, so every rounding is the exact one.
const FRACTION_BITS: i32 = 24;
const ONE: i32 = 1 << FRACTION_BITS;
const NUDGE: i32 = ONE >> 8;

/// In a beam that may be handed on, these bits of a slope hold the depth of the wall that made it.
const DEPTH_BITS: i32 = 31;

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
    /// Those that got to the row at `MAX_DEPTH`, if the range goes further.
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
    /// `origin` must be on the grid, and the disc's extent at least 1. If that is more than
    /// [`MAX_DEPTH`], the rows from that depth on are left to the [survivors](Self::survivors).
    pub fn cast(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc) {
        debug_assert!(walls.bounds.contains(origin) && disc.extent() >= 1);
        if self.disc != Some(disc) {
            self.disc = Some(disc);
            self.seen.fill(0);
            for (depth, columns) in (0..).zip(&mut self.in_range) {
                let (first, last) = disc.row(depth);
                *columns = span_bits(first + MIDDLE, last + MIDDLE);
            }
        }
        self.origin = origin;
        self.survivors.clear();
        let depth = self.last_depth();
        self.load(walls, depth);
        if walls.has_sealed_corners {
            self.sweep_sealed(depth as u8, disc.extent() > depth);
        } else if disc.extent() > depth {
            self.sweep_and_hand_on();
        } else {
            self.sweep::<false>(depth as u8);
        }
    }

    #[inline]
    fn last_depth(&self) -> i32 {
        self.disc.map_or(0, |disc| disc.extent().min(MAX_DEPTH))
    }

    #[inline]
    pub fn has_survivors(&self) -> bool {
        !self.survivors.is_empty()
    }

    /// The exact slopes of the beams that got to the row at [`MAX_DEPTH`] in one direction.
    /// Each is a number of half tiles, at a depth.
    pub fn survivors(&self, outward: IVec2) -> impl Iterator<Item = [(i32, i32); 2]> {
        let (middle, step) = if outward.x == 0 { (ROWS, outward.y) } else { (COLUMNS, outward.x) };
        let line = line_at(middle, step as i8, MAX_DEPTH as u8);
        let exact = |slope: i32| {
            // The edges of a quadrant have no depth, and are whole numbers.
            let depth = (slope & DEPTH_BITS).max(1);
            ((slope * depth + ONE / 4) >> (FRACTION_BITS - 1), depth)
        };
        let beams = self.survivors.iter().filter(move |beam| usize::from(beam.line) == line);
        beams.map(move |beam| [beam.start, beam.end].map(exact))
    }

    #[inline(never)]
    fn sweep_and_hand_on(&mut self) {
        self.sweep::<true>(MAX_DEPTH as u8);
        for (middle, step) in QUADRANTS {
            self.seen[line_at(middle, step, MAX_DEPTH as u8)] = 0;
        }
    }

    /// Sweeps with the sealed floors as walls, and then takes them out of what was seen.
    #[inline(never)]
    fn sweep_sealed(&mut self, last_depth: u8, hands_on: bool) {
        let left = span_bits(0, MIDDLE - 1);
        let right = span_bits(MIDDLE + 1, 63);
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
        if hands_on {
            self.sweep_and_hand_on()
        } else {
            self.sweep::<false>(last_depth)
        }
        for ((middle, step), sealed) in QUADRANTS.into_iter().zip(sealed) {
            (1..=last_depth).for_each(|depth| {
                self.seen[line_at(middle, step, depth)] &= !sealed[usize::from(depth)]
            });
        }
    }

    fn load(&mut self, walls: DenseWalls, depth: i32) {
        for (lines, origin, middle) in
            [(walls.rows, self.origin, ROWS), (walls.columns, self.origin.yx(), COLUMNS)]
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
    fn sweep<const HANDS_ON: bool>(&mut self, last_depth: u8) {
        for (beam, (line, step)) in self.beams.iter_mut().zip(QUADRANTS) {
            *beam = Beam { depth: 0, line, step, start: -ONE, end: ONE };
        }
        let mut head = 0_u8;
        let mut tail = 4_u8;
        let mut deepest = 0;
        while head != tail {
            let mut beam = self.beams[usize::from(head)];
            head = head.wrapping_add(1);
            let mut open = self.run(&mut beam, last_depth);
            deepest = beam.depth.max(deepest);
            if HANDS_ON && beam.depth == last_depth {
                self.survivors.push(beam);
            }
            let edge = |tiles: u64| {
                let bit = (tiles | 1 << 63).trailing_zeros() as i32;
                let slope =
                    (2 * (bit - MIDDLE) - 1) * HALF_TILE_SLOPE[usize::from(beam.depth % 32)];
                if HANDS_ON { slope & !DEPTH_BITS | i32::from(beam.depth) } else { slope }
            };
            // Whether there is a first gap cannot be predicted, so it is written and not counted.
            loop {
                let carried = open.wrapping_add(open & open.wrapping_neg());
                let start = beam.start.max(edge(open));
                let end = beam.end.min(edge(carried));
                self.beams[usize::from(tail)] = Beam { start, end, ..beam };
                tail = tail.wrapping_add(u8::from(open != 0));
                open &= carried;
                if open == 0 {
                    break;
                }
            }
        }
        self.deepest = deepest;
    }

    /// Moves a beam on to its first wall and marks what it sees. Gives the floors it touches there.
    #[inline(always)]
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

    /// A rectangle around what was seen.
    #[inline]
    pub fn reached(&self) -> Bounds {
        let [rows, columns] = [ROWS, COLUMNS].map(|middle| self.offsets_seen(middle));
        rows.union(columns.transposed()).shifted(self.origin)
    }

    /// Each tile that was seen in `area`, once, and then the `rest`.
    #[inline(always)]
    pub fn tiles(
        &self,
        area: Bounds,
        rest: Option<impl Iterator<Item = IVec2>>,
    ) -> impl Iterator<Item = IVec2> {
        let origin = self.origin;
        let first = self.origin - MIDDLE;
        let Bounds { min, max } = area.intersect(Bounds::around(origin, self.deepest.into()));
        let [along_x, along_y] =
            [0, 1].map(|axis| span_bits(min[axis] - first[axis], max[axis] - first[axis]));
        let row = move |y| self.line(ROWS, y - origin.y) & along_x;
        let column = move |x: i32| {
            // A tile on a diagonal can be in two quadrants.
            let x = x - origin.x;
            let twice = |y: i32| (self.line(ROWS, y) >> (x + MIDDLE) & 1) << (y + MIDDLE);
            self.line(COLUMNS, x) & along_y & !(twice(x) | twice(-x))
        };
        let rows = (min.y..max.y + 1, row);
        let columns = (min.x..max.x + 1, column);
        SeenTiles { rows, columns, first, rest, begun: default() }
    }

    /// Adds what was seen, also off the map, to a grid that is no more than 56 from the origin.
    #[inline]
    pub fn add_to(&self, grid: &mut BitGrid) {
        let lines = |middle: u8, start: IVec2| {
            let first = usize::from(middle.wrapping_add(start.y as u8)).min(248);
            let right = (start.x + MIDDLE).max(0);
            let left = (-start.x - MIDDLE).max(0);
            let lines: [u64; 8] = std::array::from_fn(|row| self.seen[first + row]);
            lines.map(|line| line >> right << left)
        };
        grid.union_row_groups(|start| lines(ROWS, start - self.origin));
        grid.union_column_groups(|start| lines(COLUMNS, (start - self.origin).yx()));
    }

    /// The rows of what was seen, and then the columns with x and y swapped, each by its first tile.
    pub fn lines(&self) -> [impl Iterator<Item = (IVec2, u64)>; 2] {
        [(ROWS, self.origin), (COLUMNS, self.origin.yx())].map(|(middle, origin)| {
            let offsets = -MAX_DEPTH..MAX_DEPTH + 1;
            offsets.map(move |y| (origin + ivec2(-MIDDLE, y), self.line(middle, y)))
        })
    }

    /// The columns (x) and lines (y) reached in a pair of opposite quadrants.
    fn offsets_seen(&self, middle: u8) -> Bounds {
        let depth = i32::from(self.deepest);
        let (columns, lines) =
            self.seen[around(middle, depth)].iter().fold((0, 0), |(columns, lines), &line| {
                (columns | line, lines << 1 | u64::from(line != 0))
            });
        let columns = columns | 1_u64 << MIDDLE;
        let lines = lines | 1_u64 << depth;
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
