use std::hint::select_unpredictable;

use bevy::{math::Affine2, prelude::*};

use crate::space::{GridShape, MapGrid, MapWrap};
use crate::{
    geometry::{Lattice, MAX_COORDINATE},
    grid::Bounds,
};

/// A point on a map.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MapPoint {
    /// In lattice coordinates.
    pub point: Vec2,
    pub cell: IVec2,
    /// How far `f32` rounding may have moved the point, beyond what the slack of every edge covers.
    pub rounding_error: f32,
}

impl MapPoint {
    pub fn centre_of(cell: IVec2) -> Self {
        Self { point: cell.as_vec2(), cell, rounding_error: 0.0 }
    }

    /// The same place in a cell that is some cells further on.
    pub fn shifted(self, offset: IVec2) -> Self {
        Self { point: self.point + offset.as_vec2(), cell: self.cell + offset, ..self }
    }
}

/// A grid, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layout {
    pub grid: MapGrid,
    world_from_lattice: Affine2,
    lattice_from_world: Mat2,
    /// The world length of one tile, along the map's own x axis.
    pub tile_length: f32,
    /// How many tiles the map is from the world's origin.
    remoteness: f32,
    /// Along which axes its map repeats.
    pub(in crate::space) wrap: Option<MapWrap>,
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
        let across = lattice_from_world * world_from_local.matrix2.x_axis.normalize_or_zero();
        Self {
            grid,
            wrap: None,
            world_from_lattice,
            lattice_from_world,
            tile_length: grid.shape.lattice().to_ground(across).length_recip(),
            remoteness: (lattice_from_world * world_from_lattice.translation).abs().max_element(),
        }
    }

    pub(in crate::space) fn with_wrap(self, wrap: MapWrap) -> Self {
        Self { wrap: Some(wrap), ..self }
    }

    /// False when a scale or tile size is zero, or any figure is not finite.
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

    pub fn cells(&self) -> Bounds {
        self.shape().cells_of(self.tiles())
    }

    /// The tile of a cell, if it is on the map.
    #[inline]
    pub fn tile_of(&self, cell: IVec2) -> Option<UVec2> {
        self.shape().tile_of(cell - self.lap_of(cell), self.grid.size)
    }

    pub fn world_from_lattice(&self) -> Affine2 {
        self.world_from_lattice
    }

    pub fn tile_area(&self) -> f32 {
        self.world_from_lattice.matrix2.determinant().abs()
    }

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

    pub fn centre_of(&self, tile: UVec2) -> Vec2 {
        self.to_world(self.shape().cell_of(tile).as_vec2())
    }

    #[inline]
    pub fn to_lattice(self, world: Vec2) -> Vec2 {
        self.offset_to_lattice(world - self.world_from_lattice.translation)
    }

    #[inline]
    pub fn offset_to_lattice(&self, offset: Vec2) -> Vec2 {
        self.lattice_from_world * offset
    }

    #[inline]
    pub fn direction_on_ground(&self, world: Vec2) -> Vec2 {
        self.lattice().to_ground(self.offset_to_lattice(world))
    }

    /// `None` if the point is not finite, or past [`MAX_COORDINATE`].
    pub fn try_snap(&self, point: Vec2) -> Option<MapPoint> {
        is_in_reach(point).then(|| self.snap(point))
    }

    /// Finds the cell of a point that [is in reach](is_in_reach).
    #[inline]
    pub fn snap(&self, point: Vec2) -> MapPoint {
        debug_assert!(is_in_reach(point));
        // Adding this to a float leaves no bits for anything finer than a half.
        const COARSE: f64 = (3_u64 << 50) as f64;

        // What was meant for a centre or a border goes back there, whatever rounding did to it.
        let (error, reported_error) = self.rounding_error(point);
        let halves = (point.as_dvec2() + COARSE - COARSE).as_vec2();
        let point = Vec2::select((point - halves).abs().cmple(Vec2::splat(error)), halves, point);
        let cell = self.lattice().tile_at(point);
        MapPoint {
            point,
            cell,
            rounding_error: if point == cell.as_vec2() { 0.0 } else { reported_error },
        }
    }

    /// [`Self::snap`] for a point that is on no border. Most points take a short way through it.
    #[inline(always)]
    pub fn snap_inside_cell(&self, point: Vec2) -> Option<MapPoint> {
        // Adding this to a float below 2²² leaves the nearest whole number in its low bits.
        const WHOLE: f32 = (3 << 22) as f32;

        let (error, rounding_error) = self.rounding_error(point);
        let sum = point + WHOLE;
        let from_quarter = ((point - (sum - WHOLE)).abs() - 0.25).abs();
        let is_far_from_halves = from_quarter.cmplt(Vec2::splat(0.25 - 2.0 * error)).all();
        if is_far_from_halves & (error < 0.1) & (self.lattice() == Lattice::Square) {
            let whole = |sum: f32| sum.to_bits().wrapping_sub(WHOLE.to_bits()) as i32;
            return Some(MapPoint {
                point,
                cell: ivec2(whole(sum.x), whole(sum.y)),
                rounding_error,
            });
        }
        self.snap_off_borders(point)
    }

    #[inline(never)]
    fn snap_off_borders(&self, point: Vec2) -> Option<MapPoint> {
        Some(self.snap(point))
            .filter(|snapped| !self.lattice().is_on_border(snapped.point - snapped.cell.as_vec2()))
    }

    /// How far `f32` rounding may have moved a point.
    pub fn rounding_at(&self, point: Vec2) -> f32 {
        self.rounding_error(point).0
    }

    /// How far rounding may have moved a point, and the same but 0 where the slack of edges covers it.
    #[inline(always)]
    fn rounding_error(&self, point: Vec2) -> (f32, f32) {
        let magnitude = point.abs().element_sum() + 2.0 * self.remoteness + 1.0;
        let error = 1.5 * f32::EPSILON * magnitude;
        let error = if error < 0.1 { error } else { 0.1 };
        // A branch here would be a coin toss on a large map.
        (error, f32::from_bits(select_unpredictable(magnitude < 512.0, 0, error.to_bits())))
    }

    /// The point at the centre of a tile, which need not be on the map.
    pub fn point_on(&self, tile: UVec2) -> Option<MapPoint> {
        (tile.max_element() <= MAX_COORDINATE as u32 / 2)
            .then(|| MapPoint::centre_of(self.shape().cell_of(tile)))
    }

    fn cell_under(&self, world: Vec2) -> Option<IVec2> {
        self.try_snap(self.to_lattice(world)).map(|point| point.cell)
    }

    /// The tile under a world position, if that is on the map.
    pub fn tile_under(&self, world: Vec2) -> Option<UVec2> {
        self.tile_of(self.cell_under(world)?)
    }

    /// The world distance from a position off the map to the centre of a tile at its edge.
    pub(in crate::space) fn distance_to(&self, world: Vec2) -> f32 {
        self.cell_under(world).map_or(f32::INFINITY, |cell| {
            let lap = self.lap_of(cell);
            let unclamped = self.shape().tiles_of(Bounds::around(cell - lap, 0)).min;
            let nearest = self.shape().cell_at(unclamped.clamp(IVec2::ZERO, self.tiles().max));
            self.to_world((nearest + lap).as_vec2()).distance(world)
        })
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

    /// Whether both have the same size and shape, wherever they lie.
    pub(in crate::space) fn has_same_tiles_as(&self, other: &Self) -> bool {
        self.grid.size == other.grid.size
            && self.shape() == other.shape()
            && self.wrap == other.wrap
    }

    /// What to add to a cell to get the cell of `other` in the same place, if both are on one lattice.
    pub(in crate::space) fn offset_to(&self, other: &Self) -> Option<IVec2> {
        /// In tiles.
        const TOLERANCE: f32 = 0.02;

        let offset = other.to_lattice(self.to_world(Vec2::ZERO));
        let rounding = 2.0 * (self.rounding_at(Vec2::ZERO) + other.rounding_at(offset));
        // The far corners must be on the grid too.
        let side = self.grid.size.max(other.grid.size).max_element().max(256) as f32;
        let steps = other.lattice_from_world * self.world_from_lattice.matrix2;
        let lines_up = self.lattice() == other.lattice()
            && is_in_reach(offset)
            && offset.abs_diff_eq(offset.round(), TOLERANCE + rounding)
            && steps.abs_diff_eq(Mat2::IDENTITY, TOLERANCE / side);
        let offset = offset.round().as_ivec2();
        let wraps_alike = !self.wraps() && !other.wraps()
            || self.has_same_tiles_as(other) && offset == IVec2::ZERO;
        (lines_up && wraps_alike).then_some(offset)
    }

    /// Whether neither holds the middle of the other, as with two chunks of a world.
    pub fn lies_beside(&self, other: &Self) -> bool {
        let holds = |a: &Self, b: &Self| a.tile_under(b.centre_of(b.grid.size / 2)).is_some();
        !holds(self, other) && !holds(other, self) && !self.lines_up_with(other)
    }

    /// Whether each of this layer's tiles is the tile of `other` with the same position.
    pub fn lines_up_with(&self, other: &Self) -> bool {
        let ours = self.world_from_lattice;
        let theirs = other.world_from_lattice;
        // Larger pictures move a tilemap's anchor, though they are drawn on the same ground.
        let is_shifted_by_pictures = || {
            let picture = self.grid.art_size.max(other.grid.art_size);
            let shift = self.offset_to_lattice(ours.translation - theirs.translation);
            let shift = self.grid.local_from_lattice().transform_vector2(shift);
            self.grid.size == other.grid.size
                && self.grid.art_size != other.grid.art_size
                && shift.abs().cmple(picture).all()
        };
        self.shape() == other.shape()
            && ours.matrix2 == theirs.matrix2
            && (ours.translation == theirs.translation
                || is_shifted_by_pictures()
                || other.is_copy_at(ours.translation))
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
            let around = Bounds::around(cell, 1).corners();
            let corners = around.map(|cell| other.cell_under(self.to_world(cell.as_vec2())));
            (
                other.tile_under(self.centre_of(tile)),
                Bounds::enclosing(corners.into_iter().flatten()),
            )
        };
        let nearby = nearby.intersect(other.cells()).iter().filter_map(|cell| other.tile_of(cell));
        let inside = nearby.filter(move |&theirs| {
            Some(theirs) != under_centre && self.cell_under(other.centre_of(theirs)) == Some(cell)
        });
        under_centre.into_iter().chain(inside)
    }
}

/// Whether a point is finite, and within [`MAX_COORDINATE`].
#[inline]
pub(crate) fn is_in_reach(point: Vec2) -> bool {
    point.abs().cmple(Vec2::splat(MAX_COORDINATE as f32)).all()
}
