//! The shape of what an eye sees, as triangles.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

use super::{
    ObserverState,
    rule::{Surroundings, Vision, WallTest},
};
use crate::geometry::{Bounds, Lattice, Metric};

/// Straight pieces in a full circle. Each eighth is whole, for the corners of the other metrics.
const ARC_PIECES: u16 = 160;

pub(super) fn triangles(eye: &ObserverState, surroundings: Surroundings) -> Vec<Triangle2d> {
    let mut triangles = Vec::new();
    let mut add_convex = |origin: Vec2, corners: &[Vec2]| {
        let world = |index: usize| surroundings.map.layout.to_world(origin + corners[index]);
        triangles
            .extend((2..corners.len()).map(|i| Triangle2d::new(world(0), world(i - 1), world(i))));
    };
    let vision = &eye.vision;

    if vision.lattice == Lattice::Hex {
        let steps = Lattice::Hex.steps();
        let hexagon: Vec<_> =
            (0..6).map(|i| (steps[i] + steps[(i + 1) % 6]).as_vec2() / 3.0).collect();
        for tile in eye.view.iter() {
            add_convex(surroundings.map.layout.shape().cell_of(tile).as_vec2(), &hexagon);
        }
        return triangles;
    }

    let is_dimmed = vision.is_dimmed(surroundings);
    let mut piece = Polygon::default();
    for pair in critical_angles(vision, surroundings).windows(2) {
        let Some(wedge) = Wedge::new(vision, surroundings, pair[0], pair[1]) else { continue };
        if !is_dimmed {
            add_convex(vision.position.point, &wedge.shape.corners);
            continue;
        }
        for cell in wedge.cells(vision, surroundings) {
            wedge.part_on(cell, vision, surroundings, &mut piece);
            add_convex(vision.position.point, &piece.corners);
        }
    }
    triangles
}

/// The angles between which the outline is one straight piece, from -π to π.
fn critical_angles(vision: &Vision, surroundings: Surroundings) -> Vec<f32> {
    let arc = (0..=ARC_PIECES).map(|step| f32::from(step) / f32::from(ARC_PIECES) * TAU - PI);
    let edges =
        [vision.opening, vision.opening * vec2(1.0, -1.0)].map(|edge| vision.facing.rotate(edge));
    let corners = surroundings
        .map
        .terrain
        .walls
        .corners(vision.window(0.0))
        .map(|at| at - vision.position.point);
    // The eye's own tile is no wall to it, which makes corners of its own.
    let own = Bounds::new(IVec2::ZERO, IVec2::ONE).corners();
    let own =
        own.map(|corner| (vision.position.cell + corner).as_vec2() - 0.5 - vision.position.point);
    let mut angles: Vec<_> =
        arc.chain(corners.chain(edges).chain(own).map(Vec2::to_angle)).collect();
    angles.sort_by(f32::total_cmp);
    angles.dedup_by(|a, b| *a - *b < 1e-6);
    angles
}

/// A thin slice of the outline, relative to the eye.
struct Wedge {
    /// The slice's sides, scaled to a distance of 1 by the eye's metric.
    sides: [Vec2; 2],
    in_cone: bool,
    shape: Polygon,
}

impl Wedge {
    fn new(vision: &Vision, surroundings: Surroundings, from: f32, to: f32) -> Option<Self> {
        let middle = Vec2::from_angle(from.midpoint(to));
        let in_cone = vision.cone.is_none_or(|cone| cone.contains(middle));
        let range = if in_cone { vision.range.max(vision.near) } else { vision.near };
        if range <= 0.0 {
            return None;
        }
        let unit = |direction: Vec2| direction / vision.metric.length(vision.lattice, direction);
        let sides = [from, to].map(|angle| unit(Vec2::from_angle(angle)));
        let mut shape = Polygon::default();
        shape.corners.extend([Vec2::ZERO, sides[0] * range, sides[1] * range]);

        // A face that the middle meets past the range may still cut one side short.
        let (eye, walls) = (vision.position.point, &surroundings.map.terrain.walls);
        let far = eye + unit(middle) * (range + vision.metric.tile_span(vision.lattice));
        if let Some(hit) = walls.trace(eye, far).filter(|_| vision.walls != WallTest::Skipped) {
            let normal = Vec2::AXES[hit.axis] * middle[hit.axis].signum();
            shape.clip(normal, normal.dot(hit.tile.as_vec2() - eye) - 0.5);
        }
        Some(Self { sides, in_cone, shape })
    }

    /// The cells that the slice may cross, up to just past the map's edge.
    fn cells(
        &self,
        vision: &Vision,
        surroundings: Surroundings,
    ) -> impl Iterator<Item = IVec2> + use<> {
        let corners = self.shape.corners.iter().map(|&corner| vision.position.point + corner);
        let map = surroundings.map.terrain.walls.bounds();
        Bounds::enclosing(corners.map(|corner| Lattice::Square.tile_at(corner)))
            .intersect(Bounds::new(map.min - 64, map.max + 64))
            .iter()
    }

    /// The part of the slice that lies on a cell and within the range that is left there.
    fn part_on(
        &self,
        cell: IVec2,
        vision: &Vision,
        surroundings: Surroundings,
        part: &mut Polygon,
    ) {
        let centre = cell.as_vec2() - vision.position.point;
        part.corners.clear();
        if self.sides[0].perp_dot(centre) < -1.0 || self.sides[1].perp_dot(centre) > 1.0 {
            return;
        }
        part.corners.extend(&self.shape.corners);
        for normal in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            part.clip(normal, normal.dot(centre) + 0.5);
        }
        if !part.corners.is_empty() {
            let reach = vision.reach(surroundings, cell, 0.0);
            let range = if self.in_cone { reach.range.max(reach.near) } else { reach.near };
            let outwards = self.sides[0].midpoint(self.sides[1]);
            let across = match vision.metric {
                Metric::Euclidean => outwards,
                Metric::Manhattan => outwards.signum(),
                Metric::Chebyshev => Vec2::AXES[outwards.abs().max_position()] * outwards.signum(),
            };
            part.clip(across, across.dot(self.sides[0]) * range);
        }
    }
}

/// A convex polygon.
#[derive(Default)]
struct Polygon {
    corners: Vec<Vec2>,
    spare: Vec<Vec2>,
}

impl Polygon {
    /// Keeps the part where `normal · point <= limit`.
    fn clip(&mut self, normal: Vec2, limit: f32) {
        std::mem::swap(&mut self.corners, &mut self.spare);
        self.corners.clear();
        for (index, &from) in self.spare.iter().enumerate() {
            let to = self.spare[(index + 1) % self.spare.len()];
            let (from_past, to_past) = (normal.dot(from) - limit, normal.dot(to) - limit);
            if from_past <= 0.0 {
                self.corners.push(from);
            }
            if (from_past <= 0.0) != (to_past <= 0.0) {
                // From the nearer end, since the other may be too far off for any precision.
                let (near, far) =
                    if from_past.abs() < to_past.abs() { (from, to) } else { (to, from) };
                let share = from_past.abs().min(to_past.abs()) / (from_past - to_past).abs();
                self.corners.push(near + (far - near) * share);
            }
        }
    }
}
