//! Chooses the targets that are judged again in one update, and the lists that are made anew.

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
    /// The slots of the stale targets. After them come those that only those lists need.
    slots: Vec<u32>,
    stale_count: usize,
    /// The targets in those slots and their entities, unless all are stale.
    copies: Option<(Vec<TargetState>, Vec<Entity>)>,
    /// The windows of the listers.
    listed: CellMarks,
}

/// A mark in `Selection::listed` stands for 8 × 8 cells.
const COARSER: i32 = 3;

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
        (observers, index): (&Roster<ObserverState>, &mut ObserverIndex),
        targets: &[TargetState],
    ) {
        if changes.is_everywhere() {
            self.listers.clear();
            return self.listers.extend(0..observers.members().len() as u32);
        }
        let places = self.slots.iter().map(|&slot| &targets[slot as usize]);
        let places = places.map(|target| (target.space, target.cells(&environment.spaces)));
        let places = places.chain(changes.vacated_places.iter().copied());
        index.find(places, &mut self.listers);
        // One that has gone away from all that it listed is near none of those places.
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
        if self.listers.is_empty() {
            return;
        }

        for observer in self.listers.iter().map(|&slot| &observers.members()[slot as usize]) {
            self.listed.mark(observer.vision.space.index(), observer.window().blocks());
        }
        for (slot, target) in (0..).zip(targets) {
            let has = |block| self.listed.has(MarkKey::new(target.space.index(), block));
            let is_near = if target.is_point() {
                has(target.position.cell >> COARSER)
            } else {
                let blocks = target.cells(&environment.spaces).blocks();
                blocks.area() > 16 || blocks.iter().any(has)
            };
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
        copies.0.clear();
        copies.1.clear();
        copies.extend(
            self.slots.iter().map(|&slot| (targets[slot as usize], entities[slot as usize])),
        );
    }

    /// The chosen targets and their entities, given all of them.
    pub fn targets<'a>(
        &'a self,
        targets: &'a [TargetState],
        entities: &'a [Entity],
    ) -> (&'a [TargetState], &'a [Entity]) {
        self.copies.as_ref().map_or((targets, entities), |copies| (&copies.0, &copies.1))
    }

    pub fn listers(&self) -> &[u32] {
        &self.listers
    }

    pub fn stale_slots(&self) -> &[u32] {
        &self.slots[..self.stale_count]
    }
}
