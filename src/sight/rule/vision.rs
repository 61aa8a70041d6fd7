//! How one observer sees, and what of that a shortcut may ignore.

use bevy::prelude::*;

use super::{SMALL_RADIUS, Surroundings};
use crate::{
    geometry::{Cone, Disc, Lattice, Metric},
    grid::Bounds,
    obstacles::{NearbyObstacles, Viewpoint, WallTest},
    perception::SightLayers,
    sight::{Attention, Team},
    space::{MapPoint, SpaceId, StackedSpace},
};

/// A range that reaches nothing. A range of 0 still reaches the observer's own place.
pub(crate) const NO_RANGE: f32 = -1.0;

/// An observer's components in the form that the rule works on, with lengths in tiles. What every
/// update reads comes first.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Vision {
    pub team: Team,
    pub lattice: Lattice,
    pub metric: Metric,
    pub is_detector: bool,
    /// A unit vector on the ground.
    pub facing: Vec2,
    pub viewpoint: Viewpoint,
    pub space: SpaceId,
    /// The left edge of the cone when facing +x.
    pub opening: Vec2,
    /// It is `None` for an observer that sees all round.
    pub cone: Option<Cone>,
    pub fov: f32,
    pub range: f32,
    pub dark_range: f32,
    /// It is [`NO_RANGE`] when there is no near range.
    pub near_range: f32,
    pub attention: Attention,
    /// How far up or down it sees for each tile on the ground. With no vertical angle it is infinite.
    pub steepest: f32,
    /// See [`Perception::in_cover`](crate::Perception::in_cover).
    pub in_cover: f32,
}

impl Vision {
    /// The same vision, as it looks at another storey of its own stack.
    #[inline]
    pub fn towards(&self, storey: &StackedSpace) -> Self {
        Self { space: storey.space, viewpoint: self.viewpoint.towards(storey), ..*self }
    }

    #[inline]
    pub fn cell(&self) -> IVec2 {
        self.viewpoint.position.cell
    }

    #[inline]
    pub fn point(&self) -> Vec2 {
        self.viewpoint.position.point
    }

    #[inline]
    pub fn disc(&self, range: f32) -> Disc {
        Disc::new(self.lattice, self.metric, range)
    }

    /// What its range or its near range covers in the best conditions.
    #[inline]
    pub fn best_disc(&self) -> Disc {
        self.disc(self.range.max(self.near_range))
    }

    /// The disc, between cell centres, that holds the cell of every [small](SMALL_RADIUS) target that it can see.
    #[inline]
    pub fn cast_disc(&self) -> Disc {
        // From this many cells out, `f32` rounds a position by enough to matter.
        const FAR_OUT: i32 = 1 << 14;
        let rounding = if self.cell().abs().max_element() < FAR_OUT { 0.0 } else { 0.5 };
        let radius = SMALL_RADIUS * self.metric.most_per_ground(self.lattice);
        let margin = self.metric.cell_span(self.lattice) + radius + rounding;
        self.disc(self.range.max(self.near_range) + margin)
    }

    /// The square around [`Self::cast_disc`]. Nothing outside it changes what is seen of a point.
    #[inline]
    pub fn window(&self) -> Bounds {
        Bounds::around(self.cell(), self.cast_disc().extent())
    }

    /// How far it sees places with this much light.
    #[inline]
    pub fn range_in(&self, light: f32) -> f32 {
        if light < 1.0 {
            self.dark_range.lerp(self.range, light).min(self.range)
        } else {
            self.range
        }
    }

    /// The directions of the cone's two edges, on the ground.
    pub fn edges(&self) -> [Vec2; 2] {
        let left = self.facing.rotate(self.opening);
        let right = self.facing.rotate(self.opening * vec2(1.0, -1.0));
        [left, right]
    }

    /// Returns a quick test of a target's position and radius, with no branch. It fails only for
    /// the targets that are surely not seen.
    #[inline]
    pub fn rough_test(&self) -> impl Fn(&MapPoint, f32) -> bool + use<> {
        let eye = self.viewpoint.position;
        let facing = self.facing;
        let is_square = self.lattice == Lattice::Square;
        // A circle in lattice coordinates must hold the corners of the other shapes of range.
        let stretch = if is_square && self.metric != Metric::Chebyshev { 1.001 } else { 1.42 };
        let range = self.range.max(self.near_range) + 0.01 + 2.0 * eye.rounding_error;
        // A cone of less than a half circle sees nothing that is behind the eye.
        let is_narrow = is_square && self.opening.x > 0.0 && self.near_range < 0.0;
        let least_forward = if is_narrow { -1.0 } else { f32::MIN };
        move |target, radius| {
            // A hex's lattice coordinates, and rounding, make a disc look larger than it is.
            let margin = 1.5 * radius;
            let offset = target.point - eye.point;
            let limit = (range + 2.0 * target.rounding_error) * stretch + margin;
            (offset.length_squared() <= limit * limit)
                & (offset.dot(facing) + margin >= least_forward)
        }
    }
}

/// Which parts of the rule can make a difference within one observer's window.
///
/// Every shortcut goes by these flags and by nothing else.
#[derive(Clone, Copy, Default)]
pub(crate) struct Modifiers {
    /// Its space has darkness, and it is no flare.
    pub is_dark: bool,
    pub is_hazed: bool,
    pub has_foliage: bool,
    pub has_vertical_angle: bool,
    /// Shapes are near its open cells, so its view also depends on where it is within its cell.
    pub is_shaded: bool,
    /// Its open cells hold every point that it can see.
    pub sees_only_open_cells: bool,
    /// Only walls, range and cone decide whether it sees a plain target.
    pub is_plain: bool,
}

impl Modifiers {
    /// It names every field of its inputs, so one that is added must be thought about here.
    ///
    /// `open_area` returns a rectangle around the eye and its open cells.
    #[inline]
    pub fn new(
        vision: &Vision,
        window: Bounds,
        open_area: impl Fn() -> Bounds,
        around: Surroundings,
    ) -> Self {
        let &Vision {
            viewpoint,
            attention,
            steepest,
            // `Limits` has these.
            range: _,
            near_range: _,
            lattice: _,
            metric: _,
            cone: _,
            facing: _,
            opening: _,
            fov: _,
            // This only counts in the dark.
            dark_range: _,
            // These never hide a plain target.
            space: _,
            team: _,
            is_detector: _,
            in_cover: _,
        } = vision;
        let NearbyObstacles { has_haze, has_foliage, has_shapes } = around.obstacles.near(window);

        let is_dark = !viewpoint.is_flare && around.light.has_darkness();
        let is_hazed = !viewpoint.is_flare && has_haze;
        let has_foliage = !viewpoint.is_flare && has_foliage;
        // A shape that is out of sight may still have a jamb in it.
        let is_shaded = has_shapes
            && viewpoint.wall_test != WallTest::Skipped
            && around.obstacles.has_shapes_in(open_area().grown(2));
        let has_vertical_angle = steepest.is_finite();

        let sees_only_open_cells = !viewpoint.is_exact()
            && !around.obstacles.cuts_cast_short(viewpoint.position.cell, window);
        let is_plain = attention.notices(SightLayers::DEFAULT.0)
            && !has_foliage
            && !has_vertical_angle
            && !is_dark
            && !is_hazed
            && !is_shaded
            && sees_only_open_cells;
        Self {
            is_dark,
            is_hazed,
            has_foliage,
            has_vertical_angle,
            is_shaded,
            sees_only_open_cells,
            is_plain,
        }
    }

    /// Whether its open cells, its range and its cone settle all that it sees of tiles.
    #[inline]
    pub fn goes_only_by_cast(self) -> bool {
        self.sees_only_open_cells & !self.varies_range() & !self.is_shaded
    }

    /// Whether its range can differ from cell to cell.
    #[inline]
    pub fn varies_range(self) -> bool {
        self.is_dark | self.is_screened()
    }

    /// Whether haze, foliage or a vertical angle can make its range differ from cell to cell.
    #[inline]
    pub fn is_screened(self) -> bool {
        self.is_hazed | self.has_foliage | self.has_vertical_angle
    }
}

#[cfg(test)]
impl Vision {
    /// An observer on square cells that stands at (0, 0) and faces +x.
    pub(in crate::sight) fn at_origin(range: f32, fov_degrees: f32) -> Self {
        let fov = fov_degrees.to_radians();
        let opening = Cone::opening(fov);
        Self {
            team: Team(0),
            lattice: Lattice::Square,
            metric: Metric::Euclidean,
            is_detector: false,
            facing: Vec2::X,
            viewpoint: Viewpoint::at(MapPoint::centre_of(IVec2::ZERO)),
            space: SpaceId::OPEN_GROUND,
            opening: opening.unwrap_or(Vec2::NEG_X),
            cone: opening.map(|opening| Cone::new(Lattice::Square, Vec2::X, opening)),
            fov,
            range,
            dark_range: range,
            near_range: NO_RANGE,
            attention: Attention::to_layers(u32::MAX),
            steepest: f32::INFINITY,
            in_cover: 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_test_drops_what_is_far_off_or_behind_a_narrow_cone() {
        let may_see = Vision::at_origin(10.0, 90.0).rough_test();
        let at = |x| MapPoint::centre_of(ivec2(x, 0));

        assert!(may_see(&at(10), 0.0));
        assert!(!may_see(&at(11), 0.0));
        assert!(may_see(&at(11), 1.0));
        assert!(!may_see(&at(-2), 0.0));
    }
}
