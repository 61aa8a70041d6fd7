//! Where each team last saw the targets that it has lost sight of.
//!
//! Every update takes a *glimpse* of each remembered target that is in sight. When a team loses the
//! target, the last glimpse becomes its memory. So a memory holds only what the team really saw.

mod describe;
mod judge;
#[cfg(feature = "render")]
mod look;
mod memory;
mod resource;
mod store;
mod update;

use bevy::prelude::*;

use crate::{
    changes::watch_removal,
    clock::is_restoring,
    public_resources,
    schedule::{SightStep, Stage},
};

#[cfg(feature = "render")]
pub use look::Ghost;
pub use resource::{LastSeen, Remembered};

pub(crate) use describe::describe_restored_glimpses;
#[cfg(feature = "render")]
pub(crate) use look::Look;
pub(crate) use memory::Memory;
pub(crate) use store::MemoryId;
pub(super) use update::update_memories;

pub(super) fn plugin(app: &mut App) {
    public_resources::init::<LastSeen>(app);
    watch_removal::<Remembered>(app);
    #[cfg(feature = "render")]
    watch_removal::<look::LookInputs>(app);
    app.add_systems(SightStep, update_memories.run_if(not(is_restoring)).in_set(Stage::Stealth));
}
