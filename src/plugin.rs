//! The plugin that a game adds, which adds all the parts of the crate.

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

use crate::{
    space::SightPlane,
    support::{threads::Threads, warnings::GivenWarnings},
};

/// Adds sight, fog and stealth to an app.
///
/// By default it updates once a frame in `PostUpdate`, after everything has moved.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_sightline::prelude::*;
/// App::new().add_plugins((MinimalPlugins, SightlinePlugin::default()));
///
/// // For a game with a fixed time step:
/// App::new().add_plugins((MinimalPlugins, SightlinePlugin::new(FixedPostUpdate)));
/// ```
#[derive(Clone, Debug)]
pub struct SightlinePlugin {
    schedule: Option<InternedScheduleLabel>,
    parallel: bool,
    plane: SightPlane,
}

impl Default for SightlinePlugin {
    fn default() -> Self {
        Self::new(PostUpdate)
    }
}

impl SightlinePlugin {
    /// Updates in a schedule of your choice, such as `FixedPostUpdate`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: Some(schedule.intern()), ..Self::on_demand() }
    }

    /// Updates only when you run [`update_sight`](crate::update_sight).
    pub fn on_demand() -> Self {
        Self { schedule: None, parallel: true, plane: SightPlane::XY }
    }

    /// Works in another plane, such as the ground of a 3D game.
    pub fn with_plane(self, plane: SightPlane) -> Self {
        Self { plane, ..self }
    }

    /// Runs on one thread, without Bevy's task pool. The results are the same either way.
    pub fn single_threaded(self) -> Self {
        Self { parallel: false, ..self }
    }
}

impl Plugin for SightlinePlugin {
    fn build(&self, app: &mut App) {
        // What all the parts rely on.
        crate::schedule::configure(app, self.schedule);
        crate::changes::plugin(app);
        app.init_resource::<GivenWarnings>();
        app.insert_resource(Threads::new(self.parallel));

        // The simulation.
        crate::space::plugin(app, self.plane);
        crate::placement::plugin(app);
        crate::perception::plugin(app);
        crate::obstacles::plugin(app);
        crate::light::plugin(app);
        crate::sight::plugin(app);
        crate::hearing::plugin(app);
        crate::checks::plugin(app);
        crate::knowledge::plugin(app);
        crate::save::plugin(app);

        // The presentation.
        #[cfg(any(feature = "tilemap", feature = "render"))]
        crate::display::plugin(app);
        #[cfg(feature = "render")]
        crate::render::plugin(app);
        #[cfg(feature = "render")]
        crate::debug::plugin(app);
        #[cfg(any(feature = "tilemap", feature = "render"))]
        crate::tint::plugin(app);
    }

    #[cfg(feature = "render")]
    fn finish(&self, app: &mut App) {
        crate::debug::add_gizmo_group(app);

        #[cfg(bevy_0_20)]
        crate::tint::present_before_sprite_materials(app);
    }
}
