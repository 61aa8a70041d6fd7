//! Chooses the targets that are judged again in one update, and the lists that are made anew.
//!
//! A target is *stale* if it is on a marked cell. A *lister* is an observer with a `Sees` that has changed
//! itself, or is near a stale target or a vacated place. A list is made from nothing, so every target near a
//! lister is judged too, stale or not.

use bevy::prelude::*;

use crate::{
    grid::{CellMarks, MarkKey},
    placement::Roster,
    sight::{Environment, ObserverIndex, ObserverState, SightChanges, TargetState},
};

#[derive(Default)]
pub(crate) struct Selection {
    /// The slots of the observers whose lists are made anew.
    listers: Vec<u32>,
    /// The slots of the stale targets, and then of the targets that only the lists need.
    slots: Vec<u32>,
    stale_count: usize,
    /// The chosen targets side by side. It is `None` if all are stale, since the roster serves
    /// then.
    copies: Option<Copies>,
    /// The blocks in the windows of the listers.
    listed: CellMarks,
}

#[derive(Default)]
struct Copies {
    targets: Vec<TargetState>,
    entities: Vec<Entity>,
}

/// A target on more blocks than this is chosen without a look at each block.
const MOST_TESTED_BLOCKS: u64 = 16;

impl Selection {
    /// Starts with the targets that some team may see differently now.
    pub fn choose_stale(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        targets: &[TargetState],
    ) {
        self.slots.clear();
        if changes.is_everywhere() {
            self.slots.extend(0..targets.len() as u32);
        } else {
            for (slot, target) in (0..).zip(targets) {
                if changes.may_affect(target, environment) {
                    self.slots.push(slot);
                }
            }
        }
        self.stale_count = self.slots.len();
    }

    /// Chooses the lists that are made anew. Each needs every target that its observer may see.
    pub fn add_listed(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        observers: &Roster<ObserverState>,
        index: &mut ObserverIndex,
        targets: &[TargetState],
    ) {
        if changes.is_everywhere() {
            self.listers.clear();
            self.listers.extend(0..observers.members().len() as u32);
            return;
        }
        self.choose_listers(changes, environment, observers, index, targets);
        if !self.listers.is_empty() {
            self.add_targets_near_listers(changes, environment, observers, targets);
        }
    }

    fn choose_listers(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        observers: &Roster<ObserverState>,
        index: &mut ObserverIndex,
        targets: &[TargetState],
    ) {
        let places = self.slots.iter().map(|&slot| &targets[slot as usize]);
        let places = places.map(|target| (target.space, target.cells(&environment.spaces)));
        let places = places.chain(changes.vacated_places.iter().copied());
        index.find(places, &mut self.listers);

        // An observer that has moved away from all that it listed is near none of those places.
        let edited = changes.edited_observers.iter().filter_map(|&entity| observers.slot(entity));
        self.listers.extend(edited.map(|slot| slot as u32));
        if observers.has_copies() {
            // A list has what is seen on every storey.
            let found = std::mem::take(&mut self.listers).into_iter();
            self.listers.extend(
                found.flat_map(|slot| observers.slots_of(observers.entities()[slot as usize])),
            );
        }

        self.listers.retain(|&slot| observers.members()[slot as usize].listing.is_some());
        self.listers.sort();
        self.listers.dedup();
    }

    fn add_targets_near_listers(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        observers: &Roster<ObserverState>,
        targets: &[TargetState],
    ) {
        for observer in self.listers.iter().map(|&slot| &observers.members()[slot as usize]) {
            self.listed.mark(observer.vision.space.index(), observer.window().blocks());
        }
        for (slot, target) in (0..).zip(targets) {
            let has = |block| self.listed.has(MarkKey::new(target.space.index(), block));
            let is_near = if target.is_point() {
                has(target.position.cell >> 3)
            } else {
                let blocks = target.cells(&environment.spaces).blocks();
                blocks.area() > MOST_TESTED_BLOCKS || blocks.iter().any(has)
            };
            // The stale targets are chosen already.
            if is_near && !changes.may_affect(target, environment) {
                self.slots.push(slot);
            }
        }
        self.listed.clear();
    }

    /// Gathers the chosen targets.
    pub fn copy(&mut self, targets: &[TargetState], entities: &[Entity]) {
        if self.stale_count == targets.len() {
            self.copies = None;
            return;
        }
        let copies = self.copies.get_or_insert_default();
        copies.targets.clear();
        copies.entities.clear();
        copies.targets.extend(self.slots.iter().map(|&slot| targets[slot as usize]));
        copies.entities.extend(self.slots.iter().map(|&slot| entities[slot as usize]));
    }

    /// The chosen targets and their entities, given all of them.
    pub fn targets<'a>(
        &'a self,
        targets: &'a [TargetState],
        entities: &'a [Entity],
    ) -> (&'a [TargetState], &'a [Entity]) {
        match &self.copies {
            Some(copies) => (&copies.targets, &copies.entities),
            None => (targets, entities),
        }
    }

    pub fn listers(&self) -> &[u32] {
        &self.listers
    }

    pub fn stale_slots(&self) -> &[u32] {
        &self.slots[..self.stale_count]
    }
}
