//! Shows an area to a team for a time. To the rest of sight, a flare is one more observer.

use std::time::Duration;

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::Observer;
use crate::{placement::Placement, schedule::clock::Clock, sight::Target, space::Length};

/// Shows an area to a team for a time. It sees tiles and targets like an
/// observer, whatever the light and haze.
///
/// Give it an entity of its own, which despawns when the time is up. On an observer it takes the
/// place of that observer's sight, and there or on a target only the component is removed.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::Flare;
/// # fn flare(mut commands: Commands) {
/// commands.spawn((Flare::new(5.5, Duration::from_secs(3)), Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Placement, FlarePhase)]
#[component(on_insert = relight)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub struct Flare {
    /// How far it reaches.
    pub range: Length,
    /// The game time that it has left.
    pub remaining: Duration,
    /// Whether walls cast shadows in it. By default they do not.
    pub blocked_by_walls: bool,
}

impl Default for Flare {
    /// 8.5 tiles, for a second.
    fn default() -> Self {
        Self::new(8.5, Duration::from_secs(1))
    }
}

impl Flare {
    /// Shows everything within `range`, for at least one update.
    pub fn new(range: impl Into<Length>, duration: Duration) -> Self {
        Self { range: range.into(), remaining: duration, blocked_by_walls: false }
    }

    /// Sets [`blocked_by_walls`](Self::blocked_by_walls).
    pub fn with_blocked_by_walls(self, blocked_by_walls: bool) -> Self {
        Self { blocked_by_walls, ..self }
    }
}

/// How far a [`Flare`] has burnt.
#[derive(Component, Clone, Copy, Default, PartialEq, Eq)]
#[component(clone_behavior = Ignore)]
pub(crate) enum FlarePhase {
    /// It was inserted since the last update, and gets one update however short it is.
    #[default]
    Inserted,
    Burning,
    /// Its time is up, and it goes at the end of this update.
    Spent,
}

/// The `on_insert` hook of [`Flare`]. A flare that replaces another starts anew.
fn relight(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut phase) = world.get_mut(context.entity) {
        *phase = FlarePhase::Inserted;
    }
}

/// Takes the time of this update off each flare, and removes those that have none left.
pub(crate) fn count_down_flares(
    clock: Res<Clock>,
    mut flares: Query<(Entity, &mut Flare, &mut FlarePhase)>,
    lasting: Query<(), Or<(With<Observer>, With<Target>)>>,
    mut commands: Commands,
) {
    for (entity, mut flare, mut phase) in &mut flares {
        let is_new = *phase == FlarePhase::Inserted;
        if !is_new {
            flare.bypass_change_detection().remaining = flare.remaining.saturating_sub(clock.delta);
        }
        if is_new || !flare.remaining.is_zero() {
            phase.set_if_neq(FlarePhase::Burning);
            continue;
        }
        *phase = FlarePhase::Spent;

        if lasting.contains(entity) {
            commands.entity(entity).try_remove::<(Flare, FlarePhase)>();
        } else {
            commands.entity(entity).try_despawn();
        }
    }
}
