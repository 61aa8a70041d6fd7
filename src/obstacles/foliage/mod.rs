mod component;
mod foliage_map;
mod lines;

pub use component::Foliage;

pub(super) use foliage_map::{FoliageMap, Plant};
pub(super) use lines::first_foliage;
