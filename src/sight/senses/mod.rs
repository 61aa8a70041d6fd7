//! The senses other than sight.

mod hearing;
mod noise;
mod sense;

use bevy::prelude::*;

pub use hearing::{Heard, Hearing};
pub use noise::Noise;
pub use sense::{Sense, Sensed, SensedBy};

pub(crate) use {
    hearing::Hearer,
    noise::{Maker, PendingNoises},
};
pub(super) use {
    hearing::read_hearers,
    sense::{SenseState, sense_targets},
};

use crate::{listeners, placement::track};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<PendingNoises>();
    listeners::on_event(app, noise::note_noise);
    track::<Hearing, Hearer>(app);
    track::<Sense, SenseState>(app);
}
