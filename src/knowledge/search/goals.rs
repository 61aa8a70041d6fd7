//! Sends each searcher to a likely place that is near it, and far from where the others go.

use std::collections::VecDeque;

use bevy::{platform::collections::HashSet, prelude::*};

use super::Search;
use crate::obstacles::{Foothold, Walker};

/// The steps that every walk is taken to have besides its own. With more, searchers go further for a likelier place.
const STEPS_OF_SETTING_OUT: f32 = 6.0;

/// Goals that are nearer to each other than this, in tiles, are worth less.
const ROOM_BETWEEN_GOALS: f32 = 8.0;

/// A searcher that is further from the search than a flood of this many cells takes no part.
const MOST_CELLS: usize = 1 << 15;

impl Search {
    /// Lets each searcher keep its goal while that is worth a look, and gives the others a new one.
    ///
    /// One that found no way before tries again only if `have_places_spread`.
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
            match old.and_then(|(_, space, cell)| Some((walker.spaces.find(space)?, *cell))) {
                Some(goal) if self.worth_of(goal) > 0.0 => goals.push((searcher, goal)),
                _ if old.is_some() || have_places_spread => idle.push((searcher, start)),
                _ => {}
            }
        }
        for (searcher, start) in idle {
            let goal = self.best_place(start, &goals, walker, greatest_worth);
            goals.extend(goal.map(|goal| (searcher, goal)));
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
            let nearness = 1.0 / (STEPS_OF_SETTING_OUT + steps);
            if greatest_worth * nearness <= best_score || reached.len() > MOST_CELLS {
                break;
            }
            let worth = self.worth_of(place);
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

    /// From near 0 to 1. A place among others that are worth a look is better than a lone one.
    fn openness_of(&self, (space, cell): Foothold, walker: &Walker) -> f32 {
        let neighbours = walker.spaces[space].layout.lattice().neighbours();
        let count =
            neighbours.iter().filter(|&step| self.worth_of((space, cell + step)) > 0.0).count();
        (2 + count) as f32 / (2 + neighbours.len()) as f32
    }
}

/// From near 0 on another's goal, to 1 far from all of them.
fn room_around((space, cell): Foothold, taken: &[(Entity, Foothold)], walker: &Walker) -> f32 {
    let lattice = walker.spaces[space].layout.lattice();
    let mut room = 1.0;
    for &(_, (_, other)) in taken.iter().filter(|(_, (other_space, _))| *other_space == space) {
        let share = lattice.to_ground((other - cell).as_vec2()).length() / ROOM_BETWEEN_GOALS;
        room *= (share * share).clamp(0.01, 1.0);
    }
    // With very many searchers, each must still get a goal.
    f32::max(room, 1e-6)
}
