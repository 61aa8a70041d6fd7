//! Finds components that do nothing without another one.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryFilter, system::SystemParam},
    prelude::*,
};

use super::{MOST_SUSPECTS, Patience, Suspicions};
#[cfg(feature = "render")]
use crate::{display::SightMask, render::DrawCone};
use crate::{
    hearing::Hearing,
    knowledge::Awareness,
    light::LightSource,
    perception::Perception,
    sight::{
        Concealment, Conspicuous, ExactSight, Flare, Observer, Sees, Sense, Target, TargetRadius,
        Team, TeamMask,
    },
    space::{SpaceId, Spaces},
    support::warnings::describe,
};

/// Finds the entities that got a `C` while they matched the filter `Lacks`, and that still match it.
///
/// An entity that loses its `Observer` later, as a stunned guard may, is no mistake.
#[derive(SystemParam)]
pub(super) struct Lonely<'w, 's, C: Component, Lacks: QueryFilter + 'static> {
    all: Query<'w, 's, (Entity, Ref<'static, C>), Lacks>,
    suspects: Local<'s, Vec<Entity>>,
}

impl<C: Component, Lacks: QueryFilter> Lonely<'_, '_, C, Lacks> {
    fn check(&mut self, fault: &'static str, advice: &str, suspicions: &mut Suspicions) {
        self.suspects.retain(|&entity| self.all.contains(entity));

        let new = self.all.iter().filter(|(_, component)| component.is_added());
        let room = MOST_SUSPECTS - self.suspects.len();
        self.suspects.extend(new.map(|(entity, _)| entity).take(room));

        for &entity in self.suspects.iter() {
            suspicions.raise(entity, Patience::Long, describe(fault, ShortName::of::<C>()), advice);
        }
    }
}

/// An entity that cannot see.
type Eyeless = (Without<Observer>, Without<Flare>);

/// An entity with nothing that a `Perception` applies to.
type Senseless = (Eyeless, Without<Hearing>, Without<Sense>, Without<LightSource>);

pub(super) fn check_companions(
    mut meters: Lonely<Awareness, (Eyeless, Without<Hearing>)>,
    mut lists: Lonely<Sees, (Eyeless, Without<Awareness>)>,
    mut exact: Lonely<ExactSight, Eyeless>,
    mut perceptions: Lonely<Perception, Senseless>,
    #[cfg(feature = "render")] mut cones: Lonely<DrawCone, Eyeless>,
    mut concealed: Lonely<Concealment, Without<Target>>,
    mut conspicuous: Lonely<Conspicuous, Without<Target>>,
    mut radii: Lonely<TargetRadius, Without<Target>>,
    mut suspicions: Suspicions,
) {
    // These components share one fault, since an entity often has several of them and one warning is enough.
    const NO_OBSERVER: &str = "a component that needs an Observer, but no Observer";
    const ADD_OBSERVER: &str =
        "that does nothing. Put `Observer` on the same entity, and not on its parent or child";
    meters.check(NO_OBSERVER, ADD_OBSERVER, &mut suspicions);
    lists.check(NO_OBSERVER, ADD_OBSERVER, &mut suspicions);
    exact.check(NO_OBSERVER, ADD_OBSERVER, &mut suspicions);
    perceptions.check(NO_OBSERVER, ADD_OBSERVER, &mut suspicions);
    #[cfg(feature = "render")]
    cones.check(NO_OBSERVER, ADD_OBSERVER, &mut suspicions);

    const NO_TARGET: &str = "a component that needs a Target, but no Target";
    const ADD_TARGET: &str = "that does nothing. Put `Target` on the same entity";
    concealed.check(NO_TARGET, ADD_TARGET, &mut suspicions);
    conspicuous.check(NO_TARGET, ADD_TARGET, &mut suspicions);
    radii.check(NO_TARGET, ADD_TARGET, &mut suspicions);
}

/// An entity whose view is drawn.
#[cfg(feature = "render")]
type DrawsView = Or<(With<DrawCone>, With<SightMask>)>;
/// Nothing is drawn without the `render` feature, so this matches no entity.
#[cfg(not(feature = "render"))]
type DrawsView = (With<Observer>, Without<Observer>);

/// Finds a game that looks for targets, and has never had one.
///
/// A game may rightly have no targets if it wants only fog or drawn views.
pub(super) fn check_any_target(
    targets: Query<(), (With<Target>, Allow<Disabled>)>,
    seekers: Query<(Entity, Has<Awareness>), Or<((With<Observer>, With<Sees>), With<Sense>)>>,
    teams: Query<Option<&Team>, Or<(With<Team>, With<Observer>)>>,
    observers: Query<Entity, With<Observer>>,
    drawn_views: Query<(), DrawsView>,
    spaces: Res<Spaces>,
    mut has_had_target: Local<bool>,
    mut suspicions: Suspicions,
) {
    *has_had_target |= !targets.is_empty();
    if *has_had_target {
        return;
    }

    // With no map and no drawn view, an observer can be there only to find targets.
    let has_no_other_use = spaces.contains(SpaceId::OPEN_GROUND) && drawn_views.is_empty();
    let (seeker, has_meters) = if let Some(seeker) = seekers.iter().next() {
        seeker
    } else if has_no_other_use && let Some(observer) = observers.iter().next() {
        (observer, false)
    } else {
        return;
    };

    // Towers may wait for their first wave. A guard with a meter, or a second side, has someone there already.
    let sides: TeamMask = teams.iter().map(|team| team.copied().unwrap_or_default()).collect();
    let is_obvious = has_meters || has_no_other_use || sides.iter().count() > 1;
    let patience = if is_obvious { Patience::Long } else { Patience::VeryLong };

    let fault = describe("nothing to find", format_args!("no entity has ever had a Target"));
    const ADVICE: &str = "nothing is seen. Put `Target` on what can be seen";
    suspicions.raise(seeker, patience, fault, ADVICE);
}
