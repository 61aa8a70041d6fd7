//! A line of sight on the ground, with coordinates along it and beside it.

use bevy::{math::DVec2, prelude::*};

/// A straight line between two points on the ground, in the form that shapes are tested against.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    /// The rectangle around both ends.
    pub rect: Rect,
    pub length: f64,
    start: DVec2,
    /// A unit vector. It is +x for a line with no length.
    direction: DVec2,
}

impl Segment {
    #[inline]
    pub fn new(from: Vec2, to: Vec2) -> Self {
        let start = from.as_dvec2();
        let offset = to.as_dvec2() - from.as_dvec2();
        let length = offset.length();
        let direction = if length > 0.0 { offset * length.recip() } else { DVec2::X };
        Self { rect: Rect { min: from.min(to), max: from.max(to) }, length, start, direction }
    }

    /// How far a point lies along the line (x), and to the left of it (y).
    #[inline]
    pub(super) fn locate(&self, point: Vec2) -> DVec2 {
        let offset = point.as_dvec2() - self.start;
        DVec2::new(self.direction.dot(offset), self.direction.perp_dot(offset))
    }

    /// The point at a distance from the start.
    pub fn point_at(&self, distance: f64) -> Vec2 {
        (self.start + self.direction * distance).as_vec2()
    }

    /// The share of the way at a distance, from 0 to 1.
    pub fn share_at(&self, distance: f64) -> f32 {
        (distance / self.length.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32
    }

    /// Whether the line, made endless, comes within `margin` of a rectangle along each axis.
    #[inline]
    pub fn points_at(&self, rect: Rect, margin: f64) -> bool {
        let min = rect.min.as_dvec2();
        let max = rect.max.as_dvec2();
        let aside = self.direction.perp_dot((min + max) / 2.0 - self.start);
        let half_size = (max - min) / 2.0 + margin;
        let half_width_across_line = half_size.dot(self.direction.yx().abs());
        aside.abs() <= half_width_across_line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_is_located_along_the_line_and_to_its_left() {
        let upwards = Segment::new(vec2(1.0, 1.0), vec2(1.0, 5.0));
        assert_eq!(upwards.locate(vec2(-1.0, 4.0)), DVec2::new(3.0, 2.0));
        assert_eq!(upwards.share_at(3.0), 0.75);
    }

    #[test]
    fn a_line_points_at_a_rectangle_past_its_end() {
        let line = Segment::new(Vec2::ZERO, Vec2::X);
        let rect = Rect::new(8.0, 1.0, 9.0, 2.0);
        assert!(line.points_at(rect, 1.0));
        assert!(!line.points_at(rect, 0.5));
    }
}
