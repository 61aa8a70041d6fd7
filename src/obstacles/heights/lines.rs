//! What ground and low walls hide.

use std::borrow::Cow;

use bevy::prelude::*;

use crate::{
    geometry::{
        CellLine, Crossing, Disc, Lattice, Lookout, ReliefScan, USUAL_HEIGHT, Walls, crossings,
        lowered, tile_top,
    },
    grid::{BitGrid, Bounds, block_tiles},
    obstacles::{Aim, Blocker, BlockerKind, Obstacles, Passing, Viewpoint},
};

impl Obstacles {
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

    /// Whether heights hide a target of this height on a cell just when they hide the tile.
    #[inline]
    pub fn hides_like_its_tile(&self, cell: IVec2, height: f32) -> bool {
        self.heights.is_flat() & !self.has_depth()
            || height == USUAL_HEIGHT
                && !self.flies(Some(height))
                && tile_top(self.heights.column(cell)) == self.ground(cell) + height
                && !self.is_air(cell)
    }

    /// The heights at which a line starts and ends.
    #[inline]
    pub(in crate::obstacles) fn line_heights(&self, from: &Viewpoint, to: &Aim) -> [f32; 2] {
        let ground = self.ground(to.cell);
        [
            self.ground(from.position.cell) + from.height,
            to.height.map_or_else(
                || tile_top([ground, self.top(to.cell, from.passing(None))]),
                |height| ground + height,
            ),
        ]
    }

    /// Drops the cells within a disc whose tiles are hidden.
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
        let overlooked = self.overlooked_ground(cell);
        let relief = if from.has_other_tiles || overlooked > 0.0 || self.may_see_through(from, area)
        {
            let mut own = self.heights.copy_of(area);
            for cell in area.iter() {
                own.set(
                    cell,
                    [
                        self.ground(cell),
                        self.top_in_the_way(cell, from.passing_by_cells(), overlooked),
                    ],
                );
            }
            Cow::Owned(own)
        } else {
            self.heights.relief_over(area)
        };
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

    /// Drops the cells that walls leave open by one way, and heights only by another.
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
            for cell in block_tiles(block, if word == 0 { 0 } else { word & walls.block(block) }) {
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
        line.is_partly_open(self.bounds(), |step, cell| {
            let top = self.top_in_the_way(cell, from.passing_by_cells(), overlooked);
            walls.contains(cell) || lowered(top) > start.lerp(end, step as f32 / line.steps as f32)
        })
    }

    /// The test from cell to cell, whatever walls there are.
    pub(in crate::obstacles) fn first_rise_by_cells(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        let on_both_sides = || {
            let sides =
                [self.first_rise_on_side(from, to, 0)?, self.first_rise_on_side(from, to, 1)?];
            sides.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
        };
        match on_both_sides() {
            Some((cell, share, height)) => {
                Some(self.rise(cell, share, height, from.passing_by_cells()))
            }
            None => self.high_ground(from, to),
        }
    }

    /// The first cell whose top is above the line if ties break to one side, with its share of the way and
    /// the line's height there.
    pub(in crate::obstacles) fn first_rise_on_side(
        &self,
        from: &Viewpoint,
        to: &Aim,
        side: usize,
    ) -> Option<(IVec2, f32, f32)> {
        let line = CellLine::new(self.lattice(), from.position.cell, to.cell);
        let [start, end] = self.line_heights(from, to);
        let overlooked = self.overlooked_ground(from.position.cell);
        let mut between =
            line.pairs_in(self.bounds()).filter(|&(step, _)| 0 < step && step < line.steps);
        between.find_map(|(step, pair)| {
            let share = step as f32 / line.steps as f32;
            let height = start.lerp(end, share);
            let top = self.top_in_the_way(pair[side], from.passing_by_cells(), overlooked);
            (lowered(top) > height).then_some((pair[side], share, height))
        })
    }

    /// The test along the exact line. Each cell is compared with the line halfway across it.
    pub(in crate::obstacles) fn first_rise_on_line(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        let [start, end] = self.line_heights(from, to);
        let passing = from.passing(to.owner);
        let length = from.position.point.distance(to.point);
        let mut crossed = crossings(self.lattice(), self.bounds(), from.position.point, to.point);
        let rise = crossed.find_map(|crossing @ Crossing { cell, enter, leave, .. }| {
            let top = self.top_across(crossing, length, from, passing)?;
            let height = match cell {
                _ if cell == to.cell && to.is_stopped_by_its_place => end,
                _ if cell == to.cell || cell == from.position.cell => return None,
                _ => start.lerp(end, enter.midpoint(leave)),
            };
            // A falling line may enter above the top, and come down onto it.
            let share = if end < start { enter.max((start - top) / (start - end)) } else { enter };
            (top > height && cell != from.position.cell)
                .then(|| self.rise(cell, share, height, passing))
        });
        rise.or_else(|| self.high_ground(from, to))
    }

    /// What a line of this length must be below to be blocked where it crosses a cell, if it can be.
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
        if (leave - enter) * length > 1e-4 {
            return Some(top(cell));
        }
        // Through a corner it grazes two cells, and is blocked only by both.
        let is_corner = self.lattice() == Lattice::Square && before.cmpne(after).all();
        is_corner.then(|| top(cell).min(top(before + after - cell)))
    }

    /// The highest ground on which something of this height, or else a tile, is seen by an eye.
    pub(in crate::obstacles) fn highest_ground(&self, eye: f32, height: Option<f32>) -> f32 {
        if self.heights.flying_height.is_some() && !self.flies(height) { eye } else { f32::MAX }
    }

    fn flies(&self, height: Option<f32>) -> bool {
        self.heights.flying_height.zip(height).is_some_and(|(least, height)| height >= least)
    }

    /// With `HighGround`, bare ground that is no higher than a viewer's own hides nothing from it, so that it
    /// sees down from a cliff. This is how high that is.
    #[inline]
    pub(in crate::obstacles) fn overlooked_ground(&self, own_cell: IVec2) -> f32 {
        if self.heights.flying_height.is_some() { self.ground(own_cell) } else { 0.0 }
    }

    #[inline]
    fn top_in_the_way(&self, cell: IVec2, passing: Passing, overlooked: f32) -> f32 {
        let top = self.top(cell, passing);
        if top <= overlooked && top == self.ground(cell) { 0.0 } else { top }
    }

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
    #[inline]
    pub(in crate::obstacles) fn top(&self, cell: IVec2, passing: Passing) -> f32 {
        match self.heights.column(cell) {
            [ground, top] if top == ground || passing == default() => top,
            [ground, _] => ground + self.low_wall(cell, passing).map_or(0.0, |(height, _)| height),
        }
    }

    /// What stops a line that is at `height` on a cell.
    fn rise(&self, cell: IVec2, share: f32, height: f32, passing: Passing) -> Blocker {
        let cover = self.low_wall(cell, passing).filter(|_| lowered(self.ground(cell)) <= height);
        let kind = if cover.is_some() { BlockerKind::Cover } else { BlockerKind::Ground };
        Blocker {
            kind,
            share,
            space: None,
            cell: Some(cell),
            entity: cover.and_then(|(_, entity)| entity),
        }
    }
}
