//! Maps, their layers, levels and floors.
//!
//! Start with [`SightMap`]. [`OnMap`] puts an entity on one of several.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/maps.md")]

#[cfg(doc)]
use crate::*;
pub use crate::{
    sight::CurrentMap,
    space::{
        GridShape, GroundLayer, GroundOffset, Length, MapGrid, MapLoading, MapTile, MapWrap, OnMap,
        SightMap,
    },
};
