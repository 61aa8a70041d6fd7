use std::f32::consts::PI;

use bevy::prelude::*;

use super::Lattice;

// Slopes are rounded to fixed point, so that rows need only integers and agree exactly with points.
const FRACTION_BITS: i32 = 18;
const ONE: f32 = (1 << FRACTION_BITS) as f32;
const STEEPEST: f32 = (1 << 17) as f32;

/// The directions within half an angle of a facing, as two half-planes in lattice coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cone {
    /// Where each edge crosses the row y = 1, in units of `1 / ONE`. They are whole numbers.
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
        debug_assert!(facing.is_normalized() && opening.is_normalized() && opening.y >= 0.0);
        let left = lattice.lift(facing.rotate(opening));
        let right = lattice.lift(facing.rotate(opening * vec2(1.0, -1.0)));
        // A level edge has no slope; a tilt far below the slack gives it one.
        let slope = |edge: Vec2| {
            let slope = edge.x / edge.y.abs().max(edge.x.abs() / STEEPEST).copysign(edge.y);
            (slope * ONE) as i64 as f32
        };
        Self {
            slopes: [slope(left), slope(right)],
            opens_right: [left.y.is_sign_positive(), right.y.is_sign_negative()],
            reflex: opening.x < 0.0,
        }
    }

    #[inline]
    pub fn contains(&self, offset: Vec2) -> bool {
        let inside = |edge: usize| {
            // The product is exact in f64.
            let crossing = f64::from(self.slopes[edge]) * f64::from(offset.y);
            let past = f64::from(offset.x * ONE) - crossing;
            (past == 0.0) | ((past > 0.0) == self.opens_right[edge])
        };
        if self.reflex { inside(0) | inside(1) } else { inside(0) & inside(1) }
    }

    /// Whether the cone may hold a point within `margin` of `offset` along each axis.
    #[inline]
    pub fn comes_near(&self, offset: Vec2, margin: f32) -> bool {
        let near = |edge: usize| {
            let slope = self.slopes[edge] / ONE;
            let past = offset.x - slope * offset.y;
            let inwards = if self.opens_right[edge] { past } else { -past };
            inwards + margin * (1.0 + slope.abs()) >= 0.0
        };
        if self.reflex { near(0) | near(1) } else { near(0) & near(1) }
    }

    /// Gives which of the 32 tiles rightwards from an offset lie inside.
    ///
    /// Each edge crosses a row once, so its inside is all the bits from one column on, or all those
    /// before it. For a cone of 90° that faces +y, on the row y = 2:
    ///
    /// ```text
    /// x            -3 -2 -1  0  1  2  3
    /// left edge     0  1  1  1  1  1  1     It crosses at -2, and its inside is to the right.
    /// right edge    1  1  1  1  1  1  0     It crosses at 2, and its inside is to the left.
    /// both          0  1  1  1  1  1  0
    /// ```
    #[inline]
    pub fn rows(&self) -> impl Fn(IVec2) -> u64 + use<> {
        let flip = |flips: bool| if flips { u64::MAX } else { 0 };
        // A reflex cone is what lies outside the overlap of the two outsides.
        let outside = flip(self.reflex);
        let edges = [0, 1].map(|edge| {
            let opens_right = self.opens_right[edge];
            let rounding = ONE as i64 - i64::from(opens_right);
            (self.slopes[edge] as i64, rounding, flip(!opens_right) ^ outside)
        });
        move |start| {
            let inside = |(slope, rounding, flip): (i64, i64, u64)| {
                let first = (slope * i64::from(start.y) + rounding) >> FRACTION_BITS;
                let skipped = (first - i64::from(start.x)).clamp(0, 32);
                u64::MAX << skipped ^ flip
            };
            inside(edges[0]) & inside(edges[1]) ^ outside
        }
    }
}
