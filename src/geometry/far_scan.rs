//! Shadowcasting at any range, on any lattice, from on or off the grid.

use bevy::prelude::*;

use super::{
    BitGrid, Bounds, Disc, Lattice, Walls, bit_grid::set_bits, lattice::Sector, span_bits,
};

/// The slope `half_columns / (2 * depth)`, kept exact.
#[derive(Clone, Copy)]
struct Slope {
    half_columns: i64,
    depth: i64,
}

impl Slope {
    fn whole(slope: i32) -> Self {
        Self { half_columns: 2 * i64::from(slope), depth: 1 }
    }

    /// The slope of the edge between `column - 1` and `column`.
    fn before(depth: i32, column: i32) -> Self {
        Self { half_columns: 2 * i64::from(column) - 1, depth: depth.into() }
    }

    /// Where this crosses a row, in half columns, rounded down and up.
    fn crossing(self, depth: i32) -> (i32, i32) {
        let scaled = self.half_columns * i64::from(depth);
        let below = scaled.div_euclid(self.depth);
        (below as i32, below as i32 + i32::from(below * self.depth != scaled))
    }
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
    fn columns(&self, depth: i32) -> (i32, i32) {
        let centre = self.origin + self.sector.outward * depth;
        let (low, high) = (self.area.min - centre, self.area.max - centre);
        (0..2).fold((-depth, depth), |(first, last), axis| match self.sector.along[axis] {
            0 => (first, last),
            1 => (first.max(low[axis]), last.min(high[axis])),
            _ => (first.max(-high[axis]), last.min(-low[axis])),
        })
    }

    /// The walls among `count` tiles along a row, at most 64.
    fn read(&self, start: IVec2, count: i32) -> u64 {
        span_bits(0, count - 1)
            & match self.sector.along {
                IVec2::X => self.walls.rows.word(start),
                IVec2::Y => self.walls.columns.word(start.yx()),
                along => (0..count)
                    .map(|step| u64::from(self.walls.contains(start + along * step)) << step)
                    .sum(),
            }
    }

    /// Takes a beam across its row, within the columns `limits`. Reports the tiles seen to `mark`,
    /// and what gets past to `beams`.
    fn cross(
        &self,
        beam: Beam,
        limits: (i32, i32),
        beams: &mut Vec<Beam>,
        mut mark: impl FnMut(IVec2, u64),
    ) {
        let Beam { depth, mut start, end } = beam;
        let (left, right) = (start.crossing(depth), end.crossing(depth));
        let touched = ((left.0 + 1) >> 1, right.1 >> 1);
        let centred = ((left.1 + 1) >> 1, right.0 >> 1);
        let columns = self.columns(depth);
        let last = touched.1.min(columns.1).min(limits.1);

        let mut gap_start = touched.0;
        for first in (touched.0.max(columns.0).max(limits.0)..=last).step_by(64) {
            let tile = self.origin + self.sector.offset(depth, first);
            let mut walls = self.read(tile, (last - first + 1).min(64));
            mark(tile, walls | span_bits(centred.0 - first, centred.1.min(last) - first));
            while walls != 0 {
                let wall = first + walls.trailing_zeros() as i32;
                if wall > gap_start {
                    beams.push(Beam { depth: depth + 1, start, end: Slope::before(depth, wall) });
                }
                let carried = walls.wrapping_add(walls & walls.wrapping_neg());
                gap_start = first + carried.trailing_zeros() as i32;
                start = Slope::before(depth, gap_start);
                walls &= carried;
            }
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
            let (start, end) = (Slope::whole(sector.first_slope), Slope::whole(1));
            self.beams.clear();
            self.beams.push(Beam { depth: first_depth, start, end });
            for depth in first_depth..=last_depth {
                // Every sector cuts the disc alike, and this is the one that faces +y.
                let (left, right) = disc.row(depth);
                for beam in self.beams.drain(..) {
                    scan.cross(beam, (-right, -left), &mut self.next_beams, |start, bits| {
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
            true => Slope::whole(sector.first_slope),
            false => Slope::before(depth, column),
        };
        let end = if column == depth { Slope::whole(1) } else { Slope::before(depth, column + 1) };
        let mut beams = vec![Beam { depth: scan.depths().0, start, end }];
        while let Some(beam) = beams.pop() {
            if beam.depth >= depth {
                return true;
            }
            scan.cross(beam, (i32::MIN, i32::MAX), &mut beams, |_, _| {});
        }
        false
    })
}
