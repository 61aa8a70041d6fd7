//! The components that say where an upper storey has a floor.

use bevy::prelude::*;

use crate::{
    obstacles::{
        MapWalls, Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    space::SightMap,
    support::warnings::Warnings,
};

/// Makes a hole in the floor of an upper [`Storey`](crate::Storey), though there is a tile: a
/// stairwell, a grating or an open trapdoor.
///
/// Add or remove it at any time. [`Covers`](crate::Covers) makes it larger.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, trapdoor_tile: Entity) {
/// commands.entity(trapdoor_tile).insert(OpenAir);
/// # }
/// ```
#[doc(alias = "hole", alias = "stairwell", alias = "trapdoor")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
pub struct OpenAir;

impl TileObstacle for OpenAir {
    type Filling = ();

    fn filling(&self, _: &Site, _: &mut Warnings) -> Option<()> {
        Some(())
    }

    fn fill(tiles: CoveredTiles, (): (), is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.set_hole(cell, is_there);
        }
    }
}

/// Says which tiles of an upper [`Storey`](crate::Storey) have a floor. The rest are open air.
///
/// It goes on the map's entity, and has the map's size. Without it a tilemap has a floor wherever
/// it has a tile, and a bare [`MapGrid`](crate::MapGrid) has one everywhere.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands) {
/// let size = uvec2(32, 32);
/// let deck = MapFloor::from_fn(size, |tile| (14..17).contains(&tile.x));
/// commands.spawn((SightMap::named("bridge"), Storey::new(2.5), MapGrid::new(size), deck));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct MapFloor {
    pub(super) tiles: MapWalls,
}

impl MapFloor {
    /// Gives a floor to each tile for which `has_floor` returns true.
    pub fn from_fn(size: UVec2, has_floor: impl FnMut(UVec2) -> bool) -> Self {
        Self { tiles: MapWalls::from_fn(size, has_floor) }
    }

    /// Whether a tile has a floor, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>) -> Option<bool> {
        self.tiles.contains(tile)
    }

    /// Gives a tile a floor, or takes it away. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, has_floor: bool) {
        self.tiles.set(tile, has_floor);
    }
}
