//! Lets an observer see onto the other storeys of its place.
//!
//! For each of those it has a *copy* in the roster, which is in that storey's space and has its eye moved
//! into those cells. To all that follows a copy is one more observer, with a view, watchers and fog. Only
//! what it lists goes to the observer itself.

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

    /// The slot of the observer that a slot has, or has a copy of.
    #[inline]
    pub fn own_slot(&self, slot: u32) -> u32 {
        if !self.has_copies() {
            return slot;
        }
        self.slot(self.entities()[slot as usize]).map_or(slot, |own| own as u32)
    }

    /// The slot of the observer that a copy is of, and the storey of the copy as that finds it. It is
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

/// Nothing is explored on a storey that is still loading.
fn needs_copy(storey: &StackedSpace) -> bool {
    storey.storeys_up != 0 && !storey.is_loading
}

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
    for slot in (0..observers.members().len()).rev() {
        let state = &observers.members()[slot];
        if !state.is_copy() {
            may_lack_copies |= state.stale == Stale::Cast
                && views.space_of(state.view) != Some(state.vision.space);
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
            let (vision, listing) = (original.vision.towards(storey), original.listing);
            let (entities, members) = observers.split_mut();
            let copy = &mut members[slot];
            copy.follow(vision, changes, &views);
            if std::mem::replace(&mut copy.listing, listing) != listing {
                copy.stale = copy.stale.max(Stale::View);
            }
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
        let (vision, listing) = (state.vision, state.listing);
        for storey in spaces[vision.space].stack.others().filter(|storey| needs_copy(storey)) {
            if observers.looking_at(entity, storey.space).is_none() {
                observers
                    .add_copy(entity, ObserverState::new(vision.towards(storey), listing, changes));
                changes.note_edited_observer(entity, true);
            }
        }
    }
}

impl ObserverState {
    /// Takes the short way if a copy has only moved or turned.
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
