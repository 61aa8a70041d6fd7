//! What is solid on one cell at some height. Heights here count from the floor height of the space.

use bevy::prelude::*;

use super::{BlockerKind, Viewpoint};
use crate::{
    geometry::lowered,
    grid::Bounds,
    obstacles::{Material, Obstacles, Passing},
};

impl Material {
    /// What it does to a line that runs from one height above its ground to another, below its top.
    #[inline]
    pub(in crate::obstacles) fn stops(&self, heights: [f32; 2]) -> Option<BlockerKind> {
        let solid = if self.is_wall { BlockerKind::Wall } else { BlockerKind::Cover };
        let Some(opening) = self.opening else { return Some(solid) };
        let outside = heights.into_iter().find(|&height| !opening.contains(height))?;
        Some(if opening.is_above(outside) { BlockerKind::Cover } else { BlockerKind::Lintel })
    }
}

impl Obstacles {
    /// Whether it has other storeys, or a tile with an opening.
    #[inline]
    pub(in crate::obstacles) fn has_depth(&self) -> bool {
        self.stack.has_others() | (self.opening_count > 0)
    }

    /// No hill and no low wall is higher than this.
    #[cfg(feature = "render")]
    pub fn highest_top(&self) -> f32 {
        self.heights.highest
    }

    /// Whether a tile in or just around `area` has an opening.
    #[inline]
    pub fn has_openings_in(&self, area: Bounds) -> bool {
        self.opening_count > 0 && self.openings.any_near(area)
    }

    /// A wall with an opening is seen by its face, or by the line to its centre. This says whether a cast
    /// reaches a floor beside it that is nearer to the eye.
    pub(in crate::obstacles) fn shows_face(
        &self,
        from: &Viewpoint,
        wall: IVec2,
        is_reached: impl Fn(IVec2) -> bool,
    ) -> bool {
        let distance = |cell: IVec2| {
            self.lattice().to_ground((cell - from.position.cell).as_vec2()).length_squared()
        };
        self.lattice().steps().iter().map(|step| wall + step).any(|floor| {
            distance(floor) < distance(wall) - 0.5
                && self.bounds().contains(floor)
                && !self.is_wall_for(floor, from)
                && is_reached(floor)
        })
    }

    /// What the walls on a cell do to a line that runs across it from one height to another.
    #[inline]
    pub(in crate::obstacles) fn wall_at(
        &self,
        cell: IVec2,
        heights: [f32; 2],
        passing: Passing,
    ) -> Option<BlockerKind> {
        if !self.is_wall(cell) {
            return None;
        }
        if passing == default() && (self.opening_count == 0 || !self.openings.contains(cell)) {
            return Some(BlockerKind::Wall);
        }
        self.listed_wall_at(cell, heights, passing)
    }

    #[inline(never)]
    fn listed_wall_at(
        &self,
        cell: IVec2,
        heights: [f32; 2],
        passing: Passing,
    ) -> Option<BlockerKind> {
        let ground = self.ground(cell);
        let heights = heights.map(|height| height - ground);
        if let Some(only) = self.only_wall(cell) {
            return only.material.stops(heights).filter(|_| !passing.passes(only));
        }
        let mut listed_count = 0;
        let mut firmest = None;
        for wall in self.full_walls(cell) {
            listed_count += 1;
            if !passing.passes(wall) {
                firmest = firmest.into_iter().chain(wall.material.stops(heights)).min();
            }
        }
        // A wall that is not listed is solid.
        if listed_count < self.blocker_count(cell) { Some(BlockerKind::Wall) } else { firmest }
    }

    /// What the ground and the low walls of a cell do to a line at a height. Bare ground that is no higher than
    /// [`overlooked`](Self::overlooked_ground) does nothing.
    #[inline]
    pub(in crate::obstacles) fn rise_at(
        &self,
        cell: IVec2,
        height: f32,
        passing: Passing,
        overlooked: f32,
    ) -> Option<BlockerKind> {
        let [ground, top] = self.heights.column(cell);
        if lowered(top) <= height {
            return None;
        }
        let is_in_ground = lowered(ground) > height;
        if is_in_ground && ground > overlooked {
            return Some(BlockerKind::Ground);
        }
        let walls = self.walls_on(cell).filter(|wall| top > ground && !passing.passes(wall));
        let stops = walls.filter_map(|wall| {
            let is_below_top =
                lowered(ground + wall.material.height.filter(|&own| own > 0.0)?) > height;
            wall.material.stops([height - ground; 2]).filter(|_| is_below_top)
        });
        stops.min().map(|kind| if is_in_ground { BlockerKind::Ground } else { kind })
    }
}
