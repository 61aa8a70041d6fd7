//! Lines, polygons and circles that block sight.
//!
//! | Job | Files |
//! |---|---|
//! | The components | `occluder/` and `map_edges.rs`, which both name the sides of a tile by `tile_sides.rs` |
//! | The store | `shape_map.rs`, and `edge_grid.rs` for the walls of a `MapEdges` |
//! | What shapes hide along one line | `shadows.rs`, with `jambs.rs` for the walls that they touch, and `span.rs` for 3D colliders |
//! | What they hide of a whole view | `shading.rs` |
//! | Points that touch an outline | `contact.rs` |
//!
//! Shapes are stored *on the ground*, where the centres of neighbouring cells are 1 apart on any
//! lattice. Each is thicker by a little *slack*, so that rounding opens no crack between two that
//! meet.

mod contact;
mod edge_grid;
mod jambs;
mod map_edges;
mod occluder;
mod shading;
mod shadows;
mod shape_map;
mod span;
mod tile_sides;

pub use map_edges::MapEdges;
pub use occluder::Occluder;

#[cfg(feature = "avian2d")]
pub(super) use occluder::placing::LocalSpace;
#[cfg(feature = "avian3d")]
pub(super) use occluder::placing::slack_at;
#[cfg(any(feature = "avian2d", feature = "avian3d"))]
pub(super) use {
    occluder::placing::PlacedShapes,
    span::{Fill, Span},
};

pub(super) use occluder::placing::Slots;
pub(crate) use shading::ShadowBuffers;
pub(super) use shadows::{LinePart, tangent_points};
pub(super) use shape_map::{PlacedShape, ShapeMap};
