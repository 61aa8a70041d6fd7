//! The shapes of one space, and where they changed.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{edge_grid::EdgeGrid, span::Span};
use crate::{
    geometry::{Lattice, Segment, Shape},
    grid::{Bounds, Dirty, RectIndex},
    obstacles::{Material, containers::HeldGrids},
    space::Footprint,
};

/// A shape on the ground of its map.
#[derive(Clone, PartialEq)]
pub(crate) struct PlacedShape {
    pub shape: Shape,
    pub material: Material,
    pub entity: Option<Entity>,
    /// The rigid body that it is a collider of. It counts as the own shape of that body too.
    pub body: Option<EntityIndex>,
    /// If it is made of the sides of a tile, the cell of that tile.
    pub cell: Option<IVec2>,
    /// The heights that it fills, if it does not rise from the ground.
    pub span: Option<Box<Span>>,
}

impl PlacedShape {
    #[inline]
    pub(in crate::obstacles) fn new(shape: Shape, material: Material) -> Self {
        Self { shape, material, entity: None, body: None, cell: None, span: None }
    }
}

/// It takes no room until the space has a shape.
#[derive(Clone, Default)]
pub(crate) struct ShapeMap {
    lattice: Lattice,
    /// The shapes by slot. A slot in `unused_slots` still holds the shape that was removed from it.
    shapes: Vec<PlacedShape>,
    unused_slots: Vec<u32>,
    index: RectIndex<u32>,
    edge_grids: HeldGrids<EdgeGrid>,
    /// Where a shape came, went or changed in this update.
    changed: Dirty,
    /// False only if it has never had a shape with an opening or a span.
    pub may_have_openings: bool,
    /// False only if it has never had a shape with a top.
    pub may_have_tops: bool,
}

impl ShapeMap {
    pub fn new(lattice: Lattice) -> Self {
        Self { lattice, ..default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.index.is_empty() & self.edge_grids.is_empty()
    }

    /// Whether `test` holds for any shape that may touch `area`, and whose rectangle `is_near`.
    #[inline]
    pub fn any(
        &self,
        area: Rect,
        is_near: impl Fn(Rect) -> bool,
        mut test: impl FnMut(&PlacedShape) -> bool,
    ) -> bool {
        self.index.any(area, &is_near, |slot| test(&self.shapes[slot as usize]))
            || self.edge_grids.any(
                || self.lattice.cells_under(area).grown(1),
                |grid| grid.any(self.lattice, area, &is_near, &mut test),
            )
    }

    /// Whether `test` holds for any shape that may touch a point on the ground.
    #[inline]
    pub fn any_at(&self, point: Vec2, test: impl FnMut(&PlacedShape) -> bool) -> bool {
        self.any(Rect { min: point, max: point }, |_| true, test)
    }

    /// Visits the shapes that may touch `area`, and may come within `reach` of a line.
    #[inline]
    pub fn visit_along(
        &self,
        line: &Segment,
        area: Rect,
        reach: f32,
        mut visit: impl FnMut(&PlacedShape),
    ) {
        self.any(
            area,
            |rect| line.points_at(rect, reach.into()),
            |placed| {
                visit(placed);
                false
            },
        );
    }

    /// Visits the shapes that may touch `area`.
    pub fn visit(&self, area: Rect, mut visit: impl FnMut(&PlacedShape)) {
        self.any(
            area,
            |_| true,
            |shape| {
                visit(shape);
                false
            },
        );
    }

    /// Whether a shape may block a line that stays within some cells.
    #[inline]
    pub fn is_near(&self, cells: Bounds) -> bool {
        if self.is_empty() {
            return false;
        }
        let area = self.lattice.ground_rect(cells);
        self.any(
            area,
            |_| true,
            |placed| placed.span.is_some() || placed.shape.has_outline_in(area),
        )
    }

    #[inline]
    pub fn has_changed(&self) -> bool {
        !self.changed.is_clean()
    }

    #[inline]
    pub fn has_changed_in(&self, cells: Bounds) -> bool {
        self.changed.touches(cells)
    }

    pub fn begin_update(&mut self) {
        self.changed.clear();
    }

    pub(in crate::obstacles) fn get(&self, slot: u32) -> &PlacedShape {
        &self.shapes[slot as usize]
    }

    /// Adds a shape, and returns its slot.
    pub(super) fn insert(&mut self, placed: PlacedShape) -> u32 {
        self.may_have_openings |= placed.material.opening.is_some() || placed.span.is_some();
        self.may_have_tops |= placed.material.height.is_some();
        let rect = placed.shape.rect;

        let slot = match self.unused_slots.pop() {
            Some(slot) => {
                self.shapes[slot as usize] = placed;
                slot
            }
            None => {
                self.shapes.push(placed);
                self.shapes.len() as u32 - 1
            }
        };
        self.index.insert(rect, slot);
        self.changed.mark(self.lattice.cells_under(rect));
        slot
    }

    pub(super) fn remove(&mut self, slot: u32) {
        let rect = self.get(slot).shape.rect;
        self.changed.mark(self.lattice.cells_under(rect));
        self.index.remove(rect, slot);
        self.unused_slots.push(slot);
        if self.index.is_empty() {
            self.shapes = Vec::new();
            self.unused_slots = Vec::new();
        }
    }

    /// Adds a shape, or removes one that equals it. It is only for a copy of the map, whose slots
    /// no stamp holds.
    pub(in crate::obstacles) fn set(&mut self, placed: &PlacedShape, is_there: bool) {
        if is_there {
            self.insert(placed.clone());
            return;
        }
        let mut found = None;
        self.index.visit(placed.shape.rect, |slot| {
            if self.get(slot) == placed {
                found = Some(slot);
            }
        });
        if let Some(slot) = found {
            self.remove(slot);
        }
    }

    /// Sets the walls that one `MapEdges` has on a tile, as a bit for each step that they bar.
    pub(super) fn set_edges(
        &mut self,
        holder: Entity,
        footprint: Footprint,
        tile: UVec2,
        steps: u8,
        make: impl FnOnce() -> EdgeGrid,
    ) {
        let holder = (holder, footprint.offset);
        if steps == 0 && !self.edge_grids.contains(holder) {
            return;
        }
        let grid = self.edge_grids.get_or_make(holder, footprint.cells(), make);
        let cell = footprint.cell_of(tile);
        self.may_have_openings |= grid.material.opening.is_some();
        self.may_have_tops |= grid.material.height.is_some();
        grid.set(cell, steps);
        if grid.is_empty() {
            self.edge_grids.remove(holder);
        }
        self.changed.mark(Bounds::around(cell, 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::test_maps::*;

    #[test]
    fn a_new_shape_takes_the_slot_of_a_removed_one() {
        let wall_at = |x| thin_wall([vec2(x, -1.0), vec2(x, 1.0)], Material::SOLID);
        let mut shapes = ShapeMap::new(Lattice::Square);
        let first = shapes.insert(wall_at(0.0));
        shapes.insert(wall_at(10.0));
        shapes.remove(first);
        assert_eq!(shapes.insert(wall_at(20.0)), first);

        let is_near = [0, 10, 20].map(|x| shapes.is_near(Bounds::around(ivec2(x, 0), 1)));
        assert_eq!(is_near, [false, true, true]);
    }
}
