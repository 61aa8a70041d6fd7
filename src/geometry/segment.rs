use bevy::{math::DVec2, prelude::*};

/// A straight line between two points on the ground, in the form that shapes are tested against.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub rect: Rect,
    pub length: f64,
    start: DVec2,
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
        aside.abs() <= ((max - min) / 2.0 + margin).dot(self.direction.yx().abs())
    }
}
