//! The column of each cell of one space, and the elevations from which the columns are worked out.

use std::borrow::Cow;

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use crate::{
    geometry::{Column, Relief},
    grid::{Bounds, CellSet, Grid, block_cells},
    obstacles::{
        Obstacles,
        containers::{HeldGrids, TileValues, set_on_cell},
    },
    space::Footprint,
};

/// It takes no room until something in the space has a height.
#[derive(Clone, Default)]
pub(in crate::obstacles) struct HeightMap {
    /// The columns, by page.
    reliefs: Grid<Relief>,
    /// The cells whose top is above 0.
    raised: CellSet,
    raised_count: usize,
    /// The raised cells that have a low wall.
    low_walls: CellSet,
    /// No top is higher than this.
    pub highest: f32,
    /// The height of each `Elevation` on a cell.
    elevations: HashMap<IVec2, SmallVec<[f32; 2]>>,
    grids: HeldGrids<ElevationGrid>,
    /// With `HighGround`, the height from which a target flies.
    pub flying_height: Option<f32>,
}

/// The heights of one `MapElevation`.
#[derive(Clone)]
struct ElevationGrid {
    footprint: Footprint,
    heights: TileValues<f32>,
    raised_count: usize,
}

impl HeightMap {
    /// `extent` is the cells of a map, or `None` for a world.
    pub fn new(extent: Option<Bounds>) -> Self {
        Self {
            reliefs: Grid::new(extent),
            raised: Grid::new(extent),
            low_walls: Grid::new(extent),
            ..default()
        }
    }

    #[inline]
    pub fn is_flat(&self) -> bool {
        self.raised_count == 0
    }

    /// Whether anything is raised in or just around `area`.
    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_flat() && self.raised.any_near(area)
    }

    /// The cells of a block that have a hill or a low wall.
    #[inline]
    pub fn raised_in(&self, block: IVec2) -> u64 {
        if self.is_flat() { 0 } else { self.raised.word(block) }
    }

    /// The cells of a block that have a low wall.
    #[inline]
    pub fn low_walls_in_block(&self, block: IVec2) -> u64 {
        self.low_walls.word(block)
    }

    /// The cells in `area` that have a low wall.
    #[inline]
    pub fn low_walls_in(&self, area: Bounds) -> impl Iterator<Item = IVec2> {
        let has_any = !self.is_flat() && !area.is_empty() && self.low_walls.any_near(area);
        let blocks = if has_any { area.blocks() } else { Bounds::EMPTY };
        blocks.iter().flat_map(move |block| {
            block_cells(block, self.low_walls.word(block) & area.block_bits(block))
        })
    }

    /// The ground and the top of a cell.
    #[inline(always)]
    pub fn column(&self, cell: IVec2) -> Column {
        self.reliefs.at(cell).map_or([0.0; 2], |relief| relief.get(cell))
    }

    /// A relief that holds the heights in `area`.
    pub fn relief_over(&self, area: Bounds) -> Cow<'_, Relief> {
        match self.reliefs.holding(area) {
            Some(page) => Cow::Borrowed(page),
            None => Cow::Owned(self.copy_of(area)),
        }
    }

    /// A relief of just `area`.
    pub fn copy_of(&self, area: Bounds) -> Relief {
        let mut copy = Relief::new(area);
        self.reliefs.for_each_under(area, |_, page| copy.copy_from(page));
        copy
    }

    /// A rectangle around the heights of a world.
    pub fn covered(&self) -> Bounds {
        self.reliefs.covered()
    }

    fn set(&mut self, cell: IVec2, column: Column) {
        let [ground, top] = column;
        let is_raised = top > 0.0;
        self.raised_count += usize::from(is_raised);
        self.raised_count -= usize::from(self.raised.contains(cell));
        self.raised.set(cell, is_raised);
        self.low_walls.set(cell, top > ground);
        self.highest = if self.is_flat() { 0.0 } else { self.highest.max(top) };

        self.reliefs.at_or_make(cell, Relief::new).set(cell, column);
        if !is_raised {
            self.reliefs.release(cell, |_| self.raised.at(cell).is_none());
        }
    }
}

impl Obstacles {
    /// Adds the height of one `Elevation` to a cell, or takes it away.
    pub(in crate::obstacles) fn set_elevation(&mut self, cell: IVec2, height: f32, is_there: bool) {
        set_on_cell(&mut self.heights.elevations, cell, height, is_there);
        self.update_column(cell);
    }

    /// Sets the height that one `MapElevation` gives a tile. Its grid is kept only while it raises
    /// some tile.
    pub(super) fn set_grid_elevation(
        &mut self,
        holder: Entity,
        footprint: Footprint,
        tile: UVec2,
        height: f32,
    ) {
        let holder = (holder, footprint.offset);
        let grids = &mut self.heights.grids;
        if height == 0.0 && !grids.contains(holder) {
            return;
        }
        let grid = grids.get_or_make(holder, footprint.cells(), || {
            let heights = TileValues::from_fn(footprint.size, |_| 0.0);
            ElevationGrid { footprint, heights, raised_count: 0 }
        });

        grid.raised_count += usize::from(height > 0.0);
        if let Some(stored) = grid.heights.get_mut(tile) {
            grid.raised_count -= usize::from(*stored > 0.0);
            *stored = height;
        }
        if grid.raised_count == 0 {
            grids.remove(holder);
        }
        self.update_column(footprint.cell_of(tile));
    }

    /// Works out a cell's ground and top again, from all that is on it.
    pub(in crate::obstacles) fn update_column(&mut self, cell: IVec2) {
        let HeightMap { elevations, grids, .. } = &self.heights;
        let mut ground = elevations.get(&cell).into_iter().flatten().copied().fold(0.0, f32::max);
        grids.any(
            || Bounds::around(cell, 0),
            |grid| {
                let height = grid.footprint.tile_of(cell).and_then(|tile| grid.heights.get(tile));
                ground = ground.max(height.unwrap_or(0.0));
                false
            },
        );

        let column = [ground, ground + self.low_wall_height(cell, default())];
        if column != self.heights.column(cell) {
            self.heights.set(cell, column);
            self.changed_walls.mark(Bounds::around(cell, 0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn a_low_wall_stands_on_the_highest_elevation_of_its_cell() {
        let cell = ivec2(1, 0);
        let mut map = map_of(&["..."]);
        map.set_wall(cell, wall_of(low_material(0.5)), true);
        map.set_elevation(cell, 3.0, true);
        map.set_elevation(cell, 1.0, true);
        assert_eq!(map.heights.column(cell), [3.0, 3.5]);

        map.set_elevation(cell, 3.0, false);
        assert_eq!(map.heights.column(cell), [1.0, 1.5]);
    }
}
