use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::listeners;

/// What was last read from each entity of one kind, packed for fast passes.
#[derive(Resource)]
pub(crate) struct Roster<T: Send + Sync + 'static> {
    entities: Vec<Entity>,
    values: Vec<T>,
    /// By entity index. It is only a guess until `entities` confirms it.
    slots: Vec<u32>,
    /// Members that lost their component, were disabled or despawned. They may be back since.
    leaving: Vec<Entity>,
}

impl<T: Send + Sync> Default for Roster<T> {
    fn default() -> Self {
        Self { entities: default(), values: default(), slots: default(), leaving: default() }
    }
}

impl<T: Send + Sync> Roster<T> {
    #[inline]
    pub fn slot(&self, entity: Entity) -> Option<usize> {
        let slot = *self.slots.get(entity.index_u32() as usize)? as usize;
        (self.entities.get(slot) == Some(&entity)).then_some(slot)
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.slot(entity).map(|slot| &self.values[slot])
    }

    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.slot(entity).map(|slot| &mut self.values[slot])
    }

    /// Adds a value, and gives back the one that it replaces.
    #[inline]
    pub fn insert(&mut self, entity: Entity, value: T) -> Option<T> {
        if let Some(old) = self.get_mut(entity) {
            return Some(std::mem::replace(old, value));
        }
        let index = entity.index_u32() as usize;
        self.slots.resize(self.slots.len().max(index + 1), 0);
        self.slots[index] = self.entities.len() as u32;
        self.entities.push(entity);
        if self.values.len() == self.values.capacity() {
            // Values are large, so doubling would waste most of what they cost.
            self.values.reserve_exact(self.values.len() / 8 + 8);
        }
        self.values.push(value);
        None
    }

    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        let slot = self.slot(entity)?;
        self.entities.swap_remove(slot);
        if let Some(moved) = self.entities.get(slot) {
            self.slots[moved.index_u32() as usize] = slot as u32;
        }
        Some(self.values.swap_remove(slot))
    }

    /// Inserts or removes, and gives back the old value.
    #[inline]
    pub fn set(&mut self, entity: Entity, value: Option<T>) -> Option<T> {
        match value {
            Some(value) => self.insert(entity, value),
            None => self.remove(entity),
        }
    }

    pub fn clear(&mut self) {
        self.entities.clear();
        self.values.clear();
        self.leaving.clear();
    }

    /// Removes the next member that left. One that came back shows as changed, and is read again.
    pub fn pop_departed(&mut self) -> Option<(Entity, T)> {
        while let Some(entity) = self.leaving.pop() {
            if let Some(value) = self.remove(entity) {
                return Some((entity, value));
            }
        }
        None
    }

    pub fn split_mut(&mut self) -> (&[Entity], &mut [T]) {
        (&self.entities, &mut self.values)
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.entities.iter().copied().zip(&self.values)
    }

    fn note_leaving(&mut self, entity: Entity) {
        if self.slot(entity).is_some() {
            self.leaving.push(entity);
        }
    }
}

/// Keeps a roster of `T` for the entities with `C`.
pub(crate) fn track<C: Component, T: Send + Sync + 'static>(app: &mut App) {
    let note_leaving: listeners::Reaction = |mut world, entity| {
        world.resource_mut::<Roster<T>>().bypass_change_detection().note_leaving(entity);
    };
    app.init_resource::<Roster<T>>();
    listeners::on_remove::<C>(app, note_leaving);
    listeners::on_add::<Disabled>(app, note_leaving);
    listeners::on_missed_events(app, |world| {
        let roster = world.resource_mut::<Roster<T>>().into_inner();
        roster.leaving.clone_from(&roster.entities);
    });
    super::reread_on_removal::<C>(app);
}
