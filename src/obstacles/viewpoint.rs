//! What the obstacles hide from one place. Sight, light and every query ask here.

use std::borrow::Cow;

use bevy::prelude::*;

use super::Obstacles;
use crate::{
    geometry::{BitGrid, Bounds, Disc, FieldOfView, Hit, Walls},
    map::MapPoint,
    placement::CoveredTiles,
};

/// Where something sees or shines from, and what walls do to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Viewpoint {
    pub position: MapPoint,
    /// The tiles that the viewer's own body blocks, which are no walls to it.
    pub own_tiles: CoveredTiles,
    pub wall_test: WallTest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WallTest {
    /// From cell to cell, by shadowcasting.
    Cells,
    /// From point to point for targets. Tiles are still tested by shadowcasting.
    Exact,
    Skipped,
}

impl Viewpoint {
    /// One with no body, as for a query.
    pub fn at(position: MapPoint) -> Self {
        Self { position, own_tiles: CoveredTiles::NONE, wall_test: WallTest::Cells }
    }

    /// Whether a point can show though shadowcasting does not reach its cell, or hide though it does.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.wall_test == WallTest::Exact
    }

    /// Whether [`Obstacles::cast`] gives the same cells for both.
    #[inline]
    pub fn casts_like(&self, other: &Self) -> bool {
        let key = |&Self { position, own_tiles, wall_test }| (position.cell, own_tiles, wall_test);
        key(self) == key(other)
    }
}

impl Obstacles {
    /// Fills `open` with the map's cells that lie within a disc and that nothing hides.
    ///
    /// `open` is padded to `usual`, since loops over grids of one shape mispredict no branches.
    #[inline]
    pub fn cast(
        &self,
        from: &Viewpoint,
        disc: Disc,
        usual: Bounds,
        field: &mut FieldOfView,
        open: &mut BitGrid,
    ) {
        let window = Bounds::around(from.position.cell, disc.extent());
        if from.wall_test == WallTest::Skipped {
            let area = window.intersect(self.bounds());
            open.reset(area);
            open.union_rows(|start| area.row_bits(start));
        } else {
            field.cast_in(&self.walls_seen(from, window), from.position.cell, disc);
            field.copy_to(open, usual);
        }
    }

    /// The test from cell to cell, at any range. It agrees with [`Self::cast`].
    pub fn is_cell_open(&self, from: &Viewpoint, cell: IVec2) -> bool {
        from.wall_test == WallTest::Skipped
            || self.walls_towards(from, cell).line_of_sight(from.position.cell, cell)
    }

    /// The nearest wall that the line to the centre of a cell touches.
    pub fn first_wall_towards(&self, from: &Viewpoint, cell: IVec2) -> Option<IVec2> {
        self.walls_towards(from, cell).first_wall_between(from.position.cell, cell)
    }

    /// Where the exact line to a point first meets a wall. The map must be of squares.
    #[inline]
    pub fn first_hit(&self, from: &Viewpoint, point: Vec2) -> Option<Hit> {
        if from.wall_test == WallTest::Skipped {
            return None;
        }
        let cell = self.walls.lattice().tile_at(point);
        self.walls_towards(from, cell).trace(from.position.point, point)
    }

    /// The points in `area` past which an exact line can turn from clear to blocked.
    pub fn shadow_corners(&self, from: &Viewpoint, area: Bounds) -> Vec<Vec2> {
        self.walls_seen(from, area).corners(area).collect()
    }

    /// The points at which a circle goes into a wall. `area` holds the circle.
    pub fn rim_crossings(
        &self,
        area: Bounds,
        centre: Vec2,
        radius: f32,
    ) -> impl Iterator<Item = Vec2> {
        self.walls.crossings(area, centre, radius)
    }

    #[inline]
    fn walls_towards(&self, from: &Viewpoint, cell: IVec2) -> Cow<'_, Walls> {
        let own_cell = from.position.cell;
        self.walls_seen(from, Bounds::new(own_cell.min(cell), own_cell.max(cell)))
    }

    /// The walls in and around `area`, as they are to one viewer.
    #[inline]
    fn walls_seen(&self, from: &Viewpoint, area: Bounds) -> Cow<'_, Walls> {
        if from.own_tiles.is_empty() {
            Cow::Borrowed(&self.walls)
        } else {
            Cow::Owned(self.walls_without(from.own_tiles, area.grown(1)))
        }
    }

    #[cold]
    fn walls_without(&self, own: CoveredTiles, area: Bounds) -> Walls {
        let mut walls = self.walls.cropped(area);
        own.cells_in(area, self.shape).for_each(|cell| walls.set(cell, self.is_wall_to(cell, own)));
        walls
    }
}
