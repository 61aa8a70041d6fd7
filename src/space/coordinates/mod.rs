//! Converts between world positions, cells and tiles.

mod footprint;
mod grid;
mod layout;
mod length;
mod map_tile;
mod plane;
mod wrap;

pub use grid::{GridShape, MapGrid};
pub use length::Length;
pub use map_tile::MapTile;
pub use plane::SightPlane;
pub use wrap::MapWrap;

pub(crate) use footprint::Footprint;
pub(crate) use layout::{Layout, MapPoint, is_in_reach};
pub(crate) use map_tile::TileNamer;
