//! Foliage, which is seen into but not through.
//!
//! `component.rs` stamps a plant on each tile, `foliage_map.rs` stores the plants, and `lines.rs`
//! says what they hide.

mod component;
mod foliage_map;
mod lines;

pub use component::Foliage;

pub(super) use foliage_map::{FoliageMap, Plant};
pub(super) use lines::first_foliage;
