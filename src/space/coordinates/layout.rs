//! Places a grid in the world, and converts between three kinds of coordinates.
//!
//! - *World* coordinates are those of a `Transform`, flattened onto the plane of sight.
//! - *Lattice* coordinates count cells, with the centre of each cell on whole numbers.
//! - *Ground* coordinates are lattice coordinates at right angles, so that lengths and angles are true.
//!   They differ from the lattice only on hexes.
//!
//! ```text
//! world     92     100     108     116     124      Tiles of 16 units, on an entity at x = 100.
//!            |    tile 0    |    tile 1     |
//! lattice  -0.5     0      0.5      1      1.5
//! ```

use bevy::{math::Affine2, prelude::*};

use super::{GridShape, MapGrid, MapPoint, MapWrap};
use crate::{
    geometry::{Lattice, MAX_COORDINATE},
    grid::Bounds,
};

/// A grid, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layout {
    pub grid: MapGrid,
    pub(super) world_from_lattice: Affine2,
    pub(super) lattice_from_world: Mat2,
    /// The world length of one tile, along the map's own x axis.
    pub tile_length: f32,
    /// How many tiles the map is from the world's origin.
    pub(super) remoteness: f32,
    /// Along which axes its map repeats.
    pub(super) wrap: Option<MapWrap>,
}

impl Default for Layout {
    fn default() -> Self {
        Self::new(MapGrid::new(UVec2::ZERO), Affine2::IDENTITY)
    }
}

impl Layout {
    pub fn new(grid: MapGrid, world_from_local: Affine2) -> Self {
        let world_from_lattice = world_from_local * grid.local_from_lattice();
        let lattice_from_world = world_from_lattice.matrix2.inverse();
        let local_x_in_cells =
            lattice_from_world * world_from_local.matrix2.x_axis.normalize_or_zero();
        Self {
            grid,
            wrap: None,
            world_from_lattice,
            lattice_from_world,
            tile_length: grid.shape.lattice().to_ground(local_x_in_cells).length_recip(),
            remoteness: (lattice_from_world * world_from_lattice.translation).abs().max_element(),
        }
    }

    /// Whether world positions can be converted. They cannot if a scale or tile size is zero, or a number is not finite.
    pub fn is_invertible(&self) -> bool {
        self.world_from_lattice.is_finite()
            && self.lattice_from_world.is_finite()
            && self.tile_length.is_normal()
    }

    #[inline]
    pub fn shape(&self) -> GridShape {
        self.grid.shape
    }

    #[inline]
    pub fn lattice(&self) -> Lattice {
        self.grid.shape.lattice()
    }

    #[inline]
    pub fn tiles(&self) -> Bounds {
        Bounds::of_size(self.grid.size)
    }

    /// A rectangle around the map's cells.
    pub fn cells(&self) -> Bounds {
        self.shape().cells_of(self.tiles())
    }

    /// The tile of a cell, if the cell is on the map or on one of its copies.
    #[inline]
    pub fn tile_of(&self, cell: IVec2) -> Option<UVec2> {
        self.shape().tile_of(cell - self.lap_of(cell), self.grid.size)
    }

    pub fn world_from_lattice(&self) -> Affine2 {
        self.world_from_lattice
    }

    /// The area of one tile, in world units.
    pub fn tile_area(&self) -> f32 {
        self.world_from_lattice.matrix2.determinant().abs()
    }

    /// The world position of a point in lattice coordinates.
    pub fn to_world(self, point: Vec2) -> Vec2 {
        self.world_from_lattice.transform_point2(point)
    }

    pub fn ground_to_world(&self, ground: Vec2) -> Vec2 {
        self.to_world(self.lattice().lift(ground))
    }

    /// Whether left and right are swapped between the ground and the world.
    pub fn is_mirrored(&self) -> bool {
        self.world_from_lattice.matrix2.determinant() < 0.0
    }

    /// The world position of a tile's centre.
    pub fn centre_of(&self, tile: UVec2) -> Vec2 {
        self.to_world(self.shape().cell_of(tile).as_vec2())
    }

    #[inline]
    pub fn to_lattice(self, position: Vec2) -> Vec2 {
        self.offset_to_lattice(position - self.world_from_lattice.translation)
    }

    /// Converts the difference of two world positions to lattice coordinates.
    #[inline]
    pub fn offset_to_lattice(&self, offset: Vec2) -> Vec2 {
        self.lattice_from_world * offset
    }

    /// Converts a world direction to ground coordinates.
    #[inline]
    pub fn direction_on_ground(&self, direction: Vec2) -> Vec2 {
        self.lattice().to_ground(self.offset_to_lattice(direction))
    }

    /// The point at the centre of a tile, which need not be on the map. Returns `None` if the tile is
    /// so far away that its cell could be out of reach.
    pub fn point_on(&self, tile: UVec2) -> Option<MapPoint> {
        if tile.max_element() > MAX_COORDINATE as u32 / 2 {
            return None;
        }
        Some(MapPoint::centre_of(self.shape().cell_of(tile)))
    }

    pub(super) fn cell_under(&self, position: Vec2) -> Option<IVec2> {
        self.try_snap(self.to_lattice(position)).map(|point| point.cell)
    }

    /// The tile under a world position, if that is on the map.
    pub fn tile_under(&self, position: Vec2) -> Option<UVec2> {
        self.tile_of(self.cell_under(position)?)
    }

    /// The world distance from a position off the map to the centre of a tile at its edge.
    pub(in crate::space) fn distance_to(&self, position: Vec2) -> f32 {
        let Some(cell) = self.cell_under(position) else { return f32::INFINITY };
        let lap = self.lap_of(cell);
        let tile = self.shape().tile_at(cell - lap);
        let nearest_tile = tile.clamp(IVec2::ZERO, self.tiles().max);
        let nearest_cell = self.shape().cell_at(nearest_tile) + lap;
        self.to_world(nearest_cell.as_vec2()).distance(position)
    }

    /// A rectangle in the world that holds the whole map.
    pub(in crate::space) fn world_rect(&self) -> Rect {
        self.rect_around(self.cells())
    }

    /// A rectangle in the world that holds some cells.
    pub fn rect_around(&self, cells: Bounds) -> Rect {
        let corners = cells.grown(1).corners().map(|cell| self.to_world(cell.as_vec2()));
        corners.into_iter().fold(Rect::EMPTY, |rect, corner| rect.union_point(corner))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The map in the picture at the top of this file.
    fn two_tiles() -> Layout {
        let grid = MapGrid::new(uvec2(2, 1)).with_tile_size(Vec2::splat(16.0));
        Layout::new(grid, Affine2::from_translation(vec2(100.0, 0.0)))
    }

    #[test]
    fn world_positions_become_tiles() {
        let layout = two_tiles();
        assert_eq!(layout.tile_length, 16.0);
        assert_eq!(layout.centre_of(uvec2(1, 0)), vec2(116.0, 0.0));
        assert_eq!(layout.to_lattice(vec2(108.0, 0.0)), vec2(0.5, 0.0));
        assert_eq!(layout.tile_under(vec2(107.0, 0.0)), Some(uvec2(0, 0)));
        assert_eq!(layout.tile_under(vec2(125.0, 0.0)), None);
    }

    #[test]
    fn the_distance_is_to_the_centre_of_the_nearest_tile() {
        assert_eq!(two_tiles().distance_to(vec2(146.0, 40.0)), 50.0);
    }
}
