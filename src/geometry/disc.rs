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
    /// The squared length of a lattice offset. It is exact between tile centres.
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

    pub(crate) fn length(self, lattice: Lattice, offset: Vec2) -> f32 {
        self.length_squared(lattice, offset).sqrt() as f32
    }

    /// The greatest length in this metric of a step of 1 on the ground.
    #[inline]
    pub(crate) fn most_per_ground(self, lattice: Lattice) -> f32 {
        match (lattice, self) {
            (_, Self::Euclidean) | (Lattice::Square, Self::Chebyshev) => 1.0,
            (Lattice::Square, Self::Manhattan) => 1.415,
            (Lattice::Hex, _) => 1.155,
        }
    }

    /// The longest step on the ground that has a length of 1 in this metric.
    #[inline]
    pub(crate) fn most_ground(self, lattice: Lattice) -> f32 {
        if (lattice, self) == (Lattice::Square, Self::Chebyshev) { 1.415 } else { 1.0 }
    }

    /// The most by which two points can be nearer to each other than their tiles' centres are.
    pub(crate) fn tile_span(self, lattice: Lattice) -> f32 {
        match (lattice, self) {
            (Lattice::Square, Self::Manhattan) => 2.01,
            (Lattice::Square, Self::Chebyshev) => 1.01,
            _ => 1.42,
        }
    }
}

/// The most by which a coordinate of a hex can be greater than its distance on the ground.
const HEX_STRETCH: f32 = 1.154_701;

/// Everything within a range of the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Disc {
    pub lattice: Lattice,
    pub metric: Metric,
    /// The range, plus the slack that keeps its edge inside after rounding.
    limit: f32,
}

impl Disc {
    const SLACK: f32 = 5e-4;

    /// A negative or NaN range holds nothing.
    #[inline]
    pub fn new(lattice: Lattice, metric: Metric, range: f32) -> Self {
        let limit = range * (1.0 + 2.0 * f32::EPSILON) + Self::SLACK;
        let limit = if limit >= 0.0 { limit.min(ENDLESS_RANGE) } else { -1.0 };
        Self { lattice, metric, limit }
    }

    #[inline]
    pub fn contains(self, offset: Vec2) -> bool {
        let limit = f64::from(self.limit);
        self.metric.length_squared(self.lattice, offset) <= limit * limit.abs()
    }

    /// The greatest coordinate of a tile inside, or -1 if there is none.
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

    /// A disc that holds every other of its kind and [extent](Self::extent).
    pub fn widest_alike(self) -> Self {
        let is_stretched = (self.lattice, self.metric) == (Lattice::Hex, Metric::Euclidean);
        let stretch = if is_stretched { HEX_STRETCH } else { 1.0 };
        Self { limit: (self.extent() + 1) as f32 / stretch + 1e-4, ..self }
    }

    /// The greatest whole square of a length that is inside. Two discs of one kind that agree in it
    /// hold the same cells.
    #[inline]
    pub fn greatest_square(self) -> i64 {
        let limit = f64::from(self.limit);
        (limit * limit.abs()) as i64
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
                match 4.0 * limit * limit - 3.0 * height * height {
                    room if room < 0.0 => NONE,
                    room => {
                        let last = (room.sqrt() as i32 - y).div_euclid(2);
                        (-y - last, last)
                    }
                }
            }
            (Lattice::Hex, _) => (-steps - y.min(0), steps - y.max(0)),
        }
    }

    /// Which of the 64 tiles rightwards from the offset `start` lie inside.
    pub fn row_bits(self, start: IVec2) -> u64 {
        let (first, last) = self.row(start.y);
        span_bits(first - start.x, last - start.x)
    }
}
