//! What follows from being seen: growing suspicion, and memories of where a target was.

mod awareness;
mod last_seen;
mod meters;
mod remember;

use bevy::prelude::*;

pub use awareness::{Alertness, AlertnessChanged, Awareness};
pub use last_seen::{LastSeen, Remembered, Sighting};

use crate::schedule::{SightStep, Stage};

pub(crate) fn plugin(app: &mut App) {
    crate::public_resources::init::<LastSeen>(app);
    app.add_systems(
        SightStep,
        (remember::make_memories, remember::end_memories, meters::fill_meters)
            .chain_ignore_deferred()
            .in_set(Stage::Stealth),
    );
}
