//! Metrics, and the *disc* of all that lies within a range.
//!
//! These are the cells of squares within a range of 3, in the quarter from the origin up and to the
//! right:
//!
//! ```text
//! Euclidean    Manhattan    Chebyshev
//! x . . .      x . . .      x x x x
//! x x x .      x x . .      x x x x
//! x x x .      x x x .      x x x x
//! @ x x x      @ x x x      @ x x x
//! ```

use bevy::prelude::*;

use super::{ENDLESS_RANGE, Lattice};
use crate::grid::span_bits;

/// How distance is measured against a range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Default)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum Metric {
    /// In a straight line, which makes the range a circle.
    #[default]
    Euclidean,
    /// In steps across edges: a diamond on squares, a hexagon on hexes.
    Manhattan,
    /// In steps across edges or corners: a square on squares, a hexagon on hexes.
    Chebyshev,
}

impl Metric {
    /// The squared length of a lattice offset. It is exact between cell centres.
    #[inline]
    pub(crate) fn length_squared(self, lattice: Lattice, offset: Vec2) -> f64 {
        let x = f64::from(offset.x);
        let y = f64::from(offset.y);
        match (lattice, self) {
            (Lattice::Square, Self::Euclidean) => x * x + y * y,
            (Lattice::Square, Self::Manhattan) => (x.abs() + y.abs()).powi(2),
            (Lattice::Square, Self::Chebyshev) => (x * x).max(y * y),
            (Lattice::Hex, Self::Euclidean) => x * x + x * y + y * y,
            (Lattice::Hex, _) => ((x.abs() + y.abs() + (x + y).abs()) / 2.0).powi(2),
        }
    }

    /// The length of a lattice offset.
    pub(crate) fn length(self, lattice: Lattice, offset: Vec2) -> f32 {
        self.length_squared(lattice, offset).sqrt() as f32
    }

    /// The greatest length in this metric of a step of 1 on the ground.
    #[inline]
    pub(crate) fn most_per_ground(self, lattice: Lattice) -> f32 {
        match (lattice, self) {
            (_, Self::Euclidean) | (Lattice::Square, Self::Chebyshev) => 1.0,
            (Lattice::Square, Self::Manhattan) => DIAGONAL,
            // This is `HEX_STRETCH`, rounded up.
            (Lattice::Hex, _) => 1.155,
        }
    }

    /// The longest step on the ground that has a length of 1 in this metric.
    #[inline]
    pub(crate) fn most_ground(self, lattice: Lattice) -> f32 {
        if (lattice, self) == (Lattice::Square, Self::Chebyshev) { DIAGONAL } else { 1.0 }
    }

    /// The most by which two points can be nearer to each other than the centres of their cells
    /// are, rounded up.
    pub(crate) fn cell_span(self, lattice: Lattice) -> f32 {
        match (lattice, self) {
            (Lattice::Square, Self::Manhattan) => 2.01,
            (Lattice::Square, Self::Chebyshev) => 1.01,
            _ => 1.42,
        }
    }
}

/// The greatest ratio of a coordinate of a hex to its distance on the ground, which is 2 / √3.
const HEX_STRETCH: f32 = 1.154_701;

/// The diagonal of a square, which is √2, rounded up.
const DIAGONAL: f32 = 1.415;

/// Everything within a range of the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Disc {
    pub lattice: Lattice,
    pub metric: Metric,
    /// The range, plus the slack that keeps its edge inside after rounding. It is -1 for an empty
    /// disc.
    limit: f32,
}

impl Disc {
    /// In cells.
    const SLACK: f32 = 5e-4;

    /// A negative or NaN range holds nothing.
    #[inline]
    pub fn new(lattice: Lattice, metric: Metric, range: f32) -> Self {
        let limit = range * (1.0 + 2.0 * f32::EPSILON) + Self::SLACK;
        let limit = if limit >= 0.0 { limit.min(ENDLESS_RANGE) } else { -1.0 };
        Self { lattice, metric, limit }
    }

    /// Whether an offset in lattice coordinates is in range.
    #[inline]
    pub fn contains(self, offset: Vec2) -> bool {
        self.metric.length_squared(self.lattice, offset) <= self.limit_squared()
    }

    /// The square of the limit, with its sign, so that no length is within that of an empty disc.
    #[inline]
    fn limit_squared(self) -> f64 {
        let limit = f64::from(self.limit);
        limit * limit.abs()
    }

    /// The greatest coordinate of a cell inside, or -1 if there is none.
    #[inline]
    pub fn extent(self) -> i32 {
        match (self.lattice, self.metric) {
            _ if self.limit < 0.0 => -1,
            (Lattice::Hex, Metric::Euclidean) => (self.limit * HEX_STRETCH) as i32,
            _ => self.limit as i32,
        }
    }

    /// How far its furthest point is on the ground.
    #[inline]
    pub fn reach(self) -> f32 {
        self.limit * self.metric.most_ground(self.lattice)
    }

    /// A disc that holds every disc with the same lattice, metric and [extent](Self::extent).
    pub fn widest_alike(self) -> Self {
        let is_stretched = (self.lattice, self.metric) == (Lattice::Hex, Metric::Euclidean);
        let stretch = if is_stretched { HEX_STRETCH } else { 1.0 };
        Self { limit: (self.extent() + 1) as f32 / stretch + 1e-4, ..self }
    }

    /// The greatest whole number that is the squared length of something in range. Two discs with
    /// the same lattice and metric hold the same cells if they agree in it.
    #[inline]
    pub fn greatest_square(self) -> i64 {
        self.limit_squared() as i64
    }

    /// The first and last x inside on row `y`. The first is the greater if there is none.
    pub fn row(self, y: i32) -> (i32, i32) {
        const NONE: (i32, i32) = (1, 0);
        if y.abs() > self.extent() {
            return NONE;
        }
        let steps = self.limit as i32;
        let limit = f64::from(self.limit);
        let height = f64::from(y);
        match (self.lattice, self.metric) {
            (Lattice::Square, Metric::Euclidean) => {
                let half = (limit * limit - height * height).sqrt() as i32;
                (-half, half)
            }
            (Lattice::Square, Metric::Manhattan) => (y.abs() - steps, steps - y.abs()),
            (Lattice::Square, Metric::Chebyshev) => (-steps, steps),
            (Lattice::Hex, Metric::Euclidean) => {
                // x² + xy + y² ≤ limit² is the same as (2x + y)² ≤ 4 limit² - 3y².
                let room = 4.0 * limit * limit - 3.0 * height * height;
                if room < 0.0 {
                    return NONE;
                }
                let last = (room.sqrt() as i32 - y).div_euclid(2);
                (-y - last, last)
            }
            (Lattice::Hex, _) => (-steps - y.min(0), steps - y.max(0)),
        }
    }

    /// Which of the 64 cells rightwards from the offset `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        let (first, last) = self.row(start.y);
        span_bits(first - start.x, last - start.x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_metric_gives_its_own_outline() {
        let last_columns =
            |metric| [0, 1, 2, 3].map(|y| Disc::new(Lattice::Square, metric, 3.0).row(y).1);
        assert_eq!(last_columns(Metric::Euclidean), [3, 2, 2, 0]);
        assert_eq!(last_columns(Metric::Manhattan), [3, 2, 1, 0]);
        assert_eq!(last_columns(Metric::Chebyshev), [3, 3, 3, 3]);
    }

    #[test]
    fn the_rows_of_hexes_have_the_cells_that_are_in_range() {
        for metric in [Metric::Euclidean, Metric::Manhattan] {
            let disc = Disc::new(Lattice::Hex, metric, 7.0);
            for y in -10..=10 {
                let (first, last) = disc.row(y);
                for x in -10..=10 {
                    assert_eq!((first..=last).contains(&x), disc.contains(ivec2(x, y).as_vec2()));
                }
            }
        }
    }

    #[test]
    fn a_negative_or_nan_range_holds_nothing() {
        for range in [-1.0, f32::NAN] {
            let disc = Disc::new(Lattice::Square, Metric::Euclidean, range);
            assert!(!disc.contains(Vec2::ZERO));
            assert_eq!(disc.extent(), -1);
        }
    }
}
