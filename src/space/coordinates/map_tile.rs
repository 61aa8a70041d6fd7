//! A tile that knows which map it is on.

use std::{fmt, ops::Deref};

use bevy::{ecs::intern::Interner, prelude::*};
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::tiles::TilePos;

use crate::space::{MapPoint, SpaceId, SpaceKey, Spaces};

/// A tile of a map. Every query returns tiles in this form, and every call accepts them.
///
/// It knows its map, so it stays the same tile on another floor, across the seam of a world, and while
/// its map is despawned. It dereferences to the coordinates that a `TilePos` has there. In a world
/// the coordinates count from the chunk that [`Sight::map_at`](crate::Sight::map_at) names.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn report(sight: &Sight, fog: &Fog, rat: Entity) -> Result {
///     let tile = sight.tile_at(rat)?;
///     info!("column {} of {} is {:?}", tile.x, sight.map_at(tile)?, fog.state(tile));
///     Ok(())
/// }
/// ```
///
/// A `UVec2` or a `TilePos` converts to a *bare* tile, which has no map of its own. It is on the map that the
/// call is about, which by default is the [`CurrentMap`](crate::CurrentMap). A bare tile equals no tile
/// that a query returns, so compare the coordinates: `*tile == uvec2(3, 4)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Reflect)]
#[reflect(opaque, Clone, Debug, PartialEq)]
#[type_path = "bevy_sightline"]
pub struct MapTile {
    coordinates: UVec2,
    /// The name of its world, or else of its map. A bare tile has none.
    space_name: Option<&'static str>,
    /// Its cell, if it is in a world. Chunks come and go, so they cannot stand for a place.
    world_cell: Option<IVec2>,
}

/// Makes the tiles of one space.
#[derive(Clone, Copy)]
pub(crate) struct TileNamer {
    space_name: &'static str,
    is_world: bool,
}

impl TileNamer {
    pub fn of(space: &SpaceKey) -> Self {
        Self::new(space.name(), space.is_world())
    }

    pub fn new(space_name: &str, is_world: bool) -> Self {
        Self { space_name: Self::intern(space_name), is_world }
    }

    /// Names are interned, so that a tile can be `Copy`. That keeps one string for each space.
    pub fn intern(space_name: &str) -> &'static str {
        static NAMES: Interner<str> = Interner::new();
        NAMES.intern(space_name).0
    }

    /// The tile that has these coordinates on its map, and this cell in the space.
    #[inline]
    pub fn tile(self, coordinates: UVec2, cell: IVec2) -> MapTile {
        let world_cell = self.is_world.then_some(cell);
        MapTile { coordinates, space_name: Some(self.space_name), world_cell }
    }
}

impl MapTile {
    /// The name of the tile's world or map, or `None` for a bare tile.
    pub(crate) fn space_name(self) -> Option<&'static str> {
        self.space_name
    }

    pub(crate) fn world_cell(self) -> Option<IVec2> {
        self.world_cell
    }
}

impl Spaces {
    /// The tile of a cell, if a map has it.
    pub fn map_tile_at(&self, space: SpaceId, cell: IVec2) -> Option<MapTile> {
        let (map, coordinates) = self.tile_at(space, cell)?;
        let cell = self[map].footprint.cell_of(coordinates);
        Some(TileNamer::of(&self[space].key).tile(coordinates, cell))
    }

    /// The centre of a tile that is not bare, if its map or its world is present.
    pub fn centre_of_tile(&self, tile: MapTile) -> Option<(SpaceId, MapPoint)> {
        let name = tile.space_name?;
        if let Some(cell) = tile.world_cell {
            return Some((self.world_named(name)?, MapPoint::centre_of(cell)));
        }
        let map = &self[self.map_named(name)?];
        Some((map.space, MapPoint::centre_of(map.footprint.checked_cell_of(tile.coordinates)?)))
    }
}

impl Deref for MapTile {
    type Target = UVec2;

    fn deref(&self) -> &UVec2 {
        &self.coordinates
    }
}

impl<T: Into<UVec2>> From<T> for MapTile {
    fn from(coordinates: T) -> Self {
        Self { coordinates: coordinates.into(), space_name: None, world_cell: None }
    }
}

#[cfg(feature = "tilemap")]
impl From<MapTile> for TilePos {
    fn from(tile: MapTile) -> Self {
        tile.coordinates.into()
    }
}

impl fmt::Debug for MapTile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)?;
        match (self.space_name, self.world_cell) {
            (Some(name), Some(cell)) => write!(f, " of a chunk, at {cell} in the world {name:?}"),
            (Some(name), None) => write!(f, " on the map {name:?}"),
            (None, _) => Ok(()),
        }
    }
}
