//! Works out which entity of a world each id in a snapshot stands for.

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet, EntityMapper},
        entity_disabling::{DefaultQueryFilters, Disabled},
    },
    platform::collections::HashMap,
    prelude::*,
};

use super::format::Saved;
use crate::{
    knowledge::LastSeen,
    save::values::Id,
    sight::{Keys, SightKey},
};

/// The generation of the ids that stand for keys. No real entity gets that old.
const KEYED: u32 = u32::MAX;

/// The entity that has each key, or `None` if several have it.
fn owners_of_keys(world: &mut World) -> HashMap<SightKey, Option<Entity>> {
    let mut owners = HashMap::new();
    for (entity, &key) in world.query_filtered::<(Entity, &SightKey), Allow<Disabled>>().iter(world)
    {
        owners.entry(key).and_modify(|owner| *owner = None).or_insert(Some(entity));
    }
    owners
}

/// Whether an entity has a disabling component other than Bevy's. No query of ours finds it, so it counts as despawned. That
/// is how a rollback keeps one whose despawn may still be undone.
fn is_put_aside(entity: Entity, world: &World) -> bool {
    let Ok(entity) = world.get_entity(entity) else { return false };
    let mut disabling = world.resource::<DefaultQueryFilters>().disabling_ids();
    disabling.any(|id| Some(id) != world.component_id::<Disabled>() && entity.contains_id(id))
}

impl Saved {
    fn replace_ids(&mut self, new_ids: &EntityHashMap<Entity>) {
        self.for_each_id(|Id(entity)| *entity = new_ids.get(entity).copied().unwrap_or(*entity));
    }

    fn all_entities(&mut self) -> EntityHashSet {
        let mut entities = EntityHashSet::new();
        self.for_each_id(|id| _ = entities.insert(id.0));
        entities
    }

    fn despawned_set(&self) -> EntityHashSet {
        self.despawned.iter().map(|id| id.0).collect()
    }

    /// Lists the entities of a new snapshot that are despawned, and those that have keys.
    pub fn identify_entities(&mut self, world: &mut World) {
        let entities = self.all_entities();
        let owners = owners_of_keys(world);
        let last_seen = world.resource::<LastSeen>();
        let memories = last_seen.memories.iter().map(|(_, memory)| memory);
        let remembered: EntityHashMap<_> =
            memories.filter_map(|memory| Some((memory.target, memory.key?))).collect();

        for entity in entities {
            let key = if world.get_entity(entity).is_ok() && !is_put_aside(entity, world) {
                world.get::<SightKey>(entity).copied().filter(|key| owners[key].is_some())
            } else {
                self.despawned.push(Id(entity));
                world.resource::<Keys>().of(entity).or(remembered.get(&entity).copied())
            };
            self.additions.keys.extend(key.map(|key| (Id(entity), key.0)));
        }
    }

    /// Gives the entities that have keys ids which depend only on those, for saving.
    pub fn number_by_keys(&mut self) {
        let despawned = self.despawned_set();
        self.additions.keys.sort_unstable_by_key(|&(id, key)| (key, despawned.contains(&id.0), id));
        let numbers = (0..).filter_map(|index| Id::try_from((index, KEYED)).ok());
        let new_ids = self
            .additions
            .keys
            .iter()
            .zip(numbers)
            .map(|(&(old, _), new)| (old.0, new.0))
            .collect();
        self.replace_ids(&new_ids);
    }

    /// Asks a game for the new id of each entity that was alive and has no key.
    pub fn map_ids(&mut self, mapper: &mut impl EntityMapper) {
        let kept = self.despawned.iter().chain(self.additions.keys.iter().map(|(id, _)| id));
        let kept: EntityHashSet = kept.map(|id| id.0).collect();
        let mut new_ids = EntityHashMap::new();
        self.for_each_id(|&mut Id(old)| {
            if !kept.contains(&old) {
                new_ids.entry(old).or_insert_with(|| mapper.get_mapped(old));
            }
        });
        self.move_ids(new_ids);
    }

    /// Gives some entities new ids. Any other that had one of those gets an id that nothing has.
    fn move_ids(&mut self, mut new_ids: EntityHashMap<Entity>) {
        let taken: EntityHashSet = new_ids.values().copied().collect();
        let all = self.all_entities();
        let mut in_the_way: Vec<_> = all
            .iter()
            .copied()
            .filter(|id| taken.contains(id) && !new_ids.contains_key(id))
            .collect();
        in_the_way.sort_unstable();
        let unused =
            (0..u32::MAX - 1).rev().filter_map(Entity::from_raw_u32).filter(|id| !all.contains(id));
        new_ids.extend(in_the_way.into_iter().zip(unused));
        self.replace_ids(&new_ids);
    }

    /// Gives each entity that was alive and has a key the id of the one that has that key now.
    pub fn find_by_keys(&mut self, world: &mut World) {
        if self.additions.keys.is_empty() {
            return;
        }
        let owners = owners_of_keys(world);
        let despawned = self.despawned_set();
        let living = self.additions.keys.iter().filter(|(id, _)| !despawned.contains(&id.0));
        let new_ids =
            living.filter_map(|&(id, key)| Some((id.0, (*owners.get(&SightKey(key))?)?))).collect();
        self.move_ids(new_ids);
    }

    /// One who died unseen keeps its id only in a world that can never give that id out again.
    pub fn keep_despawned_apart(&mut self, world: &mut World) {
        // One whose key nothing has now counts as despawned, or its id would be taken by the next save.
        let unfound =
            self.all_entities().into_iter().filter(|entity| entity.generation().to_bits() == KEYED);
        self.despawned.extend(unfound.map(Id));
        self.despawned.sort_unstable();
        self.despawned.dedup();

        let can_be_given_out = |&Id(entity): &Id| {
            let latest = world.entities().resolve_from_index(entity.index());
            entity.generation().to_bits() == KEYED
                || latest.generation().cmp_approx(&entity.generation()).is_le()
                    && !is_put_aside(entity, world)
        };
        let unsafe_ids: Vec<_> = self.despawned.iter().copied().filter(can_be_given_out).collect();
        let mut new_ids = EntityHashMap::new();
        for Id(entity) in unsafe_ids {
            let new = world.spawn_empty().id();
            world.despawn(new);
            new_ids.insert(entity, new);
        }
        self.replace_ids(&new_ids);

        let despawned = self.despawned_set();
        let mut keys = world.resource_mut::<Keys>();
        for &(Id(entity), key) in
            self.additions.keys.iter().filter(|(id, _)| despawned.contains(&id.0))
        {
            keys.restore_despawned(entity, SightKey(key));
        }
    }

    pub fn keys(&self) -> EntityHashMap<SightKey> {
        self.additions.keys.iter().map(|&(id, key)| (id.0, SightKey(key))).collect()
    }
}
