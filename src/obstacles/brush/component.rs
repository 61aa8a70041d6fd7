//! Entities that are brush.

use bevy::prelude::*;

use crate::{
    obstacles::{
        Obstacles,
        foliage::Plant,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::Warnings,
};

/// A bush, as in a MOBA. Units inside it see out, and are seen only from inside the same patch.
///
/// Tiles that share a side make one patch. Brush hides no tiles and nothing behind it, and a
/// [`Flare`](crate::Flare) or a [`Sense`](crate::Sense) finds the units inside.
/// [`Covers`](crate::Covers) makes it larger. With a [`Height`](crate::Height), it hides only the
/// targets that are no taller.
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
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.brush.plants.set(cell, plant, is_there);
        }
        obstacles.brush.are_patches_stale = true;
        obstacles.changed_screens.mark(tiles.cell_bounds(obstacles.grid_shape));
    }
}
