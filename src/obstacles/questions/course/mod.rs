//! A line of sight in three dimensions: through openings, over walls and between storeys.
//!
//! ```text
//!   5 |  @ .                      The eye @ is on a balcony. Its line crosses the floor height
//!   3 | ====  ' x                 at x, which is open air. From there on it is in the storey
//!   1 |           ' .  t          below, and meets that storey's walls.
//!   0 | =================
//! ```
//!
//! The floor heights between its ends cut it into one part for each storey. Where each cut lies is
//! worked out once, and all tests go by that, so that rounding leaves no crack between a wall and a
//! floor. A *lid* is whatever stops a line at such a cut: a floor, a wall or a hill.
//!
//! `by_cells.rs` and `exact.rs` have the two tests of a line, and `screens.rs` its haze and
//! foliage. `scan.rs` is the fast form of the test by cells, for all the tiles around an eye. This
//! file has what they share.

mod by_cells;
mod exact;
mod scan;
mod screens;

use bevy::prelude::*;

use super::{Aim, Blocker, BlockerKind, Scenery, Viewpoint, scenery::StoreyObstacles};
use crate::{
    geometry::{USUAL_HEIGHT, cell_top, lowered},
    grid::Bounds,
    obstacles::{Material, Passing, shapes::LinePart},
};

pub(in crate::obstacles) use scan::CourseScan;

/// An eye or a target that would reach through a floor ends this far under it.
const HEADROOM: f32 = 1.0 / 1024.0;

/// An eye or a target that is this near to a floor height reaches it.
const FLOOR_MARGIN: f32 = 1e-4;

/// One line of sight, with the heights and the storeys of its ends.
pub(in crate::obstacles) struct Course<'a> {
    scenery: Scenery<'a>,
    from: &'a Viewpoint,
    to: &'a Aim,
    /// The heights of its start and its end, including the floor heights of their storeys.
    pub heights: [f32; 2],
    /// The indices of the storeys in which its start and its end lie.
    storeys: [usize; 2],
    /// The index of the storey that the eye stands on.
    home: usize,
}

/// Something in the way, in the cells of the scenery.
#[derive(Clone, Copy)]
struct Stop {
    kind: BlockerKind,
    storey: usize,
    cell: IVec2,
    share: f32,
}

impl Scenery<'_> {
    /// Returns how high something reaches that is `height` above its ground, and the storey in
    /// which it ends.
    #[inline]
    fn reach_of(self, storey: usize, cell: IVec2, height: f32) -> (f32, usize) {
        let own = self.storey(storey);
        let ground = own.floor_height + own.obstacles.ground(cell + own.offset);
        let top = ground + height;
        let mut reached = storey;
        while reached + 1 < self.storey_count() {
            let above = self.storey(reached + 1);
            if top < above.floor_height - FLOOR_MARGIN {
                break;
            }
            let is_ceiling = above.is_loading || !above.obstacles.is_air(cell + above.offset);
            if is_ceiling && above.floor_height > ground {
                return (above.floor_height - HEADROOM, reached);
            }
            reached += 1;
        }
        (top, reached)
    }
}

impl<'a> Course<'a> {
    #[inline]
    pub fn new(scenery: Scenery<'a>, from: &'a Viewpoint, to: &'a Aim) -> Self {
        let home = scenery.stack.own.saturating_add_signed(from.storeys_up.into());
        let height = to.height.unwrap_or_else(|| {
            let ground = scenery.ground(to.cell);
            cell_top([ground, scenery.top(to.cell, from.passing(None))]) - ground
        });
        let (start, first) = scenery.reach_of(home, from.position.cell, from.height);
        let (end, last) = scenery.reach_of(scenery.stack.own, to.cell, height);
        Self { scenery, from, to, heights: [start, end], storeys: [first, last], home }
    }

    /// A course with the heights that all courses to level tiles have, whatever is on the tile of
    /// `to`.
    fn to_level_ground(scenery: Scenery<'a>, from: &'a Viewpoint, to: &'a Aim) -> Self {
        let mut course = Self::new(scenery, from, to);
        course.heights[1] = scenery.floor_height() + USUAL_HEIGHT;
        course.storeys[1] = scenery.stack.own;
        course
    }

    #[inline]
    fn height_at(&self, share: f32) -> f32 {
        self.heights[0] + (self.heights[1] - self.heights[0]) * share
    }

    /// The storeys whose floor heights the line crosses, lowest first.
    #[inline]
    fn crossed_floors(&self) -> std::ops::Range<usize> {
        let [first, last] = self.storeys;
        first.min(last) + 1..first.max(last) + 1
    }

    /// The share of the way at which the line crosses the floor height of a storey.
    #[inline]
    fn crossing_of(&self, storey: usize) -> f64 {
        let [start, end] = self.heights.map(f64::from);
        let floor_height = f64::from(self.scenery.storey(storey).floor_height);
        ((floor_height - start) / (end - start)).clamp(0.0, 1.0)
    }

    /// The shares between which the line is not below the floor height of a storey.
    fn shares_above(&self, storey: usize) -> Option<[f32; 2]> {
        match self.storeys.map(|end| end >= storey) {
            [true, true] => Some([0.0, 1.0]),
            [true, false] => Some([0.0, self.crossing_of(storey) as f32]),
            [false, true] => Some([self.crossing_of(storey) as f32, 1.0]),
            [false, false] => None,
        }
    }

    /// The part of the line that one storey has, if the line ever gets so high.
    fn part_on(&self, storey: usize) -> Option<LinePart> {
        let above_floor @ [first, last] = self.shares_above(storey)?;
        let [starts_higher, ends_higher] = self.storeys.map(|end| end > storey);
        let under_next = match (starts_higher, ends_higher) {
            (true, true) => None,
            (true, false) => Some([self.crossing_of(storey + 1) as f32, last]),
            (false, true) => Some([first, self.crossing_of(storey + 1) as f32]),
            (false, false) => Some(above_floor),
        };
        let floor_height = self.scenery.storey(storey).floor_height;
        Some(LinePart {
            heights: self.heights.map(|end| end - floor_height),
            above_floor,
            under_next,
        })
    }

    /// A rectangle around the cells that the line must look at.
    #[inline]
    fn area(&self) -> Bounds {
        // An eye can be buried in ground that is not loaded, beyond all bounds.
        let eye = self.from.position.cell;
        let home = self.scenery.storey(self.home);
        let bounds = self.scenery.bounds_of_all();
        if home.obstacles.is_buried(eye + home.offset) {
            bounds.union(Bounds::around(eye, 1))
        } else {
            bounds
        }
    }

    /// How a wall of a storey stops a line that crosses its cell from one height to another.
    #[inline]
    fn wall_on(
        storey: StoreyObstacles,
        cell: IVec2,
        heights: [f32; 2],
        passing: Passing,
    ) -> Option<BlockerKind> {
        if storey.is_loading {
            return Some(BlockerKind::Unloaded);
        }
        let heights = heights.map(|height| height - storey.floor_height);
        storey.obstacles.wall_at(cell + storey.offset, heights, passing)
    }

    /// The ground or the low wall that fills a cell at a height, with its storey. It looks at the
    /// storey `highest` and at all below that, since a hill may rise past the next floor height.
    #[inline]
    fn rise_on(
        &self,
        highest: usize,
        cell: IVec2,
        height: f32,
        passing: Passing,
    ) -> Option<(BlockerKind, usize)> {
        for index in (0..=highest).rev() {
            let StoreyObstacles { obstacles, floor_height, offset, .. } =
                self.scenery.storey(index);
            let height = (height - floor_height).max(0.0);
            if height >= obstacles.heights.highest {
                continue;
            }
            let overlooked = if index == self.home {
                obstacles.overlooked_ground(self.from.position.cell + offset)
            } else {
                0.0
            };
            if let Some(kind) = obstacles.rise_at(cell + offset, height, passing, overlooked) {
                return Some((kind, index));
            }
        }
        None
    }

    /// What is on a cell at a height that lies in some storey, and the storey that has it.
    #[inline]
    fn solid_on(
        &self,
        storey: usize,
        cell: IVec2,
        height: f32,
        passing: Passing,
    ) -> Option<(BlockerKind, usize)> {
        match Self::wall_on(self.scenery.storey(storey), cell, [height; 2], passing) {
            Some(kind) => Some((kind, storey)),
            None => self.rise_on(storey, cell, height, passing),
        }
    }

    /// The wall on a cell of a storey with that storey's floor height, if nothing else there can be
    /// in a line's way.
    #[inline]
    fn lone_wall_on(
        &self,
        storey: usize,
        cell: IVec2,
        passing: Passing,
    ) -> Option<(Material, f32)> {
        let is_bare = |index| {
            let StoreyObstacles { obstacles, offset, .. } = self.scenery.storey(index);
            obstacles.heights.is_flat() || obstacles.heights.column(cell + offset) == [0.0; 2]
        };
        let own = self.scenery.storey(storey);
        let wall = own.obstacles.only_wall(cell + own.offset)?;
        if passing.passes(wall) || !(0..=storey).all(is_bare) {
            return None;
        }
        Some((wall.material, own.floor_height))
    }

    /// What keeps a line from crossing the floor height of a storey on a cell, and the storey that
    /// has it.
    #[inline]
    fn lid_on(&self, storey: usize, cell: IVec2, passing: Passing) -> Option<(BlockerKind, usize)> {
        let upper = self.scenery.storey(storey);
        if !upper.is_loading && upper.obstacles.has_floor(cell + upper.offset) {
            return Some((BlockerKind::Floor, storey));
        }
        for index in [storey, storey - 1] {
            // No opening reaches so high, so any wall counts.
            if let Some(kind) =
                Self::wall_on(self.scenery.storey(index), cell, [f32::MAX; 2], passing)
            {
                let kind = if kind == BlockerKind::Lintel { BlockerKind::Wall } else { kind };
                return Some((kind, index));
            }
        }
        self.rise_on(storey - 1, cell, upper.floor_height - HEADROOM, passing)
    }

    /// With `HighGround`, returns a stop if the line ends on ground that is too high to be seen.
    #[inline]
    fn high_ground(&self) -> Option<Stop> {
        let eye = self.heights[0] - self.scenery.stack.floor_height();
        let highest = self.scenery.highest_ground(eye, self.to.height);
        (lowered(self.scenery.ground(self.to.cell)) > highest).then_some(Stop {
            kind: BlockerKind::HighGround,
            storey: self.scenery.stack.own,
            cell: self.to.cell,
            share: 1.0,
        })
    }

    /// The nearest thing in the way, by the viewpoint's own test.
    pub fn first_blocker(&self) -> Option<Blocker> {
        let is_exact = self.from.is_exact();
        let stop = if is_exact { self.first_stop_exactly() } else { self.first_stop_by_cells() };
        Blocker::nearest([stop.map(|stop| self.blocker(stop)), self.first_shape(!is_exact)])
    }

    /// Turns a stop into a blocker, which has an entity and is in the cells of its own storey.
    fn blocker(&self, Stop { kind, storey, cell, share }: Stop) -> Blocker {
        let StoreyObstacles { obstacles, offset, .. } = self.scenery.storey(storey);
        let cell = cell + offset;
        let wall = obstacles.wall_blocker(self.from, Some(cell), share);
        let low_wall = || obstacles.low_wall(cell, self.from.passing(None))?.entity;
        let blocker = match kind {
            BlockerKind::Wall => wall,
            BlockerKind::Cover | BlockerKind::Lintel => {
                Blocker { kind, entity: wall.entity.or_else(low_wall), ..wall }
            }
            _ => Blocker { kind, entity: None, ..wall },
        };
        self.on_storey(blocker, storey)
    }

    /// Notes in a blocker which storey has it.
    fn on_storey(&self, blocker: Blocker, storey: usize) -> Blocker {
        let space = self.scenery.stack.storeys.get(storey).map(|storey| storey.space);
        Blocker { space, ..blocker }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        obstacles::{Opening, WallTest, test_maps::*},
        space::SpaceId,
    };

    #[test]
    fn a_line_passes_a_window_only_between_its_sill_and_its_lintel() {
        let mut map = map_of(&["....."]);
        let window = Material { opening: Some(Opening::new(0.75, 1.5)), ..Material::SOLID };
        map.set_wall(ivec2(2, 0), wall_of(window), true);
        let spaces = spaces_with(map);

        for wall_test in [WallTest::Cells, WallTest::Exact] {
            let eye = Viewpoint { wall_test, ..eye_at(0.0, 0.0) };
            let stop_towards = |height| {
                let target = target_at(4.0, 0.0, height);
                let course = Course::new(spaces.scenery(SpaceId::OPEN_GROUND), &eye, &target);
                course.first_blocker().map(|blocker| blocker.kind)
            };
            // Halfway, these lines are at 0.65, 1.1 and 1.6.
            assert!(stop_towards(0.3) == Some(BlockerKind::Cover));
            assert!(stop_towards(1.2).is_none());
            assert!(stop_towards(2.2) == Some(BlockerKind::Lintel));
        }
    }
}
