//! What follows from being seen or heard: growing suspicion, and memories of where a target was.

mod awareness;
mod hear;
mod last_known;
mod last_seen;
mod meter;
mod remember;
mod watch;

use bevy::prelude::*;

pub use awareness::{Alertness, AlertnessChanged, Awareness};
pub use last_known::{Clue, LastKnown};
pub use last_seen::{LastSeen, Remembered, Sighting};

pub(crate) use meter::Meter;

use crate::{
    clock::is_restoring,
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    crate::public_resources::init::<LastSeen>(app);
    crate::listeners::on_remove::<Remembered>(app, remember::describe_before_despawn);
    let perceive =
        (remember::make_memories, remember::end_memories, hear::hear_noises, watch::fill_meters);
    app.add_systems(
        SightStep,
        (last_known::move_with_maps, perceive.chain_ignore_deferred().run_if(not(is_restoring)))
            .chain_ignore_deferred()
            .in_set(Stage::Stealth),
    );
}
