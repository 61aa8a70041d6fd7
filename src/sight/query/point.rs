use bevy::prelude::*;
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Sight, SightError};
use crate::{
    geometry::USUAL_HEIGHT,
    obstacles::{Aim, Viewpoint, check_height},
    placement::CoveredTiles,
    space::{MapPoint, SpaceId},
};

/// A place to ask [`Sight`](crate::Sight) about: a world position (`Vec2`, `Vec3`), a tile
/// (`UVec2`, `TilePos`), or the `Entity` of an observer or a target.
///
/// A position is on the map that contains it, or the nearest. A tile is on the main map: the one
/// with the default name, or else the oldest. [`on_map`](Self::on_map) chooses another. Where that is
/// a world, tile (0, 0) is the one at the world's entity.
///
/// A line from an entity starts at its eye, and a line to one ends at its top. Its own body is not in
/// the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightPoint<'a> {
    at: Coordinates,
    map: Option<&'a str>,
    height: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Coordinates {
    World(Vec2),
    /// Which two of its axes count depends on the plane.
    WorldIn3d(Vec3),
    Tile(UVec2),
    Entity(Entity),
}

impl From<Coordinates> for SightPoint<'_> {
    fn from(at: Coordinates) -> Self {
        Self { at, map: None, height: None }
    }
}

impl From<Entity> for SightPoint<'_> {
    fn from(entity: Entity) -> Self {
        Self { at: Coordinates::Entity(entity), map: None, height: None }
    }
}

impl From<Vec2> for SightPoint<'_> {
    fn from(world: Vec2) -> Self {
        Self { at: Coordinates::World(world), map: None, height: None }
    }
}

impl From<UVec2> for SightPoint<'_> {
    fn from(tile: UVec2) -> Self {
        Self { at: Coordinates::Tile(tile), map: None, height: None }
    }
}

impl From<Vec3> for SightPoint<'_> {
    fn from(world: Vec3) -> Self {
        Self { at: Coordinates::WorldIn3d(world), map: None, height: None }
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

    /// Puts it on a map, unless it names one itself.
    pub(crate) fn or_on_map(self, map: Option<&'a str>) -> Self {
        Self { map: self.map.or(map), ..self }
    }

    pub(crate) fn into_parts(self) -> (Coordinates, Option<&'a str>) {
        (self.at, self.map)
    }

    pub(super) fn is_entity(self) -> bool {
        matches!(self.at, Coordinates::Entity(_))
    }

    pub(super) fn height(self) -> Result<Option<f32>, SightError> {
        self.height
            .map(|height| check_height("", height).map_err(|_| SightError::BadLength))
            .transpose()
    }
}

impl Sight<'_> {
    /// The space that a place is in, and the point there.
    pub(crate) fn locate<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let point = point.into();
        let spaces = &self.environment.spaces;
        let named =
            point.map.map(|name| spaces.named(name).ok_or(SightError::NoSuchPlace)).transpose()?;
        let at_position = |world: Vec2| {
            let space = named.map_or_else(|| spaces.at(world).0, |named| named.space);
            let layout = &spaces[space].layout;
            (space, layout.try_snap(layout.to_lattice(world)))
        };
        let (space, position) = match point.at {
            Coordinates::World(world) => at_position(world),
            Coordinates::WorldIn3d(world) => at_position(spaces.plane.project(world)),
            Coordinates::Tile(tile) => {
                let scope = named.unwrap_or_else(|| spaces.main());
                // The open ground and a world have no size, and so no tile is off them.
                let is_on_map =
                    scope.map.is_none_or(|map| tile.cmplt(spaces[map].footprint.size).all());
                (scope.space, spaces.point_on(scope, tile).filter(|_| is_on_map))
            }
            Coordinates::Entity(entity) => {
                let eye = self
                    .observers
                    .get(entity)
                    .map(|state| (state.vision.space, state.vision.viewpoint.position));
                let body = self.target(entity).map(|target| (target.space, target.position));
                let (space, position) = body.or_else(|error| eye.ok_or(error))?;
                let is_on_named = named.is_none_or(|named| named.space == space);
                return is_on_named.then_some((space, position)).ok_or(SightError::NoSuchPlace);
            }
        };
        let position =
            position.filter(|_| spaces.contains(space)).ok_or(SightError::NoSuchPlace)?;
        Ok((space, position.shifted(-spaces[space].layout.lap_of(position.cell))))
    }

    /// The end of a line, or on a map that wraps each of its copies within one lap, nearest first.
    pub(super) fn copies_of(
        &self,
        space: SpaceId,
        from: &Viewpoint,
        to: Aim,
    ) -> impl Iterator<Item = Aim> {
        let layout = &self.environment.spaces[space].layout;
        layout.laps_towards(to.cell, from.position.cell).into_iter().map(move |lap| Aim {
            point: to.point + lap.as_vec2(),
            cell: to.cell + lap,
            own_tiles: to.own_tiles.shifted(lap, layout.shape()),
            ..to
        })
    }

    /// Where an entity would be that stood at a place.
    pub(crate) fn stand_at<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let (map, position) = self.locate(point)?;
        Ok((map, self.environment.of(map).obstacles.off_wall_face(position, CoveredTiles::NONE)))
    }

    /// The map and the two ends of a line between places.
    pub(super) fn line_between(
        &self,
        from: SightPoint,
        to: SightPoint,
    ) -> Result<(SpaceId, Viewpoint, Aim), SightError> {
        let (map, start) = self.stand_at(from)?;
        let (other_map, end) = self.stand_at(to)?;
        if map != other_map {
            return Err(SightError::DifferentMaps);
        }
        // Its walls are still to come, so any answer might be a line through one.
        if self.environment.spaces.is_loading(map) {
            return Err(SightError::NoSuchPlace);
        }
        let roles = |point: SightPoint| match point.at {
            Coordinates::Entity(entity) => (
                self.observers.get(entity).map(|observer| observer.vision.viewpoint),
                self.targets.get(entity),
            ),
            _ => (None, None),
        };
        let mut viewpoint = match roles(from) {
            (Some(eye), _) => eye,
            (_, Some(body)) => {
                Viewpoint { height: body.height, owner: body.owner, ..Viewpoint::at(start) }
            }
            _ => Viewpoint::at(start),
        };
        let mut aim = match roles(to) {
            (_, Some(body)) => body.aim(),
            (Some(eye), _) => Aim { owner: eye.owner, ..Aim::point(end, eye.height) },
            _ if matches!(to.at, Coordinates::Tile(_)) => Aim::tile(end.cell),
            _ => Aim::point(end, USUAL_HEIGHT),
        };
        viewpoint.height = from.height()?.unwrap_or(viewpoint.height);
        aim.height = to.height()?.or(aim.height);
        Ok((map, viewpoint, aim))
    }
}
