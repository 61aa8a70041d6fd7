//! Thin slices of what an observer sees. Within one, every border is a straight line.
//!
//! The full circle is cut into *slices* at each corner of an obstacle, at the edges of the cone, and at even
//! steps. A *wedge* is the triangle of one slice, from the eye to the range, clipped by walls and shapes.
//! Heights can cut a wedge into several *pieces*, as when the ground dips out of sight and rises again:
//!
//! ```text
//! eye                                   range
//!  O=========......===========#               One slice, along its middle.
//!    piece    a dip    piece   a wall
//! ```
//!
//! All points here are on the ground, and relative to the eye.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::{
    geometry::{Lattice, Metric, slice_angles},
    grid::Bounds,
    obstacles::{Aim, Border, Face},
    sight::rule::Rule,
};

/// How many straight pieces stand for a full circle. It is a multiple of 24, so that the corners of
/// the ranges of other metrics fall on the ends of pieces.
const ARC_PIECES: u16 = 168;

/// The wedge of every slice from -π to π. It is `None` where the observer does not look.
pub(super) fn wedges(rule: Rule) -> impl Iterator<Item = Option<Wedge>> {
    slices(rule).map(move |slice| Wedge::new(rule, slice))
}

/// The angles of a slice, and whether it is in the cone.
#[derive(Clone, Copy, PartialEq)]
struct Slice {
    from: f32,
    to: f32,
    in_cone: bool,
}

fn slices(rule: Rule) -> impl Iterator<Item = Slice> {
    let vision = rule.vision;
    let eye = vision.lattice.to_ground(vision.point());
    let corners = rule.around.obstacles.outline_corners(&vision.viewpoint, vision.window());
    // A corner that it cannot see up to would only cut the slices finer.
    let is_within = |corner: Vec2, range: f32| {
        vision.disc(1.1 * range + 3.0).contains(vision.lattice.lift(corner)) && range > 0.0
    };
    let corners = corners.into_iter().map(|corner| corner - eye).filter(|&corner| {
        let is_ahead =
            vision.cone.is_none_or(|cone| cone.comes_near(vision.lattice.lift(corner), 0.01));
        (is_ahead && is_within(corner, vision.range)) || is_within(corner, vision.near_range)
    });
    let angles = slice_angles(ARC_PIECES, corners.chain(vision.edges()), 1e-6);
    (1..angles.len()).map(move |index| {
        let from = angles[index - 1];
        let to = angles[index];
        let middle = || vision.lattice.lift(Vec2::from_angle(from.midpoint(to)));
        Slice { from, to, in_cone: vision.cone.is_none_or(|cone| cone.contains(middle())) }
    })
}

/// What an observer sees of one slice, before heights count.
pub(super) struct Wedge {
    /// The slice's sides, scaled to a distance of 1 by the eye's metric.
    sides: [Vec2; 2],
    /// The direction of the slice's middle, as a unit vector.
    middle: Vec2,
    /// How far along the middle an obstacle can be that cuts one side short.
    reach: f32,
    in_cone: bool,
    /// What range, walls and shapes leave. It starts at the eye.
    shape: Polygon,
}

impl Wedge {
    fn new(rule: Rule, Slice { from, to, in_cone }: Slice) -> Option<Self> {
        let vision = rule.vision;
        let lattice = rule.vision.lattice;
        let range = if in_cone { vision.range.max(vision.near_range) } else { vision.near_range };
        if range <= 0.0 {
            return None;
        }
        let middle = Vec2::from_angle(from.midpoint(to));
        let unit =
            |direction: Vec2| direction / vision.metric.length(lattice, lattice.lift(direction));
        let sides = [from, to].map(|angle| unit(Vec2::from_angle(angle)));
        let mut shape = Polygon::default();
        shape.corners.extend([Vec2::ZERO, sides[0] * range, sides[1] * range]);

        let reach = unit(middle).length() * (1.05 * range + vision.metric.cell_span(lattice));
        rule.around.obstacles.for_each_border(
            &vision.viewpoint,
            middle,
            reach,
            vision.window(),
            Face::Far,
            |border| {
                shape.clip(border.normal, border.normal.dot(middle) * border.distance);
            },
        );
        Some(Self { sides, middle, reach, in_cone, shape })
    }

    /// The parts that heights leave of it for a target of some height, nearest first.
    pub fn pieces(self, rule: Rule, height: f32) -> SmallVec<[Piece; 1]> {
        let Self { sides, middle, reach, in_cone, shape } = self;
        let obstacles = rule.around.obstacles;
        if obstacles.is_plain() {
            return smallvec![Piece { sides, in_cone, shape }];
        }
        let stretches = obstacles.stretches_in_view(&rule.vision.viewpoint, middle, reach, height);
        let cut = |[near, far]: [Border; 2]| {
            let mut shape = shape.clone();
            shape.clip(far.normal, far.normal.dot(middle) * far.distance);
            if near.distance > 0.0 {
                shape.clip(-near.normal, -near.normal.dot(middle) * near.distance);
            }
            Piece { sides, in_cone, shape }
        };
        stretches.into_iter().map(cut).collect()
    }
}

/// A convex part of a slice.
pub(super) struct Piece {
    pub sides: [Vec2; 2],
    pub in_cone: bool,
    pub shape: Polygon,
}

impl Piece {
    /// The cells that the piece may cross, up to just past the map's edge.
    pub fn cells(&self, rule: Rule) -> impl Iterator<Item = IVec2> + use<> {
        let vision = rule.vision;
        let corners = self.shape.corners.iter().map(|&corner| vision.point() + corner);
        let map = rule.around.obstacles.cast_limits(vision.cell());
        Bounds::enclosing(corners.map(|corner| Lattice::Square.cell_at(corner)))
            .intersect(Bounds::new(map.min - 64, map.max + 64))
            .iter()
    }

    /// Sets `part` to the part of the piece that lies on a cell, and within the range that is left
    /// there.
    pub fn part_on(&self, cell: IVec2, rule: Rule, part: &mut Polygon) {
        let vision = rule.vision;
        let centre = cell.as_vec2() - vision.point();
        part.corners.clear();
        let is_beside =
            self.sides[0].perp_dot(centre) < -1.0 || self.sides[1].perp_dot(centre) > 1.0;
        if is_beside {
            return;
        }

        part.corners.extend_from_slice(&self.shape.corners);
        for normal in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            part.clip(normal, normal.dot(centre) + 0.5);
        }
        if part.corners.is_empty() || rule.foliage_before(&Aim::tile(cell)).is_some() {
            part.corners.clear();
            return;
        }

        let reach = rule.reach(&Aim::tile(cell), 0.0);
        part.clip(self.outwards(vision.metric), reach.longest(self.in_cone));
        if reach.blind_range > reach.near_range.max(0.0) && !part.corners.is_empty() {
            part.clip(-self.sides[0].midpoint(self.sides[1]).normalize(), -reach.blind_range);
        }
    }

    /// A vector whose dot product with a point of the slice is that point's distance by the metric.
    /// It works on square cells only.
    pub fn outwards(&self, metric: Metric) -> Vec2 {
        let middle = self.sides[0].midpoint(self.sides[1]);
        let across = match metric {
            Metric::Euclidean => middle,
            Metric::Manhattan => middle.signum(),
            Metric::Chebyshev => Vec2::AXES[middle.abs().max_position()] * middle.signum(),
        };
        across / across.dot(self.sides[0])
    }
}

/// A convex polygon.
#[derive(Clone, Default)]
pub(super) struct Polygon {
    pub corners: SmallVec<[Vec2; 6]>,
}

impl Polygon {
    /// Keeps the part where `normal · point <= limit`.
    pub fn clip(&mut self, normal: Vec2, limit: f32) {
        if self.corners.iter().all(|&corner| normal.dot(corner) - limit <= 0.0) {
            return;
        }
        let old = std::mem::take(&mut self.corners);
        for (&from, &to) in old.iter().zip(old[1..].iter().chain(&old[..1])) {
            let from_past = normal.dot(from) - limit;
            let to_past = normal.dot(to) - limit;
            if from_past <= 0.0 {
                self.corners.push(from);
            }
            if (from_past <= 0.0) != (to_past <= 0.0) {
                // The crossing is measured from the nearer end, since the other may be too far off for any precision.
                let (near, far) =
                    if from_past.abs() < to_past.abs() { (from, to) } else { (to, from) };
                let share = from_past.abs().min(to_past.abs()) / (from_past - to_past).abs();
                self.corners.push(near + (far - near) * share);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_cuts_the_tip_off_a_triangle() {
        let corners = smallvec![Vec2::ZERO, vec2(4.0, 0.0), vec2(0.0, 4.0)];
        let mut triangle = Polygon { corners };
        triangle.clip(Vec2::X, 1.0);
        assert_eq!(triangle.corners[..], [Vec2::ZERO, Vec2::X, vec2(1.0, 3.0), vec2(0.0, 4.0)]);

        triangle.clip(Vec2::X, -1.0);
        assert!(triangle.corners.is_empty());
    }
}
