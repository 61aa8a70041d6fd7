//! The searches that are under way, and those that are over while their clue is still known.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum SavedParty {
    Team(TeamNumber),
    Alone(Id),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SavedSearch {
    pub party: SavedParty,
    pub target: Id,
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
    floors: Vec<(SavedSpace, Vec<SavedDoubt>)>,
    goals: Vec<(Id, SavedSpace, [i32; 2])>,
}

/// A cell, its steps from the clue, its doubt, and whether it was ever cleared.
type SavedDoubt = ([i32; 2], u16, Option<u16>, bool);

impl SavedSearch {
    pub fn is_sound(&self) -> bool {
        let reach = Bounds::around(IVec2::ZERO, MAX_COORDINATE);
        let mut doubts = self.floors.iter().flat_map(|(_, doubts)| doubts);
        is_in_reach(self.clue.1.into())
            && [self.height, self.radius, self.speed]
                .iter()
                .all(|length| (0.0..=ENDLESS_RANGE).contains(length))
            && (0.0..=1.0).contains(&self.concealment)
            && self.range <= 128
            && doubts.all(|&(cell, steps, ..)| reach.contains(cell.into()) && steps <= self.range)
            && self.goals.iter().all(|&(_, _, cell)| reach.contains(cell.into()))
    }

    pub fn for_each_id(&mut self, mut visit: impl FnMut(&mut Id)) {
        if let SavedParty::Alone(searcher) = &mut self.party {
            visit(searcher);
        }
        visit(&mut self.target);
        self.goals.iter_mut().for_each(|(searcher, ..)| visit(searcher));
    }

    pub fn sort(&mut self) {
        self.goals.sort_by_key(|&(searcher, ..)| searcher);
    }
}

pub(super) fn capture(searches: &Searches) -> Vec<SavedSearch> {
    let mut saved = Vec::new();
    for (&(party, target), search) in &searches.all {
        let Appearance { height, radius, concealment, layers } = search.appearance;
        let mut floors: Vec<_> = search.floors.iter().collect();
        floors.sort_by_key(|floor| &floor.space);
        let save_doubt = |(cell, doubt): (IVec2, Doubt)| {
            (cell.into(), doubt.steps, doubt.amount, doubt.was_cleared)
        };
        let save_floor = |floor: &Floor| {
            ((&floor.space).into(), floor.sorted_doubts().into_iter().map(save_doubt).collect())
        };
        saved.push(SavedSearch {
            party: match party {
                Party::Team(team) => SavedParty::Team(TeamNumber(team)),
                Party::Alone(searcher) => SavedParty::Alone(Id(searcher)),
            },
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
            goals: search
                .goals
                .iter()
                .map(|(searcher, space, cell)| (Id(*searcher), space.into(), cell.to_array()))
                .collect(),
        });
    }
    saved.retain(SavedSearch::is_sound);
    saved
}

pub(super) fn restore(saved: &[SavedSearch], searches: &mut Searches) {
    searches.all.clear();
    for search in saved {
        let SavedSearch { height, radius, concealment, layers, .. } = *search;
        let mut floors = Vec::new();
        for (space, doubts) in &search.floors {
            let mut floor = Floor::new(space.into());
            for &(cell, steps, amount, was_cleared) in doubts {
                floor.set(cell.into(), Doubt { steps, amount, was_cleared });
            }
            floors.push(floor);
        }
        let party = match search.party {
            SavedParty::Team(team) => Party::Team(team.0),
            SavedParty::Alone(searcher) => Party::Alone(searcher.0),
        };
        let restored = Search {
            clue: Spot { space: (&search.clue.0).into(), point: search.clue.1.into() },
            clue_time: search.clue_time,
            appearance: Appearance { height, radius, concealment, layers },
            speed: search.speed,
            range: search.range,
            patience: search.patience,
            steps_taken: search.steps_taken,
            floors,
            goals: search
                .goals
                .iter()
                .map(|(searcher, space, cell)| (searcher.0, space.into(), (*cell).into()))
                .collect(),
        };
        searches.all.insert((party, search.target.0), restored);
    }
}
