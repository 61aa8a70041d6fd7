//! A *beam* is what spreads from one point until something is in its way: a lamp's light, or an observer's view.
//!
//! Masks, cones and light all draw beams. The [`Shadows`] of a beam have two parts. Its *outline* is the exact
//! outline of what obstacles leave open. Its *cells* hold what is known only by cell, such as darkness.
//!
//! `texture` packs many beams into one texture, and `beams.wgsl` looks each pixel up in them.

mod texture;

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    geometry::Metric,
    grid::Bounds,
    obstacles::WallTest,
    sight::{Rule, Vision},
    space::{Layout, MapPoint},
};

pub(super) use texture::{BeamCell, BeamTexture, MAX_BEAMS, Shadows};

/// The functions that read a [`BeamTexture`].
pub(super) const BEAMS_WGSL: &str = include_str!("beams.wgsl");

/// How far from its source a beam has cells.
pub(super) const CELL_REACH: i32 = 256;

/// One view or light, ready to be written to a [`BeamTexture`]. Lengths are in tiles.
pub(super) struct Beam<'a> {
    pub layout: &'a Layout,
    pub source: MapPoint,
    /// For a cone: its facing, and the direction that its left edge would have if it faced +x.
    pub aim: Option<[Vec2; 2]>,
    pub metric: Metric,
    pub range: f32,
    /// How far the beam reaches outside its cone.
    pub near_range: f32,
    /// The width of the soft edge at the end of its range.
    pub fade: f32,
    /// The width of its other edges.
    pub softness: f32,
    /// The colour of a light. Masks and cones pass other values here, which their shaders describe.
    pub color: Vec4,
    pub shadows: Arc<Shadows>,
}

impl<'a> Beam<'a> {
    /// Returns the beam of an observer's view, with sharp edges.
    pub fn of_view(
        vision: &Vision,
        layout: &'a Layout,
        ranges: DrawnRanges,
        color: Vec4,
        shadows: Arc<Shadows>,
    ) -> Self {
        Self {
            layout,
            source: vision.viewpoint.position,
            aim: vision.cone.map(|_| [vision.facing, vision.opening]),
            metric: vision.metric,
            range: ranges.range(),
            near_range: ranges.near_range(),
            fade: 0.0,
            softness: 0.0,
            color,
            shadows,
        }
    }
}

/// The range (x) and the near range (y) with which an observer's view is drawn.
#[derive(Clone, Copy)]
pub(super) struct DrawnRanges(Vec2);

impl DrawnRanges {
    /// Limits both ranges of an observer to `max`.
    pub fn new(vision: &Vision, max: f32) -> Self {
        Self(vec2(vision.range, vision.near_range).clamp(Vec2::ZERO, Vec2::splat(max)))
    }

    pub fn range(self) -> f32 {
        self.0.x
    }

    pub fn near_range(self) -> f32 {
        self.0.y
    }

    pub fn longest(self) -> f32 {
        self.0.max_element()
    }

    /// Returns two shortened ranges as fractions of the drawn ones, for a [`BeamCell`].
    pub fn fractions(self, range: f32, near_range: f32) -> Vec2 {
        vec2(range, near_range) / self.0.max(Vec2::splat(1e-6))
    }
}

/// Whether a cell is a wall to an observer. The cell that the observer stands on never is.
pub(super) fn is_wall_in_view(rule: Rule, cell: IVec2) -> bool {
    let from = &rule.vision.viewpoint;
    cell != rule.vision.cell()
        && from.wall_test != WallTest::Skipped
        && rule.around.obstacles.is_wall_for(cell, from)
}

/// Returns the radius of a circle that holds a range of 1. A Chebyshev range is a square, whose corners stick out.
pub(super) fn radius_per_range(metric: Metric) -> f32 {
    if metric == Metric::Chebyshev { std::f32::consts::SQRT_2 } else { 1.0 }
}

/// Returns a rectangle in the world around all that is within a range of a point.
pub(super) fn world_area(layout: &Layout, source: MapPoint, range: f32) -> Rect {
    let axes = world_from_ground(layout).abs();
    Rect::from_center_half_size(layout.to_world(source.point), (axes.x_axis + axes.y_axis) * range)
}

/// Returns the matrix that takes an offset on the ground, where neighbours are 1 apart, to the world.
fn world_from_ground(layout: &Layout) -> Mat2 {
    let lattice = layout.lattice();
    let lattice_from_ground = Mat2::from_cols(lattice.lift(Vec2::X), lattice.lift(Vec2::Y));
    layout.world_from_lattice().matrix2 * lattice_from_ground
}

/// Returns the part of an area for which a beam can have cells.
pub(super) fn within_cell_reach(area: Bounds, source: MapPoint) -> Bounds {
    area.intersect(Bounds::around(source.cell, CELL_REACH))
}
