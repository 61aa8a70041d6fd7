//! Where a target that was lost could be by now, and where its searchers should look.
//!
//! The places spread from the last clue, one step at a time at the target's speed. Each has a *doubt*: the number of
//! steps that the target would have taken to get there. What a searcher sees is cleared.
//!
//! ```text
//!   G . . . x      The thief was heard at x. G sees the corridor, so he has gone round the corner.
//!   # # # # 1      G is sent to a place that has little doubt and is near.
//!   . . 4 3 2
//! ```
//!
//! A cleared place can fill again, since the target may come back. That adds far more doubt than a step does. So
//! searchers push on before they turn round, and in the end no place is left that is worth a look.
//!
//! | File | Job |
//! |---|---|
//! | `components.rs`, `query.rs` | What a game adds to its entities, and what it asks. |
//! | `update.rs` | The system that starts and ends the searches of each party. |
//! | `party.rs` | Who searches together, and the latest clue that they have of each target. |
//! | `advance.rs` | Starts one search from a clue, and moves it on. |
//! | `places.rs` | Spreads and clears the places. |
//! | `goals.rs` | Sends each searcher to a place. |

mod advance;
mod components;
mod goals;
mod party;
mod places;
mod query;
mod update;

use std::{collections::BTreeMap, time::Duration};

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::{
    schedule::{SightStep, Stage, is_in_use},
    sight::Team,
    space::{SpaceKey, Spot},
};

pub use components::{Fugitive, SearchEnded, Searcher};

pub(crate) use places::{Doubt, Floor};

/// The searchers that search together, and share all that they know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Party {
    Team(Team),
    Alone(Entity),
}

/// Every search that is under way, or that is over while its clue is still known.
#[derive(Resource, Default)]
pub(crate) struct Searches {
    /// The searches, by party and target.
    pub all: BTreeMap<(Party, Entity), Search>,
    /// The party of each searcher in the last update.
    pub parties: EntityHashMap<Party>,
}

/// The search of one party for one target.
#[derive(Clone)]
pub(crate) struct Search {
    /// Where the search starts.
    pub clue: Spot,
    /// When the target was there, by `Clock::now`.
    pub clue_time: Duration,
    pub appearance: Appearance,
    /// The speed of the target, in tiles a second.
    pub speed: f32,
    /// The most steps from the clue, and the most doubt that is worth a look.
    pub range: u16,
    /// How long after its clue the search ends.
    pub patience: Duration,
    /// How many steps the places have spread so far.
    pub steps_taken: u32,
    /// The places in each space. It is empty once the search is over. Such a search is kept, so that the same clue
    /// does not start another.
    pub floors: Vec<Floor>,
    /// The cell that each searcher is sent to.
    pub goals: Vec<(Entity, SpaceKey, IVec2)>,
}

/// What the searchers expect the target to look like.
#[derive(Clone, Copy)]
pub(crate) struct Appearance {
    pub height: f32,
    pub radius: f32,
    pub concealment: f32,
    pub layers: u32,
}

impl Searches {
    /// The targets that a searcher has a search for.
    #[cfg(feature = "render")]
    pub fn targets_of(&self, searcher: Entity) -> impl Iterator<Item = Entity> {
        let own = self.parties.get(&searcher).copied();
        self.all.keys().filter(move |&&(party, _)| Some(party) == own).map(|&(_, target)| target)
    }
}

impl Search {
    pub fn is_over(&self) -> bool {
        self.floors.is_empty()
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Searches>().add_systems(
        SightStep,
        update::update_searches
            .run_if(is_in_use::<Searcher>)
            .in_set(Stage::Stealth)
            .after_ignore_deferred(super::awareness::follow_keys),
    );
}
