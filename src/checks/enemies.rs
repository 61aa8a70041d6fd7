//! Finds guards whose teams are set up so that they never react.

use bevy::prelude::*;

use super::{MOST_SUSPECTS, Patience, Suspicions};
use crate::{
    knowledge::Awareness,
    placement::Roster,
    sight::{ObserverState, Sees, TargetState, Team, Teams},
    support::warnings::describe,
};

/// Finds a guard and a target that it is surely meant to react to, in a game that has never had an enemy.
///
/// A *guard* is an observer that has meters, or whose `Sees` lists only enemies.
pub(super) fn check_enemies(
    lists: Query<(Entity, &Sees, Has<Awareness>, Has<Team>)>,
    observers: Res<Roster<ObserverState>>,
    targets: Res<Roster<TargetState>>,
    teams: Res<Teams>,
    with_team: Query<(), With<Team>>,
    mut has_had_enemy: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_had_enemy {
        return;
    }

    // The first guard stands for all of them.
    let mut guards = lists
        .iter()
        .filter(|&(_, sees, has_meters, _)| has_meters || sees.lists_only_enemies())
        .filter_map(|(guard, _, has_meters, has_team)| {
            Some((guard, observers.get(guard)?.vision, has_meters, has_team))
        });
    let Some((guard, vision, has_meters, has_team)) = guards.next() else { return };

    // A guard that waits for a body, or guards on two sides, show that the game knows about teams.
    let is_enemy = |body| vision.attention.is_enemy(vision.team, body, &teams.alliances);
    *has_had_enemy = vision.attention.has_suspects()
        || targets.members().iter().any(is_enemy)
        || guards.any(|(_, other_vision, ..)| other_vision.team != vision.team);
    if *has_had_enemy {
        return;
    }

    // The guard is meant to react to the player, or else to any target that is neither a guard nor neutral.
    let is_fellow_guard = |target| {
        let Ok((_, sees, target_has_meters, _)) = lists.get(target) else { return false };
        target_has_meters || (!has_meters && sees.lists_only_enemies())
    };
    let candidates: Vec<_> = targets
        .iter()
        .filter(|&(target, _)| !is_fellow_guard(target))
        .take(MOST_SUSPECTS)
        .collect();
    let player = candidates
        .iter()
        .find(|&&(target, body)| observers.get(target).is_some() && body.team == teams.local);
    let not_neutral = candidates.iter().find(|(_, body)| !body.is_neutral);
    let Some(&(target, body)) = player.or(not_neutral) else { return };

    let target_has_team = with_team.contains(target);
    let (cause, advice) = if body.is_neutral {
        ("it is Neutral", "it never reacts. Remove `Neutral` from the player")
    } else if !has_team && !target_has_team {
        ("neither has a Team", "it never reacts. Give it a `Team(1)`")
    } else if vision.team == body.team {
        ("both are on one team", "it never reacts. Give them different `Team`s")
    } else {
        return;
    };

    // Unless the mistake is obvious, the guard may be a unit among its own side, whose enemy is still to come.
    let is_obvious = if has_meters {
        player.is_some() || candidates.len() == 1 || !target_has_team
    } else {
        player.is_some() && !has_team && !target_has_team
    };
    let patience = if is_obvious { Patience::Long } else { Patience::VeryLong };
    let fault = describe("no enemies", format_args!("{target} is none, since {cause}"));
    suspicions.raise(guard, patience, fault, advice);
}
