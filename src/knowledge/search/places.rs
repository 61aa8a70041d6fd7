//! Spreads and clears the places of one search.

use bevy::{platform::collections::HashMap, prelude::*};

use super::Search;
use crate::{
    grid::{Bounds, SparseSet, bit_of, block_tiles},
    obstacles::{Foothold, Walker},
    sight::{Environment, ObserverState, TargetState},
    space::{SpaceId, SpaceKey, Spaces},
};

/// The doubt that a step adds on ground that was cleared before. Any other adds 1.
const DOUBT_OF_RETURNING: u16 = 8;

/// What one more doubt leaves of the likelihood of a place.
const LIKELIHOOD_PER_DOUBT: f32 = 0.93;

/// What a search thinks of a cell that its target could have reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Doubt {
    /// Those of the shortest walk from the clue.
    pub steps: u16,
    /// `None` while it is known to be empty.
    pub amount: Option<u16>,
    pub was_cleared: bool,
}

impl Doubt {
    /// From 0 to 1.
    pub fn likelihood(self) -> f32 {
        self.amount.map_or(0.0, |amount| ops::powf(LIKELIHOOD_PER_DOUBT, amount.into()))
    }
}

/// The places of a search in one space.
#[derive(Clone)]
pub(crate) struct Floor {
    pub space: SpaceKey,
    /// That space in this update, if it is present.
    id: Option<SpaceId>,
    doubts: HashMap<IVec2, Doubt>,
    /// The cells whose doubt has an amount, and a rectangle around all that have had one.
    possible: SparseSet,
    bounds: Bounds,
}

impl Floor {
    pub fn new(space: SpaceKey) -> Self {
        Self { space, id: None, doubts: default(), possible: default(), bounds: Bounds::EMPTY }
    }

    pub fn set(&mut self, cell: IVec2, doubt: Doubt) {
        self.doubts.insert(cell, doubt);
        self.possible.write(
            cell >> 3,
            bit_of(cell),
            if doubt.amount.is_some() { u64::MAX } else { 0 },
        );
        self.bounds = self.bounds.union(Bounds::around(cell, 0));
    }

    /// Row by row.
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
    pub(super) fn find_spaces(&mut self, spaces: &Spaces) {
        for floor in &mut self.floors {
            floor.id = spaces.find(&floor.space);
        }
    }

    fn doubt_at(&self, (space, cell): Foothold) -> Option<Doubt> {
        self.floors.iter().find(|floor| floor.id == Some(space))?.doubts.get(&cell).copied()
    }

    pub(super) fn set(&mut self, (space, cell): Foothold, doubt: Doubt, spaces: &Spaces) {
        let index =
            self.floors.iter().position(|floor| floor.id == Some(space)).unwrap_or_else(|| {
                self.floors
                    .push(Floor { id: Some(space), ..Floor::new(spaces[space].key.clone()) });
                self.floors.len() - 1
            });
        self.floors[index].set(cell, doubt);
    }

    fn is_worth_a_look(&self, doubt: &Doubt) -> bool {
        doubt.amount.is_some_and(|amount| amount <= self.range)
    }

    /// The likelihood of a place, or 0 if it is not worth a look.
    pub(super) fn worth_of(&self, place: Foothold) -> f32 {
        self.doubt_at(place)
            .filter(|doubt| self.is_worth_a_look(doubt))
            .map_or(0.0, Doubt::likelihood)
    }

    /// The greatest worth of any place, or `None` if nothing is left.
    pub(super) fn greatest_worth(&self) -> Option<f32> {
        let doubts = self.floors.iter().flat_map(|floor| floor.doubts.values());
        doubts
            .filter(|doubt| self.is_worth_a_look(doubt))
            .min_by_key(|doubt| doubt.amount)
            .map(|doubt| doubt.likelihood())
    }

    /// Lets the target take one step from every place at once. Says whether that changed anything.
    pub(super) fn spread(&mut self, walker: &Walker) -> bool {
        let mut arrivals = Vec::new();
        for floor in &self.floors {
            let Some(space) = floor.id else { continue };
            for cell in floor.possible.blocks().flat_map(|(block, word)| block_tiles(block, word)) {
                let here = floor.doubts[&cell];
                let is_better = |next: Foothold| self.after_step(here, next).is_some();
                walker
                    .for_each_step((space, cell), is_better, |next, _| arrivals.push((here, next)));
            }
        }
        // Each place keeps the least of what arrives, so the order of these makes no difference.
        for &(from, next) in &arrivals {
            if let Some(doubt) = self.after_step(from, next) {
                self.set(next, doubt, walker.spaces);
            }
        }
        !arrivals.is_empty()
    }

    /// The doubt of a place after a step onto it, if that is news.
    fn after_step(&self, from: Doubt, next: Foothold) -> Option<Doubt> {
        let steps = from.steps + 1;
        let Some(old) = self.doubt_at(next) else {
            let amount = from.amount?.saturating_add(1);
            return (steps <= self.range).then_some(Doubt {
                steps,
                amount: Some(amount),
                was_cleared: false,
            });
        };
        let amount =
            from.amount?.saturating_add(if old.was_cleared { DOUBT_OF_RETURNING } else { 1 });
        let new = Doubt {
            steps: steps.min(old.steps),
            amount: Some(amount.min(old.amount.unwrap_or(u16::MAX))),
            ..old
        };
        (new != old).then_some(new)
    }

    /// Clears the places on which a searcher would see the target. Says whether there were any.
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
            |block, cells| seen.extend(block_tiles(block, cells)),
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
