//! The system that starts, advances and ends the searches of each party.

use bevy::prelude::*;

use super::{
    Party, Search, SearchEnded, Searcher, Searches,
    advance::Scene,
    party::{Lead, Member, leads_of},
};
use crate::{
    knowledge::{Awareness, FogChanges},
    sight::{Environment, Keys, ObserverState, Sees},
    support::warnings::{Fault, Warnings, check, consequence},
};

/// The limit on `Searcher::range`, in tiles.
const LONGEST_RANGE: f32 = 128.0;

pub(super) fn update_searches(
    searchers: Query<(Entity, &Searcher, &Awareness, &Sees)>,
    mut searches: ResMut<Searches>,
    scene: Scene,
    keys: Res<Keys>,
    fog: Res<FogChanges>,
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let Searches { all, parties: party_of } = &mut *searches;

    // Read the searchers.
    party_of.clear();
    let mut members = Vec::new();
    let mut has_any_clue = false;
    for (entity, settings, awareness, sees) in &searchers {
        let Some(state) = scene.observers.get(entity) else { continue };
        let range = read_range(settings, state, &scene.environment);
        let Some(range) = warnings.accept(entity, range, consequence::NO_SEARCH) else { continue };
        let party =
            if settings.is_alone { Party::Alone(entity) } else { Party::Team(state.vision.team) };
        party_of.insert(entity, party);
        has_any_clue |= !awareness.tracks.is_empty();
        members.push(Member { entity, settings, range, awareness, sees, state });
    }
    if scene.clock.is_restoring() || (all.is_empty() && !has_any_clue) {
        return;
    }

    // A search on a map that has moved starts again from its clue, which has moved along.
    all.retain(|_, search| !fog.was_reset && !has_moved(search, &fog));
    // A search that is over must stay over, so its clue moves too and is no news.
    for relocation in &fog.relocations {
        for search in all.values_mut() {
            relocation.carry(&mut search.clue);
        }
    }

    // Update the searches of each party. The searches of a party with no members are dropped.
    members.sort_by_key(|member| (party_of[&member.entity], keys.rank(member.entity)));
    let mut before = std::mem::take(all);
    let mut events = Vec::new();
    for members in members.chunk_by(|a, b| party_of[&a.entity] == party_of[&b.entity]) {
        let party = party_of[&members[0].entity];
        let leads = leads_of(members, scene.clock.now);
        let mut targets: Vec<_> = leads.keys().copied().collect();
        for &(owner, target) in before.keys() {
            if owner == party {
                targets.push(target);
            }
        }
        targets.sort_unstable();
        targets.dedup();

        for target in targets {
            let old = before.remove(&(party, target));
            let lead = leads.get(&target);
            if let Some(search) =
                update_search(old, target, lead, members, &scene, &mut warnings, &mut events)
            {
                all.insert((party, target), search);
            }
        }
    }

    events.sort_by_key(|event| (keys.rank(event.searcher), keys.rank(event.target)));
    for event in events {
        commands.trigger(event);
    }
}

/// Starts, advances or ends the search of one party for one target. Returns the search if it is to be kept.
fn update_search(
    mut search: Option<Search>,
    target: Entity,
    lead: Option<&Lead>,
    members: &[Member],
    scene: &Scene,
    warnings: &mut Warnings,
    events: &mut Vec<SearchEnded>,
) -> Option<Search> {
    let mut announce_end = |is_found| {
        for member in members {
            events.push(SearchEnded { searcher: member.entity, target, is_found });
        }
    };

    let is_under_way = search.as_ref().is_some_and(|search| !search.is_over());
    if members.iter().any(|member| member.sees.contains(target)) {
        if is_under_way {
            announce_end(true);
        }
        return None;
    }

    // Any new lead restarts a search that is under way, but only an alarming one starts a search.
    if let Some(lead) = lead
        && (is_under_way || lead.is_alarming)
        && search.as_ref().is_none_or(|old| lead.is_news_to(old))
        && let Some(new) = scene.start(target, lead, search.as_ref(), warnings)
    {
        search = Some(new);
    }

    let mut search = search?;
    if !search.is_over() {
        let is_any_left = scene.advance(&mut search, target, members);
        if !is_any_left {
            search.floors.clear();
            search.goals.clear();
            announce_end(false);
        }
    }

    // A search that is over is kept while its lead is known, so that the lead does not start another.
    if search.is_over() && lead.is_none() { None } else { Some(search) }
}

/// The range of a searcher, in whole steps.
fn read_range(
    searcher: &Searcher,
    state: &ObserverState,
    environment: &Environment,
) -> Result<u16, Fault> {
    let layout = &environment.spaces[state.vision.space].layout;
    let range =
        searcher.range.in_tiles(layout, "a negative or non-finite range in its Searcher")?;
    check(
        range <= LONGEST_RANGE,
        "a range in its Searcher that is past the limit of 128 tiles",
        range,
    )?;
    Ok(range.ceil() as u16)
}

/// Whether a named map has moved out of any space that a search covers.
fn has_moved(search: &Search, fog: &FogChanges) -> bool {
    search
        .floors
        .iter()
        .any(|floor| fog.relocations.iter().any(|relocation| relocation.from.space == floor.space))
}
