//! Starts, advances and ends the searches.

use std::{collections::BTreeMap, time::Duration};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Appearance, Doubt, Fugitive, Party, Search, SearchEnded, Searcher, Searches};
use crate::{
    geometry::USUAL_HEIGHT,
    knowledge::{Awareness, Clue, Explored, FogChanges},
    obstacles::{Foothold, Walker, check_height},
    placement::Roster,
    schedule::clock::Clock,
    sight::{Environment, Keys, ObserverState, Sees, TargetState},
    space::{SpaceId, Spot},
    support::warnings::{Fault, Warnings, check, consequence, describe},
};

/// The limit on `Searcher::range`, in tiles.
const LONGEST_RANGE: f32 = 128.0;

/// A searcher that takes part in this update.
struct Member<'a> {
    entity: Entity,
    settings: &'a Searcher,
    range: u16,
    awareness: &'a Awareness,
    sees: &'a Sees,
    state: &'a ObserverState,
}

/// The latest that a party knows of one target.
struct Lead<'a> {
    member: &'a Member<'a>,
    spot: Spot,
    time: Duration,
    clue: Clue,
    /// Some member is alarmed enough to start a search.
    is_alarming: bool,
}

#[derive(SystemParam)]
pub(super) struct Scene<'w, 's> {
    environment: Environment<'w>,
    observers: Res<'w, Roster<ObserverState>>,
    targets: Res<'w, Roster<TargetState>>,
    fugitives: Query<'w, 's, &'static Fugitive>,
    explored: Res<'w, Explored>,
    clock: Res<'w, Clock>,
}

fn read_range(
    searcher: &Searcher,
    state: &ObserverState,
    environment: &Environment,
) -> Result<u16, Fault> {
    let space = state.vision.space;
    let range = searcher.range.in_tiles(
        &environment.spaces[space].layout,
        "a negative or non-finite range in its Searcher",
    )?;
    Ok(check(
        range <= LONGEST_RANGE,
        "a range in its Searcher that is past the limit of 128 tiles",
        range,
    )?
    .ceil() as u16)
}

/// By target. Of two clues of one moment, a sighting counts before a call, and that before a noise.
fn leads_of<'a>(members: &'a [Member], now: Duration) -> BTreeMap<Entity, Lead<'a>> {
    let rank = |lead: &Lead| (lead.time, lead.clue == Clue::Seen, lead.clue == Clue::Told);
    let mut leads = BTreeMap::<Entity, Lead>::new();
    for member in members {
        for known in member.awareness.tracks.positions() {
            let Some(spot) = known.spot else { continue };
            let is_alarming = member.awareness.alertness(known.target) >= member.settings.starts_at;
            let mut lead = Lead {
                member,
                spot,
                time: now.saturating_sub(known.age),
                clue: known.clue,
                is_alarming,
            };
            if let Some(other) = leads.remove(&known.target) {
                let is_alarming = is_alarming || other.is_alarming;
                lead =
                    Lead { is_alarming, ..if rank(&lead) > rank(&other) { lead } else { other } };
            }
            leads.insert(known.target, lead);
        }
    }
    leads
}

impl Scene<'_, '_> {
    /// A search that has just the place of a clue. It is `None` if that is on no map.
    fn start(
        &self,
        target: Entity,
        lead: &Lead,
        old: Option<&Search>,
        warnings: &mut Warnings,
    ) -> Option<Search> {
        let spaces = &*self.environment.spaces;
        let space = spaces.find(&lead.spot.space).filter(|&space| space != SpaceId::OPEN_GROUND)?;
        let layout = &spaces[space].layout;
        let fugitive = self.fugitives.get(target).copied().unwrap_or_default();
        let speed =
            fugitive.speed.in_tiles(layout, "a negative or non-finite speed in its Fugitive");
        let least_height = fugitive
            .height
            .map(|height| check_height("a negative or non-finite height in its Fugitive", height));
        const SO: &str = "searchers go by the default";
        let least_height = least_height.and_then(|height| warnings.accept(target, height, SO));

        let body = self.targets.get(target).copied().unwrap_or_default();
        // A noise, a call or an old sighting says nothing of how the target looks now.
        let was_just_seen =
            lead.clue == Clue::Seen && lead.time.saturating_add(self.clock.delta) >= self.clock.now;
        let (height, concealment) = if was_just_seen {
            (body.height - body.base, body.concealment)
        } else {
            (USUAL_HEIGHT, 0.0)
        };
        let appearance = Appearance {
            height: least_height.unwrap_or(f32::MAX).min(height),
            radius: body.radius,
            concealment,
            layers: body.layers,
        };
        let mut search = Search {
            clue: lead.spot.clone(),
            clue_time: lead.time,
            appearance: old.filter(|_| !was_just_seen).map_or(appearance, |old| old.appearance),
            speed: warnings.accept(target, speed, SO).unwrap_or(4.0),
            range: lead.member.range,
            patience: lead.member.settings.patience,
            steps_taken: 0,
            floors: Vec::new(),
            goals: Vec::new(),
        };
        let cell = layout.try_snap(lead.spot.point)?.cell;
        search.set(
            (space, cell - layout.lap_of(cell)),
            Doubt { steps: 0, amount: Some(0), was_cleared: false },
            spaces,
        );
        Some(search)
    }

    /// Brings a search up to date, and says whether anything is left of it.
    fn advance(&self, search: &mut Search, target: Entity, members: &[Member]) -> bool {
        let spaces = &*self.environment.spaces;
        let elapsed = self.clock.now.saturating_sub(search.clue_time);
        if elapsed > search.patience {
            return false;
        }
        search.find_spaces(spaces);
        let team = members[0].state.vision.team;
        let is_believed_wall = |(space, cell): Foothold| {
            let known = self.explored.cells_of(&spaces[space].key, team)?;
            known.explored.contains(cell).then(|| known.walls.contains(cell))
        };
        let walker = Walker {
            spaces,
            obstacles: &self.environment.all_obstacles,
            owner: Some(target.index()),
            is_believed_wall: &is_believed_wall,
        };

        // The target may have been on the border of its cell, so the first step is due at once.
        let steps_due = (1.0 + elapsed.as_secs_f64() * f64::from(search.speed)) as u32;
        let steps = steps_due.saturating_sub(search.steps_taken);
        search.steps_taken += steps;
        for _ in 0..steps {
            if !search.spread(&walker) {
                break;
            }
        }

        let Appearance { height, radius, concealment, layers } = search.appearance;
        let body = TargetState {
            height,
            radius,
            concealment,
            layers,
            owner: Some(target.index()),
            ..default()
        };
        let mut has_changed = steps > 0;
        for slot in members.iter().flat_map(|member| self.observers.slots_of(member.entity)) {
            has_changed |= search.clear_view_of(
                &self.observers.members()[slot as usize],
                body,
                &self.environment,
            );
        }
        if !has_changed {
            return true;
        }
        let Some(greatest_worth) = search.greatest_worth() else { return false };
        let starts: Vec<_> = members
            .iter()
            .map(|member| (member.entity, (member.state.vision.space, member.state.vision.cell())))
            .collect();
        search.choose_goals(&starts, &walker, greatest_worth, steps > 0);
        true
    }
}

pub(super) fn update_searches(
    searchers: Query<(Entity, &Searcher, &Awareness, &Sees)>,
    mut searches: ResMut<Searches>,
    scene: Scene,
    (keys, fog): (Res<Keys>, Res<FogChanges>),
    mut warnings: Warnings,
    mut commands: Commands,
) {
    let Searches { all, parties: party_of } = &mut *searches;
    party_of.clear();
    let mut members = Vec::new();
    let mut has_any_clue = false;
    for (entity, settings, awareness, sees) in &searchers {
        let Some(state) = scene.observers.get(entity) else { continue };
        let range = warnings.accept(
            entity,
            read_range(settings, state, &scene.environment),
            consequence::NO_SEARCH,
        );
        let Some(range) = range else { continue };
        let party =
            if settings.is_alone { Party::Alone(entity) } else { Party::Team(state.vision.team) };
        party_of.insert(entity, party);
        has_any_clue |= !awareness.tracks.is_empty();
        members.push(Member { entity, settings, range, awareness, sees, state });
    }
    if scene.clock.is_restoring() || all.is_empty() && !has_any_clue {
        return;
    }
    // One on a map that has moved starts again from its clue, which has moved along.
    all.retain(|_, search| {
        let has_moved = |floor: &super::Floor| {
            fog.relocations.iter().any(|relocation| relocation.from.space == floor.space)
        };
        !fog.was_reset && !search.floors.iter().any(has_moved)
    });

    members.sort_by_key(|member| (party_of[&member.entity], keys.rank(member.entity)));
    let mut before = std::mem::take(all);
    let mut events = Vec::new();
    for members in members.chunk_by(|a, b| party_of[&a.entity] == party_of[&b.entity]) {
        let party = party_of[&members[0].entity];
        let leads = leads_of(members, scene.clock.now);
        let mut targets: Vec<_> = before
            .keys()
            .filter(|key| key.0 == party)
            .map(|key| key.1)
            .chain(leads.keys().copied())
            .collect();
        targets.sort_unstable();
        targets.dedup();

        for target in targets {
            let mut search = before.remove(&(party, target));
            let is_under_way = search.as_ref().is_some_and(|search| !search.is_over());
            let mut announce_end = |is_found| {
                events.extend(members.iter().map(|member| SearchEnded {
                    searcher: member.entity,
                    target,
                    is_found,
                }));
            };
            if members.iter().any(|member| member.sees.contains(target)) {
                if is_under_way {
                    announce_end(true);
                }
                continue;
            }

            let lead = leads.get(&target);
            if let Some(lead) = lead.filter(|lead| is_under_way || lead.is_alarming)
                && search.as_ref().is_none_or(|old| {
                    lead.time > old.clue_time || lead.time == old.clue_time && lead.spot != old.clue
                })
            {
                if lead.spot.space.is_open_ground() {
                    let fault = describe("a Searcher but no map", lead.spot.point);
                    warnings.report(
                        lead.member.entity,
                        fault,
                        "it does not search. Spawn a `SightMap` with a `MapGrid`",
                    );
                }
                search = scene.start(target, lead, search.as_ref(), &mut warnings).or(search);
            }
            let Some(mut search) = search else { continue };
            if !search.is_over() && !scene.advance(&mut search, target, members) {
                search.floors.clear();
                search.goals.clear();
                announce_end(false);
            }
            if !search.is_over() || lead.is_some() {
                all.insert((party, target), search);
            }
        }
    }
    events.sort_by_key(|event| (keys.rank(event.searcher), keys.rank(event.target)));
    events.into_iter().for_each(|event| commands.trigger(event));
}
