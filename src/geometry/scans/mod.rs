//! Symmetric shadowcasting, which finds all the cells that can be seen from one cell.
//!
//! # The rule
//!
//! Light leaves the centre of the origin, and each [sector](super::sector::Sector) is crossed row by
//! row. A direction is a *slope*: its columns for each row. A *beam* is an interval of slopes that no
//! wall has stopped yet.
//!
//! - A wall stops the slopes that cross its row within half a column of its centre.
//! - A wall is seen if a beam *touches* it, which means that it falls on any part of the wall.
//! - A floor is seen if it is *centred* in a beam, which means that the beam holds its centre. The
//!   edge of a beam counts. So if one floor sees another, the other sees it too.
//!
//! # Four scans
//!
//! All four give exactly the same result, and each is the fastest for some casts.
//!
//! | File | Used for | How |
//! |---|---|---|
//! | `near` | Squares, from a cell of the grid, up to 31 rows | A whole row is one word. |
//! | `onward` | The beams that get through `near`, at a longer range | Each beam has a window that is one word wide. |
//! | `far` | Hexes, origins off the grid, and ranges below 1 | Slopes are floats, and a row is read in pieces. |
//! | `batch` | Many casts of a short range | Each of 128 eyes is one bit of a vector. |
//!
//! `far` is the plainest, so read it first. [`FieldOfView`](super::FieldOfView) chooses among the
//! first three, and `seen_cells` lists their result.

mod batch;
mod far;
mod near;
mod onward;
mod seen_cells;

pub(crate) use batch::BatchScan;
pub(super) use far::{FarScan, is_partly_lit};
pub(super) use near::NearScan;

/// A slope with no rounding, in which the near scan hands a beam on to the onward scan.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ExactSlope {
    /// How far aside the line is at `depth`. An odd number is on the edge between two cells.
    half_columns: i32,
    depth: i32,
}
