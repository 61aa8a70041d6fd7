//! Works out which entity of a world each id in a snapshot stands for.
//!
//! Entity ids differ from one run of a game to the next. Each id in a snapshot is of one of three kinds:
//!
//! | The entity | In a save | In a restore |
//! |---|---|---|
//! | Is alive, with a `SightKey` | Its id is its rank among the keys. | It becomes the entity that has the key now. |
//! | Is alive, with no key | It has its own id. | It keeps that id, unless the game maps it. |
//! | Was despawned | As above, and it is listed in `despawned`. | It gets an id that no entity will ever have. |
//!
//! An id that is a rank has the generation [`KEYED_GENERATION`], so that it cannot be taken for a real one:
//!
//! ```text
//!   entity    key    saved as
//!   5v0       70     1v4294967295
//!   6v0       none   6v0
//!   9v2       30     0v4294967295
//! ```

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
const KEYED_GENERATION: u32 = u32::MAX;

fn stands_for_key(entity: Entity) -> bool {
    entity.generation().to_bits() == KEYED_GENERATION
}

/// Returns the entity that has each key, or `None` for a key that several entities have.
fn owners_of_keys(world: &mut World) -> HashMap<SightKey, Option<Entity>> {
    let mut keyed = world.query_filtered::<(Entity, &SightKey), Allow<Disabled>>();
    let mut owners = HashMap::new();
    for (entity, &key) in keyed.iter(world) {
        owners.entry(key).and_modify(|owner| *owner = None).or_insert(Some(entity));
    }
    owners
}

/// Whether an entity has a disabling component other than Bevy's `Disabled`.
///
/// No query of this crate finds such an entity, so it counts as despawned. That is how a rollback crate keeps an
/// entity whose despawn may still be undone.
fn is_put_aside(entity: Entity, world: &World) -> bool {
    let Ok(entity) = world.get_entity(entity) else { return false };
    let mut disabling = world.resource::<DefaultQueryFilters>().disabling_ids();
    disabling.any(|id| Some(id) != world.component_id::<Disabled>() && entity.contains_id(id))
}

/// Whether the id of a despawned entity may belong to another entity, now or later.
fn may_be_reused(entity: Entity, world: &World) -> bool {
    // The next save gives out the ids that stand for keys again.
    if stands_for_key(entity) {
        return true;
    }
    let latest = world.entities().resolve_from_index(entity.index());
    let world_is_past_it = latest.generation().cmp_approx(&entity.generation()).is_gt();
    !world_is_past_it && !is_put_aside(entity, world)
}

impl Saved {
    /// Lists the entities of a new snapshot that are despawned, and the entities that have keys.
    pub fn identify_entities(&mut self, world: &mut World) {
        let entities = self.all_entities();
        let owners = owners_of_keys(world);
        let mut remembered_keys = EntityHashMap::new();
        for (_, memory) in world.resource::<LastSeen>().memories.iter() {
            if let Some(key) = memory.key {
                remembered_keys.insert(memory.target, key);
            }
        }

        for entity in entities {
            let is_alive = world.get_entity(entity).is_ok() && !is_put_aside(entity, world);
            let key = if is_alive {
                // A key that several entities have identifies none of them.
                world.get::<SightKey>(entity).copied().filter(|key| owners[key].is_some())
            } else {
                self.despawned.push(Id(entity));
                world.resource::<Keys>().of(entity).or(remembered_keys.get(&entity).copied())
            };
            if let Some(SightKey(key)) = key {
                self.additions.keys.push((Id(entity), key));
            }
        }
    }

    /// Gives each entity that has a key an id that depends only on the order of the keys, for saving.
    pub fn number_by_keys(&mut self) {
        let despawned = self.despawned_set();
        self.additions.keys.sort_unstable_by_key(|&(id, key)| (key, despawned.contains(&id.0), id));

        let ranks = (0..).filter_map(|rank| Id::try_from((rank, KEYED_GENERATION)).ok());
        let mut new_ids = EntityHashMap::new();
        for (&(Id(old), _), Id(new)) in self.additions.keys.iter().zip(ranks) {
            new_ids.insert(old, new);
        }
        self.replace_ids(&new_ids);
    }

    /// Asks a game for the new id of each entity that was alive and has no key.
    pub fn map_ids(&mut self, mapper: &mut impl EntityMapper) {
        let mut needs_no_mapping = self.despawned_set();
        needs_no_mapping.extend(self.additions.keys.iter().map(|&(Id(entity), _)| entity));

        let mut new_ids = EntityHashMap::new();
        self.for_each_id(|&mut Id(old)| {
            if !needs_no_mapping.contains(&old) {
                new_ids.entry(old).or_insert_with(|| mapper.get_mapped(old));
            }
        });
        self.replace_ids_without_clash(new_ids);
    }

    /// Gives each entity that was alive and has a key the id of the entity that has that key now.
    pub fn find_by_keys(&mut self, world: &mut World) {
        if self.additions.keys.is_empty() {
            return;
        }
        let owners = owners_of_keys(world);
        let despawned = self.despawned_set();

        let mut new_ids = EntityHashMap::new();
        for &(Id(old), key) in &self.additions.keys {
            if !despawned.contains(&old)
                && let Some(&Some(owner)) = owners.get(&SightKey(key))
            {
                new_ids.insert(old, owner);
            }
        }
        self.replace_ids_without_clash(new_ids);
    }

    /// Makes sure that no despawned entity of the snapshot has an id that the world may give to another entity.
    pub fn keep_despawned_apart(&mut self, world: &mut World) {
        // An entity whose key nothing has now counts as despawned too.
        let unfound = self.all_entities().into_iter().filter(|&entity| stands_for_key(entity));
        self.despawned.extend(unfound.map(Id));
        self.despawned.sort_unstable();
        self.despawned.dedup();

        let at_risk: Vec<_> = self
            .despawned
            .iter()
            .copied()
            .filter(|&Id(entity)| may_be_reused(entity, world))
            .collect();
        let mut new_ids = EntityHashMap::new();
        for Id(old) in at_risk {
            // A world does not give out the id of an entity that it has despawned.
            let new = world.spawn_empty().id();
            world.despawn(new);
            new_ids.insert(old, new);
        }
        self.replace_ids(&new_ids);
        self.restore_keys_of_despawned(&mut world.resource_mut::<Keys>());
    }

    /// Returns the key of each entity that has one.
    pub fn keys(&self) -> EntityHashMap<SightKey> {
        self.additions.keys.iter().map(|&(id, key)| (id.0, SightKey(key))).collect()
    }

    pub fn despawned_set(&self) -> EntityHashSet {
        self.despawned.iter().map(|id| id.0).collect()
    }

    /// Tells `keys` the key of each despawned entity, since lists and events are sorted by key.
    fn restore_keys_of_despawned(&self, keys: &mut Mut<Keys>) {
        let despawned = self.despawned_set();
        for &(Id(entity), key) in &self.additions.keys {
            if despawned.contains(&entity) {
                keys.restore_despawned(entity, SightKey(key));
            }
        }
    }

    /// Returns every entity that the snapshot names. It changes nothing, but `for_each_id` needs `&mut self`.
    fn all_entities(&mut self) -> EntityHashSet {
        let mut entities = EntityHashSet::new();
        self.for_each_id(|id| {
            entities.insert(id.0);
        });
        entities
    }

    fn replace_ids(&mut self, new_ids: &EntityHashMap<Entity>) {
        self.for_each_id(|Id(entity)| {
            if let Some(&new) = new_ids.get(entity) {
                *entity = new;
            }
        });
    }

    /// Gives some entities new ids. Any other entity that has one of the new ids gets an unused id instead.
    fn replace_ids_without_clash(&mut self, mut new_ids: EntityHashMap<Entity>) {
        let taken: EntityHashSet = new_ids.values().copied().collect();
        let all = self.all_entities();
        let mut in_the_way: Vec<_> = all
            .iter()
            .copied()
            .filter(|id| taken.contains(id) && !new_ids.contains_key(id))
            .collect();
        in_the_way.sort_unstable();

        // A world gives out the highest indices last.
        let highest_first = (0..u32::MAX - 1).rev().filter_map(Entity::from_raw_u32);
        let unused = highest_first.filter(|id| !all.contains(id));
        new_ids.extend(in_the_way.into_iter().zip(unused));
        self.replace_ids(&new_ids);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(index: u32, generation: u32) -> Id {
        Id::try_from((index, generation)).unwrap()
    }

    #[test]
    fn entities_with_keys_are_numbered_in_the_order_of_their_keys() {
        let mut saved = Saved::default();
        saved.despawned = vec![id(5, 0), id(6, 0), id(9, 2)];
        saved.additions.keys = vec![(id(5, 0), 70), (id(9, 2), 30)];
        saved.number_by_keys();
        assert_eq!(saved.despawned, [id(1, u32::MAX), id(6, 0), id(0, u32::MAX)]);
    }

    #[test]
    fn an_entity_makes_way_for_another_that_gets_its_id() {
        let mut saved = Saved::default();
        saved.despawned = vec![id(1, 0), id(2, 0), id(3, 0)];
        saved.replace_ids_without_clash([(id(1, 0).0, id(2, 0).0)].into_iter().collect());
        assert_eq!(saved.despawned, [id(2, 0), id(u32::MAX - 2, 0), id(3, 0)]);
    }

    #[test]
    fn only_an_id_that_this_world_has_despawned_is_safe_from_reuse() {
        let mut world = World::new();
        let alive = world.spawn_empty().id();
        let despawned = world.spawn_empty().id();
        world.despawn(despawned);

        assert!(!may_be_reused(despawned, &world));
        assert!(may_be_reused(alive, &world));
        assert!(may_be_reused(id(5000, 3).0, &world));
    }
}
