//! Works out the news for each client in a tick.
//!
//! The fog is the same for all clients of a team, so each team has an [`Outbox`] that finds its changes once. Entities
//! and memories depend on when a client joined, so each client has a [`Briefing`].

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_replicon::{
    prelude::*,
    server::{server_tick::ServerTick, visibility::client_visibility::ClientVisibility},
};

use super::{
    entities::{self, Held, Judge, Stripped, VisibilityBits},
    news::{Block, Restart, SightNews, SpaceName, SpaceNews},
};
use crate::{
    grid::SparseSet,
    knowledge::{Explored, FogChanges, LastSeen, VisibleTiles},
    schedule::{SightStep, SightSystems, Stage},
    sight::{Team, Teams},
    space::{SpaceKey, Spaces},
    support::warnings::{Warnings, check},
};

/// What one client has been told.
#[derive(Component, Default)]
struct Briefing {
    has_had_news: bool,
    team: Option<Team>,
    /// The units, and parts of units, that the client has.
    held: EntityHashMap<Held>,
    /// The space and the position of each memory.
    memories: EntityHashMap<(SpaceKey, Vec2)>,
}

/// An outbox for each team that has a client.
#[derive(Resource, Default)]
struct Outboxes(HashMap<Team, Outbox>);

/// What a team's clients know of its fog, and what they must still be told.
#[derive(Default)]
struct Outbox {
    /// The cells that the clients have been told are in sight.
    visible: HashMap<SpaceKey, SparseSet>,
    /// The cells that have been explored since the last news.
    explored: HashMap<SpaceKey, SparseSet>,
    sees_all: bool,
    /// Whether the fog has changed other than by sight, so that the clients need all of it.
    needs_restart: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<ClientVisibility, Briefing>()
        .init_resource::<VisibilityBits>()
        .init_resource::<Outboxes>()
        .init_resource::<Stripped>()
        .add_observer(entities::hide_new_entity)
        .add_observer(entities::hide_all_from_new_client)
        .add_systems(SightStep, collect_explored.in_set(Stage::Display).ambiguous_with_all())
        .add_systems(
            PostUpdate,
            (entities::find_stripped, brief_clients.run_if(resource_changed::<ServerTick>))
                .chain()
                .run_if(in_state(ServerState::Running))
                .after(SightSystems::Simulate)
                .after(ServerSystems::IncrementTick)
                .before(ServerSystems::Send),
        );
}

/// Adds what the last sight update explored to each outbox.
///
/// Sight can update several times in one tick, and each update lists only its own changes.
fn collect_explored(
    mut outboxes: ResMut<Outboxes>,
    explored: Res<Explored>,
    fog: Res<FogChanges>,
    spaces: Res<Spaces>,
) {
    for (&team, outbox) in &mut outboxes.0 {
        let has_forgotten = fog.forgotten.iter().any(|&(_, forgetter, _)| forgetter == team);
        outbox.needs_restart |= fog.was_replaced || !fog.relocations.is_empty() || has_forgotten;

        for (_, space) in spaces.iter() {
            let Some(record) = explored.record(&space.key) else { continue };
            let Some(known) = record.teams.get(team) else { continue };
            outbox.needs_restart |= known.has_revealed();
            for &(block, cells) in known.newly_explored() {
                outbox.explored.entry(space.key.clone()).or_default().insert(block, cells);
            }
        }
    }
}

/// What the teams see and remember on the server.
#[derive(SystemParam)]
struct Knowledge<'w> {
    spaces: Res<'w, Spaces>,
    teams: Res<'w, Teams>,
    visible: Res<'w, VisibleTiles>,
    explored: Res<'w, Explored>,
    last_seen: Res<'w, LastSeen>,
}

fn blocks_of(cells: &SparseSet) -> Vec<Block> {
    cells.blocks().map(|(block, cells)| (block.into(), cells)).collect()
}

impl Outbox {
    /// Returns what has changed since the last call, and counts it as told.
    fn take_news(&mut self, team: Team, knowledge: &Knowledge) -> Vec<SpaceNews> {
        let sees_all = knowledge.teams.sharing.seeing_all.contains(team);
        if self.sees_all != sees_all {
            self.sees_all = sees_all;
            self.needs_restart = true;
        }
        let seen_in = |space: &SpaceKey| {
            // A client that sees all shows everything by itself, and must not take that for explored.
            if sees_all {
                return None;
            }
            knowledge.visible.in_space(knowledge.spaces.find(space)?, team)
        };

        // Each space that may have news gets an entry, so that the loop below visits it.
        let present = knowledge.spaces.iter().map(|(_, space)| &space.key);
        for space in present.chain(self.explored.keys()) {
            self.visible.entry(space.clone()).or_default();
        }

        let mut news = Vec::new();
        for (space, told) in &mut self.visible {
            let seen = seen_in(space);
            let mut changes = Vec::new();
            if let Some(seen) = seen {
                changes.extend(seen.blocks().filter(|&(block, cells)| told.word(block) != cells));
            }
            // A block in which nothing is in sight any more is not among the blocks of `seen`.
            for (block, _) in told.blocks() {
                if seen.is_none_or(|seen| seen.word(block) == 0) {
                    changes.push((block, 0));
                }
            }

            let mut explored = self.explored.remove(space).unwrap_or_default();
            for &(block, cells) in &changes {
                told.write(block, u64::MAX, cells);
                // The client explores what it is shown, so those cells need not be sent twice.
                explored.remove(block, cells);
            }

            if !changes.is_empty() || !explored.is_empty() {
                let visible =
                    changes.into_iter().map(|(block, cells)| (block.into(), cells)).collect();
                news.push(SpaceNews::new(space, visible, blocks_of(&explored)));
            }
        }
        self.visible.retain(|_, told| !told.is_empty());
        news
    }

    /// Returns all that is in sight, for a client whose fog starts again.
    fn all_in_sight(&self) -> Vec<SpaceNews> {
        self.visible
            .iter()
            .map(|(space, cells)| SpaceNews::new(space, blocks_of(cells), Vec::new()))
            .collect()
    }
}

impl Briefing {
    /// Notes the client's team, and returns whether the client must be told of it.
    fn set_team(&mut self, team: Option<Team>) -> bool {
        let is_new = !self.has_had_news || self.team != team;
        self.has_had_news = true;
        self.team = team;
        is_new
    }

    /// Adds to `news` the memories that have ended, and those that are new or have moved.
    fn tell_memories(&mut self, has_new_team: bool, last_seen: &LastSeen, news: &mut SightNews) {
        let mut now = EntityHashMap::new();
        for ((owner, target), memory) in last_seen.memories.iter() {
            // A team can have a memory of its own entity, such as a mine. The client has that live, and needs no memory.
            if Some(owner) == self.team && self.held.get(&target).is_none_or(|held| held.is_frozen)
            {
                now.insert(target, (memory.space.clone(), memory.position));
            }
        }
        let before = std::mem::replace(&mut self.memories, now);

        for target in before.keys() {
            if has_new_team || !self.memories.contains_key(target) {
                news.forgotten.push(target.to_bits());
            }
        }
        for (target, place @ (space, position)) in &self.memories {
            if has_new_team || before.get(target) != Some(place) {
                news.remembered.push((target.to_bits(), SpaceName::of(space), position.to_array()));
            }
        }
    }
}

/// Sets which entities each client has, and sends each client its news.
fn brief_clients(
    mut clients: Query<(Entity, Option<&Team>, &mut Briefing, &mut ClientVisibility)>,
    mut outboxes: ResMut<Outboxes>,
    mut judge: Judge,
    knowledge: Knowledge,
    mut messages: MessageWriter<ToClients<SightNews>>,
    mut warnings: Warnings,
) {
    let verdicts = if clients.is_empty() { Vec::new() } else { judge.verdicts() };
    let mut fog_news = HashMap::new();

    for (client, team, mut briefing, mut visibility) in &mut clients {
        let team = team.and_then(|&team| {
            let is_valid = check(team.is_valid(), "a team past the limit of 64 teams", team);
            warnings.accept(client, is_valid, "that client sees nothing")
        });
        let has_new_team = briefing.set_team(team);

        let gone = judge.apply(&verdicts, team, has_new_team, &mut briefing.held, &mut visibility);
        let mut news = SightNews { gone, ..default() };
        briefing.tell_memories(has_new_team, &knowledge.last_seen, &mut news);

        if let Some(team) = team {
            let outbox = outboxes.0.entry(team).or_default();
            let changes =
                fog_news.entry(team).or_insert_with(|| outbox.take_news(team, &knowledge));
            if has_new_team || outbox.needs_restart {
                let explored = knowledge.explored.part_of(team);
                news.restart =
                    Some(Restart { team: Some(team.0), sees_all: outbox.sees_all, explored });
                news.spaces = outbox.all_in_sight();
            } else {
                news.spaces.clone_from(changes);
            }
        } else if has_new_team {
            news.restart = Some(Restart { team: None, sees_all: false, explored: default() });
        }

        if !news.is_empty() {
            messages
                .write(ToClients { targets: SendTargets::Single(client.into()), message: news });
        }
    }

    judge.stripped.0.clear();
    // A team that has no client left needs no outbox.
    outboxes.0.retain(|team, _| fog_news.contains_key(team));
    for outbox in outboxes.0.values_mut() {
        outbox.needs_restart = false;
    }
}
