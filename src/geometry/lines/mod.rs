//! Straight lines over the cells of a grid, and the cells that they meet.
//!
//! - `cell_line` is the line between the centres of two cells. It agrees with the scans, so it can
//!   answer for one cell what a cast would answer for all.
//! - `fans` follows the same lines to a whole row of cells at once, and reads its cells from a `patch`.
//! - `sums` adds up a value along those lines, such as the haze that each passes through.
//! - `ray` is the line between two exact points, for which a wall is its whole square or hexagon.

mod cell_line;
mod fans;
mod patch;
mod ray;
mod sums;

pub(crate) use cell_line::{CellLine, cell_pairs_between};
pub(crate) use fans::{DEEPEST_FAN, Fan, FanRow, FanStep, Fans};
pub(crate) use patch::Patch;
pub(crate) use ray::{Crossing, Hit, crossings};
pub(crate) use sums::LineSums;
