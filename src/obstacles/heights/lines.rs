//! What ground and low walls hide.

use std::borrow::Cow;

use bevy::prelude::*;

use crate::{
    geometry::{
        Crossing, Disc, Lattice, Lookout, ReliefScan, USUAL_HEIGHT, crossings, first_rise_between,
        lowered, tile_top,
    },
    grid::{BitGrid, Bounds},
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
        self.heights.is_flat()
            || height == USUAL_HEIGHT
                && !self.flies(Some(height))
                && tile_top(self.heights.column(cell)) == self.ground(cell) + height
    }

    /// The heights at which a line starts and ends.
    #[inline]
    pub fn line_heights(&self, from: &Viewpoint, to: &Aim) -> [f32; 2] {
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
        let relief = if from.has_low_body || self.may_see_through(from, area) {
            let mut own = self.heights.copy_of(area);
            for cell in area.iter() {
                own.set(cell, [self.ground(cell), self.top(cell, from.passing_by_cells())]);
            }
            Cow::Owned(own)
        } else {
            self.heights.relief_over(area)
        };
        let height = self.ground(cell) + from.height;
        scan.cut(
            &relief,
            Lookout { cell, height, highest_ground: self.highest_ground(height, None) },
            disc,
            open,
        );
    }

    /// The test from cell to cell. It agrees with [`Self::drop_hidden_ground`].
    pub(in crate::obstacles) fn first_rise_by_cells(
        &self,
        from: &Viewpoint,
        to: &Aim,
    ) -> Option<Blocker> {
        let passing = from.passing_by_cells();
        let [start, end] = self.line_heights(from, to);
        let ends = [(from.position.cell, start), (to.cell, end)];
        let rise = first_rise_between(&self.walls, ends, |cell| self.top(cell, passing));
        rise.map(|(cell, share, height)| self.rise(cell, share, height, passing))
            .or_else(|| self.high_ground(start, to))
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
        let mut crossed =
            crossings(self.shape.lattice(), self.bounds(), from.position.point, to.point);
        let rise = crossed.find_map(|crossing @ Crossing { cell, enter, leave, .. }| {
            let top = self.top_across(crossing, length, passing)?;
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
        rise.or_else(|| self.high_ground(start, to))
    }

    /// What a line of this length must be below to be blocked where it crosses a cell, if it can be.
    pub(in crate::obstacles) fn top_across(
        &self,
        crossing: Crossing,
        length: f32,
        passing: Passing,
    ) -> Option<f32> {
        let Crossing { cell, enter, leave, neighbours: [before, after] } = crossing;
        let top = |cell| lowered(self.top(cell, passing));
        if (leave - enter) * length > 1e-4 {
            return Some(top(cell));
        }
        // Through a corner it grazes two cells, and is blocked only by both.
        let is_corner = self.shape.lattice() == Lattice::Square && before.cmpne(after).all();
        is_corner.then(|| top(cell).min(top(before + after - cell)))
    }

    /// The highest ground on which something of this height, or else a tile, is seen by an eye.
    pub(in crate::obstacles) fn highest_ground(&self, eye: f32, height: Option<f32>) -> f32 {
        if self.heights.flying_height.is_some() && !self.flies(height) { eye } else { f32::MAX }
    }

    fn flies(&self, height: Option<f32>) -> bool {
        self.heights.flying_height.zip(height).is_some_and(|(least, height)| height >= least)
    }

    fn high_ground(&self, eye: f32, to: &Aim) -> Option<Blocker> {
        let blocker = Blocker {
            kind: BlockerKind::HighGround,
            share: 1.0,
            cell: Some(to.cell),
            entity: None,
        };
        (lowered(self.ground(to.cell)) > self.highest_ground(eye, to.height)).then_some(blocker)
    }

    /// The top of a cell, without the low walls that a line passes.
    #[inline]
    fn top(&self, cell: IVec2, passing: Passing) -> f32 {
        match self.heights.column(cell) {
            [ground, top] if top == ground || passing == default() => top,
            [ground, _] => ground + self.low_wall(cell, passing).map_or(0.0, |(height, _)| height),
        }
    }

    /// What stops a line that is at `height` on a cell.
    fn rise(&self, cell: IVec2, share: f32, height: f32, passing: Passing) -> Blocker {
        let cover = self.low_wall(cell, passing).filter(|_| lowered(self.ground(cell)) <= height);
        let kind = if cover.is_some() { BlockerKind::Cover } else { BlockerKind::Ground };
        Blocker { kind, share, cell: Some(cell), entity: cover.and_then(|(_, entity)| entity) }
    }
}
