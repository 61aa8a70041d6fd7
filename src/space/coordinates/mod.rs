//! Converts between transforms, world positions, points, cells and tiles.
//!
//! ```text
//! Transform --SightPlane--> world position --Layout--> point --snap--> cell --Footprint--> tile
//!                                Vec2                  Vec2            IVec2               UVec2
//! ```
//!
//! A *point* is in lattice coordinates, in which the centre of each cell lies on whole numbers.
//!
//! | File | Job |
//! |---|---|
//! | `plane.rs` | Flattens a 3D transform onto the plane in which sight works. |
//! | `grid.rs`, `shape.rs` | The size and shape that a game gives to a map, and how its tiles are numbered. |
//! | `layout.rs` | Places a grid in the world. |
//! | `snap.rs` | Finds the cell of a point, whatever `f32` rounding did to the point. |
//! | `alignment.rs` | Compares two layouts. |
//! | `wrap.rs` | Finds the copies of a map that wraps. |
//! | `footprint.rs` | Places the tiles of a map among the cells of its space. |
//! | `map_tile.rs`, `length.rs` | The tiles and distances of the public API. |

mod alignment;
mod footprint;
mod grid;
mod layout;
mod length;
mod map_tile;
mod plane;
mod shape;
mod snap;
mod wrap;

pub use grid::MapGrid;
pub use length::Length;
pub use map_tile::MapTile;
pub use plane::SightPlane;
pub use shape::GridShape;
pub use wrap::MapWrap;

pub(crate) use footprint::Footprint;
pub(crate) use layout::Layout;
pub(crate) use map_tile::TileNamer;
pub(crate) use snap::{MapPoint, is_in_reach};
