//! The walls that shapes touch.
//!
//! Shadowcasting lets a line clip the corner of a wall. Such a line could slip past a thin door
//! that is set into that wall:
//!
//! ```text
//!   # # #---# # #      So for a line that is tested by cells, the walls and low walls that a shape
//!       ^   ^          touches are solid right to their corners. They are its *jambs*.
//! ```

use bevy::prelude::*;

use super::{LinePart, PlacedShape};
use crate::{
    geometry::{Edge, Shape},
    grid::Bounds,
    obstacles::{Aim, Blocker, BlockerKind, Obstacles, Viewpoint},
    space::MapPoint,
};

/// A shape that is wider than this many cells is taken to have jambs, with no look at the walls.
const WIDEST_SEARCH: i32 = 8;

/// How far from the centre of a wall a point is that lies just before its side, in steps.
const BEFORE_SIDE: f32 = 0.52;

/// How far from a line a shape can be whose jamb is on it.
pub(super) const JAMB_REACH: f32 = 1.2;

impl Obstacles {
    /// Whether some cells have a wall or a low wall.
    #[inline]
    pub(super) fn has_any_wall_in(&self, cells: Bounds) -> bool {
        let cells = cells.intersect(self.bounds());
        self.walls.has_any_in(cells) || self.heights.low_walls_in(cells).next().is_some()
    }

    /// False only if a shape has no jambs.
    #[inline]
    pub(super) fn may_have_jambs(&self, shape: &Shape) -> bool {
        let cells = self.lattice().cells_under(shape.rect).intersect(self.bounds());
        cells.size().max_element() > WIDEST_SEARCH || self.has_any_wall_in(cells)
    }

    /// The walls and low walls in `area` that a shape's outline touches.
    pub(super) fn jambs(&self, shape: &Shape, area: Bounds) -> impl Iterator<Item = IVec2> {
        let lattice = self.lattice();
        let cells = lattice.cells_under(shape.rect).intersect(area).intersect(self.bounds());
        let walls = self.walls.iter_in(cells).chain(self.heights.low_walls_in(cells));
        walls.filter(move |&cell| shape.touches_cell(lattice, cell))
    }

    /// How a jamb stops a line on the ground, if it does. It is compared with the line halfway
    /// across.
    pub(super) fn stop_at_jamb(
        &self,
        jamb: IVec2,
        from: &Viewpoint,
        to: &Aim,
        [start, end]: Edge,
        part: &LinePart,
    ) -> Option<Blocker> {
        if jamb == from.position.cell || jamb == to.cell {
            return None;
        }
        let lattice = self.lattice();
        let enter = lattice.entry(jamb, [start, end], 0.0)?;
        let leave = 1.0 - lattice.entry(jamb, [end, start], 0.0).unwrap_or(1.0 - enter);
        // The line's height halfway across the jamb, counting only what is between two shares.
        let height_between = |[first, last]: [f32; 2]| {
            let from_share = enter.max(first);
            let to_share = leave.max(enter).min(last);
            (from_share <= to_share).then(|| part.height_at(from_share.midpoint(to_share)))
        };

        let passing = from.passing(None);
        let height_among_walls = part.under_next.and_then(height_between);
        let kind =
            match height_among_walls.and_then(|height| self.wall_at(jamb, [height; 2], passing)) {
                Some(kind) => kind,
                None => self.rise_at(jamb, height_between(part.above_floor)?, passing, f32::MAX)?,
            };

        let wall = self.wall_blocker(from, Some(jamb), enter);
        if kind == BlockerKind::Wall {
            return Some(wall);
        }
        let entity = wall.entity.or_else(|| self.low_wall(jamb, passing)?.entity);
        Some(Blocker { kind, entity, ..wall })
    }

    /// The nearest jamb of a shape that stops a line. `part` is called only if there are any.
    #[inline]
    pub(super) fn first_jamb(
        &self,
        placed: &PlacedShape,
        from: &Viewpoint,
        to: &Aim,
        line: Edge,
        part: impl Fn() -> LinePart,
    ) -> Option<Blocker> {
        if !self.may_have_jambs(&placed.shape) {
            return None;
        }
        let part = part();
        let jambs = self.jambs(&placed.shape, to.area_from(from));
        Blocker::nearest(jambs.map(|jamb| self.stop_at_jamb(jamb, from, to, line, &part)))
    }

    /// Whether the aim is a wall with a side in plain view. The line to its centre may well run
    /// through the jamb next to it, which must not leave a hole in the face of a wall.
    pub(super) fn shows_a_side(&self, from: &Viewpoint, wall: &Aim) -> bool {
        let is_wall = |cell| self.is_wall_for(cell, from);
        let shows = |&step: &IVec2| {
            let point = wall.cell.as_vec2() + step.as_vec2() * BEFORE_SIDE;
            let cell = wall.cell + step;
            let before =
                Viewpoint { position: MapPoint { point, cell, rounding_error: 0.0 }, ..*from };
            // A point inside a solid shape would be seen, and would see out on the far side.
            let side = Aim { point, cell, is_stopped_by_its_place: true, ..*wall };
            !is_wall(cell)
                && self.first_hit(from, point).is_none()
                && (self.heights.is_flat() || self.first_rise_on_line(from, &side).is_none())
                && self.first_shape(from, &side, false).is_none()
                // A thin wall may lie right on that side.
                && self.is_clear_of_shapes(&before, wall, false)
        };
        is_wall(wall.cell) && self.lattice().neighbours().iter().any(shows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::{Material, test_maps::*};

    #[test]
    fn the_jambs_of_a_door_are_the_two_walls_that_it_touches() {
        let map = map_of(&[".....", "##.##", "....."]);
        let door = thin_wall([vec2(1.5, 1.0), vec2(2.5, 1.0)], Material::SOLID);
        let mut jambs: Vec<_> = map.jambs(&door.shape, map.bounds()).collect();
        jambs.sort_by_key(|cell| cell.x);
        assert_eq!(jambs, [ivec2(1, 1), ivec2(3, 1)]);
    }
}
