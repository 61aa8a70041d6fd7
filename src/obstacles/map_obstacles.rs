//! All that is in the way on one map, and what of it changed.

use bevy::{platform::collections::HashMap, prelude::*};

use super::haze_map::HazeMap;
use crate::{
    geometry::{Bounds, DirtyBlocks, Walls},
    map::{GridShape, Layout},
    placement::CoveredTiles,
};

/// The walls and haze of one map, by cell. Nothing outside this folder knows how they are stored.
///
/// `viewpoint.rs` has the questions about what they hide.
pub(crate) struct Obstacles {
    pub(super) shape: GridShape,
    pub(super) walls: Walls,
    /// For each cell that more than one thing blocks, how many more.
    extra_blockers: HashMap<IVec2, u32>,
    changed_walls: DirtyBlocks,
    pub(super) haze: HazeMap,
}

/// The kinds of obstacle in an area. Walls are not among them, since no shortcut ignores those.
#[derive(Clone, Copy)]
pub(crate) struct NearbyObstacles {
    pub has_haze: bool,
}

impl Default for Obstacles {
    fn default() -> Self {
        Self::new(&Layout::default())
    }
}

impl Obstacles {
    pub(super) fn new(layout: &Layout) -> Self {
        Self {
            shape: layout.shape(),
            walls: Walls::covering(layout.lattice(), layout.cells()),
            extra_blockers: default(),
            changed_walls: DirtyBlocks::new(layout.cells()),
            haze: default(),
        }
    }

    /// A rectangle around the map's cells. Everything outside it is open floor.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.walls.bounds()
    }

    #[inline]
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.walls.contains(cell)
    }

    /// Whether a cell is a wall to an entity that itself blocks the tiles `own`.
    #[inline]
    pub fn is_wall_to(&self, cell: IVec2, own: CoveredTiles) -> bool {
        self.is_wall(cell)
            && (!own.contains_cell(cell, self.shape) || self.extra_blockers.contains_key(&cell))
    }

    #[inline]
    pub fn near(&self, area: Bounds) -> NearbyObstacles {
        NearbyObstacles { has_haze: self.haze.is_near(area) }
    }

    #[inline]
    pub fn has_haze(&self) -> bool {
        !self.haze.is_empty()
    }

    /// The extra range that haze uses up between two centres.
    pub fn haze_between(&self, from: IVec2, to: IVec2) -> f32 {
        self.haze.between(&self.walls, from, to)
    }

    /// More than [`Self::haze_between`] gives for any two cells of `area`.
    pub fn haze_ceiling(&self, area: Bounds) -> f32 {
        self.haze.ceiling(area)
    }

    /// Where a wall came or went in this update.
    #[inline]
    pub fn changed_walls(&self) -> &DirtyBlocks {
        &self.changed_walls
    }

    /// Where the haze changed in this update.
    #[inline]
    pub fn changed_haze(&self) -> &DirtyBlocks {
        &self.haze.changed
    }

    /// Where anything changed in this update.
    pub fn changed_areas(&self) -> impl Iterator<Item = Bounds> {
        self.changed_walls.areas().chain(self.haze.changed.areas())
    }

    pub(super) fn begin_update(&mut self) {
        self.changed_walls.clear();
        self.haze.changed.clear();
    }

    // A second blocker counts as a change too, since the first one's owner no longer sees past it.
    pub(super) fn block(&mut self, cell: IVec2) {
        if self.walls.contains(cell) {
            *self.extra_blockers.entry(cell).or_default() += 1;
        }
        self.walls.set(cell, true);
        self.changed_walls.mark(Bounds::around(cell, 0));
    }

    pub(super) fn unblock(&mut self, cell: IVec2) {
        debug_assert!(self.walls.contains(cell));
        match self.extra_blockers.get_mut(&cell) {
            None => self.walls.set(cell, false),
            Some(1) => _ = self.extra_blockers.remove(&cell),
            Some(extra) => *extra -= 1,
        }
        self.changed_walls.mark(Bounds::around(cell, 0));
    }

    pub(super) fn seal_corners(&mut self, is_sealed: bool) {
        if self.walls.seal_corners(is_sealed) {
            self.changed_walls.mark_all();
        }
    }

    pub(super) fn add_haze(&mut self, cell: IVec2, steps: i64) {
        self.haze.add(cell, steps, self.walls.bounds());
    }
}
