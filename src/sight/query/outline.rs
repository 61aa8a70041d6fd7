//! The shape of what an observer sees, as triangles.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

use crate::{
    geometry::{Bounds, Lattice, Metric},
    sight::{Environment, ObserverState, rule::Rule},
};

/// Straight pieces in a full circle. Each eighth is whole, for the corners of the other metrics.
const ARC_PIECES: u16 = 160;

pub(super) fn triangles(observer: &ObserverState, environment: &Environment) -> Vec<Triangle2d> {
    let rule @ Rule { vision, around, .. } = observer.rule(environment);
    let mut triangles = Vec::new();
    let mut add_convex = |origin: Vec2, corners: &[Vec2]| {
        let world = |index: usize| around.layout.to_world(origin + corners[index]);
        triangles
            .extend((2..corners.len()).map(|i| Triangle2d::new(world(0), world(i - 1), world(i))));
    };

    if vision.lattice == Lattice::Hex {
        let steps = Lattice::Hex.steps();
        let hexagon: Vec<_> =
            (0..6).map(|i| (steps[i] + steps[(i + 1) % 6]).as_vec2() / 3.0).collect();
        for tile in observer.view.iter() {
            add_convex(around.layout.shape().cell_of(tile.as_uvec2()).as_vec2(), &hexagon);
        }
        return triangles;
    }

    let mut piece = Polygon::default();
    for pair in critical_angles(rule).windows(2) {
        let Some(wedge) = Wedge::new(rule, pair[0], pair[1]) else { continue };
        if !rule.modifiers.varies_range() {
            add_convex(vision.point(), &wedge.shape.corners);
            continue;
        }
        for cell in wedge.cells(rule) {
            wedge.part_on(cell, rule, &mut piece);
            add_convex(vision.point(), &piece.corners);
        }
    }
    triangles
}

/// The angles between which the outline is one straight piece, from -π to π.
fn critical_angles(rule: Rule) -> Vec<f32> {
    let vision = rule.vision;
    let arc = (0..=ARC_PIECES).map(|step| f32::from(step) / f32::from(ARC_PIECES) * TAU - PI);
    let corners = rule.around.obstacles.shadow_corners(&vision.viewpoint, vision.window());
    let corners = corners.into_iter().map(|corner| corner - vision.point());
    // The eye's own tile is no wall to it, which makes corners of its own.
    let own = Bounds::new(IVec2::ZERO, IVec2::ONE).corners();
    let own = own.map(|corner| (vision.cell() + corner).as_vec2() - 0.5 - vision.point());
    let mut angles: Vec<_> =
        arc.chain(corners.chain(vision.edges()).chain(own).map(Vec2::to_angle)).collect();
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
    fn new(rule: Rule, from: f32, to: f32) -> Option<Self> {
        let vision = rule.vision;
        let middle = Vec2::from_angle(from.midpoint(to));
        let in_cone = vision.cone.is_none_or(|cone| cone.contains(middle));
        let range = if in_cone { vision.range.max(vision.near_range) } else { vision.near_range };
        if range <= 0.0 {
            return None;
        }
        let unit = |direction: Vec2| direction / vision.metric.length(vision.lattice, direction);
        let sides = [from, to].map(|angle| unit(Vec2::from_angle(angle)));
        let mut shape = Polygon::default();
        shape.corners.extend([Vec2::ZERO, sides[0] * range, sides[1] * range]);

        // A face that the middle meets past the range may still cut one side short.
        let eye = vision.point();
        let far = eye + unit(middle) * (range + vision.metric.tile_span(vision.lattice));
        if let Some(hit) = rule.around.obstacles.first_hit(&vision.viewpoint, far) {
            let normal = Vec2::AXES[hit.axis] * middle[hit.axis].signum();
            shape.clip(normal, normal.dot(hit.tile.as_vec2() - eye) - 0.5);
        }
        Some(Self { sides, in_cone, shape })
    }

    /// The cells that the slice may cross, up to just past the map's edge.
    fn cells(&self, rule: Rule) -> impl Iterator<Item = IVec2> + use<> {
        let vision = rule.vision;
        let corners = self.shape.corners.iter().map(|&corner| vision.point() + corner);
        let map = rule.around.obstacles.bounds();
        Bounds::enclosing(corners.map(|corner| Lattice::Square.tile_at(corner)))
            .intersect(Bounds::new(map.min - 64, map.max + 64))
            .iter()
    }

    /// The part of the slice that lies on a cell and within the range that is left there.
    fn part_on(&self, cell: IVec2, rule: Rule, part: &mut Polygon) {
        let vision = rule.vision;
        let centre = cell.as_vec2() - vision.point();
        part.corners.clear();
        if self.sides[0].perp_dot(centre) < -1.0 || self.sides[1].perp_dot(centre) > 1.0 {
            return;
        }
        part.corners.extend(&self.shape.corners);
        for normal in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            part.clip(normal, normal.dot(centre) + 0.5);
        }
        if !part.corners.is_empty() {
            let reach = rule.reach(cell, 0.0);
            let range =
                if self.in_cone { reach.range.max(reach.near_range) } else { reach.near_range };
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
