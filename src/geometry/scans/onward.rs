//! Takes the beams that get through the near scan on to the end of a long range.
//!
//! That far out, a row no longer fits in a word, but most beams are thin. So each beam runs through
//! a *window* of its own, which is one word wide and up to 16 rows long. There it works as it does
//! in the near scan.
//!
//! A beam moves sideways by at most one column in each row. So it stays in its window if it starts
//! with 17 spare columns on its left, and is narrow enough to leave as many on its right:
//!
//! ```text
//! bit            0            17           46           63
//! last row       |   \                              /    |
//! first row      |             \___________/             |
//! ```
//!
//! A wider beam is first split in two. For example, the slopes 0.12 to 0.47 cover the columns 12 to
//! 47 at depth 100, and are split between the columns 29 and 30.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::{ExactSlope, far::SectorScan, near::MAX_DEPTH};
use crate::{
    geometry::{
        Disc,
        strips::{Strips, join},
    },
    grid::{BITS_FROM, BITS_UP_TO, carry_lowest_run, span_bits},
};

/// Slopes and positions along a row are fixed-point numbers, with this many bits after the point.
const FRACTION_BITS: i32 = 48;
const ONE: i64 = 1 << FRACTION_BITS;

/// Settles ties, as in the near scan. Up to the side of the largest map, the error of a crossing
/// stays far below it, and a crossing that is not a tie misses one by far more.
const NUDGE: i64 = ONE >> 18;

/// The most rows in one window. A beam moves sideways by no more than one column in each.
const WINDOW_ROWS: i32 = 16;

/// A beam whose first and last column are further apart than this might leave its window.
const WIDEST: i32 = 61 - 2 * WINDOW_ROWS;

/// A lit interval of slopes that is about to cross the row at `depth`.
#[derive(Clone, Copy)]
struct Beam {
    depth: i32,
    start: i64,
    end: i64,
}

/// The slope of a line that is a number of half cells aside at `depth`.
#[inline]
fn slope(half_columns: i32, depth: i32) -> i64 {
    i64::from(half_columns) * (ONE / (2 * i64::from(depth)))
}

/// The column of the cell in which a slope crosses the row at `depth`.
#[inline(always)]
fn nearest_column(slope: i64, depth: i32) -> i32 {
    ((slope * i64::from(depth) + ONE / 2) >> FRACTION_BITS) as i32
}

/// The buffers of an onward scan.
#[derive(Clone, Default)]
pub(super) struct OnwardScan {
    /// The beams that have yet to run.
    beams: VecDeque<Beam>,
    disc: Disc,
    /// By depth, the last column of `disc`. It is filled only as deep as a beam has got.
    half_widths: Vec<i32>,
}

impl OnwardScan {
    /// Adds to `seen` what the near scan's `survivors` in one quadrant see.
    ///
    /// Returns a depth past which nothing was seen.
    pub fn sweep(
        &mut self,
        scan: &SectorScan<Strips>,
        disc: Disc,
        survivors: impl Iterator<Item = [ExactSlope; 2]>,
        seen: &mut Strips,
    ) -> i32 {
        if self.disc != disc {
            self.disc = disc;
            self.half_widths.clear();
        }
        self.beams.extend(survivors.map(|[start, end]| Beam {
            depth: MAX_DEPTH,
            start: slope(start.half_columns, start.depth),
            end: slope(end.half_columns, end.depth),
        }));

        let (_, last_depth) = scan.depths();
        let mut deepest = 0;
        while let Some(beam) = self.beams.pop_front() {
            if beam.depth > last_depth {
                continue;
            }
            let window_end = last_depth.min(beam.depth + WINDOW_ROWS - 1);
            deepest = deepest.max(window_end);
            while self.half_widths.len() <= window_end as usize {
                let (_, last_column) = disc.row(self.half_widths.len() as i32);
                self.half_widths.push(last_column);
            }

            if scan.has_sealed_corners {
                self.run::<true>(scan, beam, window_end, seen);
            } else {
                self.run::<false>(scan, beam, window_end, seen);
            }
        }
        deepest
    }

    /// Moves a beam on to its first wall or to `last_depth`, and queues what gets past.
    #[inline(always)]
    fn run<const IS_SEALED: bool>(
        &mut self,
        scan: &SectorScan<Strips>,
        mut beam: Beam,
        last_depth: i32,
        seen: &mut Strips,
    ) {
        // Drop a beam that has left the area or the range.
        let first_in_area = scan.area.min.x - scan.origin.x;
        let last_in_area = scan.area.max.x - scan.origin.x;
        let mut first = nearest_column(beam.start, beam.depth);
        let last = nearest_column(beam.end, beam.depth);
        let half_width = self.half_widths[beam.depth as usize];
        if first > last_in_area.min(half_width) || last < first_in_area.max(-half_width) {
            return;
        }

        // Cut off what lies left of the area, so that the window starts within the margin of the rows.
        if first < first_in_area - 1 {
            first = first_in_area - 1;
            beam.start = slope(2 * first - 1, beam.depth);
        }

        if last - first > WIDEST {
            // Both halves together see what the whole would, since they meet at the edge of a cell.
            let middle = slope((first + last) | 1, beam.depth);
            self.beams.extend([Beam { end: middle, ..beam }, Beam { start: middle, ..beam }]);
            return;
        }

        // Place the window. `corner_column` is the column of its bit 0.
        let corner_column = first - WINDOW_ROWS - 1;
        let step = scan.sector.outward.y;
        let in_area = span_bits(first_in_area - corner_column, last_in_area - corner_column);
        let mut row_start = scan.origin + ivec2(corner_column, step * beam.depth);
        let (mut wall_indices, wall_shift) = scan.walls.window(row_start);
        let (mut seen_indices, seen_shift) = seen.window(row_start);
        let is_all_in_range =
            (-corner_column).max(corner_column + 63) <= self.half_widths[last_depth as usize];

        // These are where the sides of the beam cross its row. The centre of bit n is at n * ONE.
        let mut left = beam.start * i64::from(beam.depth) - i64::from(corner_column) * ONE;
        let mut right = beam.end * i64::from(beam.depth) - i64::from(corner_column) * ONE;

        let bits_from = |at: i64| BITS_FROM[usize::from((at >> FRACTION_BITS) as u8)];
        let bits_up_to = |at: i64| BITS_UP_TO[usize::from((at >> FRACTION_BITS) as u8)];
        let in_next_row = |index: usize| index.wrapping_add_signed(step as isize);
        let wall_words = &scan.walls.words[..];
        let seen_words = &mut seen.words[..];
        let floors = loop {
            let mut touched =
                bits_from(left + ONE / 2 + NUDGE) & bits_up_to(right + ONE / 2 - NUDGE) & in_area;
            if !is_all_in_range {
                let half_width = self.half_widths[beam.depth as usize];
                touched &= span_bits(-half_width - corner_column, half_width - corner_column);
            }
            let centred = bits_from(left + ONE - NUDGE) & bits_up_to(right + NUDGE);

            // A sealed floor stops light as a wall does, but is not seen.
            let sealed = if IS_SEALED { scan.sealed_floors(row_start, corner_column) } else { 0 };
            let walls =
                join(wall_words[wall_indices[0]], wall_words[wall_indices[1]], wall_shift) | sealed;
            let cells = touched & (walls | centred) & !sealed;
            seen_words[seen_indices[0]] |= cells << seen_shift;
            seen_words[seen_indices[1]] |= cells >> 1 >> (63 - seen_shift);
            if (touched & walls != 0) | (beam.depth == last_depth) {
                break touched & !walls;
            }

            beam.depth += 1;
            left += beam.start;
            right += beam.end;
            wall_indices = wall_indices.map(in_next_row);
            seen_indices = seen_indices.map(in_next_row);
            row_start.y += step;
        };
        self.queue_parts(beam, floors, corner_column);
    }

    /// Queues the part of a beam that passes each run of `floors`. Their bit 0 is in `corner_column`.
    #[inline(always)]
    fn queue_parts(&mut self, beam: Beam, mut floors: u64, corner_column: i32) {
        let half_cell = slope(1, beam.depth);
        let slope_before_first = |cells: u64| {
            let column = corner_column + cells.trailing_zeros() as i32;
            i64::from(2 * column - 1) * half_cell
        };
        while floors != 0 {
            let carried = carry_lowest_run(floors);
            let start = beam.start.max(slope_before_first(floors));
            let end = beam.end.min(slope_before_first(carried));
            self.beams.push_back(Beam { depth: beam.depth + 1, start, end });
            floors &= carried;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{FieldOfView, Metric, Walls};

    #[test]
    fn a_slope_crosses_a_row_in_the_nearest_column() {
        assert_eq!(nearest_column(slope(24, 100), 100), 12);
        assert_eq!(nearest_column(slope(-1, 3), 100), -17);
    }

    #[test]
    fn a_far_pillar_casts_an_exact_shadow() {
        // The pillar shades the slopes from -1/80 to 1/80, so column 1 goes dark after depth 80.
        let walls = Walls::with_walls_at(uvec2(11, 100), [ivec2(5, 40)]);
        let mut view = FieldOfView::default();
        view.cast(&walls, ivec2(5, 0), 99.0, Metric::Chebyshev);

        let hidden_on = |y| (0..11).filter(|&x| !view.contains(ivec2(x, y))).collect::<Vec<_>>();
        assert!(hidden_on(40).is_empty());
        assert_eq!(hidden_on(41), [5]);
        assert_eq!(hidden_on(80), [5]);
        assert_eq!(hidden_on(81), [4, 5, 6]);
    }
}
