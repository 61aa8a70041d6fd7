//! Where each team last saw the targets that it has lost sight of.
//!
//! Every update takes a *glimpse* of each remembered target that is in sight. When a team loses the
//! target, the last glimpse becomes its memory. So a memory holds only what the team really saw.
//!
//! ```text
//! in sight --each update--> glimpse --the team loses it--> memory --> ends when the team sees the target or its
//!                                                                     empty place, or when its time is up
//! ```
//!
//! | File | Job |
//! |---|---|
//! | `resource.rs` | [`LastSeen`] and [`Remembered`], which a game uses. |
//! | `update.rs` | The system that makes and ends memories. Start reading here. |
//! | `memory.rs`, `store.rs` | One memory, and the container of them all. |
//! | `describe.rs` | Takes the glimpses. |
//! | `judge.rs` | Finds out which teams see the place of each memory. |
//! | `look.rs`, `model.rs` | What a ghost needs to be drawn, in 2D and in 3D. |

mod describe;
mod judge;
#[cfg(feature = "render")]
mod look;
mod memory;
#[cfg(feature = "3d")]
mod model;
mod resource;
mod store;
mod update;

use bevy::prelude::*;

use crate::{
    changes::watch_removal,
    schedule::{SightStep, Stage, clock::is_restoring},
    support::public_resources,
};

#[cfg(feature = "render")]
pub use look::Ghost;
#[cfg(feature = "3d")]
pub use model::GhostModel;
pub use resource::{LastSeen, Remembered};

pub(crate) use describe::describe_restored_glimpses;
#[cfg(feature = "render")]
pub(crate) use look::Look;
pub(crate) use memory::Memory;
#[cfg(feature = "render")]
pub(crate) use memory::flat_transform;
#[cfg(feature = "3d")]
pub(crate) use model::{Model, ModelPart};
pub(crate) use store::MemoryId;
pub(super) use update::update_memories;

pub(super) fn plugin(app: &mut App) {
    public_resources::init::<LastSeen>(app);
    watch_removal::<Remembered>(app);
    #[cfg(feature = "render")]
    watch_removal::<look::LookInputs>(app);
    app.add_systems(SightStep, update_memories.run_if(not(is_restoring)).in_set(Stage::Stealth));
    #[cfg(feature = "3d")]
    app.add_systems(
        SightStep,
        model::take_models.run_if(crate::schedule::is_in_use::<GhostModel>).in_set(Stage::Display),
    );
}
