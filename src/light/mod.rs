//! How lit each cell is, by lamps and by ambient light.

mod ambient;
mod lamps;
mod light_map;
mod sides;
mod source;

use bevy::prelude::*;

pub use ambient::Ambient;
pub use source::{LightCone, LightSource};

#[cfg(feature = "render")]
pub(crate) use lamps::Lamp;
pub(crate) use light_map::LightMap;

use crate::{
    map::PerMap,
    placement::{reread_on_removal, track},
    schedule::{SightStep, Stage},
};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerMap<LightMap>>().add_systems(
        SightStep,
        (ambient::read_ambient, lamps::read_lamps, lamps::relight)
            .chain_ignore_deferred()
            .in_set(Stage::Light),
    );
    track::<LightSource, lamps::Lamp>(app);
    reread_on_removal::<LightCone>(app);
}
