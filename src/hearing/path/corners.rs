//! Lists the points at which a path can bend, and the barriers that no path can cross.
//!
//! A shortest path is like a taut string: it bends only around the outer corners of obstacles. Each [`Corner`] lies a
//! little outside its obstacle, and knows the two sides that meet there, its *arms*:
//!
//! ```text
//!            c - - - - >      The corner c has one arm to the right and one arm down.
//!          / # # # #          A path that comes up from the lower left grazes c, since both arms are on its right.
//!        /   # # # #          It can go on straight ahead, or turn right until it runs along the top side.
//!      /     # # # #          A path that turned left here could be pulled shorter.
//! ```

use std::{
    f32::consts::{PI, TAU},
    sync::LazyLock,
};

use bevy::{ecs::entity::EntityIndex, prelude::*};
use smallvec::SmallVec;

use super::loss::Acoustics;
use crate::{
    geometry::{Edge, Form, Lattice},
    grid::Bounds,
    obstacles::Passing,
};

/// How far from its source a noise goes round wall tiles, along each axis.
const FURTHEST_WALL: i32 = 256;

/// A noise goes round a circle as it would round a polygon of this many sides.
const CIRCLE_SIDES: usize = 24;

/// The sine of the angle by which a path may turn the wrong way at a corner, since the corner is a little off its
/// obstacle.
const LOOSENESS: f32 = 0.02;

/// If the cosine between a path and each arm of a corner is less than this, the path points away from the obstacle.
const MIN_ARM_COSINE: f32 = -0.2;

/// An open angle that is wider than this is at a sharp tip, where a single corner would lie too far out.
const SHARP_TIP_ANGLE: f32 = 1.55 * PI;

/// An open angle that is no wider than this is at a straight side or an inner corner, where no path bends.
const STRAIGHT_ANGLE: f32 = PI + 1e-3;

/// A point just outside the corner of an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub point: Vec2,
    /// Unit vectors along the two sides that meet here. Both are zero if a path may bend here in any way.
    arms: [Vec2; 2],
    /// How far the point is from the obstacle.
    clearance: f32,
}

/// The directions in which a path may go on from a corner: those that lie in both of two half-planes.
#[derive(Clone, Copy)]
pub(super) struct Directions {
    /// The inward normal of each half-plane. A zero normal allows every direction.
    pub normals: [Vec2; 2],
}

impl Directions {
    pub const ANY: Self = Self { normals: [Vec2::ZERO; 2] };

    /// Whether `offset` is in both half-planes, or no more than `tolerance` outside them.
    #[inline]
    pub fn contains(self, offset: Vec2, tolerance: f32) -> bool {
        let [first, second] = self.normals;
        first.dot(offset).min(second.dot(offset)) >= -tolerance
    }
}

impl Corner {
    /// A corner at which a path may bend in any way.
    pub fn at(point: Vec2) -> Self {
        Self { point, arms: [Vec2::ZERO; 2], clearance: 0.0 }
    }

    /// The corner that lies `clearance` away from both of the sides that meet at `vertex`.
    fn outside(vertex: Vec2, arms: [Vec2; 2], clearance: f32) -> Self {
        let outwards = -(arms[0] + arms[1]).normalize();
        let point = vertex + outwards * clearance / outwards.perp_dot(arms[0]).abs();
        Self { point, arms, clearance }
    }

    /// Whether a line through the corner along `offset` has both arms on one side. No other line is part of a
    /// shortest path.
    #[inline]
    pub fn is_grazed_by(&self, offset: Vec2) -> bool {
        let [first_side, second_side] = self.arms.map(|arm| offset.perp_dot(arm));
        let is_same_side = first_side * second_side >= 0.0;
        let runs_along_arm = first_side.abs().min(second_side.abs()) <= self.tolerance();
        is_same_side | runs_along_arm
    }

    /// How far a line may be off, and still count as one that grazes the corner.
    #[inline]
    pub fn tolerance(&self) -> f32 {
        3.0 * self.clearance
    }

    /// Returns the directions in which a shortest path can go on, after its last line has come along `incoming`.
    ///
    /// The path turns towards the obstacle, and no further than the side of the obstacle.
    pub fn onward_directions(&self, incoming: Vec2) -> Directions {
        let Some(ahead) = incoming.try_normalize() else { return Directions::ANY };
        let [first, second] = self.arms;
        let forward_arm = if first.dot(ahead) > second.dot(ahead) { first } else { second };

        // The direction of a very short line says little, since its ends are off their obstacles.
        let is_short = incoming.length() < 4.0 * self.tolerance();
        if forward_arm.dot(ahead) < MIN_ARM_COSINE || forward_arm == Vec2::ZERO || is_short {
            return Directions::ANY;
        }

        let turns_left = ahead.perp_dot(forward_arm) > 0.0;
        let [right, left] = if turns_left { [ahead, forward_arm] } else { [forward_arm, ahead] };
        Directions { normals: [right.perp() + right * LOOSENESS, left * LOOSENESS - left.perp()] }
    }
}

impl Acoustics<'_> {
    /// Adds the corners of the walls and shapes in `area`. The body of `maker` has none.
    pub(super) fn find_corners(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        corners: &mut Vec<Corner>,
    ) {
        let cells = self.lattice().cells_under(area).intersect(self.bounds());
        let near_cells = cells.intersect(Bounds::around(self.cell_under(source), FURTHEST_WALL));
        if near_cells != cells && !cells.is_empty() {
            warn_once!(
                "A noise is past the limit, so it goes round only the walls within {FURTHEST_WALL} tiles."
            );
        }

        let passing = Passing { owners: [maker, None], layers: 0 };
        for cell in self.walls().iter_in(near_cells) {
            self.add_corners_of_wall(cell, passing, corners);
        }
        if !self.shapes().is_empty() {
            self.add_corners_of_shapes(area, maker, corners);
        }
    }

    /// Adds each vertex of a wall cell at which every other cell lets more noise through.
    fn add_corners_of_wall(&self, cell: IVec2, passing: Passing, corners: &mut Vec<Corner>) {
        let lattice = self.lattice();
        let steps = lattice.steps();
        let own_muffling = self.muffling_on(cell, passing);
        let muffles_less = |step| self.muffling_on(cell + step, passing) < own_muffling;

        for side in 0..steps.len() {
            let next_side = (side + 1) % steps.len();
            // Three hexes meet at a vertex, but four squares, so there the diagonal neighbour counts too.
            let is_outer_corner = muffles_less(steps[side])
                && muffles_less(steps[next_side])
                && (lattice == Lattice::Hex || muffles_less(steps[side] + steps[next_side]));
            if !is_outer_corner {
                continue;
            }

            let [before, local_vertex] = lattice.side(IVec2::ZERO, side);
            let [_, after] = lattice.side(IVec2::ZERO, next_side);
            let arms = [before, after].map(|end| (end - local_vertex).normalize());
            let vertex = local_vertex + lattice.to_ground(cell.as_vec2());
            corners.push(Corner::outside(vertex, arms, clearance_at(vertex)));
        }
    }

    /// Adds the corners of the shapes in `area`. The edges of several shapes can make one corner together.
    fn add_corners_of_shapes(
        &self,
        area: Rect,
        maker: Option<EntityIndex>,
        corners: &mut Vec<Corner>,
    ) {
        let mut arms = Vec::new();
        self.shapes().visit(area, |placed| {
            if !self.is_wall_shape(placed) || placed.belongs_to(maker) {
                return;
            }

            let clearance = clearance_at(placed.shape.rect.center()) + 4.0 * placed.shape.slack;
            if let Form::Circle { centre, radius } = placed.shape.form {
                add_corners_of_circle(centre, radius, clearance, corners);
            }
            // The test never passes, so it visits every edge.
            placed.shape.any_edge_in(area, |[start, end]| {
                for (vertex, far_end) in [(start, end), (end, start)] {
                    if vertex != far_end && area.contains(vertex) {
                        arms.push(Arm::new(vertex, far_end, placed.material.muffling, clearance));
                    }
                }
                false
            });
        });
        add_corners_between_arms(&mut arms, corners);
    }

    /// Adds lines in `area` that lie within solid obstacles, so that no path from `source` crosses one.
    pub(super) fn find_barriers(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        barriers: &mut Vec<Edge>,
    ) {
        self.add_barriers_of_walls(source, area, maker, barriers);
        self.add_barriers_of_shapes(source, area, maker, barriers);
    }

    /// Adds the diagonals of each solid wall cell, except the cell that `source` is in.
    fn add_barriers_of_walls(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        barriers: &mut Vec<Edge>,
    ) {
        let lattice = self.lattice();
        let source_cell = self.cell_under(source);
        let near_cells = Bounds::around(source_cell, FURTHEST_WALL).intersect(self.bounds());
        let passing = Passing { owners: [maker, None], layers: 0 };

        let half_of_the_sides = lattice.sides(IVec2::ZERO).take(lattice.steps().len() / 2);
        let half_diagonals: SmallVec<[Vec2; 3]> =
            half_of_the_sides.map(|[vertex, _]| vertex).collect();

        for cell in self.walls().iter_in(lattice.cells_under(area).intersect(near_cells)) {
            if cell != source_cell && self.muffling_on(cell, passing).is_infinite() {
                let centre = lattice.to_ground(cell.as_vec2());
                barriers.extend(half_diagonals.iter().map(|&half| [centre - half, centre + half]));
            }
        }
    }

    /// Adds the edges of each solid shape, or two diameters of a circle. A shape that `source` is in is left out.
    fn add_barriers_of_shapes(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        barriers: &mut Vec<Edge>,
    ) {
        self.shapes().visit(area, |placed| {
            let shape = &placed.shape;
            if !self.is_wall_shape(placed)
                || placed.material.muffling.is_finite()
                || placed.belongs_to(maker)
                || (shape.rect.contains(source) && shape.contains(source))
            {
                return;
            }

            if let Form::Circle { centre, radius } = shape.form {
                barriers.extend(
                    Vec2::AXES.map(|axis| [centre - axis * radius, centre + axis * radius]),
                );
            }
            // The test never passes, so it visits every edge.
            shape.any_edge_in(area, |edge| {
                barriers.push(edge);
                false
            });
        });
    }
}

/// How far a path keeps from an obstacle, so that rounding does not put it inside. Rounding grows far from the origin.
fn clearance_at(point: Vec2) -> f32 {
    0.01 + 16.0 * f32::EPSILON * point.abs().max_element()
}

/// Adds the vertices of a regular polygon whose sides keep `clearance` from a circle.
fn add_corners_of_circle(centre: Vec2, radius: f32, clearance: f32, corners: &mut Vec<Corner>) {
    /// Half of the angle between two neighbouring vertices.
    const HALF_STEP: f32 = PI / CIRCLE_SIDES as f32;
    static DIRECTIONS: LazyLock<[Vec2; CIRCLE_SIDES]> = LazyLock::new(|| {
        std::array::from_fn(|step| Vec2::from_angle(2.0 * HALF_STEP * step as f32))
    });

    let outer_radius = (radius + clearance) / ops::cos(HALF_STEP);
    // The arms are tangents of the circle, since a source or an ear may lie between the circle and the polygon.
    let aside = radius / outer_radius;
    let inwards = (1.0 - aside * aside).max(0.0).sqrt();
    corners.extend(DIRECTIONS.iter().map(|&outwards| Corner {
        point: centre + outwards * outer_radius,
        arms: [aside, -aside].map(|aside| outwards.perp() * aside - outwards * inwards),
        clearance: outer_radius - radius,
    }));
}

/// An edge of a shape, as seen from one of its ends.
struct Arm {
    /// The bits of the muffling and of the vertex. Arms make a corner together only if their keys are equal.
    key: [u32; 3],
    vertex: Vec2,
    /// The direction from the vertex along the edge, in radians.
    angle: f32,
    clearance: f32,
}

impl Arm {
    fn new(vertex: Vec2, far_end: Vec2, muffling: f32, clearance: f32) -> Self {
        let key = [muffling, vertex.x, vertex.y].map(f32::to_bits);
        Self { key, vertex, angle: (far_end - vertex).to_angle(), clearance }
    }
}

/// Groups arms by vertex, and adds a corner wherever two neighbouring arms leave more than half a turn open.
fn add_corners_between_arms(arms: &mut [Arm], corners: &mut Vec<Corner>) {
    arms.sort_unstable_by(|a, b| a.key.cmp(&b.key).then(a.angle.total_cmp(&b.angle)));

    for group in arms.chunk_by(|a, b| a.key == b.key) {
        let clearance = group.iter().map(|arm| arm.clearance).fold(0.0, f32::max);
        // After the last arm, the turn goes on to the first one.
        let next_angles = group[1..].iter().map(|arm| arm.angle).chain([group[0].angle + TAU]);

        for (arm, next_angle) in group.iter().zip(next_angles) {
            let open_angle = next_angle - arm.angle;
            let first = Vec2::from_angle(arm.angle);
            let second = Vec2::from_angle(next_angle);
            if open_angle > SHARP_TIP_ANGLE {
                // The tip gets a square cap, with one corner on each side.
                for offset in [first.perp() - first, -second.perp() - second] {
                    corners.push(Corner::at(arm.vertex + offset * clearance));
                }
            } else if open_angle > STRAIGHT_ANGLE {
                corners.push(Corner::outside(arm.vertex, [first, second], clearance));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The corner in the picture at the top of this file, with the vertex of its obstacle at the origin.
    fn top_left_corner() -> Corner {
        Corner::outside(Vec2::ZERO, [Vec2::X, Vec2::NEG_Y], 0.01)
    }

    /// The corners, with a clearance of 0.1, of some edges that all start at the origin.
    fn corners_of_edges_to(far_ends: &[Vec2]) -> Vec<Vec2> {
        let mut arms: Vec<_> =
            far_ends.iter().map(|&end| Arm::new(Vec2::ZERO, end, f32::INFINITY, 0.1)).collect();
        let mut corners = Vec::new();
        add_corners_between_arms(&mut arms, &mut corners);
        corners.iter().map(|corner| corner.point).collect()
    }

    #[test]
    fn a_line_that_would_go_on_into_the_obstacle_does_not_graze() {
        assert!(top_left_corner().is_grazed_by(vec2(3.0, 3.0)));
        assert!(top_left_corner().is_grazed_by(vec2(3.0, 0.0)));
        assert!(!top_left_corner().is_grazed_by(vec2(3.0, -3.0)));
    }

    #[test]
    fn a_path_turns_only_towards_the_obstacle_and_not_into_it() {
        let onward = top_left_corner().onward_directions(vec2(3.0, 3.0));
        for allowed in [vec2(2.0, 2.0), vec2(2.0, 1.0), vec2(2.0, 0.0)] {
            assert!(onward.contains(allowed, 0.0), "{allowed}");
        }
        for refused in [vec2(1.0, 2.0), vec2(2.0, -1.0), vec2(-2.0, -2.0)] {
            assert!(!onward.contains(refused, 0.0), "{refused}");
        }
    }

    #[test]
    fn a_right_angle_has_one_corner_that_is_clear_of_both_sides() {
        let corners = corners_of_edges_to(&[Vec2::X, Vec2::NEG_Y]);
        assert_eq!(corners.len(), 1);
        assert!(corners[0].abs_diff_eq(vec2(-0.1, 0.1), 1e-5));
    }

    #[test]
    fn the_free_end_of_an_edge_has_a_corner_on_each_side() {
        let corners = corners_of_edges_to(&[Vec2::X]);
        assert_eq!(corners.len(), 2);
        assert!(corners[0].abs_diff_eq(vec2(-0.1, 0.1), 1e-5));
        assert!(corners[1].abs_diff_eq(vec2(-0.1, -0.1), 1e-5));
    }

    #[test]
    fn a_straight_joint_and_a_t_junction_have_no_corner() {
        assert!(corners_of_edges_to(&[Vec2::X, Vec2::NEG_X]).is_empty());
        assert!(corners_of_edges_to(&[Vec2::X, Vec2::NEG_X, Vec2::Y]).is_empty());
    }

    #[test]
    fn the_sides_of_the_polygon_round_a_circle_keep_the_clearance() {
        let centre = vec2(5.0, 1.0);
        let mut corners = Vec::new();
        add_corners_of_circle(centre, 2.0, 0.1, &mut corners);

        assert_eq!(corners.len(), CIRCLE_SIDES);
        for side in corners.windows(2) {
            let middle = side[0].point.midpoint(side[1].point);
            assert!((middle.distance(centre) - 2.1).abs() < 1e-4);
        }
    }
}
