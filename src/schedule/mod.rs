//! Decides when everything runs.
//!
//! The simulation is a schedule of its own, [`SightStep`], with one [`Stage`] after another. One exclusive
//! system runs it, so a game can update sight in any schedule, and any number of times a frame.
//!
//! `presentation.rs` has the schedule for all that is drawn, which runs once a frame. `clock.rs` decides how much
//! time an update counts, `in_use.rs` skips unused features, and `diagnostics.rs` times the stages.

pub(crate) mod clock;
pub(crate) mod diagnostics;
mod in_use;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod presentation;

use std::time::Duration;

use bevy::{
    app::MainScheduleOrder,
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};

pub(crate) use in_use::is_in_use;
#[cfg(any(feature = "tilemap", feature = "render"))]
pub(crate) use presentation::{PresentStep, Presentation};

use crate::{
    changes,
    schedule::{
        clock::{Clock, SightClock, Step},
        diagnostics::{Part, Stopwatch},
    },
    support::public_resources,
};

/// Where the plugin's work sits among your own systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SightSystems {
    /// Works out who sees what, in the schedule that the plugin was given.
    ///
    /// A run condition on it is a pause: meters, flares and memories go on from where they were.
    /// To update less often with no loss of time, run [`update_sight`] on a timer instead.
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
    run_step(world, Step::OnDemand);
}

fn update_on_schedule(world: &mut World) {
    run_step(world, Step::Scheduled);
}

/// [`update_sight`] with a delta time of your own, for turns, replays and rollback. Bevy's `Time`
/// plays no part, so the same input gives the same meters, memories and events.
///
/// Use it with [`SightlinePlugin::on_demand`](crate::SightlinePlugin::on_demand), so that nothing else
/// counts time. [`SightSnapshot`](crate::SightSnapshot) has an example.
pub fn step_sight(world: &mut World, delta: Duration) {
    run_step(world, Step::Given(delta));
}

/// Whether an update can start now.
///
/// It cannot without the plugin. Nor can it during another update, such as in an event's handler, because
/// Bevy takes a schedule out of `Schedules` while it runs.
pub(crate) fn can_run_step(world: &World) -> bool {
    world.contains_resource::<Clock>()
        && world.get_resource::<Schedules>().is_some_and(|all| all.contains(SightStep))
}

/// Work that must wait until the running update has ended.
#[derive(Resource)]
pub(crate) struct AfterStep(pub Box<dyn FnOnce(&mut World) + Send + Sync>);

/// Runs one update of the simulation.
pub(crate) fn run_step(world: &mut World, step: Step) {
    if !can_run_step(world) {
        warn_once!("`update_sight` needs `SightlinePlugin`, and cannot run inside itself.");
        return;
    }

    Stopwatch::start(world);
    public_resources::restore(world);
    changes::begin_update(world);
    world.resource_mut::<Clock>().step = step;
    world.run_schedule(SightStep);
    Stopwatch::stop(world, Part::Events);

    if let Some(AfterStep(work)) = world.remove_resource() {
        work(world);
    }
}

/// Runs after `Last`, so that it misses nothing that the game does in a frame.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EndOfFrame;

/// Makes `schedule` the next to run after one of Bevy's, also if it had another place before.
pub(crate) fn run_after(app: &mut App, earlier: impl ScheduleLabel, schedule: impl ScheduleLabel) {
    let schedule = schedule.intern();
    let world = app.world_mut();
    world.resource_mut::<Schedules>().entry(schedule).set_executor(SingleThreadedExecutor::new());
    if let Some(mut order) = world.get_resource_mut::<MainScheduleOrder>() {
        order.labels.retain(|&label| label != schedule);
        order.insert_after(earlier, schedule);
    }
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
    Views,
    Detection,
    Hearing,
    Fog,
    Stealth,
    /// Keeps what presentation needs of each update, since a frame can have many.
    Display,
}

/// Sets up the plugin's schedules. `schedule` is the one in which it updates by itself, if any.
pub(crate) fn configure(app: &mut App, schedule: Option<InternedScheduleLabel>) {
    // The diagnostics plugin may have made the schedule already.
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    let step = schedules.entry(SightStep);
    step.set_executor(SingleThreadedExecutor::new());

    // These stages insert components that the next one reads, so their commands are applied at once.
    step.configure_sets((Stage::Clock, Stage::Tilemap, Stage::Map).chain());

    // From here commands wait for the end, so that an event's handler finds everything up to date.
    let stages = (
        Stage::Map,
        Stage::Placement,
        Stage::Obstacles,
        Stage::Light,
        Stage::Views,
        Stage::Detection,
        Stage::Hearing,
        Stage::Fog,
        Stage::Stealth,
        Stage::Display,
    );
    step.configure_sets(stages.chain_ignore_deferred());

    step.add_systems(clock::advance.in_set(Stage::Clock));
    app.init_resource::<Clock>();
    public_resources::init::<Time<SightClock>>(app);

    run_after(app, Last, EndOfFrame);
    app.add_systems(EndOfFrame, clock::skip_paused_frame.ambiguous_with_all());

    if let Some(schedule) = schedule {
        app.world_mut().resource_mut::<Clock>().schedule = Some(schedule);
        app.add_systems(schedule, update_on_schedule.in_set(SightSystems::Simulate));
    }
    app.configure_sets(PostUpdate, SightSystems::Simulate.after(TransformSystems::Propagate));

    #[cfg(any(feature = "tilemap", feature = "render"))]
    presentation::configure(app);
}
