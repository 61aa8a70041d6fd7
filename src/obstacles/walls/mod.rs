//! Walls, which block whole cells.
//!
//! They come from `opaque.rs` with an entity each, or as a grid from `map_walls.rs` and
//! `index_walls.rs`. `sealed_corners.rs` closes the gaps between diagonal ones. `edits.rs` writes
//! walls into the store, and `look_ups.rs` reads them.
//!
//! Most lines need one bit for each cell, so that is all that a plain wall takes. The rest is kept
//! beside the bits:
//!
//! ```text
//!   On a cell                      Its bit   Extra blockers   Listed
//!   a tile of a plain MapWalls        1            0            0
//!   an Opaque entity                  1            0            1
//!   both of those                     1            1            1
//!   an Opaque with a low Height       0            0            1
//! ```
//!
//! A *blocker* is anything that sets the bit. A wall is *listed* if it has an entity or a material
//! other than `Material::SOLID`. So if a cell has more blockers than listed walls of full height,
//! something solid is there.

mod edits;
#[cfg(feature = "render")]
mod index_walls;
mod look_ups;
mod map_walls;
mod opaque;
mod sealed_corners;

#[cfg(feature = "render")]
pub use index_walls::OpaqueIndices;
pub use map_walls::MapWalls;
pub use opaque::Opaque;
pub use sealed_corners::SealedCorners;

#[cfg(feature = "render")]
pub(super) use index_walls::{IndexWalls, read_indices};
pub(crate) use look_ups::Passing;
pub(super) use look_ups::Wall;
pub(super) use sealed_corners::seal_corners;
