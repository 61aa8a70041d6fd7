//! What ground and low walls hide along a line that stays on one storey.
//!
//! The line runs from the eye to the top of the target. It is blocked by a cell between them whose
//! top is higher than the line is there.
//!
//! ```text
//!   1    @ . .                 The eye is at 1, and the target t is 0.4 high. Over cell 3 the line
//!               ' #            is at 0.55, so a wall of 0.75 there hides t. Over cell 1 it is at
//!   0.4           # . t        0.85, so the same wall there would not.
//!        0  1  2  3   4
//! ```

use std::borrow::Cow;

use bevy::prelude::*;

use crate::{
    geometry::{
        CellLine, Crossing, Disc, Lattice, Lookout, Relief, ReliefScan, USUAL_HEIGHT, Walls,
        cell_top, crossings, lowered,
    },
    grid::{BitGrid, Bounds, block_cells},
    obstacles::{
        Aim, Blocker, BlockerKind, Obstacles, Passing, Viewpoint, questions::SHORTEST_CROSSING,
    },
};

/// A cell whose top is above a line.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct Rise {
    cell: IVec2,
    /// How far along the line it is, from 0 to 1.
    share: f32,
    /// The height of the line there.
    line_height: f32,
}

impl Obstacles {
    /// The height of a cell's ground, above the floor height of its storey.
    #[inline]
    pub fn ground(&self, cell: IVec2) -> f32 {
        self.heights.column(cell)[0]
    }

    /// How high the low wall on a cell reaches, or else its ground.
    pub fn low_wall_top(&self, cell: IVec2) -> f32 {
        self.heights.column(cell)[1].max(self.ground(cell))
    }

    pub fn has_low_wall(&self, cell: IVec2) -> bool {
        self.low_wall_top(cell) > self.ground(cell)
    }

    /// Whether heights hide a target of this height on a cell exactly when they hide the tile of
    /// that cell.
    #[inline]
    pub fn hides_like_its_tile(&self, cell: IVec2, height: f32) -> bool {
        if self.heights.is_flat() & !self.has_depth() {
            return true;
        }
        height == USUAL_HEIGHT
            && !self.flies(Some(height))
            && cell_top(self.heights.column(cell)) == self.ground(cell) + height
            && !self.is_air(cell)
    }

    /// The heights at which a line starts and ends.
    #[inline(always)]
    pub(in crate::obstacles) fn line_heights(&self, from: &Viewpoint, to: &Aim) -> [f32; 2] {
        let start = self.ground(from.position.cell) + from.height;
        let ground = self.ground(to.cell);
        let end = match to.height {
            Some(height) => ground + height,
            None => cell_top([ground, self.top(to.cell, from.passing(None))]),
        };
        [start, end]
    }

    /// Drops the cells of a cast whose tiles are hidden by heights.
    pub(in crate::obstacles) fn drop_hidden_ground(
        &self,
        from: &Viewpoint,
        disc: Disc,
        scan: &mut ReliefScan,
        open: &mut BitGrid,
    ) {
        let cell = from.position.cell;
        // Walls may have left far less open than the range holds.
        let area = self.cast_area(cell, open.bounds().union(Bounds::around(cell, 0)));
        let relief = self.relief_for(from, area);
        let height = self.ground(cell) + from.height;
        let highest_ground = self.highest_ground(height, None);
        // Nothing that is lower than both ends of a line is in its way.
        let may_block = self.heights.highest > height.min(USUAL_HEIGHT);
        let has_walls_near = may_block && self.walls.has_any_in(area);
        scan.cut(&relief, Lookout { cell, height, highest_ground, has_walls_near }, disc, open);
        if has_walls_near {
            self.drop_pinched_cells(from, &scan.ties, open);
        }
    }

    /// The heights in `area` as they are to a viewer. They are copied only if it passes some of
    /// them.
    #[inline]
    fn relief_for(&self, from: &Viewpoint, area: Bounds) -> Cow<'_, Relief> {
        let overlooked = self.overlooked_ground(from.position.cell);
        let passes_some =
            from.has_other_tiles || overlooked > 0.0 || self.may_see_through(from, area);
        if !passes_some {
            return self.heights.relief_over(area);
        }

        let mut relief = self.heights.copy_of(area);
        for cell in area.iter() {
            let top = self.top_in_the_way(cell, from.passing_by_cells(), overlooked);
            relief.set(cell, [self.ground(cell), top]);
        }
        Cow::Owned(relief)
    }

    /// Drops the cells to which one line gets past the walls, and only another gets past the
    /// heights. That can happen where a line has a tie, and at a wall of which only a part shows.
    fn drop_pinched_cells(&self, from: &Viewpoint, ties: &[IVec2], open: &mut BitGrid) {
        for &cell in ties {
            if open.contains(cell) && !self.is_open_by_cells(from, &Aim::tile(cell)) {
                open.set(cell, false);
            }
        }

        let walls =
            self.walls_seen(from, open.bounds().union(Bounds::around(from.position.cell, 0)));
        for index in 0..open.words().len() {
            let block = open.block_at(index);
            let word = open.words()[index];
            if word == 0 {
                continue;
            }
            for cell in block_cells(block, word & walls.block(block)) {
                if cell != from.position.cell
                    && !self.shows_part_of_wall(from, &Aim::tile(cell), &walls)
                {
                    open.set(cell, false);
                }
            }
        }
    }

    /// Whether one ray to some part of a wall gets past both the walls and the heights.
    pub(in crate::obstacles) fn shows_part_of_wall(
        &self,
        from: &Viewpoint,
        to: &Aim,
        walls: &Walls,
    ) -> bool {
        let line = CellLine::new(self.lattice(), from.position.cell, to.cell);
        let [start, end] = self.line_heights(from, to);
        let overlooked = self.overlooked_ground(from.position.cell);
        line.is_partly_open(
            self.bounds(),
            #[inline(always)]
            |step, cell| {
                let line_height = start.lerp(end, step as f32 / line.steps as f32);
                // A low wall that the viewer passes only lowers the top, so most cells need no closer look.
                let [_, highest_top] = self.heights.column(cell);
                let rises_above = lowered(highest_top) > line_height
                    && lowered(self.top_in_the_way(cell, from.passing_by_cells(), overlooked))
                        > line_height;
                rises_above || walls.contains(cell)
            },
        )
    }

    /// The first rise on the line from cell to cell, if both sides of its ties have one. It ignores
    /// walls of full height.
    pub(in crate::obstacles) fn first_rise_by_cells(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        if let Some(one) = self.first_rise_on_side(from, to, 0)
            && let Some(other) = self.first_rise_on_side(from, to, 1)
        {
            let nearer = if other.share < one.share { other } else { one };
            return Some(self.rise_blocker(nearer, from.passing_by_cells()));
        }
        self.high_ground(from, to)
    }

    /// The first rise on the line from cell to cell, if all ties break to one side.
    pub(in crate::obstacles) fn first_rise_on_side(
        &self,
        from: &Viewpoint,
        to: &Aim,
        side: usize,
    ) -> Option<Rise> {
        let line = CellLine::new(self.lattice(), from.position.cell, to.cell);
        let [start, end] = self.line_heights(from, to);
        let overlooked = self.overlooked_ground(from.position.cell);

        line.pairs_in(self.bounds()).find_map(|(step, pair)| {
            if step <= 0 || step >= line.steps {
                return None;
            }
            let cell = pair[side];
            let share = step as f32 / line.steps as f32;
            let line_height = start.lerp(end, share);
            let top = self.top_in_the_way(cell, from.passing_by_cells(), overlooked);
            (lowered(top) > line_height).then_some(Rise { cell, share, line_height })
        })
    }

    /// The first rise on the exact line. Each cell is compared with the line halfway across it.
    pub(in crate::obstacles) fn first_rise_on_line(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        let [start, end] = self.line_heights(from, to);
        let passing = from.passing(to.owner);
        let length = from.position.point.distance(to.point);

        let mut crossed = crossings(self.lattice(), self.bounds(), from.position.point, to.point);
        let rise = crossed.find_map(|crossing| {
            let Crossing { cell, enter, leave, .. } = crossing;
            let is_end = cell == to.cell;
            if cell == from.position.cell || is_end && !to.is_stopped_by_its_place {
                return None;
            }

            let top = self.top_across(crossing, length, from, passing)?;
            let line_height = if is_end { end } else { start.lerp(end, enter.midpoint(leave)) };
            // A falling line may enter above the top, and come down onto it.
            let share = if end < start { enter.max((start - top) / (start - end)) } else { enter };
            (top > line_height).then_some(Rise { cell, share, line_height })
        });
        match rise {
            Some(rise) => Some(self.rise_blocker(rise, passing)),
            None => self.high_ground(from, to),
        }
    }

    /// The height below which a line of this length is blocked where it crosses a cell. It is
    /// `None` if the line only grazes the cell, and cannot be blocked there.
    pub(in crate::obstacles) fn top_across(
        &self,
        crossing: Crossing,
        length: f32,
        from: &Viewpoint,
        passing: Passing,
    ) -> Option<f32> {
        let Crossing { cell, enter, leave, neighbours: [before, after] } = crossing;
        let overlooked = self.overlooked_ground(from.position.cell);
        let top = |cell| lowered(self.top_in_the_way(cell, passing, overlooked));
        if (leave - enter) * length > SHORTEST_CROSSING {
            return Some(top(cell));
        }
        // Through a corner it grazes two cells, and is blocked only by both.
        let is_corner = self.lattice() == Lattice::Square && before.cmpne(after).all();
        is_corner.then(|| top(cell).min(top(before + after - cell)))
    }

    /// The highest ground on which an eye at the height `eye` sees a target of some height, or with
    /// `None` a tile.
    pub(in crate::obstacles) fn highest_ground(&self, eye: f32, height: Option<f32>) -> f32 {
        if self.heights.flying_height.is_some() && !self.flies(height) { eye } else { f32::MAX }
    }

    /// Whether a target of some height is exempt from the rule of `HighGround`. A tile never is.
    fn flies(&self, height: Option<f32>) -> bool {
        self.heights.flying_height.zip(height).is_some_and(|(least, height)| height >= least)
    }

    /// The height up to which bare ground hides nothing from a viewer. With `HighGround` that is
    /// the viewer's own ground, so that it sees down from a cliff. Otherwise it is 0.
    #[inline]
    pub(in crate::obstacles) fn overlooked_ground(&self, own_cell: IVec2) -> f32 {
        if self.heights.flying_height.is_some() { self.ground(own_cell) } else { 0.0 }
    }

    /// The [top](Self::top) of a cell, or 0 if the cell is bare ground that is overlooked.
    #[inline]
    fn top_in_the_way(&self, cell: IVec2, passing: Passing, overlooked: f32) -> f32 {
        let top = self.top(cell, passing);
        if top <= overlooked && top == self.ground(cell) { 0.0 } else { top }
    }

    /// With `HighGround`, returns a blocker if a line ends on ground that is too high to be seen.
    pub(in crate::obstacles) fn high_ground(&self, from: &Viewpoint, to: &Aim) -> Option<Blocker> {
        let eye = self.ground(from.position.cell) + from.height;
        let blocker = Blocker {
            kind: BlockerKind::HighGround,
            share: 1.0,
            space: None,
            cell: Some(to.cell),
            entity: None,
        };
        (lowered(self.ground(to.cell)) > self.highest_ground(eye, to.height)).then_some(blocker)
    }

    /// The top of a cell, without the low walls that a line passes.
    #[inline(always)]
    pub(in crate::obstacles) fn top(&self, cell: IVec2, passing: Passing) -> f32 {
        let [ground, top] = self.heights.column(cell);
        if top == ground || passing == default() {
            top
        } else {
            ground + self.low_wall_height(cell, passing)
        }
    }

    /// Says whether a rise is a low wall or the ground itself.
    fn rise_blocker(&self, Rise { cell, share, line_height }: Rise, passing: Passing) -> Blocker {
        let is_above_ground = lowered(self.ground(cell)) <= line_height;
        let (kind, entity) = match self.low_wall(cell, passing) {
            Some(wall) if is_above_ground => (BlockerKind::Cover, wall.entity),
            _ => (BlockerKind::Ground, None),
        };
        Blocker { kind, share, space: None, cell: Some(cell), entity }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    fn map_with_low_wall(x: i32) -> Obstacles {
        let mut map = map_of(&["....."]);
        map.set_wall(ivec2(x, 0), wall_of(low_material(0.75)), true);
        map
    }

    #[test]
    fn cover_hides_a_low_target_only_from_close_by() {
        let eye = eye_at(0.0, 0.0);
        let target = target_at(4.0, 0.0, 0.4);
        assert!(map_with_low_wall(1).first_rise_by_cells(&eye, &target).is_none());

        let blocker = map_with_low_wall(3).first_rise_by_cells(&eye, &target).unwrap();
        assert!(blocker.kind == BlockerKind::Cover);
        assert_eq!(blocker.share, 0.75);
    }

    #[test]
    fn the_exact_line_is_stopped_where_it_enters_the_cover() {
        let map = map_with_low_wall(3);
        let blocker = map.first_rise_on_line(&eye_at(0.0, 0.0), &target_at(4.0, 0.0, 0.4)).unwrap();
        assert_near(blocker.share, 2.5 / 4.0);
    }

    #[test]
    fn high_ground_hides_all_on_it_but_a_flyer() {
        let mut map = map_of(&["..."]);
        map.set_elevation(ivec2(2, 0), 2.0, true);
        map.heights.flying_height = Some(3.0);

        let eye = eye_at(0.0, 0.0);
        assert!(map.high_ground(&eye, &target_at(2.0, 0.0, 2.9)).is_some());
        assert!(map.high_ground(&eye, &target_at(2.0, 0.0, 3.0)).is_none());
    }
}
