//! The kinds of ground that a game gives its tiles, for teams to remember.

use bevy::prelude::*;

use crate::{
    grid::block_cells,
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::Warnings,
};

/// A kind of ground of your own, such as water, a door or a ladder. It blocks nothing.
///
/// Each team remembers it as it was last seen, in [`Explored`](crate::Explored) and in saves. Kind
/// 0 is plain ground. Put it on a tile, or on an entity that stands on some or
/// [`Covers`](crate::Covers) them. Of several on one tile, the highest counts.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// const WATER: Terrain = Terrain(1);
///
/// fn flood(mut commands: Commands, tile: Entity) {
///     commands.entity(tile).insert(WATER);
/// }
///
/// fn is_known_water(explored: &Explored, tile: MapTile) -> bool {
///     explored.of(tile).terrain(tile) == Some(WATER)
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub struct Terrain(pub u8);

impl Terrain {
    /// The terrain of a tile that has no other.
    pub const PLAIN: Self = Self(0);
}

impl TileObstacle for Terrain {
    type Filling = Self;

    fn filling(&self, _: &Site, _: &mut Warnings) -> Option<Self> {
        if *self == Self::PLAIN { None } else { Some(*self) }
    }

    fn fill(tiles: CoveredTiles, kind: Self, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.terrain.set(cell, kind, is_there);
        }
        // Teams learn it together with the walls.
        obstacles.changed_walls.mark(tiles.cell_bounds(obstacles.grid_shape));
    }
}

impl Obstacles {
    pub fn has_terrain(&self) -> bool {
        !self.terrain.is_empty()
    }

    /// The cells among `cells` of a block that are not plain, each with its terrain.
    pub fn terrain_in(&self, block: IVec2, cells: u64) -> impl Iterator<Item = (IVec2, Terrain)> {
        let marked = block_cells(block, cells & self.terrain.word(block));
        marked.filter_map(|cell| Some((cell, *self.terrain.on(cell).iter().max()?)))
    }
}
