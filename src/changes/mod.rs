//! Finds the entities that must be read again.
//!
//! There are two kinds of change. A component that was added or edited has a new change tick, which
//! `ticks.rs` finds. A component that was removed leaves no tick, so `removals.rs` lists its entity. [`Edits`]
//! joins the two, and is how every stage learns what to read.

mod removals;
mod ticks;

use bevy::{
    ecs::{query::ArchetypeFilter, system::SystemParam},
    prelude::*,
};

pub(crate) use removals::{Rereads, begin_update, note_removal, plugin, watch_removal};
pub(crate) use ticks::{ChangedValues, Changes, EvenDisabled, NewTicks, Watched};

/// The entities that pass `F` and on which any of `W` was added or edited, and all [`Rereads`].
///
/// The rereads need not pass `F`: that is how a system learns that an entity is no longer its own.
#[derive(SystemParam)]
pub(crate) struct Edits<'w, 's, W: Watched, F: ArchetypeFilter + 'static = ()> {
    rereads: Res<'w, Rereads>,
    changes: Changes<'w, 's, W, F>,
}

impl<W: Watched, F: ArchetypeFilter> Edits<'_, '_, W, F> {
    /// Adds the entities to a list, starting with the despawned ones. An entity may be listed twice.
    pub fn list(&self, edited: &mut Vec<Entity>) {
        edited.extend(self.rereads.iter());
        self.changes.list(edited);
    }
}
