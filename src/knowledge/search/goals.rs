//! Sends each searcher to a likely place that is near it, and far from where the others go.
//!
//! A flood from the searcher gives each place a score, and the highest score wins:
//!
//! ```text
//! score = worth * nearness * openness * room
//!
//! worth      the likelihood of the place, or 0 if it is not worth a look
//! nearness   1 / (6 + the steps from the searcher)
//! openness   (2 + the neighbours that are worth a look) / (2 + all neighbours)
//! room       for each goal of another searcher within 8 tiles, (distance / 8)², but at least 0.01
//! ```

use std::collections::VecDeque;

use bevy::{platform::collections::HashSet, prelude::*};

use super::Search;
use crate::obstacles::{Foothold, Walker};

/// These steps are added to the length of every walk. With more, searchers go further for a likelier place.
const BASE_STEPS: f32 = 6.0;

/// Goals that are nearer to each other than this, in tiles, are worth less.
const ROOM_BETWEEN_GOALS: f32 = 8.0;

/// A flood stops after this many cells. A searcher that is further from the search gets no goal.
const MAX_FLOOD_CELLS: usize = 1 << 15;

impl Search {
    /// Lets each searcher keep its goal while that is worth a look, and gives the others a new one.
    ///
    /// A searcher that found no way before tries again only if `have_places_spread`.
    pub(super) fn choose_goals(
        &mut self,
        searchers: &[(Entity, Foothold)],
        walker: &Walker,
        greatest_worth: f32,
        have_places_spread: bool,
    ) {
        let old_goals = std::mem::take(&mut self.goals);
        let mut goals = Vec::new();
        let mut idle = Vec::new();
        for &(searcher, start) in searchers {
            let old = old_goals.iter().find(|(owner, ..)| *owner == searcher);
            if let Some((_, space, cell)) = old
                && let Some(space) = walker.spaces.find(space)
                && self.worth_of((space, *cell)) > 0.0
            {
                goals.push((searcher, (space, *cell)));
            } else if old.is_some() || have_places_spread {
                idle.push((searcher, start));
            }
        }

        for (searcher, start) in idle {
            if let Some(goal) = self.best_place(start, &goals, walker, greatest_worth) {
                goals.push((searcher, goal));
            }
        }

        for (searcher, (space, cell)) in goals {
            self.goals.push((searcher, walker.spaces[space].key.clone(), cell));
        }
    }

    /// Floods outwards from a searcher, until no place further on could be better than the best so far.
    fn best_place(
        &self,
        start: Foothold,
        taken: &[(Entity, Foothold)],
        walker: &Walker,
        greatest_worth: f32,
    ) -> Option<Foothold> {
        let mut best = None;
        let mut best_score = 0.0;
        let mut reached = HashSet::from([start]);
        let mut queue = VecDeque::from([(start, 0.0)]);
        let mut next_places = Vec::new();
        while let Some((place, steps)) = queue.pop_front() {
            let nearness = 1.0 / (BASE_STEPS + steps);
            if greatest_worth * nearness <= best_score || reached.len() > MAX_FLOOD_CELLS {
                break;
            }

            let worth = self.worth_of(place);
            // The other two factors are at most 1 and cost more, so they are worked out only for a place that
            // could win.
            if worth * nearness > best_score {
                let score = worth
                    * nearness
                    * self.openness_of(place, walker)
                    * room_around(place, taken, walker);
                if score > best_score {
                    best = Some(place);
                    best_score = score;
                }
            }

            walker.for_each_step(
                place,
                |next| !reached.contains(&next),
                |next, _| next_places.push(next),
            );
            for next in next_places.drain(..) {
                reached.insert(next);
                queue.push_back((next, steps + 1.0));
            }
        }
        best
    }

    /// A factor from near 0 to 1. A place among others that are worth a look is better than a lone one.
    fn openness_of(&self, (space, cell): Foothold, walker: &Walker) -> f32 {
        let neighbours = walker.spaces[space].layout.lattice().neighbours();
        let count =
            neighbours.iter().filter(|&step| self.worth_of((space, cell + step)) > 0.0).count();
        (2 + count) as f32 / (2 + neighbours.len()) as f32
    }
}

/// A factor from near 0 on the goal of another searcher, to 1 far from all such goals.
fn room_around((space, cell): Foothold, taken: &[(Entity, Foothold)], walker: &Walker) -> f32 {
    let lattice = walker.spaces[space].layout.lattice();
    let mut room = 1.0;
    for &(_, (other_space, other)) in taken {
        if other_space != space {
            continue;
        }
        let share = lattice.to_ground((other - cell).as_vec2()).length() / ROOM_BETWEEN_GOALS;
        room *= (share * share).clamp(0.01, 1.0);
    }
    // With very many searchers, each must still get a goal.
    f32::max(room, 1e-6)
}
