//! Who would see an entity somewhere else, and what it would see from there.

use bevy::prelude::*;

use super::{Role, Sight, SightError, SightPoint, trial::Mover};
use crate::{
    grid::block_tiles,
    sight::{ObserverState, Rule, TargetState, observers::Viewer},
    space::{MapTile, SpaceId},
};

/// What an observer would see, from [`Sight::what_would_see`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outlook {
    /// Every other target, friend or enemy, in the order of [`Sees`](crate::Sees).
    pub targets: Vec<Entity>,
    /// The tiles, also those of other storeys. Each comes once, in no particular order.
    pub tiles: Vec<MapTile>,
}

impl Sight<'_, '_> {
    /// The observers that would see a target at a place. That is a plain point, or the target `like`.
    ///
    /// For a target, the answer is exactly what the next update would find if it went there and nothing else changed. It takes
    /// along its descendants, its offset, its obstacles and its lamps, and is itself left out of the answer.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn is_safe(sight: &Sight, thief: Entity, tile: MapTile) -> Result<bool> {
    ///     Ok(sight.who_would_see(tile, Some(thief))?.is_empty())
    /// }
    /// ```
    ///
    /// For many tiles, a [`danger_map`](Self::danger_map) is far faster.
    pub fn who_would_see<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        like: Option<Entity>,
    ) -> Result<Vec<Entity>, SightError> {
        let point = point.into();
        let height = point.height()?;
        let with_height = |body: TargetState| {
            height.map_or(body, |height| TargetState {
                height,
                base: body.base.min(height),
                ..body
            })
        };
        let mut seeing = Vec::new();
        if let Some(entity) = like {
            let now = self.target(entity)?;
            let mover = Mover::new(self, entity, Role::Target)?;
            let destination = mover.destination(point)?;
            mover.try_out(destination, |trial| {
                let body = with_height(trial.body(entity, now));
                trial.for_each_seeing(&body, self.observers_in(body.space), |observer, _| {
                    seeing.push(observer)
                });
            });
        } else {
            let (space, position) = self.stand_at(None, point)?;
            let body = with_height(TargetState { space, position, ..default() });
            let wraps = self.environment.spaces[space].layout.wraps();
            for (observer, state) in self.observers_in(space) {
                if (wraps || state.window().contains(position.cell))
                    && state.rule(&self.environment).sees(&body)
                {
                    seeing.push(observer);
                }
            }
        }
        self.keys.sort(&mut seeing);
        Ok(seeing)
    }

    /// The targets and the tiles that an observer would see from a place. It changes nothing.
    ///
    /// The observer takes along all that it carries, as for [`who_would_see`](Self::who_would_see).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_sightline::prelude::*;
    /// fn is_worth_the_walk(sight: &Sight, scout: Entity, hill: MapTile) -> Result<bool> {
    ///     let now = sight.what_would_see(scout, scout)?;
    ///     let from_hill = sight.what_would_see(scout, SightPoint::facing(Vec2::Y, hill))?;
    ///     Ok(from_hill.tiles.len() > now.tiles.len())
    /// }
    /// ```
    ///
    /// With [`SightPoint::at_height`], that is the height of its eye.
    #[doc(alias = "preview", alias = "tiles of one observer")]
    pub fn what_would_see<'a>(
        &self,
        observer: Entity,
        point: impl Into<SightPoint<'a>>,
    ) -> Result<Outlook, SightError> {
        let point = point.into();
        let eye_height = point.height()?;
        let now = &self.observer(observer)?.vision;
        let mover = Mover::new(self, observer, Role::Observer)?;
        let destination =
            mover.destination(point).map_err(|error| self.with_cause(error, point))?;
        let spaces = &*self.environment.spaces;
        if spaces.is_loading_at(destination.space, destination.origin, true) {
            return Err(SightError::OffTheMap("the ground there is still loading".into()));
        }

        let mut outlook = Outlook::default();
        mover.try_out(destination, |trial| {
            let mut own = trial.vision(now);
            own.viewpoint.height = eye_height.unwrap_or(own.viewpoint.height);
            let storeys = spaces[own.space].stack.others().filter(|storey| !storey.is_loading);
            let mut viewer = Viewer::default();
            for vision in storeys.map(|storey| own.towards(storey)).chain([own]) {
                let window = vision.window();
                let mut bodies = Vec::new();
                let mut lit_cells = window;
                for (target, now) in self.targets.iter().filter(|&(target, _)| target != observer) {
                    let body = trial.body(target, now);
                    if body.space != vision.space {
                        continue;
                    }
                    let cells = body.cells(spaces);
                    if cells.overlaps(window)
                        || spaces[body.space].layout.wraps()
                        || self.environment.bends.kept.has([observer, target])
                    {
                        lit_cells = lit_cells.union(cells);
                        bodies.push((target, body));
                    }
                }
                trial.around(vision.space, lit_cells, |around| {
                    let rule = Rule::uncast(&vision, around);
                    bodies.retain(|(target, body)| {
                        rule.for_pair([observer, *target], body, |rule| rule.sees(body))
                    });
                    for part in viewer.look(&vision, around) {
                        let cells = block_tiles(part.block, part.seen)
                            .map(|cell| cell - around.layout.lap_of(cell));
                        outlook.tiles.extend(
                            cells.filter_map(|cell| spaces.map_tile_at(vision.space, cell)),
                        );
                    }
                });
                outlook.targets.extend(bodies.iter().map(|&(target, _)| target));
            }
        });
        if spaces[destination.space].layout.wraps() {
            // Two copies of a tile can be in view.
            outlook.tiles.sort_by_key(|tile| (tile.space_name(), tile.y, tile.x));
            outlook.tiles.dedup();
        }
        self.keys.sort(&mut outlook.targets);
        Ok(outlook)
    }

    pub(super) fn observers_in(
        &self,
        space: SpaceId,
    ) -> impl Iterator<Item = (Entity, &ObserverState)> {
        self.observers.iter().filter(move |(_, observer)| observer.vision.space == space)
    }
}
