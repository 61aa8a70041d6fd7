//! Who would see an entity somewhere else, and what it would see from there.
//!
//! These questions have no rule of their own. [`trial`] makes the world as it would be after the move, and
//! the usual rule is asked about that. This file asks about one place, [`danger`] about each tile of an
//! area, and [`hiding_place`] about the nearest tiles until it finds one that is not seen.

mod danger;
mod hiding_place;
mod trial;

use bevy::prelude::*;

use super::{Role, Sight, SightError, SightPoint};
use crate::{
    grid::block_cells,
    sight::{ObserverState, Rule, TargetState, Vision, observers::Viewer},
    space::{MapTile, SpaceId},
};

pub use danger::DangerMap;
use trial::{Mover, Trial};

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

        let mut seeing = Vec::new();
        if let Some(entity) = like {
            let now = self.target(entity)?;
            let mover = Mover::new(self, entity, Role::Target)?;
            let destination = mover.destination(point)?;
            mover.try_out(destination, |trial| {
                let body = with_height(trial.body(entity, now), height);
                trial.for_each_seeing(&body, self.observers_in(body.space), |observer, _| {
                    seeing.push(observer)
                });
            });
        } else {
            let (space, position) = self.stand_at(None, point)?;
            let body = with_height(TargetState { space, position, ..default() }, height);
            let wraps = self.environment.spaces[space].layout.wraps();
            for (observer, state) in self.observers_in(space) {
                let is_near = wraps || state.window().contains(position.cell);
                if is_near && state.rule(&self.environment).sees(&body) {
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
                self.add_outlook(trial, observer, &vision, &mut viewer, &mut outlook);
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

    /// Adds what an observer would see in the space of one vision.
    fn add_outlook(
        &self,
        trial: &Trial,
        observer: Entity,
        vision: &Vision,
        viewer: &mut Viewer,
        outlook: &mut Outlook,
    ) {
        let spaces = &*self.environment.spaces;
        let window = vision.window();

        // The targets that may be seen, and the cells whose light must be right for them.
        let mut bodies = Vec::new();
        let mut lit_cells = window;
        for (target, now) in self.targets.iter().filter(|&(target, _)| target != observer) {
            let body = trial.body(target, now);
            if body.space != vision.space {
                continue;
            }
            let cells = body.cells(spaces);
            let is_near = cells.overlaps(window)
                || spaces[body.space].layout.wraps()
                || self.environment.bends.kept.has([observer, target]);
            if is_near {
                lit_cells = lit_cells.union(cells);
                bodies.push((target, body));
            }
        }

        trial.around(vision.space, lit_cells, |around| {
            let rule = Rule::uncast(vision, around);
            for (target, body) in bodies {
                if rule.for_pair([observer, target], &body, |rule| rule.sees(&body)) {
                    outlook.targets.push(target);
                }
            }
            for view_block in viewer.look(vision, around) {
                for cell in block_cells(view_block.block, view_block.seen) {
                    let on_middle_copy = cell - around.layout.lap_of(cell);
                    outlook.tiles.extend(spaces.map_tile_at(vision.space, on_middle_copy));
                }
            }
        });
    }

    fn observers_in(&self, space: SpaceId) -> impl Iterator<Item = (Entity, &ObserverState)> {
        self.observers.iter().filter(move |(_, observer)| observer.vision.space == space)
    }
}

/// The same body with its top at another height, if the question gave one.
fn with_height(body: TargetState, height: Option<f32>) -> TargetState {
    match height {
        Some(height) => TargetState { height, base: body.base.min(height), ..body },
        None => body,
    }
}
