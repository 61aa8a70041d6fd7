//! What the obstacles of one storey hide along a [flat](super::scenery) line.
//!
//! Each test here asks the walls, the heights and the shapes in turn. Most viewers read the walls
//! where they are stored. A viewer that passes some walls, such as its own body, gets a copy
//! without them.

use std::borrow::Cow;

use bevy::prelude::*;

use super::{Aim, Blocker, BlockerKind, Viewpoint, WallTest};
use crate::{
    geometry::{Hit, Metric, Walls},
    grid::Bounds,
    obstacles::Obstacles,
    space::MapPoint,
};

/// To crop a larger area out of the walls of a world is slower than to copy all that is loaded.
const LARGEST_CROP: u64 = 1 << 20;

impl Obstacles {
    /// The test of walls and heights from cell to cell. One and the same line must pass both.
    pub(in crate::obstacles) fn is_open_by_cells(&self, from: &Viewpoint, to: &Aim) -> bool {
        let walls = self.walls_towards(from, to.cell);
        let origin = from.position.cell;
        if self.heights.is_flat() {
            return walls.line_of_sight(origin, to.cell);
        }

        // A wall is seen if any part of it is.
        if origin != to.cell && walls.contains(to.cell) {
            return walls.line_of_sight(origin, to.cell)
                && self.first_rise_by_cells(from, to).is_none()
                && self.shows_part_of_wall(from, to, &walls);
        }

        let is_side_open = |side| {
            walls.is_side_clear(origin, to.cell, side)
                && self.first_rise_on_side(from, to, side).is_none()
        };
        (is_side_open(0) || is_side_open(1)) && self.high_ground(from, to).is_none()
    }

    /// The test of everything along the exact line.
    #[inline]
    pub(in crate::obstacles) fn is_flat_line_clear(&self, from: &Viewpoint, to: &Aim) -> bool {
        self.first_wall_on_line(from, to).is_none()
            && (self.shapes.is_empty() || self.is_clear_of_shapes(from, to, false))
            && (self.heights.is_flat() || self.first_rise_on_line(from, to).is_none())
    }

    /// Whether a point of a target's disc is on the same side of every shape as its centre, so that
    /// a disc which pokes through a thin wall is not seen.
    pub(in crate::obstacles) fn is_joined_to_centre(
        &self,
        from: &Viewpoint,
        point: Vec2,
        centre: &Aim,
    ) -> bool {
        let rim = MapPoint { point, cell: self.lattice().cell_at(point), rounding_error: 0.0 };
        let middle = MapPoint { point: centre.point, cell: centre.cell, rounding_error: 0.0 };
        // The tests below pass the viewer's own shape, and the target's.
        let eye_on = |position| Viewpoint {
            height: Self::ABOVE_ALL,
            owner: from.owner,
            sees_through: from.sees_through,
            ..Viewpoint::at(position)
        };

        // The way in finds one-way lines and jambs.
        let to_middle = Aim { height: Some(Self::ABOVE_ALL), ..*centre };
        if !self.shapes.is_empty() && !self.is_clear_of_shapes(&eye_on(rim), &to_middle, true) {
            return false;
        }
        // The way out finds a point that is in a shape.
        self.first_shape_entered(&eye_on(middle), rim, centre.owner).is_none()
            && !self.ends_on_shape(from, point, centre)
    }

    /// A height at which no low shape blocks.
    pub(in crate::obstacles) const ABOVE_ALL: f32 = 1e7;

    /// The nearest thing in the way, by the viewpoint's own test.
    pub(in crate::obstacles) fn first_blocker_on_flat_line(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        let lattice = self.lattice();
        let (wall, rise) = match from.wall_test {
            WallTest::Skipped => return None,
            WallTest::Cells => {
                let rise = self.first_rise_by_cells(from, to);
                // A wall on one side of a tie and a rise on the other block only together.
                let is_pinched = rise.is_none() && !self.is_open_by_cells(from, to);
                (self.first_wall_by_cells(from, to, is_pinched), rise)
            }
            WallTest::Exact => {
                let share = |hit: Hit| hit.share(lattice, from.position.point, to.point);
                let wall = self
                    .first_wall_on_line(from, to)
                    .map(|hit| self.wall_blocker(from, Some(hit.tile), share(hit)));
                (wall, self.first_rise_on_line(from, to))
            }
        };
        Blocker::nearest([wall, rise, self.first_shape(from, to, !from.is_exact())])
    }

    /// Where the exact line to a point first meets a wall.
    #[inline]
    pub(in crate::obstacles) fn first_hit(&self, from: &Viewpoint, point: Vec2) -> Option<Hit> {
        let cell = self.walls.lattice().cell_at(point);
        self.walls_towards(from, cell).trace(from.position.point, point)
    }

    /// The first wall on the exact line. A tile that the aim lies on is no wall to it, and hides
    /// nothing further on.
    #[inline]
    fn first_wall_on_line(&self, from: &Viewpoint, to: &Aim) -> Option<Hit> {
        let hit = self.first_hit(from, to.point)?;
        let is_own = hit.tile == to.cell || to.own_tiles.contains_cell(hit.tile, self.grid_shape);
        if is_own && !to.is_stopped_by_its_place { None } else { Some(hit) }
    }

    /// If walls hide a cell, the nearest one that the line to its centre touches. With
    /// `is_pinched`, it is enough that they help heights to hide the cell.
    fn first_wall_by_cells(&self, from: &Viewpoint, to: &Aim, is_pinched: bool) -> Option<Blocker> {
        let walls = self.walls_towards(from, to.cell);
        let origin = from.position.cell;
        if !is_pinched && walls.line_of_sight(origin, to.cell) {
            return None;
        }
        let steps_to =
            |cell: IVec2| Metric::Chebyshev.length(walls.lattice(), (cell - origin).as_vec2());
        let cell = walls.first_wall_between(origin, to.cell);
        let share = match cell {
            // The face of the wall is half a step before its centre.
            Some(cell) => (steps_to(cell) - 0.5) / steps_to(to.cell),
            None => 1.0,
        };
        Some(self.wall_blocker(from, cell, share))
    }

    /// Describes the wall on a cell, which may stand for ground that is not loaded.
    pub(in crate::obstacles) fn wall_blocker(
        &self,
        from: &Viewpoint,
        cell: Option<IVec2>,
        share: f32,
    ) -> Blocker {
        let entity = cell.and_then(|cell| self.wall_entity(cell, from));
        let is_missing = entity.is_none() && cell.is_some_and(|cell| !self.is_loaded(cell));
        Blocker {
            kind: if is_missing { BlockerKind::Unloaded } else { BlockerKind::Wall },
            share,
            space: None,
            cell,
            entity,
        }
    }

    /// The walls between a viewer and a cell, as they are to that viewer.
    #[inline]
    pub(in crate::obstacles) fn walls_towards(
        &self,
        from: &Viewpoint,
        cell: IVec2,
    ) -> Cow<'_, Walls> {
        let own_cell = from.position.cell;
        self.walls_seen(from, Bounds::new(own_cell.min(cell), own_cell.max(cell)))
    }

    /// Whether the walls in and around `area` are the same to a viewer as to any other.
    #[inline]
    pub(in crate::obstacles) fn has_usual_walls(&self, from: &Viewpoint, area: Bounds) -> bool {
        from.own_tiles.is_empty()
            && !self.is_buried(from.position.cell)
            && !self.may_see_through(from, area.grown(1))
    }

    /// The walls in and around `area`, as they are to one viewer.
    #[inline]
    pub(in crate::obstacles) fn walls_seen(
        &self,
        from: &Viewpoint,
        area: Bounds,
    ) -> Cow<'_, Walls> {
        if self.has_usual_walls(from, area) {
            Cow::Borrowed(&self.walls)
        } else {
            Cow::Owned(self.walls_of_its_own(from, area.grown(1)))
        }
    }

    #[cold]
    fn walls_of_its_own(&self, from: &Viewpoint, area: Bounds) -> Walls {
        let is_buried = self.is_buried(from.position.cell);
        let area = if is_buried {
            Bounds::around(from.position.cell, 1)
        } else {
            area.intersect(self.bounds())
        };
        // A long line can span far more of a world than is loaded.
        let is_huge = area.area() > LARGEST_CROP && self.walls.dense(area).is_none();
        let mut walls = if is_huge { self.walls.clone() } else { self.walls.cropped(area) };
        self.open_for(from, area, &mut walls);
        walls
    }

    /// Fills `walls` with the part of the walls that a cast needs, as they are to one viewer.
    #[inline(never)]
    pub(in crate::obstacles) fn copy_window(
        &self,
        from: &Viewpoint,
        window: Bounds,
        walls: &mut Walls,
    ) {
        let cell = from.position.cell;
        let area = if self.is_buried(cell) {
            Bounds::around(cell, 1)
        } else {
            self.cast_area(cell, window)
        };
        self.walls.crop_into(area, walls);
        self.open_for(from, area, walls);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn both_tests_stop_a_line_at_the_face_of_a_wall() {
        let map = map_of(&["..#.."]);
        for wall_test in [WallTest::Cells, WallTest::Exact] {
            let eye = Viewpoint { wall_test, ..eye_at(0.0, 0.0) };
            let blocker = map.first_blocker_on_flat_line(&eye, &Aim::tile(ivec2(4, 0))).unwrap();
            assert_eq!(blocker.cell, Some(ivec2(2, 0)));
            assert_near(blocker.share, 1.5 / 4.0);
            // The wall itself is seen.
            assert!(map.first_blocker_on_flat_line(&eye, &Aim::tile(ivec2(2, 0))).is_none());
        }
    }
}
