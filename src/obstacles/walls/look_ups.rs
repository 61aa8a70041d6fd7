//! Says which walls are on a cell, and which of them are in the way of a viewer or a noise.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use crate::{
    geometry::Walls,
    grid::{Bounds, CellSet, block_cells},
    obstacles::{Material, Obstacles, Viewpoint},
    placement::CoveredTiles,
};

/// One thing that stands on a cell and blocks it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::obstacles) struct Wall {
    pub entity: Option<Entity>,
    pub material: Material,
}

/// A wall that has a top.
#[derive(Clone, Copy)]
pub(in crate::obstacles) struct LowWall {
    /// Its top above the ground.
    pub height: f32,
    pub entity: Option<Entity>,
}

/// The walls that a line passes: the bodies at its ends, and the layers that its viewer sees
/// through.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Passing {
    pub owners: [Option<EntityIndex>; 2],
    pub layers: u32,
}

impl Passing {
    pub(in crate::obstacles) fn passes(self, wall: &Wall) -> bool {
        wall.material.layers & self.layers != 0
            || wall.entity.is_some_and(|entity| self.owners.contains(&Some(entity.index())))
    }
}

impl Obstacles {
    #[inline]
    pub fn is_wall(&self, cell: IVec2) -> bool {
        self.walls.contains(cell)
    }

    /// The walls among the cells of a block, as its word.
    #[inline]
    pub fn walls_in(&self, block: IVec2) -> u64 {
        self.walls.block(block)
    }

    /// Whether a cell is a wall to an entity that itself blocks the tiles `own`.
    #[inline]
    pub fn is_wall_to_body(&self, cell: IVec2, own: CoveredTiles) -> bool {
        self.is_wall(cell)
            && (!own.contains_cell(cell, self.grid_shape)
                || self.extra_blockers.contains_key(&cell))
    }

    /// Whether a cell is a wall to a viewer, who passes its own body and may see through some
    /// layers.
    #[inline]
    pub fn is_wall_for(&self, cell: IVec2, from: &Viewpoint) -> bool {
        if from.sees_through == 0 || !self.layered.contains(cell) {
            return self.is_wall_to_body(cell, from.own_tiles);
        }
        let is_own_tile = from.own_tiles.contains_cell(cell, self.grid_shape);
        let owner = if is_own_tile { from.owner } else { None };
        let passing = Passing { owners: [owner, None], layers: from.sees_through };
        let passed_count = self.full_walls(cell).filter(|wall| passing.passes(wall)).count();
        passed_count < self.blocker_count(cell)
    }

    /// The loudness that the thickest wall on a cell takes off a noise. It is infinite if none gets
    /// through.
    #[inline]
    pub fn muffling_on(&self, cell: IVec2, passing: Passing) -> f32 {
        if !self.is_wall(cell) {
            return 0.0;
        }
        let mut listed_count = 0;
        let mut muffling = 0_f32;
        for wall in self.full_walls(cell) {
            listed_count += 1;
            if !passing.passes(wall) {
                muffling = muffling.max(wall.material.muffling);
            }
        }
        // A wall that is not listed is solid.
        if listed_count < self.blocker_count(cell) { f32::INFINITY } else { muffling }
    }

    #[inline]
    pub fn walls(&self) -> &Walls {
        &self.walls
    }

    /// How many things make a cell a wall.
    pub(in crate::obstacles) fn blocker_count(&self, cell: IVec2) -> usize {
        let extra_count = self.extra_blockers.get(&cell).copied().unwrap_or(0);
        usize::from(self.is_wall(cell)) + extra_count as usize
    }

    /// The listed walls of full height on a cell.
    pub(in crate::obstacles) fn full_walls(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        self.walls_on(cell).filter(|wall| wall.material.is_wall)
    }

    /// The wall on a cell, if it is listed, has full height, and stands there alone.
    #[inline]
    pub(in crate::obstacles) fn only_wall(&self, cell: IVec2) -> Option<&Wall> {
        let [only] = &self.listed_walls.get(&cell)?[..] else { return None };
        (only.material.is_wall && !self.extra_blockers.contains_key(&cell)).then_some(only)
    }

    /// The listed walls on a cell, full or low.
    pub(in crate::obstacles) fn walls_on(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        let listed = self.listed_walls.get(&cell).into_iter().flatten();
        let large = self
            .large_walls
            .iter()
            .filter(move |(tiles, _)| tiles.contains_cell(cell, self.grid_shape))
            .map(|(_, wall)| wall);
        listed.chain(large)
    }

    /// Whether a viewer may see through a wall in or just around `area`.
    #[inline]
    pub(in crate::obstacles) fn may_see_through(&self, from: &Viewpoint, area: Bounds) -> bool {
        from.sees_through != 0 && self.layered.any_near(area)
    }

    /// The cells of a block that are neither plain walls nor bare level ground to a viewer.
    #[inline]
    pub(in crate::obstacles) fn odd_cells_in(&self, block: IVec2, from: &Viewpoint) -> u64 {
        let layered = if from.sees_through == 0 { 0 } else { self.layered.word(block) };
        layered | self.openings.word(block) | self.heights.raised_in(block)
    }

    /// Takes the walls that a viewer passes out of `walls`, which is a copy of those in `area`.
    pub(in crate::obstacles) fn open_for(&self, from: &Viewpoint, area: Bounds, walls: &mut Walls) {
        let mut open = |cell| walls.set(cell, self.is_wall_for(cell, from));
        from.own_tiles.cells_in(area, self.grid_shape).for_each(&mut open);
        if from.sees_through != 0 {
            for_each_cell_near(&self.layered, area, open);
        }
    }

    /// Takes the walls that have an opening out of a copy of those in `area`.
    pub(in crate::obstacles) fn remove_windows(
        &self,
        from: &Viewpoint,
        area: Bounds,
        walls: &mut Walls,
    ) {
        let passing = from.passing(None);
        let is_open = |wall: &&Wall| wall.material.opening.is_some() || passing.passes(wall);
        for_each_cell_near(&self.openings, area, |cell| {
            if self.full_walls(cell).filter(is_open).count() == self.blocker_count(cell) {
                walls.set(cell, false);
            }
        });
    }

    /// An entity that makes a cell a wall to a viewer.
    pub(in crate::obstacles) fn wall_entity(
        &self,
        cell: IVec2,
        from: &Viewpoint,
    ) -> Option<Entity> {
        let passing = from.passing(None);
        self.full_walls(cell)
            .filter(|wall| !passing.passes(wall))
            .filter_map(|wall| wall.entity)
            .min()
    }

    /// The highest low wall on a cell that a line does not pass.
    pub(in crate::obstacles) fn low_wall(&self, cell: IVec2, passing: Passing) -> Option<LowWall> {
        self.walls_on(cell)
            .filter(|wall| !passing.passes(wall))
            .filter_map(|wall| Some(LowWall { height: wall.material.height?, entity: wall.entity }))
            .max_by(|a, b| a.height.total_cmp(&b.height).then(a.entity.cmp(&b.entity)))
    }

    /// The height of [`Self::low_wall`] above the ground, or 0 if there is none.
    #[inline]
    pub(in crate::obstacles) fn low_wall_height(&self, cell: IVec2, passing: Passing) -> f32 {
        self.low_wall(cell, passing).map_or(0.0, |wall| wall.height)
    }
}

/// Visits the cells of a set that lie in the blocks of `area`.
fn for_each_cell_near(cells: &CellSet, area: Bounds, mut visit: impl FnMut(IVec2)) {
    cells.for_each_under(area, |_, page| {
        for block in area.blocks().intersect(page.blocks()).iter() {
            block_cells(block, page.word(block)).for_each(&mut visit);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    const CELL: IVec2 = ivec2(1, 0);

    #[test]
    fn a_viewer_sees_through_a_layer_unless_a_solid_wall_is_there_too() {
        let viewer = Viewpoint { sees_through: 0b10, ..eye_at(0.0, 0.0) };
        let mut map = map_of(&["..."]);
        map.set_wall(CELL, wall_of(Material { layers: 0b11, ..Material::SOLID }), true);
        assert!(map.is_wall_for(CELL, &eye_at(0.0, 0.0)));
        assert!(!map.is_wall_for(CELL, &viewer));

        map.set_wall(CELL, wall_of(Material::SOLID), true);
        assert!(map.is_wall_for(CELL, &viewer));
    }

    #[test]
    fn the_thickest_wall_on_a_cell_muffles_a_noise() {
        let mut map = map_of(&["..#"]);
        for muffling in [2.0, 5.0] {
            map.set_wall(CELL, wall_of(Material { muffling, ..Material::SOLID }), true);
        }
        let losses = [0, 1, 2].map(|x| map.muffling_on(ivec2(x, 0), default()));
        assert_eq!(losses, [0.0, 5.0, f32::INFINITY]);
    }
}
