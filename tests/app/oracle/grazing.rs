//! Finds the lines that pass a shape so closely that two sound games may round them differently.

use bevy::math::DVec2;

use super::{Oracle, rule::tiles, scene::Unit};
use crate::harness::*;

impl Oracle<'_> {
    fn unit(&self, entity: Entity) -> Option<&Unit<'_>> {
        self.scene.units.iter().find(|unit| unit.entity.id() == entity)
    }

    fn grazes(&self, viewer: &Unit, end: DVec2) -> bool {
        let line = [viewer.eye.point, end];
        let mut shapes = self.scene.maps[viewer.map].shapes_around(line, 0.1);
        shapes.any(|shape| shape.owner != Some(viewer.entity.id()) && shape.is_grazed_by(line))
    }

    /// Whether a line grazes a shape on its way from a lamp to a cell that is in its range.
    fn light_grazes(&self, map: usize, cell: IVec2) -> bool {
        let grid = &self.scene.maps[map].grid;
        for unit in self.scene.units.iter().filter(|unit| unit.map == map) {
            let Some(lamp) = unit.entity.get::<LightSource>() else { continue };
            let is_in_range =
                grid.centre(cell - unit.eye.cell).length() <= tiles(lamp.range) + 1e-6;
            if is_in_range && self.grazes(unit, grid.centre(cell)) {
                return true;
            }
        }
        false
    }

    /// Whether the light on a tile of the only map depends on a line that grazes a shape.
    pub fn grazes_on_the_way_from_a_lamp(&self, tile: UVec2) -> bool {
        self.light_grazes(0, self.scene.maps[0].grid.cell(tile))
    }

    /// The same for whether an observer sees a tile of its map.
    pub fn grazes_on_the_way_to_tile(&self, observer: Entity, tile: UVec2) -> bool {
        let Some(look) = self.looks(observer).next() else { return false };
        let eye = look.eye;
        let grid = &look.map.grid;
        let cell = grid.cell(tile);
        let distance = grid.distance(eye.observer.metric, grid.centre(cell - look.unit.eye.cell));
        if distance > look.longest_range() + 1e-6 {
            return false;
        }
        self.grazes(look.unit, grid.centre(cell)) || self.light_grazes(look.unit.map, cell)
    }

    /// The same for sight and rays from one entity to another.
    pub fn grazes_on_the_way_to_target(&self, viewer: Entity, target: Entity) -> bool {
        let (Some(viewer), Some(target)) = (self.unit(viewer), self.unit(target)) else {
            return false;
        };
        if viewer.map != target.map {
            return false;
        }
        let grid = &self.scene.maps[target.map].grid;
        for &cell in &target.covered {
            if self.grazes(viewer, grid.centre(cell)) || self.light_grazes(target.map, cell) {
                return true;
            }
        }
        self.grazes(viewer, target.body.point) || self.light_grazes(target.map, target.body.cell)
    }
}
