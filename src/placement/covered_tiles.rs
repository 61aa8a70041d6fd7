//! The tiles that an entity lies on.

use bevy::{ecs::query::QueryData, math::U16Vec2, prelude::*};

use super::{Covers, MapPose};
use crate::{
    geometry::Bounds,
    map::{GridShape, Maps, TilePosition},
};

/// A rectangle of tiles on a map. It is small, since every observer and target has room for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CoveredTiles {
    first: U16Vec2,
    size: U16Vec2,
}

impl CoveredTiles {
    pub const NONE: Self = Self { first: U16Vec2::ZERO, size: U16Vec2::ZERO };

    fn new(tiles: Bounds) -> Self {
        if tiles.is_empty() {
            return Self::NONE;
        }
        debug_assert!(tiles.min.min_element() >= 0 && tiles.max.max_element() < u16::MAX.into());
        Self { first: tiles.min.as_u16vec2(), size: tiles.size().as_u16vec2() }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.size.x == 0
    }

    fn tiles(self) -> Bounds {
        Bounds::new(self.first.as_ivec2(), (self.first + self.size).as_ivec2() - 1)
    }

    pub fn iter(self) -> impl Iterator<Item = UVec2> {
        self.tiles().iter().map(|tile| tile.as_uvec2())
    }

    /// A rectangle around its cells.
    pub fn cell_bounds(self, shape: GridShape) -> Bounds {
        shape.cells_of(self.tiles())
    }

    pub fn contains_cell(self, cell: IVec2, shape: GridShape) -> bool {
        let tile = shape.tile_of(cell, (self.first + self.size).as_uvec2());
        tile.is_some_and(|tile| tile.cmpge(self.first.as_uvec2()).all())
    }

    /// Those of its cells that lie in `area`.
    pub fn cells_in(self, area: Bounds, shape: GridShape) -> impl Iterator<Item = IVec2> {
        let near = self.cell_bounds(shape).intersect(area);
        near.iter().filter(move |&cell| self.contains_cell(cell, shape))
    }
}

/// What can make an entity larger than one tile.
#[derive(QueryData)]
pub(crate) struct Extent {
    covers: Option<&'static Covers>,
    tile_position: Option<&'static TilePosition>,
}

impl ExtentItem<'_, '_> {
    /// The tiles that it lies on, cut to the map.
    pub fn tiles(&self, pose: MapPose, maps: &Maps) -> CoveredTiles {
        self.rectangle(pose, maps).unwrap_or_else(|| {
            let layout = &maps[pose.map].layout;
            let tile = layout.tile_of(layout.snap(pose.body).cell);
            CoveredTiles::new(Bounds::enclosing(tile.map(|tile| tile.as_ivec2())))
        })
    }

    /// The same if it has `Covers` or is a tile of a coarser layer, and else `None`.
    pub fn rectangle(&self, pose: MapPose, maps: &Maps) -> Option<CoveredTiles> {
        let layout = &maps[pose.map].layout;
        let tiles = if let Some(Covers(size)) = self.covers {
            let (size, body) = (size.min(UVec2::splat(1 << 28)).as_ivec2(), layout.snap(pose.body));
            let middle = layout.shape().tiles_of(Bounds::around(body.cell, 0)).min;
            let leans_low = body.point.cmplt(body.cell.as_vec2());
            let first = middle - (size - IVec2::select(leans_low, IVec2::ZERO, IVec2::ONE)) / 2;
            Bounds::new(first, first + size - 1)
        } else {
            let position = self.tile_position?;
            let layer = &maps.layers.get(&position.layer?)?.layout;
            if layer.lines_up_with(layout) {
                return None;
            }
            Bounds::enclosing(layer.overlaps(position.tile, layout).map(|tile| tile.as_ivec2()))
        };
        Some(CoveredTiles::new(tiles.intersect(layout.tiles())))
    }
}
