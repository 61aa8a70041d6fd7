//! The fog as it is shown, which both the tints and the drawings read.

#[cfg(feature = "render")]
mod cameras;
mod checks;
mod displayed_fog;
mod fades;
mod fog_of_war;
mod roofs;
mod viewer;

use bevy::prelude::*;

use crate::schedule::{PresentStep, Presentation, SightStep, Stage, is_in_use};

#[cfg(feature = "render")]
pub use cameras::CameraTeam;
pub use fog_of_war::FogOfWar;
pub use roofs::FadeOverhead;

pub(crate) use displayed_fog::{DisplayedFog, DisplayedMap, OtherTeams};
pub(crate) use fades::FogLevels;
pub(crate) use fog_of_war::Palette;
pub(crate) use viewer::{Viewer, follow_local_team};
#[cfg(feature = "render")]
pub(crate) use {
    cameras::{ActiveCamera, Cameras},
    checks::DrawsFog,
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Viewer>()
        .add_systems(PresentStep, follow_local_team.in_set(Presentation::Viewer));
    #[cfg(feature = "render")]
    app.init_resource::<Cameras>().add_systems(
        PresentStep,
        cameras::read_cameras.in_set(Presentation::Fade).before_ignore_deferred(roofs::fade_roofs),
    );
    app.init_resource::<roofs::Roofs>().add_systems(
        PresentStep,
        roofs::fade_roofs
            .run_if(is_in_use::<FadeOverhead>)
            .in_set(Presentation::Fade)
            .before_ignore_deferred(displayed_fog::find_maps),
    );
    app.init_resource::<OtherTeams>()
        .add_systems(
            SightStep,
            displayed_fog::note_changes.run_if(is_in_use::<DisplayedFog>).in_set(Stage::Display),
        )
        .add_systems(
            PresentStep,
            (displayed_fog::find_maps, displayed_fog::catch_up, checks::check_fogs)
                .chain_ignore_deferred()
                .run_if(is_in_use::<DisplayedFog>)
                .in_set(Presentation::Fade),
        );
}
