use bevy::prelude::*;

use super::Wall;
use crate::{
    grid::Bounds,
    obstacles::{Material, Obstacles},
    placement::CoveredTiles,
};

/// An entity that covers more cells than this is not listed on each.
const MOST_LISTED_CELLS: usize = 4096;

impl Obstacles {
    /// Puts a wall on a cell, or takes it away.
    pub(in crate::obstacles) fn set_wall(&mut self, cell: IVec2, wall: Wall, is_there: bool) {
        if wall.entity.is_some() || wall.material != Material::SOLID {
            let walls = self.listed_walls.entry(cell).or_default();
            if is_there {
                walls.push(wall);
            } else if let Some(index) = walls.iter().position(|&other| other == wall) {
                walls.swap_remove(index);
            }
            if walls.is_empty() {
                self.listed_walls.remove(&cell);
            }
        }
        self.update_wall_grids(cell, wall.material, is_there);
        // Also a wall that adds nothing counts, since the first one's owner no longer sees past it.
        self.changed_walls.mark(Bounds::around(cell, 0));
    }

    /// The same for all the tiles of one entity.
    pub(in crate::obstacles) fn set_walls(
        &mut self,
        tiles: CoveredTiles,
        wall: Wall,
        is_there: bool,
    ) {
        if tiles.count() <= MOST_LISTED_CELLS {
            return tiles
                .cells(self.grid_shape)
                .for_each(|cell| self.set_wall(cell, wall, is_there));
        }
        self.large_walls.retain(|&other| other != (tiles, wall));
        self.large_walls.extend(is_there.then_some((tiles, wall)));
        tiles
            .cells(self.grid_shape)
            .for_each(|cell| self.update_wall_grids(cell, wall.material, is_there));
        self.changed_walls.mark(tiles.cell_bounds(self.grid_shape));
    }

    /// Brings the grids in line with the lists, after a wall came or went.
    fn update_wall_grids(&mut self, cell: IVec2, material: Material, is_there: bool) {
        if material.layers != 0 {
            let is_layered = self.walls_on(cell).any(|wall| wall.material.layers != 0);
            self.layered.set(cell, is_layered);
        }
        if material.opening.is_some() {
            let has_opening = self.walls_on(cell).any(|wall| wall.material.opening.is_some());
            self.opening_count += usize::from(has_opening);
            self.opening_count -= usize::from(self.openings.contains(cell));
            self.openings.set(cell, has_opening);
        }
        if material.height.is_some() {
            self.update_column(cell);
        }
        if material.is_wall && is_there {
            self.add_blocker(cell);
        } else if material.is_wall {
            self.remove_blocker(cell);
        }
    }

    pub(in crate::obstacles) fn add_blocker(&mut self, cell: IVec2) {
        if self.walls.contains(cell) {
            *self.extra_blockers.entry(cell).or_default() += 1;
        }
        self.walls.set(cell, true);
    }

    pub(in crate::obstacles) fn remove_blocker(&mut self, cell: IVec2) {
        debug_assert!(self.walls.contains(cell));
        match self.extra_blockers.get_mut(&cell) {
            None => self.walls.set(cell, false),
            Some(1) => _ = self.extra_blockers.remove(&cell),
            Some(extra) => *extra -= 1,
        }
    }

    pub(in crate::obstacles) fn seal_corners(&mut self, is_sealed: bool) {
        if self.walls.seal_corners(is_sealed) {
            self.changed_walls.mark_all();
        }
    }
}
