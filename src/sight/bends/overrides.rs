//! Reveals a target to some teams, or hides it from them.

use std::time::Duration;

use bevy::{ecs::entity::EntityIndex, platform::collections::HashMap, prelude::*};

use super::Bends;
use crate::{
    placement::Roster,
    schedule::clock::Clock,
    sight::{SightChanges, Target, TargetState, Team, TeamMask, Teams},
    space::Spaces,
    support::warnings::{Warnings, check},
};

/// Reveals a target to some teams wherever it is, or hides it from them. Each order lasts for a time, or with
/// `Duration::MAX` for good.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// fn lay_mine(mut commands: Commands) {
///     let known_to_us = SightOverride::default().with_reveal(Team(0), Duration::MAX);
///     commands.spawn((Concealment::CLOAKED, known_to_us, Transform::default()));
/// }
///
/// fn reveal_attacker(attacker: &mut SightOverride, victim: Team) {
///     attacker.reveal_to(victim, Duration::from_secs(2));
/// }
/// ```
///
/// A reveal puts the team, and those that share its sight, in [`SeenBy`](crate::SeenBy). It shows no tiles, and fills no
/// [`Sees`](crate::Sees) and no meter. A team that it is hidden from does not see or sense it in any way, even by a reveal or through an ally. It
/// can still be heard.
#[doc(alias = "reveal", alias = "tracking", alias = "invisible to")]
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[require(Target)]
#[type_path = "bevy_sightline"]
pub struct SightOverride {
    pub(crate) orders: Vec<Order>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_sightline::sight_override"]
pub(crate) struct Order {
    pub team: Team,
    pub hides: bool,
    /// `None` is for good.
    pub remaining: Option<Duration>,
    /// No update has had it yet. It gets one, however short it is.
    pub is_new: bool,
}

impl SightOverride {
    /// Reveals it to a team for at least this long.
    pub fn reveal_to(&mut self, team: Team, duration: Duration) {
        self.order(team, false, duration);
    }

    /// Hides it from a team for at least this long.
    pub fn hide_from(&mut self, team: Team, duration: Duration) {
        self.order(team, true, duration);
    }

    /// Ends all orders for a team.
    pub fn end(&mut self, team: Team) {
        self.orders.retain(|order| order.team != team);
    }

    /// Calls [`reveal_to`](Self::reveal_to).
    pub fn with_reveal(mut self, team: Team, duration: Duration) -> Self {
        self.reveal_to(team, duration);
        self
    }

    /// Calls [`hide_from`](Self::hide_from).
    pub fn with_hiding(mut self, team: Team, duration: Duration) -> Self {
        self.hide_from(team, duration);
        self
    }

    /// Whether the two say the same to each team.
    #[cfg(feature = "replicon")]
    pub(crate) fn has_orders_of(&self, other: &Self) -> bool {
        [false, true].into_iter().all(|hides| self.teams(hides) == other.teams(hides))
    }

    fn order(&mut self, team: Team, hides: bool, duration: Duration) {
        let remaining = (duration != Duration::MAX).then_some(duration);
        let is_alike = |old: &&mut Order| {
            old.team == team && old.hides == hides && old.remaining.is_some() == remaining.is_some()
        };
        let new = Order { team, hides, remaining, is_new: true };
        match self.orders.iter_mut().find(is_alike) {
            Some(old) if old.remaining > remaining => {}
            Some(old) => *old = new,
            None => self.orders.push(new),
        }
    }

    fn count_down(&mut self, delta: Duration) {
        self.orders.retain_mut(|order| {
            let is_new = std::mem::take(&mut order.is_new);
            let Some(remaining) = order.remaining.as_mut().filter(|_| !is_new) else { return true };
            *remaining = remaining.saturating_sub(delta);
            !remaining.is_zero()
        });
    }

    fn teams(&self, hides: bool) -> TeamMask {
        self.orders.iter().filter(|order| order.hides == hides).map(|order| order.team).collect()
    }
}

/// What the orders of one target come to.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Override {
    /// With those that share their sight.
    pub revealed_to: TeamMask,
    pub hidden_from: TeamMask,
}

#[derive(Default)]
pub(crate) struct Overrides {
    by_target: HashMap<EntityIndex, (Entity, Override)>,
    /// In this update.
    pub have_changed: bool,
}

impl Overrides {
    #[inline]
    pub fn of(&self, target: &TargetState) -> Override {
        if !target.has_override {
            return Override::default();
        }
        let found = target.owner.and_then(|owner| self.by_target.get(&owner));
        found.map(|&(_, orders)| orders).unwrap_or_default()
    }
}

pub(crate) fn read_overrides(
    mut all: Query<(Entity, &mut SightOverride)>,
    mut targets: ResMut<Roster<TargetState>>,
    mut bends: ResMut<Bends>,
    mut changes: ResMut<SightChanges>,
    (spaces, teams, clock): (Res<Spaces>, Res<Teams>, Res<Clock>),
    mut warnings: Warnings,
) {
    let Overrides { by_target: overrides, have_changed } = &mut bends.overrides;
    let before = std::mem::take(overrides);
    for (entity, mut orders) in &mut all {
        if !clock.is_restoring() {
            orders.bypass_change_detection().count_down(clock.delta);
        }
        for &Order { team, .. } in &orders.orders {
            let is_valid =
                check(team.is_valid(), "a SightOverride for a team past the limit of 64", team);
            warnings.accept(entity, is_valid, "that order does nothing");
        }
        let hidden_from = orders.teams(true);
        let mut revealed_to = TeamMask::default();
        for team in orders.teams(false).iter().filter(|&team| !hidden_from.contains(team)) {
            revealed_to.0 |= teams.sharing.audience_of(team).0;
        }
        revealed_to.0 &= !hidden_from.0;
        if !orders.orders.is_empty() {
            overrides.insert(entity.index(), (entity, Override { revealed_to, hidden_from }));
        }
    }

    *have_changed = before != *overrides;
    for (index, &(entity, _)) in before.iter().chain(&*overrides) {
        let Some(target) = targets.bypass_change_detection().get_mut(entity) else { continue };
        target.has_override = overrides.contains_key(index);
        if before.get(index) != overrides.get(index) {
            changes.vacate_place(target, &spaces);
            changes.mark_target(target, &spaces);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_order_does_not_cut_a_longer_one_short() {
        let second = Duration::from_secs(1);
        let mut orders =
            SightOverride::default().with_reveal(Team(1), 2 * second).with_reveal(Team(1), second);
        let is_revealed = [(); 3].map(|()| {
            orders.count_down(second);
            orders.teams(false).contains(Team(1))
        });
        assert_eq!(is_revealed, [true, true, false]);
    }
}
