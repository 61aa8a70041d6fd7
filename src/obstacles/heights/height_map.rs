//! The ground and the low walls of one map.

use bevy::{platform::collections::HashMap, prelude::*};
use smallvec::SmallVec;

use crate::{
    geometry::{BitGrid, Bounds, Column, Relief},
    map::Layout,
    obstacles::{Obstacles, tile_values::TileValues},
};

/// It takes no room until something on the map has a height.
#[derive(Default)]
pub(in crate::obstacles) struct HeightMap {
    pub relief: Relief,
    /// The cells whose top is above 0.
    raised: BitGrid,
    raised_count: usize,
    /// What each `Elevation` on a cell says.
    elevations: HashMap<IVec2, SmallVec<[f32; 2]>>,
    grids: Vec<ElevationGrid>,
    /// With `HighGround`, the height from which a target flies.
    pub flying_height: Option<f32>,
}

/// What one `MapElevation` says.
struct ElevationGrid {
    holder: Entity,
    heights: TileValues<f32>,
    raised_count: usize,
}

impl HeightMap {
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.raised_count == 0
    }

    /// Whether anything is raised in or just around `area`.
    #[inline]
    pub fn is_near(&self, area: Bounds) -> bool {
        !self.is_flat() && self.raised.any_near(area)
    }

    fn set(&mut self, cell: IVec2, column: Column, map: Bounds) {
        if self.raised.words().is_empty() {
            (self.relief, self.raised) = (Relief::new(map), BitGrid::new(map));
        }
        let is_raised = column[1] > 0.0;
        self.raised_count =
            self.raised_count + usize::from(is_raised) - usize::from(self.raised.contains(cell));
        self.raised.set(cell, is_raised);
        self.relief.set(cell, column);
    }
}

impl Obstacles {
    /// Adds what one `Elevation` says of a cell, or takes it away.
    pub(super) fn set_elevation(&mut self, cell: IVec2, height: f32, is_there: bool) {
        let heights = self.heights.elevations.entry(cell).or_default();
        if is_there {
            heights.push(height);
        } else if let Some(index) = heights.iter().position(|&other| other == height) {
            heights.swap_remove(index);
        }
        if heights.is_empty() {
            self.heights.elevations.remove(&cell);
        }
        self.measure(cell);
    }

    pub(super) fn set_grid_elevation(
        &mut self,
        holder: Entity,
        layout: &Layout,
        tile: UVec2,
        height: f32,
    ) {
        let grids = &mut self.heights.grids;
        if height > 0.0 && grids.iter().all(|grid| grid.holder != holder) {
            grids.push(ElevationGrid {
                holder,
                heights: TileValues::from_fn(layout.grid.size, |_| 0.0),
                raised_count: 0,
            });
        }
        let Some(grid) = grids.iter_mut().find(|grid| grid.holder == holder) else { return };
        let old = grid.heights.get_mut(tile).map_or(0.0, |old| std::mem::replace(old, height));
        grid.raised_count = grid.raised_count + usize::from(height > 0.0) - usize::from(old > 0.0);
        grids.retain(|grid| grid.raised_count > 0);
        self.measure(layout.shape().cell_of(tile));
    }

    /// Works out a cell's ground and top again, from all that is on it.
    pub(in crate::obstacles) fn measure(&mut self, cell: IVec2) {
        let HeightMap { elevations, grids, relief, .. } = &self.heights;
        let of_grids = grids
            .iter()
            .filter_map(|it| it.heights.get(self.shape.tile_of(cell, it.heights.size)?));
        let ground = elevations
            .get(&cell)
            .into_iter()
            .flatten()
            .copied()
            .chain(of_grids)
            .fold(0.0, f32::max);
        let column =
            [ground, ground + self.low_wall(cell, [None; 2]).map_or(0.0, |(height, _)| height)];
        if column != relief.get(cell) {
            self.heights.set(cell, column, self.walls.bounds());
            self.changed_walls.mark(Bounds::around(cell, 0));
        }
    }
}
