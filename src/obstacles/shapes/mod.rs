//! Lines, polygons and circles that block sight.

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
