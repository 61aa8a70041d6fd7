//! Finds the observers near a few places, without a look at each one's state.

use bevy::prelude::*;

use super::ObserverState;
use crate::{
    geometry::{Bounds, CellMarks, MarkKey},
    map::MapId,
    placement::Roster,
};

/// Four bytes for each observer, which say where it stands.
///
/// A search grows each place by how far observers see, marks it, and reads one bit for each observer.
/// They are in *classes* by range, so that one that sees far does not widen the search for the rest.
#[derive(Resource, Default)]
pub(crate) struct ObserverIndex {
    /// By slot.
    keys: Vec<MarkKey>,
    /// By class, the longest reach of a window.
    extents: [Option<i32>; 32],
    /// That of the roster that the keys are for. They are not kept while most observers change.
    version: Option<u64>,
    marks: CellMarks,
}

/// The plane of one class on one map, and how much coarser than cells it is marked.
#[inline]
fn plane_of(map: MapId, class: usize) -> (usize, i32) {
    (map.index() * 33 + class, (class as i32 - 1).max(0))
}

impl ObserverIndex {
    pub(super) fn discard(&mut self) {
        self.version = None;
    }

    pub(super) fn follow(&mut self, observers: &Roster<ObserverState>) {
        if self.version.replace(observers.version()) != Some(observers.version()) {
            self.extents = default();
            self.keys.resize(observers.members().len(), default());
            observers.members().iter().enumerate().for_each(|(slot, it)| self.place(slot, it));
        }
    }

    /// Takes in that an observer has a new window.
    #[inline]
    pub(super) fn place(&mut self, slot: usize, observer: &ObserverState) {
        let class = observer.extent.max(1).ilog2() as usize;
        let (plane, shift) = plane_of(observer.vision.map, class);
        self.extents[class] = self.extents[class].max(Some(observer.extent.max(0)));
        self.keys[slot] = MarkKey::new(plane, observer.vision.cell() >> shift);
    }

    /// Lists, in order, the slots of the observers whose windows touch any of `places`, and of some more.
    pub fn find(
        &mut self,
        observers: &[ObserverState],
        places: impl Iterator<Item = (MapId, Bounds)>,
        slots: &mut Vec<u32>,
    ) {
        slots.clear();
        if self.version.is_none() {
            return slots.extend(0..observers.len() as u32);
        }
        debug_assert_eq!(self.keys.len(), observers.len());
        let classes = self.extents.iter().enumerate();
        let classes: smallvec::SmallVec<[_; 8]> =
            classes.filter_map(|(class, &extent)| Some((class, extent?))).collect();
        let mut has_any = false;
        places.filter(|(_, cells)| !cells.is_empty()).for_each(|(map, cells)| {
            for &(class, extent) in &classes {
                let ((plane, shift), near) = (plane_of(map, class), cells.grown(extent));
                self.marks.mark(plane, Bounds::new(near.min >> shift, near.max >> shift));
            }
            has_any = true;
        });
        if has_any {
            // Which ones count cannot be predicted, so each is written and only some are kept.
            slots.resize(self.keys.len(), 0);
            let mut count = 0;
            for (slot, &key) in (0..).zip(&self.keys) {
                slots[count] = slot;
                count += usize::from(self.marks.has(key));
            }
            slots.truncate(count);
            self.marks.clear();
        }
    }
}
