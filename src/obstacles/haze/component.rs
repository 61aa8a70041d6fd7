//! Entities that are haze.

use bevy::prelude::*;

use super::haze_map::UNITS_PER_TILE;
use crate::{
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::{Warnings, check_amount},
};

/// Thicker haze is cut to this, which hides anything and cannot overflow a sum.
const THICKEST: f32 = 1e6;

/// Smoke or mist, which shortens sight. Each tile of it uses up this many extra tiles of range.
///
/// Haze on one tile adds up. [`Covers`](crate::Covers) makes it larger, and a
/// [`Height`](crate::Height) gives it a top that sight passes over.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Covers, Haze};
/// # fn setup(mut commands: Commands) {
/// commands.spawn((Haze(2.0), Covers(uvec2(3, 3)), Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
#[doc(alias = "smoke")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Haze(pub f32);

impl Default for Haze {
    /// Each tile counts twice.
    fn default() -> Self {
        Self(1.0)
    }
}

/// The haze that one entity adds to each of its tiles.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::obstacles) struct Cloud {
    /// The extra range that a tile of it uses up, times [`UNITS_PER_TILE`].
    pub amount: i64,
    pub layers: u32,
    /// Its top above the ground, if it is low.
    pub top: Option<f32>,
}

impl TileObstacle for Haze {
    type Filling = Cloud;

    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Cloud> {
        let cost = check_amount("a negative or non-finite Haze", self.0);
        let cost = warnings.accept(site.inputs.entity, cost, "it hides nothing")?;
        let amount = (cost.min(THICKEST) * UNITS_PER_TILE).round() as i64;
        Some(Cloud {
            amount,
            layers: site.inputs.material.layers(),
            top: site.inputs.material.height(warnings),
        })
    }

    fn fill(tiles: CoveredTiles, cloud: Cloud, is_there: bool, obstacles: &mut Obstacles) {
        let amount = if is_there { cloud.amount } else { -cloud.amount };
        obstacles.haze.add(tiles.blocks(obstacles.grid_shape), amount, cloud.layers);
        if cloud.top.is_some() {
            for cell in tiles.cells(obstacles.grid_shape) {
                obstacles.haze.set_low_cloud(cell, cloud, is_there);
            }
        }
        obstacles.changed_screens.mark(tiles.cell_bounds(obstacles.grid_shape));
    }
}
