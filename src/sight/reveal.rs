use std::time::Duration;

use bevy::prelude::*;

use super::{Length, Observer, Target};
use crate::{map::Place, schedule::Clock};

/// Shows an area to a team for a time, as a flare does. It sees tiles and targets like an
/// observer, whatever the light and haze.
///
/// Give it an entity of its own, which despawns when the time is up. On an observer it takes the
/// place of that observer's sight, and there or on a target only the component is removed.
///
/// ```
/// # use std::time::Duration;
/// # use bevy::prelude::*;
/// # use bevy_sightline::Reveal;
/// # fn flare(mut commands: Commands) {
/// commands.spawn((Reveal::new(5.5, Duration::from_secs(3)), Transform::from_xyz(64.0, 32.0, 0.0)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Place)]
#[non_exhaustive]
pub struct Reveal {
    /// How far it reaches.
    pub radius: Length,
    /// The game time that it has left.
    pub remaining: Duration,
    /// Whether walls cast shadows in it. By default they do not.
    pub blocked_by_walls: bool,
}

impl Reveal {
    /// Shows everything within `radius`, for at least one update.
    pub fn new(radius: impl Into<Length>, duration: Duration) -> Self {
        Self { radius: radius.into(), remaining: duration, blocked_by_walls: false }
    }

    /// Sets [`blocked_by_walls`](Self::blocked_by_walls).
    pub fn blocked_by_walls(self) -> Self {
        Self { blocked_by_walls: true, ..self }
    }
}

/// Whether a reveal's time is up. One that has just come gets its first update regardless.
pub(super) fn is_spent(reveal: &Ref<Reveal>) -> bool {
    reveal.remaining.is_zero() && !reveal.is_added()
}

pub(super) fn count_down(
    clock: Res<Clock>,
    mut reveals: Query<(Entity, &mut Reveal, &mut Place, Has<Observer>, Has<Target>)>,
    mut commands: Commands,
) {
    for (entity, mut reveal, place, is_observer, is_target) in &mut reveals {
        if reveal.is_added() {
            continue;
        }
        let remaining = reveal.remaining.saturating_sub(clock.delta);
        reveal.bypass_change_detection().remaining = remaining;
        if remaining.is_zero() {
            Place::reread(place);
            if is_observer || is_target {
                commands.entity(entity).try_remove::<Reveal>();
            } else {
                commands.entity(entity).try_despawn();
            }
        }
    }
}
