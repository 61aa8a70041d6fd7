//! Maps, their layers, levels and floors.
//!
//! A map gives sight its grid: walls stand on its tiles, and lengths count in its tiles. Put a
//! [`SightMap`] on a tilemap to make it one. [`FogOfWar`] does that too, and also draws the fog.
//!
//! On a parent, either one covers all the tilemaps under it, also those that load later. That is how
//! to use them with LDtk or Tiled. Give each level a name, and it keeps its fog while it is despawned.
//! With no tilemap, as on a server, a [`MapGrid`] gives the size.
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_sightline::prelude::*;
//!
//! fn enter_cellar(mut commands: Commands, player: Single<Entity, With<Target>>) {
//!     let grid = MapGrid::new(uvec2(40, 30)).with_tile_size(Vec2::splat(16.0));
//!     commands.spawn((SightMap::named("cellar"), grid));
//!     // This is needed only where maps overlap.
//!     commands.entity(*player).insert(OnMap::new("cellar"));
//! }
//! ```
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
