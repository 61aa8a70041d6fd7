//! Applies the server's news on a client, so that its fog, memories and `Visible` tags are those of its team.

use std::time::Duration;

use bevy::{
    ecs::{entity::EntityHashSet, system::SystemParam},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_replicon::{prelude::*, shared::server_entity_map::ServerEntityMap};

use super::news::{Restart, ServerEntity, SightNews, SpaceName, SpaceNews};
use crate::{
    knowledge::{Explored, LastSeen, ToldFog},
    schedule::{SightStep, Stage},
    sight::{LocalTeam, SharedSight, SightOverride, Target, Team},
    space::SpaceKey,
};

/// What the server has said.
#[derive(Resource, Default)]
struct ToldByServer {
    team: Option<Team>,
    /// The memories of the team, by target.
    memories: HashMap<ServerEntity, ToldMemory>,
    /// The memories of the last connection, until the client has a team again.
    earlier_memories: HashMap<ServerEntity, ToldMemory>,
}

/// One memory that the server has told of.
struct ToldMemory {
    /// The entity that stands for the target: its replica, or an empty entity if the client has no replica.
    entity: Entity,
    space: SpaceKey,
    position: Vec2,
}

impl ToldByServer {
    fn remembered_entities(&self) -> EntityHashSet {
        self.memories.values().map(|memory| memory.entity).collect()
    }
}

impl ToldMemory {
    fn remember(&self, team: Team, last_seen: &mut LastSeen) {
        last_seen.remember(team, self.entity, self.position);
        // A position alone does not say which storey it is on.
        if let Some(memory) = last_seen.memories.get_mut((team, self.entity)) {
            memory.space = self.space.clone();
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ToldByServer>()
        .add_systems(
            PreUpdate,
            read_news.after(ClientSystems::Receive).run_if(in_state(ClientState::Connected)),
        )
        .add_systems(OnExit(ClientState::Connected), lose_sight)
        .add_systems(
            SightStep,
            (show_what_is_sent.in_set(Stage::Tilemap), mirror_memories.in_set(Stage::Display))
                .run_if(|server: Res<ToldByServer>| server.team.is_some())
                .ambiguous_with_all(),
        );
}

fn read_news(mut messages: ResMut<Messages<SightNews>>, mut client: Client) {
    for news in messages.drain() {
        client.apply(news);
    }
}

/// All the state of a client that news can change.
#[derive(SystemParam)]
struct Client<'w, 's> {
    server: ResMut<'w, ToldByServer>,
    fog: ResMut<'w, ToldFog>,
    explored: ResMut<'w, Explored>,
    last_seen: ResMut<'w, LastSeen>,
    local_team: ResMut<'w, LocalTeam>,
    shared_sight: ResMut<'w, SharedSight>,
    entity_map: Res<'w, ServerEntityMap>,
    commands: Commands<'w, 's>,
}

impl Client<'_, '_> {
    fn apply(&mut self, news: SightNews) {
        // A restart may change the team, and the memories that end are still those of the old one.
        let old_team = self.local_team.0;
        if let Some(restart) = news.restart {
            self.restart(restart, old_team);
        }
        for space_news in news.spaces {
            self.update_fog(space_news);
        }

        for target in news.gone {
            if let Some(replica) = self.replica_of(target) {
                self.commands.entity(replica).try_despawn();
            }
        }
        for target in news.forgotten {
            self.forget(target, old_team);
        }
        for (target, space, position) in news.remembered {
            self.remember(target, &space, position.into());
        }
        if self.server.team.is_some() {
            self.drop_earlier_memories(old_team);
        }
    }

    /// Returns the client's own entity for an entity of the server, if it has one.
    fn replica_of(&self, target: ServerEntity) -> Option<Entity> {
        let target = Entity::try_from_bits(target)?;
        self.entity_map.to_client().get(&target).copied()
    }

    fn restart(&mut self, Restart { team, sees_all, explored }: Restart, old_team: Team) {
        let team = team.map(Team).filter(|team| team.is_valid());
        self.server.team = team;

        self.shared_sight.set_sees_all(old_team, false);
        if let Some(team) = team {
            self.local_team.set_if_neq(LocalTeam(team));
            self.shared_sight.set_sees_all(team, sees_all);
        }

        self.fog.restart(team.unwrap_or_default());
        *self.explored = explored;
    }

    fn update_fog(&mut self, news: SpaceNews) {
        let space = news.space.key();
        for (block, cells) in news.visible {
            self.fog.set_visible(&space, block.into(), cells);
        }
        for (block, cells) in news.explored {
            self.fog.add_explored(&space, block.into(), cells);
        }
    }

    fn forget(&mut self, target: ServerEntity, team: Team) {
        let Some(ToldMemory { entity, .. }) = self.server.memories.remove(&target) else { return };
        self.last_seen.forget(team, entity);
        // Replicon looks after a replica, but any other entity was there only for this memory.
        if self.replica_of(target) != Some(entity) {
            self.commands.entity(entity).try_despawn();
        }
    }

    fn remember(&mut self, target: ServerEntity, space: &SpaceName, position: Vec2) {
        // A memory that has not changed since the last connection keeps its entity.
        let earlier = self.server.earlier_memories.get(&target);
        let is_unchanged = earlier.is_some_and(|memory| memory.position == position);
        if is_unchanged && let Some(memory) = self.server.earlier_memories.remove(&target) {
            self.server.memories.insert(target, memory);
        }

        let known_entity = match self.server.memories.get(&target) {
            Some(memory) => Some(memory.entity),
            None => self.replica_of(target),
        };
        let entity = match known_entity {
            Some(entity) if self.commands.get_entity(entity).is_ok() => entity,
            _ => self.commands.spawn_empty().id(),
        };

        let memory = ToldMemory { entity, space: space.key(), position };
        memory.remember(self.local_team.0, &mut self.last_seen);
        self.server.memories.insert(target, memory);
    }

    /// Ends the memories of the last connection that the server has not told of again.
    fn drop_earlier_memories(&mut self, team: Team) {
        for (_, ToldMemory { entity, .. }) in self.server.earlier_memories.drain() {
            self.last_seen.forget(team, entity);
            self.commands.entity(entity).try_despawn();
        }
    }
}

/// Takes everything out of sight when the connection ends. The memories wait for the next connection.
fn lose_sight(
    mut server: ResMut<ToldByServer>,
    mut fog: ResMut<ToldFog>,
    mut shared_sight: ResMut<SharedSight>,
) {
    let ToldByServer { team, memories, earlier_memories } = &mut *server;
    earlier_memories.extend(memories.drain());
    if let Some(team) = team.take() {
        shared_sight.set_sees_all(team, false);
        fog.restart(team);
    }
}

/// Reveals each replicated target, and hides each one that is only remembered.
///
/// The client may lack the observers, the light or the walls by which the server decides. So it does not decide.
fn show_what_is_sent(
    mut targets: Query<(Entity, Option<&mut SightOverride>), (With<Target>, With<Remote>)>,
    server: Res<ToldByServer>,
    mut commands: Commands,
) {
    let Some(team) = server.team else { return };
    let remembered = server.remembered_entities();
    let shown = SightOverride::default().with_reveal(team, Duration::MAX);
    let hidden = SightOverride::default().with_hiding(team, Duration::MAX);

    for (entity, present) in &mut targets {
        let wanted = if remembered.contains(&entity) { &hidden } else { &shown };
        if let Some(mut present) = present {
            if !present.has_orders_of(wanted) {
                *present = wanted.clone();
            }
        } else {
            commands.entity(entity).insert(wanted.clone());
        }
    }
}

/// Makes the memories of replicated entities exactly those that the server has told of.
///
/// A client makes and ends memories by its own sight too, which is not what the team has seen.
fn mirror_memories(
    mut last_seen: ResMut<LastSeen>,
    server: Res<ToldByServer>,
    own_entities: Query<(), Without<Remote>>,
) {
    if !last_seen.is_changed() {
        return;
    }

    let remembered = server.remembered_entities();
    let mut untold = Vec::new();
    for ((team, target), _) in last_seen.memories.iter() {
        let is_told = Some(team) == server.team && remembered.contains(&target);
        if !is_told && !own_entities.contains(target) {
            untold.push((team, target));
        }
    }
    for (team, target) in untold {
        last_seen.forget(team, target);
    }

    let Some(team) = server.team else { return };
    for memory in server.memories.values() {
        if last_seen.memories.get((team, memory.entity)).is_none() {
            memory.remember(team, &mut last_seen);
        }
    }
}
