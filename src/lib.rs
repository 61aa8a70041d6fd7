#![doc = include_str!("tutorial.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod cache;
mod changes;
mod clock;
mod diagnostics;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod display;
pub mod geometry;
mod grid;
mod hearing;
mod knowledge;
mod light;
mod obstacles;
mod placement;
mod plugin;
mod public_resources;
#[cfg(feature = "render")]
mod render;
mod save;
mod schedule;
mod sight;
mod sight_layers;
mod space;
mod team_check;
mod threads;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod tint;
mod topics;
mod warnings;

pub use clock::{SightClock, SightTime};
pub use diagnostics::SightDiagnosticsPlugin;
pub use plugin::SightlinePlugin;
pub use schedule::{SightSystems, step_sight, update_sight};
#[cfg(any(feature = "tilemap", feature = "render"))]
pub use topics::drawing;
pub use topics::{fog_of_war, maps, saving, stealth, vision, walls, worlds};
#[cfg(doc)]
pub use topics::{performance, recipes};

// Each item is documented in its topic, and can be named without it.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[doc(no_inline)]
pub use drawing::*;
#[doc(no_inline)]
pub use {fog_of_war::*, maps::*, saving::*, stealth::*, vision::*, walls::*, worlds::*};

/// What most games need. It can be glob-imported beside Bevy's prelude.
///
/// Bevy has an `Observer` of its own, so ours is here as `SightObserver`. To use its real name,
/// write `use bevy_sightline::{Observer, prelude::*};`.
pub mod prelude {
    #[cfg(any(feature = "tilemap", feature = "render"))]
    pub use crate::FogOfWar;
    #[doc(no_inline)]
    pub use crate::{
        Alertness, AlertnessChanged, Awareness, Explored, Facing, Fog, LocalTeam, Lost,
        Observer as SightObserver, OnMap, Opaque, SeenBy, Sees, Sight, SightMap, SightSystems,
        SightlinePlugin, Spotted, Target, Team, TileState, Visible, VisibleTiles, update_sight,
    };
    #[cfg(feature = "render")]
    pub use crate::{HideWhenUnexplored, HideWhenUnseen};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
