use std::f32::consts::PI;

use bevy::prelude::*;

use super::{Lattice, bit_grid::bits_from};

/// The directions within half an angle of a facing, as two half-planes in lattice coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cone {
    /// Where each edge crosses the row y = 1.
    slopes: [f32; 2],
    /// Whether the inside of each edge is towards +x.
    opens_right: [bool; 2],
    /// Wider than a half circle, so one half-plane is enough.
    reflex: bool,
}

impl Cone {
    /// In radians. It keeps an edge inside after rounding.
    const SLACK: f32 = 2.5e-4;

    /// The direction of a cone's left edge when it faces +x, or `None` for a full circle.
    pub fn opening(fov: f32) -> Option<Vec2> {
        let half = fov / 2.0 + Self::SLACK;
        (half < PI).then(|| Vec2::from_angle(half))
    }

    /// `facing` is a unit vector on the ground, and `opening` comes from [`Self::opening`].
    #[inline]
    pub fn new(lattice: Lattice, facing: Vec2, opening: Vec2) -> Self {
        let left = lattice.lift(facing.rotate(opening));
        let right = lattice.lift(facing.rotate(opening * vec2(1.0, -1.0)));
        // A level edge has no slope; a tilt far below the slack gives it one.
        let slope = |edge: Vec2| edge.x / edge.y.abs().max(1e-9).copysign(edge.y);
        Self {
            slopes: [slope(left), slope(right)],
            opens_right: [left.y.is_sign_positive(), right.y.is_sign_negative()],
            reflex: opening.x < 0.0,
        }
    }

    #[inline]
    pub fn contains(&self, offset: Vec2) -> bool {
        let inside = |edge: usize| {
            // Exact in f64, so this agrees with `row_bits` on every tile.
            let crossing = f64::from(self.slopes[edge]) * f64::from(offset.y);
            let past = f64::from(offset.x) - crossing;
            if self.opens_right[edge] { past >= 0.0 } else { past <= 0.0 }
        };
        if self.reflex { inside(0) | inside(1) } else { inside(0) & inside(1) }
    }

    /// Whether the cone may hold a point within `margin` of `offset` along each axis.
    pub fn comes_near(&self, offset: Vec2, margin: f32) -> bool {
        let near = |edge: usize| {
            let slope = self.slopes[edge];
            let past = offset.x - slope * offset.y;
            let inwards = if self.opens_right[edge] { past } else { -past };
            inwards + margin * (1.0 + slope.abs()) >= 0.0
        };
        if self.reflex { near(0) || near(1) } else { near(0) && near(1) }
    }

    /// Which of the 64 tiles rightwards from the offset `start` lie inside.
    #[inline]
    pub fn row_bits(&self, start: IVec2) -> u64 {
        let inside = |edge: usize| {
            let crossing = f64::from(self.slopes[edge]) * f64::from(start.y);
            let crossing = crossing.clamp(-1e9, 1e9);
            let whole = crossing as i32;
            if self.opens_right[edge] {
                bits_from(whole + i32::from(f64::from(whole) < crossing) - start.x)
            } else {
                !bits_from(whole + i32::from(f64::from(whole) <= crossing) - start.x)
            }
        };
        if self.reflex { inside(0) | inside(1) } else { inside(0) & inside(1) }
    }
}
