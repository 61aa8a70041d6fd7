//! A quick form of the tests of range and cone, which leaves close calls to the whole rule.
//!
//! For an observer `O` that faces right, with a range of 10 and a cone of 90 degrees:
//!
//! ```text
//! x =  -4       0         5         10    13
//!       a . . . O . . . . b . . . . c . . d
//!
//! a   Behind the eye. Nothing within 3.4 of it is seen.
//! b   Surely seen, if it is a plain target on an open cell.
//! c   On the edge of the range, so the whole rule decides.
//! d   Out of range. Nothing within 3 of it is seen.
//! ```

use wide::f32x4;

use super::{NO_RANGE, Vision};
use crate::{grid::Bounds, space::Layout};

/// A target with no more than this radius, in tiles, is found by the cell of its centre.
pub(crate) const SMALL_RADIUS: f32 = 0.5;

/// The [`Limits::cosine`] of an observer with no cone. Every direction has a greater cosine.
const ALL_ROUND: f32 = -2.0;

/// What an observer surely sees, and what it surely does not. Lengths are on the ground.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Limits {
    /// A plain target on an open cell is in range if it is nearer than this.
    sure_distance: f32,
    /// No target is seen from further away.
    greatest_distance: f32,
    /// The cosine of half the cone's angle, or [`ALL_ROUND`].
    cosine: f32,
    /// How far outside the cone rounding or the near range may still show a target.
    leeway: f32,
}

/// What the limits say of four points.
pub(crate) struct Estimates {
    /// A mask of the points on which a plain target is surely seen, if its cell is open.
    pub is_sure: f32x4,
    /// Nothing that is nearer to a point than this is seen. It may be negative.
    pub clearance: f32x4,
}

impl Default for Limits {
    /// Limits that leave everything to the whole rule.
    fn default() -> Self {
        Self {
            sure_distance: NO_RANGE,
            greatest_distance: f32::MAX,
            cosine: ALL_ROUND,
            leeway: 0.0,
        }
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
                NO_RANGE
            },
            greatest_distance: (range.max(near_range) + rounding) * stretch,
            cosine: if vision.cone.is_some() { vision.opening.x } else { ALL_ROUND },
            leeway: (near_range.max(0.0) + rounding) * stretch,
        }
    }

    /// The four limits as one vector, for [`estimate`].
    #[inline(always)]
    pub fn to_lanes(self) -> f32x4 {
        f32x4::from_array([self.sure_distance, self.greatest_distance, self.cosine, self.leeway])
    }
}

/// Tests four points at once, each by the limits of its own observer.
///
/// `offsets` and `facings` are on the ground. Each has a vector of four x and a vector of four y.
#[inline(always)]
pub(crate) fn estimate(limits: [f32x4; 4], offsets: [f32x4; 2], facings: [f32x4; 2]) -> Estimates {
    let [sure_distance, greatest_distance, cosine, leeway] = f32x4::transpose(limits);
    let [x, y] = offsets;
    let distance = (x * x + y * y).sqrt();
    let [facing_x, facing_y] = facings;
    // This is 0 on the edge of the cone, and changes by at most 2 in a step of 1. So where it is
    // negative, the cone is at least half as far away.
    let inside = facing_x * x + facing_y * y - cosine * distance;
    let doubt = 1e-4 * distance;
    let past_range = distance - greatest_distance;
    let past_cone = -0.5 * inside - doubt - leeway;
    Estimates {
        is_sure: distance.simd_lt(sure_distance) & inside.simd_gt(doubt),
        clearance: past_range.fast_max(past_cone),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_picture_of_the_module_holds() {
        let vision = Vision::at_origin(10.0, 90.0);
        let limits = Limits::new(&vision, vision.window(), &Layout::default(), true);
        let offsets = [f32x4::from_array([-4.0, 5.0, 10.0, 13.0]), f32x4::ZERO];
        let estimates = estimate([limits.to_lanes(); 4], offsets, [f32x4::ONE, f32x4::ZERO]);

        assert_eq!(estimates.is_sure.to_bitmask(), 0b0010);
        let [a, b, c, d] = estimates.clearance.to_array();
        // Half of 4 + 4 * cos(45 degrees).
        assert!((a - 3.414).abs() < 0.01);
        assert!(b < 0.0 && c < 0.0);
        assert!((d - 3.0).abs() < 0.01);
    }
}
