//! Containers for cells, with no ECS and no knowledge of sight.
//!
//! Cells are signed. A *block* is 8 × 8 cells, which is one `u64` of a [`BitGrid`]. Blocks are aligned
//! to cell (0, 0) everywhere, so any two sets combine a word at a time.
//!
//! Whatever is stored for a whole space is stored in a [`Grid`], which makes a bounded map and an
//! endless world look alike to its user.

mod bit_grid;
mod bounds;
mod cell_marks;
mod cell_set;
mod dirty;
mod dirty_blocks;
mod paged;
mod rect_index;
mod rect_list;
mod sieve;
mod sparse_set;
mod words;

pub(crate) use bit_grid::{
    BitGrid, bit_of, block_tiles, rows_to_blocks, transpose_bits, word_from,
};
pub(crate) use bounds::Bounds;
pub(crate) use cell_marks::{CellMarks, MarkKey};
pub(crate) use cell_set::CellSet;
pub(crate) use dirty::Dirty;
pub(crate) use dirty_blocks::DirtyBlocks;
pub(crate) use paged::Grid;
pub(crate) use rect_index::{RectIndex, rects_touch};
pub(crate) use sieve::{Sieve, SieveEnd};
pub(crate) use sparse_set::SparseSet;
pub(crate) use words::{BITS_FROM, BITS_UP_TO, set_bits, span_bits};
