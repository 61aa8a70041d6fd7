//! The quadrants of squares and the sextants of hexes, in which scans and lines count their cells.
//!
//! In a sector, a cell has a *depth*, which is its row counted from the origin, and a *column* along
//! that row. The numbers here are the columns:
//!
//! ```text
//!              a quadrant            a sextant
//! depth 2    -2 -1  0  1  2          0   1   2
//! depth 1       -1  0  1               0   1
//! depth 0           @                    @
//! ```
//!
//! The cells at both ends of a row also belong to the next sector.

use bevy::prelude::*;

use super::Lattice;
use crate::grid::Bounds;

/// A quadrant or a sextant. The cell at `depth` and `column` is `depth * outward + column * along`.
#[derive(Clone, Copy)]
pub(super) struct Sector {
    /// The step from one row to the next.
    pub outward: IVec2,
    /// The step from one column to the next.
    pub along: IVec2,
    /// Columns run from `first_slope * depth` to `depth`. It is -1 on squares and 0 on hexes.
    pub first_slope: i32,
}

impl Sector {
    /// The offset from the origin of the cell at a depth and column.
    pub fn offset(self, depth: i32, column: i32) -> IVec2 {
        self.outward * depth + self.along * column
    }

    /// The depth and column of an offset, which need not lie in this sector.
    pub fn locate(self, offset: IVec2) -> (i32, i32) {
        // This is 1 or -1, so multiplying by it is the same as dividing by it.
        let handedness = self.outward.perp_dot(self.along);
        let depth = offset.perp_dot(self.along) * handedness;
        let column = self.outward.perp_dot(offset) * handedness;
        (depth, column)
    }

    /// The first and last depth, from 1 on, at which the rows from `origin` can meet `area`.
    pub fn depths_in(self, area: Bounds, origin: IVec2) -> (i32, i32) {
        let mut first = i32::MAX;
        let mut last = 0;
        for corner in area.corners() {
            let (depth, _) = self.locate(corner - origin);
            first = first.min(depth.max(1));
            last = last.max(depth);
        }
        (first, last)
    }

    /// Cuts the first and last of a row's `columns` to `area`. `centre` is the cell in column 0.
    #[inline]
    pub fn clip(self, area: Bounds, centre: IVec2, columns: (i32, i32)) -> (i32, i32) {
        let low = area.min - centre;
        let high = area.max - centre;
        let (mut first, mut last) = columns;
        for axis in 0..2 {
            match self.along[axis] {
                0 => {}
                1 => {
                    first = first.max(low[axis]);
                    last = last.min(high[axis]);
                }
                _ => {
                    first = first.max(-high[axis]);
                    last = last.min(-low[axis]);
                }
            }
        }
        (first, last)
    }
}

impl Lattice {
    /// The sectors around a cell, anticlockwise.
    pub(super) fn sectors(self) -> impl Iterator<Item = Sector> {
        self.steps().iter().enumerate().map(move |(index, &outward)| match self {
            Self::Square => Sector { outward, along: outward.yx().abs(), first_slope: -1 },
            Self::Hex => {
                // Words are read towards +x or +y. A row that runs against those is walked from its
                // other end.
                let along = Self::Hex.steps()[(index + 2) % 6];
                if along.max_element() > 0 {
                    Sector { outward, along, first_slope: 0 }
                } else {
                    Sector { outward: outward + along, along: -along, first_slope: 0 }
                }
            }
        })
    }

    /// Each sector that holds `offset`, with the depth and column there.
    pub(super) fn sectors_holding(self, offset: IVec2) -> impl Iterator<Item = (Sector, i32, i32)> {
        self.sectors().filter_map(move |sector| {
            let (depth, column) = sector.locate(offset);
            let is_inside = depth >= 0 && (sector.first_slope * depth..=depth).contains(&column);
            if is_inside { Some((sector, depth, column)) } else { None }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_at_the_end_of_a_row_is_in_two_sectors() {
        assert_eq!(Lattice::Square.sectors_holding(ivec2(1, 2)).count(), 1);
        assert_eq!(Lattice::Square.sectors_holding(ivec2(2, 2)).count(), 2);
        assert_eq!(Lattice::Hex.sectors_holding(ivec2(1, 1)).count(), 1);
        assert_eq!(Lattice::Hex.sectors_holding(ivec2(2, 0)).count(), 2);
    }

    #[test]
    fn locating_undoes_an_offset() {
        for sector in Lattice::Square.sectors().chain(Lattice::Hex.sectors()) {
            assert_eq!(sector.locate(sector.offset(5, 2)), (5, 2));
        }
    }

    #[test]
    fn rows_and_columns_are_cut_to_an_area() {
        let upwards = Sector { outward: IVec2::Y, along: IVec2::X, first_slope: -1 };
        let area = Bounds::new(ivec2(-1, 3), ivec2(9, 6));
        assert_eq!(upwards.depths_in(area, IVec2::ZERO), (3, 6));
        assert_eq!(upwards.clip(area, ivec2(0, 4), (-4, 4)), (-1, 4));
    }
}
