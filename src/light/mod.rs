//! How lit each cell is, by lamps and by ambient light.

mod ambient;
mod cut_tiles;
mod lamps;
mod light_map;
mod sides;
mod source;

use bevy::prelude::*;

use crate::{
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
    space::PerSpace,
};

pub use ambient::Ambient;
pub use source::LightSource;

pub(crate) use lamps::Lamp;
pub(crate) use light_map::LightMap;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerSpace<LightMap>>().add_systems(
        SightStep,
        (
            ambient::read_ambient,
            (lamps::read_lamps, lamps::relight)
                .chain_ignore_deferred()
                .run_if(is_in_use::<LightSource>),
        )
            .chain_ignore_deferred()
            .in_set(Stage::Light),
    );
    track::<LightSource, lamps::Lamp>(app);
}
