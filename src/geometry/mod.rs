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

// The comment above is public, so the guide to the private files is here.
//
// - `lattice` is the grid of squares or hexes, and `sector` cuts it into the quadrants or sextants
//   that all scans and lines work in.
// - `disc` is what lies within a range, and `cone` what lies within an angle. `stencils` caches
//   discs as the words of blocks, and `slices` cuts a circle into angles for outlines.
// - `walls` stores the cells that block sight, in the rows of bits of `strips`. `wall_outline` finds
//   the points on walls at which the outline of a view bends.
// - `scans` finds all that one cell sees past walls, and `field_of_view` chooses among the scans.
// - `lines` follows single lines over cells.
// - `shapes` are obstacles that do not follow the cells, and `relief` is ground with heights.

mod cone;
mod disc;
mod field_of_view;
mod lattice;
mod lines;
mod relief;
mod scans;
mod sector;
mod shapes;
mod slices;
mod stencils;
mod strips;
mod wall_outline;
mod walls;

pub use disc::Metric;
pub use field_of_view::FieldOfView;
pub use lattice::Lattice;
pub use walls::{TooLarge, Walls};

pub(crate) use cone::Cone;
pub(crate) use disc::Disc;
pub(crate) use lines::{
    CellLine, Crossing, DEEPEST_FAN, Fan, FanRow, FanStep, Fans, Hit, LineSums, Patch,
    cell_pairs_between, crossings,
};
pub(crate) use relief::{Column, Lookout, Relief, ReliefScan, USUAL_HEIGHT, cell_top, lowered};
pub(crate) use scans::BatchScan;
pub(crate) use shapes::{Edge, Form, Overlap, Segment, ShadowCanvas, ShadowRow, Shape, grown};
pub(crate) use slices::slice_angles;
pub(crate) use stencils::Stencils;
pub(crate) use walls::DenseWalls;

/// The most tiles along one side of a map.
pub const MAX_MAP_SIDE: u32 = 8192;

/// How far from a map's first tile a position may lie, in tiles. Past this, `f32` skips whole tiles.
pub const MAX_COORDINATE: i32 = 1 << 24;

/// A range that reaches from any position to any other. Longer ranges are cut to it, so that
/// nothing overflows.
pub(crate) const ENDLESS_RANGE: f32 = 8.0 * MAX_COORDINATE as f32;
