use bevy::prelude::*;
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::tiles::TilePos;

use super::SightError;
use crate::map::{MapId, MapPoint, Maps};

/// A place to ask [`Sight`](crate::Sight) about: a world position (`Vec2`, `Vec3`) or a tile (`UVec2`, `TilePos`).
///
/// A position is on the map that contains it, or the nearest. A tile is on the main map: the one
/// with the default name, or else the oldest. [`on_map`](Self::on_map) chooses another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightPoint<'a> {
    at: Coordinates,
    map: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Coordinates {
    World(Vec2),
    Tile(UVec2),
}

impl From<Vec2> for SightPoint<'_> {
    fn from(world: Vec2) -> Self {
        Self { at: Coordinates::World(world), map: None }
    }
}

impl From<UVec2> for SightPoint<'_> {
    fn from(tile: UVec2) -> Self {
        Self { at: Coordinates::Tile(tile), map: None }
    }
}

impl From<Vec3> for SightPoint<'_> {
    fn from(world: Vec3) -> Self {
        world.xy().into()
    }
}

impl From<(u32, u32)> for SightPoint<'_> {
    fn from(tile: (u32, u32)) -> Self {
        UVec2::from(tile).into()
    }
}

#[cfg(feature = "tilemap")]
impl From<TilePos> for SightPoint<'_> {
    fn from(tile: TilePos) -> Self {
        UVec2::from(tile).into()
    }
}

#[cfg(feature = "tilemap")]
impl From<&TilePos> for SightPoint<'_> {
    fn from(tile: &TilePos) -> Self {
        UVec2::from(tile).into()
    }
}

impl<'a> SightPoint<'a> {
    /// A position or tile on the map of this name.
    pub fn on_map(map: &'a str, point: impl Into<Self>) -> Self {
        Self { map: Some(map), ..point.into() }
    }

    pub(super) fn locate(self, maps: &Maps) -> Result<(MapId, MapPoint), SightError> {
        let map = match (self.map, self.at) {
            (Some(name), _) => maps.named(name).ok_or(SightError::NoSuchPlace)?,
            (None, Coordinates::World(world)) => maps.at(world).0,
            (None, Coordinates::Tile(_)) => maps.main(),
        };
        let layout = &maps[map].layout;
        let exists =
            |centre: &MapPoint| map == MapId::OPEN_GROUND || layout.tile_of(centre.cell).is_some();
        let position = match self.at {
            Coordinates::World(world) => layout.try_snap(layout.to_lattice(world)),
            Coordinates::Tile(tile) => layout.point_on(tile).filter(exists),
        };
        position.map(|position| (map, position)).ok_or(SightError::NoSuchPlace)
    }
}
