//! Hills, low walls, and how high things are.
//!
//! Each cell has a *column* of two heights: its ground, and its *top*, which is that of its low
//! wall or else the ground again. A top that is above a line is a *rise*, and blocks it.
//!
//! `components.rs` and `map_elevation.rs` have the components, and `read.rs` checks and reads them.
//! `height_map.rs` stores the columns, and `lines.rs` says what they hide.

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
