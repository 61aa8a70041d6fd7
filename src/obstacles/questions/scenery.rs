//! The obstacles of a space together with those of the storeys above and below it. Sight, light and
//! every query ask here.
//!
//! A line is given in the cells of the storey on which it *ends*. An eye on another storey is moved
//! into those cells, and keeps [how far up it is](Viewpoint::storeys_up).
//!
//! Most lines stay within one storey and come near no opening. Those are *flat*, and get the quick
//! tests of `flat_lines.rs`. All others follow a [`Course`].

use std::ops::Deref;

use bevy::prelude::*;

use super::{Aim, Blocker, Viewpoint, WallTest, course::Course};
use crate::{
    geometry::{USUAL_HEIGHT, lowered},
    grid::Bounds,
    obstacles::{NearbyObstacles, Obstacles},
    space::{PerSpace, SpaceId},
};

/// A line that comes this near to the next floor height counts as leaving its storey, since a
/// course is cut short there.
const CEILING_MARGIN: f32 = 0.01;

/// How far fog and light go through an opening or to another storey, along each axis.
pub(in crate::obstacles) const FURTHEST_COURSE: i32 = 128;

/// The obstacles of all the storeys of one place, as seen from one of them. It dereferences to the
/// obstacles of that one.
#[derive(Clone, Copy)]
pub(crate) struct Scenery<'a> {
    pub(in crate::obstacles) own: &'a Obstacles,
    all: &'a PerSpace<Obstacles>,
}

/// One storey of a [`Scenery`]. A space that is no storey has just one, at height 0.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct StoreyObstacles<'a> {
    pub obstacles: &'a Obstacles,
    pub floor_height: f32,
    /// Added to a cell of the scenery, it gives the cell of `obstacles`.
    pub offset: IVec2,
    /// The storey's obstacles are not known yet, so all of it is in the way.
    pub is_loading: bool,
}

impl PerSpace<Obstacles> {
    #[inline]
    pub fn scenery(&self, space: SpaceId) -> Scenery<'_> {
        Scenery { own: &self[space], all: self }
    }
}

impl Deref for Scenery<'_> {
    type Target = Obstacles;

    #[inline]
    fn deref(&self) -> &Obstacles {
        self.own
    }
}

impl<'a> Scenery<'a> {
    #[inline]
    pub fn own_storey(self) -> &'a Obstacles {
        self.own
    }

    #[inline]
    pub(in crate::obstacles) fn storey_count(self) -> usize {
        self.stack.storeys.len().max(1)
    }

    /// The storey with an index, which counts from the lowest.
    #[inline]
    pub(in crate::obstacles) fn storey(self, index: usize) -> StoreyObstacles<'a> {
        match self.own.stack.storeys.get(index) {
            Some(storey) => StoreyObstacles {
                obstacles: &self.all[storey.space],
                floor_height: storey.floor_height,
                offset: storey.offset,
                is_loading: storey.is_loading && storey.storeys_up != 0,
            },
            None => StoreyObstacles {
                obstacles: self.own,
                floor_height: 0.0,
                offset: IVec2::ZERO,
                is_loading: false,
            },
        }
    }

    /// Whether a test holds for some cells, on its own storey or at the same place on another.
    #[inline(always)]
    fn any_storey(self, cells: Bounds, test: impl Fn(&Obstacles, Bounds) -> bool) -> bool {
        test(self.own, cells)
            || self.stack.has_others()
                && self
                    .stack
                    .others()
                    .any(|other| test(&self.all[other.space], cells.shifted(other.offset)))
    }

    /// A rectangle around the cells that lines must look at on any storey.
    pub(in crate::obstacles) fn bounds_of_all(self) -> Bounds {
        let mut bounds = self.bounds();
        for other in self.stack.others() {
            bounds = bounds.union(self.all[other.space].bounds().shifted(-other.offset));
        }
        bounds
    }

    /// Whether a line from an eye that is never above `height` stays within this storey, and meets
    /// nothing of another.
    fn keeps_to_own_storey(self, from: &Viewpoint, height: f32) -> bool {
        let own = self.stack.own;
        let floor_height = self.stack.floor_height();
        let next = self.stack.storeys.get(own + 1);
        let is_under_next = next
            .is_none_or(|next| height < lowered(next.floor_height - floor_height) - CEILING_MARGIN);
        // A hill or a low wall of a lower storey can rise into this one.
        let reaches_up = |lower: StoreyObstacles| {
            lowered(lower.floor_height + lower.obstacles.heights.highest) > floor_height
        };
        from.storeys_up == 0
            && is_under_next
            && !(0..own).map(|index| self.storey(index)).any(reaches_up)
    }

    /// Whether the lines from an eye to all the tiles of this storey stay within this storey.
    pub(in crate::obstacles) fn do_tiles_keep_to_own_storey(self, from: &Viewpoint) -> bool {
        let eye = self.ground(from.position.cell) + from.height;
        !self.stack.has_others()
            || self.keeps_to_own_storey(from, eye.max(self.heights.highest + USUAL_HEIGHT))
    }

    #[inline]
    fn stays_on_storey(self, from: &Viewpoint, to: &Aim) -> bool {
        if !self.stack.has_others() {
            return true;
        }
        let [start, end] = self.own.line_heights(from, to);
        self.keeps_to_own_storey(from, start.max(end))
    }

    #[inline]
    fn is_flat(self, from: &Viewpoint, to: &Aim) -> bool {
        !self.has_depth()
            || self.stays_on_storey(from, to) && !self.has_openings_in(to.area_from(from))
    }

    /// The test of walls, floors and heights from cell to cell, at any range. It agrees with a
    /// cast.
    pub fn is_cell_open(self, from: &Viewpoint, to: &Aim) -> bool {
        if from.wall_test == WallTest::Skipped {
            true
        } else if self.is_flat(from, to) {
            self.own.is_open_by_cells(from, to)
        } else {
            Course::new(self, from, to).is_open_by_cells()
        }
    }

    /// The test of shapes that goes with [`Self::is_cell_open`]. It agrees with
    /// [`Self::drop_cells_behind_shapes`].
    #[inline]
    pub fn passes_shapes(self, from: &Viewpoint, to: &Aim) -> bool {
        if from.wall_test == WallTest::Skipped || !self.has_shapes_anywhere() {
            true
        } else if self.stays_on_storey(from, to) {
            self.shapes.is_empty() || self.is_clear_of_shapes(from, to, true)
        } else {
            Course::new(self, from, to).first_shape(true).is_none()
        }
    }

    /// The test of everything along the exact line.
    #[inline]
    pub fn is_line_clear(self, from: &Viewpoint, to: &Aim) -> bool {
        if self.is_flat(from, to) {
            self.own.is_flat_line_clear(from, to)
        } else {
            Course::new(self, from, to).is_clear_exactly()
        }
    }

    /// The nearest thing in the way, by the viewpoint's own test.
    pub fn first_blocker(self, from: &Viewpoint, to: &Aim) -> Option<Blocker> {
        if from.wall_test == WallTest::Skipped {
            None
        } else if self.is_flat(from, to) {
            self.own.first_blocker_on_flat_line(from, to)
        } else {
            Course::new(self, from, to).first_blocker()
        }
    }

    /// Whether a point of a target's disc is on the same side of every shape as its centre, on each
    /// storey that the target reaches into.
    pub fn is_joined_to_centre(self, from: &Viewpoint, point: Vec2, centre: &Aim) -> bool {
        if !self.own.is_joined_to_centre(from, point, centre) {
            return false;
        }

        for index in self.stack.own + 1..self.storey_count() {
            let storey = self.storey(index);
            let [_, top] = self.heights_of_ends(from, centre);
            let reaches_storey = lowered(storey.floor_height) <= top;
            if !reaches_storey {
                break;
            }

            let offset = storey.offset;
            let from = Viewpoint { position: from.position.shifted(offset), ..*from };
            if !storey.obstacles.is_joined_to_centre(
                &from,
                point + offset.as_vec2(),
                &centre.shifted(offset),
            ) {
                return false;
            }
        }
        true
    }

    /// False only if nothing can hide the top of a target and leave a lower part of it in view.
    #[inline]
    pub fn may_show_lower_part(self, from: &Viewpoint, to: &Aim) -> bool {
        self.shapes.may_have_openings || !self.is_flat(from, to)
    }

    /// The heights at which a line starts and ends, including the floor heights of their storeys.
    pub fn heights_of_ends(self, from: &Viewpoint, to: &Aim) -> [f32; 2] {
        Course::new(self, from, to).heights
    }

    /// The extra range that haze uses up on the way. It is the same in both directions.
    #[inline]
    pub fn haze_between(self, from: &Viewpoint, to: &Aim) -> f32 {
        if self.is_screen_flat(to.area_from(from)) {
            self.own.haze_on_flat_line(from, to.cell)
        } else {
            Course::new(self, from, to).haze()
        }
    }

    /// If foliage hides the end of a line, the nearest cell that is in the way, with its entity.
    #[inline]
    pub fn foliage_between(self, from: &Viewpoint, to: &Aim) -> Option<(IVec2, Entity)> {
        if self.is_screen_flat(to.area_from(from)) {
            self.own.foliage_on_flat_line(from, to.cell)
        } else {
            Course::new(self, from, to).foliage()
        }
    }

    /// Whether the haze and the foliage in an area are the same at every height.
    #[inline]
    pub fn is_screen_flat(self, area: Bounds) -> bool {
        !self.stack.has_others() && !self.haze.has_tops_in(area)
    }

    #[inline]
    pub fn has_haze(self) -> bool {
        self.any_storey(Bounds::EMPTY, |storey, _| !storey.haze.is_empty())
    }

    #[inline]
    pub fn has_foliage(self) -> bool {
        self.any_storey(Bounds::EMPTY, |storey, _| !storey.haze.foliage.is_empty())
    }

    #[inline]
    fn has_shapes_anywhere(self) -> bool {
        self.any_storey(Bounds::EMPTY, |storey, _| !storey.shapes.is_empty())
    }

    #[inline]
    pub fn has_shapes_in(self, area: Bounds) -> bool {
        self.any_storey(area, |storey, area| storey.shapes.is_near(area))
    }

    /// Which kinds of obstacle are in or just around `area`, on any storey.
    #[inline]
    pub fn near(self, area: Bounds) -> NearbyObstacles {
        NearbyObstacles {
            has_haze: self.any_storey(area, |storey, area| storey.haze.is_near(area)),
            has_foliage: self.any_storey(area, |storey, area| storey.haze.foliage.is_near(area)),
            has_shapes: self.has_shapes_in(area),
        }
    }

    /// Whether something that is not a plain wall may be in the way in or just around `area`.
    pub fn has_more_than_walls_in(self, area: Bounds) -> bool {
        self.stack.has_others()
            || self.has_openings_in(area)
            || self.shapes.is_near(area)
            || self.heights.is_near(area)
    }

    /// Whether a cell is near enough for the cast from `from` to say if it is open.
    #[inline]
    pub fn is_within_cast(self, from: IVec2, cell: IVec2) -> bool {
        self.cast_limits(from).contains(cell)
            && (!self.has_depth() || Bounds::around(from, FURTHEST_COURSE).contains(cell))
    }

    /// Whether a cast over `area` may stop short of its edge.
    #[inline]
    pub fn cuts_cast_short(self, from: IVec2, area: Bounds) -> bool {
        self.is_past_furthest_cast(from, area)
            || self.has_depth() && area.size().x > 2 * FURTHEST_COURSE
    }

    /// False only if a cast over these cells has the same result as in the update before.
    #[inline(always)]
    pub fn have_casts_changed_in(self, cells: Bounds) -> bool {
        self.any_storey(cells, |storey, cells| {
            storey.changed_walls.touches(cells) || storey.have_bounds_changed_in(cells)
        })
    }

    /// False only if no shape, haze, foliage or brush came, went or changed on these cells in this update.
    #[inline]
    pub fn have_shapes_or_screens_changed_in(self, cells: Bounds) -> bool {
        self.any_storey(cells, |storey, cells| {
            storey.changed_screens.touches(cells) || storey.shapes.has_changed_in(cells)
        })
    }

    /// False only if no wall, height, floor or shape changed on these cells in this update.
    #[inline]
    pub fn has_changed_in(self, cells: Bounds) -> bool {
        self.any_storey(cells, Obstacles::has_changed_in)
    }
}
