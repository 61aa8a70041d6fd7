use std::time::Duration;

use bevy::prelude::*;

use super::{Length, Observer, Target};
use crate::{clock::Clock, map::Placement};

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
#[reflect(Component)]
#[require(Placement)]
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

/// Whether a flare's time is up. One that has just come gets its first update regardless.
pub(super) fn is_spent(flare: &Ref<Flare>) -> bool {
    flare.remaining.is_zero() && !flare.is_added()
}

pub(super) fn count_down(
    clock: Res<Clock>,
    mut flares: Query<(Entity, &mut Flare, &mut Placement, Has<Observer>, Has<Target>)>,
    mut commands: Commands,
) {
    for (entity, mut flare, place, is_observer, is_target) in &mut flares {
        if flare.is_added() {
            continue;
        }
        let remaining = flare.remaining.saturating_sub(clock.delta);
        flare.bypass_change_detection().remaining = remaining;
        if remaining.is_zero() {
            Placement::reread(place);
            if is_observer || is_target {
                commands.entity(entity).try_remove::<Flare>();
            } else {
                commands.entity(entity).try_despawn();
            }
        }
    }
}
