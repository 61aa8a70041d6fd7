//! A world: the grid that its chunks share, and which of them lies where.
//!
//! The grid is measured in the space of the world's entity, so its cells stay the same when that
//! entity moves, and whichever chunk loads first.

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

/// Where a layer lies in its world.
#[derive(Clone, PartialEq)]
pub(crate) struct LayerInWorld {
    pub root: Entity,
    pub branch: Entity,
    pub world_name: Arc<str>,
    /// Its map has a name from the game, and not one that is made from its place.
    pub is_named: bool,
    is_open: bool,
    /// The steps of its lattice and its first tile, in the root's space.
    axes: [DVec3; 2],
    origin: DVec3,
    root_transform: Affine3A,
    world_from_local: Mat2,
}

impl LayerInWorld {
    /// The transforms are the layer's in the world, the layer's in the root's space, and the root's.
    pub(super) fn new(
        lineage: &WorldLineage,
        grid: MapGrid,
        plane: SightPlane,
        [transform, relative, root_transform]: [Affine3A; 3],
    ) -> Self {
        let relative = relative.as_daffine3();
        let lattice = grid.local_from_lattice();
        let second_axis = if plane.is_upright(&transform) { DVec3::Z } else { DVec3::Y };
        let lift = |point: Vec2| DVec3::X * f64::from(point.x) + second_axis * f64::from(point.y);
        Self {
            root: lineage.root,
            branch: lineage.branch,
            world_name: lineage.world_name.into(),
            is_named: lineage.map_name.is_some(),
            is_open: lineage.is_open,
            axes: [lattice.x_axis, lattice.y_axis]
                .map(|axis| relative.transform_vector3(lift(axis))),
            origin: relative.transform_point3(lift(lattice.translation)),
            root_transform,
            world_from_local: plane.flatten(&transform).matrix2,
        }
    }

    /// Its first tile, in steps of a lattice from the root. What lies off the plane is left out.
    fn origin_in(&self, [x, y]: [DVec3; 2]) -> DVec2 {
        let products = DMat2::from_cols_array(&[x.dot(x), x.dot(y), x.dot(y), y.dot(y)]);
        products.inverse() * DVec2::new(x.dot(self.origin), y.dot(self.origin))
    }

    /// The cell of its first tile, if its own grid is the world's.
    pub(super) fn first_cell(&self) -> IVec2 {
        // Grid often lie a half or a quarter of a tile from the root, so the cut is at neither.
        (self.origin_in(self.axes) + 0.137).floor().as_ivec2()
    }
}

pub(crate) struct World {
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
    pub(super) chunks: RectIndex<MapId>,
    /// A rectangle around every chunk that it has had. That ground stays its own when it is unloaded.
    pub(super) territory: Bounds,
}

/// Why a map cannot be part of its world.
#[derive(Clone, Copy)]
pub(crate) enum Misfit {
    OtherWorld,
    OffGrid,
    TooFar,
    Overlaps(MapId),
}

impl World {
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
        if (place.root, place.is_open) != (self.root, self.is_open) {
            return Err(Misfit::OtherWorld);
        }
        let size = layer.layout.grid.size;
        let cell = place.origin_in(self.axes) - self.phase;
        let distance = cell.abs().max_element();
        // The far corner must be on the grid too.
        let drift =
            |axis: usize| place.axes[axis].distance(self.axes[axis]) / self.axes[axis].length();
        let drift = drift(0).max(drift(1)) * f64::from(size.max_element());
        let error = (cell - cell.round()).abs().max_element();
        let is_on_grid = error.max(drift) <= TOLERANCE + 4.0 * f64::from(f32::EPSILON) * distance;
        if distance > f64::from(MAX_COORDINATE / 2) {
            Err(Misfit::TooFar)
        } else if is_on_grid && layer.layout.lattice() == self.lattice {
            Ok(Footprint { size, shape: layer.layout.shape(), offset: cell.round().as_ivec2() })
        } else {
            Err(Misfit::OffGrid)
        }
    }

    pub(super) fn has_moved(&self, place: &LayerInWorld) -> bool {
        self.root_transform != place.root_transform
    }

    /// Follows the root to where one of the chunks has it, and gives the layout of the whole world.
    pub(super) fn place_like(
        &mut self,
        layer: &Layer,
        place: &LayerInWorld,
        offset: IVec2,
        plane: SightPlane,
    ) -> Layout {
        self.root_transform = place.root_transform;
        let steps = offset.as_dvec2();
        let first = place.origin - self.axes[0] * steps.x - self.axes[1] * steps.y;
        let first = place.root_transform.as_daffine3().transform_point3(first).as_vec3();
        let shape = layer.layout.shape().counted_from(offset);
        let grid =
            MapGrid::new(UVec2::ZERO).with_tile_size(layer.layout.grid.tile_size).with_shape(shape);
        Layout::new(
            grid,
            Affine2::from_mat2_translation(place.world_from_local, plane.project(first)),
        )
    }
}
