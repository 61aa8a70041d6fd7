//! Shadowcasting at any range, on any lattice, from on or off the grid.
//!
//! It has the beams of the near scan, but takes all of them across one row at a time, and reads a
//! row in pieces of a word. For a beam with the slopes 0.12 to 0.47, at depth 10:
//!
//! ```text
//! column      1   2   3   4   5     The beam covers the columns from 1.2 to 4.7.
//! row         .   .   #   .   .
//! touched     x   x   x   x   x     A wall is seen if the beam touches it,
//! centred         x   x   x         and a floor only if the beam holds its centre.
//! ```
//!
//! Two beams go on from there: 0.12 to 0.25, and 0.35 to 0.47.

use bevy::prelude::*;

use super::{
    DenseWalls, Disc, Walls,
    lattice::{Sector, WHOLE},
    near_scan::{MAX_DEPTH, NearScan},
    onward_scan::OnwardScan,
    strips::{Rows, Strips},
    walls::sealed_floors,
};
use crate::grid::{BITS_UP_TO, BitGrid, Bounds, set_bits, span_bits};

/// The most tiles that are read or marked at once, which leaves a bit for a carry.
const PIECE: i32 = 63;

/// Lets whole blocks be copied out, and the onward scan write without checking where it is.
const MARGIN: i32 = 24;

/// Even from the furthest origin, the column at which a slope crosses a row is off by less than
/// this, and one that is not a tie misses one by twice as much. So every rounding is the exact one.
const NUDGE: f64 = 1.0 / (1 << 27) as f64;

/// The slope of the edge between `column - 1` and `column`.
#[inline]
fn slope_before(depth: f64, column: i32) -> f64 {
    (f64::from(column) - 0.5) / depth
}

#[inline]
fn nearest(column: f64) -> i32 {
    (column + WHOLE).to_bits() as i32
}

/// A lit interval of slopes, in columns for each row.
#[derive(Clone, Copy)]
struct Beam {
    start: f64,
    end: f64,
}

impl Beam {
    /// Crosses the row at `depth`, within `columns`, and adds what gets past to `onward`.
    ///
    /// `read` gives the walls among a number of tiles from a column on, and `mark` gets those seen.
    #[inline(always)]
    fn cross(
        mut self,
        depth: f64,
        columns: (i32, i32),
        onward: &mut Vec<Self>,
        read: impl Fn(i32, i32) -> u64,
        mut mark: impl FnMut(i32, u64),
    ) {
        debug_assert!(depth >= 1.0 && self.start <= self.end);
        let left = self.start * depth;
        let right = self.end * depth;
        let touched = (nearest(left + NUDGE), nearest(right - NUDGE));
        let centred = (nearest(left + (0.5 - NUDGE)), nearest(right - (0.5 - NUDGE)));
        let mut first = touched.0.max(columns.0);
        let last = touched.1.min(columns.1);

        let mut gap_start = touched.0;
        while first <= last {
            let end = last.min(first + PIECE - 1);
            let piece = BITS_UP_TO[usize::from((end - first) as u8)];
            let mut walls = read(first, end - first + 1) & piece;
            // Only the tile at either end can be touched and not centred.
            let floors = piece >> u32::from(end > centred.1) & !u64::from(first < centred.0);
            mark(first, walls | floors);
            while walls != 0 {
                let wall = first + walls.trailing_zeros() as i32;
                if wall > gap_start {
                    onward.push(Self { end: slope_before(depth, wall), ..self });
                }
                let carried = walls + (walls & walls.wrapping_neg());
                gap_start = first + carried.trailing_zeros() as i32;
                self.start = slope_before(depth, gap_start);
                walls &= carried;
            }
            first += PIECE;
        }
        if gap_start <= touched.1 {
            onward.push(self);
        }
    }
}

/// One sector, seen from one tile. If its rows run along y, all of it has x and y swapped.
pub(super) struct Scan<'a, R> {
    pub walls: &'a R,
    pub origin: IVec2,
    pub sector: Sector,
    /// The grid is all that can block, so only this part of the sector is read.
    pub area: Bounds,
    pub has_sealed_corners: bool,
}

impl<'a, R: Rows> Scan<'a, R> {
    fn new(
        has_sealed_corners: bool,
        [rows, columns]: [&'a R; 2],
        origin: IVec2,
        sector: Sector,
        area: Bounds,
    ) -> Self {
        if sector.along == IVec2::Y {
            let sector = Sector { outward: sector.outward.yx(), along: IVec2::X, ..sector };
            Self {
                walls: columns,
                origin: origin.yx(),
                sector,
                area: area.transposed(),
                has_sealed_corners,
            }
        } else {
            Self { walls: rows, origin, sector, area, has_sealed_corners }
        }
    }

    pub fn depths(&self) -> (i32, i32) {
        self.sector.depths_in(self.area, self.origin)
    }

    /// The sealed floors among the 64 tiles from `start`, which is in the column `first`.
    pub fn sealed_floors(&self, start: IVec2, first: i32) -> u64 {
        debug_assert_eq!(self.sector.along, IVec2::X);
        let left = span_bits(0, -first - 1);
        let right = span_bits(1 - first, 63);
        let inner =
            self.walls.word(start - IVec2::X) & right | self.walls.word(start + IVec2::X) & left;
        sealed_floors(self.walls.word(start), self.walls.word(start - self.sector.outward), inner)
    }

    /// Takes `beams` across the row at `depth`. `mark` gets what is seen, as tiles rightwards from one.
    #[inline]
    fn advance(
        &self,
        [beams, onward]: &mut [Vec<Beam>; 2],
        depth: i32,
        columns: (i32, i32),
        mut mark: impl FnMut(IVec2, u64),
    ) {
        let centre = self.origin + self.sector.outward * depth;
        let along = self.sector.along;
        let depth = f64::from(depth);
        let columns = self.sector.clip(self.area, centre, columns);
        onward.clear();
        if self.has_sealed_corners {
            let tile = |column| centre + IVec2::X * column;
            for beam in &*beams {
                let read = |first, _| {
                    self.walls.word(tile(first)) | self.sealed_floors(tile(first), first)
                };
                beam.cross(depth, columns, onward, read, |first, seen| {
                    mark(tile(first), seen & !self.sealed_floors(tile(first), first));
                });
            }
        } else if along == IVec2::X {
            let tile = |column| centre + IVec2::X * column;
            for beam in &*beams {
                let read = |first, _| self.walls.word(tile(first));
                beam.cross(depth, columns, onward, read, |first, seen| mark(tile(first), seen));
            }
        } else {
            let tile = |column| centre + along * column;
            let wall = |first, step| u64::from(self.walls.get(tile(first + step))) << step;
            for beam in &*beams {
                let read = |first, count| (0..count).map(|step| wall(first, step)).sum();
                beam.cross(depth, columns, onward, read, |first, seen| {
                    set_bits(seen).for_each(|step| mark(tile(first + step), 1));
                });
            }
        }
        std::mem::swap(beams, onward);
    }
}

#[derive(Clone, Default)]
pub(super) struct FarScan {
    /// All that was seen lies in here.
    reached: Bounds,
    rows: Strips,
    /// What the sectors with rows along y see, with x and y swapped.
    columns: Strips,
    /// The beams of one row and of the next.
    beams: [Vec<Beam>; 2],
    onward: OnwardScan,
}

impl FarScan {
    /// It goes on from a `near` scan of the same walls, origin and disc if there is one.
    pub fn cast(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc, near: Option<&NearScan>) {
        debug_assert!(disc.lattice == walls.lattice);
        let area = Bounds::around(origin, disc.extent()).intersect(walls.bounds);
        self.rows.reuse(self.reached, area, MARGIN);
        self.columns.reuse(self.reached.transposed(), area.transposed(), MARGIN);
        let mut deepest = 0;
        if let Some(near) = near {
            let [rows, columns] = near.lines();
            rows.for_each(|line| self.rows.insert_within(area, line));
            columns.for_each(|line| self.columns.insert_within(area.transposed(), line));
            deepest = MAX_DEPTH;
        } else if area.contains(origin) {
            self.rows.insert(origin, 1);
        }

        for sector in walls.lattice.sectors().filter(|_| !area.is_empty()) {
            let lines = [walls.rows, walls.columns];
            let scan = Scan::new(walls.has_sealed_corners, lines, origin, sector, area);
            let seen = if sector.along == IVec2::Y { &mut self.columns } else { &mut self.rows };
            if let Some(near) = near {
                let beams = near.survivors(sector.outward);
                deepest = deepest.max(self.onward.sweep(&scan, disc, beams, seen));
                continue;
            }
            self.beams[0].clear();
            self.beams[0].push(Beam { start: sector.first_slope.into(), end: 1.0 });
            let (mut depth, last_depth) = scan.depths();
            while depth <= last_depth && !self.beams[0].is_empty() {
                // Every sector cuts the disc alike, and this is the one that faces +y.
                let (left, right) = disc.row(depth);
                let mark = |start, tiles| seen.insert(start, tiles);
                scan.advance(&mut self.beams, depth, (-right, -left), mark);
                deepest = deepest.max(depth);
                depth += 1;
            }
        }
        self.reached = Bounds::around(origin, deepest).intersect(area);
    }

    #[inline]
    pub fn contains(&self, tile: IVec2) -> bool {
        self.reached.contains(tile) && (self.rows.get(tile) || self.columns.get(tile.yx()))
    }

    pub fn copy_to(&self, grid: &mut BitGrid) {
        grid.reset(self.reached);
        grid.union_rows(|start| self.rows.word(start));
        grid.union_column_groups(|start| {
            std::array::from_fn(|x| self.columns.word(start.yx() + IVec2::Y * x as i32))
        });
    }
}

/// Whether any light from `origin` falls on a part of `tile`, which is how a wall is seen.
pub(super) fn is_partly_lit(walls: &Walls, origin: IVec2, tile: IVec2) -> bool {
    let lines = walls.lines();
    walls.lattice().sectors_holding(tile - origin).any(|(sector, depth, column)| {
        let scan =
            Scan::new(walls.has_sealed_corners, lines.each_ref(), origin, sector, walls.bounds());
        let start = slope_before(depth.into(), column).max(sector.first_slope.into());
        let end = slope_before(depth.into(), column + 1).min(1.0);
        let mut beams = [vec![Beam { start, end }], Vec::new()];
        (scan.depths().0..depth).all(|depth| {
            scan.advance(&mut beams, depth, (-depth, depth), |_, _| {});
            !beams[0].is_empty()
        })
    })
}
