#![doc = include_str!("tutorial.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod changes;
mod checks;
#[cfg(feature = "render")]
mod debug;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod display;
pub mod geometry;
#[cfg(any(feature = "avian2d", feature = "avian3d", feature = "ggrs", feature = "replicon"))]
mod glue;
mod grid;
mod hearing;
mod knowledge;
mod light;
mod obstacles;
mod perception;
mod placement;
mod plugin;
#[cfg(feature = "render")]
mod render;
mod save;
mod schedule;
mod sight;
mod space;
mod support;
#[cfg(any(feature = "tilemap", feature = "render"))]
mod tint;
mod topics;

pub use plugin::SightlinePlugin;
pub use schedule::{SightSystems, clock::SightClock, step_sight, update_sight};
#[cfg(any(feature = "tilemap", feature = "render"))]
pub use topics::drawing;
pub use topics::{
    debugging, fog_of_war, integrations, maps, planning, saving, stealth, storeys, vision, walls,
    worlds,
};
#[cfg(doc)]
pub use topics::{performance, recipes};

// Each item is documented in its topic, and can be named without it.
#[cfg(any(feature = "tilemap", feature = "render"))]
#[doc(no_inline)]
pub use drawing::*;
#[cfg(any(feature = "avian2d", feature = "avian3d", feature = "ggrs", feature = "replicon"))]
#[doc(no_inline)]
pub use integrations::*;
#[doc(no_inline)]
pub use {
    debugging::*, fog_of_war::*, maps::*, planning::*, saving::*, stealth::*, storeys::*,
    vision::*, walls::*, worlds::*,
};

/// All that a game spawns, reads or calls. It can be glob-imported beside Bevy's prelude.
///
/// Bevy has an `Observer` of its own, so ours is here as `SightObserver`. To use its real name,
/// write `use bevy_sightline::{Observer, prelude::*};`.
pub mod prelude {
    #[cfg(any(feature = "tilemap", feature = "render"))]
    #[doc(no_inline)]
    pub use crate::drawing::*;
    #[cfg(any(
        feature = "avian2d",
        feature = "avian3d",
        feature = "ggrs",
        feature = "replicon"
    ))]
    #[doc(no_inline)]
    pub use crate::integrations::*;
    #[doc(no_inline)]
    pub use crate::{
        Alliances, Covers, ExactSight, Explanation, Facing, Flare, LocalTeam, LoseSight, Lost,
        Metric, Observer as SightObserver, RayHit, Reason, SeenBy, SeenByChanged, Sees,
        SharedSight, Sight, SightClock, SightError, SightOffset, SightOverride, SightPoint,
        SightSystems, SightlinePlugin, Spotted, Target, TargetRadius, Team, Visible, debugging::*,
        fog_of_war::*, maps::*, planning::*, saving::*, stealth::*, step_sight, storeys::*,
        update_sight, walls::*, worlds::*,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
