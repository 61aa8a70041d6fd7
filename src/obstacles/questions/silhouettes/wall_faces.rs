//! Finds the nearest wall in each of many directions, where there are few walls.
//!
//! A ray through open ground crosses many cells before it meets anything. So it is faster to list the
//! faces that are turned to the eye once, and to test each direction against that list.
//!
//! ```text
//!            |#        Of the four sides of each wall, only those marked face the eye and lie open.
//!   @        |#
//! ```

use bevy::prelude::*;

use super::view_outline::Line;
use crate::{
    geometry::Lattice,
    grid::{Bounds, block_cells},
    obstacles::{Obstacles, questions::Viewpoint},
};

/// With more faces than this, rays are short, and it is faster to follow them.
const MOST_FACES: usize = 48;

/// Half the width of a face. Neighbours overlap a little, so that rounding leaves no crack between them.
const HALF_WIDTH: f32 = 0.5001;

/// One side of a wall tile, relative to the eye.
struct WallFace {
    line: Line,
    /// The axis along which the face runs, and where its middle is on that axis.
    along: Vec2,
    middle: f32,
}

pub(super) struct WallFaces(Vec<WallFace>);

impl WallFaces {
    /// The line of the first face that a ray meets within `reach`, or zero if there is none.
    pub fn nearest(&self, direction: Vec2, reach: f32) -> Line {
        let mut nearest = Line::ZERO;
        // Nearness is the inverse of distance, so the loop needs no division.
        let mut best_nearness = reach.recip();
        for face in &self.0 {
            let nearness = face.line.dot(direction);
            let off_middle = face.along.dot(direction) - face.middle * nearness;
            if (nearness > best_nearness) & (off_middle.abs() <= HALF_WIDTH * nearness) {
                best_nearness = nearness;
                nearest = face.line;
            }
        }
        nearest
    }
}

impl Obstacles {
    /// Lists the faces of the walls in `area` whose offsets from the eye are wanted. Returns `None` if there
    /// are many, or if the walls there are not all plain squares.
    pub(super) fn few_wall_faces(
        &self,
        from: &Viewpoint,
        area: Bounds,
        is_wanted: impl Fn(Vec2) -> bool,
    ) -> Option<WallFaces> {
        let bounds = self.bounds();
        let runs_into_solid_outside = !bounds.encloses(area) && self.walls.contains(bounds.min - 1);
        if self.lattice() != Lattice::Square || self.opening_count > 0 || runs_into_solid_outside {
            return None;
        }

        let own_cell = from.position.cell;
        let area = area.intersect(bounds);
        let mut faces = Vec::with_capacity(MOST_FACES + 2);
        if area.is_empty() {
            return Some(WallFaces(faces));
        }
        let walls = self.walls_seen(from, area);
        for block in area.blocks().iter() {
            for cell in block_cells(block, walls.block(block) & area.block_bits(block)) {
                let offset = cell.as_vec2() - from.position.point;
                if !is_wanted(offset) {
                    continue;
                }
                let away = (cell - own_cell).signum();
                for step in [away.with_y(0), away.with_x(0)] {
                    let before = cell - step;
                    if step == IVec2::ZERO || (before != own_cell && walls.contains(before)) {
                        continue;
                    }
                    let normal = step.as_vec2();
                    let distance = (offset.dot(normal) - 0.5).max(1e-9);
                    let along = normal.perp();
                    faces.push(WallFace {
                        line: normal / distance,
                        along,
                        middle: offset.dot(along),
                    });
                }
                if faces.len() > MOST_FACES {
                    return None;
                }
            }
        }
        Some(WallFaces(faces))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn the_nearest_face_is_where_a_ray_meets_a_wall() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut hit_count = 0;
        for _ in 0..200 {
            let mut random_row =
                || (0..12).map(|_| if rng.f32() < 0.1 { '#' } else { '.' }).collect::<String>();
            let rows: Vec<_> = (0..12).map(|_| random_row()).collect();
            let map = map_of(&rows.iter().map(String::as_str).collect::<Vec<_>>());
            let point = vec2(rng.f32(), rng.f32()) * 14.0 - 1.5;
            let from = eye_at(point.x, point.y);
            let faces = map.few_wall_faces(&from, map.bounds(), |_| true).unwrap();
            for _ in 0..10 {
                let direction = Vec2::from_angle(rng.f32() * 7.0);
                let by_ray = map.border_of_walls(&from, direction, 9.0);
                let by_faces = faces.nearest(direction, 9.0).dot(direction).recip();
                let distance = by_ray.map_or(f32::INFINITY, |border| border.distance);
                assert!(
                    by_faces.abs() == distance || (by_faces - distance).abs() < 1e-3,
                    "{by_faces} and {distance}"
                );
                hit_count += usize::from(by_ray.is_some());
            }
        }
        assert!(hit_count > 400, "{hit_count}");
    }
}
