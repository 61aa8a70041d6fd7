//! One-off questions about sight.

mod error;
mod explanation;
mod hiding_place;
mod inspector;
mod outline;
mod point;
mod ray;
mod story;
mod wedge;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Current, Environment, Keys, ObserverState, TargetState, Team, Teams, rule::Rule,
    sense::SenseState, targets::cells_within,
};
use crate::{
    clock::SightClock,
    geometry::USUAL_HEIGHT,
    obstacles::{Aim, Viewpoint, WallTest},
    placement::{CoveredTiles, Roster},
    space::{Length, MapOrWorld, MapPoint, MapTile, SpaceId},
};

pub use error::SightError;
pub use explanation::{Explanation, Reason};

pub use point::SightPoint;
pub use ray::RayHit;

pub(crate) use inspector::Role;
pub(crate) use point::Coordinates;

/// Answers questions about sight, as things stood at the last sight update.
///
/// Of your components it reads only `Name`, so it fits beside queries that move or edit units. An entity is
/// therefore where the last update found it. To ask about a move at once, run [`update_sight`](crate::update_sight) first.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # #[derive(Component)] struct Guard;
/// # #[derive(Component)] struct Player;
/// fn why(sight: Sight, guard: Single<Entity, With<Guard>>, player: Single<Entity, With<Player>>) {
///     match sight.explain(*guard, *player) {
///         // Guard does not see Thief. Checked: ...; blocked by Door at tile (4, 7). To clear the way, ...
///         Ok(explanation) => info!("{explanation}"),
///         // Thief has no `Target`, so it is not seen. Add `Target` to it
///         Err(error) => info!("{error}"),
///     }
/// }
/// ```
#[doc(alias = "LOS", alias = "line of sight")]
#[derive(SystemParam)]
pub struct Sight<'w, 's> {
    pub(crate) environment: Environment<'w>,
    pub(crate) current: Res<'w, Current>,
    pub(crate) inspector: inspector::Inspector<'w, 's>,
    time: Option<Res<'w, Time<SightClock>>>,
    teams: Res<'w, Teams>,
    observers: Res<'w, Roster<ObserverState>>,
    targets: Res<'w, Roster<TargetState>>,
    senses: Res<'w, Roster<SenseState>>,
    pub(crate) hearers: Res<'w, Roster<crate::hearing::Hearer>>,
    pub(crate) keys: Res<'w, Keys>,
}

impl Sight<'_, '_> {
    /// Why an observer does or does not see a target, and how fast that fills its meter. Both the
    /// explanation and the error print as a sentence with the `Name`s, the numbers and the cure.
    ///
    /// It agrees with [`Sees`](crate::Sees) and [`SeenBy`](crate::SeenBy). An entity sees itself, though its
    /// `Sees` leaves it out.
    pub fn explain(&self, observer: Entity, target: Entity) -> Result<Explanation, SightError> {
        let (state, body) = self.pair(observer, target)?;
        let mut body = *body;
        if observer == target {
            (body.position, body.concealment) = (state.vision.viewpoint.position, 0.0);
        }
        let rule = state.rule(&self.environment);
        let mut explanation = Explanation::new(self, rule, &body, [observer, target]);
        explanation.is_noticed |= observer == target;
        explanation.add_reaction(self, rule, &body, [observer, target]);
        Ok(explanation)
    }

    /// The same for the [`Sense`](crate::Sense) of an entity, which need not be an observer. Here
    /// [`is_seen`](Explanation::is_seen) says whether the sense finds the target.
    pub fn explain_sense(&self, entity: Entity, target: Entity) -> Result<Explanation, SightError> {
        let sense =
            self.senses.get(entity).ok_or_else(|| self.inspector.absence(entity, Role::Sense))?;
        let body = self.target(target)?;
        let sense = sense
            .towards(body.space, &self.environment.spaces)
            .ok_or_else(|| self.apart(entity, sense.0.space, target, body.space))?;
        let explain = |rule: Rule| Explanation::new(self, rule, body, [entity, target]);
        Ok(sense.with_rule(&self.environment, explain))
    }

    /// How much of a target an observer sees, from 0 to 1: the share of its [`Height`](crate::Height) and its
    /// [`TargetRadius`](crate::TargetRadius) that no obstacle hides. It is 0 exactly when the target is not seen.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn chance_to_hit(sight: &Sight, archer: Entity, goblin: Entity) -> Result<f32> {
    ///     Ok(0.9 * sight.share_in_view(archer, goblin)?)
    /// }
    /// ```
    ///
    /// It tries 12 heights at each of 5 places across the disc, or on each tile that the target [`Covers`](crate::Covers).
    #[doc(alias = "cover bonus", alias = "exposure", alias = "partial visibility")]
    pub fn share_in_view(&self, observer: Entity, target: Entity) -> Result<f32, SightError> {
        let (state, body) = self.pair(observer, target)?;
        let rule = state.rule(&self.environment);
        Ok(match (observer == target, rule.sees(body)) {
            (true, _) => 1.0,
            (false, true) => rule.share_in_view(&rule.best_copy(body)),
            (false, false) => 0.0,
        })
    }

    /// A target, and an observer as it looks at the space of that.
    fn pair(
        &self,
        observer: Entity,
        target: Entity,
    ) -> Result<(&ObserverState, &TargetState), SightError> {
        let own_space = self.observer(observer)?.vision.space;
        let body = self.target(target)?;
        let state = self.observers.looking_at(observer, body.space);
        Ok((state.ok_or_else(|| self.apart(observer, own_space, target, body.space))?, body))
    }

    fn apart(
        &self,
        seeker: Entity,
        own_space: SpaceId,
        target: Entity,
        space: SpaceId,
    ) -> SightError {
        let [seeker, target] = [seeker, target].map(|entity| self.inspector.label(entity));
        self.inspector.apart([(&seeker, own_space), (&target, space)])
    }

    fn is_sensed(&self, entity: Entity, target: Entity, body: &TargetState) -> bool {
        let sense = self.senses.get(entity).filter(|_| entity != target);
        let sense = sense.and_then(|sense| sense.towards(body.space, &self.environment.spaces));
        sense.is_some_and(|sense| sense.with_rule(&self.environment, |rule| rule.sees(body)))
    }

    /// Whether nothing stands between two places, at any range, as an observer without
    /// [`ExactSight`](crate::ExactSight) would find. Walls, heights and foliage are tested from tile to tile.
    ///
    /// For "can I shoot?", use [`cast_ray`](Self::cast_ray).
    #[doc(alias = "LOS")]
    pub fn line_of_sight<'a>(
        &self,
        from: impl Into<SightPoint<'a>>,
        to: impl Into<SightPoint<'a>>,
    ) -> Result<bool, SightError> {
        let (map, from, to) = self.line_between(from.into(), to.into())?;
        let from = Viewpoint { wall_test: WallTest::Cells, ..from };
        let obstacles = self.environment.of(map).obstacles;
        Ok(self.copies_of(map, &from, to).any(|to| {
            obstacles.is_cell_open(&from, &to)
                && obstacles.is_unshaded(&from, &to)
                && (!obstacles.has_foliage() || obstacles.foliage_between(&from, &to).is_none())
        }))
    }

    /// How high the ground is at a place, in tiles.
    pub fn elevation_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<f32, SightError> {
        let (map, position) = self.stand_at(None, point.into())?;
        Ok(self.environment.of(map).obstacles.ground(position.cell))
    }

    /// How lit a place is, from 0 to 1. A wall has the light of its brightest side. On a tile that a shape
    /// cuts, it is the light on that side of the shape.
    pub fn light_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<f32, SightError> {
        let point = point.into();
        let (space, mut position) = self.stand_at(None, point)?;
        if point.is_tile() {
            position = MapPoint::centre_of(position.cell);
        }
        let aim =
            Aim { owner: point.entity().map(Entity::index), ..Aim::point(position, USUAL_HEIGHT) };
        let around = self.environment.of(space);
        Ok(around.light.level_among_shapes(&aim, None, around.obstacles))
    }

    /// Whether a place is on a tile that blocks sight at every height. Shapes do not count. Ground
    /// of a world that is not loaded does, unless the world is open there.
    pub fn is_wall<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<bool, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.environment.of(map).obstacles.is_wall(position.cell))
    }

    /// Whether a place on an upper [`Storey`](crate::Storey) has neither a floor nor a wall.
    pub fn is_open_air<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<bool, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.environment.of(map).obstacles.is_air(position.cell))
    }

    /// The name of the [`CurrentMap`](crate::CurrentMap), or of the current world.
    pub fn current_map(&self) -> Result<&str, SightError> {
        self.name_of(self.current.scope()?)
    }

    /// The name of the map that a place is on, or is nearest to. Where a world has no map, it is
    /// the world's name. The entity of a map, a tilemap or a world gives its own name.
    pub fn map_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<&str, SightError> {
        let point = point.into();
        let spaces = &self.environment.spaces;
        if let Some(scope) = point.entity().and_then(|entity| spaces.stood_for_by(entity)) {
            return self.name_of(scope);
        }
        let (space, position) = self.locate(point)?;
        spaces.name_at(space, position.cell).map(|name| &**name).ok_or(SightError::NoSuchPlace)
    }

    fn name_of(&self, scope: MapOrWorld) -> Result<&str, SightError> {
        if scope.space == SpaceId::OPEN_GROUND {
            return Err(SightError::NoSuchPlace);
        }
        Ok(self.environment.spaces.name_of(scope))
    }

    /// The tile at a place. Off the map there is none, nor where a world has nothing loaded.
    pub fn tile_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<MapTile, SightError> {
        let (space, position) = self.locate(point)?;
        self.environment.spaces.map_tile_at(space, position.cell).ok_or(SightError::NoSuchPlace)
    }

    /// The world position of the centre of the tile at a place.
    pub fn tile_center<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<Vec2, SightError> {
        let (map, position) = self.locate(point)?;
        Ok(self.environment.spaces[map].layout.to_world(position.cell.as_vec2()))
    }

    /// The observers that would see a target at a place.
    ///
    /// It is a plain point, or has the radius, height, layers and concealment of the target `like`, which is then
    /// left out of the answer.
    pub fn who_would_see<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        like: Option<Entity>,
    ) -> Result<Vec<Entity>, SightError> {
        let target = self.stand_in(point, like)?;
        let cells = target.cells(&self.environment.spaces);
        let wraps = self.environment.spaces[target.space].layout.wraps();
        let sees = |observer: &ObserverState| {
            (wraps || observer.window().overlaps(cells))
                && observer.rule(&self.environment).sees(&target)
        };
        let others = self.observers_on(target.space, like);
        let mut seeing: Vec<_> =
            others.filter(|(_, observer)| sees(observer)).map(|(entity, _)| entity).collect();
        self.keys.sort(&mut seeing);
        Ok(seeing)
    }

    /// The floor tile nearest to a place, and at most `within` from it, at whose centre a team and
    /// its allies would not see a target. `like` is as for [`who_would_see`](Self::who_would_see).
    ///
    /// Nearest is in a straight line: there may be no path to it. A tile with a low wall, or with its
    /// centre in a shape, is no floor. In a world the search crosses seams.
    pub fn nearest_unseen_tile<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        team: Team,
        within: impl Into<Length>,
        like: Option<Entity>,
    ) -> Result<Option<MapTile>, SightError> {
        let target = self.stand_in(point, like)?;
        let spaces = &self.environment.spaces;
        let layout = &spaces[target.space].layout;
        let within = within.into().in_tiles(layout, "").map_err(|_| SightError::BadLength)?;
        let side = self.teams.alliances.side_of(team);
        let observers = self.observers_on(target.space, like).map(|(_, observer)| observer);
        let watchers: Vec<_> =
            observers.filter(|watcher| side.contains(watcher.vision.team)).collect();

        let mut maps = Vec::new();
        spaces[target.space].for_each_map_in(cells_within(within, target.position.cell), |map| {
            let footprint = spaces[map].footprint;
            let laps = layout.laps_onto(footprint.cells(), layout.tiles().grown(1));
            maps.extend(laps.map(|lap| footprint.shifted(lap)));
        });
        let cell = hiding_place::nearest(&self.environment, &watchers, &target, within, &maps);
        Ok(cell.and_then(|cell| spaces.map_tile_at(target.space, cell)))
    }

    /// The area in which an observer sees a plain target, as triangles in the world. They face a 2D camera, or in 3D upwards.
    ///
    /// With [`ExactSight`](crate::ExactSight), a point on the floor is inside exactly when it is
    /// seen. Without `ExactSight`, a square grid gives that same area, and hexes give the tiles that are seen.
    pub fn cone_triangles(&self, observer: Entity) -> Result<Vec<Triangle2d>, SightError> {
        Ok(outline::triangles(self.observer(observer)?, &self.environment))
    }

    /// The outline of what an observer sees, as world points in anticlockwise order. A cone starts
    /// at the eye. The eye sees all of it, so a fan of triangles from there fills it.
    ///
    /// It is cut by range, cone, walls and shapes, along exact lines and on any map. It holds the
    /// solid shapes that face the eye, since what stands in those is seen. With heights, each
    /// direction ends where a plain target would first be hidden. Darkness, haze and foliage do not cut it:
    /// [`cone_triangles`](Self::cone_triangles) has those, and also what shows again behind a dip.
    pub fn visibility_polygon(&self, observer: Entity) -> Result<Vec<Vec2>, SightError> {
        Ok(outline::polygon(self.observer(observer)?.rule(&self.environment)))
    }

    fn observer(&self, entity: Entity) -> Result<&ObserverState, SightError> {
        self.observers.get(entity).ok_or_else(|| self.inspector.absence(entity, Role::Observer))
    }

    fn target(&self, entity: Entity) -> Result<&TargetState, SightError> {
        self.targets.get(entity).ok_or_else(|| self.inspector.absence(entity, Role::Target))
    }

    fn observers_on(
        &self,
        map: SpaceId,
        except: Option<Entity>,
    ) -> impl Iterator<Item = (Entity, &ObserverState)> {
        self.observers.iter().filter(move |&(entity, observer)| {
            observer.vision.space == map && Some(entity) != except
        })
    }

    fn stand_in<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        like: Option<Entity>,
    ) -> Result<TargetState, SightError> {
        let point = point.into();
        let model = like.map(|target| self.target(target)).transpose()?.copied();
        let (map, position) = self.stand_at(model.map(|model| model.space), point)?;
        let model = model.unwrap_or_default();
        let height = point.height()?.unwrap_or(model.height);
        Ok(TargetState {
            space: map,
            position,
            height,
            base: model.base.min(height),
            covered: CoveredTiles::NONE,
            ..model
        })
    }
}
