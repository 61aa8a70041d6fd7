//! Lets an observer see onto the other storeys of its place.
//!
//! For each other storey, the observer has a *copy* in the roster. The copy is in that storey's
//! space, with its eye moved into the cells of that space. To all later steps a copy is one more
//! observer, with a view, watchers and fog. But the targets that it lists go into the `Sees` of the
//! original.

use bevy::prelude::*;

use super::{ObserverState, state::Stale};
use crate::{
    placement::Roster,
    sight::{SightChanges, Views, Vision},
    space::{SpaceId, Spaces, StackedSpace},
};

impl Roster<ObserverState> {
    /// An observer as it looks at a space: itself in its own, and its copy on another storey.
    #[inline]
    pub fn looking_at(&self, observer: Entity, space: SpaceId) -> Option<&ObserverState> {
        let mut states = self.slots_of(observer).map(|slot| &self.members()[slot as usize]);
        states.find(|state| state.vision.space == space)
    }

    /// For the slot of a copy, the slot of its original. Any other slot is returned as it is.
    #[inline]
    pub fn own_slot(&self, slot: u32) -> u32 {
        if !self.has_copies() {
            return slot;
        }
        self.slot(self.entities()[slot as usize]).map_or(slot, |own| own as u32)
    }

    /// The slot of a copy's original, and the copy's storey in the stack of that original. It is
    /// `None` if the copy is no longer needed.
    fn original_of<'a>(
        &self,
        slot: usize,
        spaces: &'a Spaces,
    ) -> Option<(usize, &'a StackedSpace)> {
        let own = self.slot(self.entities()[slot])?;
        let space = self.members()[slot].vision.space;
        let storey = spaces[self.members()[own].vision.space].stack.find(space)?;
        needs_copy(storey).then_some((own, storey))
    }
}

/// Whether observers look at a storey through copies. Nothing is explored on one that is still
/// loading.
fn needs_copy(storey: &StackedSpace) -> bool {
    storey.storeys_up != 0 && !storey.is_loading
}

/// Adds, updates and removes copies, so that they match their originals.
pub(crate) fn copy_to_storeys(
    mut observers: ResMut<Roster<ObserverState>>,
    mut changes: ResMut<SightChanges>,
    spaces: Res<Spaces>,
    views: Res<Views>,
    mut last_version: Local<u64>,
) {
    let observers = observers.bypass_change_detection();
    let changes = changes.bypass_change_detection();
    if !changes.has_any {
        return;
    }
    let mut may_lack_copies =
        *last_version != observers.version() || !spaces.changed_spaces.is_empty();
    // Going backwards, a removal moves only a member that has been visited.
    for slot in (0..observers.members().len()).rev() {
        let state = &observers.members()[slot];
        if !state.is_copy() {
            let has_changed_space = state.stale == Stale::Cast
                && views.space_of(state.view) != Some(state.vision.space);
            may_lack_copies |= has_changed_space;
            continue;
        }
        let Some((own, storey)) = observers.original_of(slot, &spaces) else {
            observers.remove_slot(slot).vacate(changes, &views);
            continue;
        };
        let original = &observers.members()[own];
        if original.changed_in == changes.update
            || original.stale != Stale::Nothing
            || spaces[storey.space].has_new_stack
        {
            let vision = original.vision.towards(storey);
            let listing = original.listing;
            let (entities, members) = observers.split_mut();
            let copy = &mut members[slot];
            copy.follow(vision, changes, &views);
            copy.set_listing(listing);
            changes.note_edited_observer(entities[slot], copy.stale != Stale::Nothing);
        }
    }
    if may_lack_copies {
        add_missing_copies(observers, changes, &spaces);
    }
    *last_version = observers.version();
}

fn add_missing_copies(
    observers: &mut Roster<ObserverState>,
    changes: &mut SightChanges,
    spaces: &Spaces,
) {
    for slot in 0..observers.members().len() {
        let entity = observers.entities()[slot];
        let state = &observers.members()[slot];
        if state.is_copy() {
            continue;
        }
        let ObserverState { vision, listing, .. } = *state;
        for storey in spaces[vision.space].stack.others() {
            if needs_copy(storey) && observers.looking_at(entity, storey.space).is_none() {
                let copy = ObserverState::new(vision.towards(storey), listing, changes);
                observers.add_copy(entity, copy);
                changes.note_edited_observer(entity, true);
            }
        }
    }
}

impl ObserverState {
    /// Gives a copy the new vision of its original, in the cheap way if that has only moved or
    /// turned.
    fn follow(&mut self, new: Vision, changes: &mut SightChanges, views: &Views) {
        let position = new.viewpoint.position;
        let mut moved = Vision { facing: new.facing, cone: new.cone, ..self.vision };
        moved.viewpoint.position = position;
        if moved == new && new.cone.is_some() == self.vision.cone.is_some() {
            let turn = (new.facing != self.vision.facing).then_some(new.facing);
            self.move_to(position, turn, changes, views);
        } else {
            self.change_to(new, changes, views);
        }
    }
}
