//! Records of where something changed, so that only those places are worked on again.
//!
//! | Type | Marks | Lists its marks | Covers |
//! |---|---|---|---|
//! | [`DirtyBlocks`] | Blocks | Yes | One page |
//! | [`Dirty`] | Blocks | Yes | A whole space, with a `DirtyBlocks` for each page |
//! | [`CellMarks`] | Cells | No | Any number of spaces, in one table of a fixed size |
//!
//! Each may report a place that was not marked, which only costs some needless work. None of them
//! ever misses a mark.

mod cell_marks;
mod dirty;
mod dirty_blocks;

pub(crate) use cell_marks::{CellMarks, MarkKey};
pub(crate) use dirty::Dirty;
pub(crate) use dirty_blocks::DirtyBlocks;
