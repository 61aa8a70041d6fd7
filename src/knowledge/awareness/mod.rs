//! What one observer thinks: a meter for each enemy, and where it believes each to be.

mod component;
mod exposure;
mod hear;
mod last_known;
mod meter;
mod tracks;
mod watch;

use bevy::prelude::*;

use crate::{
    schedule::{SightStep, Stage, clock::is_restoring, is_in_use},
    sight::SightKey,
};

pub use component::{Alertness, AlertnessChanged, Awareness};

pub(super) use component::follow_keys;
pub(crate) use exposure::{FillFactors, MeterTuning};
pub(crate) use tracks::{KnownPosition, Meter};

pub(super) fn plugin(app: &mut App) {
    let perceive = (hear::react_to_noises, watch::fill_meters).chain_ignore_deferred();
    app.add_systems(
        SightStep,
        (last_known::follow_ground, perceive.run_if(not(is_restoring)), component::follow_keys)
            .chain_ignore_deferred()
            .run_if(is_in_use::<(Awareness, SightKey)>)
            .in_set(Stage::Stealth)
            .after_ignore_deferred(super::last_seen::update_memories),
    );
}
