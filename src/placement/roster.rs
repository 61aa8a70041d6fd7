//! Packed copies of what was last read from each entity of one kind.
//!
//! A roster is a sparse set. Its *members* lie in one array with no gaps, and a second array leads from an
//! entity to the *slot* of its member. When a member goes, the last one takes its slot:
//!
//! ```text
//! slot                0   1   2
//! at first            a   b   c
//! after a has gone    c   b
//! ```

use bevy::{
    ecs::{
        entity::{EntityGeneration, EntityHashMap},
        query::ArchetypeFilter,
    },
    prelude::*,
};
use smallvec::SmallVec;

use super::{Placement, pose::SimpleMove};
use crate::{
    changes::ChangedValues,
    space::{MapPoint, SpaceId, Spaces},
    support::cache,
};

const NO_SLOT: u32 = u32::MAX;

/// What a roster keeps for one entity.
pub(crate) trait Member: Send + Sync + 'static {
    /// Whether the member's space has gone. Then there is nothing left to clean up for it.
    fn is_lost_with_its_space(&self, spaces: &Spaces) -> bool;
}

/// What came of reading an entity that changed.
pub(crate) enum Reading<T> {
    /// Its member is up to date, perhaps after an edit in place.
    Kept,
    /// It has this member from now on.
    New(T),
    /// It has no member: its map is absent, or it has a bad value.
    Unusable,
}

/// The members of one kind, packed for fast passes. A member's slot is its index among them.
///
/// An entity has one member of its own. It may also have *copies*, which only [`Self::slots_of`] finds.
#[derive(Resource)]
pub(crate) struct Roster<T: Member> {
    /// The entity of each slot.
    entities: Vec<Entity>,
    members: Vec<T>,
    /// The slot of each entity's own member, by entity index. The generation is here so that a lookup
    /// reads only this array.
    slots: Vec<(EntityGeneration, u32)>,
    /// The slots of each entity's copies.
    copies: EntityHashMap<SmallVec<[u32; 4]>>,
    /// Changes whenever a member comes or goes.
    version: u64,
}

impl<T: Member> Default for Roster<T> {
    fn default() -> Self {
        Self {
            entities: Vec::new(),
            members: Vec::new(),
            slots: Vec::new(),
            copies: default(),
            version: 0,
        }
    }
}

impl<T: Member> Roster<T> {
    /// Reads the entities that `changed`. An entity with no input is no longer of this kind, or is disabled
    /// or despawned, and so loses its member.
    ///
    /// `read` gets the entity's input and its present member. `forget` gets each member that is dropped or
    /// replaced, unless the member's space has gone. Both get `context`, so that they can share mutable state.
    #[inline]
    pub fn sync<Input, Context>(
        &mut self,
        spaces: &Spaces,
        changed: impl Iterator<Item = (Entity, Option<Input>)>,
        context: &mut Context,
        mut read: impl FnMut(&mut Context, Entity, Input, Option<&mut T>) -> Reading<T>,
        mut forget: impl FnMut(&mut Context, Entity, T),
    ) {
        if !spaces.changed_spaces.is_empty() {
            for slot in (0..self.members.len()).rev() {
                if self.members[slot].is_lost_with_its_space(spaces) {
                    self.remove_slot(slot);
                }
            }
        }

        for (entity, input) in changed {
            let reading = match input {
                Some(input) => read(context, entity, input, self.get_mut(entity)),
                None => Reading::Unusable,
            };
            let old = match reading {
                Reading::Kept => continue,
                Reading::New(member) => self.insert(entity, member),
                Reading::Unusable => self.remove(entity),
            };
            if let Some(old) = old {
                forget(context, entity, old);
            }
        }
    }

    /// The fast path for entities that only moved or turned. Call it before [`Self::sync`].
    ///
    /// `move_to` gets the new position, and the new facing if there was a turn. An entity is added to `unread`
    /// instead if more than that has changed, or if `is_cramped` says that its position needs a full read.
    #[inline]
    pub fn move_members(
        &mut self,
        spaces: &Spaces,
        moved: &ChangedValues<Placement, impl ArchetypeFilter>,
        unread: &mut Vec<Entity>,
        is_cramped: impl Fn(Entity, SpaceId, MapPoint) -> bool,
        mut move_to: impl FnMut(Entity, &mut T, MapPoint, Option<Vec2>),
    ) {
        moved.for_each_run(
            #[inline(never)]
            |entities, placements| {
                for (&entity, placement) in entities.iter().zip(placements) {
                    if let Some(member) = self.get_mut(entity)
                        && let Some(SimpleMove { space, position, turn }) =
                            placement.simple_move(spaces)
                        && !is_cramped(entity, space, position)
                    {
                        move_to(entity, member, position, turn);
                    } else {
                        unread.push(entity);
                    }
                }
            },
        );
    }

    /// Loads the roster into the cache, before a pass that visits many members out of order.
    pub fn warm_up(&self, read: impl Fn(&T) -> u64) {
        cache::warm_up_slice(&self.members, read);
        cache::warm_up_slice(&self.slots, |&(_, slot)| slot.into());
    }

    /// [`Self::sync`] for members that are plain values. Returns whether any came, went or changed.
    pub fn sync_values(
        &mut self,
        spaces: &Spaces,
        changed: impl Iterator<Item = (Entity, Option<T>)>,
    ) -> bool
    where
        T: PartialEq,
    {
        let mut has_changed = false;
        self.sync(
            spaces,
            changed,
            &mut has_changed,
            |has_changed, _, new, known| {
                if known.is_some_and(|known| *known == new) {
                    return Reading::Kept;
                }
                *has_changed = true;
                Reading::New(new)
            },
            |has_changed, _, _| *has_changed = true,
        );
        has_changed
    }

    /// The slot of an entity's own member.
    #[inline]
    pub fn slot(&self, entity: Entity) -> Option<usize> {
        let (generation, slot) = *self.slots.get(entity.index_u32() as usize)?;
        ((generation == entity.generation()) & (slot != NO_SLOT)).then_some(slot as usize)
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.slot(entity).map(|slot| &self.members[slot])
    }

    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.slot(entity).map(|slot| &mut self.members[slot])
    }

    #[inline]
    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// The slot of an entity's own member, and then the slots of its copies.
    #[inline]
    pub fn slots_of(&self, entity: Entity) -> impl Iterator<Item = u32> {
        let copies = if self.has_copies() { self.copies.get(&entity) } else { None };
        let own = self.slot(entity).map(|slot| slot as u32);
        own.into_iter().chain(copies.into_iter().flatten().copied())
    }

    pub fn add_copy(&mut self, entity: Entity, member: T) {
        self.copies.entry(entity).or_default().push(self.entities.len() as u32);
        self.push(entity, member);
    }

    /// A number that changes whenever a member comes or goes.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn members(&self) -> &[T] {
        &self.members
    }

    pub fn members_mut(&mut self) -> &mut [T] {
        &mut self.members
    }

    /// The entities and their members, both by slot.
    pub fn split_mut(&mut self) -> (&[Entity], &mut [T]) {
        (&self.entities, &mut self.members)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.entities.iter().copied().zip(&self.members)
    }

    /// Sets an entity's own member, and returns the one that it replaces.
    fn insert(&mut self, entity: Entity, member: T) -> Option<T> {
        if let Some(old) = self.get_mut(entity) {
            return Some(std::mem::replace(old, member));
        }
        let index = entity.index_u32() as usize;
        if index >= self.slots.len() {
            self.slots.resize(index + 1, (EntityGeneration::FIRST, NO_SLOT));
        }
        debug_assert_eq!(self.slots[index].1, NO_SLOT, "a despawned entity is still a member");
        self.slots[index] = (entity.generation(), self.entities.len() as u32);
        self.push(entity, member);
        None
    }

    fn push(&mut self, entity: Entity, member: T) {
        self.entities.push(entity);
        self.version += 1;
        if self.members.len() == self.members.capacity() {
            // Members are large, so doubling would waste most of what they cost.
            self.members.reserve_exact(self.members.len() / 8 + 8);
        }
        self.members.push(member);
    }

    /// Removes an entity's own member. Its copies stay.
    fn remove(&mut self, entity: Entity) -> Option<T> {
        let slot = self.slot(entity)?;
        Some(self.remove_slot(slot))
    }

    /// Removes a member or a copy. The last member takes its slot.
    pub fn remove_slot(&mut self, slot: usize) -> T {
        let last = self.entities.len() - 1;
        self.renumber(slot, NO_SLOT);
        if slot != last {
            self.renumber(last, slot as u32);
        }
        self.version += 1;
        self.entities.swap_remove(slot);
        self.members.swap_remove(slot)
    }

    /// Makes the entity of the slot `old` lead to the slot `new` instead, which may be [`NO_SLOT`].
    fn renumber(&mut self, old: usize, new: u32) {
        let entity = self.entities[old];
        if self.slot(entity) == Some(old) {
            self.slots[entity.index_u32() as usize].1 = new;
            return;
        }
        let copies = self.copies.get_mut(&entity).expect("a member is its entity's own, or a copy");
        copies.retain(|&mut slot| slot as usize != old);
        if new != NO_SLOT {
            copies.push(new);
        } else if copies.is_empty() {
            self.copies.remove(&entity);
        }
    }
}

/// Keeps a roster of `T` for the entities with `C`.
pub(crate) fn track<C: Component, T: Member>(app: &mut App) {
    app.init_resource::<Roster<T>>();
    super::place_all_with::<C>(app);
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Member for char {
        fn is_lost_with_its_space(&self, _: &Spaces) -> bool {
            false
        }
    }

    fn entity(index: u32) -> Entity {
        Entity::from_raw_u32(index).unwrap()
    }

    fn roster_of(members: &str) -> Roster<char> {
        let mut roster = Roster::default();
        for (index, member) in (0..).zip(members.chars()) {
            roster.insert(entity(index), member);
        }
        roster
    }

    #[test]
    fn the_last_member_fills_a_gap() {
        let mut roster = roster_of("abc");
        assert_eq!(roster.remove(entity(0)), Some('a'));
        assert_eq!(roster.members(), ['c', 'b']);
        assert_eq!(roster.slot(entity(0)), None);
        assert_eq!(roster.slot(entity(2)), Some(0));
    }

    #[test]
    fn a_copy_is_still_found_after_it_has_moved() {
        let mut roster = roster_of("ab");
        roster.add_copy(entity(1), 'B');
        roster.remove(entity(0));
        assert_eq!(roster.members(), ['B', 'b']);
        assert_eq!(roster.slots_of(entity(1)).collect::<Vec<_>>(), [1, 0]);

        roster.remove_slot(0);
        assert!(!roster.has_copies());
    }

    #[test]
    fn a_new_entity_with_an_old_index_is_no_member() {
        let roster = roster_of("a");
        let generation = entity(0).generation().after_versions(1);
        let reused = Entity::from_index_and_generation(entity(0).index(), generation);
        assert_eq!(roster.get(reused), None);
    }
}
