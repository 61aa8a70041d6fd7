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
