//! Haze, which uses up the range of a line that runs through it.
//!
//! `component.rs` stamps a cloud on each tile. `haze_map.rs` stores the sum of the clouds on each
//! cell, in the containers of `amounts.rs`. `lines.rs` adds up the haze along a line.

mod amounts;
mod component;
mod haze_map;
mod lines;

pub use component::Haze;

pub(super) use haze_map::HazeMap;
pub(crate) use lines::HazeBuffers;
