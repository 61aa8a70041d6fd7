//! Decides which entities each client has.
//!
//! | The client's team | The client |
//! |---|---|
//! | Sees it, or owns it | Has it, and gets its changes. |
//! | Remembers it | Keeps it as it was, if it had it. |
//! | Neither | Does not have it. |

use bevy::{
    ecs::{
        component::ComponentId,
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
        lifecycle::{RemovedComponentEntity, RemovedComponentMessages},
        message::MessageCursor,
        query::QueryData,
        system::SystemParam,
    },
    platform::collections::HashMap,
    prelude::*,
};
use bevy_replicon::{
    prelude::*,
    server::visibility::{
        client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
    },
    shared::replication::{registry::ReplicationRegistry, rules::ReplicationRules},
};

use super::news::ServerEntity;
use crate::{
    knowledge::LastSeen,
    sight::{Flare, Observer, SeenBy, Sense, Team, TeamMask, Teams, TrueSight},
    space::Hierarchy,
};

/// Our two bits of replicon's visibility.
#[derive(Resource)]
pub(super) struct Bits {
    /// Without it, the entity is despawned on the client.
    is_present: FilterBit,
    /// Without it, the entity stays as it is there.
    is_live: FilterBit,
}

impl FromWorld for Bits {
    fn from_world(world: &mut World) -> Self {
        world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                let mut register =
                    |lifetime| filters.register_scope::<Entity>(world, &mut registry, lifetime);
                Self {
                    is_present: register(ScopeLifetime::WhileVisible),
                    is_live: register(ScopeLifetime::AfterFirstVisibility),
                }
            })
        })
    }
}

#[cfg(not(bevy_0_20))]
type OnAdd<'w, 't, C> = On<'w, 't, Add, C>;
#[cfg(bevy_0_20)]
type OnAdd<'w, 't, C> = On<'w, 't, Add<C>>;

/// Replicon shows an entity by default, and one can be spawned after the verdicts of a tick and before it is sent.
pub(super) fn hide_new_entity(
    added: OnAdd<Replicated>,
    bits: Res<Bits>,
    mut clients: Query<&mut ClientVisibility>,
) {
    for mut visibility in &mut clients {
        visibility.set(added.entity, bits.is_present, false);
    }
}

/// A client can be authorized then too.
pub(super) fn hide_all_from_new_client(
    added: OnAdd<ClientVisibility>,
    bits: Res<Bits>,
    mut clients: Query<&mut ClientVisibility>,
    replicated: Query<Entity, (With<Replicated>, Allow<Disabled>)>,
) {
    let Ok(mut visibility) = clients.get_mut(added.entity) else { return };
    for entity in &replicated {
        visibility.set(entity, bits.is_present, false);
    }
}

/// The entities that have lost a replicated component since the last tick.
///
/// For one that is frozen, replicon catches up neither on that nor on the changes before it. So it must be sent anew.
#[derive(Resource, Default)]
pub(super) struct Stripped(pub EntityHashSet);

/// It runs in each frame, since Bevy keeps its record of removals for only two.
pub(super) fn find_stripped(
    removals: &RemovedComponentMessages,
    rules: Res<ReplicationRules>,
    replicated: Query<(), (With<Replicated>, Allow<Disabled>)>,
    mut stripped: ResMut<Stripped>,
    mut cursors: Local<HashMap<ComponentId, MessageCursor<RemovedComponentEntity>>>,
) {
    for component in rules.iter().flat_map(|rule| &rule.components) {
        let Some(record) = removals.get(component.id) else { continue };
        let entities =
            cursors.entry(component.id).or_default().read(record).cloned().map(Entity::from);
        stripped.0.extend(entities.filter(|&entity| replicated.contains(entity)));
    }
}

/// An entity that goes by sight. One that loses its `Target` keeps its `SeenBy`, and so stays hidden.
#[derive(QueryData)]
pub(super) struct Unit {
    seen_by: Option<&'static SeenBy>,
    team: Option<&'static Team>,
    has_observer: Has<Observer>,
    has_flare: Has<Flare>,
    has_sense: Has<Sense>,
    has_true_sight: Has<TrueSight>,
}

impl UnitItem<'_, '_> {
    /// The teams that may have it, or `None` if it is no unit.
    fn audience(&self, teams: &Teams) -> Option<TeamMask> {
        let has_senses =
            self.has_observer || self.has_flare || self.has_sense || self.has_true_sight;
        // Loot has no `Team`, and does not belong to team 0 for that.
        let owner = self.team.copied().or(has_senses.then(Team::default));
        let owners = owner.map(TeamMask::of).unwrap_or_default();
        match self.seen_by {
            Some(seen_by) => Some(TeamMask(seen_by.0.0 | owners.0)),
            None if has_senses => owner.map(|owner| teams.sharing.audience_of(owner)),
            None => None,
        }
    }
}

/// A replicated entity in one tick.
pub(super) struct Verdict {
    entity: Entity,
    /// The unit that it is, or is a part of, and who may have that. Without one, it is for everybody.
    unit: Option<(Entity, TeamMask)>,
}

/// A unit or a part of one that a client has.
pub(super) struct Held {
    unit: Entity,
    pub is_frozen: bool,
    /// It was [`Stripped`] while it was frozen.
    is_outdated: bool,
}

#[derive(SystemParam)]
pub(super) struct Judge<'w, 's> {
    replicated: Query<'w, 's, Entity, (With<Replicated>, Allow<Disabled>)>,
    units: Query<'w, 's, Unit, Allow<Disabled>>,
    hierarchy: Hierarchy<'w, 's>,
    teams: Res<'w, Teams>,
    last_seen: Res<'w, LastSeen>,
    bits: Res<'w, Bits>,
    pub stripped: ResMut<'w, Stripped>,
}

impl Judge<'_, '_> {
    pub fn verdicts(&self) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for entity in &self.replicated {
            let unit = self.hierarchy.upwards(entity).find_map(|ancestor| {
                Some((ancestor, self.units.get(ancestor).ok()?.audience(&self.teams)?))
            });
            verdicts.push(Verdict { entity, unit });
        }
        verdicts
    }

    /// Brings one client's visibility up to date. Gives the entities that it must despawn by itself, since replicon
    /// never tells it of one that was despawned while frozen.
    pub fn apply(
        &self,
        verdicts: &[Verdict],
        team: Option<Team>,
        has_new_team: bool,
        held: &mut EntityHashMap<Held>,
        visibility: &mut ClientVisibility,
    ) -> Vec<ServerEntity> {
        let is_remembered = |unit: Entity| {
            !has_new_team
                && team.is_some_and(|team| self.last_seen.memories.get((team, unit)).is_some())
        };
        let mut gone = Vec::new();
        held.retain(|&entity, held| {
            let is_there = self.replicated.contains(entity);
            let is_kept = is_there || held.is_frozen && is_remembered(held.unit);
            if !is_kept && held.is_frozen {
                gone.push(entity.to_bits());
            }
            is_kept
        });

        let mut dropped = EntityHashSet::new();
        for &Verdict { entity, unit } in verdicts {
            let mut before = held.remove(&entity);
            let is_seen =
                unit.is_none_or(|(_, audience)| team.is_some_and(|team| audience.contains(team)));
            if let Some(before) = before.as_mut().filter(|before| before.is_frozen || !is_seen) {
                before.is_outdated |= self.stripped.0.contains(&entity);
            }
            let is_live = is_seen && !before.as_ref().is_some_and(|before| before.is_outdated);
            match (before, unit) {
                (_, Some((unit, _))) if is_live => {
                    held.insert(entity, Held { unit, is_frozen: false, is_outdated: false });
                }
                (Some(before), _) if !is_seen && is_remembered(before.unit) => {
                    held.insert(entity, Held { is_frozen: true, ..before });
                }
                (Some(_), _) if !is_live => _ = dropped.insert(entity),
                _ => {}
            }
            visibility.set(entity, self.bits.is_present, is_live || held.contains_key(&entity));
            visibility.set(entity, self.bits.is_live, is_live);
        }

        // A client despawns the descendants too, and replicon must know that to send them again.
        if !dropped.is_empty() {
            held.retain(|&entity, _| {
                let is_dropped =
                    self.hierarchy.upwards(entity).any(|ancestor| dropped.contains(&ancestor));
                if is_dropped {
                    visibility.set(entity, self.bits.is_present, false);
                }
                !is_dropped
            });
        }
        gone
    }
}
