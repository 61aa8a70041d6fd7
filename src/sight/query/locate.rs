//! Finds the space and the point that a [`SightPoint`] means, and the two ends of a line between places.

use bevy::prelude::*;

use super::{Coordinates, Role, Sight, SightError, SightPoint};
use crate::{
    geometry::USUAL_HEIGHT,
    obstacles::{Aim, Viewpoint},
    placement::CoveredTiles,
    space::{MapOrWorld, MapPoint, SpaceId},
};

impl Sight<'_, '_> {
    /// The space that a place is in, and the point there.
    pub(crate) fn locate<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        self.locate_from(None, point.into())
    }

    /// Like [`Self::locate`], for a place that goes with something else in the space `home`. That
    /// space takes the place of the current map.
    pub(crate) fn locate_from(
        &self,
        home: Option<SpaceId>,
        point: SightPoint,
    ) -> Result<(SpaceId, MapPoint), SightError> {
        let spaces = &self.environment.spaces;
        let named = match point.map {
            Some(name) => Some(spaces.named(name).ok_or(SightError::NoSuchPlace)?),
            None => None,
        };
        self.locate_on(named, home, point)
    }

    /// Turns [`SightError::NoSuchPlace`] into an error that says what is wrong with the place. Any
    /// other error is returned as it is.
    #[cold]
    pub(crate) fn with_cause(&self, error: SightError, point: SightPoint) -> SightError {
        if error != SightError::NoSuchPlace {
            return error;
        }
        let spaces = &self.environment.spaces;
        let own_map = match point.at {
            Coordinates::Tile(tile) => tile.space_name(),
            _ => None,
        };
        let absent = point.map.into_iter().chain(own_map).find(|name| spaces.named(name).is_none());
        SightError::OffTheMap(match (absent, point.at) {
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

    /// Like [`Self::locate_from`], for a caller that has looked up the map that the place names.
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
        // On a map that wraps, the place is moved onto the middle copy.
        let lap = spaces[space].layout.lap_of(position.cell);
        Ok((space, position.shifted(-lap)))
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
            (None, Some(home)) if self.current.space() != Some(home) => spaces.scope_of_space(home),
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
        let (space, position) = self.locate_from(home, point)?;
        let obstacles = self.environment.obstacles(space);
        let position = obstacles.off_wall_face(position, CoveredTiles::NONE);
        Ok((space, obstacles.off_outlines(position, point.entity().map(Entity::index))))
    }

    /// The space in which a line between places ends, and its two ends in the cells of that.
    pub(super) fn line_between(
        &self,
        from: SightPoint,
        to: SightPoint,
    ) -> Result<(SpaceId, Viewpoint, Aim), SightError> {
        let home = match [from, to].into_iter().find(|point| point.has_own_map()) {
            Some(anchor) => Some(self.locate(anchor)?.0),
            None => None,
        };
        let (start_space, start) = self.stand_at(home, from)?;
        // A position that is off every map goes with the start. A bare tile is on the current map.
        let end_home = if to.is_tile() { home } else { Some(start_space) };
        let (end_space, end) = self.stand_at(end_home, to)?;

        let spaces = &self.environment.spaces;
        if spaces.offset_between(start_space, end_space).is_none() {
            return Err(self
                .inspector
                .apart([(&"the start", start_space), (&"the end", end_space)]));
        }
        // The walls of a loading space are still to come, so any answer might be a line through one.
        if spaces.is_loading(start_space) || spaces.is_loading(end_space) {
            return Err(SightError::NoSuchPlace);
        }

        let mut viewpoint = self.start_of_line(from, start);
        viewpoint.height = from.height()?.unwrap_or(viewpoint.height);
        viewpoint.sees_through = from.sees_through.unwrap_or(viewpoint.sees_through);
        if let Some(storey) = spaces[start_space].stack.find(end_space) {
            viewpoint = viewpoint.towards(storey);
        }
        let mut aim = self.end_of_line(to, end);
        aim.height = to.height()?.or(aim.height);
        Ok((end_space, viewpoint, aim))
    }

    /// A line from an entity starts at its eye, or at its top if it is only a target.
    fn start_of_line(&self, from: SightPoint, position: MapPoint) -> Viewpoint {
        let plain = Viewpoint::at(position);
        let Some(entity) = from.entity() else { return plain };
        if let Some(observer) = self.observers.get(entity) {
            observer.vision.viewpoint
        } else if let Some(target) = self.targets.get(entity) {
            Viewpoint { height: target.height, owner: target.owner, ..plain }
        } else {
            Viewpoint { owner: Some(entity.index()), ..plain }
        }
    }

    /// A line to an entity ends at its top, or at its eye if it is only an observer.
    fn end_of_line(&self, to: SightPoint, position: MapPoint) -> Aim {
        if to.is_tile() {
            return Aim::tile(position.cell);
        }
        let plain = Aim::point(position, USUAL_HEIGHT);
        let Some(entity) = to.entity() else { return plain };
        if let Some(target) = self.targets.get(entity) {
            target.aim()
        } else if let Some(observer) = self.observers.get(entity) {
            let eye = observer.vision.viewpoint;
            Aim { owner: eye.owner, ..Aim::point(position, eye.height) }
        } else {
            Aim { owner: Some(entity.index()), ..plain }
        }
    }
}
