//! Finds guards whose teams are set up so that they never react.

use bevy::prelude::*;

use super::{Patience, Suspicions};
use crate::{
    knowledge::Awareness,
    placement::Roster,
    sight::{ObserverState, Sees, TargetState, Team, Teams},
    warnings::describe,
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
    for (target, body) in targets.iter().filter(|&(target, _)| !is_fellow(target)) {
        let is_player = observers.get(target).is_some() && body.team == teams.local;
        let (cause, so) = if !body.is_neutral && !has_team && !with_team.contains(target) {
            ("neither has a Team", "it never reacts. Give it a `Team(1)`")
        } else if body.is_neutral && is_player && has_meters && vision.team != body.team {
            ("the player is Neutral", "it never reacts. Remove `Neutral` from the player")
        } else if !body.is_neutral
            && has_meters
            && vision.team == body.team
            && (is_player || !with_team.contains(target))
        {
            ("both are on one team", "it never reacts. Give them different `Team`s")
        } else {
            continue;
        };
        let fault = describe("no enemies", format_args!("{target} is none, since {cause}"));
        return suspicions.raise(guard, Patience::Long, fault, so);
    }
}
