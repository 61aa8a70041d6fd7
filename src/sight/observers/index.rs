//! Finds the observers near a few places, without a look at each one's state.
//!
//! An observer is near a place if its window touches the place. That is the same as standing in the place
//! grown by the extent of the window. So a search grows each place, marks it, and reads one bit for each
//! observer:
//!
//! ```text
//! . . a . m m X m m . b      X has changed, and the extent is 2, so m is marked too.
//!           c                Only c stands on a mark.
//! ```
//!
//! Observers are in *classes* by extent, each with marks of its own. So an observer that sees far does
//! not widen the search for the rest.

use bevy::prelude::*;

use super::ObserverState;
use crate::{
    grid::{Bounds, CellMarks, MarkKey, set_bits},
    placement::Roster,
    space::SpaceId,
    support::cache,
};

/// With more observers than this, a search reads most of the marks, so it pays to load them first.
const MANY: usize = 2048;

/// Where each observer stands, in a few bytes.
#[derive(Resource, Default)]
pub(crate) struct ObserverIndex {
    /// The mark that each observer stands on, by its slot.
    keys: Vec<MarkKey>,
    /// The greatest extent in each class. Class `n` has the extents from `2ⁿ` up to `2ⁿ⁺¹`.
    extents: [i32; 32],
    /// A bit for each class that has an observer.
    classes_in_use: u64,
    /// The version of the roster that the index was built for.
    version: u64,
    marks: CellMarks,
}

/// Returns the plane of marks for one class in one space, and the shift from cells to its marks.
#[inline]
fn plane_of(space: SpaceId, class: usize) -> (usize, i32) {
    (space.index() * 33 + class * 7, (class as i32 - 1).max(0))
}

impl ObserverIndex {
    /// Builds the index anew if any observer came or went. Returns whether it did.
    pub(super) fn follow(&mut self, observers: &Roster<ObserverState>) -> bool {
        if self.version == observers.version() {
            return false;
        }
        self.version = observers.version();
        self.extents = default();
        self.classes_in_use = 0;
        self.keys.resize(observers.members().len(), default());
        for (slot, observer) in observers.members().iter().enumerate() {
            self.place(slot, observer);
        }
        true
    }

    /// Notes the new window of an observer.
    #[inline]
    pub(super) fn place(&mut self, slot: usize, observer: &ObserverState) {
        let class = observer.extent.max(1).ilog2() as usize;
        let vision = &observer.vision;
        let (plane, shift) = plane_of(vision.space, class);
        self.extents[class] = self.extents[class].max(observer.extent);
        self.classes_in_use |= 1 << class;
        self.keys[slot] = MarkKey::new(plane, vision.cell() >> shift);
    }

    /// Lists, in order, the slots of the observers whose windows touch any of `places`. It may list
    /// some others too.
    pub fn find(&mut self, places: impl Iterator<Item = (SpaceId, Bounds)>, slots: &mut Vec<u32>) {
        if self.keys.len() > MANY {
            cache::warm_up_slice(self.marks.words(), |&word| word);
        }
        for (space, cells) in places.filter(|(_, cells)| !cells.is_empty()) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{sight::Vision, space::MapPoint};

    #[test]
    fn only_an_observer_within_its_extent_of_a_place_is_found() {
        let mut index = ObserverIndex { keys: vec![default(); 3], ..default() };
        for (slot, x) in [2, 10, 5].into_iter().enumerate() {
            let mut observer = ObserverState::new(Vision::at_origin(1.0, 360.0), None, &default());
            observer.vision.viewpoint.position = MapPoint::centre_of(ivec2(x, 0));
            observer.extent = 2;
            index.place(slot, &observer);
        }

        let mut slots = Vec::new();
        let changed = (SpaceId::OPEN_GROUND, Bounds::around(ivec2(6, 0), 0));
        index.find([changed].into_iter(), &mut slots);
        assert_eq!(slots, [2]);
    }
}
