//! The rules that a game can bend, for some teams or some pairs.
//!
//! | Component | Bends |
//! |---|---|
//! | [`SightOverride`] | Whether a team sees one target at all. |
//! | [`TrueSight`] | Whether concealment counts in an area. |
//! | [`LoseSight`] | The range and the cone, for a target that is already seen. |
//!
//! Each is read anew in every update, since few entities have one. A game with none runs none of these systems.

mod lose_sight;
mod overrides;
mod true_sight;

use bevy::prelude::*;

pub use lose_sight::LoseSight;
pub use overrides::SightOverride;
pub use true_sight::TrueSight;

pub(crate) use overrides::Order;

pub(super) use lose_sight::{mark_kept_targets, read_kept_targets};
pub(super) use overrides::read_overrides;
pub(super) use true_sight::read_true_sight;

/// The components above, in the form that the rule works on.
#[derive(Resource, Default)]
pub(crate) struct Bends {
    pub overrides: overrides::Overrides,
    pub true_sight: true_sight::Wards,
    pub kept: lose_sight::KeptTargets,
}
