//! One-off questions about sight, which a game asks through [`Sight`].
//!
//! The simple questions are in this file. The others add their methods to `Sight` in files of their own:
//!
//! - [`ray`] finds the first obstacle on a line.
//! - [`explanation`] says why a target is or is not seen.
//! - [`what_if`] asks about an entity as if it stood somewhere else.
//! - [`outline`] gives the shape of a view, which it builds from the slices of [`wedge`].
//!
//! A place in a question is a [`point`], and [`locate`] finds where that is. When a question has no
//! answer, [`inspector`] finds the cause for the [`error`].

mod error;
mod explanation;
mod inspector;
mod locate;
mod outline;
mod point;
mod ray;
mod wedge;
mod what_if;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    Environment, Keys, ObserverState, ResolvedMap, TargetState, Teams, rule::Rule,
    sense::SenseState,
};
use crate::{
    geometry::USUAL_HEIGHT,
    light::Lamp,
    obstacles::{Aim, MovingObstacles, Viewpoint, WallTest},
    placement::Roster,
    schedule::clock::SightClock,
    space::{MapOrWorld, MapPoint, MapTile, SpaceId},
};

pub use error::SightError;
pub use explanation::{Explanation, Reason};
pub use point::SightPoint;
pub use ray::RayHit;
pub use what_if::{DangerMap, Outlook};

pub(crate) use inspector::Role;
pub(crate) use point::Coordinates;

/// Answers questions about sight, as things stood at the last sight update.
///
/// Of your components it reads only `Name` and `Children`, so it fits beside queries that move or edit units. An entity is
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
    pub(crate) current: Res<'w, ResolvedMap>,
    pub(crate) inspector: inspector::Inspector<'w, 's>,
    time: Option<Res<'w, Time<SightClock>>>,
    pub(crate) teams: Res<'w, Teams>,
    moving_obstacles: MovingObstacles<'w, 's>,
    lamps: Res<'w, Roster<Lamp>>,
    pub(crate) searches: Res<'w, crate::knowledge::Searches>,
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
            body.position = state.vision.viewpoint.position;
            body.concealment = 0.0;
        }
        let pair = [observer, target];
        Ok(state.rule(&self.environment).for_pair(pair, &body, |rule| {
            let mut explanation = Explanation::new(self, rule, &body, pair);
            explanation.is_noticed |= observer == target;
            explanation.add_reaction(self, rule, &body, pair);
            explanation
        }))
    }

    /// Like [`explain`](Self::explain), for the [`Sense`](crate::Sense) of an entity, which need
    /// not be an observer. Here [`is_seen`](Explanation::is_seen) says whether the sense finds the
    /// target.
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
        Ok(state.rule(&self.environment).for_pair([observer, target], body, |rule| {
            if observer == target {
                1.0
            } else if rule.sees(body) {
                rule.share_in_view(&rule.best_copy(body))
            } else {
                0.0
            }
        }))
    }

    /// The states of an observer and a target. For a target on another storey, the observer's state
    /// is that of its copy there.
    fn pair(
        &self,
        observer: Entity,
        target: Entity,
    ) -> Result<(&ObserverState, &TargetState), SightError> {
        let own_space = self.observer(observer)?.vision.space;
        let body = self.target(target)?;
        match self.observers.looking_at(observer, body.space) {
            Some(state) => Ok((state, body)),
            None => Err(self.apart(observer, own_space, target, body.space)),
        }
    }

    /// The error for an observer or a sense whose target is in a space that it does not reach.
    fn apart(
        &self,
        seeker: Entity,
        own_space: SpaceId,
        target: Entity,
        space: SpaceId,
    ) -> SightError {
        let seeker = self.inspector.label(seeker);
        let target = self.inspector.label(target);
        self.inspector.apart([(&seeker, own_space), (&target, space)])
    }

    /// Whether an entity has a sense that finds a target.
    fn is_sensed(&self, entity: Entity, target: Entity, body: &TargetState) -> bool {
        if entity == target {
            return false;
        }
        let Some(sense) = self.senses.get(entity) else { return false };
        let Some(sense) = sense.towards(body.space, &self.environment.spaces) else { return false };
        sense.with_rule(&self.environment, |rule| rule.sees(body))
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
        let (space, from, to) = self.line_between(from.into(), to.into())?;
        let from = Viewpoint { wall_test: WallTest::Cells, ..from };
        let obstacles = self.environment.of(space).obstacles;
        Ok(self.copies_of(space, &from, to).any(|to| {
            obstacles.is_cell_open(&from, &to)
                && obstacles.passes_shapes(&from, &to)
                && (!obstacles.has_foliage() || obstacles.foliage_between(&from, &to).is_none())
        }))
    }

    /// How high the ground is at a place, in tiles.
    pub fn elevation_at<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<f32, SightError> {
        let (space, position) = self.stand_at(None, point.into())?;
        Ok(self.environment.of(space).obstacles.ground(position.cell))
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
        let (space, position) = self.locate(point)?;
        Ok(self.environment.of(space).obstacles.is_wall(position.cell))
    }

    /// Whether a place on an upper [`Storey`](crate::Storey) has neither a floor nor a wall.
    pub fn is_open_air<'a>(&self, point: impl Into<SightPoint<'a>>) -> Result<bool, SightError> {
        let (space, position) = self.locate(point)?;
        Ok(self.environment.of(space).obstacles.is_air(position.cell))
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
        if let Some(scope) = point.entity().and_then(|entity| spaces.scope_of_entity(entity)) {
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
        let (space, position) = self.locate(point)?;
        Ok(self.environment.spaces[space].layout.to_world(position.cell.as_vec2()))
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

    pub(crate) fn observer(&self, entity: Entity) -> Result<&ObserverState, SightError> {
        self.observers.get(entity).ok_or_else(|| self.inspector.absence(entity, Role::Observer))
    }

    fn target(&self, entity: Entity) -> Result<&TargetState, SightError> {
        self.targets.get(entity).ok_or_else(|| self.inspector.absence(entity, Role::Target))
    }
}
