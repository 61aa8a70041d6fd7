//! The fog as it is shown, which both the tints and the drawings read.

mod checks;
mod displayed_fog;
mod fog_of_war;

use bevy::prelude::*;

pub use fog_of_war::FogOfWar;

#[cfg(feature = "render")]
pub(crate) use checks::DrawsFog;
pub(crate) use displayed_fog::{DisplayedFog, DisplayedMap, FogLevels, mark_all_stale};
pub(crate) use fog_of_war::Palette;

use crate::schedule::{Presentation, SightStep, Stage};

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(SightStep, displayed_fog::note_changes.in_set(Stage::Display)).add_systems(
        PostUpdate,
        (displayed_fog::find_maps, displayed_fog::catch_up, checks::check_fogs)
            .chain_ignore_deferred()
            .in_set(Presentation::Fade),
    );
}
