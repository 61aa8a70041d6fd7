//! Containers for cells, with no ECS and no knowledge of sight.
//!
//! Cells are signed. A *block* is 8 × 8 cells, and a set of its cells is one `u64`, called its
//! *word*. Each row of the block is one byte:
//!
//! ```text
//! y = 7   56 57 58 59 60 61 62 63
//!           ...
//! y = 1    8  9 10 11 12 13 14 15      The cell (x, y) of a block is bit 8 * y + x.
//! y = 0    0  1  2  3  4  5  6  7
//! ```
//!
//! Blocks are aligned to cell (0, 0) everywhere, so any two sets combine a word at a time. The
//! block of a cell is `cell >> 3`, which also rounds negative cells down. The first cell of a block
//! is `block * 8`.
//!
//! - `words` has the operations on one word, and [`Bounds`] is a rectangle of cells or blocks.
//! - [`BitGrid`] is a set of cells within one rectangle.
//! - [`Grid`] stores anything for a whole space, and makes a bounded map and an endless world look
//!   alike. [`CellSet`] and [`SparseSet`] are sets of cells that are built on it.
//! - `marks` records where something changed.
//! - [`RectIndex`] finds the rectangles near a place.
//! - [`Sieve`] is a list that a hot loop can filter into with no branch.

mod bit_grid;
mod bounds;
mod cell_set;
mod marks;
mod paged;
mod rect_index;
mod sieve;
mod sparse_set;
mod words;

pub(crate) use bit_grid::{
    BitGrid, bit_of, block_cells, rows_to_blocks, transpose_bits, word_from,
};
pub(crate) use bounds::Bounds;
pub(crate) use cell_set::CellSet;
pub(crate) use marks::{CellMarks, Dirty, DirtyBlocks, MarkKey};
pub(crate) use paged::Grid;
pub(crate) use rect_index::{RectIndex, rects_touch};
pub(crate) use sieve::{Sieve, SieveEnd};
pub(crate) use sparse_set::SparseSet;
pub(crate) use words::{BITS_FROM, BITS_UP_TO, carry_lowest_run, set_bits, span_bits};
