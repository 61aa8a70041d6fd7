//! Puts walls into the store and takes them out, so that its lists and its grids agree.

use bevy::prelude::*;

use super::Wall;
use crate::{
    grid::Bounds,
    obstacles::{Material, Obstacles, containers::set_on_cell},
    placement::CoveredTiles,
};

/// An entity that covers more cells than this is not listed on each.
const MOST_LISTED_CELLS: usize = 4096;

impl Obstacles {
    /// Puts a wall on a cell, or takes it away.
    pub(in crate::obstacles) fn set_wall(&mut self, cell: IVec2, wall: Wall, is_there: bool) {
        if wall.entity.is_some() || wall.material != Material::SOLID {
            set_on_cell(&mut self.listed_walls, cell, wall, is_there);
        }
        self.update_wall_grids(cell, wall.material, is_there);

        // A second wall on a cell is a change too, since the owner of the first no longer sees past
        // it.
        self.changed_walls.mark(Bounds::around(cell, 0));
    }

    /// Puts the wall of one entity on all its tiles, or takes it away.
    pub(in crate::obstacles) fn set_walls(
        &mut self,
        tiles: CoveredTiles,
        wall: Wall,
        is_there: bool,
    ) {
        if tiles.count() <= MOST_LISTED_CELLS {
            for cell in tiles.cells(self.grid_shape) {
                self.set_wall(cell, wall, is_there);
            }
            return;
        }

        self.large_walls.retain(|&other| other != (tiles, wall));
        if is_there {
            self.large_walls.push((tiles, wall));
        }
        for cell in tiles.cells(self.grid_shape) {
            self.update_wall_grids(cell, wall.material, is_there);
        }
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

    /// Counts one more thing that makes a cell a wall.
    pub(in crate::obstacles) fn add_blocker(&mut self, cell: IVec2) {
        if self.walls.contains(cell) {
            *self.extra_blockers.entry(cell).or_default() += 1;
        }
        self.walls.set(cell, true);
    }

    /// Counts one thing less that makes a cell a wall. The cell opens when the last one goes.
    pub(in crate::obstacles) fn remove_blocker(&mut self, cell: IVec2) {
        debug_assert!(self.walls.contains(cell));
        match self.extra_blockers.get_mut(&cell) {
            None => self.walls.set(cell, false),
            Some(1) => {
                self.extra_blockers.remove(&cell);
            }
            Some(extra) => *extra -= 1,
        }
    }

    pub(in crate::obstacles) fn seal_corners(&mut self, is_sealed: bool) {
        if self.walls.seal_corners(is_sealed) {
            self.changed_walls.mark_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    const CELL: IVec2 = ivec2(1, 0);

    #[test]
    fn a_cell_opens_when_its_last_wall_goes() {
        let door = Wall { entity: Some(Entity::PLACEHOLDER), material: Material::SOLID };
        let mut map = map_of(&[".#."]);
        map.set_wall(CELL, door, true);
        assert_eq!(map.blocker_count(CELL), 2);
        assert_eq!(map.walls_on(CELL).count(), 1);

        map.set_wall(CELL, wall_of(Material::SOLID), false);
        assert!(map.is_wall(CELL));
        map.set_wall(CELL, door, false);
        assert!(!map.is_wall(CELL));
    }

    #[test]
    fn a_low_wall_is_listed_and_has_a_top_but_sets_no_bit() {
        let mut map = map_of(&["..."]);
        map.set_wall(CELL, wall_of(low_material(0.5)), true);
        assert!(!map.is_wall(CELL));
        assert_eq!(map.walls_on(CELL).count(), 1);
        assert_eq!(map.low_wall_top(CELL), 0.5);
    }
}
