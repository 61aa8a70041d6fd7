//! What a game says about where units can walk.

use bevy::prelude::*;

use crate::{
    obstacles::{
        Obstacles,
        stamping::{Site, TileObstacle},
    },
    placement::{CoveredTiles, Placement},
    support::warnings::Warnings,
};

/// Says where walking differs from what the obstacles suggest. It changes nothing of sight.
///
/// [Searches](crate::Searcher), [`Sight::nearest_unseen_tile`](crate::Sight::nearest_unseen_tile)
/// and [`Fog::frontier`](crate::Fog::frontier) go by it. Without it, a unit can walk wherever no
/// wall, low wall or shape is in the way, through an [`Opening`](crate::Opening) that reaches the
/// ground, and up or down a step of one tile.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn setup(mut commands: Commands, [door, pond]: [Entity; 2]) {
/// commands.entity(door).insert((Opaque, Passage::Door));
/// commands.entity(pond).insert((Covers(uvec2(5, 3)), Passage::Barred));
/// # }
/// ```
#[doc(alias = "walkable", alias = "door")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Default)]
#[require(Placement)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub enum Passage {
    /// Units can go through this entity's [`Occluder`](crate::Occluder), or else through the walls
    /// on its tiles.
    #[default]
    Door,
    /// Nobody walks on its tiles, as on water or over a pit.
    Barred,
    /// Units can climb from its tiles to those beside them, however high, also to the next
    /// [`Storey`](crate::Storey).
    Stairs,
}

impl TileObstacle for Passage {
    type Filling = Self;

    fn filling(&self, site: &Site, _: &mut Warnings) -> Option<Self> {
        // A door that is a shape opens no tile, since its hinge may be in the wall beside it.
        let is_shape_door = *self == Self::Door && site.inputs.has_shape();
        if is_shape_door { None } else { Some(*self) }
    }

    fn fill(tiles: CoveredTiles, passage: Self, is_there: bool, obstacles: &mut Obstacles) {
        for cell in tiles.cells(obstacles.grid_shape) {
            obstacles.passages.set(cell, passage, is_there);
        }
    }
}

impl Obstacles {
    /// The cells of a block that have a [`Passage`] of any kind.
    pub fn passages_in(&self, block: IVec2) -> u64 {
        self.passages.word(block)
    }

    #[inline]
    pub fn has_passage(&self, cell: IVec2, passage: Passage) -> bool {
        self.passages.on(cell).contains(&passage)
    }
}
