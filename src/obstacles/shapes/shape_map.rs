//! The shapes on one map, and where they changed.

use bevy::{ecs::entity::EntityIndex, prelude::*};

use super::{Span, edge_grid::EdgeGrid};
use crate::{
    geometry::{Lattice, Shape},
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
    /// The rigid body that it is a collider of. It counts as that entity's own shape too.
    pub body: Option<EntityIndex>,
    /// The cell whose sides it is.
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

/// It takes no room until the map has a shape.
#[derive(Clone, Default)]
pub(crate) struct ShapeMap {
    lattice: Lattice,
    /// By slot. Those in `unused_slots` are left over.
    shapes: Vec<PlacedShape>,
    unused_slots: Vec<u32>,
    index: RectIndex<u32>,
    edge_grids: HeldGrids<EdgeGrid>,
    /// Where a shape came, went or changed in this update.
    changed: Dirty,
    /// It has had a shape with an opening or a span.
    pub may_have_openings: bool,
    /// It has had a shape with a top.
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

    /// Tries the shapes that may touch `area` and whose rectangle `is_near`, until one passes.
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
        !self.is_empty() && {
            let area = self.lattice.ground_rect(cells);
            self.any(
                area,
                |_| true,
                |placed| placed.span.is_some() || placed.shape.has_outline_in(area),
            )
        }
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

    pub(super) fn insert(&mut self, placed: PlacedShape) -> u32 {
        self.may_have_openings |= placed.material.opening.is_some() || placed.span.is_some();
        self.may_have_tops |= placed.material.height.is_some();
        let rect = placed.shape.rect;
        let slot = self.unused_slots.pop();
        match slot {
            Some(slot) => self.shapes[slot as usize] = placed,
            None => self.shapes.push(placed),
        }
        let slot = slot.unwrap_or(self.shapes.len() as u32 - 1);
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
            (self.shapes, self.unused_slots) = default();
        }
    }

    /// Adds a shape, or takes one that equals it away. It is for a copy of the map, whose slots nobody holds.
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
