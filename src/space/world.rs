//! A world: the grid that its chunks share, and which chunk lies where.
//!
//! The grid is measured in the local space of the world's entity, which is its *root*. So its cells stay
//! the same when the root moves, and whichever chunk loads first.
//!
//! ```text
//! tiles from the root   0.5  1.5  2.5  3.5 | 4.5  5.5  6.5  7.5
//! cell                   0    1    2    3  |  4    5    6    7
//!                           first chunk    |    second chunk
//! ```
//!
//! The *phase* of this grid is 0.5. A chunk that starts at 4.75 is off the grid, and is left out.

use std::sync::Arc;

use bevy::{
    math::{Affine2, Affine3A, DMat2, DVec2, DVec3},
    prelude::*,
};

use super::{
    Footprint, Layout, MapGrid, MapId, SightPlane, hierarchy::WorldLineage, layers::Layer,
};
use crate::{
    geometry::{Lattice, MAX_COORDINATE},
    grid::{Bounds, RectIndex},
};

/// How far a chunk may be off the grid, in tiles.
const TOLERANCE: f64 = 0.02;

/// Is added before a position is rounded down to a cell. Grids often lie a whole, a half or a quarter
/// of a tile from the root, so an odd number keeps rounding errors from choosing the cell.
const CELL_BIAS: f64 = 0.137;

/// The transforms that say where a layer lies in its world.
#[derive(Default)]
pub(super) struct LayerTransforms {
    /// The world transform of the layer.
    pub global: Affine3A,
    /// The transform of the layer in the local space of the root.
    pub from_root: Affine3A,
    /// The world transform of the root.
    pub root: Affine3A,
}

/// Where a layer lies in its world.
#[derive(Clone, PartialEq)]
pub(crate) struct LayerInWorld {
    pub root: Entity,
    /// The level that it is in. See [`WorldLineage::branch`].
    pub branch: Entity,
    pub world_name: Arc<str>,
    /// Its map has a name from the game, and not one that is made from its place.
    pub is_named: bool,
    is_open: bool,
    /// The step to the next cell along each axis, in the root's local space.
    axes: [DVec3; 2],
    /// The centre of its first tile, in the root's local space.
    origin: DVec3,
    root_transform: Affine3A,
    world_from_local: Mat2,
}

impl LayerInWorld {
    pub(super) fn new(
        lineage: &WorldLineage,
        grid: MapGrid,
        plane: SightPlane,
        transforms: LayerTransforms,
    ) -> Self {
        let from_root = transforms.from_root.as_daffine3();
        let lattice = grid.local_from_lattice();
        let second_axis = if plane.is_upright(&transforms.global) { DVec3::Z } else { DVec3::Y };
        let lift = |point: Vec2| DVec3::X * f64::from(point.x) + second_axis * f64::from(point.y);
        Self {
            root: lineage.root,
            branch: lineage.branch,
            world_name: lineage.world_name.into(),
            is_named: lineage.map_name.is_some(),
            is_open: lineage.is_open,
            axes: [
                from_root.transform_vector3(lift(lattice.x_axis)),
                from_root.transform_vector3(lift(lattice.y_axis)),
            ],
            origin: from_root.transform_point3(lift(lattice.translation)),
            root_transform: transforms.root,
            world_from_local: plane.flatten(&transforms.global).matrix2,
        }
    }

    /// How many steps along two axes lead from the root to the layer's first tile.
    fn origin_in(&self, [x, y]: [DVec3; 2]) -> DVec2 {
        // This is a least-squares fit, so the layer's distance from the plane of the axes is ignored.
        let products = DMat2::from_cols_array(&[x.dot(x), x.dot(y), x.dot(y), y.dot(y)]);
        products.inverse() * DVec2::new(x.dot(self.origin), y.dot(self.origin))
    }

    /// The cell of its first tile, if its own grid is the world's.
    pub(super) fn first_cell(&self) -> IVec2 {
        (self.origin_in(self.axes) + CELL_BIAS).floor().as_ivec2()
    }

    /// Whether a chunk that is named after one place can keep that name in the other.
    pub(super) fn is_same_place_as(&self, other: &Self) -> bool {
        self.is_named == other.is_named
            && self.branch == other.branch
            && self.world_name == other.world_name
            && self.first_cell() == other.first_cell()
    }
}

/// The grid and the chunks of a `SightWorld`.
pub(crate) struct ChunkedWorld {
    pub root: Entity,
    /// Ground that is not loaded is open floor.
    pub is_open: bool,
    /// Its entity or an ancestor has `MapLoading`.
    pub(super) is_loading: bool,
    lattice: Lattice,
    axes: [DVec3; 2],
    /// Cell (0, 0), in steps from the root.
    phase: DVec2,
    pub(super) root_transform: Affine3A,
    /// The chunks, by the rectangles around their cells.
    pub(super) chunks: RectIndex<MapId>,
    /// A rectangle around every chunk that the world has had. That ground stays the world's when it is unloaded.
    pub(super) territory: Bounds,
}

/// Why a map cannot be part of its world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Misfit {
    /// Another `SightWorld` has the same name.
    OtherWorld,
    /// Its tiles do not lie on the world's grid.
    OffGrid,
    /// Its cells would be out of reach.
    TooFar,
    /// It shares cells with this chunk.
    Overlaps(MapId),
}

impl ChunkedWorld {
    /// A world with the grid of its first chunk.
    pub(super) fn new(layer: &Layer, place: &LayerInWorld) -> Self {
        Self {
            root: place.root,
            is_open: place.is_open,
            is_loading: false,
            lattice: layer.layout.lattice(),
            axes: place.axes,
            phase: place.origin_in(place.axes) - place.first_cell().as_dvec2(),
            root_transform: place.root_transform,
            chunks: default(),
            territory: Bounds::EMPTY,
        }
    }

    /// The cells that a layer has on this world's grid.
    pub(super) fn fit(&self, layer: &Layer, place: &LayerInWorld) -> Result<Footprint, Misfit> {
        if place.root != self.root || place.is_open != self.is_open {
            return Err(Misfit::OtherWorld);
        }

        let first_cell = place.origin_in(self.axes) - self.phase;
        let distance = first_cell.abs().max_element();
        if distance > f64::from(MAX_COORDINATE / 2) {
            return Err(Misfit::TooFar);
        }

        // A small difference in the steps adds up, and the far corner must be on the grid too.
        let size = layer.layout.grid.size;
        let step_error =
            |axis: usize| place.axes[axis].distance(self.axes[axis]) / self.axes[axis].length();
        let far_corner_error = step_error(0).max(step_error(1)) * f64::from(size.max_element());
        let first_cell_error = (first_cell - first_cell.round()).abs().max_element();

        // Transforms are `f32`, so a far chunk cannot be placed as exactly as a near one.
        let rounding = 4.0 * f64::from(f32::EPSILON) * distance;
        let is_on_grid = first_cell_error.max(far_corner_error) <= TOLERANCE + rounding;
        if !is_on_grid || layer.layout.lattice() != self.lattice {
            return Err(Misfit::OffGrid);
        }
        Ok(Footprint { size, shape: layer.layout.shape(), offset: first_cell.round().as_ivec2() })
    }

    /// Whether a layer has found the root in another place than the world has it.
    pub(super) fn has_moved(&self, place: &LayerInWorld) -> bool {
        self.root_transform != place.root_transform
    }

    /// Moves the world to where the layer of one chunk has found the root, and returns the layout of
    /// the whole world. `offset` is the cell of that chunk's first tile.
    pub(super) fn move_with_chunk(
        &mut self,
        layer: &Layer,
        place: &LayerInWorld,
        offset: IVec2,
        plane: SightPlane,
    ) -> Layout {
        self.root_transform = place.root_transform;

        // Walk back from the chunk's first tile to cell (0, 0).
        let steps = offset.as_dvec2();
        let local_origin = place.origin - self.axes[0] * steps.x - self.axes[1] * steps.y;
        let origin = place.root_transform.as_daffine3().transform_point3(local_origin).as_vec3();
        let transform =
            Affine2::from_mat2_translation(place.world_from_local, plane.project(origin));

        let shape = layer.layout.shape().counted_from(offset);
        let grid =
            MapGrid::new(UVec2::ZERO).with_tile_size(layer.layout.grid.tile_size).with_shape(shape);
        Layout::new(grid, transform)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Starts a world with a chunk at `first_x`, and returns the first column of a chunk at `x`.
    fn first_column(first_x: f32, x: f32) -> Result<i32, Misfit> {
        let root = Entity::PLACEHOLDER;
        let first = Layer::in_world(root, root, vec2(first_x, 0.0));
        let world = ChunkedWorld::new(&first, first.world.as_ref().unwrap());

        let chunk = Layer::in_world(root, root, vec2(x, 0.0));
        let footprint = world.fit(&chunk, chunk.world.as_ref().unwrap())?;
        Ok(footprint.offset.x)
    }

    #[test]
    fn cells_do_not_depend_on_which_chunk_loads_first() {
        for first_x in [0.5, 4.5] {
            assert_eq!(first_column(first_x, 0.5), Ok(0));
            assert_eq!(first_column(first_x, 4.5), Ok(4));
        }
    }

    #[test]
    fn a_chunk_must_be_on_the_grid_and_in_reach() {
        assert_eq!(first_column(0.5, 4.51), Ok(4));
        assert_eq!(first_column(0.5, 4.75), Err(Misfit::OffGrid));
        assert_eq!(first_column(0.5, 1e7), Err(Misfit::TooFar));
    }
}
