use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::{
    geometry::{Edge, Form, Lattice},
    grid::{Bounds, block_tiles},
    obstacles::{Obstacles, questions::Viewpoint, shapes::tangent_points},
};

/// The two parts of a column of the heights.
pub(super) const GROUND: usize = 0;

pub(super) const LOW_WALL_TOPS: usize = 1;

impl Obstacles {
    /// The `wanted` corners of the walls in `area`, past which an exact line can turn from clear to blocked.
    /// `ends` are the cells of what it goes to.
    pub fn wall_corners(
        &self,
        from: &Viewpoint,
        ends: impl IntoIterator<Item = IVec2>,
        area: Bounds,
        wanted: impl Fn(Vec2) -> bool,
    ) -> Vec<Vec2> {
        let area = self.cast_area(from.position.cell, area);
        let mut corners = self.walls_seen(from, area).corners(area, &wanted);
        // A line passes the walls at its own ends, so a neighbour's shadow begins at their corners,
        // also where the outline of the two has none.
        let passed = std::iter::once(from.position.cell).chain(ends);
        let passed = passed.filter(|&cell| self.lattice() == Lattice::Square && self.is_wall(cell));
        let own = passed.flat_map(|cell| Lattice::Square.sides(cell).map(|side| side[0]));
        corners.extend(own.filter(|&corner| wanted(corner)));
        corners
    }

    /// The points at which a circle goes into a wall. `area` holds the circle, and is of squares.
    pub fn wall_crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> {
        self.walls.rim_crossings(area, centre, radius)
    }

    /// The ends of the shapes' edges in `area`, and the points at which circles end as seen from
    /// `eye`. Each comes with how far a line must pass it to be clear.
    pub fn shape_corners(&self, eye: Vec2, area: Bounds) -> Vec<(Vec2, f32)> {
        let area = self.lattice().ground_rect(area);
        let mut corners = Vec::new();
        self.shapes.visit(area, |placed| {
            let mut add =
                |ends: Edge| corners.extend(ends.map(|end| (end, 3.0 * placed.shape.slack)));
            if let Form::Circle { centre, radius } = placed.shape.form {
                tangent_points(eye, centre, radius).map(&mut add);
            }
            placed.shape.any_edge_in(area, |edge| {
                add(edge);
                false
            });
        });
        corners
    }

    /// The points at which a circle crosses the outlines in `area`, with their clearance likewise.
    pub fn shape_crossings(&self, area: Bounds, centre: Vec2, radius: f32) -> Vec<(Vec2, f32)> {
        let area = self.lattice().ground_rect(area);
        let mut points = Vec::new();
        self.shapes.visit(area, |placed| {
            // It takes the line that is `depth` from the centre, square to `normal`.
            let mut cut_by = |normal: Vec2, depth: f32| {
                let half_chord = normal.perp() * (radius * radius - depth * depth).sqrt();
                let ends = [half_chord, -half_chord].map(|aside| centre + normal * depth + aside);
                points.extend(
                    ends.into_iter()
                        .filter(|end| end.is_finite())
                        .map(|end| (end, 8.0 * placed.shape.slack)),
                );
            };
            if let Form::Circle { centre: other, radius: other_radius } = placed.shape.form {
                let (normal, apart) = (other - centre).normalize_and_length();
                cut_by(
                    normal,
                    (apart * apart + radius * radius - other_radius * other_radius) / (2.0 * apart),
                );
            }
            placed.shape.any_edge_in(area, |[a, b]| {
                let normal = (b - a).perp().normalize();
                cut_by(normal, normal.dot(a - centre));
                false
            });
        });
        points
    }

    /// All the points in `area` between whose directions the outline of a view is close to straight.
    pub fn outline_corners(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let mut corners = self.corners_of_tiles(from, area);
        corners.extend(self.outline_corners_of_shapes(from, area, 0.0));
        for layer in [GROUND, LOW_WALL_TOPS] {
            corners
                .extend(self.corners_of_ledges(from, area, layer, usize::MAX).unwrap_or_default());
        }
        corners
    }

    /// The same for the wall tiles and their openings alone.
    pub(super) fn corners_of_tiles(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let lattice = self.lattice();
        let mut corners = self.wall_corners(from, [], area, |_| true);
        if self.has_openings_in(area) {
            let windows = self
                .cast_area(from.position.cell, area)
                .iter()
                .filter(|&cell| self.openings.contains(cell));
            corners.extend(windows.flat_map(|cell| lattice.sides(cell).map(|side| side[0])));
        }
        // The eye's own cell is no wall to it, which makes corners of its own.
        corners.extend(lattice.sides(from.position.cell).map(|side| side[0]));
        corners
    }

    /// The same for the places where one `layer` of the heights steps down. It is `None` if they are more than `most`.
    pub(super) fn corners_of_ledges(
        &self,
        from: &Viewpoint,
        area: Bounds,
        layer: usize,
        most: usize,
    ) -> Option<Vec<Vec2>> {
        let lattice = self.lattice();
        let heights = &self.heights;
        let area = self.cast_area(from.position.cell, area);
        let mut corners = Vec::new();
        if area.is_empty() || !heights.is_near(area) {
            return Some(corners);
        }
        for block in area.blocks().iter() {
            let cells = match layer {
                GROUND => heights.raised_in(block),
                _ => heights.low_walls_in_block(block),
            };
            for cell in block_tiles(block, cells & area.block_bits(block)) {
                let height = heights.column(cell)[layer];
                for (side, &step) in lattice.steps().iter().enumerate() {
                    if height > heights.column(cell + step)[layer] {
                        corners.extend(lattice.side(cell, side));
                    }
                }
                if corners.len() > most {
                    return None;
                }
            }
        }
        Some(corners)
    }

    /// The same for shapes alone. A circle has as few corners as keep it within `error`.
    pub(super) fn outline_corners_of_shapes(
        &self,
        from: &Viewpoint,
        area: Bounds,
        error: f32,
    ) -> Vec<Vec2> {
        const MOST_PIECES: f32 = 48.0;
        let lattice = self.lattice();
        let ends = self.shape_corners(lattice.to_ground(from.position.point), area);
        let mut corners: Vec<_> = ends.iter().map(|end| end.0).collect();
        self.shapes.visit(lattice.ground_rect(area), |placed| {
            let Form::Circle { centre, radius } = placed.shape.form else { return };
            // Both halves of a circle lie in the same directions, so those of the near half do for both.
            let to_eye = lattice.to_ground(from.position.point) - centre;
            let pieces =
                (TAU * (radius / (8.0 * error).max(1e-9)).sqrt()).ceil().clamp(4.0, MOST_PIECES);
            let turn = Vec2::from_angle(TAU / pieces);
            let mut spoke = Vec2::X * radius;
            for _ in 0..pieces as u8 {
                if error == 0.0 || spoke.dot(to_eye) > 0.0 || to_eye.length() < radius {
                    corners.push(centre + spoke);
                }
                spoke = turn.rotate(spoke);
            }
        });
        corners
    }

    /// Visits each shape near a rectangle on the ground, with its height if it is low.
    #[cfg(feature = "render")]
    pub fn for_each_shape(
        &self,
        area: Rect,
        mut visit: impl FnMut(&crate::geometry::Shape, Option<f32>),
    ) {
        self.shapes.visit(area, |placed| visit(&placed.shape, placed.material.height));
    }
}
