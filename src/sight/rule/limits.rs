//! A quick form of the tests of range and cone, which leaves close calls to the whole rule.

use bevy::prelude::*;

use super::Vision;
use crate::{grid::Bounds, space::Layout};

/// A target with no more than this radius, in tiles, is found by the cell of its centre.
pub(crate) const SMALL_RADIUS: f32 = 0.5;

/// What an observer surely sees, and what it surely does not. Lengths are on the ground.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// A plain target on an open cell is in range if it is nearer than this.
    sure_distance: f32,
    /// No target is seen from further away.
    greatest_distance: f32,
    /// That of half the cone's angle. With no cone it is -2, which every direction passes.
    cosine: f32,
    /// How far outside the cone rounding or the near sense may still show a target.
    leeway: f32,
}

/// What the limits say of one point.
pub(crate) struct Estimate {
    pub is_sure: bool,
    /// Nothing that is nearer to the point than this is seen. It may be negative.
    pub clearance: f32,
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

    /// It has no branch. `offset` and `facing` are on the ground.
    #[inline(always)]
    pub fn estimate(&self, offset: Vec2, facing: Vec2) -> Estimate {
        let distance = offset.length();
        // It is 0 on the edge of the cone, and changes by at most 2 in a step of 1.
        let inside = facing.dot(offset) - self.cosine * distance;
        let doubt = 1e-4 * distance;
        let past_range = distance - self.greatest_distance;
        let past_cone = -0.5 * inside - doubt - self.leeway;
        Estimate {
            is_sure: (distance < self.sure_distance) & (inside > doubt),
            clearance: if past_range > past_cone { past_range } else { past_cone },
        }
    }
}
