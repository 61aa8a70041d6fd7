//! Shapes that fill only the heights between a bottom and a top, as the colliders of a 3D game do.
//!
//! ```text
//!   3 |  ######       ____        a lintel and a ceiling
//!     |
//!   1 |  ######           .'      a sill and a ramp
//!   0 |  ######        .'
//! ```
//!
//! Heights count from the floor height of the storey, and not from the ground under the shape.

use bevy::prelude::*;

use super::{LinePart, PlacedShape};
use crate::{
    geometry::{Overlap, Segment, USUAL_HEIGHT, lowered},
    obstacles::{Aim, BlockerKind, Obstacles, questions::KERB},
};

/// A line that comes this near to a face, in tiles, is stopped by it. So faces that meet leave no
/// crack.
const FACE_THICKNESS: f32 = 1e-3;

/// A line that comes this near to the slanted end of an upright face is stopped too. It is more
/// than the slack of an outline.
const END_MARGIN: f32 = 5e-3;

/// A steep span that is this high from its bottom to its top is a wall, on whatever floor it
/// stands.
const WALL_HEIGHT: f32 = 2.0;

/// The heights that a shape fills.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub bottom: f32,
    pub top: f32,
    pub fill: Fill,
}

/// What a span fills, over its outline and between its bottom and its top.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "avian3d"), expect(dead_code, reason = "only colliders have a span"))]
pub(crate) enum Fill {
    /// All of that room. Like any shape, it hides nothing that is in it.
    Solid,
    /// All of that room, and it also hides what is in it. It stands in for a collider that cannot
    /// be read.
    Sealed,
    /// One flat surface, which is at a height over one point of the ground, and rises by `slope`
    /// for each tile from there.
    Face { point: Vec2, height: f32, slope: Vec2 },
    /// An upright face with a slanted end, such as a gable. These are the ends of its lower edge,
    /// and of its upper edge.
    Trapezoid { lower: [Vec2; 2], upper: [Vec2; 2] },
}

/// How far a line is above the bottom and above the top of a span, at one point.
#[derive(Clone, Copy)]
struct Clearance {
    over_bottom: f32,
    over_top: f32,
}

impl Clearance {
    #[inline]
    fn is_within(self) -> bool {
        self.over_bottom >= 0.0 && self.over_top < 0.0
    }
}

impl Span {
    /// The lowest and the highest height that it fills over a point.
    fn heights_at(&self, at: Vec2) -> [f32; 2] {
        match self.fill {
            Fill::Face { point, height, slope } => {
                let surface = (height + slope.dot(at - point)).clamp(self.bottom, self.top);
                [surface - FACE_THICKNESS, surface + FACE_THICKNESS]
            }
            Fill::Trapezoid { lower, upper } => {
                let along = (lower[1] - lower[0] + upper[1] - upper[0]).normalize_or_zero();
                // The shares of the way up between which the point is within both ends.
                let mut least = 0_f32;
                let mut most = 1_f32;
                for (end, inwards) in [(0, along), (1, -along)] {
                    let [at_bottom, at_top] =
                        [lower, upper].map(|edge| (at - edge[end]).dot(inwards) + END_MARGIN);
                    let crossing = (at_bottom / (at_bottom - at_top)).clamp(0.0, 1.0);
                    if at_bottom < 0.0 && at_bottom < at_top {
                        least = least.max(crossing);
                    } else if at_top < 0.0 && at_top < at_bottom {
                        most = most.min(crossing);
                    }
                }
                let bottom = self.bottom.lerp(self.top, least);
                let top = self.bottom.lerp(self.top, most);
                [bottom - FACE_THICKNESS, top + FACE_THICKNESS]
            }
            Fill::Solid | Fill::Sealed => [self.bottom, self.top].map(lowered),
        }
    }

    /// False only if it cannot stop a line that stays between two heights.
    #[inline]
    pub(super) fn overlaps(&self, [a, b]: [f32; 2]) -> bool {
        a.min(b) <= self.top + FACE_THICKNESS && a.max(b) >= self.bottom - FACE_THICKNESS
    }

    /// Whether it is a shape like any other to the lines that stay between two heights.
    pub(super) fn encloses(&self, [low, high]: [f32; 2]) -> bool {
        self.fill == Fill::Solid && self.bottom <= low && high < lowered(lowered(self.top))
    }

    /// Whether it is too steep to walk up.
    fn is_steep(&self) -> bool {
        !matches!(self.fill, Fill::Face { slope, .. } if slope.length_squared() <= 1.0)
    }

    /// How it stops the part of a line that is over its outline, and at what share of the way.
    pub(super) fn first_contact(
        &self,
        overlap: &Overlap,
        line: &Segment,
        part: &LinePart,
        to: &Aim,
    ) -> Option<(BlockerKind, f32)> {
        let [first, last] = part.above_floor;
        // A line that goes straight up has no length, and all of it is over one point.
        let enter = if overlap.enter <= 0.0 { 0.0 } else { line.share_at(overlap.enter) };
        let leave = if overlap.leave >= line.length { 1.0 } else { line.share_at(overlap.leave) };
        let enter = enter.max(first);
        let leave = leave.min(last);
        if overlap.leave < 0.0 || overlap.enter > line.length || enter > leave {
            return None;
        }

        let clearance_at = |share: f32| {
            let [bottom, top] = self.heights_at(line.point_at(f64::from(share) * line.length));
            let height = part.height_at(share);
            Clearance { over_bottom: height - bottom, over_top: height - top }
        };
        let at_entry = clearance_at(enter);
        let at_exit = clearance_at(leave);

        let has_start = enter == 0.0 && at_entry.is_within();
        let has_end = leave == 1.0 && at_exit.is_within() && !to.is_stopped_by_its_place;
        let stays_under = at_entry.over_bottom < 0.0 && at_exit.over_bottom < 0.0;
        let stays_over = at_entry.over_top >= 0.0 && at_exit.over_top >= 0.0;
        if stays_under || stays_over || self.fill == Fill::Solid && (has_start || has_end) {
            return None;
        }

        let kind = if self.top <= USUAL_HEIGHT { BlockerKind::Cover } else { BlockerKind::Wall };
        if at_entry.is_within() {
            return Some((kind, enter));
        }
        // The line comes down onto the top, or up against the bottom.
        let share = if at_entry.over_top >= 0.0 {
            at_entry.over_top / (at_entry.over_top - at_exit.over_top)
        } else {
            at_entry.over_bottom / (at_entry.over_bottom - at_exit.over_bottom)
        };
        Some((kind, enter.lerp(leave, share)))
    }

    /// The slopes between which the lines from an eye at the height `eye` pass it. They enter and
    /// leave its outline at these points and distances.
    pub(in crate::obstacles) fn slopes_past(
        &self,
        points: [Vec2; 2],
        distances: [f32; 2],
        eye: f32,
    ) -> [f32; 2] {
        let slopes_at =
            |end: usize| self.heights_at(points[end]).map(|height| (height - eye) / distances[end]);
        let [near_bottom, near_top] = slopes_at(0);
        let [far_bottom, far_top] = slopes_at(1);
        if eye < self.bottom {
            [f32::MIN, near_bottom.min(far_bottom)]
        } else {
            [near_top.max(far_top), f32::MAX]
        }
    }

    /// Moves it along with its outline, which turns by `turn`, and whose points go to `place`.
    pub(in crate::obstacles) fn move_by(&mut self, turn: Mat2, place: impl Fn(Vec2) -> Vec2) {
        self.fill = match self.fill {
            Fill::Face { point, height, slope } => {
                Fill::Face { point: place(point), height, slope: turn * slope }
            }
            Fill::Trapezoid { lower, upper } => {
                Fill::Trapezoid { lower: lower.map(&place), upper: upper.map(&place) }
            }
            fill => fill,
        };
    }
}

impl Obstacles {
    /// The bottom and the top of a steep span, above the ground under its middle.
    fn upright_heights(&self, placed: &PlacedShape, span: &Span) -> Option<[f32; 2]> {
        let ground = self.ground_under_shape(placed, placed.shape.rect.center());
        span.is_steep().then_some([span.bottom - ground, span.top - ground])
    }

    /// Whether a shape is a wall to noise and to the light on a tile. A shape with a span is one if
    /// it fills the usual height.
    #[inline]
    pub fn is_wall_shape(&self, placed: &PlacedShape) -> bool {
        let Some(span) = &placed.span else { return placed.material.is_wall };
        self.upright_heights(placed, span).is_some_and(|[bottom, top]| {
            lowered(bottom) <= USUAL_HEIGHT && USUAL_HEIGHT < lowered(top)
        })
    }

    /// Whether a shape parts the ground plan, so that neither an offset nor a target's radius
    /// reaches through it.
    pub(super) fn is_partition(&self, placed: &PlacedShape) -> bool {
        let Some(span) = &placed.span else { return placed.material.height.is_none() };
        self.is_wall_shape(placed) || span.is_steep() && span.top - span.bottom >= WALL_HEIGHT
    }

    /// Whether a walker can step over a span, go under it, or walk up it.
    pub(in crate::obstacles) fn is_span_passable(&self, placed: &PlacedShape, span: &Span) -> bool {
        self.upright_heights(placed, span)
            .is_none_or(|[bottom, top]| top - bottom.max(0.0) <= KERB || bottom >= USUAL_HEIGHT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::assert_near;

    #[test]
    fn a_ramp_fills_only_its_surface() {
        let fill = Fill::Face { point: Vec2::ZERO, height: 0.0, slope: vec2(0.5, 0.0) };
        let ramp = Span { bottom: 0.0, top: 2.0, fill };
        for height in ramp.heights_at(vec2(3.0, 7.0)) {
            assert_near(height, 1.5);
        }
        assert!(!ramp.is_steep());
    }

    #[test]
    fn a_gable_is_half_as_high_halfway_to_its_peak() {
        let peak = vec2(4.0, 0.0);
        let fill = Fill::Trapezoid { lower: [Vec2::ZERO, vec2(8.0, 0.0)], upper: [peak; 2] };
        let [bottom, top] = Span { bottom: 0.0, top: 2.0, fill }.heights_at(vec2(2.0, 0.0));
        assert_near(bottom, 0.0);
        assert_near(top, 1.0);
    }
}
