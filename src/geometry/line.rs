//! The wall test between two tiles, with no field of view.

use bevy::prelude::*;

use super::{Lattice, MAX_COORDINATE, Walls, far_scan::is_partly_lit, lattice::Sector};
use crate::grid::Bounds;

/// The line between the centres of two cells. It takes one *step* for each row of cells.
///
/// Where it runs exactly between two cells it has a *tie*. So each step has a pair of cells, one for
/// each *side* to which ties can break.
#[derive(Clone, Copy)]
pub(crate) struct CellLine {
    lattice: Lattice,
    from: IVec2,
    sector: Sector,
    pub steps: i32,
    /// That of its end, in the sector.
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
        self.steps.trailing_zeros() > self.column.trailing_zeros()
    }

    /// The cell at a step, and how far the line is past its low edge, out of twice the steps.
    #[inline]
    fn locate(self, step: i32) -> (IVec2, i64) {
        let whole = 2 * i64::from(self.steps.max(1));
        let crossing = 2 * i64::from(self.column) * i64::from(step) + whole / 2;
        let column = crossing.div_euclid(whole);
        (self.from + self.sector.offset(step, column as i32), crossing - column * whole)
    }

    #[inline]
    pub fn pair_at(self, step: i32) -> [IVec2; 2] {
        let (cell, rest) = self.locate(step);
        [cell - self.sector.along * i32::from(rest == 0), cell]
    }

    /// Each step at which it can meet `area`, with its pair of cells. The ends are among them.
    #[inline]
    pub fn pairs_in(self, area: Bounds) -> impl Iterator<Item = (i32, [IVec2; 2])> + Clone {
        let Self { sector, steps, .. } = self;
        let depths = area.corners().map(|corner| sector.locate(corner - self.from).0);
        let nearest = depths.into_iter().fold(i32::MAX, i32::min).max(0);
        let furthest = depths.into_iter().fold(-1, i32::max).min(steps);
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

    /// Whether a ray to any part of its last cell gets past all that `blocks` in `area`, which gets a
    /// step and a cell.
    pub fn is_partly_open(self, area: Bounds, blocks: impl Fn(i32, IVec2) -> bool) -> bool {
        // Equal fractions of whole numbers are nearer than this after rounding, and others are not.
        const DOUBT: f64 = 1e-9;

        let offset = self.sector.offset(self.steps, self.column);
        self.lattice.sectors_holding(offset).any(|(sector, steps, column)| {
            // The open directions, in columns for each step.
            let [low, high] = [-0.5, 0.5].map(|edge| (f64::from(column) + edge) / f64::from(steps));
            let mut low = low.max(sector.first_slope.into());
            let mut high = high.min(1.0);
            let (nearest, furthest) = sector.depths_in(area, self.from);
            (nearest..=furthest.min(steps - 1)).all(|step| {
                let depth = f64::from(step);
                let is_blocked =
                    |column: f64| blocks(step, self.from + sector.offset(step, column as i32));
                // A nearer cell looks wider than the last one, so at most two are in the way.
                let first = (low * depth + 0.5 + DOUBT).floor();
                let last = (high * depth - 0.5 - DOUBT).ceil();
                if is_blocked(first) {
                    low = (first + 0.5) / depth;
                }
                if last != first && is_blocked(last) {
                    high = (last - 0.5) / depth;
                }
                (high - low) * depth > DOUBT
            })
        })
    }
}

/// The pairs of cells of a [`CellLine`] that can be on a grid.
#[inline]
pub(crate) fn tiles_between(
    walls: &Walls,
    from: IVec2,
    to: IVec2,
) -> impl Iterator<Item = [IVec2; 2]> + Clone + use<> {
    CellLine::new(walls.lattice(), from, to).pairs_in(walls.bounds()).map(|(_, pair)| pair)
}

impl Walls {
    /// Whether no wall hides `to` from `from`, at any range. It agrees with
    /// [`FieldOfView`](super::FieldOfView), and is `false` past [`MAX_COORDINATE`].
    pub fn line_of_sight(&self, from: IVec2, to: IVec2) -> bool {
        let reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE);
        if !reach.contains(from) || !reach.contains(to) {
            return false;
        }
        if from != to && self.contains(to) {
            return is_partly_lit(self, from, to);
        }
        // Ties must all break to one side: light cannot weave.
        (0..2).any(|side| self.is_side_clear(from, to, side))
    }

    /// Whether the line to a floor meets no wall, if its ties break to one side.
    pub(crate) fn is_side_clear(&self, from: IVec2, to: IVec2, side: usize) -> bool {
        let tiles = tiles_between(self, from, to).map(|pair| pair[side]);
        tiles.clone().all(|tile| tile == from || !self.contains(tile))
            && self.first_seal(tiles).is_none()
    }

    /// The nearest wall that the line between two centres touches, leaving out its ends.
    pub(crate) fn first_wall_between(&self, from: IVec2, to: IVec2) -> Option<IVec2> {
        let line = tiles_between(self, from, to);
        let wall =
            line.clone().flatten().find(|&tile| tile != from && tile != to && self.contains(tile));
        let seals = (0..2).filter_map(|side| self.first_seal(line.clone().map(|pair| pair[side])));
        wall.into_iter().chain(seals).min_by_key(|tile| tile.chebyshev_distance(from))
    }

    /// A wall of the first sealed corner on a line of tiles.
    fn first_seal(&self, tiles: impl Iterator<Item = IVec2> + Clone) -> Option<IVec2> {
        let mut steps = tiles.clone().zip(tiles.skip(1)).take_while(|_| self.has_sealed_corners);
        steps.find_map(|(from, to)| self.seal_between(from, to))
    }
}
