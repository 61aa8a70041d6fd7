//! Compares two layouts: whether they share a lattice, lie over each other, or lie side by side.
//!
//! ```text
//! | 0 | 1 | 2 | 3 |                     a
//! | 0 | 1 |                             lines up with a
//!                 | 0 | 1 | 2 | 3 |     lies beside a, and its offset to a is 4
//! |   0   |   1   |                     has no offset to a; its tile 1 overlaps tiles 2 and 3
//! ```

use bevy::prelude::*;

use super::{Layout, is_in_reach};
use crate::grid::Bounds;

/// How far two grids may be apart and still be one lattice, in tiles.
const TOLERANCE: f32 = 0.02;

/// Two lattices must agree over at least this many tiles, even if their maps are smaller.
const MIN_COMPARED_SIDE: u32 = 256;

impl Layout {
    /// Whether both have the same size, shape and wrap, wherever they lie.
    pub(in crate::space) fn has_same_tiles_as(&self, other: &Self) -> bool {
        self.grid.size == other.grid.size
            && self.shape() == other.shape()
            && self.wrap == other.wrap
    }

    /// What to add to a cell to get the cell of `other` in the same place, if both are on one lattice.
    pub(in crate::space) fn offset_to(&self, other: &Self) -> Option<IVec2> {
        let offset = other.to_lattice(self.to_world(Vec2::ZERO));
        let rounding = 2.0 * (self.rounding_at(Vec2::ZERO) + other.rounding_at(offset));
        let is_whole_offset =
            is_in_reach(offset) && offset.abs_diff_eq(offset.round(), TOLERANCE + rounding);

        // A small difference in the steps adds up, and the far corners must be on the grid too.
        let side = self.grid.size.max(other.grid.size).max_element().max(MIN_COMPARED_SIDE) as f32;
        let steps = other.lattice_from_world * self.world_from_lattice.matrix2;
        let has_same_steps = self.lattice() == other.lattice()
            && steps.abs_diff_eq(Mat2::IDENTITY, TOLERANCE / side);

        let offset = offset.round().as_ivec2();
        let wraps_alike = (!self.wraps() && !other.wraps())
            || (self.has_same_tiles_as(other) && offset == IVec2::ZERO);
        (is_whole_offset && has_same_steps && wraps_alike).then_some(offset)
    }

    /// Whether neither holds the middle of the other, as with two chunks of a world.
    pub fn lies_beside(&self, other: &Self) -> bool {
        !self.holds_middle_of(other) && !other.holds_middle_of(self) && !self.lines_up_with(other)
    }

    fn holds_middle_of(&self, other: &Self) -> bool {
        self.tile_under(other.centre_of(other.grid.size / 2)).is_some()
    }

    /// Whether each tile lies on the tile of `other` that has the same coordinates.
    pub fn lines_up_with(&self, other: &Self) -> bool {
        let ours = self.world_from_lattice;
        let theirs = other.world_from_lattice;
        if self.shape() != other.shape() || ours.matrix2 != theirs.matrix2 {
            return false;
        }
        ours.translation == theirs.translation
            || self.is_shifted_by_pictures_from(other)
            || other.is_copy_at(ours.translation)
    }

    /// Larger pictures move a tilemap's anchor, though they are drawn on the same ground.
    fn is_shifted_by_pictures_from(&self, other: &Self) -> bool {
        let picture_size = self.grid.art_size.max(other.grid.art_size);
        let in_world = self.world_from_lattice.translation - other.world_from_lattice.translation;
        let in_cells = self.offset_to_lattice(in_world);
        let in_pixels = self.grid.local_from_lattice().transform_vector2(in_cells);
        self.grid.size == other.grid.size
            && self.grid.art_size != other.grid.art_size
            && in_pixels.abs().cmple(picture_size).all()
    }

    /// The tiles of `other` that hold the centre of `tile`, or have their own centre in it.
    pub fn overlaps<'a>(
        &'a self,
        tile: UVec2,
        other: &'a Self,
    ) -> impl Iterator<Item = UVec2> + 'a {
        let cell = self.shape().cell_of(tile);
        let (under_centre, nearby) = if self.lines_up_with(other) {
            (other.tile_of(cell), Bounds::EMPTY)
        } else {
            (other.tile_under(self.centre_of(tile)), self.cells_near(cell, other))
        };

        let nearby = nearby.intersect(other.cells()).iter().filter_map(|cell| other.tile_of(cell));
        let inside = nearby.filter(move |&theirs| {
            Some(theirs) != under_centre && self.cell_under(other.centre_of(theirs)) == Some(cell)
        });
        under_centre.into_iter().chain(inside)
    }

    /// A rectangle around the cells of `other` that can have their centre in `cell`.
    fn cells_near(&self, cell: IVec2, other: &Self) -> Bounds {
        let corners = Bounds::around(cell, 1).corners();
        let in_other = corners.map(|corner| other.cell_under(self.to_world(corner.as_vec2())));
        Bounds::enclosing(in_other.into_iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::MapGrid;

    /// One row of the picture at the top of this file.
    fn row(left_edge: f32, tile_count: u32, tile_width: f32) -> Layout {
        let grid = MapGrid::new(uvec2(tile_count, 1))
            .with_tile_size(vec2(tile_width, 1.0))
            .with_origin(vec2(left_edge + tile_width / 2.0, 0.0));
        Layout::new(grid, default())
    }

    #[test]
    fn a_shorter_layer_in_the_same_place_lines_up() {
        let a = row(0.0, 4, 1.0);
        let shorter = row(0.0, 2, 1.0);
        assert!(shorter.lines_up_with(&a));
        assert!(!shorter.lies_beside(&a));
    }

    #[test]
    fn only_a_move_by_whole_tiles_is_an_offset() {
        let a = row(0.0, 4, 1.0);
        let next = row(4.0, 4, 1.0);
        assert!(next.lies_beside(&a));
        assert_eq!(next.offset_to(&a), Some(ivec2(4, 0)));
        assert_eq!(row(4.25, 4, 1.0).offset_to(&a), None);
    }

    #[test]
    fn a_coarse_tile_overlaps_several_fine_ones() {
        let a = row(0.0, 4, 1.0);
        let coarse = row(0.0, 2, 2.0);
        assert_eq!(coarse.offset_to(&a), None);

        let mut columns: Vec<_> = coarse.overlaps(uvec2(1, 0), &a).map(|tile| tile.x).collect();
        columns.sort_unstable();
        assert_eq!(columns, [2, 3]);
    }
}
