//! Who sees whom: observers, targets, teams, events, and questions about sight.
//!
//! An [`Observer`] sees, and a [`Target`] can be seen. Choose the result that fits your question:
//!
//! | To know | Read |
//! |---|---|
//! | Does the player see this entity? | [`Visible`] on the target |
//! | Which teams see it? | [`SeenBy`] on the target, or the message [`SeenByChanged`] |
//! | What does this one observer see? | [`Sees`] on the observer, with the events [`Spotted`] and [`Lost`] |
//! | Why is it not seen? | [`Sight::explain`] |
//! | Is there a clear shot? | [`Sight::cast_ray`] |
//!
//! Each [`Team`] has its own view. [`LocalTeam`] is the player's, and [`Alliances`] or [`SharedSight`] share sight.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::{Observer, prelude::*};
//!
//! fn spawn_guard(mut commands: Commands) {
//!     commands
//!         .spawn((Observer::new(6.0).with_fov_degrees(90.0), Team(1), Sees::enemies()))
//!         .insert(Transform::default())
//!         .observe(|spotted: On<Spotted>| info!("{} sees {}", spotted.observer, spotted.target));
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/rules.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    geometry::Metric,
    placement::{Covers, Facing, SightOffset},
    sight::{
        Alliances, ExactSight, Explanation, Flare, LocalTeam, LoseSight, Lost, Observer, RayHit,
        Reason, SeenBy, SeenByChanged, Sees, SharedSight, Sight, SightError, SightOverride,
        SightPoint, Spotted, Target, TargetRadius, Team, Visible,
    },
};
