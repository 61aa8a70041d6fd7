//! The targets that each observer lists.

use bevy::{ecs::change_detection::Tick, prelude::*};

use crate::{placement::Roster, sight::ObserverState};

/// The lists that were made anew in this update.
#[derive(Resource, Default)]
pub(crate) struct Lists {
    targets: Vec<Entity>,
    /// By slot, where its list starts. One more says where the last ends. It is empty if all lists are.
    starts: Vec<u32>,
    /// By slot.
    is_remade: Vec<bool>,
    /// When they were last written to the `Sees` components.
    pub written_at: Tick,
}

impl Lists {
    /// Each sighting is the slot of an observer, and the index of an entity in `targets`. Only the
    /// `listers` have all of theirs.
    pub(super) fn replace<'a>(
        &mut self,
        observers: &Roster<ObserverState>,
        listers: &[u32],
        sightings: impl Iterator<Item = &'a [(u32, u32)]> + Clone,
        targets: &[Entity],
    ) {
        let observer_count = observers.members().len();
        self.is_remade.clear();
        self.is_remade.resize(observer_count, listers.len() == observer_count);
        if listers.len() < observer_count {
            for &slot in listers {
                self.is_remade[slot as usize] = true;
            }
        }
        self.starts.clear();
        let count = sightings.clone().map(<[_]>::len).sum();
        self.targets.resize(count, Entity::PLACEHOLDER);
        if count == 0 {
            return;
        }

        // They are sorted by counting those of each observer.
        self.starts.resize(observer_count + 1, 0);
        for &(slot, _) in sightings.clone().flatten() {
            self.starts[observers.own_slot(slot) as usize] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for &(slot, target) in sightings.flatten() {
            let start = &mut self.starts[observers.own_slot(slot) as usize];
            *start -= 1;
            self.targets[*start as usize] = targets[target as usize];
        }
    }

    /// The sorted list of an observer, or `None` if it is as before. It does not list itself.
    #[inline]
    pub(super) fn take(&mut self, slot: usize, observer: Entity) -> Option<&[Entity]> {
        if !self.is_remade[slot] {
            return None;
        }
        let Some(&[start, end]) = self.starts.get(slot..slot + 2) else { return Some(&[]) };
        let list = &mut self.targets[start as usize..end as usize];
        list.sort_unstable();
        let Ok(own_place) = list.binary_search(&observer) else { return Some(list) };
        list[..=own_place].rotate_right(1);
        Some(&list[1..])
    }
}
