//! Entities that are foliage.

use bevy::prelude::*;

use super::Plant;
use crate::{
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::{Warnings, check_amount},
};

/// Forest or tall grass, which an observer sees this many tiles into, at any range. Nothing behind
/// it is seen.
///
/// ```text
/// @ . . F F F . .     With `Foliage(2.0)`, the first two F are seen, and nothing behind them.
/// ```
///
/// It works both ways, so units near its edge see out. [`Covers`](crate::Covers) makes it larger,
/// and a [`Height`](crate::Height) gives it a top that sight passes over. Light, noise and
/// [rays](crate::Sight::cast_ray) pass it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::Foliage;
/// # fn setup(mut commands: Commands, tree_tile: Entity) {
/// commands.entity(tree_tile).insert(Foliage(2.0));
/// # }
/// ```
#[doc(alias = "forest")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Foliage(pub f32);

impl Default for Foliage {
    /// Only its first tile is seen.
    fn default() -> Self {
        Self(1.0)
    }
}

impl TileObstacle for Foliage {
    type Filling = Plant;

    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Plant> {
        let entity = site.inputs.entity;
        let depth = check_amount("a negative or non-finite Foliage", self.0);
        let depth = warnings.accept(entity, depth, "it hides nothing")?;
        let material = &site.inputs.material;
        Some(Plant {
            entity,
            depth: depth.max(1.0),
            layers: material.layers(),
            top: material.height(warnings),
        })
    }

    fn fill(tiles: CoveredTiles, plant: Plant, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.haze.foliage.set(cell, plant, is_there);
            if plant.top.is_some() {
                obstacles.haze.note_tops(cell);
            }
        }
        obstacles.changed_screens.mark(tiles.cell_bounds(obstacles.grid_shape));
    }
}
