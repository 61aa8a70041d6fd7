//! What spreads from one point until something is in its way: a lamp's light, or an observer's view.
//!
//! One shade draws many beams. Its shader finds each pixel in each beam's fan and cells.

mod texture;

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    geometry::Metric,
    grid::Bounds,
    space::{Layout, MapPoint},
};

pub(super) use texture::{BeamTexture, MOST_BEAMS, Shadows};

/// The functions that read a [`BeamTexture`].
pub(super) const BEAMS_WGSL: &str = include_str!("beams.wgsl");

/// How far from its source a beam has cells.
pub(super) const CELL_REACH: i32 = 256;

/// Lengths are in tiles.
pub(super) struct Beam<'a> {
    pub layout: &'a Layout,
    pub source: MapPoint,
    /// If it has a cone, its facing and the direction of the left edge when that is +x.
    pub aim: Option<[Vec2; 2]>,
    pub metric: Metric,
    pub range: f32,
    /// It reaches this far outside its cone too.
    pub near_range: f32,
    /// The width of its rim.
    pub fade: f32,
    /// The width of its other edges.
    pub softness: f32,
    pub color: Vec4,
    pub shadows: Arc<Shadows>,
}

/// A rectangle in the world around all that is within a range of a point.
pub(super) fn world_area(layout: &Layout, source: MapPoint, range: f32) -> Rect {
    let axes = world_from_ground(layout).abs();
    Rect::from_center_half_size(layout.to_world(source.point), (axes.x_axis + axes.y_axis) * range)
}

fn world_from_ground(layout: &Layout) -> Mat2 {
    let lift = Mat2::from_cols(layout.lattice().lift(Vec2::X), layout.lattice().lift(Vec2::Y));
    layout.world_from_lattice().matrix2 * lift
}

/// The part of an area for which a beam can have cells.
pub(super) fn within_cell_reach(area: Bounds, source: MapPoint) -> Bounds {
    area.intersect(Bounds::around(source.cell, CELL_REACH))
}
