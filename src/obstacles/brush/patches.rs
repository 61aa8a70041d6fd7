//! Tiles that hide whoever stands in them from all who do not.

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    grid::Bounds,
    obstacles::{Aim, Obstacles, Viewpoint, foliage::FoliageMap},
    space::{PerSpace, Spaces},
};

#[derive(Clone, Default)]
pub(in crate::obstacles) struct BrushMap {
    pub(super) plants: FoliageMap,
    /// By cell, the first cell of its patch.
    patches: HashMap<IVec2, IVec2>,
    pub(super) are_patches_stale: bool,
}

impl Obstacles {
    #[inline]
    pub fn has_brush_on(&self, cell: IVec2) -> bool {
        !self.brush.plants.on(cell).is_empty()
    }

    /// The cells of a block that have brush.
    pub fn brush_in(&self, block: IVec2) -> u64 {
        self.brush.plants.word(block)
    }

    /// The brush that hides a body from an eye, if any.
    #[inline]
    pub fn brush_around(&self, eye: &Viewpoint, body: &Aim) -> Option<Entity> {
        if !self.has_brush_on(body.cell) || eye.is_flare {
            return None;
        }
        // Brush that is just as tall as a body still hides it.
        let plant = self.brush.plants.plant_on(body.cell, body.height? - 0.01, eye.sees_through)?;
        let patches = &self.brush.patches;
        let is_inside =
            eye.storeys_up == 0 && patches.get(&eye.position.cell) == patches.get(&body.cell);
        (!is_inside).then_some(plant.entity)
    }

    /// Floods the brush to find its patches, if it has changed.
    pub(in crate::obstacles) fn find_patches(&mut self) {
        if !std::mem::take(&mut self.brush.are_patches_stale) {
            return;
        }
        let old_patches = std::mem::take(&mut self.brush.patches);
        let mut cells: Vec<_> = self.brush.plants.cells().collect();
        cells.sort_unstable_by_key(|cell| (cell.y, cell.x));
        let mut unvisited = Vec::new();
        for first in cells {
            unvisited.push(first);
            while let Some(cell) = unvisited.pop() {
                if !self.has_brush_on(cell) || self.brush.patches.contains_key(&cell) {
                    continue;
                }
                self.brush.patches.insert(cell, first);
                // A gap that was filled or cut changes who sees whom far from it.
                if old_patches.get(&cell) != Some(&first) {
                    self.haze.changed.mark(Bounds::around(cell, 0));
                }
                unvisited.extend(self.lattice().steps().iter().map(|step| cell + step));
            }
        }
    }
}

pub(in crate::obstacles) fn find_patches(
    spaces: Res<Spaces>,
    mut obstacles: ResMut<PerSpace<Obstacles>>,
) {
    for (id, _) in spaces.iter() {
        obstacles[id].find_patches();
    }
}
