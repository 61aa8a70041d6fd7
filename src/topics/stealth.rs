//! Darkness, camouflage, noise, and guards that take time to notice.
//!
//! | To get | Add |
//! |---|---|
//! | Leaning around corners | [`ExactSight`], [`TargetRadius`] |
//! | A guard who notices what is right behind | [`Perception::near_range`] |
//! | Shadows to hide in | [`Ambient`], [`LightSource`], [`Perception::dark_range`] |
//! | A flashlight | [`LightSource::fov`] |
//! | Camouflage, smoke and forests | [`Concealment`], [`Perception::is_detector`], [`TrueSight`], [`Haze`], [`Foliage`], [`Brush`] |
//! | A detection meter | [`Awareness`], [`Conspicuous`] |
//! | Footsteps, and a coin to throw | [`Noise`], [`Hearing`], [`Muffles`] |
//! | An enemy's last known position, shared between guards | [`Awareness::last_known`], [`Awareness::tell`] |
//! | A team's memory of where someone was | [`Remembered`], [`LastSeen`], [`Ghost`] |
//! | Loot, disguises, bodies and glass | [`Neutral`], [`SightLayers`], [`Perception`] |
//! | Guards who search, and thieves who plan | See [`planning`] |
//! | Radar or telepathy | [`Sense`] |
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::{Observer, prelude::*};
//!
//! fn spawn_guard(mut commands: Commands) {
//!     let eyes = Observer::new(7.5).with_fov_degrees(75.0);
//!     commands
//!         .spawn((eyes, Hearing::default(), Awareness::default(), Team(1), Transform::default()))
//!         .observe(|change: On<AlertnessChanged>| info!("the guard is now {:?}", change.to));
//! }
//! ```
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
