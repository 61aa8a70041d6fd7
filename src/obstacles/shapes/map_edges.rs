//! Thin walls that have no entity each.

use bevy::prelude::*;

use super::{edge_grid::EdgeGrid, tile_sides::TileSides};
use crate::{
    obstacles::{
        containers::TileValues,
        stamping::{GridSite, GridSource},
    },
    space::{Footprint, SightMap},
    support::warnings::Warnings,
};

/// Thin walls on the sides of tiles, with no entity each, as for a maze or a house.
///
/// It goes on the map's entity, and has the map's size. Each wall acts as
/// [`Occluder::edge`](crate::Occluder::edge) does, and names its side in the same way. A
/// [`Height`](crate::Height) next to it makes all of them low.
///
/// ```
/// # use bevy::{math::CompassQuadrant::*, prelude::*};
/// # use bevy_sightline::MapEdges;
/// # fn setup(mut commands: Commands, tilemap: Entity) {
/// let mut fence = MapEdges::from_fn(uvec2(32, 32), |tile| (tile.x == 7).then_some(East));
/// fence.set((7, 12), East, false);
/// commands.entity(tilemap).insert(fence);
/// # }
/// ```
///
/// Each tile keeps its own sides. So take a wall away from the tile that it was put on, and not
/// from that tile's neighbour. For a door that is an entity, leave a gap, and put an
/// [`Occluder::segment`](crate::Occluder::segment) in it.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(SightMap)]
#[type_path = "bevy_sightline"]
pub struct MapEdges {
    /// The bits of each tile's [`TileSides`].
    sides: TileValues<u8>,
}

impl MapEdges {
    /// No walls yet, on a map of this size.
    pub fn new(size: UVec2) -> Self {
        Self { sides: TileValues::from_fn(size, |_| 0) }
    }

    /// Gives each tile a wall on the sides that `sides_of` returns for it, as an `Option` or a
    /// list.
    pub fn from_fn<Sides: IntoIterator<Item: Into<Dir2>>>(
        size: UVec2,
        mut sides_of: impl FnMut(UVec2) -> Sides,
    ) -> Self {
        Self { sides: TileValues::from_fn(size, |tile| TileSides::from_iter(sides_of(tile)).0) }
    }

    /// Whether a tile has a wall on a side, or `None` off the map.
    pub fn contains(&self, tile: impl Into<UVec2>, side: impl Into<Dir2>) -> Option<bool> {
        let sides = self.sides.get(tile.into())?;
        let TileSides(bit) = TileSides::from_iter([side]);
        Some(sides & bit != 0)
    }

    /// Puts a wall on a side of a tile, or takes it away. Does nothing off the map.
    pub fn set(&mut self, tile: impl Into<UVec2>, side: impl Into<Dir2>, wall: bool) {
        let TileSides(bit) = TileSides::from_iter([side]);
        if let Some(sides) = self.sides.get_mut(tile.into()) {
            *sides = if wall { *sides | bit } else { *sides & !bit };
        }
    }
}

impl GridSource for MapEdges {
    type Stamped = TileValues<u8>;

    const WITH_NO_MAP: &str = "MapEdges but no MapGrid or tilemap";
    const OF_ANOTHER_SIZE: &str = "MapEdges of another size than its map";

    fn size(&self) -> UVec2 {
        self.sides.size
    }

    fn nothing_stamped(footprint: Footprint) -> Self::Stamped {
        TileValues::from_fn(footprint.size, |_| 0)
    }

    fn restamp(&self, stamped: &mut Self::Stamped, site: GridSite, warnings: &mut Warnings) {
        let GridSite { holder, material, footprint, layout, obstacles, .. } = site;
        stamped.follow(&self.sides, |tile, sides| {
            let steps = TileSides(sides).steps(footprint.shape);
            let steps =
                warnings.accept(holder, steps, "such a tile has no thin walls").unwrap_or(0);
            let make = || EdgeGrid::new(material, footprint.cells(), layout);
            obstacles.shapes.set_edges(holder, footprint, tile, steps, make);
        });
    }
}
