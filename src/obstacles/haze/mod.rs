mod amounts;
mod component;
mod haze_map;
mod lines;

pub use component::Haze;

pub(super) use haze_map::HazeMap;
pub(crate) use lines::HazeBuffers;
