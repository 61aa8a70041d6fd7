//! Shadowcasting at any range, on any lattice, from on or off the grid.
//!
//! All the beams of a sector are taken across one row at a time, and the row is read in pieces of a
//! word. For a beam with the slopes 0.12 to 0.47, at depth 10:
//!
//! ```text
//! column      1   2   3   4   5     The beam covers the columns from 1.2 to 4.7.
//! row         .   .   #   .   .
//! touched     x   x   x   x   x     A wall is seen if the beam touches it,
//! centred         x   x   x         and a floor only if the beam holds its centre.
//! ```
//!
//! Two beams go on from there: 0.12 to 0.25, and 0.35 to 0.47.
//!
//! [`FarScan`] also holds the result of a long cast on squares. It then copies what the near scan
//! saw, and has the onward scan add the rest.

use bevy::prelude::*;

use super::{
    near::{MAX_DEPTH, NearScan},
    onward::OnwardScan,
};
use crate::{
    geometry::{
        DenseWalls, Disc, Walls,
        lattice::ROUNDER,
        sector::Sector,
        strips::{Rows, Strips},
        walls::sealed_floors,
    },
    grid::{BITS_UP_TO, BitGrid, Bounds, carry_lowest_run, set_bits, span_bits},
};

/// The most cells that are read or marked at once, which leaves a bit for a carry.
const PIECE: i32 = 63;

/// The spare cells around the result. They let whole blocks be copied out, and let the onward scan
/// write with no check.
const MARGIN: i32 = 24;

/// Added or taken away before rounding, to settle a *tie*: a beam that ends exactly on the edge or
/// the centre of a cell.
///
/// Even from the furthest origin, the error of a crossing is less than this, and a crossing that is
/// not a tie misses one by twice as much. So every rounding is the exact one.
const NUDGE: f64 = 1.0 / (1 << 27) as f64;

/// The slope of the edge between `column - 1` and `column`.
#[inline]
fn slope_before(depth: f64, column: i32) -> f64 {
    (f64::from(column) - 0.5) / depth
}

/// Rounds to the nearest whole column.
#[inline]
fn nearest(column: f64) -> i32 {
    (column + ROUNDER).to_bits() as i32
}

/// A lit interval of slopes, in columns for each row.
#[derive(Clone, Copy)]
struct Beam {
    start: f64,
    end: f64,
}

impl Beam {
    /// Crosses the row at `depth`, from the first to the last of `columns`. Adds the parts of the
    /// beam that get past to `onward`.
    ///
    /// `read` gets a column and a count, and returns the walls among that many cells from the
    /// column on. `mark` gets a column, and the cells from there on that are seen.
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
        let first_touched = nearest(left + NUDGE);
        let last_touched = nearest(right - NUDGE);
        let first_centred = nearest(left + (0.5 - NUDGE));
        let last_centred = nearest(right - (0.5 - NUDGE));

        let (first_column, last_column) = columns;
        let mut first = first_touched.max(first_column);
        let last = last_touched.min(last_column);

        // This is the first column after the last wall so far, where the rest of the beam starts.
        let mut gap_start = first_touched;
        while first <= last {
            let end = last.min(first + PIECE - 1);
            let piece = BITS_UP_TO[usize::from((end - first) as u8)];
            let mut walls = read(first, end - first + 1) & piece;

            // Only the cell at either end can be touched and not centred.
            let up_to_last_centred = piece >> u32::from(end > last_centred);
            let centred = up_to_last_centred & !u64::from(first < first_centred);
            mark(first, walls | centred);

            // Each run of walls ends the gap before it, and starts a new one.
            while walls != 0 {
                let wall = first + walls.trailing_zeros() as i32;
                if wall > gap_start {
                    onward.push(Self { end: slope_before(depth, wall), ..self });
                }
                let carried = carry_lowest_run(walls);
                gap_start = first + carried.trailing_zeros() as i32;
                self.start = slope_before(depth, gap_start);
                walls &= carried;
            }
            first += PIECE;
        }

        if gap_start <= last_touched {
            onward.push(self);
        }
    }
}

/// One sector, seen from one cell.
///
/// If the rows of the sector run along y, then every field has x and y swapped. So on squares, a
/// row always runs along x and can be read as words.
pub(super) struct SectorScan<'a, R> {
    pub walls: &'a R,
    pub origin: IVec2,
    pub sector: Sector,
    /// The part of the grid that is read. Nothing outside it blocks sight.
    pub area: Bounds,
    pub has_sealed_corners: bool,
}

impl<'a, R: Rows> SectorScan<'a, R> {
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

    /// The first and last depth at which the sector meets its area.
    pub fn depths(&self) -> (i32, i32) {
        self.sector.depths_in(self.area, self.origin)
    }

    /// The sealed floors among the 64 cells from `start`, which is in the column `first`.
    pub fn sealed_floors(&self, start: IVec2, first: i32) -> u64 {
        debug_assert_eq!(self.sector.along, IVec2::X);
        let left_half = span_bits(0, -first - 1);
        let right_half = span_bits(1 - first, 63);
        let inner_walls = (self.walls.word(start - IVec2::X) & right_half)
            | (self.walls.word(start + IVec2::X) & left_half);
        let nearer_walls = self.walls.word(start - self.sector.outward);
        sealed_floors(self.walls.word(start), nearer_walls, inner_walls)
    }

    /// Adds to `seen` what the whole sector sees. Returns the depth of the last row that it crossed.
    #[inline]
    fn sweep(&self, disc: Disc, beams: &mut [Vec<Beam>; 2], seen: &mut Strips) -> i32 {
        beams[0].clear();
        beams[0].push(Beam { start: self.sector.first_slope.into(), end: 1.0 });

        let mut deepest = 0;
        let (mut depth, last_depth) = self.depths();
        while depth <= last_depth && !beams[0].is_empty() {
            // Every sector cuts the disc alike, so a mirrored row of the disc has the columns in range.
            let (left, right) = disc.row(depth);
            self.advance(beams, depth, (-right, -left), |start, cells| seen.insert(start, cells));
            deepest = depth;
            depth += 1;
        }
        deepest
    }

    /// Takes `beams` across the row at `depth`, and replaces them with the parts that get past.
    /// `onward` is a spare list.
    ///
    /// `mark` gets a cell, and the cells rightwards from it that are seen.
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
            // A sealed floor stops light as a wall does, but is not seen.
            let cell = |column| centre + IVec2::X * column;
            for beam in &*beams {
                let read = |first, _| {
                    self.walls.word(cell(first)) | self.sealed_floors(cell(first), first)
                };
                beam.cross(depth, columns, onward, read, |first, seen| {
                    mark(cell(first), seen & !self.sealed_floors(cell(first), first));
                });
            }
        } else if along == IVec2::X {
            let cell = |column| centre + IVec2::X * column;
            for beam in &*beams {
                let read = |first, _| self.walls.word(cell(first));
                beam.cross(depth, columns, onward, read, |first, seen| mark(cell(first), seen));
            }
        } else {
            // Two sextants of the hexes have rows that slant, so they are read cell by cell.
            let cell = |column| centre + along * column;
            let wall = |first, step| u64::from(self.walls.get(cell(first + step))) << step;
            for beam in &*beams {
                let read = |first, count| (0..count).map(|step| wall(first, step)).sum();
                beam.cross(depth, columns, onward, read, |first, seen| {
                    for step in set_bits(seen) {
                        mark(cell(first + step), 1);
                    }
                });
            }
        }
        std::mem::swap(beams, onward);
    }
}

/// The buffers of a far scan, and its result.
#[derive(Clone, Default)]
pub(in crate::geometry) struct FarScan {
    /// A rectangle around all that was seen.
    reached: Bounds,
    /// What was seen in the sectors whose rows run along x, or slant.
    rows: Strips,
    /// What was seen in the sectors whose rows run along y, with x and y swapped.
    columns: Strips,
    /// The beams of one row and of the next.
    beams: [Vec<Beam>; 2],
    onward: OnwardScan,
}

impl FarScan {
    /// Finds the cells that are seen from `origin`.
    ///
    /// If `near` is given, it must be a scan of the same walls, origin and disc. This scan then
    /// goes on from its survivors.
    pub fn cast(&mut self, walls: DenseWalls, origin: IVec2, disc: Disc, near: Option<&NearScan>) {
        debug_assert!(disc.lattice == walls.lattice);
        let area = Bounds::around(origin, disc.extent()).intersect(walls.bounds);
        self.rows.reuse(self.reached, area, MARGIN);
        self.columns.reuse(self.reached.transposed(), area.transposed(), MARGIN);
        if area.is_empty() {
            self.reached = Bounds::EMPTY;
            return;
        }

        let mut deepest = 0;
        if let Some(near) = near {
            self.copy_from_near(near, area);
            deepest = MAX_DEPTH;
        } else if area.contains(origin) {
            self.rows.insert(origin, 1);
        }

        for sector in walls.lattice.sectors() {
            let lines = [walls.rows, walls.columns];
            let scan = SectorScan::new(walls.has_sealed_corners, lines, origin, sector, area);
            let seen = if sector.along == IVec2::Y { &mut self.columns } else { &mut self.rows };
            let depth = match near {
                Some(near) => self.onward.sweep(&scan, disc, near.survivors(sector.outward), seen),
                None => scan.sweep(disc, &mut self.beams, seen),
            };
            deepest = deepest.max(depth);
        }
        self.reached = Bounds::around(origin, deepest).intersect(area);
    }

    #[inline]
    fn copy_from_near(&mut self, near: &NearScan, area: Bounds) {
        let [rows, columns] = near.lines();
        for (start, cells) in rows {
            self.rows.insert_within(area, start, cells);
        }
        for (start, cells) in columns {
            self.columns.insert_within(area.transposed(), start, cells);
        }
    }

    #[inline]
    pub fn contains(&self, cell: IVec2) -> bool {
        self.reached.contains(cell) && (self.rows.get(cell) || self.columns.get(cell.yx()))
    }

    /// Replaces the contents of `grid` with the cells that were seen.
    pub fn copy_to(&self, grid: &mut BitGrid) {
        grid.reset(self.reached);
        grid.union_rows(|start| self.rows.word(start));
        grid.union_column_groups(|start| {
            std::array::from_fn(|x| self.columns.word(start.yx() + IVec2::Y * x as i32))
        });
    }
}

/// Whether any light from `origin` falls on a part of `cell`, which is how a wall is seen.
pub(in crate::geometry) fn is_partly_lit(walls: &Walls, origin: IVec2, cell: IVec2) -> bool {
    let lines = walls.lines();
    walls.lattice().sectors_holding(cell - origin).any(|(sector, depth, column)| {
        let scan = SectorScan::new(
            walls.has_sealed_corners,
            lines.each_ref(),
            origin,
            sector,
            walls.bounds(),
        );

        // Only the light that points at the cell is followed.
        let start = slope_before(depth.into(), column).max(sector.first_slope.into());
        let end = slope_before(depth.into(), column + 1).min(1.0);
        let mut beams = [vec![Beam { start, end }], Vec::new()];

        let (first_depth, _) = scan.depths();
        for row in first_depth..depth {
            scan.advance(&mut beams, row, (-row, row), |_, _| {});
            if beams[0].is_empty() {
                return false;
            }
        }
        true
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_leaves_a_beam_on_each_side() {
        let mut onward = Vec::new();
        let mut seen = Vec::new();
        let wall_in_column_3 = |first: i32, _| 1_u64 << (3 - first);
        let beam = Beam { start: 0.12, end: 0.47 };
        beam.cross(10.0, (-10, 10), &mut onward, wall_in_column_3, |first, cells| {
            seen.extend(set_bits(cells).map(|bit| first + bit));
        });

        assert_eq!(seen, [2, 3, 4]);
        let slopes: Vec<_> = onward.iter().map(|beam| [beam.start, beam.end]).collect();
        assert_eq!(slopes, [[0.12, 0.25], [0.35, 0.47]]);
    }

    #[test]
    fn a_cell_is_partly_lit_if_a_shadow_does_not_cover_all_its_slopes() {
        // The wall shades the slopes up to 1/2. At depth 3, column 1 spans 1/6 to 1/2. At depth 5,
        // column 2 spans 3/10 to 1/2. At depth 4, column 2 spans 3/8 to 5/8.
        let walls = Walls::with_walls_at(uvec2(6, 6), [ivec2(0, 1)]);
        assert!(!is_partly_lit(&walls, IVec2::ZERO, ivec2(1, 3)));
        assert!(!is_partly_lit(&walls, IVec2::ZERO, ivec2(2, 5)));
        assert!(is_partly_lit(&walls, IVec2::ZERO, ivec2(2, 4)));
    }
}
