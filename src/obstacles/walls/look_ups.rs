use bevy::{ecs::entity::EntityIndex, prelude::*};

use crate::{
    geometry::Walls,
    grid::{Bounds, block_tiles},
    obstacles::{Material, Obstacles, Viewpoint},
    placement::CoveredTiles,
};

/// One thing that stands on a cell and blocks it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::obstacles) struct Wall {
    pub entity: Option<Entity>,
    pub material: Material,
}

/// The walls that a line passes: the bodies at its ends, and the layers that its viewer sees through.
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
    pub fn is_wall_to(&self, cell: IVec2, own: CoveredTiles) -> bool {
        self.is_wall(cell)
            && (!own.contains_cell(cell, self.grid_shape)
                || self.extra_blockers.contains_key(&cell))
    }

    /// The same for a viewer, who may also see through some layers.
    #[inline]
    pub fn is_wall_for(&self, cell: IVec2, from: &Viewpoint) -> bool {
        if from.sees_through == 0 || !self.layered.contains(cell) {
            return self.is_wall_to(cell, from.own_tiles);
        }
        let owner = from.owner.filter(|_| from.own_tiles.contains_cell(cell, self.grid_shape));
        let passing = Passing { owners: [owner, None], layers: from.sees_through };
        self.full_walls(cell).filter(|wall| passing.passes(wall)).count() < self.blocker_count(cell)
    }

    /// What the thickest wall on a cell takes off a noise. It is infinite if none gets through.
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
        usize::from(self.is_wall(cell))
            + self.extra_blockers.get(&cell).map_or(0, |&count| count as usize)
    }

    /// Those of them that are listed.
    pub(in crate::obstacles) fn full_walls(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        self.walls_on(cell).filter(|wall| wall.material.is_wall)
    }

    /// The wall on a cell, if just one thing stands there, and that is listed.
    #[inline]
    pub(in crate::obstacles) fn only_wall(&self, cell: IVec2) -> Option<&Wall> {
        let [only] = &self.listed_walls.get(&cell)?[..] else { return None };
        (only.material.is_wall && !self.extra_blockers.contains_key(&cell)).then_some(only)
    }

    /// The listed walls on a cell, full or low.
    pub(in crate::obstacles) fn walls_on(&self, cell: IVec2) -> impl Iterator<Item = &Wall> {
        let large = self
            .large_walls
            .iter()
            .filter(move |large_wall| large_wall.0.contains_cell(cell, self.grid_shape));
        self.listed_walls
            .get(&cell)
            .into_iter()
            .flatten()
            .chain(large.map(|large_wall| &large_wall.1))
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

    /// Opens the cells in `area` that are no walls to a viewer.
    pub(in crate::obstacles) fn open_for(&self, from: &Viewpoint, area: Bounds, walls: &mut Walls) {
        let mut open = |cell| walls.set(cell, self.is_wall_for(cell, from));
        from.own_tiles.cells_in(area, self.grid_shape).for_each(&mut open);
        if from.sees_through != 0 {
            self.layered.for_each_under(area, |_, grid| {
                let blocks = area.blocks().intersect(grid.blocks()).iter();
                blocks.flat_map(|block| block_tiles(block, grid.word(block))).for_each(&mut open);
            });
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
        self.openings.for_each_under(area, |_, grid| {
            let blocks = area.blocks().intersect(grid.blocks()).iter();
            for cell in blocks.flat_map(|block| block_tiles(block, grid.word(block))) {
                let is_open =
                    |wall: &&Wall| wall.material.opening.is_some() || passing.passes(wall);
                if self.full_walls(cell).filter(is_open).count() == self.blocker_count(cell) {
                    walls.set(cell, false);
                }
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

    /// The height and the entity of the highest low wall on a cell that a line does not pass.
    pub(in crate::obstacles) fn low_wall(
        &self,
        cell: IVec2,
        passing: Passing,
    ) -> Option<(f32, Option<Entity>)> {
        let walls = self.walls_on(cell).filter(|wall| !passing.passes(wall));
        let low = walls.filter_map(|wall| Some((wall.material.height?, wall.entity)));
        low.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
    }
}
