//! Noises, who hears them, and the paths that they take round walls and shapes.
//!
//! A game triggers a [`Noise`] (`noise.rs`) at any time. Then:
//!
//! 1. `listener.rs` receives the noise, and `pinning.rs` notes where it was made. It waits in [`PendingNoises`].
//! 2. In the next update, `hearers.rs` reads each entity with [`Hearing`] into a roster.
//! 3. `spread.rs` picks the hearers near each noise, and `path/` finds the best path to each of them.
//! 4. `spread.rs` triggers [`Heard`], and lists in [`HeardNoises`] what may raise a meter.
//!
//! `explain.rs` runs the same search for one hearer, as a query that changes nothing.

mod explain;
mod hearers;
mod listener;
mod noise;
mod path;
mod pinning;
mod spread;

use bevy::prelude::*;

use crate::{
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
};

pub use explain::NoiseExplanation;
pub use hearers::{Heard, Hearing};
pub use noise::Noise;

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
