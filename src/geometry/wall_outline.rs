//! The points on walls at which the outline of a view can bend.
//!
//! A shadow can begin or end only at a corner. On squares, the corners are found for a whole row of
//! the grid's lines at once, from the two rows of cells that meet there:
//!
//! ```text
//! above     . # # # . .
//!            +     + +        + is a corner. It is where the border between the two rows
//! below     . . . . # .       begins, ends, or has its wall change sides.
//! ```

use bevy::prelude::*;

use super::{Lattice, Walls};
use crate::grid::{Bounds, set_bits, span_bits};

/// A corner lies between two cells, so the 64 cells of a word have 63 corners between them.
const CORNERS_PER_WORD: i32 = 63;

impl Walls {
    /// The corners of the walls in `area` that are `wanted`, as points on the ground.
    pub(crate) fn corners(&self, area: Bounds, wanted: impl Fn(Vec2) -> bool) -> Vec<Vec2> {
        let area = area.intersect(self.bounds());
        if area.is_empty() {
            return Vec::new();
        }
        match self.lattice() {
            Lattice::Square => self.square_corners(area, wanted),
            Lattice::Hex => {
                let walls = area.iter().filter(|&cell| self.contains(cell));
                let corners =
                    walls.flat_map(|cell| Lattice::Hex.sides(cell).map(|[start, _]| start));
                corners.filter(|&corner| wanted(corner)).collect()
            }
        }
    }

    fn square_corners(&self, area: Bounds, wanted: impl Fn(Vec2) -> bool) -> Vec<Vec2> {
        let mut corners = Vec::new();
        for y in area.min.y..=area.max.y + 1 {
            for x in (area.min.x..=area.max.x + 1).step_by(CORNERS_PER_WORD as usize) {
                // Bit n of the result is the lower left corner of the cell (x + n, y).
                let below = self.word(ivec2(x - 1, y - 1));
                let above = self.word(ivec2(x - 1, y));
                let in_area = span_bits(0, (area.max.x + 1 - x).min(CORNERS_PER_WORD - 1));
                let found = corners_between(below, above) & in_area;

                let points = set_bits(found).map(|bit| ivec2(x + bit, y).as_vec2() - 0.5);
                corners.extend(points.filter(|&point| wanted(point)));
            }
        }
        corners
    }

    /// The points at which the faces of the walls in `area` cross a circle. The walls count as squares.
    pub(crate) fn rim_crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> + '_ {
        let walls = area.intersect(self.bounds()).iter().filter(|&cell| self.contains(cell));
        let normals = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        let faces = walls.flat_map(move |cell| normals.map(|normal| (cell.as_vec2(), normal)));
        faces.flat_map(move |(cell, normal)| face_crossings(cell, normal, centre, radius))
    }
}

/// The corners on the line between two rows of walls. Bit n is the point between the cells n and n + 1.
#[inline]
fn corners_between(below: u64, above: u64) -> u64 {
    let border = below ^ above;
    let begins_or_ends = border ^ (border >> 1);
    let goes_on = border & (border >> 1);
    let changes_sides = goes_on & (above ^ (above >> 1));
    begins_or_ends | changes_sides
}

/// The points at which a circle crosses the face of a square that has the outward `normal`.
#[inline]
fn face_crossings(
    cell: Vec2,
    normal: Vec2,
    centre: Vec2,
    radius: f32,
) -> impl Iterator<Item = Vec2> {
    let middle = cell + normal / 2.0;
    let along = normal.perp();
    let depth = (centre - middle).dot(normal);
    let shift = (centre - middle).dot(along);

    // This is NaN if the circle misses the line of the face, and then no point passes the filter.
    let half_chord = (radius * radius - depth * depth).sqrt();
    let shifts = [shift - half_chord, shift + half_chord].into_iter();
    shifts.filter(|shift| shift.abs() <= 0.5).map(move |shift| middle + along * shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_border_has_corners_where_it_begins_ends_or_changes_sides() {
        // This is the picture at the top of the file, mirrored, since bit 0 is written last.
        assert_eq!(corners_between(0b01_0000, 0b00_1110), 0b1_1001);
    }

    #[test]
    fn a_straight_wall_has_four_corners() {
        let walls = Walls::with_walls_at(uvec2(5, 3), [1, 2, 3].map(|x| ivec2(x, 1)));
        let expected = [vec2(0.5, 0.5), vec2(3.5, 0.5), vec2(0.5, 1.5), vec2(3.5, 1.5)];
        assert_eq!(walls.corners(walls.bounds(), |_| true), expected);
    }

    #[test]
    fn a_circle_through_a_wall_crosses_two_faces() {
        // The triangle with the sides 3, 4 and 5 puts a crossing at 4 along the upper face.
        let walls = Walls::with_walls_at(uvec2(9, 9), [ivec2(4, 3)]);
        let points: Vec<_> = walls.rim_crossings(walls.bounds(), vec2(0.0, 0.5), 5.0).collect();
        assert_eq!(points.len(), 2);
        assert!(points.contains(&vec2(4.0, 3.5)));
    }
}
