//! Warns about a child that is not on its parent's team.

use bevy::prelude::*;

use crate::{
    hearing::Hearing,
    schedule::{SightStep, Stage, is_in_use},
    sight::{Flare, Observer, Sense, Target, Team},
    space::Hierarchy,
    support::warnings::{Warnings, describe},
};

/// A child that takes part in sight or hearing, and has no `Team` of its own.
type TeamlessChild = (
    With<ChildOf>,
    Without<Team>,
    Or<(With<Observer>, With<Flare>, With<Target>, With<Sense>, With<Hearing>)>,
);

/// An entity that has just got its parent, or its part in sight or hearing.
type Joined = Or<(
    Changed<ChildOf>,
    Added<Observer>,
    Added<Flare>,
    Added<Target>,
    Added<Sense>,
    Added<Hearing>,
)>;

/// A parent whose descendants may have another team above them than before.
type EditedParent = (With<Children>, Or<(Changed<Team>, Changed<ChildOf>)>);

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        SightStep,
        check_teams_of_children
            .run_if(is_in_use::<ChildOf>)
            .in_set(Stage::Hearing)
            .ambiguous_with_all(),
    );
}

/// Teams are not inherited, so a guard's head with no `Team` would lift the player's fog.
fn check_teams_of_children(
    children: Query<Entity, TeamlessChild>,
    new_children: Query<Entity, (TeamlessChild, Joined)>,
    edited_parents: Query<Entity, EditedParent>,
    teams: Query<&Team>,
    hierarchy: Hierarchy,
    mut warnings: Warnings,
) {
    if children.is_empty() {
        return;
    }

    // A child with no `Team` is on the default team, so an ancestor on that team is no mistake.
    let team_above = |entity| {
        let nearest = hierarchy.upwards(entity).find_map(|ancestor| teams.get(ancestor).ok());
        nearest.filter(|&&team| team != Team::default())
    };
    let check = |child| {
        if let Some(team) = team_above(child) {
            const ADVICE: &str =
                "it is on team 0. Teams are not inherited: give it a `Team` of its own";
            warnings.report(child, describe("no Team, but an ancestor with one", team), ADVICE);
        }
    };

    if edited_parents.iter().any(|parent| team_above(parent).is_some()) {
        children.iter().for_each(check);
    } else {
        new_children.iter().for_each(check);
    }
}
