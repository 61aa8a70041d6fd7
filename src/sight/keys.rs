//! Stable keys, which put entities in an order that is the same in every run and on every peer.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        entity_disabling::Disabled,
    },
    platform::collections::HashMap,
    prelude::*,
};

use super::TargetState;
use crate::{
    changes::{Edits, EvenDisabled},
    placement::Roster,
    support::warnings::{Warnings, describe},
};

/// Says who an entity is, whatever its `Entity`. Give each observer, target and hearer its own.
///
/// Entity ids depend on all that a game has ever spawned, so two peers or two runs seldom agree on them.
/// With keys:
///
/// - Lists such as [`Sees`](crate::Sees), and events, are in the order of the keys. Entities with no
///   key come last, in the order of their `Entity`.
/// - A [`SightSnapshot`](crate::SightSnapshot) is saved with the keys in place of the ids, and finds its
///   entities by them when it is restored.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::{Observer, prelude::*};
/// fn spawn_guards(mut commands: Commands) {
///     for number in 0..4 {
///         commands.spawn((Observer::new(7.0), Awareness::default(), SightKey(number)));
///     }
/// }
/// ```
#[doc(alias = "lockstep", alias = "id")]
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Component, Default)]
#[component(on_remove = crate::changes::note_removal)]
#[type_path = "bevy_sightline"]
pub struct SightKey(pub u64);

impl Default for SightKey {
    /// The first key. Give each entity another.
    fn default() -> Self {
        Self(0)
    }
}

/// What entities are sorted by. Entities with a key come first. Of two with the same key, a
/// despawned one comes before the living one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Keyed { key: SightKey, is_living: bool, entity: Entity },
    Unkeyed(Entity),
}

impl Rank {
    pub fn new(entity: Entity, key: Option<SightKey>) -> Self {
        match key {
            Some(key) => Self::Keyed { key, is_living: true, entity },
            None => Self::Unkeyed(entity),
        }
    }
}

/// The key of each entity that has one, as of the last update.
#[derive(Resource, Default)]
pub(crate) struct Keys {
    /// A despawned entity keeps its key, since a meter for it may still be draining.
    by_entity: EntityHashMap<SightKey>,
    /// The entity that holds each key now.
    living: HashMap<SightKey, Entity>,
    /// How many keys of despawned entities [`Self::drop_unneeded`] kept the last time.
    needed_count: usize,
    /// A target that was there before has another key in this update.
    pub have_changed: bool,
    /// Any key came, went or changed in this update, or its entity was despawned.
    pub were_edited: bool,
}

impl Keys {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_entity.is_empty()
    }

    #[inline]
    pub fn of(&self, entity: Entity) -> Option<SightKey> {
        self.by_entity.get(&entity).copied()
    }

    #[inline]
    pub fn rank(&self, entity: Entity) -> Rank {
        let Some(key) = self.of(entity) else { return Rank::Unkeyed(entity) };
        // A respawned entity may have the key of a dead one whose meter is still draining.
        Rank::Keyed { key, is_living: self.living.get(&key) == Some(&entity), entity }
    }

    pub fn sort(&self, entities: &mut [Entity]) {
        if self.is_empty() {
            entities.sort_unstable();
        } else {
            entities.sort_by_cached_key(|&entity| self.rank(entity));
        }
    }

    /// Notes the key of an entity that was despawned before a snapshot was taken.
    pub fn restore_despawned(&mut self, entity: Entity, key: SightKey) {
        self.by_entity.insert(entity, key);
    }

    /// Drops the keys of despawned entities that `needed` does not list, if there are many.
    pub fn drop_unneeded(&mut self, needed: impl FnOnce() -> EntityHashSet) {
        // Waiting for the table to double keeps the cost for each despawn constant.
        let tolerated_count = 2 * (self.living.len() + self.needed_count) + 64;
        if self.by_entity.len() <= tolerated_count {
            return;
        }
        let needed = needed();
        self.by_entity
            .retain(|entity, key| self.living.get(key) == Some(entity) || needed.contains(entity));
        self.needed_count = self.by_entity.len().saturating_sub(self.living.len());
    }
}

/// Brings [`Keys`] up to date, and warns of a key that two entities have.
pub(super) fn read_keys(
    mut keys: ResMut<Keys>,
    edits: Edits<(SightKey,), (With<SightKey>, EvenDisabled)>,
    entities: Query<Option<&SightKey>, Allow<Disabled>>,
    targets: Res<Roster<TargetState>>,
    mut edited: Local<Vec<Entity>>,
    mut warnings: Warnings,
) {
    keys.have_changed = false;
    keys.were_edited = false;
    edits.list(&mut edited);

    // All edited entities give up their keys before any takes one, so that two can swap.
    for &entity in edited.iter() {
        if let Some(old) = keys.of(entity)
            && keys.living.get(&old) == Some(&entity)
        {
            keys.living.remove(&old);
            keys.were_edited = true;
        }
    }

    for entity in edited.drain(..) {
        let Ok(key) = entities.get(entity) else { continue };
        let key = key.copied();
        let old = match key {
            Some(key) => keys.by_entity.insert(entity, key),
            None => keys.by_entity.remove(&entity),
        };
        keys.were_edited |= old.is_some() || key.is_some();
        keys.have_changed |= old != key && targets.slot(entity).is_some();

        let Some(key) = key else { continue };
        let holder = *keys.living.entry(key).or_insert(entity);
        if holder != entity {
            const CONSEQUENCE: &str = "their order goes by their ids, and a snapshot cannot tell them apart. Give each its own";
            warnings.report(entity, describe("the SightKey of another entity", key.0), CONSEQUENCE);
        }
    }
    edited.shrink_to(1024);
}

/// A set of targets that is listed in the order of their keys.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct TargetList {
    /// The targets sorted by `Entity`, for look-ups.
    by_id: Vec<Entity>,
    /// The same targets sorted by [`Rank`]. It is empty in a game with no keys.
    by_key: Vec<Entity>,
}

impl TargetList {
    pub fn contains(&self, target: Entity) -> bool {
        self.by_id.binary_search(&target).is_ok()
    }

    pub fn by_id(&self) -> &[Entity] {
        &self.by_id
    }

    pub fn in_order(&self) -> &[Entity] {
        if self.by_key.is_empty() { &self.by_id } else { &self.by_key }
    }

    /// Replaces the targets. The new ones must be sorted by `Entity`.
    #[inline]
    pub fn set(&mut self, targets: &[Entity], keys: &Keys) {
        targets.clone_into(&mut self.by_id);
        self.reorder(keys);
    }

    /// Sorts the targets again, after their keys have changed.
    #[inline]
    pub fn reorder(&mut self, keys: &Keys) {
        self.by_key.clear();
        if !keys.is_empty() {
            self.by_key.extend(&self.by_id);
            keys.sort(&mut self.by_key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_goes_by_key_and_has_the_unkeyed_last() {
        let mut by_id: Vec<_> = (1..=3).filter_map(Entity::from_raw_u32).collect();
        by_id.sort();
        let mut keys = Keys::default();
        let mut list = TargetList::default();
        list.set(&by_id, &keys);
        assert_eq!(list.in_order(), by_id);

        keys.by_entity.insert(by_id[1], SightKey(9));
        keys.by_entity.insert(by_id[2], SightKey(4));
        list.reorder(&keys);
        assert_eq!(list.in_order(), [by_id[2], by_id[1], by_id[0]]);
    }
}
