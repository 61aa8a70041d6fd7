//! When everything runs.

use std::time::Duration;

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor},
    platform::time::Instant,
    prelude::*,
};

/// Where the plugin's work sits among your own systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SightSystems {
    /// Works out who sees what, in the schedule that the plugin was given.
    Simulate,
    /// Brings tints, hiding and all else that is drawn up to date, in `PostUpdate`.
    #[cfg(any(feature = "tilemap", feature = "render"))]
    Present,
}

/// Updates sight, fog and stealth now, and triggers their events.
///
/// The plugin does this once a frame. A turn-based game can also do it between its own systems,
/// or call it with a `World`, as often as it likes:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// # fn move_player() {}
/// # fn move_monsters() {}
/// # let mut app = App::new();
/// app.add_systems(Update, (move_player, update_sight, move_monsters).chain());
/// ```
///
/// The plugin's own update still runs, unless it is [`on_demand`](crate::SightlinePlugin::on_demand).
/// So read the tiles that entered, left or were newly explored straight after this one.
pub fn update_sight(world: &mut World) {
    let started = Instant::now();
    let now = world.get_resource::<Time>().map_or(Duration::ZERO, Time::elapsed);
    if let Some(mut clock) = world.get_resource_mut::<Clock>() {
        clock.bypass_change_detection().advance_to(now);
    }
    match world.try_run_schedule(SightStep) {
        Ok(()) => world.resource_mut::<Clock>().bypass_change_detection().busy += started.elapsed(),
        Err(_) => {
            warn_once!("`update_sight` needs `SightlinePlugin`, and cannot run inside itself.")
        }
    }
}

/// One update of the simulation.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SightStep;

/// The parts of a [`SightStep`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    #[cfg(feature = "tilemap")]
    Tilemap,
    Map,
    Sight,
    Fog,
    Stealth,
}

/// The parts of [`SightSystems::Present`], in order.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presentation {
    Fade,
    Draw,
    Tint,
}

/// Game time as the simulation sees it, so that several updates in a frame count its time once.
#[derive(Resource, Default)]
pub(crate) struct Clock {
    pub now: Duration,
    pub delta: Duration,
    /// Real time spent updating since the diagnostics last took it.
    pub busy: Duration,
}

impl Clock {
    fn advance_to(&mut self, now: Duration) {
        // Fixed time lags frame time, and both may drive updates.
        self.delta = now.saturating_sub(self.now);
        self.now += self.delta;
    }
}

pub(crate) fn configure(app: &mut App, schedule: Option<InternedScheduleLabel>) {
    let mut step = Schedule::new(SightStep);
    step.set_executor(SingleThreadedExecutor::new());
    // Commands wait for the end, so that an event's handler finds everything up to date.
    step.configure_sets(
        (Stage::Map, Stage::Sight, Stage::Fog, Stage::Stealth).chain_ignore_deferred(),
    );
    #[cfg(feature = "tilemap")]
    step.configure_sets(Stage::Tilemap.before(Stage::Map));
    app.add_schedule(step).init_resource::<Clock>();

    if let Some(schedule) = schedule {
        app.add_systems(schedule, update_sight.in_set(SightSystems::Simulate));
    }
    app.configure_sets(PostUpdate, SightSystems::Simulate.after(TransformSystems::Propagate));

    #[cfg(any(feature = "tilemap", feature = "render"))]
    app.configure_sets(
        PostUpdate,
        (
            SightSystems::Present
                .after(SightSystems::Simulate)
                .after(TransformSystems::Propagate)
                .before(bevy::asset::AssetEventSystems)
                .before(bevy::camera::visibility::VisibilitySystems::CheckVisibility)
                .after(bevy::camera::visibility::VisibilitySystems::VisibilityPropagate),
            (Presentation::Fade, Presentation::Draw, Presentation::Tint)
                .chain_ignore_deferred()
                .in_set(SightSystems::Present),
        ),
    );
}
