//! Decides which entities each client has.
//!
//! | The client's team | The client |
//! |---|---|
//! | Sees the entity, or owns it | Has it *live*, and gets its changes. |
//! | Remembers the entity | Keeps it *frozen* as it was, if it had it. |
//! | Neither | Does not have it. |
//!
//! That holds for a *unit*, which is a target or anything with senses, and for the descendants of one. Every client
//! has every other replicated entity.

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

/// The two bits that this crate has in replicon's visibility of each entity.
#[derive(Resource)]
pub(super) struct VisibilityBits {
    /// While this bit is off, the entity is despawned on the client.
    is_present: FilterBit,
    /// While this bit is off, the entity stays as it is on the client.
    is_live: FilterBit,
}

impl FromWorld for VisibilityBits {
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

/// Hides a new entity from every client until it has a verdict.
///
/// Replicon shows an entity by default, and one can be spawned after the verdicts of a tick and before the tick is sent.
pub(super) fn hide_new_entity(
    added: OnAdd<Replicated>,
    bits: Res<VisibilityBits>,
    mut clients: Query<&mut ClientVisibility>,
) {
    for mut visibility in &mut clients {
        visibility.set(added.entity, bits.is_present, false);
    }
}

/// Hides every entity from a new client, which can also be authorized after the verdicts of a tick.
pub(super) fn hide_all_from_new_client(
    added: OnAdd<ClientVisibility>,
    bits: Res<VisibilityBits>,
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
/// When a frozen entity is live again, replicon sends neither such a removal nor the changes before it. So the client
/// must drop that entity, and get it anew.
#[derive(Resource, Default)]
pub(super) struct Stripped(pub EntityHashSet);

/// Fills [`Stripped`]. This runs in each frame, since Bevy keeps its record of removals for only two frames.
pub(super) fn find_stripped(
    removals: &RemovedComponentMessages,
    rules: Res<ReplicationRules>,
    replicated: Query<(), (With<Replicated>, Allow<Disabled>)>,
    mut stripped: ResMut<Stripped>,
    mut cursors: Local<HashMap<ComponentId, MessageCursor<RemovedComponentEntity>>>,
) {
    for component in rules.iter().flat_map(|rule| &rule.components) {
        let Some(record) = removals.get(component.id) else { continue };
        let cursor = cursors.entry(component.id).or_default();
        let entities = cursor.read(record).cloned().map(Entity::from);
        stripped.0.extend(entities.filter(|&entity| replicated.contains(entity)));
    }
}

/// The components that make an entity a unit. An entity that loses its `Target` keeps its `SeenBy`, and so stays hidden.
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
    /// Returns the teams that may have the entity, or `None` if it is no unit.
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

/// Who may have a replicated entity in one tick.
pub(super) struct Verdict {
    entity: Entity,
    /// The unit that the entity is or is a part of, and the teams that may have it. With no unit, all may have it.
    unit: Option<(Entity, TeamMask)>,
}

/// A unit, or a part of one, that a client has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Held {
    unit: Entity,
    pub is_frozen: bool,
    /// Whether the entity was [`Stripped`] while it was frozen.
    is_outdated: bool,
}

/// What a client has of an entity after a tick.
struct Outcome {
    /// Whether the client gets the changes of the entity.
    is_live: bool,
    /// This is `None` if the client does not have the entity, and for an entity that is no part of a unit.
    held: Option<Held>,
}

impl Verdict {
    /// Applies the table at the top of this file, for a client on `team` that had `before` of the entity.
    fn outcome(
        &self,
        team: Option<Team>,
        before: Option<Held>,
        is_stripped: bool,
        is_remembered: impl Fn(Entity) -> bool,
    ) -> Outcome {
        let is_seen = match self.unit {
            Some((_, audience)) => team.is_some_and(|team| audience.contains(team)),
            None => true,
        };
        let is_outdated = before.is_some_and(|before| {
            let misses_changes = before.is_frozen || !is_seen;
            before.is_outdated || (misses_changes && is_stripped)
        });

        if is_seen && !is_outdated {
            let held =
                self.unit.map(|(unit, _)| Held { unit, is_frozen: false, is_outdated: false });
            return Outcome { is_live: true, held };
        }
        if !is_seen
            && let Some(Held { unit, .. }) = before
            && is_remembered(unit)
        {
            return Outcome {
                is_live: false,
                held: Some(Held { unit, is_frozen: true, is_outdated }),
            };
        }
        // An outdated entity that is seen again is dropped for one tick, and then sent anew.
        Outcome { is_live: false, held: None }
    }
}

/// All that it takes to decide which entities a client has.
#[derive(SystemParam)]
pub(super) struct Judge<'w, 's> {
    replicated: Query<'w, 's, Entity, (With<Replicated>, Allow<Disabled>)>,
    units: Query<'w, 's, Unit, Allow<Disabled>>,
    hierarchy: Hierarchy<'w, 's>,
    teams: Res<'w, Teams>,
    last_seen: Res<'w, LastSeen>,
    bits: Res<'w, VisibilityBits>,
    pub stripped: ResMut<'w, Stripped>,
}

impl Judge<'_, '_> {
    /// Returns a verdict for each replicated entity. The verdicts of a tick serve all clients.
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

    /// Brings the visibility of one client up to date, and `held` with it.
    ///
    /// Returns the entities that the client must despawn by itself, since replicon never tells it of an entity that was
    /// despawned while frozen.
    pub fn apply(
        &self,
        verdicts: &[Verdict],
        team: Option<Team>,
        has_new_team: bool,
        held: &mut EntityHashMap<Held>,
        visibility: &mut ClientVisibility,
    ) -> Vec<ServerEntity> {
        // What a client holds from its old team is not what its new team remembers.
        let is_remembered = |unit: Entity| {
            !has_new_team
                && team.is_some_and(|team| self.last_seen.memories.get((team, unit)).is_some())
        };
        let gone = self.release_despawned(held, is_remembered);

        let mut dropped = EntityHashSet::new();
        for verdict in verdicts {
            let entity = verdict.entity;
            let before = held.remove(&entity);
            let is_stripped = before.is_some() && self.stripped.0.contains(&entity);
            let outcome = verdict.outcome(team, before, is_stripped, is_remembered);

            if let Some(now) = outcome.held {
                held.insert(entity, now);
            }
            let is_present = outcome.is_live || outcome.held.is_some();
            if before.is_some() && !is_present {
                dropped.insert(entity);
            }
            visibility.set(entity, self.bits.is_present, is_present);
            visibility.set(entity, self.bits.is_live, outcome.is_live);
        }

        if !dropped.is_empty() {
            self.drop_descendants(&dropped, held, visibility);
        }
        gone
    }

    /// Takes the despawned entities out of `held`, except frozen ones that the team still remembers.
    ///
    /// Returns the frozen entities that it took out.
    fn release_despawned(
        &self,
        held: &mut EntityHashMap<Held>,
        is_remembered: impl Fn(Entity) -> bool,
    ) -> Vec<ServerEntity> {
        let mut gone = Vec::new();
        held.retain(|&entity, held| {
            let is_kept =
                self.replicated.contains(entity) || (held.is_frozen && is_remembered(held.unit));
            if !is_kept && held.is_frozen {
                gone.push(entity.to_bits());
            }
            is_kept
        });
        gone
    }

    /// Hides the descendants of dropped entities too. A client despawns those with their ancestor, and replicon must
    /// know that to send them again.
    fn drop_descendants(
        &self,
        dropped: &EntityHashSet,
        held: &mut EntityHashMap<Held>,
        visibility: &mut ClientVisibility,
    ) {
        held.retain(|&entity, _| {
            let is_dropped =
                self.hierarchy.upwards(entity).any(|ancestor| dropped.contains(&ancestor));
            if is_dropped {
                visibility.set(entity, self.bits.is_present, false);
            }
            !is_dropped
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIT: Entity = Entity::PLACEHOLDER;
    const LIVE: Option<Held> = Some(Held { unit: UNIT, is_frozen: false, is_outdated: false });
    const FROZEN: Option<Held> = Some(Held { unit: UNIT, is_frozen: true, is_outdated: false });
    const SEEING_TEAM: Option<Team> = Some(Team(1));
    const OTHER_TEAM: Option<Team> = Some(Team(2));

    fn verdict() -> Verdict {
        Verdict { entity: UNIT, unit: Some((UNIT, TeamMask::of(Team(1)))) }
    }

    #[test]
    fn a_unit_is_live_only_for_a_team_that_sees_it() {
        assert_eq!(verdict().outcome(SEEING_TEAM, None, false, |_| false).held, LIVE);
        assert_eq!(verdict().outcome(OTHER_TEAM, LIVE, false, |_| false).held, None);
        assert!(!verdict().outcome(None, None, false, |_| false).is_live);
    }

    #[test]
    fn a_remembered_unit_is_frozen_only_if_the_client_had_it() {
        assert_eq!(verdict().outcome(OTHER_TEAM, LIVE, false, |_| true).held, FROZEN);
        assert_eq!(verdict().outcome(OTHER_TEAM, None, false, |_| true).held, None);
    }

    #[test]
    fn a_unit_that_is_stripped_while_frozen_is_dropped_when_it_is_seen_again() {
        let stripped = verdict().outcome(OTHER_TEAM, FROZEN, true, |_| true);
        assert!(stripped.held.unwrap().is_frozen);

        let seen_again = verdict().outcome(SEEING_TEAM, stripped.held, false, |_| true);
        assert!(!seen_again.is_live);
        assert_eq!(seen_again.held, None);
    }

    #[test]
    fn what_is_no_unit_is_live_even_for_a_client_with_no_team() {
        let scenery = Verdict { entity: UNIT, unit: None };
        assert!(scenery.outcome(None, None, false, |_| false).is_live);
    }
}
