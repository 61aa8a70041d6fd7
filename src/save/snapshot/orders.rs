//! Saves and restores the orders of each `SightOverride` that last for a time.
//!
//! The plugin ends such an order, so it must bring it back too. An order that lasts for good is the game's own state.

use std::time::Duration;

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{
    save::values::{Id, TeamNumber},
    sight::{Order, SightOverride, Target},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct SavedOrder {
    pub target: Id,
    pub team: TeamNumber,
    /// Whether the order hides the target from the team. Otherwise it reveals the target.
    pub hides: bool,
    remaining: Duration,
    /// Whether no update has counted the order down yet.
    is_new: bool,
}

pub(super) fn capture(world: &mut World) -> Vec<SavedOrder> {
    let mut saved = Vec::new();
    let mut overrides = world.query_filtered::<(Entity, &SightOverride), Allow<Disabled>>();
    for (target, sight_override) in overrides.iter(world) {
        for &Order { team, hides, remaining, is_new } in &sight_override.orders {
            if let Some(remaining) = remaining
                && team.is_valid()
            {
                saved.push(SavedOrder {
                    target: Id(target),
                    team: TeamNumber(team),
                    hides,
                    remaining,
                    is_new,
                });
            }
        }
    }
    saved
}

/// Replaces all timed orders with the saved ones.
pub(super) fn restore(saved: &[SavedOrder], world: &mut World) {
    let mut overrides = world.query_filtered::<&mut SightOverride, Allow<Disabled>>();
    for mut sight_override in overrides.iter_mut(world) {
        sight_override.orders.retain(|order| order.remaining.is_none());
    }

    for &SavedOrder { target, team, hides, remaining, is_new } in saved {
        let Ok(mut target) = world.get_entity_mut(target.0) else { continue };
        if target.contains::<Target>() {
            let order = Order { team: team.0, hides, remaining: Some(remaining), is_new };
            target.entry::<SightOverride>().or_default().get_mut().orders.push(order);
        }
    }
}
