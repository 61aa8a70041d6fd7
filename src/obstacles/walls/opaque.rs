//! Entities that are walls.

use bevy::prelude::*;

use super::Wall;
use crate::{
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::Warnings,
};

/// Blocks sight through the tile that this entity is on: a wall tile, a door, a crate.
///
/// Add, remove, move or despawn it at any time. [`Covers`](crate::Covers) makes it larger, and
/// a [`Height`](crate::Height) makes it low cover.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, door: Entity) {
/// commands.entity(door).insert(Opaque);
/// // Later, to open it:
/// commands.entity(door).remove::<Opaque>();
/// # }
/// ```
#[doc(alias = "wall", alias = "blocker")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct Opaque;

impl TileObstacle for Opaque {
    type Filling = Wall;

    fn filling(&self, site: &Site, warnings: &mut Warnings) -> Option<Wall> {
        Some(Wall {
            entity: Some(site.inputs.entity),
            material: site.inputs.material.read(site.space(), warnings),
        })
    }

    fn fill(tiles: CoveredTiles, wall: Wall, is_there: bool, obstacles: &mut Obstacles) {
        obstacles.set_walls(tiles, wall, is_there);
    }
}
