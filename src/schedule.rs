//! When everything runs.

use std::time::Duration;

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor},
    platform::time::Instant,
    prelude::*,
};

use crate::{
    clock::{self, Clock, Step},
    listeners, public_resources,
};

/// Where the plugin's work sits among your own systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SightSystems {
    /// Works out who sees what, in the schedule that the plugin was given.
    ///
    /// A run condition can pause it or throttle it. Meters, flares and memories go on from where
    /// they were after a pause, and get all the time that a regular throttle skips. To count
    /// long, irregular gaps too, call [`update_sight`] yourself.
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
    run_step(world, Step::Timed);
}

/// [`update_sight`] with a delta time of your own, for turns, replays and rollback. Bevy's `Time`
/// plays no part, so the same input gives the same meters, memories and events.
///
/// Use it with [`SightlinePlugin::on_demand`](crate::SightlinePlugin::on_demand), so that nothing else
/// counts time. [`SightSnapshot`](crate::SightSnapshot) has an example.
pub fn step_sight(world: &mut World, delta: Duration) {
    run_step(world, Step::Given(delta));
}

/// False without the plugin, and during an update, which is when the handlers of its events run.
pub(crate) fn can_run_step(world: &World) -> bool {
    world.get_resource::<Schedules>().is_some_and(|all| all.contains(SightStep))
}

/// What must wait until the update that is running has ended.
#[derive(Resource)]
pub(crate) struct AfterStep(pub Box<dyn FnOnce(&mut World) + Send + Sync>);

pub(crate) fn run_step(world: &mut World, step: Step) {
    if !can_run_step(world) {
        warn_once!("`update_sight` needs `SightlinePlugin`, and cannot run inside itself.");
        return;
    }
    let started = Instant::now();
    restore_what_was_removed(world);
    world.resource_mut::<Clock>().bypass_change_detection().step = step;
    world.run_schedule(SightStep);
    if let Some(mut busy) = world.get_resource_mut::<BusyTime>() {
        busy.bypass_change_detection().0 += started.elapsed();
    }
    if let Some(AfterStep(work)) = world.remove_resource() {
        work(world);
    }
}

pub(crate) fn restore_what_was_removed(world: &mut World) {
    public_resources::restore(world);
    listeners::restore(world);
}

/// One update of the simulation.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SightStep;

/// The parts of a [`SightStep`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Clock,
    Tilemap,
    Map,
    Placement,
    Obstacles,
    Light,
    Sight,
    Fog,
    Stealth,
    /// Keeps what presentation needs of each update, since a frame can have many.
    Display,
}

/// The parts of [`SightSystems::Present`], in order.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presentation {
    Restore,
    Fade,
    Draw,
    Tint,
}

/// Real time spent in sight updates since it was last taken. It is measured only while present.
#[derive(Resource, Default)]
pub(crate) struct BusyTime(pub Duration);

pub(crate) fn configure(app: &mut App, schedule: Option<InternedScheduleLabel>) {
    let mut step = Schedule::new(SightStep);
    step.set_executor(SingleThreadedExecutor::new());
    step.configure_sets((Stage::Clock, Stage::Tilemap, Stage::Map).chain());
    // From here commands wait for the end, so that an event's handler finds everything up to date.
    let stages = (
        Stage::Map,
        Stage::Placement,
        Stage::Obstacles,
        Stage::Light,
        Stage::Sight,
        Stage::Fog,
        Stage::Stealth,
        Stage::Display,
    );
    step.configure_sets(stages.chain_ignore_deferred());
    step.add_systems(clock::advance.in_set(Stage::Clock));
    app.add_schedule(step).init_resource::<Clock>();

    if let Some(schedule) = schedule {
        app.add_systems(
            schedule,
            (
                update_sight.in_set(SightSystems::Simulate),
                clock::note_skipped_time.after_ignore_deferred(SightSystems::Simulate),
            ),
        );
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
            (Presentation::Restore, Presentation::Fade, Presentation::Draw, Presentation::Tint)
                .chain_ignore_deferred()
                .in_set(SightSystems::Present),
        ),
    )
    .add_systems(
        PostUpdate,
        restore_what_was_removed.in_set(Presentation::Restore).ambiguous_with_all(),
    );
}
