//! What is solid on one cell at some height. Heights here count from the floor height of the space.

use bevy::prelude::*;

use super::{BlockerKind, Viewpoint};
use crate::{
    geometry::lowered,
    grid::Bounds,
    obstacles::{Material, Obstacles, Passing},
};

impl Material {
    /// How it stops a line that runs through it, below its top, from one height above its ground to
    /// another.
    #[inline]
    pub(in crate::obstacles) fn stops(&self, heights: [f32; 2]) -> Option<BlockerKind> {
        let Some(opening) = self.opening else {
            return Some(if self.is_wall { BlockerKind::Wall } else { BlockerKind::Cover });
        };
        let outside = heights.into_iter().find(|&height| !opening.contains(height))?;
        Some(if opening.is_above(outside) { BlockerKind::Cover } else { BlockerKind::Lintel })
    }
}

impl Obstacles {
    /// Whether the space has other storeys, or a tile with an opening. If it has neither, every
    /// line is flat.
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

    /// Whether a cast reaches a floor beside a wall that is nearer to the eye than the wall. A wall
    /// with an opening is seen only then, or by the line to its centre.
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

    /// How the walls of full height on a cell stop a line that runs across it from one height to
    /// another.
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
            return if passing.passes(only) { None } else { only.material.stops(heights) };
        }
        let mut listed_count = 0;
        let mut firmest = None;
        for wall in self.full_walls(cell) {
            listed_count += 1;
            if !passing.passes(wall)
                && let Some(kind) = wall.material.stops(heights)
                && firmest.is_none_or(|firmest| kind < firmest)
            {
                firmest = Some(kind);
            }
        }
        // A wall that is not listed is solid.
        if listed_count < self.blocker_count(cell) { Some(BlockerKind::Wall) } else { firmest }
    }

    /// How the ground and the low walls of a cell stop a line at a height. Bare ground that is no
    /// higher than [`overlooked`](Self::overlooked_ground) stops nothing.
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

        let has_low_wall = top > ground;
        let firmest = self
            .walls_on(cell)
            .filter(|wall| has_low_wall && !passing.passes(wall))
            .filter_map(|wall| {
                let wall_height = wall.material.height?;
                let is_below_top = wall_height > 0.0 && lowered(ground + wall_height) > height;
                if is_below_top { wall.material.stops([height - ground; 2]) } else { None }
            })
            .min()?;
        Some(if is_in_ground { BlockerKind::Ground } else { firmest })
    }
}
