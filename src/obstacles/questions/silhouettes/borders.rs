//! Where a view ends in one direction, at a wall or a shape that blocks at every height.

use bevy::prelude::*;

use crate::{
    geometry::{Edge, Hit, Segment, crossings},
    grid::{Bounds, rects_touch},
    obstacles::{
        Obstacles,
        questions::{Viewpoint, WallTest},
    },
};

/// A straight border across a direction of view.
#[derive(Clone, Copy)]
pub(crate) struct Border {
    /// From the eye, along that direction.
    pub distance: f32,
    /// It points away from the eye.
    pub normal: Vec2,
}

/// The side of a solid shape at which a view ends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Face {
    #[cfg_attr(not(feature = "render"), expect(dead_code))]
    Near,
    Far,
}

impl Border {
    /// The border that runs along an edge, which a ray in `direction` meets at `distance`.
    pub(super) fn along([a, b]: Edge, direction: Vec2, distance: f64) -> Self {
        let normal = (b - a).perp().normalize_or(direction);
        Self { distance: distance as f32, normal: normal * normal.dot(direction).signum() }
    }
}

impl Obstacles {
    /// Visits the borders behind which walls and shapes hide everything in one direction. It looks
    /// as far as `reach`, and at the edges that touch `area`.
    pub fn for_each_border(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        area: Bounds,
        face: Face,
        mut visit: impl FnMut(Border),
    ) {
        if from.wall_test == WallTest::Skipped {
            return;
        }
        if let Some(border) = self.border_of_walls(from, direction, reach) {
            visit(border);
        }
        self.for_each_border_of_shapes(from, direction, reach, area, face, visit);
    }

    /// The face of the first wall tile with no opening in one direction, up to `reach`.
    pub(super) fn border_of_walls(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
    ) -> Option<Border> {
        let lattice = self.lattice();
        let eye = from.position.point;
        let hit = self.first_hit_past_windows(from, eye + lattice.lift(direction * reach))?;
        let normal = lattice.to_ground(hit.step.as_vec2());
        let to_face = lattice.to_ground(hit.tile.as_vec2() - eye).dot(normal) - 0.5;
        Some(Border { distance: to_face / direction.dot(normal), normal })
    }

    /// Where the exact line to a point first meets a wall that has no opening.
    fn first_hit_past_windows(&self, from: &Viewpoint, point: Vec2) -> Option<Hit> {
        let hit = self.first_hit(from, point)?;
        if !self.openings.contains(hit.tile) {
            return Some(hit);
        }
        let crossed = crossings(self.lattice(), self.bounds(), from.position.point, point);
        let mut walls = crossed.filter(|crossing| {
            crossing.cell != from.position.cell && self.is_wall_for(crossing.cell, from)
        });
        let solid = walls.find(|crossing| self.window_on(crossing.cell, from).is_none())?;
        Some(Hit { tile: solid.cell, step: solid.cell - solid.neighbours[0] })
    }

    /// The heights of the sill and the lintel on a cell, if it has walls and each of them has an
    /// opening or is passed.
    pub(super) fn window_on(&self, cell: IVec2, from: &Viewpoint) -> Option<[f32; 2]> {
        if !self.openings.contains(cell)
            || !self.is_wall_for(cell, from)
            || self.full_walls(cell).count() < self.blocker_count(cell)
        {
            return None;
        }

        let mut sill = 0.0;
        let mut lintel = f32::MAX;
        for wall in self.full_walls(cell).filter(|wall| !from.passing(None).passes(wall)) {
            let opening = wall.material.opening?;
            sill = opening.bottom.max(sill);
            lintel = opening.top.min(lintel);
        }
        let ground = self.ground(cell);
        Some([sill + ground, lintel + ground])
    }

    /// Visits the near or the far face of each shape in one direction that blocks at every height.
    pub(super) fn for_each_border_of_shapes(
        &self,
        from: &Viewpoint,
        direction: Vec2,
        reach: f32,
        area: Bounds,
        face: Face,
        mut visit: impl FnMut(Border),
    ) {
        if self.shapes.is_empty() {
            return;
        }
        // An edge that is out of reach here may be within it a little to one side.
        let line = self.line_towards(from, direction, 2.0 * reach);
        let area = self.lattice().ground_rect(area);
        self.shapes.visit_along(&line, line.rect.intersect(area), 0.0, |placed| {
            if !placed.material.blocks_at_every_height() || placed.is_passed_by(from) {
                return;
            }
            let overlaps = placed.shape.overlaps(&line);
            let Some(first) = overlaps.iter().find(|overlap| overlap.enter > 0.0) else { return };

            let (edge, distance) = match face {
                Face::Near => (first.entry, first.enter),
                Face::Far => (first.exit, first.leave),
            };
            if rects_touch(Rect::from_corners(edge[0], edge[1]), area) {
                visit(Border::along(edge, direction, distance));
            }
        });
    }

    pub(super) fn line_towards(&self, from: &Viewpoint, direction: Vec2, reach: f32) -> Segment {
        let eye = self.lattice().to_ground(from.position.point);
        Segment::new(eye, eye + direction * reach)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::{Material, Opening, test_maps::*};

    #[test]
    fn a_view_goes_past_a_window_to_the_face_of_the_next_wall() {
        let mut map = map_of(&["....#."]);
        let window = Material { opening: Some(Opening::default()), ..Material::SOLID };
        map.set_wall(ivec2(2, 0), wall_of(window), true);

        let border = map.border_of_walls(&eye_at(0.0, 0.0), Vec2::X, 5.0).unwrap();
        assert_eq!(border.distance, 3.5);
        assert_eq!(border.normal, Vec2::X);
    }
}
