//! Chooses the targets that are judged again in one update, and the observers that search for them.

use bevy::prelude::*;

use crate::{
    grid::{CellMarks, MarkKey},
    placement::Roster,
    sight::{Environment, ObserverIndex, ObserverState, SightChanges, TargetState, TeamMask},
};

#[derive(Default)]
pub(crate) struct Selection {
    searchers: Vec<u32>,
    /// The slots of the stale targets. After them come those that only a searcher's `Sees` needs.
    slots: Vec<u32>,
    stale_count: usize,
    /// The targets in those slots and their entities, unless they are all.
    copies: Option<(Vec<TargetState>, Vec<Entity>)>,
    /// The windows of the searchers with a `Sees`.
    listed: CellMarks,
}

/// A mark in `Selection::listed` stands for 8 × 8 cells.
const COARSER: i32 = 3;

impl Selection {
    pub fn choose(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        observers: &Roster<ObserverState>,
        index: &mut ObserverIndex,
        (targets, entities): (&[TargetState], &[Entity]),
    ) {
        self.slots.clear();
        if changes.is_everywhere() {
            self.searchers.clear();
            self.searchers.extend(0..observers.members().len() as u32);
            self.slots.extend(0..targets.len() as u32);
            (self.stale_count, self.copies) = (targets.len(), None);
            return;
        }
        let stale =
            (0..).zip(targets).filter(|(_, target)| changes.may_affect(target, environment));
        self.slots.extend(stale.map(|(slot, _)| slot));
        self.stale_count = self.slots.len();

        let places = self.slots.iter().map(|&slot| &targets[slot as usize]);
        let places = places.map(|target| (target.space, target.cells(&environment.spaces)));
        let places = places.chain(changes.vacated_places.iter().copied());
        index.find(places.map(|(map, cells)| (map, cells, TeamMask::ALL)), &mut self.searchers);
        // One that has gone away from all that it listed is near none of those places.
        let edited = changes.edited_observers.iter().filter_map(|&entity| observers.slot(entity));
        self.searchers.extend(edited.map(|slot| slot as u32));
        self.searchers.sort();
        self.searchers.dedup();
        self.add_listed(changes, environment, observers.members(), targets);

        let copies = self.copies.get_or_insert_default();
        copies.0.clear();
        copies.1.clear();
        copies.extend(
            self.slots.iter().map(|&slot| (targets[slot as usize], entities[slot as usize])),
        );
    }

    /// A list is made anew, so it needs every target that its observer may see.
    fn add_listed(
        &mut self,
        changes: &SightChanges,
        environment: &Environment,
        observers: &[ObserverState],
        targets: &[TargetState],
    ) {
        let mut has_any = false;
        for observer in self.searchers.iter().map(|&slot| &observers[slot as usize]) {
            if observer.listing.is_some() {
                self.listed.mark(observer.vision.space.index(), observer.window().blocks());
                has_any = true;
            }
        }
        for (slot, target) in (0..).zip(targets).take_while(|_| has_any) {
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

    /// The slots of the searchers, the targets that they search among, and the entities of those.
    pub fn split<'a>(
        &'a self,
        targets: &'a [TargetState],
        entities: &'a [Entity],
    ) -> (&'a [u32], &'a [TargetState], &'a [Entity]) {
        match &self.copies {
            Some((targets, entities)) => (&self.searchers, targets, entities),
            None => (&self.searchers, targets, entities),
        }
    }

    pub fn stale_slots(&self) -> &[u32] {
        &self.slots[..self.stale_count]
    }
}
