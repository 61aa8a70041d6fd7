//! Fields of view and lines of sight on a grid, usable with no `App`.
//!
//! ```
//! use bevy::math::{IVec2, UVec2};
//! use bevy_sightline::geometry::{FieldOfView, Lattice, Metric, Walls};
//!
//! let mut walls = Walls::new(Lattice::Square, UVec2::new(32, 32))?;
//! walls.set(IVec2::new(6, 4), true);
//!
//! let mut view = FieldOfView::default();
//! view.cast(&walls, IVec2::new(4, 4), 8.0, Metric::Euclidean);
//! assert!(view.contains(IVec2::new(6, 4)), "a wall is seen");
//! assert!(!view.contains(IVec2::new(7, 4)), "what it covers is not");
//! # Ok::<(), bevy_sightline::geometry::TooLarge>(())
//! ```

mod batch_scan;
mod cone;
mod disc;
mod edge_tree;
mod fans;
mod far_scan;
mod field_of_view;
mod lattice;
mod line;
mod line_sums;
mod near_scan;
mod onward_scan;
mod ray;
mod relief;
mod seen_tiles;
mod segment;
mod shadow;
mod shape;
mod slices;
mod stencils;
mod strips;
mod walls;

pub use disc::Metric;
pub use field_of_view::FieldOfView;
pub use lattice::Lattice;
pub use walls::{TooLarge, Walls};

pub(crate) use batch_scan::BatchScan;
pub(crate) use cone::Cone;
pub(crate) use disc::Disc;
pub(crate) use fans::{DEEPEST_FAN, Fan, FanRow, FanStep, Fans, Patch};
pub(crate) use line::{CellLine, tiles_between};
pub(crate) use line_sums::LineSums;
pub(crate) use ray::{Crossing, Hit, crossings};
pub(crate) use relief::{Column, Lookout, Relief, ReliefScan, USUAL_HEIGHT, lowered, tile_top};
pub(crate) use segment::Segment;
pub(crate) use shadow::{ShadowCanvas, ShadowRow};
pub(crate) use shape::{Edge, Form, Overlap, Shape, grown};
pub(crate) use slices::slice_angles;
pub(crate) use stencils::Stencils;
pub(crate) use walls::DenseWalls;

/// The most tiles along one side of a map.
pub const MAX_MAP_SIDE: u32 = 8192;

/// How far from a map's first tile a position may lie, in tiles. Past this, `f32` skips whole tiles.
pub const MAX_COORDINATE: i32 = 1 << 24;

/// A range that joins any two positions, so longer ones can be cut to it and nothing overflows.
pub(crate) const ENDLESS_RANGE: f32 = 8.0 * MAX_COORDINATE as f32;
