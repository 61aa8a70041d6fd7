//! Fog, light, cones and minimaps on the screen. None of it changes what is seen.
//!
//! | To get | Add | Put it on |
//! |---|---|---|
//! | A tint on each tile | [`FogOfWar`] | The map, level or world |
//! | Fog with soft edges | [`FogOverlay`] | The same |
//! | Mist, clouds, grey explored areas or your own shader | The fields of [`FogOverlay`] | The same |
//! | Coloured light with shadows | [`DrawLight`] | The same |
//! | Monsters that are hidden in the fog | [`HideWhenUnseen`] | A target |
//! | Stairs that show once they are found | [`HideWhenUnexplored`] | Any entity |
//! | Props that dim with their tile | [`FogTint`] | A sprite |
//! | A minimap | [`FogTexture`] | The map, the player, or any entity |
//! | Water and doors on it | [`TerrainColors`] | The same |
//! | Only what is in line of sight, to the pixel | [`SightMask`] | A camera |
//! | A split screen | [`CameraTeam`] | Each camera |
//! | One storey at a time | [`CameraStorey`] | A camera |
//! | A roof that fades over the player | [`FadeOverhead`] | A storey |
//! | A vision cone | [`DrawCone`] | An observer |
//! | Fog in a 3D game, with the `3d` feature | `DrawFog` | A camera |
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn dress(mut commands: Commands, tilemap: Entity, guard: Entity) {
//!     commands.entity(tilemap).insert((FogOfWar::default(), FogOverlay::default()));
//!     commands.entity(guard).insert((HideWhenUnseen, DrawCone::new(Color::srgba(1.0, 1.0, 0.0, 0.3))));
//! }
//! ```
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/drawing.md")]

pub use crate::display::{FadeOverhead, FogOfWar};
#[cfg(all(feature = "tilemap", feature = "render"))]
pub use crate::tint::TileBaseVisible;
#[cfg(doc)]
use crate::*;
#[cfg(feature = "render")]
pub use crate::{
    display::{CameraTeam, SightMask},
    knowledge::Ghost,
    render::{
        CameraStorey, DrawCone, DrawLight, FogFill, FogOverlay, FogTexture, HideWhenUnexplored,
        HideWhenUnseen, SightDrawing, TerrainColors,
    },
    tint::FogTint,
};
#[cfg(feature = "3d")]
pub use crate::{
    knowledge::GhostModel,
    render::{DrawFog, FogExtension, FoggedMaterial},
};
#[cfg(feature = "tilemap")]
pub use crate::{knowledge::LastSeenTexture, tint::TileBaseColor};
