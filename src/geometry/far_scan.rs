//! Shadowcasting at any range, on any lattice, from on or off the grid.

use bevy::prelude::*;

use super::{BitGrid, Bounds, Disc, Lattice, Walls, lattice::Sector, set_bits};

/// The most tiles that are read or marked at once.
const PIECE: i32 = 56;

/// A slope in columns for each row, with 64 bits after the point.
///
/// At the greatest depth its error is still far below `NUDGE`, and a crossing that is not a tie
/// misses one by far more than `NUDGE`, so every rounding is the exact one.
type Slope = i128;

const ONE: Slope = 1 << 64;
const NUDGE: Slope = ONE >> 32;

/// The slope of the edge between `column - 1` and `column`.
#[inline]
fn slope_before(depth: i32, column: i32) -> Slope {
    // Long division in two steps, since one of 128 bits is a library call.
    let (halves, depth) = (i64::from(2 * column - 1) << 31, i64::from(depth));
    (Slope::from(halves / depth) << 32) + Slope::from(((halves % depth) << 32) / depth)
}

/// A lit interval of slopes, about to meet the row at `depth`.
#[derive(Clone, Copy)]
struct Beam {
    depth: i32,
    start: Slope,
    end: Slope,
}

/// One sector, seen from one tile.
struct Scan<'a> {
    walls: &'a Walls,
    origin: IVec2,
    sector: Sector,
    /// The grid is all that can block, so only this part of the sector is read.
    area: Bounds,
}

impl Scan<'_> {
    fn depths(&self) -> (i32, i32) {
        let depths = self.area.corners().map(|corner| self.sector.locate(corner - self.origin).0);
        depths.iter().fold((i32::MAX, 0), |(min, max), &d| (min.min(d.max(1)), max.max(d)))
    }

    /// The columns of a row that lie in the area.
    #[inline]
    fn columns(&self, depth: i32) -> (i32, i32) {
        let centre = self.origin + self.sector.outward * depth;
        let (low, high) = (self.area.min - centre, self.area.max - centre);
        (0..2).fold((-depth, depth), |(first, last), axis| match self.sector.along[axis] {
            0 => (first, last),
            1 => (first.max(low[axis]), last.min(high[axis])),
            _ => (first.max(-high[axis]), last.min(-low[axis])),
        })
    }

    /// The walls among `count` tiles along a row, and perhaps some after them.
    #[inline]
    fn read(&self, start: IVec2, count: i32) -> u64 {
        match self.sector.along {
            IVec2::X => self.walls.rows.word(start),
            IVec2::Y => self.walls.columns.word(start.yx()),
            along => (0..count)
                .map(|step| u64::from(self.walls.contains(start + along * step)) << step)
                .sum(),
        }
    }

    /// Takes a beam across its row, within `columns`. Reports the tiles seen to `mark`, and what gets
    /// past to `beams`.
    #[inline(always)]
    fn cross(
        &self,
        beam: Beam,
        columns: (i32, i32),
        beams: &mut Vec<Beam>,
        mut mark: impl FnMut(IVec2, u64),
    ) {
        let Beam { depth, mut start, end } = beam;
        let (left, right) = (start * Slope::from(depth), end * Slope::from(depth));
        let floor = |at: Slope| (at >> 64) as i32;
        let touched = (floor(left + ONE / 2 + NUDGE), floor(right + ONE / 2 - NUDGE));
        let centred = (floor(left + ONE - NUDGE), floor(right + NUDGE));
        let (mut first, last) = (touched.0.max(columns.0), touched.1.min(columns.1));

        let mut gap_start = touched.0;
        while first <= last {
            let (tile, count) =
                (self.origin + self.sector.offset(depth, first), (last - first + 1).min(PIECE));
            let piece = !(u64::MAX << count);
            let mut walls = self.read(tile, count) & piece;
            // Only the tile at either end can be touched and not centred.
            let skipped = u64::from(first < centred.0)
                | u64::from(first + count - 1 > centred.1) << (count - 1);
            mark(tile, walls | piece & !skipped);
            while walls != 0 {
                let wall = first + walls.trailing_zeros() as i32;
                if wall > gap_start {
                    beams.push(Beam { depth: depth + 1, start, end: slope_before(depth, wall) });
                }
                let carried = walls + (walls & walls.wrapping_neg());
                gap_start = first + carried.trailing_zeros() as i32;
                start = slope_before(depth, gap_start);
                walls &= carried;
            }
            first += PIECE;
        }
        if gap_start <= touched.1 {
            beams.push(Beam { depth: depth + 1, start, end });
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct FarScan {
    pub seen: BitGrid,
    /// What the east and west quadrants see, transposed so that it too is written by rows.
    sideways: BitGrid,
    beams: Vec<Beam>,
    next_beams: Vec<Beam>,
}

impl FarScan {
    pub fn cast(&mut self, walls: &Walls, origin: IVec2, disc: Disc) {
        let area = Bounds::around(origin, disc.extent()).intersect(walls.bounds());
        let square = walls.lattice() == Lattice::Square;
        self.seen.reset(area);
        if area.is_empty() {
            return;
        }
        self.sideways.reset(if square { area.transposed() } else { Bounds::EMPTY });
        self.seen.set(origin, area.contains(origin));

        for sector in walls.lattice().sectors() {
            let scan = Scan { walls, origin, sector, area };
            let (first_depth, last_depth) = scan.depths();
            let (start, end) = (Slope::from(sector.first_slope) * ONE, ONE);
            self.beams.clear();
            self.beams.push(Beam { depth: first_depth, start, end });
            for depth in first_depth..=last_depth {
                // Every sector cuts the disc alike, and this is the one that faces +y.
                let (left, right) = disc.row(depth);
                let (first, last) = scan.columns(depth);
                let columns = (first.max(-right), last.min(-left));
                for beam in self.beams.drain(..) {
                    scan.cross(beam, columns, &mut self.next_beams, |start, bits| {
                        match sector.along {
                            IVec2::X => self.seen.insert_row(start, bits),
                            IVec2::Y if square => self.sideways.insert_row(start.yx(), bits),
                            along => set_bits(bits)
                                .for_each(|step| self.seen.set(start + along * step, true)),
                        }
                    });
                }
                std::mem::swap(&mut self.beams, &mut self.next_beams);
                if self.beams.is_empty() {
                    break;
                }
            }
        }
        if square {
            self.seen.union_with_transposed(&self.sideways);
        }
    }
}

/// Whether any light from `origin` falls on a part of `tile`, which is how a wall is seen.
pub(super) fn is_partly_lit(walls: &Walls, origin: IVec2, tile: IVec2) -> bool {
    walls.lattice().sectors_holding(tile - origin).any(|(sector, depth, column)| {
        let scan = Scan { walls, origin, sector, area: walls.bounds() };
        let start = match column == sector.first_slope * depth {
            true => Slope::from(sector.first_slope) * ONE,
            false => slope_before(depth, column),
        };
        let end = if column == depth { ONE } else { slope_before(depth, column + 1) };
        let mut beams = vec![Beam { depth: scan.depths().0, start, end }];
        while let Some(beam) = beams.pop() {
            if beam.depth >= depth {
                return true;
            }
            scan.cross(beam, scan.columns(beam.depth), &mut beams, |_, _| {});
        }
        false
    })
}
