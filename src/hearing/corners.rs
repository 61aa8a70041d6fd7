//! The points at which a noise can bend.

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

/// The sine of the angle by which a way may turn the wrong way at a corner, since that is a little off its obstacle.
const LOOSENESS: f32 = 0.02;

/// A point just outside the corner of an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub point: Vec2,
    /// Unit vectors along the two sides that meet there, or zero if any line may bend at it.
    arms: [Vec2; 2],
    clearance: f32,
}

impl Corner {
    pub fn at(point: Vec2) -> Self {
        Self { point, arms: [Vec2::ZERO; 2], clearance: 0.0 }
    }

    fn between(vertex: Vec2, arms @ [a, b]: [Vec2; 2], clearance: f32) -> Self {
        let outwards = -(a + b).normalize();
        Self { point: vertex + outwards * clearance / outwards.perp_dot(a).abs(), arms, clearance }
    }

    /// Whether a line through it has both arms on one side. No other is part of a shortest way.
    #[inline]
    pub fn is_grazed_by(&self, run: Vec2) -> bool {
        let [a, b] = self.arms.map(|arm| run.perp_dot(arm));
        (a * b >= 0.0) | (a.abs().min(b.abs()) <= self.tolerance())
    }

    /// How far a line may be off, and still count as one that grazes it.
    #[inline]
    pub fn tolerance(&self) -> f32 {
        3.0 * self.clearance
    }

    /// The directions in which a shortest way can go on, after it has come along `run`. It turns towards
    /// the obstacle, and no further than its side. They are between two half-planes, each given by its
    /// normal, which is zero if any direction will do.
    pub fn onward_directions(&self, run: Vec2) -> [Vec2; 2] {
        let Some(ahead) = run.try_normalize() else { return [Vec2::ZERO; 2] };
        let [a, b] = self.arms;
        let side = if a.dot(ahead) > b.dot(ahead) { a } else { b };
        // A short run may come from any direction.
        if side.dot(ahead) < -0.2 || side == Vec2::ZERO || run.length() < 4.0 * self.tolerance() {
            return [Vec2::ZERO; 2];
        }
        let [right, left] = if ahead.perp_dot(side) > 0.0 { [ahead, side] } else { [side, ahead] };
        [right.perp() + right * LOOSENESS, left * LOOSENESS - left.perp()]
    }
}

/// How far a way keeps from an obstacle, so that rounding does not put it inside.
fn clearance_at(point: Vec2) -> f32 {
    0.01 + 16.0 * f32::EPSILON * point.abs().max_element()
}

fn add_corners_of_circle(centre: Vec2, radius: f32, clearance: f32, corners: &mut Vec<Corner>) {
    static DIRECTIONS: LazyLock<[Vec2; CIRCLE_SIDES]> = LazyLock::new(|| {
        std::array::from_fn(|step| Vec2::from_angle(2.0 * HALF_TURN * step as f32))
    });
    const HALF_TURN: f32 = PI / CIRCLE_SIDES as f32;

    let reach = (radius + clearance) / ops::cos(HALF_TURN);
    // The arms touch the circle. A source or an ear may lie between it and the polygon.
    let aside = radius / reach;
    let inwards = (1.0 - aside * aside).max(0.0).sqrt();
    corners.extend(DIRECTIONS.iter().map(|&outwards| Corner {
        point: centre + outwards * reach,
        arms: [aside, -aside].map(|aside| outwards.perp() * aside - outwards * inwards),
        clearance: reach - radius,
    }));
}

/// One end of an edge.
struct Arm {
    /// Edges make a corner together only if they take the same off a noise.
    key: [u32; 3],
    vertex: Vec2,
    angle: f32,
    clearance: f32,
}

impl Acoustics<'_> {
    pub(super) fn find_corners(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        corners: &mut Vec<Corner>,
    ) {
        let lattice = self.lattice();
        let cells = lattice.cells_under(area).intersect(self.bounds());
        let near =
            cells.intersect(Bounds::around(lattice.tile_at(lattice.lift(source)), FURTHEST_WALL));
        if near != cells && !cells.is_empty() {
            warn_once!(
                "A noise is past the limit, so it goes round only the walls within {FURTHEST_WALL} tiles."
            );
        }
        let passing = Passing { owners: [maker, None], layers: 0 };
        for cell in self.walls().iter_in(near) {
            self.add_corners_of_wall(cell, passing, corners);
        }
        if !self.shapes().is_empty() {
            self.add_corners_of_shapes(area, maker, corners);
        }
    }

    /// Lists lines in `area` that lie within solid obstacles, so that no way from `source` crosses one.
    pub(super) fn find_barriers(
        &self,
        source: Vec2,
        area: Rect,
        maker: Option<EntityIndex>,
        barriers: &mut Vec<Edge>,
    ) {
        let lattice = self.lattice();
        let own_cell = lattice.tile_at(lattice.lift(source));
        let near = Bounds::around(own_cell, FURTHEST_WALL).intersect(self.bounds());
        let passing = Passing { owners: [maker, None], layers: 0 };
        let sides = lattice.sides(IVec2::ZERO).take(lattice.steps().len() / 2);
        let half_diagonals: SmallVec<[Vec2; 3]> = sides.map(|[corner, _]| corner).collect();
        for cell in self.walls().iter_in(lattice.cells_under(area).intersect(near)) {
            if cell != own_cell && self.muffling_on(cell, passing).is_infinite() {
                let centre = lattice.to_ground(cell.as_vec2());
                barriers.extend(half_diagonals.iter().map(|&half| [centre - half, centre + half]));
            }
        }
        self.shapes().visit(area, |placed| {
            let shape = &placed.shape;
            if !self.is_wall_shape(placed)
                || placed.material.muffling.is_finite()
                || placed.belongs_to(maker)
                || shape.rect.contains(source) && shape.contains(source)
            {
                return;
            }
            if let Form::Circle { centre, radius } = shape.form {
                barriers.extend(
                    Vec2::AXES.map(|axis| [centre - axis * radius, centre + axis * radius]),
                );
            }
            shape.any_edge_in(area, |edge| {
                barriers.push(edge);
                false
            });
        });
    }

    /// A corner counts if every other cell that touches it lets more noise through.
    fn add_corners_of_wall(&self, cell: IVec2, passing: Passing, corners: &mut Vec<Corner>) {
        let lattice = self.lattice();
        let own_loss = self.muffling_on(cell, passing);
        let steps = lattice.steps();
        let is_quieter = |step| self.muffling_on(cell + step, passing) < own_loss;
        for (side, next) in (0..steps.len()).map(|side| (side, (side + 1) % steps.len())) {
            if is_quieter(steps[side])
                && is_quieter(steps[next])
                && (lattice == Lattice::Hex || is_quieter(steps[side] + steps[next]))
            {
                let [before, vertex] = lattice.side(IVec2::ZERO, side);
                let [_, after] = lattice.side(IVec2::ZERO, next);
                let arms = [before, after].map(|end| (end - vertex).normalize());
                let vertex = vertex + lattice.to_ground(cell.as_vec2());
                corners.push(Corner::between(vertex, arms, clearance_at(vertex)));
            }
        }
    }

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
            placed.shape.any_edge_in(area, |[a, b]| {
                for (vertex, other) in
                    [(a, b), (b, a)].into_iter().filter(|ends| a != b && area.contains(ends.0))
                {
                    let key = [placed.material.muffling, vertex.x, vertex.y].map(f32::to_bits);
                    arms.push(Arm { key, vertex, angle: (other - vertex).to_angle(), clearance });
                }
                false
            });
        });
        arms.sort_unstable_by(|a, b| a.key.cmp(&b.key).then(a.angle.total_cmp(&b.angle)));
        for fan in arms.chunk_by(|a, b| a.key == b.key) {
            let clearance = fan.iter().map(|arm| arm.clearance).fold(0.0, f32::max);
            let next_angles = fan[1..].iter().map(|arm| arm.angle).chain([fan[0].angle + TAU]);
            for (&Arm { vertex, angle, .. }, next) in fan.iter().zip(next_angles) {
                let arms @ [a, b] = [angle, next].map(Vec2::from_angle);
                if next - angle > 1.55 * PI {
                    // One point would lie too far out from a tip that is so sharp.
                    corners.extend(
                        [a.perp() - a, -b.perp() - b]
                            .map(|offset| Corner::at(vertex + offset * clearance)),
                    );
                } else if next - angle > PI + 1e-3 {
                    corners.push(Corner::between(vertex, arms, clearance));
                }
            }
        }
    }
}
