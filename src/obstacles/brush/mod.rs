mod component;
mod patches;

pub use component::Brush;

pub(super) use patches::{BrushMap, find_patches};
