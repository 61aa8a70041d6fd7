//! Brush, which hides the targets that stand in it from every eye outside.
//!
//! `component.rs` stamps a plant on each tile. `patches.rs` joins those tiles into patches, and
//! says who is hidden.

mod component;
mod patches;

pub use component::Brush;

pub(super) use patches::{BrushMap, find_patches};
