//! The containers in which several kinds of obstacle are stored.
//!
//! - [`CellLists`] has a list for each cell, for what entities put there.
//! - [`TileValues`] has one value for each tile of a map, for components such as `MapElevation`.
//! - [`HeldGrids`] keeps the grids of many such components, and finds them by place.

mod cell_lists;
mod held_grids;
mod tile_values;

pub(super) use cell_lists::{CellLists, set_on_cell};
pub(super) use held_grids::HeldGrids;
pub(super) use tile_values::TileValues;
