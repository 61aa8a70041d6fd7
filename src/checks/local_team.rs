//! Finds a screen on which nothing can ever show.

use bevy::prelude::*;

use super::{Patience, Suspicions};
use crate::{
    display::{FogOfWar, Onlookers},
    knowledge::Explored,
    sight::{Flare, LocalTeam, Observer, SeenBy, Sees, Team, Teams},
    space::Spaces,
    support::warnings::describe,
};

/// Finds a game that shows the view of a team which has never had an observer.
pub(super) fn check_local_team(
    observers: Query<(Entity, Option<&Team>, Has<Sees>), Or<(With<Observer>, With<Flare>)>>,
    local: Res<LocalTeam>,
    teams: Res<Teams>,
    onlookers: Res<Onlookers>,
    fogs: Query<(Entity, &FogOfWar)>,
    explored: Res<Explored>,
    spaces: Res<Spaces>,
    targets: Query<(), With<SeenBy>>,
    cameras: Query<(), With<Camera>>,
    #[cfg(feature = "render")] hidden: Query<(), With<crate::render::HideWhenUnseen>>,
    mut has_had_view: Local<bool>,
    mut suspicions: Suspicions,
) {
    if *has_had_view {
        return;
    }

    let sees_for_local_team = |team: Option<&Team>| {
        teams.sharing.sources_of(local.0).contains(team.copied().unwrap_or_default())
    };
    let has_fog_lifted = || {
        let mut known =
            spaces.iter().filter_map(|(_, space)| explored.cells_of(&space.key, local.0));
        known.any(|cells| !cells.explored.is_empty())
    };
    let shows_several_teams = onlookers.teams.0.count_ones() > 1;
    *has_had_view = shows_several_teams
        || observers.iter().any(|(_, team, _)| sees_for_local_team(team))
        || teams.sharing.seeing_all.contains(local.0)
        || has_fog_lifted();
    if *has_had_view {
        return;
    }

    // That is a mistake only if the game uses the view of the local team.
    let fog = fogs.iter().find(|&(holder, fog)| fog.enabled && spaces.held_by(holder).is_some());
    #[cfg(feature = "render")]
    let hides_entities = !hidden.is_empty();
    #[cfg(not(feature = "render"))]
    let hides_entities = false;
    // With a screen, and with no list on any observer, only `Visible` is left for the game to read.
    let reads_visible = !cameras.is_empty()
        && !targets.is_empty()
        && observers.iter().all(|(.., has_list)| !has_list);

    if let Some((observer, team, _)) = observers.iter().next() {
        if fog.is_some() || hides_entities || reads_visible {
            let teams = format_args!("{:?}, not {:?}", team.copied().unwrap_or_default(), local.0);
            let fault = describe("another team than the LocalTeam, as every observer has", teams);
            const ADVICE: &str = "nothing is `Visible` and no fog lifts. Put the player's `Observer` on the \
                    local team, or set `LocalTeam`";
            suspicions.raise(observer, Patience::Long, fault, ADVICE);
        }
    } else if let Some((holder, _)) = fog {
        let fault = describe("a FogOfWar, but there has never been an Observer", local.0);
        const ADVICE: &str = "all stays dark. Put `bevy_sightline::Observer` on the player";
        suspicions.raise(holder, Patience::Long, fault, ADVICE);
    }
}
