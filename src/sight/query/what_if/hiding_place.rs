//! Finds the nearest tile that a unit can walk to, and on which it would not be seen.
//!
//! This is Dijkstra's search over the steps that a unit can take. It stops at the first cell that is not seen.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::{math::FloatOrd, platform::collections::HashSet, prelude::*};

use super::{trial::Mover, with_height};
use crate::{
    geometry::{Disc, Metric},
    grid::Bounds,
    obstacles::{Passage, Walker},
    sight::{Role, Sight, SightError, SightPoint, TargetState, Team},
    space::{Length, MapPoint, MapTile, SpaceId},
};

/// Walks are rounded to 1/64 of a tile, so that two of the same length compare as equal.
const LENGTH_STEPS_PER_TILE: f32 = 64.0;

/// A cell that the search can walk to. Candidates are tried in the order of these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rounded_walk: u32,
    /// The square of the straight distance from the start, which decides between equally long walks.
    distance_squared: FloatOrd,
    y: i32,
    x: i32,
    walked: FloatOrd,
}

/// Returns the cell with the shortest walk from `start` that stays within `disc` and ends in cover.
fn nearest_cover(
    walker: &Walker,
    space: SpaceId,
    start: MapPoint,
    disc: Disc,
    is_cover: impl Fn(IVec2) -> bool,
) -> Option<IVec2> {
    let layout = &walker.spaces[space].layout;
    let offset_of = |cell: IVec2| {
        let lap = layout.laps_towards(cell, start.cell).first().copied().unwrap_or_default();
        (cell + lap).as_vec2() - start.point
    };
    let candidate = |walked: f32, cell: IVec2| {
        Reverse(Candidate {
            rounded_walk: (walked * LENGTH_STEPS_PER_TILE).round() as u32,
            distance_squared: FloatOrd(
                layout.lattice().to_ground(offset_of(cell)).length_squared(),
            ),
            y: cell.y,
            x: cell.x,
            walked: FloatOrd(walked),
        })
    };

    let mut reached = HashSet::new();
    let mut queue = BinaryHeap::from([candidate(0.0, start.cell)]);
    while let Some(Reverse(Candidate { x, y, walked: FloatOrd(walked), .. })) = queue.pop() {
        let cell = ivec2(x, y);
        if !reached.insert(cell) {
            continue;
        }
        if disc.contains(offset_of(cell)) && is_cover(cell) {
            return Some(cell);
        }
        walker.for_each_step(
            (space, cell),
            |(other_space, next)| {
                other_space == space && !reached.contains(&next) && disc.contains(offset_of(next))
            },
            |(_, next), length| queue.push(candidate(walked + length, next)),
        );
    }
    None
}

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
        if !team.is_valid() {
            return Err(SightError::BadTeam(team));
        }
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
        let fixed_answer = self.fixed_answer(&model, team);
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
                        && rule.sees(&rule.standing_on(cell, &with_height(model, height)))
                });
            };
            mover.try_out(mover.onto_cell(space, cell), |trial| {
                let mut is_seen = false;
                let body = with_height(trial.body(mover.entity(), &model), height);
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
        let cover = nearest_cover(&walker, space, start, disc, is_cover);
        Ok(cover.and_then(|cell| environment.spaces.map_tile_at(space, cell)))
    }
}
