//! Where a unit can walk, from the centre of one cell to that of the next.
//!
//! A unit can step to a neighbour that has ground and no wall, if the ground there is within one
//! tile of its own and no shape lies between. A diagonal step also needs both cells beside it to be
//! free. The storey above is reached through open air.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use crate::{
    geometry::Lattice,
    grid::bit_of,
    obstacles::{Material, Obstacles, Passage},
    space::{PerSpace, SpaceId, Spaces, StackedSpace},
};

/// A unit steps over what is no higher than this, in tiles.
pub(in crate::obstacles) const KERB: f32 = 0.25;

/// The most that the ground can rise or fall from one cell to the next, with room for rounding.
const HIGHEST_STEP: f32 = 1.001;

/// A cell of a space.
pub(crate) type Foothold = (SpaceId, IVec2);

/// The ground, as it is to one unit that walks.
#[derive(Clone, Copy)]
pub(crate) struct Walker<'a> {
    pub spaces: &'a Spaces,
    pub obstacles: &'a PerSpace<Obstacles>,
    /// The unit, whose own walls and shapes are not in its way.
    pub owner: Option<EntityIndex>,
    /// Whether a cell is believed to be a wall. Where it has no answer, the cell counts as it is.
    pub is_believed_wall: &'a dyn Fn(Foothold) -> Option<bool>,
}

impl Material {
    fn can_be_walked_through(&self) -> bool {
        self.is_door
            || self.height.is_some_and(|height| height <= KERB)
            || self.opening.is_some_and(|opening| opening.bottom <= KERB)
    }
}

impl Obstacles {
    /// Whether a shape that cannot be walked through touches the line between the centres of two
    /// cells.
    pub fn is_shape_between(&self, from: IVec2, to: IVec2, owner: Option<EntityIndex>) -> bool {
        if !self.has_shapes() {
            return false;
        }
        let line @ [start, end] = [from, to].map(|cell| self.lattice().to_ground(cell.as_vec2()));
        self.shapes.any(
            Rect::from_corners(start, end),
            |_| true,
            |placed| {
                let is_passable = placed.material.can_be_walked_through()
                    || placed.span.as_ref().is_some_and(|span| self.is_span_passable(placed, span));
                !placed.belongs_to(owner) && !is_passable && placed.shape.stops_walk(line)
            },
        )
    }

    /// Whether any wall on a cell stops a walker. It looks at the walls of full height if
    /// `is_full`, and else at the low ones.
    fn stops_walker(&self, cell: IVec2, owner: Option<EntityIndex>, is_full: bool) -> bool {
        let mut listed_count = 0;
        for wall in self.walls_on(cell).filter(|wall| wall.material.is_wall == is_full) {
            listed_count += 1;
            let is_own = wall.entity.is_some_and(|entity| Some(entity.index()) == owner);
            if !is_own && !wall.material.can_be_walked_through() {
                return true;
            }
        }
        // A wall that is not listed is solid.
        is_full && listed_count < self.blocker_count(cell)
    }
}

impl Walker<'_> {
    /// Whether a cell has ground with no wall on it that stops a walker. Shapes lie between cells.
    pub fn can_enter(&self, foothold @ (space, cell): Foothold) -> bool {
        let obstacles = &self.obstacles[space];
        let own = &self.spaces[space];
        let is_on_map = own.is_world() || own.layout.tile_of(cell).is_some();
        if !is_on_map
            || !obstacles.is_loaded(cell)
            || obstacles.ready_cells(cell >> 3) & bit_of(cell) == 0
            || obstacles.is_air(cell)
            || obstacles.has_passage(cell, Passage::Barred)
        {
            return false;
        }
        if obstacles.has_passage(cell, Passage::Door) {
            return true;
        }

        let is_wall = obstacles.is_wall(cell);
        let counts_as_wall = (self.is_believed_wall)(foothold).unwrap_or(is_wall);
        // A wall that is only believed in has no material, so it is solid.
        if counts_as_wall && (!is_wall || obstacles.stops_walker(cell, self.owner, true)) {
            return false;
        }
        !obstacles.has_low_wall(cell) || !obstacles.stops_walker(cell, self.owner, false)
    }

    /// Visits each cell that is one step away, with the length of that step. It tests only the
    /// cells that are wanted.
    pub fn for_each_step(
        &self,
        from @ (space, cell): Foothold,
        is_wanted: impl Fn(Foothold) -> bool,
        mut visit: impl FnMut(Foothold, f32),
    ) {
        let own = &self.spaces[space];
        let lattice = own.layout.lattice();
        let onto_map = |cell: IVec2| (space, cell - own.layout.lap_of(cell));
        for &step in lattice.neighbours() {
            let to = onto_map(cell + step);
            if !is_wanted(to) || !self.can_enter(to) || !self.can_climb(from, to) {
                continue;
            }
            let is_diagonal = lattice == Lattice::Square && step.x != 0 && step.y != 0;
            let corners = [step.with_x(0), step.with_y(0)].map(|side| onto_map(cell + side));
            if is_diagonal && !corners.into_iter().all(|corner| self.can_enter(corner)) {
                continue;
            }
            if !self.obstacles[space].is_shape_between(cell, cell + step, self.owner) {
                visit(to, lattice.to_ground(step.as_vec2()).length());
            }
        }

        for storey in own.stack.others() {
            if storey.storeys_up.abs() == 1 {
                self.for_each_climb(from, storey, &is_wanted, &mut visit);
            }
        }
    }

    /// Visits each cell of the storey above or below that is one step away.
    #[inline]
    fn for_each_climb(
        &self,
        from @ (space, cell): Foothold,
        storey: &StackedSpace,
        is_wanted: &impl Fn(Foothold) -> bool,
        visit: &mut impl FnMut(Foothold, f32),
    ) {
        for &step in self.spaces[space].layout.lattice().steps() {
            let next = cell + storey.offset + step;
            let to = (storey.space, next);
            // The climb is on the lower of the two cells, so the storey above must be open there.
            let (upper_space, shaft, landing) = if storey.storeys_up > 0 {
                (storey.space, cell + storey.offset, next)
            } else {
                (space, cell + step, cell)
            };
            let upper = &self.obstacles[upper_space];
            if upper.is_air(shaft)
                && is_wanted(to)
                && self.can_enter(to)
                && self.can_climb(from, to)
                && !upper.is_shape_between(shaft, landing, self.owner)
            {
                visit(to, 1.0);
            }
        }
    }

    fn can_climb(&self, from: Foothold, to: Foothold) -> bool {
        let height_of = |(space, cell): Foothold| {
            self.obstacles[space].floor_height() + self.obstacles[space].ground(cell)
        };
        let has_stairs =
            |(space, cell): Foothold| self.obstacles[space].has_passage(cell, Passage::Stairs);
        (height_of(from) - height_of(to)).abs() <= HIGHEST_STEP
            || has_stairs(from)
            || has_stairs(to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn a_walker_steps_over_a_kerb_but_not_over_a_fence() {
        let is_barred_by = |height| {
            let mut map = map_of(&[".."]);
            map.shapes
                .set(&thin_wall([vec2(0.5, -1.0), vec2(0.5, 1.0)], low_material(height)), true);
            map.is_shape_between(IVec2::ZERO, IVec2::X, None)
        };
        assert!(!is_barred_by(0.25));
        assert!(is_barred_by(0.3));
    }
}
