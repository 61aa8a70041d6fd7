//! Takes the beams that get through the near scan on to the end of a long range.
//!
//! That far out most beams are thin. So each runs through a window of its own, one word wide and a
//! few rows long, in which it works as it does in the near scan.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::{
    Disc,
    far_scan::Scan,
    near_scan::MAX_DEPTH,
    strips::{Strips, join},
};
use crate::grid::{BITS_FROM, BITS_UP_TO, span_bits};

// Up to the largest map's side, the error of a crossing stays far below `NUDGE`, and one that is not
// a tie misses one by far more. So every rounding is the exact one.
const FRACTION_BITS: i32 = 48;
const ONE: i64 = 1 << FRACTION_BITS;
const NUDGE: i64 = ONE >> 18;

/// The most rows in one window. A beam moves sideways by no more than one column in each.
const STRETCH: i32 = 16;

/// A beam that is wider than this might leave its window, so it is split.
const WIDEST: i32 = 61 - 2 * STRETCH;

/// A lit interval of slopes that is about to cross the row at `depth`.
#[derive(Clone, Copy)]
struct Beam {
    depth: i32,
    start: i64,
    end: i64,
}

/// The slope of a line that is a number of half tiles aside at `depth`.
#[inline]
fn slope((halves, depth): (i32, i32)) -> i64 {
    i64::from(halves) * (ONE / (2 * i64::from(depth)))
}

#[derive(Clone, Default)]
pub(super) struct OnwardScan {
    beams: VecDeque<Beam>,
    disc: Disc,
    /// By depth, the last column of that disc, as far as any beam has got.
    half_widths: Vec<i32>,
}

impl OnwardScan {
    /// Adds to `seen` what the near scan's `survivors` in one quadrant see. Gives the greatest depth.
    pub fn sweep(
        &mut self,
        scan: &Scan<Strips>,
        disc: Disc,
        survivors: impl Iterator<Item = [(i32, i32); 2]>,
        seen: &mut Strips,
    ) -> i32 {
        if std::mem::replace(&mut self.disc, disc) != disc {
            self.half_widths.clear();
        }
        let beams = survivors.map(|slopes| slopes.map(slope));
        self.beams.extend(beams.map(|[start, end]| Beam { depth: MAX_DEPTH, start, end }));
        let last_depth = scan.depths().1;
        let mut deepest = 0;
        while let Some(beam) = self.beams.pop_front() {
            if beam.depth <= last_depth {
                let end = last_depth.min(beam.depth + STRETCH - 1);
                deepest = deepest.max(end);
                while self.half_widths.len() <= end as usize {
                    self.half_widths.push(disc.row(self.half_widths.len() as i32).1);
                }
                if scan.has_sealed_corners {
                    self.run::<true>(scan, beam, end, seen);
                } else {
                    self.run::<false>(scan, beam, end, seen);
                }
            }
        }
        deepest
    }

    /// Moves a beam on to its first wall or to `last_depth`, and queues what gets past.
    #[inline(always)]
    fn run<const IS_SEALED: bool>(
        &mut self,
        scan: &Scan<Strips>,
        mut beam: Beam,
        last_depth: i32,
        seen: &mut Strips,
    ) {
        let lowest = scan.area.min.x - scan.origin.x;
        let highest = scan.area.max.x - scan.origin.x;
        let column =
            |slope: i64| ((slope * i64::from(beam.depth) + ONE / 2) >> FRACTION_BITS) as i32;
        let mut first = column(beam.start);
        let last = column(beam.end);
        let half_width = self.half_widths[beam.depth as usize];
        if first > highest.min(half_width) || last < lowest.max(-half_width) {
            return;
        }
        if first < lowest - 1 {
            (first, beam.start) = (lowest - 1, slope((2 * lowest - 3, beam.depth)));
        }
        if last - first > WIDEST {
            // Both halves together see what the whole would, since they meet at the edge of a tile.
            let middle = slope(((first + last) | 1, beam.depth));
            return self
                .beams
                .extend([Beam { end: middle, ..beam }, Beam { start: middle, ..beam }]);
        }

        let first = first - STRETCH - 1;
        let step = scan.sector.outward.y;
        let in_area = span_bits(lowest - first, highest - first);
        let mut start = scan.origin + ivec2(first, step * beam.depth);
        let (mut from, from_shift) = scan.walls.window(start);
        let (mut to, to_shift) = seen.window(start);
        let [mut left, mut right] = [beam.start, beam.end]
            .map(|slope| slope * i64::from(beam.depth) - i64::from(first) * ONE);
        let is_in_range = (-first).max(first + 63) <= self.half_widths[last_depth as usize];
        let bits_from = |at: i64| BITS_FROM[usize::from((at >> FRACTION_BITS) as u8)];
        let bits_up_to = |at: i64| BITS_UP_TO[usize::from((at >> FRACTION_BITS) as u8)];
        let words = &scan.walls.words[..];
        let seen = &mut seen.words[..];
        let mut open = loop {
            let mut touched =
                bits_from(left + ONE / 2 + NUDGE) & bits_up_to(right + ONE / 2 - NUDGE) & in_area;
            if !is_in_range {
                let half_width = self.half_widths[beam.depth as usize];
                touched &= span_bits(-half_width - first, half_width - first);
            }
            let centred = bits_from(left + ONE - NUDGE) & bits_up_to(right + NUDGE);
            let sealed = if IS_SEALED { scan.sealed_floors(start, first) } else { 0 };
            let walls = join(words[from[0]], words[from[1]], from_shift) | sealed;
            let tiles = touched & (walls | centred) & !sealed;
            seen[to[0]] |= tiles << to_shift;
            seen[to[1]] |= tiles >> 1 >> (63 - to_shift);
            if (touched & walls != 0) | (beam.depth == last_depth) {
                break touched & !walls;
            }
            (left, right, beam.depth) = (left + beam.start, right + beam.end, beam.depth + 1);
            [from, to] =
                [from, to].map(|ends| ends.map(|end| end.wrapping_add_signed(step as isize)));
            start.y += step;
        };

        let half_tile = slope((1, beam.depth));
        let edge =
            |tiles: u64| i64::from(2 * (first + tiles.trailing_zeros() as i32) - 1) * half_tile;
        while open != 0 {
            let carried = open.wrapping_add(open & open.wrapping_neg());
            let start = beam.start.max(edge(open));
            let end = beam.end.min(edge(carried));
            self.beams.push_back(Beam { depth: beam.depth + 1, start, end });
            open &= carried;
        }
    }
}
