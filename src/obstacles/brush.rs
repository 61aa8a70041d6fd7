//! Tiles that hide whoever stands in them from all who do not.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    Aim, Obstacles, Viewpoint,
    foliage_map::{FoliageMap, Plant},
    stamping::{Site, TileObstacle},
};
use crate::{
    grid::Bounds,
    placement::{CoveredTiles, Placement},
    space::{PerSpace, Spaces},
    support::warnings::Warnings,
};

/// A bush, as in a MOBA. Those inside see out, and are seen only from inside the same patch.
///
/// Tiles that share a side make one patch. It hides no tiles and nothing behind it, and a [`Flare`](crate::Flare) or a
/// [`Sense`](crate::Sense) finds those inside. [`Covers`](crate::Covers) makes it larger. With a
/// [`Height`](crate::Height), it hides only those who are no taller.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Brush, Covers(uvec2(4, 2)), Transform::from_xyz(96.0, 64.0, 0.0)));
/// # }
/// ```
#[doc(alias = "bush", alias = "tall grass")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Brush;

#[derive(Clone, Default)]
pub(super) struct BrushMap {
    plants: FoliageMap,
    /// By cell, the first cell of its patch.
    patches: HashMap<IVec2, IVec2>,
    are_patches_stale: bool,
}

impl TileObstacle for Brush {
    type Filling = Plant;

    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Plant> {
        let material = &site.inputs.material;
        Some(Plant {
            entity: site.inputs.entity,
            depth: 0.0,
            layers: material.layers(),
            top: material.height(warnings),
        })
    }

    fn fill(tiles: CoveredTiles, plant: Plant, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.shape) {
            obstacles.brush.plants.set(cell, plant, is_there);
        }
        obstacles.brush.are_patches_stale = true;
        obstacles.haze.changed.mark(tiles.cell_bounds(obstacles.shape));
    }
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
    pub(super) fn find_patches(&mut self) {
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

pub(super) fn find_patches(spaces: Res<Spaces>, mut obstacles: ResMut<PerSpace<Obstacles>>) {
    for (id, _) in spaces.iter() {
        obstacles[id].find_patches();
    }
}
