//! Hills, low walls, and how high things are.

mod components;
mod height_map;
mod lines;
mod map_elevation;
mod read;

pub use components::{Elevation, EyeHeight, Height, HighGround};
pub use map_elevation::MapElevation;

pub(super) use height_map::HeightMap;
pub(crate) use read::{Stature, check_height};
pub(super) use read::{obstacle_height, read_high_ground};
