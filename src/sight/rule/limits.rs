//! A quick form of the tests of range and cone, which leaves close calls to the whole rule.

use wide::f32x4;

use super::Vision;
use crate::{grid::Bounds, space::Layout};

/// A target with no more than this radius, in tiles, is found by the cell of its centre.
pub(crate) const SMALL_RADIUS: f32 = 0.5;

/// What an observer surely sees, and what it surely does not. Lengths are on the ground.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Limits {
    /// A plain target on an open cell is in range if it is nearer than this.
    sure_distance: f32,
    /// No target is seen from further away.
    greatest_distance: f32,
    /// That of half the cone's angle. With no cone it is -2, which every direction passes.
    cosine: f32,
    /// How far outside the cone rounding or the near range may still show a target.
    leeway: f32,
}

/// What the limits say of four points.
pub(crate) struct Estimates {
    /// A mask of those that are surely seen, if a plain target stands there on an open cell.
    pub is_sure: f32x4,
    /// Nothing that is nearer to a point than this is seen. It may be negative.
    pub clearance: f32x4,
}

impl Default for Limits {
    /// They leave everything to the whole rule.
    fn default() -> Self {
        Self { sure_distance: -1.0, greatest_distance: f32::MAX, cosine: -2.0, leeway: 0.0 }
    }
}

impl Limits {
    /// `is_plain` says that only walls, range and cone decide what the observer sees.
    #[inline]
    pub fn new(vision: &Vision, window: Bounds, layout: &Layout, is_plain: bool) -> Self {
        let Vision { lattice, metric, range, near_range, .. } = *vision;
        // The rule forgives the rounding of both ends, and a few times that at the tip of a cone.
        let furthest = window.min.abs().max(window.max.abs()).as_vec2();
        let rounding = 1e-3 + 12.0 * layout.rounding_at(furthest);
        let stretch = 1.0001 * metric.most_ground(lattice);
        Self {
            sure_distance: if is_plain {
                0.9999 * range / metric.most_per_ground(lattice)
            } else {
                -1.0
            },
            greatest_distance: (range.max(near_range) + rounding) * stretch,
            cosine: if vision.cone.is_some() { vision.opening.x } else { -2.0 },
            leeway: (near_range.max(0.0) + rounding) * stretch,
        }
    }

    #[inline(always)]
    pub fn to_lanes(self) -> f32x4 {
        f32x4::from_array([self.sure_distance, self.greatest_distance, self.cosine, self.leeway])
    }
}

/// Tests four points at once, each by the limits of an observer. Offsets and facings are on the ground.
#[inline(always)]
pub(crate) fn estimate(limits: [f32x4; 4], offsets: [f32x4; 2], facings: [f32x4; 2]) -> Estimates {
    let [sure_distance, greatest_distance, cosine, leeway] = f32x4::transpose(limits);
    let [x, y] = offsets;
    let distance = (x * x + y * y).sqrt();
    // It is 0 on the edge of the cone, and changes by at most 2 in a step of 1.
    let inside = facings[0] * x + facings[1] * y - cosine * distance;
    let doubt = 1e-4 * distance;
    let past_range = distance - greatest_distance;
    let past_cone = -0.5 * inside - doubt - leeway;
    Estimates {
        is_sure: distance.simd_lt(sure_distance) & inside.simd_gt(doubt),
        clearance: past_range.fast_max(past_cone),
    }
}
