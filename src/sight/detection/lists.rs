//! The targets that each observer lists.
//!
//! A search finds its sightings in no useful order. A counting sort puts them into one array, by observer:
//!
//! ```text
//! sightings   (2, a) (0, b) (2, c)      Each is the slot of an observer, and a target.
//! targets     b | | a c
//! starts      0 1 1 3                   The list of slot n goes from starts[n] to starts[n + 1].
//! ```

use bevy::{ecs::change_detection::Tick, prelude::*};

use super::IndexPair;
use crate::{placement::Roster, sight::ObserverState};

/// The lists that were made anew in this update.
#[derive(Resource, Default)]
pub(crate) struct SeesLists {
    /// All the lists, one after another.
    targets: Vec<Entity>,
    /// Where the list of each slot starts, and then where the last one ends. It is empty if all
    /// lists are.
    starts: Vec<u32>,
    /// Whether the list of each slot was made anew.
    is_remade: Vec<bool>,
    /// When the lists were last written to the `Sees` components.
    pub written_at: Tick,
}

impl SeesLists {
    /// Makes the lists of the `listers` from the sightings of a search, whose targets are
    /// `targets`.
    ///
    /// Other observers may have some sightings too, but not all of theirs, so their lists stay as
    /// they are.
    pub(super) fn replace<'a>(
        &mut self,
        observers: &Roster<ObserverState>,
        listers: &[u32],
        sightings: impl Iterator<Item = &'a [IndexPair]> + Clone,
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

        self.sort_by_observer(sightings, targets, observer_count, |slot| observers.own_slot(slot));
    }

    /// Fills `targets` and `starts`. `own_slot` turns the slot of a copy into that of its original.
    #[inline]
    fn sort_by_observer<'a>(
        &mut self,
        sightings: impl Iterator<Item = &'a [IndexPair]> + Clone,
        targets: &[Entity],
        observer_count: usize,
        own_slot: impl Fn(u32) -> u32,
    ) {
        self.starts.clear();
        let count = sightings.clone().map(<[_]>::len).sum();
        self.targets.resize(count, Entity::PLACEHOLDER);
        if count == 0 {
            return;
        }

        // Count the sightings of each observer, and add the counts up to where each list ends.
        self.starts.resize(observer_count + 1, 0);
        for &IndexPair { slot, .. } in sightings.clone().flatten() {
            self.starts[own_slot(slot) as usize] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }

        // Filling each list from its end leaves its start behind.
        for &IndexPair { slot, target } in sightings.flatten() {
            let start = &mut self.starts[own_slot(slot) as usize];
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
        // Move the observer to the front, which keeps the rest in order.
        list[..=own_place].rotate_right(1);
        Some(&list[1..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sightings_are_sorted_by_observer_and_none_lists_itself() {
        let entity = |index| Entity::from_raw_u32(index).unwrap();
        // The target c is the observer in slot 2.
        let [a, b, c] = [entity(10), entity(11), entity(2)];
        let sightings = [(2, 0), (0, 1), (2, 2)].map(|(slot, target)| IndexPair { slot, target });

        let mut lists = SeesLists { is_remade: vec![true, false, true], ..default() };
        lists.sort_by_observer([&sightings[..]].into_iter(), &[a, b, c], 3, |slot| slot);
        assert_eq!(lists.starts, [0, 1, 1, 3]);
        assert_eq!(lists.take(0, entity(0)), Some(&[b][..]));
        assert_eq!(lists.take(1, entity(1)), None);
        assert_eq!(lists.take(2, c), Some(&[a][..]));
    }
}
