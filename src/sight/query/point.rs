//! The ways in which a game can name a place.

use bevy::prelude::*;
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::tiles::TilePos;

use super::SightError;
use crate::{obstacles::check_height, perception::SightLayers, space::MapTile};

/// A place to ask [`Sight`](crate::Sight) about: a world position (`Vec2`, `Vec3`), a tile ([`MapTile`],
/// `UVec2`, `TilePos`), a [`&Sighting`](crate::Sighting), or any `Entity` that takes part in sight.
///
/// | The place is | It is on |
/// |---|---|
/// | An entity, a sighting, or a tile that a query gave | Its own map. |
/// | Any other tile | The [`CurrentMap`](crate::CurrentMap). In a world, tile (0, 0) is the one at the world's entity. |
/// | A position | The map under it, but never a floor above or below the current map. Off every map, it is in the world if there is one, and else on the nearest map. |
///
/// If the call also has an entity or another place with a map of its own, that map takes the place of the current one.
/// [`on_map`](Self::on_map) chooses any map. What is still unclear gives [`SightError::WhichMap`].
///
/// A line from an entity starts at its eye, and a line to one ends at its top. Its own body is not in
/// the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightPoint<'a> {
    pub(super) at: Coordinates,
    pub(super) map: Option<&'a str>,
    height: Option<f32>,
    facing: Option<Vec2>,
    pub(super) sees_through: Option<u32>,
}

/// A place as the game gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Coordinates {
    World(Vec2),
    /// Which two of its axes count depends on the plane.
    WorldIn3d(Vec3),
    Tile(MapTile),
    Entity(Entity),
}

impl From<Coordinates> for SightPoint<'_> {
    fn from(at: Coordinates) -> Self {
        Self { at, map: None, height: None, facing: None, sees_through: None }
    }
}

impl From<Entity> for SightPoint<'_> {
    fn from(entity: Entity) -> Self {
        Coordinates::Entity(entity).into()
    }
}

impl From<Vec2> for SightPoint<'_> {
    fn from(world: Vec2) -> Self {
        Coordinates::World(world).into()
    }
}

impl From<MapTile> for SightPoint<'_> {
    fn from(tile: MapTile) -> Self {
        Coordinates::Tile(tile).into()
    }
}

impl From<UVec2> for SightPoint<'_> {
    fn from(tile: UVec2) -> Self {
        MapTile::from(tile).into()
    }
}

impl From<Vec3> for SightPoint<'_> {
    fn from(world: Vec3) -> Self {
        Coordinates::WorldIn3d(world).into()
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
    /// A position or tile on the map or world of this name.
    pub fn on_map(map: &'a str, point: impl Into<Self>) -> Self {
        Self { map: Some(map), ..point.into() }
    }

    /// A place at this [`Height`](crate::Height) above its ground. Without one, that is 1.
    pub fn at_height(height: f32, point: impl Into<Self>) -> Self {
        Self { height: Some(height), ..point.into() }
    }

    /// A place at which an entity would look in this world direction, for a what-if query such as
    /// [`Sight::what_would_see`](crate::Sight::what_would_see). Without one it faces as it does now.
    pub fn facing(direction: Vec2, point: impl Into<Self>) -> Self {
        Self { facing: Some(direction), ..point.into() }
    }

    /// The start of a line that passes just the obstacles with these layers. Without them, a line from an observer
    /// passes what that [sees through](crate::Perception::sees_through).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn can_shoot(sight: &Sight, guard: Entity, thief: Entity) -> Result<bool> {
    ///     // The guard sees through glass, and his arrow stops at it.
    ///     let arrow = SightPoint::passing(SightLayers::NONE, guard);
    ///     Ok(sight.cast_ray(arrow, thief)?.is_none())
    /// }
    /// ```
    pub fn passing(layers: impl Into<SightLayers>, point: impl Into<Self>) -> Self {
        Self { sees_through: Some(layers.into().0), ..point.into() }
    }

    /// The facing as a unit vector, if the game gave one.
    pub(super) fn direction(self) -> Result<Option<Vec2>, SightError> {
        let Some(facing) = self.facing else { return Ok(None) };
        facing.try_normalize().map(Some).ok_or(SightError::BadDirection)
    }

    /// Puts it on a map, unless it names one itself.
    pub(crate) fn or_on_map(self, map: Option<&'a str>) -> Self {
        Self { map: self.map.or(map), ..self }
    }

    /// Its coordinates, and the map that it names.
    pub(crate) fn into_parts(self) -> (Coordinates, Option<&'a str>) {
        (self.at, self.map)
    }

    pub(super) fn entity(self) -> Option<Entity> {
        match self.at {
            Coordinates::Entity(entity) => Some(entity),
            _ => None,
        }
    }

    pub(super) fn is_tile(self) -> bool {
        matches!(self.at, Coordinates::Tile(_))
    }

    pub(crate) fn names_no_map(self) -> bool {
        self.map.is_none()
    }

    /// Whether it is the same place whichever map is current.
    pub(crate) fn has_own_map(self) -> bool {
        self.map.is_some()
            || match self.at {
                Coordinates::World(_) | Coordinates::WorldIn3d(_) => false,
                Coordinates::Tile(tile) => tile.space_name().is_some(),
                Coordinates::Entity(_) => true,
            }
    }

    /// The height, if the game gave one.
    pub(super) fn height(self) -> Result<Option<f32>, SightError> {
        let Some(height) = self.height else { return Ok(None) };
        check_height("", height).map(Some).map_err(|_| SightError::BadLength)
    }
}
