//! Joins the cells of brush into patches. A target in a patch is seen only from inside that patch.
//!
//! ```text
//!   . . . b      Cells that share a side are one patch, so there are two here.
//!   a a a .      An eye on any `a` sees a target on any other `a`, but not the one on `b`.
//! ```

use bevy::{platform::collections::HashMap, prelude::*};

use crate::{
    grid::Bounds,
    obstacles::{Aim, Obstacles, Viewpoint, foliage::FoliageMap},
    space::{PerSpace, Spaces},
};

/// A target counts as this much lower, so that brush which is just as tall still hides it.
const HEIGHT_MARGIN: f32 = 0.01;

/// The brush of one space.
#[derive(Clone, Default)]
pub(in crate::obstacles) struct BrushMap {
    pub(super) plants: FoliageMap,
    /// For each cell of brush, the first cell of its patch, which serves as the name of the patch.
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
        let height = body.height? - HEIGHT_MARGIN;
        let plant = self.brush.plants.plant_on(body.cell, height, eye.sees_through)?;

        let patches = &self.brush.patches;
        let is_eye_inside =
            eye.storeys_up == 0 && patches.get(&eye.position.cell) == patches.get(&body.cell);
        if is_eye_inside { None } else { Some(plant.entity) }
    }

    /// Finds the patches by flood fill, if the brush has changed.
    pub(in crate::obstacles) fn find_patches(&mut self) {
        if !self.brush.are_patches_stale {
            return;
        }
        self.brush.are_patches_stale = false;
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
                    self.changed_screens.mark(Bounds::around(cell, 0));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::obstacles::{foliage::Plant, test_maps::*};

    #[test]
    fn a_target_in_brush_is_seen_only_from_its_own_patch() {
        let picture = ["...b", "aaa."];
        let mut map = map_of(&picture);
        let plant = Plant { entity: Entity::PLACEHOLDER, depth: 0.0, layers: 0, top: None };
        for cell in [cells_with('a', &picture), cells_with('b', &picture)].concat() {
            map.brush.plants.set(cell, plant, true);
        }
        map.brush.are_patches_stale = true;
        map.find_patches();

        let is_hidden = |eye, target| map.brush_around(&eye, &target).is_some();
        assert!(!is_hidden(eye_at(0.0, 0.0), target_at(2.0, 0.0, 1.0)));
        assert!(is_hidden(eye_at(2.0, 0.0), target_at(3.0, 1.0, 1.0)));
        assert!(is_hidden(eye_at(3.0, 0.0), target_at(2.0, 0.0, 1.0)));
        assert!(!is_hidden(eye_at(2.0, 0.0), target_at(3.0, 0.0, 1.0)));
    }
}
