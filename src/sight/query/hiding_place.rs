//! Finds the nearest tile that a unit can walk to, and on which it would not be seen.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::{math::FloatOrd, platform::collections::HashSet, prelude::*};

use super::{Role, Sight, SightError, SightPoint, trial::Mover};
use crate::{
    geometry::{Disc, Metric},
    grid::Bounds,
    obstacles::{Passage, Walker},
    sight::{TargetState, Team},
    space::{Length, MapTile},
};

impl Sight<'_, '_> {
    /// The tile with the shortest walk from a place, at whose centre a team would not see a target. `like` is as for
    /// [`who_would_see`](Self::who_would_see).
    ///
    /// The whole walk stays on its storey, and at most `within` from the place in a straight line. [`Passage`] says where a
    /// unit can walk. In a world the search crosses seams.
    #[doc(alias = "nearest cover", alias = "hiding place")]
    pub fn nearest_unseen_tile<'a>(
        &self,
        point: impl Into<SightPoint<'a>>,
        team: Team,
        within: impl Into<Length>,
        like: Option<Entity>,
    ) -> Result<Option<MapTile>, SightError> {
        let point = point.into();
        let model = like.map(|target| self.target(target)).transpose()?;
        let mover = like.map(|target| Mover::new(self, target, Role::Target)).transpose()?;
        let (space, start) = self.stand_at(model.map(|model| model.space), point)?;
        let environment = &self.environment;
        let around = environment.of(space);
        let within =
            within.into().in_tiles(around.layout, "").map_err(|_| SightError::BadLength)?;
        let disc = Disc::new(around.layout.lattice(), Metric::Euclidean, within);

        let model = TargetState { space, ..model.copied().unwrap_or_default() };
        let height = point.height()?;
        let with_height = |body: TargetState| {
            height.map_or(body, |height| TargetState {
                height,
                base: body.base.min(height),
                ..body
            })
        };
        let fixed_answer = self.is_seen_anywhere(&model, team);
        if fixed_answer == Some(true) {
            return Ok(None);
        }
        let margin = mover.as_ref().map_or(1, |mover| mover.reach(&model));
        let area = Bounds::around(start.cell, disc.extent() + margin);
        let watchers = self.watchers_of(team, space, area, like);
        let is_seen = |cell: IVec2| {
            let Some(mover) = &mover else {
                return watchers.iter().any(|(_, watcher)| {
                    let rule = watcher.rule(environment);
                    (around.layout.wraps() || watcher.window().contains(cell))
                        && rule.sees(&rule.standing_on(cell, &with_height(model)))
                });
            };
            mover.try_out(mover.onto_cell(space, cell), |trial| {
                let mut is_seen = false;
                let body = with_height(trial.body(mover.entity(), &model));
                trial.for_each_seeing(&body, watchers.iter().copied(), |_, _| is_seen = true);
                is_seen
            })
        };

        let walker = Walker {
            spaces: &environment.spaces,
            obstacles: &environment.all_obstacles,
            owner: like.or(point.entity()).map(Entity::index),
            is_believed_wall: &|_| None,
        };
        let is_cover = |cell: IVec2| {
            let is_in_doorway =
                around.obstacles.is_wall(cell) && around.obstacles.has_passage(cell, Passage::Door);
            walker.can_enter((space, cell))
                && !is_in_doorway
                && !around.obstacles.is_shape_between(cell, cell, walker.owner)
                && (fixed_answer == Some(false) || !is_seen(cell))
        };
        let offset_of = |cell: IVec2| {
            let lap =
                around.layout.laps_towards(cell, start.cell).first().copied().unwrap_or_default();
            (cell + lap).as_vec2() - start.point
        };

        // Of two walks of one length, the one that ends nearer to the very place comes first.
        let rank = |walked: f32, cell: IVec2| {
            let distance = around.layout.lattice().to_ground(offset_of(cell)).length_squared();
            Reverse((
                (walked * 64.0).round() as u32,
                FloatOrd(distance),
                cell.y,
                cell.x,
                FloatOrd(walked),
            ))
        };
        let mut reached = HashSet::new();
        let mut queue = BinaryHeap::from([rank(0.0, start.cell)]);
        while let Some(Reverse((_, _, y, x, FloatOrd(walked)))) = queue.pop() {
            let cell = ivec2(x, y);
            if !reached.insert(cell) {
                continue;
            }
            if disc.contains(offset_of(cell)) && is_cover(cell) {
                return Ok(environment.spaces.map_tile_at(space, cell));
            }
            walker.for_each_step(
                (space, cell),
                |(other_space, next)| {
                    other_space == space
                        && !reached.contains(&next)
                        && disc.contains(offset_of(next))
                },
                |(_, next), length| queue.push(rank(walked + length, next)),
            );
        }
        Ok(None)
    }
}
