mod cell_lists;
mod held_grids;
mod tile_values;

pub(super) use cell_lists::CellLists;
pub(super) use held_grids::HeldGrids;
pub(super) use tile_values::TileValues;
