//! How lit each cell is, by lamps and by ambient light.
//!
//! A game sets up light with two components: [`Ambient`] on a map, and [`LightSource`] on any
//! entity. The result is a [`LightMap`] for each space. Each update takes three steps:
//!
//! 1. `ambient` reads how dark each space is. Lamps are not cast in a space that is fully lit.
//! 2. `systems` reads each source that changed into a [`Lamp`], and marks the blocks that it lit
//!    before or lights now. It also marks the blocks of each lamp near an obstacle that changed.
//! 3. The light is put out in all marked blocks, and `shine` casts every lamp that reaches one again.
//!
//! A floor has one level of light. A wall has one for each of its `sides`, and on `cut_tiles` the
//! level depends on the exact point.

mod ambient;
mod cut_tiles;
mod lamp;
mod light_map;
mod shine;
mod sides;
mod source;
mod systems;

use bevy::prelude::*;

use crate::{
    placement::track,
    schedule::{SightStep, Stage, is_in_use},
    space::PerSpace,
};

pub use ambient::Ambient;
pub use source::LightSource;

pub(crate) use lamp::Lamp;
pub(crate) use light_map::LightMap;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<PerSpace<LightMap>>().add_systems(
        SightStep,
        (
            ambient::read_ambient,
            (systems::read_lamps, systems::relight)
                .chain_ignore_deferred()
                .run_if(is_in_use::<LightSource>),
        )
            .chain_ignore_deferred()
            .in_set(Stage::Light),
    );
    track::<LightSource, Lamp>(app);
}
