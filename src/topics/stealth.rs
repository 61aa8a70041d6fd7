//! Darkness, camouflage, noise, and guards that take time to notice.
//!
//! Start with [`Awareness`] for a meter, [`Hearing`] for ears, and [`Ambient`] for darkness.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/stealth.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    hearing::{Heard, Hearing, Noise, NoiseExplanation},
    knowledge::{Alertness, AlertnessChanged, Awareness, Clue, LastSeen, Remembered, Sighting},
    light::{Ambient, LightSource},
    obstacles::{Brush, Foliage, Haze, Muffles},
    perception::{Perception, SightLayers},
    sight::{
        Concealment, Conspicuous, Neutral, Sense, Sensed, SensedBy, SensedByChanged, TrueSight,
    },
};
