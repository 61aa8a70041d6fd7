mod loaded;
mod passage;
mod terrain;

pub use passage::Passage;
pub use terrain::Terrain;

pub(super) use loaded::{LoadedGround, fit_bounds, stamp_chunks};
