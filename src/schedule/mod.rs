//! When everything runs.

pub(crate) mod clock;
pub(crate) mod diagnostics;

use std::time::Duration;

use bevy::{
    app::MainScheduleOrder,
    ecs::{
        archetype::Archetypes,
        component::Components,
        schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor},
    },
    prelude::*,
};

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

/// False without the plugin, and during an update, which is when the handlers of its events run.
pub(crate) fn can_run_step(world: &World) -> bool {
    world.contains_resource::<Clock>()
        && world.get_resource::<Schedules>().is_some_and(|all| all.contains(SightStep))
}

/// What must wait until the update that is running has ended.
#[derive(Resource)]
pub(crate) struct AfterStep(pub Box<dyn FnOnce(&mut World) + Send + Sync>);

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

/// A run condition that holds from when any component of `B` is first spawned.
///
/// So a feature that a game does not use runs no system, and one that it has used can still clean up.
pub(crate) fn is_in_use<B: Bundle>(
    archetypes: &Archetypes,
    components: &Components,
    mut usage: Local<Usage>,
) -> bool {
    // A component cannot be new unless an archetype is.
    if !usage.is_in_use
        && std::mem::replace(&mut usage.archetype_count, archetypes.len()) != archetypes.len()
    {
        let mut ids = B::get_component_ids(components).flatten();
        usage.is_in_use = ids.any(|id| archetypes.component_index().contains_key(&id));
    }
    usage.is_in_use
}

#[derive(Default)]
pub(crate) struct Usage {
    is_in_use: bool,
    archetype_count: usize,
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

/// The presentation of one frame.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PresentStep;

/// The parts of a [`PresentStep`], in order.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presentation {
    Viewer,
    Fade,
    Draw,
    Tint,
}

pub(crate) fn configure(app: &mut App, schedule: Option<InternedScheduleLabel>) {
    // The diagnostics may have added to it already.
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    let step = schedules.entry(SightStep);
    step.set_executor(SingleThreadedExecutor::new());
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
    configure_presentation(app);
}

#[cfg(any(feature = "tilemap", feature = "render"))]
fn configure_presentation(app: &mut App) {
    use bevy::camera::{CameraUpdateSystems, visibility::VisibilitySystems};

    let present = |world: &mut World| {
        Stopwatch::start(world);
        public_resources::restore(world);
        world.run_schedule(PresentStep);
        Stopwatch::stop(world, Part::Tints);
    };
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    let step = schedules.entry(PresentStep);
    step.set_executor(SingleThreadedExecutor::new());
    step.configure_sets(
        (Presentation::Viewer, Presentation::Fade, Presentation::Draw, Presentation::Tint)
            .chain_ignore_deferred(),
    );
    app.add_systems(PostUpdate, present.in_set(SightSystems::Present).ambiguous_with_all())
        .configure_sets(
            PostUpdate,
            SightSystems::Present
                .after(SightSystems::Simulate)
                .after(TransformSystems::Propagate)
                .after(CameraUpdateSystems)
                .after(VisibilitySystems::VisibilityPropagate)
                .before(bevy::asset::AssetEventSystems)
                .before(VisibilitySystems::CheckVisibility),
        );
}
