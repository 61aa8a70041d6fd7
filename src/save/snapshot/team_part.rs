//! Cuts a snapshot down to what one team knows.

use bevy::prelude::*;

use super::{Saved, searches::SavedParty};
use crate::{
    save::values::{Id, TeamList, TeamNumber},
    sight::{SeenBy, Team, TeamMask},
};

impl Saved {
    /// Removes all that `team` does not know.
    ///
    /// Call this before `identify_entities`, which lists the key of every entity that the snapshot names.
    pub fn keep_part_of(&mut self, team: Team, world: &World) {
        let is_own = |Id(entity): Id| {
            world
                .get_entity(entity)
                .is_ok_and(|entity| entity.get::<Team>().copied().unwrap_or_default() == team)
        };
        let is_seen = |Id(entity): Id| {
            world.get::<SeenBy>(entity).is_some_and(|seen_by| seen_by.contains(team))
        };
        let number = TeamNumber(team);

        self.plans.is_of_one_team = true;
        self.explored = self.explored.part_of(team);
        self.observers.retain(|observer| is_own(observer.entity));
        self.additions.spots.retain(|spot| is_own(spot.observer));
        self.flares.retain(|flare| is_own(flare.entity));
        // Nobody has heard the pending noises yet.
        self.noises.clear();

        self.memories.retain(|memory| memory.team == number);
        self.ghosts.retain(|ghost| ghost.team == number);
        self.glimpses.retain(|glimpse| is_seen(glimpse.target));
        self.additions.sightings.retain(|details| match details.team {
            Some(owner) => owner == number,
            None => is_seen(details.target),
        });

        // To know which other teams see a place would give away where their observers are.
        let keep_own_bit = |TeamList(teams): &mut TeamList| teams.0 &= TeamMask::of(team).0;
        for sighting in self.sightings_mut() {
            keep_own_bit(&mut sighting.seen_by);
        }
        for details in &mut self.additions.sightings {
            keep_own_bit(&mut details.own_side);
        }

        self.plans
            .orders
            .retain(|order| order.team == number && !order.hides && is_seen(order.target));
        self.plans.searches.retain(|search| match search.party {
            SavedParty::Team(owner) => owner == number,
            SavedParty::Alone(searcher) => is_own(searcher),
        });
    }
}
