//! The directions within an angle of view, tested for one point or for a block of cells at once.
//!
//! Each edge of a cone is a line through the eye, with the inside on one side of it. A narrow cone
//! is what lies inside both edges. A *reflex* cone, which is wider than a half circle, is what lies
//! inside either. [`Cone::words`] has an example.

use std::{array::from_fn, f32::consts::PI};

use bevy::prelude::*;
use wide::{bytemuck::cast, f32x8, i16x8, i32x8};

use super::Lattice;
use crate::grid::rows_to_blocks;

/// Slopes are rounded to fixed point with this many bits after the point. So the test of a block needs
/// only integers, and agrees exactly with the test of a point.
const FRACTION_BITS: i32 = 18;
const ONE: f32 = (1 << FRACTION_BITS) as f32;

/// The slope, in columns for each row, that stands in for that of a level edge.
const STEEPEST: f32 = (1 << 17) as f32;

/// The directions within half an angle of a facing, as two half-planes in lattice coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cone {
    /// Where the left and the right edge cross the row y = 1, in units of `1 / ONE`. They are whole
    /// numbers.
    slopes: [f32; 2],
    /// Whether the inside of each edge is towards +x.
    opens_right: [bool; 2],
    /// Whether the cone is wider than a half circle, so that being inside one edge is enough.
    reflex: bool,
}

impl Cone {
    /// The angle in radians that is added on each side, to keep the edges inside after rounding.
    const SLACK: f32 = 2.5e-4;

    /// The direction of a cone's left edge when it faces +x, or `None` for a full circle.
    pub fn opening(fov: f32) -> Option<Vec2> {
        let half = fov / 2.0 + Self::SLACK;
        if half < PI { Some(Vec2::from_angle(half)) } else { None }
    }

    /// `facing` is a unit vector on the ground, and `opening` comes from [`Self::opening`].
    #[inline]
    pub fn new(lattice: Lattice, facing: Vec2, opening: Vec2) -> Self {
        debug_assert!(facing.is_normalized() && opening.is_normalized() && opening.y >= 0.0);
        let left = lattice.lift(facing.rotate(opening));
        let right = lattice.lift(facing.rotate(opening * vec2(1.0, -1.0)));

        // A level edge has no slope, so it is tilted by far less than the slack.
        let slope = |edge: Vec2| {
            let rise = edge.y.abs().max(edge.x.abs() / STEEPEST).copysign(edge.y);
            let slope = edge.x / rise;
            (slope * ONE) as i64 as f32
        };
        Self {
            slopes: [slope(left), slope(right)],
            opens_right: [left.y.is_sign_positive(), right.y.is_sign_negative()],
            reflex: opening.x < 0.0,
        }
    }

    /// Whether an offset from the eye, in lattice coordinates, is inside the cone or on an edge.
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

    /// Returns a function that takes the offset of a block's first cell from the eye, and returns the
    /// word of the block's cells that lie inside. It works out a *strip* of four blocks at once, so it
    /// is fastest if asked from left to right.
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
    pub fn words(&self) -> impl FnMut(IVec2) -> u64 + use<> {
        let strip_from = self.strips();
        let mut start = IVec2::MAX;
        let mut strip = [0; 4];
        #[inline(always)]
        move |first| {
            // The last strip has this block if it is on the same row, 0, 8, 16 or 24 cells further on.
            let mut step = first.x.wrapping_sub(start.x) as usize;
            if (first.y != start.y) | (step & !0b11000 != 0) {
                start = first;
                strip = strip_from(first);
                step = 0;
            }
            strip[step / 8 % 4]
        }
    }

    /// Like [`Self::words`], but the function returns the words of the four blocks of a strip.
    #[inline(always)]
    fn strips(&self) -> impl Fn(IVec2) -> [u64; 4] + use<> {
        // An XOR with such a mask swaps the inside and the outside, if `flips` is true.
        let flip = |flips: bool| i32x8::splat(-i32::from(flips));

        // A reflex cone is what lies outside the overlap of the two outsides.
        let outside = flip(self.reflex);
        let flips = self.opens_right.map(|opens_right| flip(opens_right == self.reflex));

        // A cell on an edge is inside. So a crossing rounds up to the first cell inside an edge that
        // opens to the right, and else to the first cell past the edge.
        let roundings = self.opens_right.map(|opens_right| ONE as i64 - i64::from(opens_right));

        let slopes = self.slopes.map(|slope| slope as i64);
        let is_steep = slopes[0].abs().max(slopes[1].abs()) >= STEEPEST_IN_LANES;
        let steps = slopes.map(|slope| multiples(slope as i32));
        #[inline(always)]
        move |first| {
            let inside_of = |edge: usize| {
                let crossing = slopes[edge] * i64::from(first.y) + roundings[edge]
                    - (i64::from(first.x) << FRACTION_BITS);
                let columns = if is_steep {
                    steep_columns(crossing, slopes[edge])
                } else {
                    columns(crossing, steps[edge])
                };
                cells_from(columns) ^ flips[edge]
            };
            rows_to_blocks(cast((inside_of(0) & inside_of(1)) ^ outside))
        }
    }
}

/// Below this slope, the crossings of eight rows fit in 32 bits.
const STEEPEST_IN_LANES: i64 = 1 << 27;

/// 0 to 7 times a number, made of shifts and sums. Not every processor can multiply lanes of this
/// size quickly.
#[inline(always)]
fn multiples(number: i32) -> i32x8 {
    let number = i32x8::splat(number);
    let part =
        |bit: i32| (number << bit) & i32x8::from_array(from_fn(|lane| -(lane as i32 >> bit & 1)));
    part(0) + part(1) + part(2)
}

/// The column at which an edge crosses each of the eight rows of a strip. A column far outside the
/// strip is replaced by a nearer one on the same side.
///
/// The edge crosses the first row at `crossing`, and each row its lane of `steps` further on.
#[inline(always)]
fn columns(crossing: i64, steps: i32x8) -> i16x8 {
    let crossing = crossing.clamp(-1 << 30, 1 << 30) as i32;
    i16x8::from_i32x8_saturate((steps + crossing) >> FRACTION_BITS)
}

/// [`columns`] for a slope whose multiples do not fit in 32 bits.
#[cold]
fn steep_columns(crossing: i64, slope: i64) -> i16x8 {
    i16x8::from_array(from_fn(|row| {
        ((crossing + slope * row as i64) >> FRACTION_BITS).clamp(0, 32) as i16
    }))
}

/// For each row, the bits of its 32 cells from its column on.
#[inline(always)]
fn cells_from(columns: i16x8) -> i32x8 {
    // The bits from n on are those of the number -2ⁿ. Not every processor can shift each lane by an
    // amount of its own, but all can turn a float into an integer. So n is written as an exponent.
    const SIGN_AND_BIAS: i16 = 256 + 127;
    const MANTISSA_BITS: i32 = 23;

    let is_within = columns.simd_lt(i16x8::splat(32));
    let exponents = (columns.max(i16x8::ZERO) + SIGN_AND_BIAS) & is_within;
    cast::<_, f32x8>(i32x8::from_i16x8(exponents) << MANTISSA_BITS).fast_trunc_int()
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
            let mut words = cone.words();
            for first in (0..5).map(|block| first + IVec2::X * 8 * block) {
                let word = words(first);
                for cell in Bounds::of_block(IVec2::ZERO).iter() {
                    assert_eq!(word & bit_of(cell) != 0, cone.contains((first + cell).as_vec2()));
                }
            }
        }
    }

    #[test]
    fn both_edges_are_inside() {
        let cone = Cone::new(Lattice::Square, Vec2::Y, Cone::opening(PI / 2.0).unwrap());
        let first_row = cone.words()(ivec2(-3, 2)) & 0xff;
        assert_eq!(first_row, 0b011_1110);
    }

    #[test]
    fn a_reflex_cone_leaves_out_only_what_is_behind() {
        let cone = Cone::new(Lattice::Square, Vec2::Y, Cone::opening(1.5 * PI).unwrap());
        assert!(cone.contains(vec2(2.0, -1.0)) && cone.contains(vec2(-2.0, -1.0)));
        assert!(!cone.contains(vec2(1.0, -2.0)));
    }
}
