use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    prelude::*,
};

use crate::schedule::BusyTime;

/// Reports the time that [`SightlinePlugin`](crate::SightlinePlugin) takes to Bevy's diagnostics.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SightDiagnosticsPlugin;

impl SightDiagnosticsPlugin {
    /// Milliseconds spent in all of a frame's sight updates. Tints and drawing are not included.
    pub const UPDATE_TIME: DiagnosticPath = DiagnosticPath::const_new("sightline/update_time");
}

impl Plugin for SightDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<BusyTime>()
            .register_diagnostic(Diagnostic::new(Self::UPDATE_TIME).with_suffix("ms"))
            .add_systems(Last, measure);
    }
}

fn measure(mut diagnostics: Diagnostics, mut busy: ResMut<BusyTime>) {
    let busy = std::mem::take(&mut busy.bypass_change_detection().0);
    diagnostics.add_measurement(&SightDiagnosticsPlugin::UPDATE_TIME, || busy.as_secs_f64() * 1e3);
}
