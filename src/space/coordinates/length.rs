//! A distance that a game gives in tiles or in world units.

use bevy::prelude::*;

use super::Layout;
use crate::{
    geometry::ENDLESS_RANGE,
    support::warnings::{Fault, check_amount},
};

/// A distance in tiles or in world units. A plain `f32` converts to tiles.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub enum Length {
    /// Tiles, on the ground. With no map, a tile is one world unit.
    Tiles(f32),
    /// World units, such as pixels. Where tiles are not square, they count along the map's
    /// horizontal axis.
    World(f32),
}

impl From<f32> for Length {
    fn from(tiles: f32) -> Self {
        Self::Tiles(tiles)
    }
}

/// Scales the length in its own unit, as for a torch that burns down.
impl std::ops::Mul<f32> for Length {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        match self {
            Self::Tiles(tiles) => Self::Tiles(tiles * factor),
            Self::World(units) => Self::World(units * factor),
        }
    }
}

impl Length {
    /// The length in tiles, or `fault` if it is negative or not finite.
    #[inline]
    pub(crate) fn in_tiles(self, layout: &Layout, fault: &'static str) -> Result<f32, Fault> {
        let tiles = match self {
            Self::Tiles(tiles) => check_amount(fault, tiles)?,
            Self::World(units) => check_amount(fault, units)? / layout.tile_length,
        };
        Ok(tiles.min(ENDLESS_RANGE / 2.0))
    }
}
