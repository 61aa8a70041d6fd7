//! The shapes of grids, and how each one turns tiles into cells.
//!
//! Users count in *tiles*, as `TilePos` does. Geometry needs neighbours at fixed offsets, so it
//! counts in *cells* of the lattice. The two differ only on staggered and offset maps, which are
//! called *sheared*. This is `HexRowOdd`:
//!
//! ```text
//!        tiles                   cells
//! 0,2   1,2   2,2        -1,2   0,2   1,2
//!    0,1   1,1   2,1         0,1   1,1   2,1
//! 0,0   1,0   2,0         0,0   1,0   2,0
//! ```
//!
//! Among cells, a step up and to the right always adds (0, 1). Among tiles, it depends on the row.
//!
//! A tile of a map is a `UVec2` and a cell is an `IVec2`, so that one cannot be passed for the other.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{geometry::Lattice, grid::Bounds};

/// How a map's tiles are arranged. Each matches a `TilemapType` of bevy_ecs_tilemap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_sightline"]
pub enum GridShape {
    /// Rows and columns of rectangles.
    #[default]
    Square,
    /// Isometric, with the map shaped like a diamond.
    Diamond,
    /// Isometric, with level rows.
    Staggered,
    /// Pointy-top hexagons in axial coordinates.
    HexRow,
    /// Pointy-top hexagons, with odd rows shifted left.
    HexRowEven,
    /// Pointy-top hexagons, with odd rows shifted right.
    HexRowOdd,
    /// Flat-top hexagons in axial coordinates.
    HexColumn,
    /// Flat-top hexagons, with odd columns shifted down.
    HexColumnEven,
    /// Flat-top hexagons, with odd columns shifted up.
    HexColumnOdd,
}

impl GridShape {
    #[inline]
    pub(crate) fn lattice(self) -> Lattice {
        match self {
            Self::Square | Self::Diamond | Self::Staggered => Lattice::Square,
            _ => Lattice::Hex,
        }
    }

    /// Whether tiles and cells have different coordinates.
    #[inline]
    pub(crate) fn is_sheared(self) -> bool {
        !matches!(self, Self::Square | Self::Diamond | Self::HexRow | Self::HexColumn)
    }

    /// Whether both shapes give each tile the same cell.
    pub(crate) fn is_sheared_like(self, other: Self) -> bool {
        self == other || !self.is_sheared() && !other.is_sheared()
    }

    #[inline]
    pub(crate) fn cell_of(self, tile: UVec2) -> IVec2 {
        self.cell_at(tile.as_ivec2())
    }

    /// The cell of a tile that may have negative coordinates, as in a world.
    #[inline]
    pub(crate) fn cell_at(self, tile: IVec2) -> IVec2 {
        tile + self.shear(tile)
    }

    /// The tile of a cell, wherever it lies.
    #[inline]
    pub(crate) fn tile_at(self, cell: IVec2) -> IVec2 {
        cell - self.shear(cell)
    }

    /// The shape that describes the same grid after tile (0, 0) has moved by `offset` cells.
    ///
    /// On offset hexes, a move by an odd number of rows or columns swaps the odd and the even ones.
    pub(in crate::space) fn counted_from(self, offset: IVec2) -> Self {
        match (self, offset.x & 1, offset.y & 1) {
            (Self::HexRowEven, _, 1) => Self::HexRowOdd,
            (Self::HexRowOdd, _, 1) => Self::HexRowEven,
            (Self::HexColumnEven, 1, _) => Self::HexColumnOdd,
            (Self::HexColumnOdd, 1, _) => Self::HexColumnEven,
            _ => self,
        }
    }

    /// The tile of a cell, if it is on a map of this size.
    #[inline]
    pub(crate) fn tile_of(self, cell: IVec2, size: UVec2) -> Option<UVec2> {
        // A negative coordinate wraps round to more than any size.
        let tile = self.tile_at(cell).as_uvec2();
        tile.cmplt(size).all().then_some(tile)
    }

    /// A rectangle around the cells of these tiles.
    pub(crate) fn cells_of(self, tiles: Bounds) -> Bounds {
        self.shear_area(tiles, 1)
    }

    /// A rectangle around the tiles of these cells. It may reach off the map.
    pub(crate) fn tiles_of(self, cells: Bounds) -> Bounds {
        self.shear_area(cells, -1)
    }

    /// A rectangle around a sheared area. `sign` is 1 from tiles to cells, and -1 for the way back.
    fn shear_area(self, area: Bounds, sign: i32) -> Bounds {
        if area.is_empty() || !self.is_sheared() {
            return area;
        }
        Bounds::enclosing(area.corners().map(|corner| corner + sign * self.shear(corner)))
    }

    /// What to add to a tile to get its cell.
    ///
    /// The result depends only on the axis that it leaves alone. So it is the same for a tile and for
    /// its cell, and subtracting it from the cell leads back to the tile.
    #[inline]
    fn shear(self, at: IVec2) -> IVec2 {
        match self {
            Self::Square | Self::Diamond | Self::HexRow | Self::HexColumn => IVec2::ZERO,
            Self::Staggered => ivec2(0, at.x),
            Self::HexRowEven => ivec2(-((at.y + 1) >> 1), 0),
            Self::HexRowOdd => ivec2(-(at.y >> 1), 0),
            Self::HexColumnEven => ivec2(0, -((at.x + 1) >> 1)),
            Self::HexColumnOdd => ivec2(0, -(at.x >> 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_rows_have_the_cells_of_the_picture() {
        let shape = GridShape::HexRowOdd;
        let left_column =
            [(ivec2(0, 0), ivec2(0, 0)), (ivec2(0, 1), ivec2(0, 1)), (ivec2(0, 2), ivec2(-1, 2))];
        for (tile, cell) in left_column {
            assert_eq!(shape.cell_at(tile), cell);
            assert_eq!(shape.tile_at(cell), tile);
        }

        let cells = shape.cells_of(Bounds::of_size(uvec2(3, 3)));
        assert_eq!(cells, Bounds::new(ivec2(-1, 0), ivec2(2, 2)));
    }

    #[test]
    fn a_cell_off_the_map_has_no_tile() {
        let shape = GridShape::HexRowOdd;
        let size = uvec2(3, 3);
        assert_eq!(shape.tile_of(ivec2(-1, 2), size), Some(uvec2(0, 2)));
        assert_eq!(shape.tile_of(ivec2(-1, 1), size), None);
        assert_eq!(shape.tile_of(ivec2(2, 2), size), None);
    }
}
