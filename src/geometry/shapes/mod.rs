//! Lines, polygons and circles on the ground, which block sight wherever they lie on the cells.
//!
//! - `shape` is one of them, with the questions about points, cells and areas. It keeps its edges in
//!   an `edge_tree`.
//! - `overlaps` finds where a line of sight passes through a shape. That line is a `segment`.
//! - `shadow` finds all the cells behind an edge at once, so that few need the test of a line.

mod edge_tree;
mod overlaps;
mod segment;
mod shadow;
mod shape;

pub(crate) use overlaps::Overlap;
pub(crate) use segment::Segment;
pub(crate) use shadow::{ShadowCanvas, ShadowRow};
pub(crate) use shape::{Edge, Form, Shape, grown};
