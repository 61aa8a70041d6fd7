//! Works out what each client is told in a tick.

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
    entities::{self, Bits, Held, Judge, Stripped},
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
    /// `None` until the first news.
    team: Option<Option<Team>>,
    held: EntityHashMap<Held>,
    memories: EntityHashMap<(SpaceKey, Vec2)>,
}

/// The fog of each team that has a client.
#[derive(Resource, Default)]
struct Outboxes(HashMap<Team, Outbox>);

#[derive(Default)]
struct Outbox {
    /// What its clients have been told is in sight.
    visible: HashMap<SpaceKey, SparseSet>,
    /// What has been explored since they were last told.
    explored: HashMap<SpaceKey, SparseSet>,
    sees_all: bool,
    /// Its fog has changed other than by sight, so its clients need all of it.
    needs_restart: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<ClientVisibility, Briefing>()
        .init_resource::<Bits>()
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

/// Sight can update several times in one tick, and each update lists only its own news.
fn collect_explored(
    mut outboxes: ResMut<Outboxes>,
    (explored, fog, spaces): (Res<Explored>, Res<FogChanges>, Res<Spaces>),
) {
    for (&team, outbox) in &mut outboxes.0 {
        outbox.needs_restart |= fog.was_replaced
            || !fog.relocations.is_empty()
            || fog.forgotten.iter().any(|&(_, loser, _)| loser == team);
        for (_, space) in spaces.iter() {
            let Some(known) = explored.record(&space.key).and_then(|record| record.teams.get(team))
            else {
                continue;
            };
            outbox.needs_restart |= known.has_revealed();
            for &(block, cells) in known.newly_explored() {
                outbox.explored.entry(space.key.clone()).or_default().insert(block, cells);
            }
        }
    }
}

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
    /// What has changed since the last call.
    fn take_news(&mut self, team: Team, knowledge: &Knowledge) -> Vec<SpaceNews> {
        let sees_all = knowledge.teams.sharing.seeing_all.contains(team);
        self.needs_restart |= std::mem::replace(&mut self.sees_all, sees_all) != sees_all;
        let seen_in = |space: &SpaceKey| {
            // A client shows everything by itself, and must not take that for explored.
            knowledge.visible.in_space(knowledge.spaces.find(space)?, team).filter(|_| !sees_all)
        };
        let present = knowledge.spaces.iter().map(|(_, space)| &space.key);
        for space in present.chain(self.explored.keys()) {
            self.visible.entry(space.clone()).or_default();
        }

        let mut news = Vec::new();
        self.visible.retain(|space, told| {
            let seen = seen_in(space);
            let mut changes: Vec<_> = seen.into_iter().flat_map(|seen| seen.blocks()).collect();
            changes.retain(|&(block, cells)| told.word(block) != cells);
            for (block, _) in told.blocks() {
                if seen.is_none_or(|seen| seen.word(block) == 0) {
                    changes.push((block, 0));
                }
            }
            for &(block, cells) in &changes {
                told.write(block, u64::MAX, cells);
            }
            // The client explores what it is shown.
            let mut explored = self.explored.remove(space).unwrap_or_default();
            for &(block, cells) in &changes {
                explored.remove(block, cells);
            }
            if !changes.is_empty() || !explored.is_empty() {
                let visible =
                    changes.into_iter().map(|(block, cells)| (block.into(), cells)).collect();
                news.push(SpaceNews::new(space, visible, blocks_of(&explored)));
            }
            !told.is_empty()
        });
        news
    }

    fn all_in_sight(&self) -> Vec<SpaceNews> {
        self.visible
            .iter()
            .map(|(space, cells)| SpaceNews::new(space, blocks_of(cells), Vec::new()))
            .collect()
    }
}

impl Briefing {
    /// Adds the memories that have ended, and those that are new.
    fn tell_memories(
        &mut self,
        team: Option<Team>,
        has_new_team: bool,
        last_seen: &LastSeen,
        news: &mut SightNews,
    ) {
        let mut now = EntityHashMap::new();
        for ((owner, target), memory) in last_seen.memories.iter() {
            // A team can have a memory of its own mine, which it is sent all the same.
            if Some(owner) == team && self.held.get(&target).is_none_or(|held| held.is_frozen) {
                now.insert(target, (memory.space.clone(), memory.position));
            }
        }
        let before = std::mem::replace(&mut self.memories, now);
        for target in
            before.keys().filter(|&target| has_new_team || !self.memories.contains_key(target))
        {
            news.forgotten.push(target.to_bits());
        }
        for (target, place @ (space, position)) in &self.memories {
            if has_new_team || before.get(target) != Some(place) {
                news.remembered.push((target.to_bits(), SpaceName::of(space), position.to_array()));
            }
        }
    }
}

fn brief_clients(
    mut clients: Query<(Entity, Option<&Team>, &mut Briefing, &mut ClientVisibility)>,
    mut outboxes: ResMut<Outboxes>,
    (mut judge, knowledge): (Judge, Knowledge),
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
        let has_new_team = briefing.team.replace(team) != Some(team);
        let mut news = SightNews {
            gone: judge.apply(&verdicts, team, has_new_team, &mut briefing.held, &mut visibility),
            ..default()
        };
        briefing.tell_memories(team, has_new_team, &knowledge.last_seen, &mut news);

        if let Some(team) = team {
            let outbox = outboxes.0.entry(team).or_default();
            let changes =
                fog_news.entry(team).or_insert_with(|| outbox.take_news(team, &knowledge));
            news.spaces.clone_from(changes);
            if has_new_team || outbox.needs_restart {
                let explored = knowledge.explored.part_of(team);
                news.restart =
                    Some(Restart { team: Some(team.0), sees_all: outbox.sees_all, explored });
                news.spaces = outbox.all_in_sight();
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
    outboxes.0.retain(|team, outbox| {
        outbox.needs_restart = false;
        fog_news.contains_key(team)
    });
}
