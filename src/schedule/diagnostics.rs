//! Measures how long each part of the plugin takes.
//!
//! One stopwatch is read between the stages, and each reading adds the time since the last to one [`Part`].

use std::time::Duration;

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    platform::time::Instant,
    prelude::*,
};

use crate::schedule::{SightStep, Stage};

/// Reports the time that [`SightlinePlugin`](crate::SightlinePlugin) takes to Bevy's diagnostics.
///
/// All times are milliseconds in one frame. To see where they go, log them:
///
/// ```
/// # use bevy::{diagnostic::LogDiagnosticsPlugin, prelude::*};
/// # use bevy_sightline::SightDiagnosticsPlugin;
/// # let mut app = App::new();
/// app.add_plugins((SightDiagnosticsPlugin::default(), LogDiagnosticsPlugin::default()));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SightDiagnosticsPlugin;

impl SightDiagnosticsPlugin {
    /// The time of all sight updates.
    pub const UPDATE_TIME: DiagnosticPath = DiagnosticPath::const_new("sightline/update_time");

    /// The time of fades, drawing and tints. The work of the renderer and the GPU is not included.
    pub const PRESENT_TIME: DiagnosticPath = DiagnosticPath::const_new("sightline/present_time");

    /// The parts that the two totals are made of, in the order in which they run.
    ///
    /// | `sightline/update_time/…` | Is the time to |
    /// |---|---|
    /// | `maps` | Find the maps, and where each entity stands |
    /// | `obstacles` | Follow walls, shapes, heights and haze |
    /// | `light` | Light dark maps |
    /// | `views` | Work out the tiles that each observer sees |
    /// | `detection` | Find the targets that are seen or sensed |
    /// | `fog` | Update visible and explored tiles |
    /// | `stealth` | Spread noise, and update awareness and memories |
    /// | `events` | Add and remove tags, and run your handlers of events |
    ///
    /// | `sightline/present_time/…` | Is the time to |
    /// |---|---|
    /// | `fades` | Fade the fog |
    /// | `drawing` | Hide entities, and make cones, overlays, images and ghosts |
    /// | `tints` | Tint tiles and sprites |
    pub fn stage_times() -> impl Iterator<Item = DiagnosticPath> {
        PATHS.into_iter().map(DiagnosticPath::const_new)
    }
}

/// What is timed, in the order of `PATHS`.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(feature = "tilemap", feature = "render")), expect(dead_code))]
pub(crate) enum Part {
    Maps,
    Obstacles,
    Light,
    Views,
    Detection,
    Fog,
    Stealth,
    Events,
    Fades,
    Drawing,
    Tints,
}

const PATHS: [&str; Part::Tints as usize + 1] = [
    "sightline/update_time/maps",
    "sightline/update_time/obstacles",
    "sightline/update_time/light",
    "sightline/update_time/views",
    "sightline/update_time/detection",
    "sightline/update_time/fog",
    "sightline/update_time/stealth",
    "sightline/update_time/events",
    "sightline/present_time/fades",
    "sightline/present_time/drawing",
    "sightline/present_time/tints",
];

/// The time of each part in this frame. Nothing is timed while it is absent.
#[derive(Resource)]
pub(crate) struct Stopwatch {
    last_reading: Instant,
    times: [Duration; PATHS.len()],
}

impl Stopwatch {
    /// Starts to time an update or a presentation.
    pub fn start(world: &mut World) {
        if let Some(mut stopwatch) = world.get_resource_mut::<Self>() {
            stopwatch.last_reading = Instant::now();
        }
    }

    /// Ends an update or a presentation. The time since the last reading goes to `last_part`.
    pub fn stop(world: &mut World, last_part: Part) {
        if let Some(mut stopwatch) = world.get_resource_mut::<Self>() {
            stopwatch.finish(last_part);
        }
    }

    /// Adds the time since the last reading to a part.
    fn finish(&mut self, part: Part) {
        let now = Instant::now();
        self.times[part as usize] += now - self.last_reading;
        self.last_reading = now;
    }
}

impl Plugin for SightDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for path in [Self::UPDATE_TIME, Self::PRESENT_TIME].into_iter().chain(Self::stage_times()) {
            app.register_diagnostic(Diagnostic::new(path).with_suffix("ms"));
        }
        app.insert_resource(Stopwatch { last_reading: Instant::now(), times: default() })
            .add_systems(Last, measure.ambiguous_with_all());

        for (part, stage, next) in [
            (Part::Maps, Stage::Placement, Stage::Obstacles),
            (Part::Obstacles, Stage::Obstacles, Stage::Light),
            (Part::Light, Stage::Light, Stage::Views),
            (Part::Views, Stage::Views, Stage::Detection),
            (Part::Detection, Stage::Detection, Stage::Hearing),
            (Part::Stealth, Stage::Hearing, Stage::Fog),
            (Part::Fog, Stage::Fog, Stage::Stealth),
            (Part::Stealth, Stage::Stealth, Stage::Display),
        ] {
            app.add_systems(SightStep, lap(part, stage, next));
        }
        #[cfg(any(feature = "tilemap", feature = "render"))]
        {
            use crate::schedule::{PresentStep, Presentation::*};
            app.add_systems(
                PresentStep,
                (lap(Part::Fades, Fade, Draw), lap(Part::Drawing, Draw, Tint)),
            );
        }
    }
}

/// A system that runs between two stages, and adds the time since the last reading to `part`.
fn lap<S: SystemSet>(part: Part, stage: S, next: S) -> ScheduleConfigs<ScheduleSystem> {
    let read = move |mut stopwatch: If<ResMut<Stopwatch>>| stopwatch.finish(part);
    read.after_ignore_deferred(stage).before_ignore_deferred(next)
}

/// Reports the times of this frame, in milliseconds, and resets them.
fn measure(mut diagnostics: Diagnostics, mut stopwatch: ResMut<Stopwatch>) {
    let times = std::mem::take(&mut stopwatch.times);
    let (update, present) = times.split_at(Part::Fades as usize);
    let totals = [
        (SightDiagnosticsPlugin::UPDATE_TIME, update.iter().sum()),
        (SightDiagnosticsPlugin::PRESENT_TIME, present.iter().sum()),
    ];
    for (path, time) in SightDiagnosticsPlugin::stage_times().zip(times).chain(totals) {
        diagnostics.add_measurement(&path, || time.as_secs_f64() * 1e3);
    }
}
