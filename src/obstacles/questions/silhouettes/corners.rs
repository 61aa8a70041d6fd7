//! The points at which the outline of a view can turn.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::{
    geometry::{Edge, Form, Lattice},
    grid::{Bounds, block_cells},
    obstacles::{Obstacles, questions::Viewpoint, shapes::tangent_points},
};

/// How far a line must pass the corner of a shape to be clear, as a multiple of the shape's slack.
const CORNER_CLEARANCE: f32 = 3.0;

/// How far a line must pass a point at which a circle crosses a shape, likewise.
const CROSSING_CLEARANCE: f32 = 8.0;

/// The index of the ground in a column of the heights.
pub(super) const GROUND: usize = 0;

/// The index of the top in a column of the heights.
pub(super) const LOW_WALL_TOPS: usize = 1;

impl Obstacles {
    /// The `wanted` corners of the walls in `area`, past which an exact line can turn from clear to
    /// blocked. `ends` are the cells in which the lines end.
    pub fn wall_corners(
        &self,
        from: &Viewpoint,
        ends: impl IntoIterator<Item = IVec2>,
        area: Bounds,
        wanted: impl Fn(Vec2) -> bool,
    ) -> Vec<Vec2> {
        let area = self.cast_area(from.position.cell, area);
        let mut corners = self.walls_seen(from, area).corners(area, &wanted);
        if self.lattice() != Lattice::Square {
            return corners;
        }

        // A line passes the walls at its own ends, so a neighbour's shadow begins at their corners,
        // also where the outline of the two walls together has none.
        for cell in std::iter::once(from.position.cell).chain(ends) {
            if self.is_wall(cell) {
                corners.extend(
                    corners_of_cell(Lattice::Square, cell).filter(|&corner| wanted(corner)),
                );
            }
        }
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
            let mut add = |ends: Edge| {
                corners.extend(ends.map(|end| (end, CORNER_CLEARANCE * placed.shape.slack)))
            };
            if let Form::Circle { centre, radius } = placed.shape.form
                && let Some(points) = tangent_points(eye, centre, radius)
            {
                add(points);
            }
            placed.shape.any_edge_in(area, |edge| {
                add(edge);
                false
            });
        });
        corners
    }

    /// The points at which a circle crosses the outlines in `area`. Each comes with how far a line
    /// must pass it to be clear.
    pub fn shape_crossings(&self, area: Bounds, centre: Vec2, radius: f32) -> Vec<(Vec2, f32)> {
        let area = self.lattice().ground_rect(area);
        let mut points = Vec::new();
        self.shapes.visit(area, |placed| {
            // Adds the points at which the circle meets the line that is `depth` from its centre,
            // square to `normal`.
            let mut cut_by = |normal: Vec2, depth: f32| {
                let half_chord = normal.perp() * (radius * radius - depth * depth).sqrt();
                for aside in [half_chord, -half_chord] {
                    let point = centre + normal * depth + aside;
                    // If the line misses the circle, the square root is not a number.
                    if point.is_finite() {
                        points.push((point, CROSSING_CLEARANCE * placed.shape.slack));
                    }
                }
            };

            // Two circles meet on a line that is square to the one between their centres.
            if let Form::Circle { centre: other, radius: other_radius } = placed.shape.form {
                let (normal, apart) = (other - centre).normalize_and_length();
                let depth =
                    (apart * apart + radius * radius - other_radius * other_radius) / (2.0 * apart);
                cut_by(normal, depth);
            }
            placed.shape.any_edge_in(area, |[a, b]| {
                let normal = (b - a).perp().normalize();
                cut_by(normal, normal.dot(a - centre));
                false
            });
        });
        points
    }

    /// All the points in `area` between whose directions the outline of a view is close to
    /// straight.
    pub fn outline_corners(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let mut corners = self.corners_of_tiles(from, area);
        corners.extend(self.outline_corners_of_shapes(from, area, 0.0));
        for layer in [GROUND, LOW_WALL_TOPS] {
            let of_ledges = self.corners_of_ledges(from, area, layer, usize::MAX);
            corners.extend(of_ledges.unwrap_or_default());
        }
        corners
    }

    /// The corners of the wall tiles and of their openings.
    pub(super) fn corners_of_tiles(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        let lattice = self.lattice();
        let mut corners = self.wall_corners(from, [], area, |_| true);
        if self.has_openings_in(area) {
            let windows = self
                .cast_area(from.position.cell, area)
                .iter()
                .filter(|&cell| self.openings.contains(cell));
            corners.extend(windows.flat_map(|cell| corners_of_cell(lattice, cell)));
        }
        // The eye's own cell is no wall to it, which makes corners of its own.
        corners.extend(corners_of_cell(lattice, from.position.cell));
        corners
    }

    /// The corners at which one `layer` of the heights steps down. Returns `None` if there are more
    /// than `most`.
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
            for cell in block_cells(block, cells & area.block_bits(block)) {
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

    /// The corners of the shapes. A circle gets as few as keep its outline within `error`, and with
    /// 0 the most.
    pub(super) fn outline_corners_of_shapes(
        &self,
        from: &Viewpoint,
        area: Bounds,
        error: f32,
    ) -> Vec<Vec2> {
        const LEAST_PIECES: f32 = 4.0;
        const MOST_PIECES: f32 = 48.0;

        let lattice = self.lattice();
        let eye = lattice.to_ground(from.position.point);
        let mut corners: Vec<_> =
            self.shape_corners(eye, area).iter().map(|&(corner, _)| corner).collect();

        self.shapes.visit(lattice.ground_rect(area), |placed| {
            let Form::Circle { centre, radius } = placed.shape.form else { return };
            // A chord across a small angle strays from its arc by `radius * angle² / 8`.
            let needed_pieces = TAU * (radius / (8.0 * error).max(1e-9)).sqrt();
            let pieces = needed_pieces.ceil().clamp(LEAST_PIECES, MOST_PIECES);

            let to_eye = eye - centre;
            let turn = Vec2::from_angle(TAU / pieces);
            let mut spoke = Vec2::X * radius;
            for _ in 0..pieces as u8 {
                // From outside, both halves of a circle lie in the same directions, so the near
                // half is enough.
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

fn corners_of_cell(lattice: Lattice, cell: IVec2) -> impl Iterator<Item = Vec2> {
    lattice.sides(cell).map(|[start, _]| start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::{Material, test_maps::*};

    #[test]
    fn a_circle_of_five_crosses_a_wall_three_away_at_four_to_each_side() {
        let mut map = Obstacles::default();
        map.shapes.set(&thin_wall([vec2(3.0, -9.0), vec2(3.0, 9.0)], Material::SOLID), true);

        let found = map.shape_crossings(Bounds::around(IVec2::ZERO, 6), Vec2::ZERO, 5.0);
        let mut points: Vec<_> = found.iter().map(|&(point, _)| point.round()).collect();
        points.sort_by(|a, b| a.y.total_cmp(&b.y));
        assert_eq!(points, [vec2(3.0, -4.0), vec2(3.0, 4.0)]);
    }
}
