//! The orders of each `SightOverride` that last for a time. The plugin ends them, so it must bring them back too.
//!
//! Those that are for good are the game's own state.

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
    pub hides: bool,
    remaining: Duration,
    is_new: bool,
}

pub(super) fn capture(world: &mut World) -> Vec<SavedOrder> {
    let mut saved = Vec::new();
    for (target, own) in
        world.query_filtered::<(Entity, &SightOverride), Allow<Disabled>>().iter(world)
    {
        for &Order { team, hides, remaining, is_new } in &own.orders {
            if let Some(remaining) = remaining.filter(|_| team.is_valid()) {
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

pub(super) fn restore(saved: &[SavedOrder], world: &mut World) {
    for mut own in world.query_filtered::<&mut SightOverride, Allow<Disabled>>().iter_mut(world) {
        own.orders.retain(|order| order.remaining.is_none());
    }
    for &SavedOrder { target, team, hides, remaining, is_new } in saved {
        let Ok(mut target) = world.get_entity_mut(target.0) else { continue };
        if target.contains::<Target>() {
            let order = Order { team: team.0, hides, remaining: Some(remaining), is_new };
            target.entry::<SightOverride>().or_default().get_mut().orders.push(order);
        }
    }
}
