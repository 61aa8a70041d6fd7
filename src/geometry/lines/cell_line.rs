//! The line between the centres of two cells, and the test of walls along it.
//!
//! The line takes one *step* for each row of its sector. Where it runs exactly between two cells,
//! it has a *tie*. So each step has a pair of cells, one for each *side* to which ties can break:
//!
//! ```text
//! step 4   . . x      The line from (0, 0) to (2, 4) has ties at the steps 1 and 3.
//! step 3   . 0 1      Side 0 takes the lower column, and side 1 the higher.
//! step 2   . x .
//! step 1   0 1 .      The line is clear if all the cells of one side are floors.
//! step 0   x . .
//! ```

use bevy::prelude::*;

use crate::{
    geometry::{Lattice, MAX_COORDINATE, Walls, scans::is_partly_lit, sector::Sector},
    grid::Bounds,
};

/// The line between the centres of two cells.
#[derive(Clone, Copy)]
pub(crate) struct CellLine {
    lattice: Lattice,
    from: IVec2,
    sector: Sector,
    /// The depth of its end in the sector.
    pub steps: i32,
    /// The column of its end in the sector.
    column: i32,
}

impl CellLine {
    #[inline]
    pub fn new(lattice: Lattice, from: IVec2, to: IVec2) -> Self {
        let held = lattice.sectors_holding(to - from).next();
        let (sector, steps, column) = held.expect("the sectors cover the plane");
        Self { lattice, from, sector, steps, column }
    }

    /// Whether its two sides differ anywhere.
    #[inline]
    pub fn has_ties(self) -> bool {
        // It passes the middle between two columns if `column / steps`, in lowest terms, has an even
        // denominator.
        self.steps.trailing_zeros() > self.column.trailing_zeros()
    }

    /// The cell at a step, and how far the line is past that cell's low edge. A whole cell is twice
    /// the line's steps wide, and 0 means a tie.
    #[inline]
    fn locate(self, step: i32) -> (IVec2, i64) {
        let whole = 2 * i64::from(self.steps.max(1));
        let crossing = 2 * i64::from(self.column) * i64::from(step) + whole / 2;
        let column = crossing.div_euclid(whole);
        (self.from + self.sector.offset(step, column as i32), crossing - column * whole)
    }

    /// The cells at a step, by side. They are the same unless there is a tie.
    #[inline]
    pub fn pair_at(self, step: i32) -> [IVec2; 2] {
        let (cell, rest) = self.locate(step);
        [cell - self.sector.along * i32::from(rest == 0), cell]
    }

    /// Each step at which the line can meet `area`, with its pair of cells. The ends of the line
    /// count too.
    #[inline]
    pub fn pairs_in(self, area: Bounds) -> impl Iterator<Item = (i32, [IVec2; 2])> + Clone {
        let Self { sector, steps, .. } = self;
        let depths = area.corners().map(|corner| sector.locate(corner - self.from).0);
        let nearest = depths.into_iter().fold(i32::MAX, i32::min).max(0);
        let furthest = depths.into_iter().fold(-1, i32::max).min(steps);

        // This is Bresenham's algorithm: `rest` moves on by `run`, and what overflows moves the cell.
        let run = 2 * i64::from(self.column);
        let whole = 2 * i64::from(steps.max(1));
        let start = if nearest == 0 { (self.from, whole / 2) } else { self.locate(nearest) };
        (nearest..furthest + 1).scan(start, move |(cell, rest), step| {
            let pair = [*cell - sector.along * i32::from(*rest == 0), *cell];

            *rest += run;
            let carry = i32::from(*rest >= whole) - i32::from(*rest < 0);
            *rest -= i64::from(carry) * whole;
            *cell += sector.offset(1, carry);
            Some((step, pair))
        })
    }

    /// Whether a ray to any part of the last cell gets past all the cells in `area` that block.
    /// `blocks` gets a step and a cell.
    pub fn is_partly_open(self, area: Bounds, blocks: impl Fn(i32, IVec2) -> bool) -> bool {
        /// After rounding, equal fractions of whole numbers are nearer than this, and others are not.
        const DOUBT: f64 = 1e-9;

        let offset = self.sector.offset(self.steps, self.column);
        self.lattice.sectors_holding(offset).any(|(sector, steps, column)| {
            // The slopes from `low` to `high` are still open. At first they span the last cell.
            let slope_of = |edge: f64| (f64::from(column) + edge) / f64::from(steps);
            let mut low = slope_of(-0.5).max(sector.first_slope.into());
            let mut high = slope_of(0.5).min(1.0);

            let (nearest, furthest) = sector.depths_in(area, self.from);
            (nearest..=furthest.min(steps - 1)).all(|step| {
                let depth = f64::from(step);
                // A nearer cell looks wider than the last one, so at most two are in the way.
                let first = round_down(low * depth + 0.5 + DOUBT);
                let last = -round_down(0.5 + DOUBT - high * depth);
                if blocks(step, self.from + sector.offset(step, first)) {
                    low = (f64::from(first) + 0.5) / depth;
                }
                if last != first && blocks(step, self.from + sector.offset(step, last)) {
                    high = (f64::from(last) - 0.5) / depth;
                }
                (high - low) * depth > DOUBT
            })
        })
    }
}

/// The same as `floor`, which on older processors is a call of the maths library.
#[inline(always)]
fn round_down(value: f64) -> i32 {
    let whole = value as i32;
    whole - i32::from(f64::from(whole) > value)
}

/// The pairs of cells of the [`CellLine`] between two cells, at the steps where it can meet the
/// bounds of `walls`.
#[inline]
pub(crate) fn cell_pairs_between(
    walls: &Walls,
    from: IVec2,
    to: IVec2,
) -> impl Iterator<Item = [IVec2; 2]> + Clone + use<> {
    CellLine::new(walls.lattice(), from, to).pairs_in(walls.bounds()).map(|(_, pair)| pair)
}

impl Walls {
    /// Whether no wall hides `to` from `from`, at any range. It agrees with
    /// [`FieldOfView`](crate::geometry::FieldOfView), and is `false` past [`MAX_COORDINATE`].
    pub fn line_of_sight(&self, from: IVec2, to: IVec2) -> bool {
        let reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE);
        if !reach.contains(from) || !reach.contains(to) {
            return false;
        }

        // A wall is seen if any part of it is lit, and a floor only if its centre is.
        if from != to && self.contains(to) {
            return is_partly_lit(self, from, to);
        }

        // All ties must break to the same side, because light cannot weave between walls.
        (0..2).any(|side| self.is_side_clear(from, to, side))
    }

    /// Whether the line to a floor meets no wall, if its ties break to one side.
    pub(crate) fn is_side_clear(&self, from: IVec2, to: IVec2, side: usize) -> bool {
        let cells = cell_pairs_between(self, from, to).map(|pair| pair[side]);
        cells.clone().all(|cell| cell == from || !self.contains(cell))
            && self.first_seal(cells).is_none()
    }

    /// The nearest wall that the line between two centres touches, leaving out its ends.
    pub(crate) fn first_wall_between(&self, from: IVec2, to: IVec2) -> Option<IVec2> {
        let line = cell_pairs_between(self, from, to);
        let is_between = |cell: IVec2| cell != from && cell != to;
        let wall = line.clone().flatten().find(|&cell| is_between(cell) && self.contains(cell));
        let seals = (0..2).filter_map(|side| self.first_seal(line.clone().map(|pair| pair[side])));
        wall.into_iter().chain(seals).min_by_key(|cell| cell.chebyshev_distance(from))
    }

    /// A wall of the first sealed corner on a line of cells.
    fn first_seal(&self, cells: impl Iterator<Item = IVec2> + Clone) -> Option<IVec2> {
        if !self.has_sealed_corners {
            return None;
        }
        let mut steps = cells.clone().zip(cells.skip(1));
        steps.find_map(|(from, to)| self.seal_between(from, to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_has_a_cell_on_each_side() {
        let line = CellLine::new(Lattice::Square, IVec2::ZERO, ivec2(2, 4));
        let pairs = line.pairs_in(Bounds::around(IVec2::ZERO, 9));
        let columns: Vec<_> = pairs.map(|(_, pair)| pair.map(|cell| cell.x)).collect();
        assert_eq!(columns, [[0, 0], [0, 1], [1, 1], [1, 2], [2, 2]]);
        assert!(line.has_ties());
        assert!(!CellLine::new(Lattice::Square, IVec2::ZERO, ivec2(1, 3)).has_ties());
    }

    #[test]
    fn a_line_cannot_weave_between_walls() {
        let sees_past = |cells: [IVec2; 2]| {
            Walls::with_walls_at(uvec2(3, 5), cells).line_of_sight(IVec2::ZERO, ivec2(2, 4))
        };
        assert!(sees_past([ivec2(0, 1), ivec2(1, 3)]), "both walls are on side 0");
        assert!(!sees_past([ivec2(0, 1), ivec2(2, 3)]), "there is a wall on each side");
    }

    #[test]
    fn a_cell_is_partly_open_unless_all_its_slopes_are_blocked() {
        // The cell (0, 1) blocks the slopes up to 1/2.
        let is_open = |to| {
            let line = CellLine::new(Lattice::Square, IVec2::ZERO, to);
            line.is_partly_open(Bounds::around(IVec2::ZERO, 9), |_, cell| cell == ivec2(0, 1))
        };
        assert!(is_open(ivec2(2, 4)), "it spans 3/8 to 5/8");
        assert!(!is_open(ivec2(2, 5)), "it spans 3/10 to 1/2");
    }
}
