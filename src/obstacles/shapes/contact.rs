//! Points that are on or right beside the outline of a shape.
//!
//! A shape hides nothing that is in or on it, so whoever stood on a thin wall would see both rooms.
//! Such a point is moved a thousandth of a tile, to one side.

use std::f32::consts::TAU;

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::PlacedShape;
use crate::{
    geometry::Segment,
    grid::Bounds,
    obstacles::{Obstacles, Viewpoint},
    space::MapPoint,
};

/// A point that is nearer than this to the middle of its cell has no direction towards that, in
/// tiles.
const AT_MIDDLE: f32 = 0.01;

/// The direction that is tried first from the middle of a cell. Few walls run this way.
const ODD_DIRECTION: Vec2 = vec2(0.8, 0.6);

/// How many directions are tried to get off an outline.
const DIRECTIONS: i8 = 16;

impl Obstacles {
    /// Whether `test` holds for any shape whose outline a point on the ground touches.
    #[inline]
    fn any_touched(&self, point: Vec2, mut test: impl FnMut(&PlacedShape) -> bool) -> bool {
        self.shapes.any_at(point, |placed| placed.shape.is_touched_by(point) && test(placed))
    }

    /// Whether a point touches the outline of a shape, other than that of `owner`.
    #[inline]
    pub fn touches_outline(&self, point: Vec2, owner: Option<EntityIndex>) -> bool {
        !self.shapes.is_empty()
            && self.any_touched(self.lattice().to_ground(point), |placed| !placed.belongs_to(owner))
    }

    /// Whether a point is in a shape of full height, or touches one.
    pub fn is_in_or_on_shape(&self, point: Vec2) -> bool {
        let point = self.lattice().to_ground(point);
        self.shapes.any_at(point, |placed| {
            self.is_wall_shape(placed)
                && (placed.shape.is_touched_by(point) || placed.shape.contains(point))
        })
    }

    /// Moves a point that touches an outline off it: out of a solid shape, and off a line towards
    /// the middle of its own cell.
    pub fn off_outlines(&self, position: MapPoint, owner: Option<EntityIndex>) -> MapPoint {
        if !self.touches_outline(position.point, owner) {
            return position;
        }
        let lattice = self.lattice();
        let start = lattice.to_ground(position.point);
        let mut slack = 0_f32;
        self.any_touched(start, |placed| {
            slack = slack.max(placed.shape.slack);
            false
        });
        let to_middle = lattice.to_ground(position.cell.as_vec2()) - start;
        let inwards =
            if to_middle.length() > AT_MIDDLE { to_middle.normalize() } else { ODD_DIRECTION };

        let mut within_solid = None;
        for distance in [4.0 * slack, 8.0 * slack] {
            for attempt in 0..DIRECTIONS {
                // The turns go to the left and to the right in turn, ever further.
                let steps = if attempt % 2 == 0 { -attempt / 2 } else { attempt / 2 + 1 };
                let turn = Vec2::from_angle(TAU * f32::from(steps) / f32::from(DIRECTIONS));
                let end = start + turn.rotate(inwards) * distance;
                let point = lattice.lift(end);
                let cell = lattice.cell_at(point);
                let enters_wall = cell != position.cell && self.is_wall(cell);
                if enters_wall || self.touches_outline(point, owner) {
                    continue;
                }

                let moved = MapPoint { point, cell, ..position };
                let enters_solid = self.any_touched(start, |placed| {
                    !placed.belongs_to(owner) && placed.shape.contains(end)
                });
                if !enters_solid {
                    return moved;
                }
                within_solid.get_or_insert(moved);
            }
        }
        // It is wedged between solid shapes, or between one and a wall.
        within_solid.unwrap_or(position)
    }

    /// Goes back from the `share` at which a line meets something, until the point touches no
    /// outline and is in no wall. Returns the share of that point. `rounding` is how far a trip
    /// through world coordinates can move a point.
    pub fn share_before(&self, [from, to]: [Vec2; 2], share: f32, rounding: f32) -> f32 {
        let lattice = self.lattice();
        let own_cell = lattice.cell_at(from);
        let length = lattice.to_ground(to - from).length();
        let margin = 1e-4 + 2.0 * rounding;
        let is_free = |point: Vec2| {
            let cell = lattice.cell_at(point);
            (cell == own_cell || !self.is_wall(cell)) && !self.touches_outline(point, None)
        };
        // A line that only grazes a wall must go back a long way to get clear of it.
        let mut distance = 2.0 * margin;
        while distance < (share * length).min(1.0 + 4.0 * margin) {
            let before = share - distance / length;
            let point = from.lerp(to, before);
            let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(1.0, -1.0), vec2(-1.0, -1.0)];
            if corners.into_iter().all(|corner| is_free(point + corner * margin)) {
                return before;
            }
            distance *= 2.0;
        }
        // The line runs along a wall, or through walls that the viewer sees through.
        let is_short = distance >= share * length;
        if is_short { 0.0 } else { share - 2.0 * margin / length }
    }

    /// Whether the outline of a shape runs through a cell or along a side of it.
    #[inline]
    pub fn is_cut_by_shape(&self, cell: IVec2) -> bool {
        let lattice = self.lattice();
        let area = lattice.ground_rect(Bounds::around(cell, 0));
        self.shapes.any(area, |_| true, |placed| placed.shape.touches_cell(lattice, cell))
    }

    /// If a point is in or on a shape of full height, returns the point just before the side of it
    /// that an eye sees.
    #[inline]
    pub fn face_towards(&self, eye: &Viewpoint, point: Vec2) -> Option<Vec2> {
        let start = self.lattice().to_ground(eye.position.point);
        let end = self.lattice().to_ground(point);
        let mut nearest = None::<f32>;
        self.shapes.visit(Rect { min: end, max: end }, |placed| {
            let is_solid = self.is_wall_shape(placed) && placed.material.opening.is_none();
            if !is_solid || placed.is_passed_by(eye) {
                return;
            }
            let line = Segment::new(start, end);
            for overlap in placed.shape.overlaps(&line) {
                if overlap.enter > 0.0 && (overlap.enter..=overlap.leave).contains(&line.length) {
                    let share = line.share_at(overlap.enter);
                    nearest = Some(nearest.map_or(share, |other| other.min(share)));
                }
            }
        });

        let share =
            self.share_before([eye.position.point, point], nearest?, eye.position.rounding_error);
        Some(eye.position.point.lerp(point, share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::{Material, test_maps::*};

    #[test]
    fn a_point_on_a_thin_wall_moves_a_little_towards_the_middle_of_its_cell() {
        let mut map = map_of(&[".."]);
        map.shapes.set(&thin_wall([vec2(0.3, -1.0), vec2(0.3, 1.0)], Material::SOLID), true);
        assert!(map.touches_outline(vec2(0.3, 0.0), None));

        let moved = map.off_outlines(point_at(0.3, 0.0), None).point;
        assert!(!map.touches_outline(moved, None));
        assert!((0.29..0.3).contains(&moved.x));
    }
}
