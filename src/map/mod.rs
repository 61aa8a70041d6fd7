//! Maps: their size, walls and haze, and where each entity stands on them.

mod dirty_blocks;
mod grid;
mod hierarchy;
mod layout;
mod locate;
mod maps;
mod obstacles;
mod place;
mod resolve;
mod roster;
mod terrain;

use bevy::prelude::*;

pub use grid::{GridShape, MapGrid};
pub use maps::{OnMap, SightMap};
pub use obstacles::{Covers, Haze, MapWalls, Opaque};
pub use place::{Facing, SightOffset};

pub(crate) use crate::warnings::{Fault, Warnings, check, check_amount, check_fraction};
pub(crate) use dirty_blocks::DirtyBlocks;
pub(crate) use hierarchy::Hierarchy;
pub(crate) use layout::{Layout, MapPoint};
pub(crate) use maps::{Map, MapId, Maps};
pub(crate) use place::{MapPose, Placement, TilePosition, reread_on_removal};
pub(crate) use roster::{Roster, track};

use crate::schedule::{SightStep, Stage};

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Maps>().init_resource::<crate::warnings::GivenWarnings>().add_systems(
        SightStep,
        (
            resolve::resolve_maps,
            locate::locate,
            obstacles::read_map_walls,
            obstacles::stamp_walls,
            obstacles::stamp_haze,
        )
            .chain_ignore_deferred()
            .in_set(Stage::Map),
    );
    place::plugin(app);
    obstacles::plugin(app);
}
