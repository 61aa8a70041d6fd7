//! Saves and restores the searches that are under way, and those that are over while their clue is still known.

use std::time::Duration;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    geometry::{ENDLESS_RANGE, MAX_COORDINATE},
    grid::Bounds,
    knowledge::{Appearance, Doubt, Floor, Party, Search, Searches},
    save::values::{Id, SavedSpace, TeamNumber},
    space::{Spot, is_in_reach},
};

/// The longest range that a search can have, in steps.
const MAX_RANGE: u16 = 128;

/// Who searches: a team together, or one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum SavedParty {
    Team(TeamNumber),
    Alone(Id),
}

/// The saved form of a [`Search`], which explains the fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSearch {
    pub party: SavedParty,
    pub target: Id,
    /// The space of the clue, and its point there.
    clue: (SavedSpace, [f32; 2]),
    clue_time: Duration,
    height: f32,
    radius: f32,
    concealment: f32,
    layers: u32,
    speed: f32,
    range: u16,
    patience: Duration,
    steps_taken: u32,
    /// Each space that the search covers, with its cells there.
    floors: Vec<(SavedSpace, Vec<SavedDoubt>)>,
    /// Each searcher, with the space and the cell that it is sent to.
    goals: Vec<(Id, SavedSpace, [i32; 2])>,
}

/// A cell, its steps from the clue, its doubt, and whether it was ever cleared.
type SavedDoubt = ([i32; 2], u16, Option<u16>, bool);

impl SavedSearch {
    fn new(party: Party, target: Entity, search: &Search) -> Self {
        let party = match party {
            Party::Team(team) => SavedParty::Team(TeamNumber(team)),
            Party::Alone(searcher) => SavedParty::Alone(Id(searcher)),
        };
        let mut floors: Vec<_> = search.floors.iter().collect();
        floors.sort_by_key(|floor| &floor.space);
        let goals = search
            .goals
            .iter()
            .map(|(searcher, space, cell)| (Id(*searcher), space.into(), cell.to_array()));

        let Appearance { height, radius, concealment, layers } = search.appearance;
        Self {
            party,
            target: Id(target),
            clue: ((&search.clue.space).into(), search.clue.point.into()),
            clue_time: search.clue_time,
            height,
            radius,
            concealment,
            layers,
            speed: search.speed,
            range: search.range,
            patience: search.patience,
            steps_taken: search.steps_taken,
            floors: floors.into_iter().map(save_floor).collect(),
            goals: goals.collect(),
        }
    }

    fn restored(&self) -> Search {
        let Self { height, radius, concealment, layers, .. } = *self;
        let (clue_space, clue_point) = &self.clue;
        let goals = self
            .goals
            .iter()
            .map(|(searcher, space, cell)| (searcher.0, space.into(), (*cell).into()));
        Search {
            clue: Spot { space: clue_space.into(), point: (*clue_point).into() },
            clue_time: self.clue_time,
            appearance: Appearance { height, radius, concealment, layers },
            speed: self.speed,
            range: self.range,
            patience: self.patience,
            steps_taken: self.steps_taken,
            floors: self
                .floors
                .iter()
                .map(|(space, doubts)| restore_floor(space, doubts))
                .collect(),
            goals: goals.collect(),
        }
    }

    pub fn is_valid(&self) -> bool {
        let valid_cells = Bounds::around(IVec2::ZERO, MAX_COORDINATE);
        let (_, clue_point) = self.clue;
        let lengths = [self.height, self.radius, self.speed];
        let mut doubts = self.floors.iter().flat_map(|(_, doubts)| doubts);

        is_in_reach(clue_point.into())
            && lengths.iter().all(|length| (0.0..=ENDLESS_RANGE).contains(length))
            && (0.0..=1.0).contains(&self.concealment)
            && self.range <= MAX_RANGE
            && doubts
                .all(|&(cell, steps, ..)| valid_cells.contains(cell.into()) && steps <= self.range)
            && self.goals.iter().all(|&(_, _, cell)| valid_cells.contains(cell.into()))
    }

    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        if let SavedParty::Alone(searcher) = &mut self.party {
            visit(searcher);
        }
        visit(&mut self.target);
        for (searcher, ..) in &mut self.goals {
            visit(searcher);
        }
    }

    pub fn sort(&mut self) {
        self.goals.sort_by_key(|&(searcher, ..)| searcher);
    }
}

fn save_floor(floor: &Floor) -> (SavedSpace, Vec<SavedDoubt>) {
    let save_doubt =
        |(cell, doubt): (IVec2, Doubt)| (cell.into(), doubt.steps, doubt.amount, doubt.was_cleared);
    let doubts = floor.sorted_doubts().into_iter().map(save_doubt).collect();
    (SavedSpace::from(&floor.space), doubts)
}

fn restore_floor(space: &SavedSpace, doubts: &[SavedDoubt]) -> Floor {
    let mut floor = Floor::new(space.into());
    for &(cell, steps, amount, was_cleared) in doubts {
        floor.set(cell.into(), Doubt { steps, amount, was_cleared });
    }
    floor
}

pub(super) fn capture(searches: &Searches) -> Vec<SavedSearch> {
    let mut saved = Vec::new();
    for (&(party, target), search) in &searches.all {
        saved.push(SavedSearch::new(party, target, search));
    }
    saved.retain(SavedSearch::is_valid);
    saved
}

pub(super) fn restore(saved: &[SavedSearch], searches: &mut Searches) {
    searches.all.clear();
    for search in saved {
        let party = match search.party {
            SavedParty::Team(team) => Party::Team(team.0),
            SavedParty::Alone(searcher) => Party::Alone(searcher.0),
        };
        searches.all.insert((party, search.target.0), search.restored());
    }
}
