//! What one observer thinks: a meter for each enemy, and where it believes each enemy to be.
//!
//! | File | Job |
//! |---|---|
//! | `component.rs` | [`Awareness`], which a game reads and edits. |
//! | `tracks.rs` | Stores one track for each enemy, with its meter and its last known position. |
//! | `update.rs` | The system that moves every meter on, with `watch.rs` for enemies in view and `due.rs` for the rest. |
//! | `exposure.rs` | How fast an enemy in view fills a meter. |
//! | `meter.rs` | How one meter fills, drains and changes its level. |
//! | `hear.rs` | Raises the meters for noises. |
//! | `last_known.rs` | The last known positions, and how they follow a map that moves. |

mod component;
mod due;
mod exposure;
mod hear;
mod last_known;
mod meter;
mod tracks;
mod update;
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
    let perceive = (hear::react_to_noises, update::update_meters).chain_ignore_deferred();
    app.add_systems(
        SightStep,
        (last_known::follow_ground, perceive.run_if(not(is_restoring)), component::follow_keys)
            .chain_ignore_deferred()
            .run_if(is_in_use::<(Awareness, SightKey)>)
            .in_set(Stage::Stealth)
            .after_ignore_deferred(super::last_seen::update_memories),
    );
}
