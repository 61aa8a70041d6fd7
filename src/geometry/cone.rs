use std::{array::from_fn, f32::consts::PI};

use bevy::prelude::*;
use wide::{bytemuck::cast, i8x16, i16x8, i32x8};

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

    /// Gives which of the 8 × 8 cells from an offset on lie inside, as the word of a block.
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
    pub fn words(&self) -> impl Fn(IVec2) -> u64 + use<> {
        let flip = |flips: bool| if flips { u64::MAX } else { 0 };
        // A reflex cone is what lies outside the overlap of the two outsides.
        let outside = flip(self.reflex);
        let flips = self.opens_right.map(|opens_right| flip(!opens_right) ^ outside);
        let slopes = self.slopes.map(|slope| slope as i64);
        let roundings = self.opens_right.map(|opens_right| ONE as i64 - i64::from(opens_right));
        let is_steep = slopes[0].abs().max(slopes[1].abs()) >= STEEPEST_IN_LANES;
        let steps =
            slopes.map(|slope| i32x8::from_array(from_fn(|row| (slope * row as i64) as i32)));
        #[inline(always)]
        move |first| {
            let crossing = |edge: usize| {
                slopes[edge] * i64::from(first.y) + roundings[edge]
                    - (i64::from(first.x) << FRACTION_BITS)
            };
            let columns = if is_steep {
                steep_columns([crossing(0), crossing(1)], slopes)
            } else {
                columns([crossing(0), crossing(1)], steps)
            };
            let [left, right] = cells_from(columns);
            (left ^ flips[0]) & (right ^ flips[1]) ^ outside
        }
    }
}

/// Below this slope, the crossings of eight rows fit in 32 bits.
const STEEPEST_IN_LANES: i64 = 1 << 27;

/// The column at which each edge crosses each of the eight rows of a block, or a nearer one on the same
/// side of the block. An edge crosses the first row at its crossing, and the others some steps further on.
#[inline(always)]
fn columns(crossings: [i64; 2], steps: [i32x8; 2]) -> i8x16 {
    let of_edge = |edge: usize| {
        let crossing = crossings[edge].clamp(-1 << 30, 1 << 30) as i32;
        i16x8::from_i32x8_saturate((steps[edge] + crossing) >> FRACTION_BITS)
    };
    i8x16::from_i16x16_saturate(cast([of_edge(0), of_edge(1)]))
}

#[cold]
fn steep_columns(crossings: [i64; 2], slopes: [i64; 2]) -> i8x16 {
    i8x16::from_array(from_fn(|lane| {
        let crossing = crossings[lane / 8] + slopes[lane / 8] * (lane % 8) as i64;
        (crossing >> FRACTION_BITS).clamp(0, 8) as i8
    }))
}

/// For each edge, the word that has the cells of each row from its column on.
#[inline(always)]
fn cells_from(columns: i8x16) -> [u64; 2] {
    let mut rows = i8x16::ZERO;
    for x in 0..8 {
        rows |= !columns.simd_gt(i8x16::splat(x)) & i8x16::splat(1 << x);
    }
    cast::<_, [[u8; 8]; 2]>(rows).map(u64::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Bounds, bit_of};

    #[test]
    fn a_word_has_the_cells_that_the_cone_contains() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let lattice = [Lattice::Square, Lattice::Hex][round % 2];
            // Whole eighths of a turn put edges on the axes and the diagonals.
            let [heading, fov] = [(); 2].map(|()| {
                let eighths = if rng.bool() { rng.f32() * 7.9 } else { f32::from(rng.u8(..8)) };
                eighths * PI / 4.0
            });
            let cone = Cone::new(lattice, Vec2::from_angle(heading), Cone::opening(fov).unwrap());
            let reach = [12, 12, 4000][round % 3];
            let first = ivec2(rng.i32(-reach..reach), rng.i32(-12..12));
            let word = cone.words()(first);
            for cell in Bounds::of_block(IVec2::ZERO).iter() {
                assert_eq!(word & bit_of(cell) != 0, cone.contains((first + cell).as_vec2()));
            }
        }
    }
}
