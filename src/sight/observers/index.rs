//! Finds the observers near a few places, without a look at each one's state.

use bevy::prelude::*;

use super::ObserverState;
use crate::{
    grid::{Bounds, CellMarks, MarkKey, set_bits},
    placement::Roster,
    space::SpaceId,
    support::cache,
};

/// So many observers read most of the marks.
const MANY: usize = 2048;

/// Where each observer stands, in a few bytes.
///
/// A search grows each place by how far observers see, marks it, and reads one bit for each observer.
/// They are in *classes* by range, so that one that sees far does not widen the search for the rest.
#[derive(Resource, Default)]
pub(crate) struct ObserverIndex {
    /// By slot.
    keys: Vec<MarkKey>,

    /// By class, the longest reach of a window.
    extents: [i32; 32],
    classes_in_use: u64,
    /// That of the roster that all this is for.
    version: u64,
    marks: CellMarks,
}

/// The plane of one class on one space, and how much coarser than cells it is marked.
#[inline]
fn plane_of(space: SpaceId, class: usize) -> (usize, i32) {
    (space.index() * 33 + class * 7, (class as i32 - 1).max(0))
}

impl ObserverIndex {
    /// Takes in the observers that came or went, and says whether any did.
    pub(super) fn follow(&mut self, observers: &Roster<ObserverState>) -> bool {
        if std::mem::replace(&mut self.version, observers.version()) == observers.version() {
            return false;
        }
        self.extents = default();
        self.classes_in_use = 0;
        self.keys.resize(observers.members().len(), default());
        for (slot, observer) in observers.members().iter().enumerate() {
            self.place(slot, observer);
        }
        true
    }

    /// Takes in that an observer has a new window.
    #[inline]
    pub(super) fn place(&mut self, slot: usize, observer: &ObserverState) {
        let class = observer.extent.max(1).ilog2() as usize;
        let vision = &observer.vision;
        let (plane, shift) = plane_of(vision.space, class);
        self.extents[class] = self.extents[class].max(observer.extent);
        self.classes_in_use |= 1 << class;
        self.keys[slot] = MarkKey::new(plane, vision.cell() >> shift);
    }

    /// Lists, in order, the slots of the observers whose windows touch any of `places`, and of some more.
    pub fn find(&mut self, places: impl Iterator<Item = (SpaceId, Bounds)>, slots: &mut Vec<u32>) {
        if self.keys.len() > MANY {
            cache::warm_up_slice(self.marks.words(), |&word| word);
        }
        for (space, cells) in places.filter(|place| !place.1.is_empty()) {
            for class in set_bits(self.classes_in_use).map(|class| class as usize) {
                let (plane, shift) = plane_of(space, class);
                let near = cells.grown(self.extents[class]);
                self.marks.mark(plane, Bounds::new(near.min >> shift, near.max >> shift));
            }
        }
        self.marks.find_marked(&self.keys, slots);
        self.marks.clear();
    }
}
