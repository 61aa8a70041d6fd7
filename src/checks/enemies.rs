//! Finds guards whose teams are set up so that they never react.

use bevy::prelude::*;

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    knowledge::Awareness,
    placement::Roster,
    sight::{ObserverState, Sees, TargetState, Team, Teams},
    support::warnings::describe,
};

/// Finds a guard beside someone whom it is surely meant to react to, in a game that has never had an enemy.
pub(super) fn check_enemies(
    guards: Query<(Entity, &Sees, Has<Awareness>, Has<Team>)>,
    (observers, targets): (Res<Roster<ObserverState>>, Res<Roster<TargetState>>),
    (teams, with_team): (Res<Teams>, Query<(), With<Team>>),
    mut has_had_enemy: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_had_enemy {
        return;
    }
    let watchful =
        guards.iter().filter(|(_, sees, has_meters, _)| sees.lists_only_enemies() || *has_meters);
    let mut watchful = watchful.filter_map(|(guard, _, has_meters, has_team)| {
        Some((guard, observers.get(guard)?.vision, has_meters, has_team))
    });
    let Some((guard, vision, has_meters, has_team)) = watchful.next() else { return };
    let is_enemy = |body| vision.attention.is_enemy(vision.team, body, &teams.alliances);
    // A guard that waits for a body, or guards on two sides, show that the game knows about teams.
    *has_had_enemy = vision.attention.has_suspects()
        || targets.members().iter().any(is_enemy)
        || watchful.any(|(_, other, ..)| other.team != vision.team);
    if *has_had_enemy {
        return;
    }

    let is_fellow = |target| {
        guards
            .get(target)
            .is_ok_and(|(_, sees, meters, _)| meters || !has_meters && sees.lists_only_enemies())
    };
    let others: Vec<_> =
        targets.iter().filter(|&(target, _)| !is_fellow(target)).take(MOST_SUSPECTS).collect();
    let is_player = |&&(target, body): &&(Entity, &TargetState)| {
        observers.get(target).is_some() && body.team == teams.local
    };
    let player = others.iter().find(is_player);
    let Some(&(target, body)) = player.or(others.iter().find(|(_, body)| !body.is_neutral)) else {
        return;
    };

    let (cause, so) = if body.is_neutral {
        ("it is Neutral", "it never reacts. Remove `Neutral` from the player")
    } else if !has_team && !with_team.contains(target) {
        ("neither has a Team", "it never reacts. Give it a `Team(1)`")
    } else if vision.team == body.team {
        ("both are on one team", "it never reacts. Give them different `Team`s")
    } else {
        return;
    };
    // Otherwise it may be a unit with its own side around it, and the enemy may be still to come.
    let is_plain = match has_meters {
        true => player.is_some() || others.len() == 1 || !with_team.contains(target),
        false => player.is_some() && !has_team && !with_team.contains(target),
    };
    let fault = describe("no enemies", format_args!("{target} is none, since {cause}"));
    suspicions.raise(guard, if is_plain { Patience::Long } else { Patience::VeryLong }, fault, so);
}
