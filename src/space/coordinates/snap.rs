//! Finds the cell of a point, in a way that `f32` rounding cannot change.
//!
//! Games often put a unit exactly on the centre or the border of a tile. After the conversion to
//! lattice coordinates it may be a little off, and could fall into either of two cells. So a
//! coordinate that is within the rounding error of a multiple of 0.5 is moved back there:
//!
//! ```text
//! coordinate   snapped   cell
//! 2.3          2.3       2
//! 1.9999999    2.0       2
//! 2.4999998    2.5       3      A border belongs to the higher cell.
//! ```

use std::hint::select_unpredictable;

use bevy::prelude::*;

use super::Layout;
use crate::geometry::{Lattice, MAX_COORDINATE};

/// The rounding error is never taken to be more than this, in tiles.
const MAX_ROUNDING_ERROR: f32 = 0.1;

/// While the numbers in a conversion are smaller than this, the slack of every edge covers their rounding.
const SMALL_MAGNITUDE: f32 = 512.0;

/// A point of a space, with the cell that it is in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MapPoint {
    /// In lattice coordinates.
    pub point: Vec2,
    pub cell: IVec2,
    /// How far `f32` rounding may have moved the point, beyond what the slack of every edge covers.
    pub rounding_error: f32,
}

impl MapPoint {
    pub fn centre_of(cell: IVec2) -> Self {
        Self { point: cell.as_vec2(), cell, rounding_error: 0.0 }
    }

    /// The same place in a cell that is some cells further on.
    pub fn shifted(self, offset: IVec2) -> Self {
        Self { point: self.point + offset.as_vec2(), cell: self.cell + offset, ..self }
    }
}

/// How far `f32` rounding may have moved a point, in tiles.
struct Rounding {
    error: f32,
    /// The error, or 0 where the slack of every edge covers it.
    uncovered_error: f32,
}

impl Layout {
    /// [`Self::snap`] for any point. Returns `None` if it is not [in reach](is_in_reach).
    pub fn try_snap(&self, point: Vec2) -> Option<MapPoint> {
        is_in_reach(point).then(|| self.snap(point))
    }

    /// Finds the cell of a point that [is in reach](is_in_reach).
    #[inline]
    pub fn snap(&self, point: Vec2) -> MapPoint {
        /// An `f64` this large has no bits for anything finer than a half. So adding it and
        /// subtracting it again rounds to the nearest half.
        const ROUND_TO_HALF: f64 = (3_u64 << 50) as f64;

        debug_assert!(is_in_reach(point));
        let Rounding { error, uncovered_error } = self.rounding(point);
        let halves = (point.as_dvec2() + ROUND_TO_HALF - ROUND_TO_HALF).as_vec2();
        let is_meant_for_half = (point - halves).abs().cmple(Vec2::splat(error));
        let point = Vec2::select(is_meant_for_half, halves, point);

        let cell = self.lattice().cell_at(point);
        let rounding_error = if point == cell.as_vec2() { 0.0 } else { uncovered_error };
        MapPoint { point, cell, rounding_error }
    }

    /// A faster [`Self::snap`], which returns `None` for a point on a border.
    #[inline(always)]
    pub fn snap_inside_cell(&self, point: Vec2) -> Option<MapPoint> {
        /// Adding this to an `f32` below 2²² leaves the nearest whole number in the low bits of the sum.
        const ROUND_TO_WHOLE: f32 = (3 << 22) as f32;

        let Rounding { error, uncovered_error } = self.rounding(point);
        let sum = point + ROUND_TO_WHOLE;
        let from_centre = (point - (sum - ROUND_TO_WHOLE)).abs();

        // The centre is at 0 and the border at 0.5, so what is near 0.25 is far from both.
        let from_quarter = (from_centre - 0.25).abs();
        let is_far_from_halves = from_quarter.cmplt(Vec2::splat(0.25 - 2.0 * error)).all();
        if is_far_from_halves & (error < MAX_ROUNDING_ERROR) & (self.lattice() == Lattice::Square) {
            let low_bits = |sum: f32| sum.to_bits().wrapping_sub(ROUND_TO_WHOLE.to_bits()) as i32;
            let cell = ivec2(low_bits(sum.x), low_bits(sum.y));
            return Some(MapPoint { point, cell, rounding_error: uncovered_error });
        }
        self.snap_unless_on_border(point)
    }

    #[inline(never)]
    fn snap_unless_on_border(&self, point: Vec2) -> Option<MapPoint> {
        let snapped = self.snap(point);
        let from_centre = snapped.point - snapped.cell.as_vec2();
        if self.lattice().is_on_border(from_centre) { None } else { Some(snapped) }
    }

    /// How far `f32` rounding may have moved a point, in tiles.
    pub fn rounding_at(&self, point: Vec2) -> f32 {
        self.rounding(point).error
    }

    #[inline(always)]
    fn rounding(&self, point: Vec2) -> Rounding {
        // The error grows with the numbers that the point was worked out from.
        let magnitude = point.abs().element_sum() + 2.0 * self.remoteness + 1.0;
        let error = 1.5 * f32::EPSILON * magnitude;
        let error = if error < MAX_ROUNDING_ERROR { error } else { MAX_ROUNDING_ERROR };

        // On a large map, the processor could not predict a branch here.
        let uncovered_bits = select_unpredictable(magnitude < SMALL_MAGNITUDE, 0, error.to_bits());
        Rounding { error, uncovered_error: f32::from_bits(uncovered_bits) }
    }
}

/// Whether a point is finite, and within [`MAX_COORDINATE`].
#[inline]
pub(crate) fn is_in_reach(point: Vec2) -> bool {
    point.abs().cmple(Vec2::splat(MAX_COORDINATE as f32)).all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_goes_back_to_the_centre_or_border_that_was_meant() {
        let layout = Layout::default();
        for (x, snapped_x, cell_x) in
            [(2.3, 2.3, 2), (2.0_f32.next_down(), 2.0, 2), (2.5_f32.next_down(), 2.5, 3)]
        {
            let snapped = layout.snap(vec2(x, 0.0));
            assert_eq!(snapped.point, vec2(snapped_x, 0.0));
            assert_eq!(snapped.cell, ivec2(cell_x, 0));
        }
    }

    #[test]
    fn the_fast_snap_takes_all_but_borders() {
        let layout = Layout::default();
        let cell_of = |point| layout.snap_inside_cell(point).map(|snapped| snapped.cell);
        assert_eq!(cell_of(vec2(2.3, -4.7)), Some(ivec2(2, -5)));
        assert_eq!(cell_of(vec2(2.0, -4.0)), Some(ivec2(2, -4)));
        assert_eq!(cell_of(vec2(2.5, -4.7)), None);
    }

    #[test]
    fn a_point_out_of_reach_has_no_cell() {
        let layout = Layout::default();
        assert_eq!(layout.try_snap(vec2(f32::NAN, 0.0)), None);
        assert_eq!(layout.try_snap(vec2(0.0, 2.0 * MAX_COORDINATE as f32)), None);
    }
}
