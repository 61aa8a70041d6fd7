//! Reveals a target to some teams, or hides it from them.

use std::time::Duration;

use bevy::{ecs::entity::EntityIndex, platform::collections::HashMap, prelude::*};

use super::Bends;
use crate::{
    placement::Roster,
    schedule::clock::Clock,
    sight::{SightChanges, Target, TargetState, Team, TeamMask, Teams, sharing::Sharing},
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

/// One reveal or one hiding, for one team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_sightline::sight_override"]
pub(crate) struct Order {
    pub team: Team,
    pub hides: bool,
    /// The time that is left. With `None` the order never ends.
    pub remaining: Option<Duration>,
    /// No update has applied the order yet. Each order lasts for one update, however short it is.
    pub is_new: bool,
}

impl SightOverride {
    /// Reveals the target to a team for at least this long.
    pub fn reveal_to(&mut self, team: Team, duration: Duration) {
        self.order(team, false, duration);
    }

    /// Hides the target from a team for at least this long.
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

    /// Whether both reveal to the same teams and hide from the same teams, for however long.
    #[cfg(feature = "replicon")]
    pub(crate) fn has_orders_of(&self, other: &Self) -> bool {
        self.revealed_to() == other.revealed_to() && self.hidden_from() == other.hidden_from()
    }

    /// Adds an order. It replaces one of the same kind, unless that one lasts longer.
    fn order(&mut self, team: Team, hides: bool, duration: Duration) {
        let remaining = if duration == Duration::MAX { None } else { Some(duration) };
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
            if order.is_new {
                order.is_new = false;
                return true;
            }
            let Some(remaining) = &mut order.remaining else { return true };
            *remaining = remaining.saturating_sub(delta);
            !remaining.is_zero()
        });
    }

    fn revealed_to(&self) -> TeamMask {
        self.orders.iter().filter(|order| !order.hides).map(|order| order.team).collect()
    }

    fn hidden_from(&self) -> TeamMask {
        self.orders.iter().filter(|order| order.hides).map(|order| order.team).collect()
    }

    /// Works out what the orders come to. Hiding wins over any reveal.
    fn resolve(&self, sharing: &Sharing) -> Override {
        let hidden_from = self.hidden_from();
        let mut revealed_to = TeamMask::default();
        for team in self.revealed_to().iter() {
            if !hidden_from.contains(team) {
                revealed_to.0 |= sharing.audience_of(team).0;
            }
        }
        revealed_to.0 &= !hidden_from.0;
        Override { revealed_to, hidden_from }
    }
}

/// What the orders of one target come to.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Override {
    /// The teams that the orders name, and the teams that share their sight.
    pub revealed_to: TeamMask,
    pub hidden_from: TeamMask,
}

/// The [`Override`] of each target that has orders.
#[derive(Default)]
pub(crate) struct Overrides {
    by_target: HashMap<EntityIndex, (Entity, Override)>,
    /// Any override came, went or changed in this update.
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

/// Counts the orders down, and marks the targets whose override has changed.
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
        if !orders.orders.is_empty() {
            overrides.insert(entity.index(), (entity, orders.resolve(&teams.sharing)));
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
            orders.revealed_to().contains(Team(1))
        });
        assert_eq!(is_revealed, [true, true, false]);
    }

    #[test]
    fn a_reveal_reaches_allies_unless_the_target_is_hidden_from_them() {
        let mut alliances = crate::sight::Alliances::default();
        alliances.set(Team(0), Team(1), true);
        alliances.set(Team(0), Team(2), true);
        let orders = SightOverride::default()
            .with_reveal(Team(0), Duration::MAX)
            .with_hiding(Team(2), Duration::MAX);

        let resolved = orders.resolve(&Sharing::new(&alliances, &default()));
        assert_eq!(resolved.revealed_to, TeamMask(0b011));
        assert_eq!(resolved.hidden_from, TeamMask(0b100));
    }
}
