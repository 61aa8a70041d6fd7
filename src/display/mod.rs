//! The fog as it is shown, which both the tints and the drawings read.
//!
//! An *onlooker* is whoever a picture is for: a team, or the observers that one camera lists.
//! Once a frame, these steps run in order:
//!
//! 1. `viewer` chooses the team that is shown by default.
//! 2. `cameras` lists the active cameras and their onlookers. `frustum` finds the ground that each shows.
//! 3. `roofs` fades the roofs that the player is under.
//! 4. `buffers` keeps a [`FogBuffer`] for each map and onlooker. Each `buffer` copies what changed in
//!    the simulation, and `fades` moves its tiles towards their new look.
//! 5. `checks` warns about fog that nothing draws.
//!
//! `fog_of_war` and `sight_mask` hold the components with which a game asks for all this.

mod buffer;
mod buffers;
#[cfg(feature = "render")]
mod cameras;
mod checks;
mod fades;
mod fog_of_war;
#[cfg(feature = "render")]
mod frustum;
mod roofs;
#[cfg(feature = "render")]
mod sight_mask;
mod viewer;

use bevy::prelude::*;

use crate::schedule::{PresentStep, Presentation, SightStep, Stage, is_in_use};

pub use fog_of_war::FogOfWar;
pub use roofs::FadeOverhead;
#[cfg(feature = "render")]
pub use {cameras::CameraTeam, sight_mask::SightMask};

pub(crate) use buffer::FogBuffer;
pub(crate) use buffers::{FogBuffers, ShownMaps};
pub(crate) use fades::FogLevels;
pub(crate) use fog_of_war::Palette;
pub(crate) use viewer::{Onlooker, Onlookers, Viewer, follow_local_team};
#[cfg(feature = "render")]
pub(crate) use {
    cameras::{ActiveCamera, Cameras, DrawsFogIn3d},
    checks::DrawsFog,
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Viewer>()
        .add_systems(PresentStep, follow_local_team.in_set(Presentation::Viewer));
    #[cfg(feature = "render")]
    app.init_resource::<Cameras>();

    let fog = (
        buffers::find_maps.run_if(is_in_use::<ShownMaps>),
        (buffers::choose_buffers, buffers::catch_up)
            .chain_ignore_deferred()
            .run_if(is_in_use::<ShowsFog>),
        checks::check_fogs.run_if(is_in_use::<ShownMaps>),
    );
    let steps = (
        #[cfg(feature = "render")]
        cameras::read_cameras,
        #[cfg(not(feature = "render"))]
        viewer::show_only_viewer,
        roofs::fade_roofs.run_if(is_in_use::<FadeOverhead>),
        fog.chain_ignore_deferred(),
    );

    app.init_resource::<roofs::Roofs>()
        .init_resource::<Onlookers>()
        .init_resource::<FogBuffers>()
        .add_systems(
            SightStep,
            buffers::note_changes.run_if(is_in_use::<ShowsFog>).in_set(Stage::Display),
        )
        .add_systems(PresentStep, steps.chain_ignore_deferred().in_set(Presentation::Fade));
}

/// The components that make fog buffers needed.
#[cfg(feature = "render")]
type ShowsFog = (ShownMaps, cameras::DrawsFogIn3d);
#[cfg(not(feature = "render"))]
type ShowsFog = ShownMaps;
