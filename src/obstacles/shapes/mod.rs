//! Lines, polygons and circles that block sight.

mod contact;
mod edge_grid;
mod jambs;
mod map_edges;
mod occluder;
mod placing;
mod primitives;
mod shading;
mod shadows;
mod shape_map;
mod tile_sides;

pub use map_edges::MapEdges;
pub use occluder::Occluder;

pub(crate) use shading::ShadowBuffers;
pub(super) use {
    shadows::{Stretch, tangent_points},
    shape_map::{PlacedShape, ShapeMap},
};
