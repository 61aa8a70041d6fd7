//! The schedule that brings all that is drawn up to date, once a frame.

use bevy::{
    asset::AssetEventSystems,
    camera::{CameraUpdateSystems, visibility::VisibilitySystems},
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};

use super::{
    SightSystems,
    diagnostics::{Part, Stopwatch},
};
use crate::support::public_resources;

/// The presentation of one frame.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PresentStep;

/// The parts of a [`PresentStep`], in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presentation {
    Viewer,
    Fade,
    Draw,
    Tint,
}

pub(super) fn configure(app: &mut App) {
    let mut schedules = app.world_mut().resource_mut::<Schedules>();
    let step = schedules.entry(PresentStep);
    step.set_executor(SingleThreadedExecutor::new());
    step.configure_sets(
        (Presentation::Viewer, Presentation::Fade, Presentation::Draw, Presentation::Tint)
            .chain_ignore_deferred(),
    );

    app.add_systems(PostUpdate, present.in_set(SightSystems::Present).ambiguous_with_all());
    // Hiding must come after Bevy has propagated visibility, and before it checks what each camera sees.
    app.configure_sets(
        PostUpdate,
        SightSystems::Present
            .after(SightSystems::Simulate)
            .after(TransformSystems::Propagate)
            .after(CameraUpdateSystems)
            .after(VisibilitySystems::VisibilityPropagate)
            .before(AssetEventSystems)
            .before(VisibilitySystems::CheckVisibility),
    );
}

fn present(world: &mut World) {
    Stopwatch::start(world);
    public_resources::restore(world);
    world.run_schedule(PresentStep);
    Stopwatch::stop(world, Part::Tints);
}
