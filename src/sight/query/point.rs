use bevy::prelude::*;
#[cfg(feature = "tilemap")]
use bevy_ecs_tilemap::tiles::TilePos;

use super::{Role, Sight, SightError};
use crate::{
    geometry::USUAL_HEIGHT,
    obstacles::{Aim, Viewpoint, check_height},
    perception::SightLayers,
    placement::CoveredTiles,
    space::{MapOrWorld, MapPoint, MapTile, SpaceId},
};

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
    at: Coordinates,
    map: Option<&'a str>,
    height: Option<f32>,
    facing: Option<Vec2>,
    sees_through: Option<u32>,
}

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
    /// [`Sight::what_would_see`]. Without one it faces as it does now.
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

    pub(super) fn direction(self) -> Result<Option<Vec2>, SightError> {
        self.facing.map(|facing| facing.try_normalize().ok_or(SightError::BadDirection)).transpose()
    }

    /// Puts it on a map, unless it names one itself.
    pub(crate) fn or_on_map(self, map: Option<&'a str>) -> Self {
        Self { map: self.map.or(map), ..self }
    }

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

    pub(super) fn height(self) -> Result<Option<f32>, SightError> {
        self.height
            .map(|height| check_height("", height).map_err(|_| SightError::BadLength))
            .transpose()
    }
}

impl Sight<'_, '_> {
    /// The space that a place is in, and the point there.
    pub(crate) fn locate<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        self.locate_from(None, point.into())
    }

    /// The same for a place that goes with something else, which is in the space `home`.
    pub(crate) fn locate_from(
        &self,
        home: Option<SpaceId>,
        point: SightPoint,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let spaces = &self.environment.spaces;
        let named =
            point.map.map(|name| spaces.named(name).ok_or(SightError::NoSuchPlace)).transpose()?;
        self.locate_on(named, home, point)
    }

    /// The error for a place that has no answer, in words that say why.
    #[cold]
    pub(crate) fn with_cause(&self, error: SightError, point: SightPoint) -> SightError {
        let spaces = &self.environment.spaces;
        let own_map = match point.at {
            Coordinates::Tile(tile) => tile.space_name(),
            _ => None,
        };
        let absent = point.map.into_iter().chain(own_map).find(|name| spaces.named(name).is_none());
        SightError::OffTheMap(match (absent, point.at) {
            _ if error != SightError::NoSuchPlace => return error,
            (Some(name), _) => {
                let present = spaces.list_names(spaces.iter().map(|(id, _)| id));
                format!("there is no map {name:?}, and the maps are [{present}]")
            }
            (_, Coordinates::Tile(tile)) => format!("the tile {tile:?} is off its map"),
            (_, Coordinates::World(world)) => {
                format!("the position {world} is not finite, or is too far from its map")
            }
            (_, Coordinates::WorldIn3d(world)) => {
                format!("the position {world} is not finite, or is too far from its map")
            }
            (_, Coordinates::Entity(entity)) => {
                format!("{} is on another map than the one named", self.inspector.label(entity))
            }
        })
    }

    /// The same, given the map that the place names.
    pub(crate) fn locate_on(
        &self,
        named: Option<MapOrWorld>,
        home: Option<SpaceId>,
        point: SightPoint,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let spaces = &self.environment.spaces;
        let (space, position) = match point.at {
            Coordinates::World(world) => self.locate_position(world, named, home)?,
            Coordinates::WorldIn3d(world) => {
                self.locate_position(spaces.plane.project(world), named, home)?
            }
            Coordinates::Tile(tile) if tile.space_name().is_none() => {
                self.locate_bare_tile(*tile, named, home)?
            }
            Coordinates::Tile(tile) => {
                spaces.centre_of_tile(tile).ok_or(SightError::NoSuchPlace)?
            }
            Coordinates::Entity(entity) => self.locate_entity(entity)?,
        };
        if !spaces.contains(space) || named.is_some_and(|named| named.space != space) {
            return Err(SightError::NoSuchPlace);
        }
        Ok((space, position.shifted(-spaces[space].layout.lap_of(position.cell))))
    }

    fn locate_position(
        &self,
        world: Vec2,
        named: Option<MapOrWorld>,
        home: Option<SpaceId>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let spaces = &self.environment.spaces;
        if !world.is_finite() {
            return Err(SightError::NoSuchPlace);
        }
        let space = match (named, home) {
            (Some(named), _) => Ok(named.space),
            (None, Some(home)) => spaces.meant_from(world, home),
            (None, None) => spaces.meant_at(world, self.current.space()),
        };
        let space = space.map_err(|rivals| SightError::between(rivals, spaces))?;
        let layout = &spaces[space].layout;
        Ok((space, layout.try_snap(layout.to_lattice(world)).ok_or(SightError::NoSuchPlace)?))
    }

    fn locate_bare_tile(
        &self,
        tile: UVec2,
        named: Option<MapOrWorld>,
        home: Option<SpaceId>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let spaces = &self.environment.spaces;
        let scope = match (named, home) {
            (Some(named), _) => named,
            (None, Some(home)) if self.current.space() != Some(home) => spaces.all_of(home),
            (None, _) => self.current.scope()?,
        };
        // The open ground and a world have no size, and so no tile is off them.
        let is_on_map = scope.map.is_none_or(|map| tile.cmplt(spaces[map].footprint.size).all());
        match spaces.point_on(scope, tile) {
            Some(position) if is_on_map => Ok((scope.space, position)),
            _ => Err(SightError::NoSuchPlace),
        }
    }

    pub(crate) fn locate_entity(&self, entity: Entity) -> Result<(SpaceId, MapPoint), SightError> {
        if let Some(target) = self.targets.get(entity) {
            return Ok((target.space, target.position));
        }
        if let Some(observer) = self.observers.get(entity) {
            return Ok((observer.vision.space, observer.vision.viewpoint.position));
        }
        match self.inspector.pose(entity) {
            Some(pose) => {
                Ok((pose.space, self.environment.spaces[pose.space].layout.snap(pose.body)))
            }
            None => Err(self.inspector.absence(entity, Role::Place)),
        }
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

    /// Where an entity would be that stood at a place. `home` is as for [`Self::locate_from`].
    pub(crate) fn stand_at(
        &self,
        home: Option<SpaceId>,
        point: SightPoint,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let (map, position) = self.locate_from(home, point)?;
        let obstacles = self.environment.obstacles(map);
        let position = obstacles.off_wall_face(position, CoveredTiles::NONE);
        Ok((map, obstacles.off_outlines(position, point.entity().map(Entity::index))))
    }

    /// The space in which a line between places ends, and its two ends in the cells of that.
    pub(super) fn line_between(
        &self,
        from: SightPoint,
        to: SightPoint,
    ) -> Result<(SpaceId, Viewpoint, Aim), SightError> {
        let anchor = [from, to].into_iter().find(|point| point.has_own_map());
        let home = anchor.map(|point| self.locate(point)).transpose()?.map(|(space, _)| space);
        let (map, start) = self.stand_at(home, from)?;
        // A position that is off every map goes with the start. A bare tile is on the current map.
        let is_tile = to.is_tile();
        let (other_map, end) = self.stand_at(if is_tile { home } else { Some(map) }, to)?;
        let spaces = &self.environment.spaces;
        if spaces.offset_between(map, other_map).is_none() {
            return Err(self.inspector.apart([(&"the start", map), (&"the end", other_map)]));
        }
        // Its walls are still to come, so any answer might be a line through one.
        if spaces.is_loading(map) || spaces.is_loading(other_map) {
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
            _ => Viewpoint { owner: from.entity().map(Entity::index), ..Viewpoint::at(start) },
        };
        let mut aim = match roles(to) {
            (_, Some(body)) => body.aim(),
            (Some(eye), _) => Aim { owner: eye.owner, ..Aim::point(end, eye.height) },
            _ if is_tile => Aim::tile(end.cell),
            _ => Aim { owner: to.entity().map(Entity::index), ..Aim::point(end, USUAL_HEIGHT) },
        };
        viewpoint.height = from.height()?.unwrap_or(viewpoint.height);
        viewpoint.sees_through = from.sees_through.unwrap_or(viewpoint.sees_through);
        aim.height = to.height()?.or(aim.height);
        if let Some(storey) = spaces[map].stack.find(other_map) {
            viewpoint = viewpoint.towards(storey);
        }
        Ok((other_map, viewpoint, aim))
    }
}
