//! Reads triangles: as faces that stop lines, as the floor of a storey, and as the ground.

use bevy::prelude::*;

use super::{
    Reader,
    solid::{Triangle, heights_of},
    walls::{FLATNESS, join_walls},
};
use crate::{
    grid::Bounds,
    obstacles::shapes::{Fill, Span},
};

/// A surface that is this near to the floor height of a storey, in tiles, is its floor.
const FLOOR_TOLERANCE: f32 = 0.25;

/// The most cells that one collider is the floor or the ground of.
const MOST_CELLS: u64 = 1 << 22;

/// The plane of a triangle, unless that stands upright.
fn face_of([a, b, c]: Triangle) -> Option<Fill> {
    let normal = (b - a).cross(c - a);
    let longest =
        [b - a, c - b, a - c].map(|side| side.xy().length()).into_iter().fold(0.0, f32::max);
    // Twice the area of its footprint, over its longest side, is how wide that is.
    if normal.z.abs() > FLATNESS / 2.0 * longest {
        Some(Fill::Face { point: a.xy(), height: a.z, slope: -normal.xy() / normal.z })
    } else {
        None
    }
}

fn rect_around(points: impl IntoIterator<Item = Vec2>) -> Rect {
    points.into_iter().fold(Rect::EMPTY, |rect, point| rect.union_point(point))
}

impl Reader<'_, '_, '_> {
    /// Adds a mesh. Each triangle that is not upright becomes a shape, and the upright ones are
    /// joined into walls.
    pub(super) fn add_surface(&mut self, triangles: &[Triangle]) {
        let mut upright = Vec::new();
        for &triangle in triangles {
            let Some(fill) = face_of(triangle) else {
                upright.push(triangle);
                continue;
            };
            let footprint = triangle.map(Vec3::truncate);
            let [bottom, top] = heights_of(&triangle);
            if top - bottom <= FLOOR_TOLERANCE {
                self.add_floor(footprint, top);
            }
            self.add_outline(&footprint, Span { bottom, top, fill });
        }
        for (ends, span) in join_walls(upright) {
            self.add_outline(&ends, span);
        }
    }

    /// Makes a triangle the floor of an upper storey, if its top is at that storey's floor height.
    pub(super) fn add_floor(&mut self, footprint: [Vec2; 3], top: f32) {
        let is_upper_storey = self.site.space().stack.own > 0;
        if !is_upper_storey || top.abs() > FLOOR_TOLERANCE {
            return;
        }
        let area = self.cells_under(rect_around(footprint));
        if area.area() + self.reading.cells.floor.len() as u64 <= MOST_CELLS {
            let cells = self.centres_in(footprint, area);
            self.reading.cells.floor.extend(cells.into_iter().map(|(cell, _)| cell));
        }
    }

    /// Raises the ground to a height field. Returns false, and adds nothing, if that is too large
    /// or stands on its side.
    pub(super) fn add_ground(&mut self, triangles: &[Triangle]) -> bool {
        let rect = rect_around(triangles.iter().flatten().map(|point| point.xy()));
        let faces: Option<Vec<_>> = triangles.iter().map(|&triangle| face_of(triangle)).collect();
        let Some(faces) = faces else { return false };
        if self.cells_under(rect).area() > MOST_CELLS {
            return false;
        }

        self.reading.rect = self.reading.rect.union(rect);
        // Only the storey that has the height 0 gets the ground.
        let stack = &self.site.space().stack;
        if stack.at_height(0.0).is_some_and(|ground| ground.storeys_up != 0) {
            return true;
        }
        for (triangle, face) in triangles.iter().zip(faces) {
            let Fill::Face { point, height, slope } = face else { continue };
            let footprint = triangle.map(Vec3::truncate);
            let area = self.cells_under(rect_around(footprint));
            for (cell, centre) in self.centres_in(footprint, area) {
                let elevation = height + slope.dot(centre - point);
                if elevation > FLATNESS {
                    self.reading.cells.ground.push((cell, elevation));
                }
            }
        }
        true
    }

    /// The cells of the space whose centres may be in a rectangle.
    fn cells_under(&self, rect: Rect) -> Bounds {
        let space = self.site.space();
        let cells = space.layout.lattice().centres_in(rect, FLATNESS);
        if space.only_map().is_none() || space.layout.wraps() {
            return cells;
        }
        cells.intersect(space.layout.cells())
    }

    /// The cells of an area whose centres are in or on a triangle, each with its centre.
    fn centres_in(&self, [a, b, c]: [Vec2; 3], area: Bounds) -> Vec<(IVec2, Vec2)> {
        let lattice = self.site.space().layout.lattice();
        let turn = (b - a).perp_dot(c - a).signum();
        let is_inside = |centre: Vec2| {
            [[a, b], [b, c], [c, a]].into_iter().all(|[from, to]| {
                (to - from).perp_dot(centre - from) * turn >= -FLATNESS * from.distance(to)
            })
        };
        let centres = area.iter().map(|cell| (cell, lattice.to_ground(cell.as_vec2())));
        centres.filter(|&(_, centre)| is_inside(centre)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_has_a_slope_and_a_wall_has_no_face() {
        let ramp = [Vec3::ZERO, vec3(2.0, 0.0, 1.0), Vec3::Y];
        assert!(
            face_of(ramp)
                == Some(Fill::Face { point: Vec2::ZERO, height: 0.0, slope: vec2(0.5, 0.0) })
        );
        assert!(face_of([Vec3::ZERO, Vec3::X, Vec3::Z]).is_none());
    }
}
