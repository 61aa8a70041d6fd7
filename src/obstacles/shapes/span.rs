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

/// A line that comes this near to a face, in tiles, is stopped by it. So faces that meet leave no crack.
const FACE_THICKNESS: f32 = 1e-3;

/// The same beside the slanted end of an upright face. It is more than an outline reaches past that.
const END_MARGIN: f32 = 5e-3;

/// What is this high from its bottom to its top is a wall on some floor.
const WALL_HEIGHT: f32 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Span {
    pub bottom: f32,
    pub top: f32,
    pub fill: Fill,
}

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "avian3d"), expect(dead_code, reason = "only colliders have a span"))]
pub(crate) enum Fill {
    /// All of it. Like any shape, it hides nothing that is in it.
    Solid,
    /// All of it, and it also hides what is in it. It stands in for a collider that cannot be read.
    Sealed,
    /// One flat surface, which is at a height over one point of the ground, and rises by `slope` for each tile from there.
    Face { point: Vec2, height: f32, slope: Vec2 },
    /// An upright face with a slanted end, such as a gable. These are the ends of its lower edge, and of its upper edge.
    Trapezoid { lower: [Vec2; 2], upper: [Vec2; 2] },
}

impl Span {
    /// The lowest and the highest that it fills over a point.
    fn heights_at(&self, at: Vec2) -> [f32; 2] {
        match self.fill {
            Fill::Face { point, height, slope } => {
                let surface = (height + slope.dot(at - point)).clamp(self.bottom, self.top);
                [surface - FACE_THICKNESS, surface + FACE_THICKNESS]
            }
            Fill::Trapezoid { lower, upper } => {
                let along = (lower[1] - lower[0] + upper[1] - upper[0]).normalize_or_zero();
                // The shares of the way up between which the point is within both ends.
                let [mut least, mut most] = [0_f32, 1.0];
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
                let [bottom, top] = [least, most].map(|share| self.bottom.lerp(self.top, share));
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

    /// It is too steep to walk up.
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
        let [enter, leave] = [enter.max(first), leave.min(last)];
        if overlap.leave < 0.0 || overlap.enter > line.length || enter > leave {
            return None;
        }

        // How far the line is above the bottom and above the top.
        let [at_entry, at_exit] = [enter, leave].map(|share| {
            let filled = self.heights_at(line.point_at(f64::from(share) * line.length));
            filled.map(|height| part.height_at(share) - height)
        });
        let is_within = |[over_bottom, over_top]: [f32; 2]| over_bottom >= 0.0 && over_top < 0.0;
        let has_start = enter == 0.0 && is_within(at_entry);
        let has_end = leave == 1.0 && is_within(at_exit) && !to.is_stopped_by_its_place;
        let stays_under = at_entry[0] < 0.0 && at_exit[0] < 0.0;
        let stays_over = at_entry[1] >= 0.0 && at_exit[1] >= 0.0;
        if stays_under || stays_over || self.fill == Fill::Solid && (has_start || has_end) {
            return None;
        }

        let kind = if self.top <= USUAL_HEIGHT { BlockerKind::Cover } else { BlockerKind::Wall };
        if is_within(at_entry) {
            return Some((kind, enter));
        }
        let side = usize::from(at_entry[1] >= 0.0);
        Some((kind, enter.lerp(leave, at_entry[side] / (at_entry[side] - at_exit[side]))))
    }

    /// The slopes between which the lines from an eye pass it, where they enter and leave its outline at these points and distances.
    pub(in crate::obstacles) fn slopes_past(
        &self,
        points: [Vec2; 2],
        distances: [f32; 2],
        eye: f32,
    ) -> [f32; 2] {
        let [near, far] = [0, 1]
            .map(|end| self.heights_at(points[end]).map(|height| (height - eye) / distances[end]));
        if eye < self.bottom {
            [f32::MIN, near[0].min(far[0])]
        } else {
            [near[1].max(far[1]), f32::MAX]
        }
    }

    /// The same after its outline has turned, and each point has moved.
    pub(in crate::obstacles) fn moved(&mut self, turn: Mat2, place: impl Fn(Vec2) -> Vec2) {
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

    /// Whether a shape is a wall to noise and to the light on a tile. One with a span is if it fills the usual height.
    #[inline]
    pub fn is_wall_shape(&self, placed: &PlacedShape) -> bool {
        let Some(span) = &placed.span else { return placed.material.is_wall };
        self.upright_heights(placed, span).is_some_and(|[bottom, top]| {
            lowered(bottom) <= USUAL_HEIGHT && USUAL_HEIGHT < lowered(top)
        })
    }

    /// Whether a shape parts the ground plan, so that neither an offset nor a target's radius reaches through it.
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
