use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Explanation, Length, Lights, ObserverState, SightChanges, SightError, TargetState, Team,
    outline, rule::Surroundings,
};
use crate::{
    geometry::{Bounds, Disc, Metric},
    map::{MapId, MapPoint, Maps, Roster},
};

/// A place to ask [`Sight`] about: a world position (`Vec2`, `Vec3`) or a tile (`UVec2`, `TilePos`).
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

impl<'a> SightPoint<'a> {
    /// A position or tile on the map of this name.
    pub fn on_map(map: &'a str, point: impl Into<Self>) -> Self {
        Self { map: Some(map), ..point.into() }
    }
}

/// Answers questions about sight, as things stood at the last sight update.
///
/// It reads none of your components, so it fits in any system.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # #[derive(Component)] struct Guard;
/// # #[derive(Component)] struct Player;
/// fn why(sight: Sight, guard: Single<Entity, With<Guard>>, player: Single<Entity, With<Player>>) {
///     if let Ok(explanation) = sight.explain(*guard, *player) {
///         // not seen: in range (5.00 of 6.00), outside the cone, blocked at (4, 7)
///         info!("{explanation}");
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Sight<'w> {
    maps: Res<'w, Maps>,
    lights: Res<'w, Lights>,
    changes: Res<'w, SightChanges>,
    eyes: Res<'w, Roster<ObserverState>>,
    bodies: Res<'w, Roster<TargetState>>,
}

impl Sight<'_> {
    /// Each test of the rule of sight for one pair. It agrees with [`Sees`](crate::Sees) and
    /// [`SeenBy`](crate::SeenBy). An entity sees itself, though its `Sees` leaves it out.
    pub fn explain(&self, observer: Entity, target: Entity) -> Result<Explanation, SightError> {
        let (eye, body) = (self.eye(observer)?, self.body(target)?);
        if eye.vision.map != body.map {
            return Err(SightError::DifferentMaps);
        }
        let own_body = TargetState { position: eye.vision.position, concealment: 0.0, ..*body };
        Ok(Explanation::new(
            eye,
            self.surroundings(body.map),
            if observer == target { &own_body } else { body },
        ))
    }

    /// Whether no wall stands between the tiles of two points, at any range.
    pub fn line_of_sight<'a>(
        &self,
        from: impl Into<SightPoint<'a>>,
        to: impl Into<SightPoint<'a>>,
    ) -> Result<bool, SightError> {
        let ((map, from), (other_map, to)) = (self.locate(from)?, self.locate(to)?);
        if map != other_map {
            return Err(SightError::DifferentMaps);
        }
        Ok(self.maps[map].terrain.walls.line_of_sight(from.cell, to.cell))
    }

    /// How lit a place is, from 0 to 1.
    pub fn light_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<f32, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.lights[map].level(position.cell))
    }

    /// Whether a place is on a tile that blocks sight.
    pub fn is_wall<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<bool, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.maps[map].terrain.walls.contains(position.cell))
    }

    /// The name of the map that a place is on, or is nearest to.
    pub fn map_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<&str, SightError> {
        let map = &self.maps[self.locate(point)?.0];
        if map.is_void() { Err(SightError::NoSuchPlace) } else { Ok(&map.name) }
    }

    /// The name of the map that a working observer or target is on.
    pub fn map_of(&self, entity: Entity) -> Option<&str> {
        let map = self.eyes.get(entity).map(|eye| eye.vision.map);
        let map = &self.maps[map.or(self.bodies.get(entity).map(|body| body.map))?];
        (!map.is_void()).then_some(&map.name)
    }

    /// The tile at a place, on the map that [`map_at`](Self::map_at) names. Off it there is none.
    pub fn tile_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<UVec2, SightError> {
        let (map, position) = self.locate(point)?;
        self.maps[map].layout.tile_of(position.cell).ok_or(SightError::NoSuchPlace)
    }

    /// The world position of the centre of the tile at a place.
    pub fn tile_center<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<Vec2, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.maps[map].layout.to_world(position.cell.as_vec2()))
    }

    /// The observers that would see a target at a place.
    ///
    /// It is a plain point, or has the radius and concealment of the target `like`, which is then
    /// left out of the answer.
    pub fn who_would_see<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        like: Option<Entity>,
    ) -> Result<Vec<Entity>, SightError> {
        let body = self.stand_in(point, like)?;
        let sees = |eye: &ObserverState| {
            eye.vision.map == body.map
                && eye.vision.window(body.radius).contains(body.position.cell)
                && eye.sees(self.surroundings(body.map), &body)
        };
        let others = self.eyes.iter().filter(|&(observer, _)| Some(observer) != like);
        Ok(others.filter(|(_, eye)| sees(eye)).map(|(observer, _)| observer).collect())
    }

    /// The floor tile nearest to a place, and at most `within` from it, at whose centre a team and
    /// its allies would not see a target. `like` is as for [`who_would_see`](Self::who_would_see).
    ///
    /// Nearest is in a straight line: there may be no path to it.
    pub fn nearest_unseen_tile<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        team: Team,
        within: impl Into<Length>,
        like: Option<Entity>,
    ) -> Result<Option<UVec2>, SightError> {
        let start = self.stand_in(point, like)?;
        let (surroundings, side) =
            (self.surroundings(start.map), self.changes.alliances.side_of(team));
        let (layout, origin) = (&surroundings.map.layout, start.position);
        let within = within.into().in_tiles(layout, "").map_err(|_| SightError::BadLength)?;
        let watchers: Vec<&ObserverState> = (self.eyes.iter())
            .filter(|&(observer, _)| Some(observer) != like)
            .map(|(_, eye)| eye)
            .filter(|eye| eye.vision.map == start.map && side.contains(eye.vision.team))
            .collect();

        // Cover is usually close, so the search starts small and doubles.
        let mut radius = within.min(4.0);
        loop {
            let disc = Disc::new(layout.lattice(), Metric::Euclidean, radius);
            let area = Bounds::around(origin.cell, disc.extent() + 1).intersect(layout.cells());
            let near: Vec<_> = (watchers.iter())
                .filter(|eye| !eye.vision.window(start.radius).intersect(area).is_empty())
                .collect();
            let offset = |cell: IVec2| cell.as_vec2() - origin.point;
            let distance = |cell| Metric::Euclidean.length_squared(layout.lattice(), offset(cell));
            let nearest = (area.iter())
                .filter(|&cell| disc.contains(offset(cell)) && layout.tile_of(cell).is_some())
                .filter(|&cell| !surroundings.map.terrain.walls.contains(cell))
                .filter(|&cell| {
                    let body = TargetState { position: MapPoint::centre_of(cell), ..start };
                    !near.iter().any(|eye| eye.sees(surroundings, &body))
                })
                .min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            let covers_map =
                layout.cells().corners().iter().all(|&cell| disc.contains(offset(cell)));
            if nearest.is_some() || radius >= within || covers_map {
                return Ok(nearest.and_then(|cell| layout.tile_of(cell)));
            }
            radius = within.min(radius * 2.0);
        }
    }

    /// The area in which an observer sees a plain target, as triangles in the world.
    ///
    /// With [`ExactSight`](crate::ExactSight), a point on the floor is inside exactly when it is
    /// seen. For others on a square grid, walls cut it as if they had it; on hexes it is their tiles.
    pub fn cone_triangles(&self, observer: Entity) -> Result<Vec<Triangle2d>, SightError> {
        let eye = self.eye(observer)?;
        Ok(outline::triangles(eye, self.surroundings(eye.vision.map)))
    }

    fn eye(&self, observer: Entity) -> Result<&ObserverState, SightError> {
        self.eyes.get(observer).ok_or(SightError::NotAnObserver(observer))
    }

    fn body(&self, target: Entity) -> Result<&TargetState, SightError> {
        self.bodies.get(target).ok_or(SightError::NotATarget(target))
    }

    fn surroundings(&self, map: MapId) -> Surroundings<'_> {
        Surroundings { map: &self.maps[map], light: &self.lights[map] }
    }

    fn stand_in<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        like: Option<Entity>,
    ) -> Result<TargetState, SightError> {
        let (map, position) = self.locate(point)?;
        let model = like.map(|target| self.body(target)).transpose()?;
        Ok(TargetState { map, position, ..model.copied().unwrap_or_default() })
    }

    fn locate<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<(MapId, MapPoint), SightError> {
        let SightPoint { at, map } = point.into();
        let id = match (map, at) {
            (Some(name), _) => self.maps.named(name).ok_or(SightError::NoSuchPlace)?,
            (None, Coordinates::World(world)) => self.maps.nearest(world),
            (None, Coordinates::Tile(_)) => self.maps.main(),
        };
        let (map, layout) = (&self.maps[id], &self.maps[id].layout);
        let position = match at {
            Coordinates::World(world) => layout.position(layout.to_lattice(world)),
            Coordinates::Tile(tile) => layout
                .point_on(tile)
                .filter(|position| map.is_void() || layout.tile_of(position.cell).is_some()),
        };
        position.map(|position| (id, position)).ok_or(SightError::NoSuchPlace)
    }
}
