//! Noises, who hears them, and the way that they take round walls and shapes.
//!
//! A noise waits in [`PendingNoises`] until the next update. There `search.rs` finds its shortest way to
//! each hearer nearby, by way of the corners from `corners.rs`, and `loss.rs` says what doors take off it.
//! `storeys.rs` joins such ways through stairwells and floors.

mod corners;
mod hearers;
mod listener;
mod loss;
mod noise;
mod query;
mod search;
mod spread;
mod storeys;
mod sweep;

use bevy::prelude::*;

use crate::{
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
};

pub use hearers::{Heard, Hearing};
pub use noise::Noise;
pub use query::NoiseExplanation;

pub(crate) use hearers::{Hearer, read_hearers};
pub(crate) use noise::{Maker, PendingNoises};
pub(crate) use spread::{HeardNoise, HeardNoises, spread_noises};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PendingNoises>().init_resource::<HeardNoises>().add_systems(
        SightStep,
        (read_hearers.run_if(is_in_use::<Hearing>), spread_noises.run_if(spread::has_work))
            .chain_ignore_deferred()
            .in_set(Stage::Hearing),
    );
    listener::spawn_listener(app.world_mut());
    track::<Hearing, Hearer>(app);
}
