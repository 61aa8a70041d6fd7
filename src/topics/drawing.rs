//! Fog, light, cones and minimaps on the screen. None of it changes what is seen.
//!
//! Start with [`FogOfWar`], [`FogOverlay`] and [`HideWhenUnseen`].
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
