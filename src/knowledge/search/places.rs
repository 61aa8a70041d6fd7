//! Spreads and clears the places of one search.
//!
//! In each step, every place passes its doubt on to its neighbours, and each keeps the least that arrives. A step adds
//! 1, or 8 onto a place that was cleared. This is a corridor with the clue at its left end:
//!
//! ```text
//! after three steps       0  1  2  3
//! two cells are cleared   0  -  -  3
//! one more step           0  8 11  3  4
//! ```

use bevy::{platform::collections::HashMap, prelude::*};

use super::Search;
use crate::{
    grid::{Bounds, SparseSet, bit_of, block_cells},
    obstacles::{Foothold, Walker},
    sight::{Environment, ObserverState, TargetState},
    space::{SpaceId, SpaceKey, Spaces},
};

/// The doubt that a step adds on ground that was cleared before. Any other step adds 1.
const DOUBT_OF_RETURNING: u16 = 8;

/// Each unit of doubt multiplies the likelihood of a place by this.
const LIKELIHOOD_PER_DOUBT: f32 = 0.93;

/// What a search thinks of a cell that its target could have reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Doubt {
    /// The steps of the shortest walk from the clue.
    pub steps: u16,
    /// The doubt itself, or `None` while the cell is known to be empty.
    pub amount: Option<u16>,
    /// A searcher has found the cell empty at some time.
    pub was_cleared: bool,
}

impl Doubt {
    /// How likely the target is to be here, from 0 to 1.
    pub fn likelihood(self) -> f32 {
        self.amount.map_or(0.0, |amount| ops::powf(LIKELIHOOD_PER_DOUBT, amount.into()))
    }
}

/// The places of a search in one space.
#[derive(Clone)]
pub(crate) struct Floor {
    pub space: SpaceKey,
    /// The id of that space in this update, if it is present.
    id: Option<SpaceId>,
    doubts: HashMap<IVec2, Doubt>,
    /// The cells on which the target could be now.
    possible: SparseSet,
    /// A rectangle around every cell that was ever set.
    bounds: Bounds,
}

impl Floor {
    pub fn new(space: SpaceKey) -> Self {
        Self { space, id: None, doubts: default(), possible: default(), bounds: Bounds::EMPTY }
    }

    pub fn set(&mut self, cell: IVec2, doubt: Doubt) {
        self.doubts.insert(cell, doubt);
        let possible = if doubt.amount.is_some() { u64::MAX } else { 0 };
        self.possible.write(cell >> 3, bit_of(cell), possible);
        self.bounds = self.bounds.union(Bounds::around(cell, 0));
    }

    /// Each cell with its doubt, row by row.
    pub fn sorted_doubts(&self) -> Vec<(IVec2, Doubt)> {
        let mut doubts: Vec<_> = self.doubts.iter().map(|(&cell, &doubt)| (cell, doubt)).collect();
        doubts.sort_unstable_by_key(|(cell, _)| (cell.y, cell.x));
        doubts
    }

    fn clear(&mut self, cell: IVec2) {
        if let Some(&doubt) = self.doubts.get(&cell) {
            self.set(cell, Doubt { amount: None, was_cleared: true, ..doubt });
        }
    }
}

impl Search {
    /// Looks up the id that the space of each floor has in this update.
    pub(super) fn find_spaces(&mut self, spaces: &Spaces) {
        for floor in &mut self.floors {
            floor.id = spaces.find(&floor.space);
        }
    }

    fn doubt_at(&self, (space, cell): Foothold) -> Option<Doubt> {
        self.floors.iter().find(|floor| floor.id == Some(space))?.doubts.get(&cell).copied()
    }

    pub(super) fn set(&mut self, (space, cell): Foothold, doubt: Doubt, spaces: &Spaces) {
        if let Some(floor) = self.floors.iter_mut().find(|floor| floor.id == Some(space)) {
            floor.set(cell, doubt);
            return;
        }
        let mut floor = Floor { id: Some(space), ..Floor::new(spaces[space].key.clone()) };
        floor.set(cell, doubt);
        self.floors.push(floor);
    }

    fn is_worth_a_look(&self, doubt: &Doubt) -> bool {
        doubt.amount.is_some_and(|amount| amount <= self.range)
    }

    /// The likelihood of a place, or 0 if it is not worth a look.
    pub(super) fn worth_of(&self, place: Foothold) -> f32 {
        match self.doubt_at(place) {
            Some(doubt) if self.is_worth_a_look(&doubt) => doubt.likelihood(),
            _ => 0.0,
        }
    }

    /// The greatest worth of any place, or `None` if nothing is left.
    pub(super) fn greatest_worth(&self) -> Option<f32> {
        let doubts = self.floors.iter().flat_map(|floor| floor.doubts.values());
        doubts
            .filter(|doubt| self.is_worth_a_look(doubt))
            .min_by_key(|doubt| doubt.amount)
            .map(|doubt| doubt.likelihood())
    }

    /// Lets the target take one step from every place at once. Returns whether that changed anything.
    pub(super) fn spread(&mut self, walker: &Walker) -> bool {
        let mut arrivals = Vec::new();
        for floor in &self.floors {
            let Some(space) = floor.id else { continue };
            for cell in floor.possible.blocks().flat_map(|(block, word)| block_cells(block, word)) {
                let here = floor.doubts[&cell];
                let is_better = |next: Foothold| self.after_step(here, next).is_some();
                walker
                    .for_each_step((space, cell), is_better, |next, _| arrivals.push((here, next)));
            }
        }

        // Each place keeps the least of what arrives, so the order of the arrivals makes no difference.
        for &(from, next) in &arrivals {
            if let Some(doubt) = self.after_step(from, next) {
                self.set(next, doubt, walker.spaces);
            }
        }
        !arrivals.is_empty()
    }

    /// The new doubt of the place `next` after a step onto it, or `None` if the step changes nothing.
    fn after_step(&self, from: Doubt, next: Foothold) -> Option<Doubt> {
        let steps = from.steps + 1;
        let amount = from.amount?;
        let Some(old) = self.doubt_at(next) else {
            if steps > self.range {
                return None;
            }
            return Some(Doubt {
                steps,
                amount: Some(amount.saturating_add(1)),
                was_cleared: false,
            });
        };

        let added = if old.was_cleared { DOUBT_OF_RETURNING } else { 1 };
        let least = amount.saturating_add(added).min(old.amount.unwrap_or(u16::MAX));
        let new = Doubt { steps: steps.min(old.steps), amount: Some(least), ..old };
        if new == old { None } else { Some(new) }
    }

    /// Clears the places on which a searcher would see the target. Returns whether there were any.
    pub(super) fn clear_view_of(
        &mut self,
        searcher: &ObserverState,
        body: TargetState,
        environment: &Environment,
    ) -> bool {
        let space = searcher.vision.space;
        let Some(floor) = self.floors.iter_mut().find(|floor| floor.id == Some(space)) else {
            return false;
        };
        let mut seen = Vec::new();
        searcher.rule(environment).for_each_block_showing(
            &TargetState { space, ..body },
            searcher.limits,
            floor.bounds,
            |block| floor.possible.word(block),
            |block, cells| seen.extend(block_cells(block, cells)),
        );

        // However well a target hides, a searcher does not stay on its tile for ever.
        let own_cell = searcher.vision.cell();
        if !searcher.is_copy() && floor.possible.contains(own_cell) {
            seen.push(own_cell);
        }

        for &cell in &seen {
            floor.clear(cell);
        }
        !seen.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{knowledge::Appearance, space::Spot};

    const SPACE: SpaceId = SpaceId::OPEN_GROUND;

    /// A search whose clue is at the left end of a corridor.
    fn search_in_corridor(range: u16) -> Search {
        let key = SpaceKey::of_open_ground();
        let mut floor = Floor { id: Some(SPACE), ..Floor::new(key.clone()) };
        floor.set(IVec2::ZERO, Doubt { steps: 0, amount: Some(0), was_cleared: false });
        Search {
            clue: Spot { space: key, point: Vec2::ZERO },
            clue_time: Duration::ZERO,
            appearance: Appearance { height: 1.0, radius: 0.0, concealment: 0.0, layers: 1 },
            speed: 1.0,
            range,
            patience: Duration::MAX,
            steps_taken: 0,
            floors: vec![floor],
            goals: Vec::new(),
        }
    }

    /// Takes one step along the corridor from every place, and returns the doubts from left to right.
    fn step(search: &mut Search) -> Vec<u16> {
        for (cell, from) in search.floors[0].sorted_doubts() {
            for next in [cell - IVec2::X, cell + IVec2::X] {
                if next.x >= 0
                    && let Some(doubt) = search.after_step(from, (SPACE, next))
                {
                    search.floors[0].set(next, doubt);
                }
            }
        }
        search.floors[0].sorted_doubts().iter().map(|(_, doubt)| doubt.amount.unwrap()).collect()
    }

    #[test]
    fn a_cleared_place_fills_again_with_much_more_doubt() {
        let mut search = search_in_corridor(10);
        step(&mut search);
        step(&mut search);
        assert_eq!(step(&mut search), [0, 1, 2, 3]);

        search.floors[0].clear(ivec2(1, 0));
        search.floors[0].clear(ivec2(2, 0));
        assert_eq!(step(&mut search), [0, 8, 11, 3, 4]);
        assert!(search.worth_of((SPACE, ivec2(1, 0))) > 0.0);
        assert_eq!(search.worth_of((SPACE, ivec2(2, 0))), 0.0);
    }

    #[test]
    fn places_spread_no_further_than_the_range() {
        let mut search = search_in_corridor(1);
        assert_eq!(step(&mut search), [0, 1]);
        assert_eq!(step(&mut search), [0, 1]);
    }
}
