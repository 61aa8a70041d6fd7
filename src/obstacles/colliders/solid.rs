//! Reads the colliders of a 3D game, as outlines on the ground that each have a bottom and a top.
//!
//! From here on, x and y of a point are on the ground of the map, and z is its height above the
//! storey's floor. All are in tiles.

use bevy::{math::Affine3A, prelude::*};

use super::{HALF_SPACE_REACH, Reader, walls::FLATNESS};
use crate::{
    geometry::{Form, Shape},
    obstacles::shapes::{Fill, Span, slack_at},
    space::is_in_reach,
    support::warnings::{Fault, describe},
};

/// The most triangles of one mesh that are read.
const MOST_TRIANGLES: usize = 1 << 16;

/// What leans or is out of level by no more than this, in tiles, counts as upright.
const LEAN: f32 = 0.02;

/// A round solid that is no wider than this, in tiles, blocks as its footprint does all the way up.
const WIDEST_ROUND_PRISM: f32 = 2.0;

/// What ends this near to a floor height does not reach past it.
const FLUSH: f32 = 1e-3;

pub(super) type Triangle = [Vec3; 3];

/// One piece of a 3D collider, in its entity's local space.
pub(crate) enum SolidPiece {
    /// The hull of some points. `faces_of` returns its triangles.
    Convex { points: Vec<Vec3>, is_round: bool, faces_of: fn(&[Vec3]) -> Option<Vec<Triangle>> },
    /// A mesh, which has no inside.
    Surface(Vec<Triangle>),
    /// A height field.
    Ground(Vec<Triangle>),
    /// The border of a half-space, by a point and a normal.
    Border(Vec3, Vec3),
    /// The corners of the box around a shape of the game's own kind.
    Unknown([Vec3; 8]),
}

impl Reader<'_, '_, '_> {
    pub(super) fn read_solid(
        &mut self,
        transform: Affine3A,
        pieces_at: impl Fn(Vec3) -> Vec<SolidPiece>,
    ) {
        if !transform.matrix3.determinant().is_normal() {
            return;
        }
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        let space = self.site.space();
        let layout = &space.layout;
        let origin = layout.lattice().to_ground(self.site.pose.origin + self.site.lap.as_vec2());
        let [x_axis, z_axis] = Vec2::AXES.map(|axis| layout.direction_on_ground(axis).extend(0.0));
        let from_world = Mat3::from_cols(x_axis, Vec3::Z / layout.tile_length, z_axis);
        let from_local = Affine3A::from_mat3_translation(
            from_world * Mat3::from_quat(rotation),
            origin.extend(translation.y / layout.tile_length - space.stack.floor_height()),
        );

        let reach = HALF_SPACE_REACH * layout.tile_length;
        for piece in pieces_at(scale) {
            if let Err(point) = self.add_piece(piece, from_local, reach) {
                self.lost_point = Some(point.to_string());
            }
        }
    }

    /// Places a piece and adds it. The error is a point of it that is out of reach.
    fn add_piece(
        &mut self,
        piece: SolidPiece,
        from_local: Affine3A,
        reach: f32,
    ) -> Result<(), Vec3> {
        let place_all = |points: &mut [Vec3]| {
            for point in points {
                let placed = from_local.transform_point3(*point);
                if !is_in_reach(placed.xy()) || !is_in_reach(placed.zz()) {
                    return Err(*point);
                }
                *point = placed;
            }
            Ok(())
        };
        match piece {
            SolidPiece::Convex { mut points, is_round, faces_of } => {
                place_all(&mut points)?;
                self.add_convex(&points, is_round, faces_of);
            }
            SolidPiece::Surface(mut triangles) => {
                place_all(triangles.as_flattened_mut())?;
                self.add_mesh(&triangles);
            }
            SolidPiece::Ground(mut triangles) => {
                place_all(triangles.as_flattened_mut())?;
                let is_ground = self.add_ground(&triangles);
                if !is_ground {
                    self.add_mesh(&triangles);
                }
            }
            SolidPiece::Border(point, normal) => {
                let (across, along) = normal.any_orthonormal_pair();
                let mut corners = [across, along, -across, -along].map(|side| point + side * reach);
                place_all(&mut corners)?;
                let [a, b, c, d] = corners;
                self.add_mesh(&[[a, b, c], [a, c, d]]);
            }
            SolidPiece::Unknown(mut corners) => {
                let fault = describe("a collider of an unknown kind", [corners[0], corners[6]]);
                place_all(&mut corners)?;
                self.seal_around(&corners, fault);
            }
        }
        Ok(())
    }

    fn add_mesh(&mut self, triangles: &[Triangle]) {
        if triangles.len() > MOST_TRIANGLES {
            let fault = describe("a collider past the limit of 65,536 triangles", triangles.len());
            self.seal_around(triangles.as_flattened(), fault);
            return;
        }
        self.add_surface(triangles);
    }

    /// Adds a convex solid. An upright prism becomes one shape, and any other solid the mesh of its
    /// faces.
    fn add_convex(
        &mut self,
        points: &[Vec3],
        is_round: bool,
        faces_of: fn(&[Vec3]) -> Option<Vec<Triangle>>,
    ) {
        let footprint = convex_hull(points);
        let [bottom, top] = heights_of(points);
        let has_point = |corner: Vec2, height: f32| {
            points.iter().any(|point| point.abs_diff_eq(corner.extend(height), LEAN))
        };
        let min = footprint.iter().copied().fold(Vec2::MAX, Vec2::min);
        let max = footprint.iter().copied().fold(Vec2::MIN, Vec2::max);
        let is_small_and_round = is_round && (max - min).max_element() <= WIDEST_ROUND_PRISM;
        let is_prism = is_small_and_round
            || footprint.iter().all(|&corner| has_point(corner, bottom) && has_point(corner, top));
        if !is_prism && let Some(faces) = faces_of(points) {
            self.add_mesh(&faces);
            return;
        }

        // A small round solid may be a unit in a stairwell, whose head is no floor.
        if !is_small_and_round {
            for side in footprint.get(1..).unwrap_or_default().windows(2) {
                self.add_floor([footprint[0], side[0], side[1]], top);
            }
        }
        self.add_outline(&footprint, Span { bottom, top, fill: Fill::Solid });
    }

    /// Seals the upright prism around some points.
    fn seal_around(&mut self, points: &[Vec3], fault: Fault) {
        self.fault = Some(fault);
        if let Some(shape) = self.shape_through(&convex_hull(points), 0.0) {
            self.seal(shape, heights_of(points));
        }
    }

    /// Adds a polygon or a line, if its span reaches into the storey that is being read.
    pub(super) fn add_outline(&mut self, corners: &[Vec2], span: Span) {
        // Walls are moved a little when they are joined, which must leave no crack.
        let margin = if matches!(span.fill, Fill::Face { .. }) { 0.0 } else { FLATNESS };
        let Some(shape) = self.shape_through(corners, margin) else { return };
        if span.top > FLUSH && span.bottom < self.site.space().stack.span() + FLUSH {
            self.add(shape, Some(span));
        } else {
            self.reading.rect = self.reading.rect.union(shape.rect);
        }
    }

    /// The line through two corners, or the polygon through more. `margin` is added to its slack.
    fn shape_through(&self, corners: &[Vec2], margin: f32) -> Option<Shape> {
        let furthest =
            corners.iter().fold(Vec2::ZERO, |furthest, corner| furthest.max(corner.abs()));
        let slack = slack_at(&self.site.space().layout, furthest) + margin;
        match *corners {
            [] | [_] => None,
            [from, to] => Some(Shape::from_edges(Form::Line, [[from, to]].into_iter(), slack)),
            _ => {
                let next = corners.iter().cycle().skip(1);
                let edges = corners.iter().zip(next).map(|(&from, &to)| [from, to]);
                Some(Shape::from_edges(Form::Polygon, edges, slack))
            }
        }
    }
}

/// The heights of the lowest and the highest of some points.
pub(super) fn heights_of(points: &[Vec3]) -> [f32; 2] {
    points
        .iter()
        .fold([f32::MAX, f32::MIN], |[low, high], point| [low.min(point.z), high.max(point.z)])
}

/// The corners of the ground that some points cover, anticlockwise, by Andrew's monotone chain.
fn convex_hull(points: &[Vec3]) -> Vec<Vec2> {
    // The top and the bottom of an upright edge can differ by this much after rounding.
    const ROUNDING: f32 = 1e-4;

    let mut sorted: Vec<_> = points.iter().map(|point| point.xy()).collect();
    sorted.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    sorted.dedup();
    let mut hull = Vec::<Vec2>::new();
    // The first pass finds the lower half, and the second goes back along the upper half.
    for _ in 0..2 {
        let start = hull.len();
        for &point in &sorted {
            while let [.., before, last] = hull[start..]
                && (last - before).as_dvec2().perp_dot((point - before).as_dvec2()) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        sorted.reverse();
    }
    hull.dedup_by(|a, b| a.abs_diff_eq(*b, ROUNDING));
    hull
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hull_of_a_box_is_its_footprint() {
        let footprint = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
        let mut points = vec![vec3(0.5, 0.5, 9.0), vec3(0.5, 0.0, 0.0)];
        points.extend(footprint.iter().flat_map(|corner| [corner.extend(0.0), corner.extend(2.0)]));
        assert_eq!(convex_hull(&points), footprint);
    }

    #[test]
    fn the_hull_of_a_wall_with_no_thickness_is_a_line() {
        assert_eq!(
            convex_hull(&[Vec3::ZERO, Vec3::Z, Vec3::X, 2.0 * Vec3::X]),
            [Vec2::ZERO, 2.0 * Vec2::X]
        );
    }
}
