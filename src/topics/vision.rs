//! Who sees whom: observers, targets, teams, events, and questions about sight.
//!
//! Start with [`Observer`], [`Target`] and [`Visible`]. [`Sight`] answers questions.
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
