//! Makes a client's fog, memories and tags those that the server tells it of.

use std::time::Duration;

use bevy::{ecs::entity::EntityHashSet, platform::collections::HashMap, prelude::*};
use bevy_replicon::{prelude::*, shared::server_entity_map::ServerEntityMap};

use super::news::{Restart, ServerEntity, SightNews};
use crate::{
    knowledge::{Explored, LastSeen, ToldFog},
    schedule::{SightStep, Stage},
    sight::{LocalTeam, SharedSight, SightOverride, Target, Team},
    space::SpaceKey,
};

/// What the server has said.
#[derive(Resource, Default)]
struct Briefed {
    team: Option<Team>,
    memories: HashMap<ServerEntity, Kept>,
    /// Those of the last connection, until the client has a team again.
    earlier_memories: HashMap<ServerEntity, Kept>,
}

/// The entity that stands for a memory: the replicated one, or an empty one if the client does not have that.
struct Kept {
    entity: Entity,
    space: SpaceKey,
    position: Vec2,
}

impl Kept {
    fn remember(&self, team: Team, last_seen: &mut LastSeen) {
        last_seen.remember(team, self.entity, self.position);
        // A position alone does not say which storey it is on.
        if let Some(memory) = last_seen.memories.get_mut((team, self.entity)) {
            memory.space = self.space.clone();
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Briefed>()
        .add_systems(
            PreUpdate,
            read_news.after(ClientSystems::Receive).run_if(in_state(ClientState::Connected)),
        )
        .add_systems(OnExit(ClientState::Connected), lose_sight)
        .add_systems(
            SightStep,
            (show_what_is_sent.in_set(Stage::Tilemap), mirror_memories.in_set(Stage::Display))
                .run_if(|briefed: Res<Briefed>| briefed.team.is_some())
                .ambiguous_with_all(),
        );
}

fn read_news(
    mut messages: ResMut<Messages<SightNews>>,
    mut briefed: ResMut<Briefed>,
    (mut told, mut explored, mut last_seen): (ResMut<ToldFog>, ResMut<Explored>, ResMut<LastSeen>),
    (mut local, mut shared): (ResMut<LocalTeam>, ResMut<SharedSight>),
    entity_map: Res<ServerEntityMap>,
    mut commands: Commands,
) {
    let replica_of =
        |target: ServerEntity| entity_map.to_client().get(&Entity::try_from_bits(target)?).copied();
    for news in messages.drain() {
        let old_team = local.0;
        if let Some(Restart { team, sees_all, explored: known }) = news.restart {
            briefed.team = team.map(Team).filter(|team| team.is_valid());
            shared.set_sees_all(old_team, false);
            if let Some(team) = briefed.team {
                local.set_if_neq(LocalTeam(team));
                shared.set_sees_all(team, sees_all);
            }
            told.restart(briefed.team.unwrap_or_default());
            *explored = known;
        }
        for space_news in news.spaces {
            let space = space_news.space.key();
            for (block, cells) in space_news.visible {
                told.set_visible(&space, block.into(), cells);
            }
            for (block, cells) in space_news.explored {
                told.add_explored(&space, block.into(), cells);
            }
        }

        for entity in news.gone.into_iter().filter_map(replica_of) {
            commands.entity(entity).try_despawn();
        }
        for target in news.forgotten {
            let Some(Kept { entity, .. }) = briefed.memories.remove(&target) else { continue };
            last_seen.forget(old_team, entity);
            if replica_of(target) != Some(entity) {
                commands.entity(entity).try_despawn();
            }
        }
        for (target, space, position) in news.remembered {
            let position = Vec2::from(position);
            if briefed.earlier_memories.get(&target).is_some_and(|kept| kept.position == position) {
                let kept = briefed.earlier_memories.remove(&target);
                briefed.memories.extend(kept.map(|kept| (target, kept)));
            }
            let known =
                briefed.memories.get(&target).map(|kept| kept.entity).or(replica_of(target));
            let known = known.filter(|&entity| commands.get_entity(entity).is_ok());
            let entity = known.unwrap_or_else(|| commands.spawn_empty().id());
            let kept = Kept { entity, space: space.key(), position };
            kept.remember(local.0, &mut last_seen);
            briefed.memories.insert(target, kept);
        }
        if briefed.team.is_some() {
            for (_, Kept { entity, .. }) in briefed.earlier_memories.drain() {
                last_seen.forget(old_team, entity);
                commands.entity(entity).try_despawn();
            }
        }
    }
}

fn lose_sight(
    mut briefed: ResMut<Briefed>,
    mut told: ResMut<ToldFog>,
    mut shared: ResMut<SharedSight>,
) {
    let Briefed { team, memories, earlier_memories } = &mut *briefed;
    earlier_memories.extend(memories.drain());
    if let Some(team) = team.take() {
        shared.set_sees_all(team, false);
        told.restart(team);
    }
}

/// The client may lack the observers, the light or the walls by which the server decides. So it does not decide.
fn show_what_is_sent(
    mut targets: Query<(Entity, Option<&mut SightOverride>), (With<Target>, With<Remote>)>,
    briefed: Res<Briefed>,
    mut commands: Commands,
) {
    let Some(team) = briefed.team else { return };
    let frozen: EntityHashSet = briefed.memories.values().map(|kept| kept.entity).collect();
    let shown = SightOverride::default().with_reveal(team, Duration::MAX);
    let hidden = SightOverride::default().with_hiding(team, Duration::MAX);
    for (entity, orders) in &mut targets {
        let wanted = if frozen.contains(&entity) { &hidden } else { &shown };
        match orders {
            Some(orders) if orders.has_orders_of(wanted) => {}
            Some(mut orders) => *orders = wanted.clone(),
            None => _ = commands.entity(entity).insert(wanted.clone()),
        }
    }
}

/// A client makes and ends memories by its own sight too, which is not what the team has seen.
fn mirror_memories(
    mut last_seen: ResMut<LastSeen>,
    briefed: Res<Briefed>,
    own_entities: Query<(), Without<Remote>>,
) {
    if !last_seen.is_changed() {
        return;
    }
    let told: EntityHashSet = briefed.memories.values().map(|kept| kept.entity).collect();
    let is_untold = |&(team, target): &(Team, Entity)| {
        !own_entities.contains(target) && (Some(team) != briefed.team || !told.contains(&target))
    };
    let untold: Vec<_> = last_seen.memories.iter().map(|(id, _)| id).filter(is_untold).collect();
    for (team, target) in untold {
        last_seen.forget(team, target);
    }
    let Some(team) = briefed.team else { return };
    for kept in briefed.memories.values() {
        if last_seen.memories.get((team, kept.entity)).is_none() {
            kept.remember(team, &mut last_seen);
        }
    }
}
