//! The live debugger. It only reads the simulation, and none of its systems runs while it is off.
//!
//! [`SightGizmos`] holds its state, and the lines are drawn from that with Bevy's gizmos. `SightDebugPlugin`
//! adds what needs a window: the key and the mouse in `controls`, and the text in `panel`.
//!
//! `ground`, `observers` and `noises` each draw one subject. They ask `scene` what is on the screen, and
//! draw with a `pen`. `verdicts` explains the targets of the selected observer, for the lines and the panel.

#[cfg(feature = "debugger")]
mod controls;
mod ground;
mod noises;
mod observers;
#[cfg(feature = "debugger")]
mod panel;
mod pen;
mod scene;
mod settings;
mod verdicts;

use bevy::prelude::*;

use crate::{
    display::{Viewer, follow_local_team},
    schedule::{PresentStep, Presentation, SightStep, Stage},
    support::public_resources,
};
use settings::{Settings, is_on};

#[cfg(feature = "debugger")]
pub use controls::SightDebugPlugin;
pub use settings::SightGizmos;

pub(crate) fn plugin(app: &mut App) {
    public_resources::init::<SightGizmos>(app);
    add_gizmo_group(app);
    let draw = (
        ground::draw_ground,
        observers::draw_ranges,
        observers::draw_selected,
        noises::draw_noises,
    );
    app.init_resource::<noises::RecentNoises>()
        .add_systems(
            SightStep,
            noises::trace_noises
                .run_if(noises::are_pending.and_then(is_on))
                .in_set(Stage::Hearing)
                .after_ignore_deferred(crate::hearing::read_hearers)
                .before_ignore_deferred(crate::hearing::spread_noises)
                .ambiguous_with_all(),
        )
        .add_systems(
            PresentStep,
            (
                choose_view
                    .run_if(is_on.or_else(is_view_altered))
                    .before(follow_local_team)
                    .in_set(Presentation::Viewer),
                draw.chain().run_if(is_on.and_then(has_gizmos)).after(Presentation::Tint),
            ),
        );
}

/// Registers [`SightGizmos`] as a gizmo group, if Bevy's gizmos are there.
///
/// This is called again once all plugins are built, since ours may come before Bevy's.
pub(crate) fn add_gizmo_group(app: &mut App) {
    let store = app.world().get_resource::<GizmoConfigStore>();
    let is_added = store.is_some_and(|store| store.get_config::<SightGizmos>().is_some());
    if app.is_plugin_added::<bevy::gizmos::GizmoPlugin>() && !is_added {
        // In 3D the lines lie on the ground and inside walls, so they are drawn over everything.
        // At -1 all lines would have one depth, and the rim of a label would cover its text.
        let mut config = GizmoConfig { depth_bias: -0.99, ..default() };
        config.line.width = 1.5;
        app.insert_gizmo_config(SightGizmos::default(), config);
    }
}

fn has_gizmos(store: Option<Res<GizmoConfigStore>>) -> bool {
    let has_group = store.is_some_and(|store| store.get_config::<SightGizmos>().is_some());
    if !has_group {
        warn_once!(
            "`SightGizmos` needs Bevy's `GizmoPlugin`, which `DefaultPlugins` has, so it draws nothing."
        );
    }
    has_group
}

fn is_view_altered(viewer: Res<Viewer>) -> bool {
    viewer.is_forced || !viewer.has_fog
}

/// Makes the screen show the team and the fog that the debugger asks for, or the usual view once it is off.
fn choose_view(settings: Settings, mut viewer: ResMut<Viewer>) {
    let gizmos = settings.active().copied().unwrap_or_default();
    let team = gizmos.view_as.filter(|team| team.is_valid());
    *viewer = Viewer {
        team: team.unwrap_or(viewer.team),
        is_forced: team.is_some(),
        has_fog: gizmos.fog,
    };
}
